-- Only the running job that holds a collection's lock may change it. keys.py describes the keys.
local lock, job, part = unpack(KEYS)

local function is_running(record)
  return record and redis.call('HGET', record, 'state') == 'running'
end

local holder = redis.call('GET', lock)
if ARGV[1] == 'delete' then
  if is_running(holder) then return 0 end
  redis.call('UNLINK', unpack(KEYS))
  return 1
end
if not is_running(job) or (holder ~= job and is_running(holder)) then return 0 end
redis.call('SET', lock, job)
if #ARGV > 1 then redis.call('HSET', part, unpack(ARGV, 2)) end
return 1
