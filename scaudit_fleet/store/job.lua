-- Every change to a job's state, each atomic and safe to repeat. keys.py describes the keys.
local record, texts, work, units, result, active, jobs, counters, untidy, other = unpack(KEYS)
-- `other` is the unit's lease, or for `commit` the collection's batches.
local action, id = ARGV[1], ARGV[2]

local function field(name)
  return redis.call('HGET', record, name)
end

local function is_open()
  return field('state') == 'uploading' or field('state') == 'running'
end

local function is_at(step)
  return field('state') == 'running' and field('step') == step
end

-- A job that nobody works on loses its texts, even if no worker is left to notice.
local function keep_alive()
  local seconds = tonumber(field(field('state') == 'uploading' and 'upload_seconds' or 'stall_seconds'))
  for _, key in ipairs({texts, work, units, result}) do
    redis.call('EXPIRE', key, seconds)
  end
  redis.call('HSET', record, 'deadline', redis.call('TIME')[1] + seconds)
  redis.call('EXPIRE', record, seconds + field('result_seconds'))
end

local function is_overdue()
  return is_open() and tonumber(redis.call('TIME')[1]) >= tonumber(field('deadline'))
end

local function finish(state, reason)
  -- Deleting comes first: only then does a full server let a script write.
  redis.call('UNLINK', texts, work, units)
  redis.call('SREM', active, id)
  local lock = field('lock')
  if lock and redis.call('GET', lock) == record then redis.call('UNLINK', lock) end
  if state ~= 'done' then
    redis.call('UNLINK', result)
    redis.call('HSET', record, 'error', reason)
  end
  redis.call('HSET', record, 'state', state)
  redis.call('HINCRBY', counters, 'jobs:' .. state, 1)
  redis.call('EXPIRE', record, field('result_seconds'))
  redis.call('EXPIRE', result, field('result_seconds'))
end

if is_overdue() then
  finish('failed', field('upload') and 'It made no progress for too long, and its texts were deleted.'
    or 'Its submitter went away before the upload was complete.')
end

local actions = {}

function actions.create(spec, steps, upload_seconds, stall_seconds, result_seconds)
  if field('state') == 'uploading' then redis.call('HINCRBY', record, 'other_uploads', 1) end
  -- An upload that came to nothing does not use up its id.
  if is_open() or field('upload') then return 0 end
  redis.call('UNLINK', record)
  redis.call('HSET', record, 'state', 'uploading', 'spec', spec, 'steps', steps, 'step', 0,
    'records', 0, 'failed_requests', 0, 'done', 0, 'upload_seconds', upload_seconds, 'stall_seconds', stall_seconds,
    'result_seconds', result_seconds)
  redis.call('SADD', active, id)
  local clock = redis.call('TIME')
  redis.call('ZADD', jobs, clock[1] + clock[2] / 1e6, id)
  keep_alive()
  return 1
end

-- Follows each write in its transaction, so that a late writer cannot revive an ended job's data.
function actions.wrote()
  if is_open() then
    keep_alive()
    return 1
  end
  redis.call('UNLINK', texts, work)
  if field('state') ~= 'done' then redis.call('UNLINK', result) end
  return 0
end

function actions.start(upload, fingerprint, spec, records, failed_requests)
  if field('state') == 'uploading' then
    redis.call('HSET', record, 'state', 'running', 'upload', upload, 'fingerprint', fingerprint,
      'spec', spec, 'records', records, 'failed_requests', failed_requests)
    keep_alive()
  end
  return 1
end

function actions.read()
  if not field('state') then
    redis.call('SREM', active, id)
    redis.call('ZREM', jobs, id)
  end
  return redis.call('HMGET', record, 'state', 'spec', 'upload', 'fingerprint', 'records',
    'failed_requests', 'steps', 'done', 'error')
end

-- Gives the number of this attempt, 0 if another process holds the unit, or -1 if it is not needed.
function actions.claim(step, unit, token, milliseconds)
  if not is_at(step) or redis.call('HEXISTS', units, 'done:' .. unit) == 1 then return -1 end
  local holder = redis.call('GET', other)
  if holder == token then return tonumber(redis.call('HGET', units, 'tries:' .. unit)) end
  if holder then return 0 end
  redis.call('SET', other, token, 'PX', milliseconds)
  local attempt = redis.call('HINCRBY', units, 'tries:' .. unit, 1)
  if attempt > 1 then redis.call('HINCRBY', counters, 'retries:attempt', 1) end
  return attempt
end

function actions.renew(token, milliseconds)
  if redis.call('GET', other) ~= token then return 0 end
  return redis.call('PEXPIRE', other, milliseconds)
end

function actions.refund(step, unit)
  if is_at(step) then redis.call('HINCRBY', units, 'tries:' .. unit, -1) end
  return 1
end

function actions.blame(step, unit, worker)
  if not is_at(step) then return '' end
  local workers = (redis.call('HGET', units, 'blamed:' .. unit) or '') .. ' '
  if not string.find(workers, ' ' .. worker .. ' ', 1, true) then
    workers = workers .. worker
    redis.call('HSET', units, 'blamed:' .. unit, workers)
  end
  return workers
end

function actions.complete(step, unit)
  if not is_at(step) then return 0 end
  redis.call('HINCRBY', record, 'done', redis.call('HSETNX', units, 'done:' .. unit, 1))
  keep_alive()
  return 1
end

function actions.advance(step, steps)
  if not is_at(step) then return 0 end
  redis.call('UNLINK', units)
  redis.call('HSET', record, 'step', step + 1, 'steps', steps, 'done', 0)
  keep_alive()
  return 1
end

function actions.finish(state, reason)
  if not is_open() then return 0 end
  finish(state, reason)
  return 1
end

function actions.abandon(reason)
  if field('state') ~= 'uploading' then return 0 end
  if tonumber(field('other_uploads') or 0) == 0 then return actions.finish('cancelled', reason) end
  redis.call('HINCRBY', record, 'other_uploads', -1)
  return 0
end

function actions.commit(collection, tag, batch)
  if field('state') ~= 'running' then return 0 end
  finish('done')
  redis.call('HSET', other, tag, batch)
  if not field('untidy_before') then redis.call('SREM', untidy, collection) end
  return 1
end

return actions[action](unpack(ARGV, 3))
