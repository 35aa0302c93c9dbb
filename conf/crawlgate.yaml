# yaml-language-server: $schema=crawlgate.schema.json
#
# Every setting of crawlgate. Only `origin` is needed: the other lines show their defaults, and those
# that start with a hash and a dash are examples. Check a file with `crawlgate check --config FILE`.
#
# Durations take a unit (500ms, 10s, 1h) or are seconds. Where a list is expected, one value will do.
# Relative paths start at this file's folder.

# Your web server: http://, https:// or unix:/path. It serves every host that is not under `sites`.
origin: http://127.0.0.1:3000
# How long it may take to send a response header. After that the client gets 504.
origin_timeout: 60s
# CAs to trust for https origins, besides the system's.
#- origin_ca: internal-ca.pem

# Where visitors connect: ip:port or unix:/path. A change needs a restart.
listen:
  - 0.0.0.0:8080
#-   - {address: "[::]:8443", tls: true, proxy_protocol: false}
# For `tls: true`. Chosen by the name that the client asks for; the first is the fallback.
#- certificates:
#-   - {cert: fullchain.pem, key: privkey.pem}

# If a CDN, a load balancer or nginx stands in front, name it here, or every client has its address.
# Addresses, CIDR ranges, `private` or `cloudflare`.
trusted_proxies: []
client_ip_header: X-Forwarded-For

# `observe` decides, counts and logs, but holds and refuses nothing.
mode: enforce

# The status page, /metrics and /healthz, or `off`. A change needs a restart.
admin: 127.0.0.1:9810
# Opens the status page to other machines. "${NAME}" reads a secret from the environment.
#- admin_token: a-long-random-text
# `off`, `stdout` or a path. One JSON object a line.
access_log: off
# By default, one for each core available. A change needs a restart.
#- threads: 2

verify:
  dns_servers: []     # address:port; none means the system's
  dns_timeout: 2s     # the longest that a crawler's first request waits for DNS
  fetch: true         # download the catalogue's address lists and keys; with false, only URLs in this file

robots:
  ttl: 1h             # how long a copy of robots.txt serves before it is fetched again
#-   file: robots.txt            # serve and enforce this in place of the origin's
#-   disallow: [ai-training]     # categories or names to shut out, in the served file too
#-   sitemaps: [https://example.org/sitemap.xml]

pacing:
  factor: 2           # the pause after a page is this many times its response time,
  min_delay: 100ms    # but at least this
  max_delay: 1h       # and at most this
  max_wait: 10s       # a request whose turn is further away gets 429
  concurrency: 1      # how many requests a crawler may have at the origin
  strict: false       # true binds Google, Yandex and Apple like every other crawler

surge:
  enabled: true       # when the origin is full, queue requests and put people first
#-   secret: another-long-random-text   # signs passes; by default random, or shared through Redis

# Adds to the catalogue (see `crawlgate crawlers`), or changes the entry of that name.
#- crawlers:
#-   - name: ExampleBot
#-     operator: Example
#-     category: search
#-     user_agent: ExampleBot             # parts of its User-Agent, in any letter case
#-     user_agent_prefix: ExB/            # or how that starts
#-     robots_tokens: [ExampleBot]        # the robots.txt groups that it reads, in fallback order
#-     dns: crawl.example.com             # an address outside these domains is an impostor
#-     dns_observed: example.net          # these verify, but convict nobody
#-     dns_ipv4_only: false               # true if its IPv6 addresses have no names
#-     ranges: [192.0.2.0/24]             # all its addresses: CIDR ranges, files or URLs
#-     ranges_observed: [198.51.100.0/24] # these verify, but convict nobody
#-     signature_agent: https://example.com   # where its Web Bot Auth keys are
#-     ignores_wildcard: false            # true if `User-agent: *` does not bind it
#-     self_hosted: false                 # true gives each address its own budget
#-     paces_itself: false                # true treats it like Googlebot

# Tried in order. A rule without `action` only changes settings; the first with one ends the search.
#- rules:
#-   - name: office
#-     match: {ip: 203.0.113.0/24}
#-     action: allow                      # skips every check
#-   - match: {crawler: Bytespider}
#-     action: block                      # 403
#-   - match: {category: seo, trust: unverified}
#-     crawl_delay: 30s                   # replaces robots.txt's; any key of `pacing` works here too
#-   - match: {path: /drafts/}
#-     robots_tag: noindex, noarchive     # sent as X-Robots-Tag
#-   - match: {user_agent: python-requests, path: /*/blame/}
#-     action: pace                       # paces any client, browsers and tools too
#-     rate: 100/h

# A site may set origin, mode, robots, pacing, surge and rules. It takes the rest from above.
#- sites:
#-   - hosts: [git.example.org, "*.git.example.org"]
#-     origin: http://127.0.0.1:3001
#-     pacing: {factor: 5}

# Lets several nodes enforce one budget.
#- cluster:
#-   redis: redis://127.0.0.1:6379
