-- Requests for wrk. Arguments: who asks (browsers, crawler or strangers), the target, and the Connection header.
local who, prepared, sent = nil, {}, 0
local ADDRESSES = 50000

local function build(target, host, agent, address, connection)
  return wrk.format("GET", target, {
    Host = host, ["User-Agent"] = agent, ["X-Forwarded-For"] = address, Connection = connection,
    Accept = "text/html,application/xhtml+xml,*/*;q=0.8", ["Accept-Language"] = "en-US,en;q=0.9",
  })
end

local function browser(n)
  return ("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36")
    :format(n)
end

function init(arguments)
  who = arguments[1]
  if who == "strangers" then
    sent = tonumber(arguments[2])
    return
  end
  for n = 0, ADDRESSES - 1 do
    local agent = who == "crawler" and "Mozilla/5.0 (compatible; GPTBot/1.2; +https://openai.com/gptbot)" or browser(100 + n % 40)
    local address = ("198.18.%d.%d"):format(math.floor(n / 250), n % 250)
    prepared[n] = build(arguments[2], "site.example", agent, address, arguments[3])
  end
end

-- Every stranger has its own /64, agent, host and path. Half of them are crawlers.
function request()
  sent = sent + 1
  if who ~= "strangers" then return prepared[sent % ADDRESSES] end
  local agent = sent % 2 == 0 and ("Maker%dBot/1.0"):format(sent) or browser(sent)
  local address = ("2001:db8:%x:%x::1"):format(math.floor(sent / 65536), sent % 65536)
  return build(("/s%x/p%d"):format(sent, sent), ("h%d.example"):format(sent), agent, address, "keep-alive")
end

function done(summary)
  print(("totals %d %d"):format(summary.requests, summary.errors.status))
end
