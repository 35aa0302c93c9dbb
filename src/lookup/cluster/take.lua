-- Takes a lease on every budget, or on none. Times are microseconds on this server's clock.
--
-- A budget is a hash: `mark` (the last start), `due` (no start before), `lease:ID` and `rest:ID` (a lane
-- is taken, or pausing, until then), and `next`, `next_since`, `next_until` (who has waited longest).
--
-- ARGV: the lease's id and length; how long its request has waited, may still wait, and keeps its place
-- unasked; then step, slack and width for each key.
-- Returns nothing once taken; otherwise each key's wait, which is -1 where it is not yet known.
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local id, length, since = ARGV[1], tonumber(ARGV[2]), now - ARGV[3]
local patience, grace = tonumber(ARGV[4]), tonumber(ARGV[5])
local waits, marks, longest, clear = {}, {}, {}, true

for i, key in ipairs(KEYS) do
  local step, slack, width = tonumber(ARGV[3 * i + 3]), tonumber(ARGV[3 * i + 4]), tonumber(ARGV[3 * i + 5])
  local fields, budget, taken = redis.call('HGETALL', key), {}, 0
  local resting, free = 0, math.huge
  for f = 1, #fields, 2 do
    local name = fields[f]
    if not name:find(':') then
      budget[name] = fields[f + 1]
    elseif tonumber(fields[f + 1]) <= now then
      redis.call('HDEL', key, name)
    else
      taken = taken + 1
      if name:find('^rest:') then resting, free = resting + 1, math.min(free, tonumber(fields[f + 1])) end
    end
  end
  local spaced = (budget.mark or -math.huge) + step
  local ready, full = math.max(now, spaced - slack, tonumber(budget.due or 0)), width > 0 and taken >= width
  if full and resting == taken then ready = math.max(ready, free) end
  local outranked = budget.next and budget.next ~= id and tonumber(budget.next_until) > now
    and tonumber(budget.next_since) < since
  waits[i] = ready > now and ready - now or (full or outranked) and -1 or 0
  marks[i], longest[i] = step > 0 and math.max(now, spaced), not outranked
  clear = clear and waits[i] == 0
end

local function keep(key, span)
  local milliseconds = math.ceil(span / 1000)
  if redis.call('PTTL', key) < milliseconds then redis.call('PEXPIRE', key, milliseconds) end
end

for i, key in ipairs(KEYS) do
  if clear then
    redis.call('HSET', key, 'lease:' .. id, now + length, 'next_until', 0)
    if marks[i] then redis.call('HSET', key, 'mark', marks[i]) end
    keep(key, math.max(length, (marks[i] or now) - now + ARGV[3 * i + 3]))
  elseif waits[i] ~= 0 and longest[i] and waits[i] <= patience then
    local span = math.max(waits[i], 0) + grace
    redis.call('HSET', key, 'next', id, 'next_since', since, 'next_until', now + span)
    keep(key, span)
  end
end
return clear and {} or waits
