-- Renews or ends a lease, on the budgets that take.lua describes.
--
-- ARGV: the lease's id, then an operation and a span in microseconds for each key:
--   renew   the lease lasts that much longer      rest    its lane pauses that long
--   pause   all lanes pause that long             refund  `mark` goes back that far
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local lease = 'lease:' .. ARGV[1]

for i, key in ipairs(KEYS) do
  local operation, span = ARGV[2 * i], tonumber(ARGV[2 * i + 1])
  local held = redis.call('HDEL', key, lease) == 1
  if operation == 'refund' then
    local mark = held and span > 0 and redis.call('HGET', key, 'mark')
    if mark then redis.call('HSET', key, 'mark', mark - span) end
  elseif span > 0 then
    local field = ({ renew = lease, rest = 'rest:' .. ARGV[1], pause = 'due' })[operation]
    redis.call('HSET', key, field, math.max(now + span, tonumber(redis.call('HGET', key, field) or 0)))
    local milliseconds = math.ceil(span / 1000)
    if redis.call('PTTL', key) < milliseconds then redis.call('PEXPIRE', key, milliseconds) end
  end
end
