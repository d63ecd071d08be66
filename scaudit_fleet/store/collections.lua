-- Only the running job that holds a collection's lock may add to it. keys.py describes the keys.
local lock, untidy, batches, job, part = unpack(KEYS)
local action, name = ARGV[1], ARGV[2]

local function is_running(record)
  return record and redis.call('HGET', record, 'state') == 'running'
end

local holder = redis.call('GET', lock)
if action == 'lock' or action == 'write' then
  if not is_running(job) or (holder ~= job and is_running(holder)) then return 0 end
  if holder ~= job then
    redis.call('SET', lock, job)
    redis.call('HSET', job, 'lock', lock)
    if redis.call('SISMEMBER', untidy, name) == 1 then redis.call('HSET', job, 'untidy_before', 1) end
  end
  if action == 'write' then
    redis.call('SADD', untidy, name)
    redis.call('HSET', part, unpack(ARGV, 3))
  end
  return 1
end

if is_running(holder) then return 0 end
if action == 'delete' then
  redis.call('UNLINK', lock, unpack(KEYS, 3))
  return 1
end
-- A job that has ended since the caller looked may have made these rows count.
if redis.call('HLEN', batches) ~= tonumber(ARGV[3]) then return 0 end
if action == 'discard' then
  redis.call('HDEL', part, unpack(ARGV, 4))
else
  redis.call('UNLINK', lock)
  redis.call('SREM', untidy, name)
end
return 1
