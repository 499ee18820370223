#!lua flags=allow-oom
-- The operations of redis_jobs.py. Each runs whole, with nothing else in between, and also when Redis is full.
-- ARGV is the operation, the prefix of all keys, the job's id, the milliseconds that results are kept,
-- and then the operation's own arguments.

local prefix, id, keep = ARGV[2], ARGV[3], ARGV[4]
local job = prefix .. ':job:' .. id  -- A hash: the fields of a Job, and a count for each status.
local rows = job .. ':rows'          -- By number, the submissions that may yet be graded.
local grades = job .. ':grades'      -- By number.
local attempts = job .. ':attempts'  -- By number.
local waiting = job .. ':waiting'    -- The numbers of the rows with no Grade, sorted.
local errors = job .. ':errors'      -- The numbers of the rows whose Grade is an error.
local depths, counters = prefix .. ':depths', prefix .. ':counters'

local function field(name)
  return redis.call('HGET', job, name)
end

local function is_running()
  return field('cancelled') == '0' and redis.call('EXISTS', waiting) == 1
end

local function needs_grading(number)
  return is_running() and redis.call('ZSCORE', waiting, number)
end

local function has_room(lane, more, room)
  return tonumber(redis.call('HGET', depths, lane) or 0) + more <= tonumber(room)
end

local function keys()
  return {job, rows, grades, attempts, waiting, errors, field('key') or job}
end

local function open(more)
  for _, key in ipairs(keys()) do redis.call('PERSIST', key) end
  redis.call('HINCRBY', depths, field('lane'), more)
  redis.call('ZADD', prefix .. ':unfinished:' .. field('lane'), field('accepted'), id)
end

local function close()
  redis.call('ZREM', prefix .. ':unfinished:' .. field('lane'), id)
  for _, key in ipairs(keys()) do redis.call('PEXPIRE', key, keep) end
end

local function add_up(tally)
  for name, value in pairs(cjson.decode(tally)) do redis.pcall('HINCRBYFLOAT', counters, name, value) end
end

local operations = {}

function operations.discard()
  if not field('owner') then redis.call('UNLINK', rows, waiting) end
end

function operations.admit(key, room, lane, total, ...)
  local earlier = key ~= '' and redis.call('GET', key)
  if earlier then return redis.call('HGETALL', prefix .. ':job:' .. earlier) end
  if not field('owner') then
    if not has_room(lane, tonumber(total), room) then return false end
    if redis.call('HLEN', rows) ~= tonumber(total) then
      return redis.error_reply('ERR part of the upload is lost')
    end
    redis.call('HSET', job, 'id', id, 'lane', lane, 'total', total, 'cancelled', 0, 'retries', 0, ...)
    if key ~= '' then
      redis.call('SET', key, id)
      redis.call('HSET', job, 'key', key)
    end
    open(total)
  end
  return redis.call('HGETALL', job)
end

function operations.waiting(start, count)
  return is_running() and redis.call('ZRANGEBYSCORE', waiting, start, '+inf', 'LIMIT', 0, count) or {}
end

function operations.begin(number, most_losses)
  if not needs_grading(number) then return false end
  local losses = tonumber(redis.call('HGET', attempts, number) or 0)
  if losses <= tonumber(most_losses) then redis.call('HINCRBY', attempts, number, 1) end
  return {redis.call('HGET', rows, number), field('accepted'), losses}
end

function operations.release(number)
  if tonumber(redis.call('HGET', attempts, number) or 0) > 0 then redis.call('HINCRBY', attempts, number, -1) end
end

function operations.finish(number, grade, status, tally)
  if not needs_grading(number) then return 0 end
  redis.call('HSET', grades, number, grade)
  redis.call('ZREM', waiting, number)
  redis.call('HDEL', attempts, number)
  if status == 'error' then redis.call('ZADD', errors, number, number) else redis.call('HDEL', rows, number) end
  redis.call('HINCRBY', job, status, 1)
  redis.call('HINCRBY', depths, field('lane'), -1)
  add_up(tally)
  if not is_running() then close() end
  return 1
end

function operations.read(start, count)
  local entries, cancelled = {}, field('cancelled') == '1'
  for number = tonumber(start), math.min(start + count, tonumber(field('total') or 0)) - 1 do
    local grade = redis.call('HGET', grades, number)
    if not grade and not cancelled then break end
    entries[#entries + 1] = {grade or '', grade and '' or redis.call('HGET', rows, number)}
  end
  return entries
end

function operations.cancel()
  if not is_running() then return end
  redis.call('HSET', job, 'cancelled', 1)
  redis.call('HINCRBY', depths, field('lane'), -redis.call('ZCARD', waiting))
  redis.call('UNLINK', attempts)
  close()
end

function operations.retry(room, now)
  local again = redis.call('ZCARD', errors) + (field('cancelled') == '1' and redis.call('ZCARD', waiting) or 0)
  if again == 0 then return 1 end
  if not has_room(field('lane'), again, room) then return 0 end
  redis.call('HSET', job, 'cancelled', 0, 'error', 0, 'accepted', now)
  redis.call('HINCRBY', job, 'retries', 1)
  redis.call('HDEL', job, 'summary')
  for _, number in ipairs(redis.call('ZRANGE', errors, 0, -1)) do redis.call('HDEL', grades, number) end
  redis.call('ZUNIONSTORE', waiting, 2, waiting, errors)
  redis.call('UNLINK', errors)
  open(again)
  return 1
end

function operations.summary(retries)
  return field('retries') == retries and field('summary')
end

function operations.keep_summary(retries, summary)
  if field('retries') == retries then redis.call('HSET', job, 'summary', summary) end
end

function operations.count(tally)
  add_up(tally)
  return redis.call('HGETALL', counters)
end

if tonumber(redis.call('GET', prefix .. ':format') or 1) > 1 then
  return redis.error_reply('ERR its jobs are in the format of a later sgieval')
end
return operations[ARGV[1]](unpack(ARGV, 5))
