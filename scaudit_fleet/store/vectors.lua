-- Accounts for entries that were just written, then drops the oldest until the budget holds.
local ages, sizes = KEYS[1], KEYS[2]
local budget, seconds = tonumber(ARGV[1]), tonumber(ARGV[2])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local function resize(key, size)
  local before = tonumber(redis.call('HGET', sizes, key) or 0)
  redis.call('HSET', sizes, key, size)
  return redis.call('HINCRBY', sizes, 'total', size - before)
end

local total = 0
for index = 3, #KEYS do
  redis.call('ZADD', ages, now, KEYS[index])
  total = resize(KEYS[index], tonumber(ARGV[index]))
end

while total > budget do
  local oldest = redis.call('ZPOPMIN', ages)[1]
  if not oldest then break end
  total = resize(oldest, 0)
  redis.call('HDEL', sizes, oldest)
  redis.call('UNLINK', oldest)
end

-- Entries expire by themselves. Their accounts go a few at a time, or with the last of them.
for _, expired in ipairs(redis.call('ZRANGEBYSCORE', ages, 0, now - seconds, 'LIMIT', 0, #KEYS * 2)) do
  resize(expired, 0)
  redis.call('HDEL', sizes, expired)
  redis.call('ZREM', ages, expired)
  redis.call('UNLINK', expired)
end
for _, key in ipairs({ages, sizes}) do
  if redis.call('TTL', key) < seconds then redis.call('EXPIRE', key, seconds) end
end
