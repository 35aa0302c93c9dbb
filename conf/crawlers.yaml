# The built-in catalogue, compiled into the binary. docs/identity.md explains each key.
#
# The crawlers of a block inherit the keys under `shared`, and may replace them.
# `user_agent` and `robots_tokens` default to the name; `user_agent: []` is a name that no request carries.
# The facts come from operators' pages and public lists (late 2026). Categories are model-labelled.

# Search engines

- shared:
    operator: Google
    category: search
    dns: googlebot.com
    ranges: &google-common https://developers.google.com/static/crawling/ipranges/common-crawlers.json
    paces_itself: true
  crawlers:
    - {name: Googlebot}
    - {name: Googlebot-Image, robots_tokens: [Googlebot-Image, Googlebot]}
    - {name: Googlebot-Video, robots_tokens: [Googlebot-Video, Googlebot]}
    - {name: Googlebot-News, user_agent: [], robots_tokens: [Googlebot-News, Googlebot]}
    - {name: Google-InspectionTool, robots_tokens: [Google-InspectionTool, Googlebot]}
    - {name: GoogleOther, category: other}
    - {name: GoogleOther-Image, category: other, robots_tokens: [GoogleOther-Image, GoogleOther]}
    - {name: GoogleOther-Video, category: other, robots_tokens: [GoogleOther-Video, GoogleOther]}
    - {name: Google-CloudVertexBot, category: ai-search, robots_tokens: [Google-CloudVertexBot, Googlebot]}
    - {name: Google-Extended, category: ai-training, user_agent: [], dns: [], ranges: []}
    - name: Storebot-Google # has been documented in both pools
      dns: [googlebot.com, rate-limited-proxy-*.google.com]
      ranges:
        - *google-common
        - &google-special https://developers.google.com/static/crawling/ipranges/special-crawlers.json

- shared: {operator: Google, category: ads, dns: rate-limited-proxy-*.google.com, ranges: *google-special, ignores_wildcard: true}
  crawlers:
    - {name: AdsBot-Google}
    - {name: AdsBot-Google-Mobile}
    - {name: Mediapartners-Google}
    - {name: APIs-Google, category: feed}
    - {name: Google-Safety, category: probe}

# Google also names user-triggered-fetchers.json and googleusercontent.com for these. Any cloud
# customer can come from there, so neither is listed.
- shared:
    operator: Google
    category: user-fetch
    dns: google-proxy-*.google.com
    ranges: https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers-google.json
  crawlers:
    - {name: FeedFetcher-Google, category: feed}
    - {name: GoogleProducer, category: feed}
    - {name: GoogleMessages, category: preview}
    - {name: GoogleImageProxy, category: preview, dns: [], dns_observed: google-proxy-*.google.com}
    - {name: Google-Read-Aloud}
    - {name: Google-Site-Verification}
    - {name: Google-CWS}
    - {name: Google-Pinpoint}
    - {name: Google-GeminiNotebook, user_agent: [Google-GeminiNotebook, Google-NotebookLM]}
    - name: Google-Agent
      dns: []
      ranges: https://developers.google.com/static/crawling/ipranges/user-triggered-agents.json
      signature_agent: https://agent.bot.goog

- shared: {operator: Microsoft, category: preview, dns: search.msn.com, ranges: "https://www.bing.com/toolbox/bingbot.json"}
  crawlers:
    - {name: bingbot, category: search, robots_tokens: [bingbot, msnbot]}
    - {name: msnbot, category: search}
    - {name: AdIdxBot, category: ads}
    - {name: BingPreview}
    - {name: BingVideoPreview}
    - {name: MicrosoftPreview}
    - {name: SkypeUriPreview, dns: [], ranges: []}

- shared: {operator: Yandex, category: search, dns: [yandex.ru, yandex.net, yandex.com], paces_itself: true}
  crawlers:
    - {name: YandexBot, robots_tokens: [YandexBot, Yandex]}
    - {name: YandexImages, robots_tokens: [YandexImages, Yandex]}
    - {name: YandexMobileBot, ignores_wildcard: true}
    - {name: YandexAccessibilityBot, ignores_wildcard: true}
    - {name: YandexFavicons, ignores_wildcard: true}
    - {name: YandexDirect, user_agent: [YandexDirect, YandexDirectDyn], category: ads, ignores_wildcard: true}
    - {name: YandexMetrika, category: monitor, ignores_wildcard: true}
    - {name: YandexAdditional, category: ai-training}
    # Never bare "Yandex", which people's apps send too. The same goes for Sogou, DuckDuckGo, Qwant and Pinterest.
    - {name: Yandex (other robots), user_agent: yandex.com/bots, robots_tokens: Yandex}

# Baidu documents these domains, but some of its real addresses do not resolve back.
- shared: {operator: Baidu, category: search, dns_observed: [baidu.com, baidu.jp]}
  crawlers:
    - {name: Baiduspider}
    - {name: Baiduspider-image, robots_tokens: [Baiduspider-image, Baiduspider]}
    - {name: Baiduspider-video, robots_tokens: [Baiduspider-video, Baiduspider]}
    - {name: Baiduspider-news, robots_tokens: [Baiduspider-news, Baiduspider]}
    - {name: Baiduspider-render, robots_tokens: [Baiduspider-render, Baiduspider]}

- shared: {operator: Apple}
  crawlers:
    - name: Applebot
      category: search
      robots_tokens: [Applebot, Googlebot]
      dns: applebot.apple.com
      ranges: https://search.developer.apple.com/applebot.json
      paces_itself: true
    - {name: Applebot-Extended, category: ai-training, user_agent: []}
    - {name: iTMS, category: feed, user_agent: [], user_agent_prefix: iTMS, dns: applebot.apple.com}
    # Sent by the phone itself, under the names of Meta's and X's fetchers.
    - {name: iMessage, category: preview, user_agent: facebookexternalhit/1.1 Facebot Twitterbot, self_hosted: true}

- shared: {operator: DuckDuckGo}
  crawlers:
    - name: DuckDuckBot
      category: search
      dns_observed: crawl.duckduckgo.com
      ranges: https://duckduckgo.com/duckduckbot.json
      signature_agent: https://bot.duckduckgo.com
    - name: DuckAssistBot
      category: ai-search
      ranges: https://duckduckgo.com/duckassistbot.json
      signature_agent: https://assistbot.duckduckgo.com

- shared: {operator: Yahoo}
  crawlers:
    - {name: Yahoo! Slurp, category: search, robots_tokens: [Slurp, Yahoo! Slurp], dns_observed: crawl.yahoo.net}
    - {name: YahooMailProxy, category: preview, signature_agent: "https://ecp.yusercontent.com"}

- shared: {category: search}
  crawlers:
    - {name: Teoma, operator: Ask, dns: ask.com}
    - name: Sogou
      operator: Sogou
      user_agent: [Sogou web spider, Sogou Pic Spider, Sogou inst spider, Sogou News Spider]
      robots_tokens: Sogou web spider
      dns_observed: crawl.sogou.com
    - {name: 360Spider, operator: Qihoo 360, ranges_observed: "https://www.so.com/help/spider_ip.html"}
    - {name: YisouSpider, operator: Shenma, dns_observed: crawl.sm.cn}
    - name: Yeti
      operator: Naver
      user_agent: Yeti/
      dns: naver.com
      ranges: https://searchadvisor.naver.com/doc/naverbot.json
      signature_agent: https://bot.naver.com
    - {name: Daum, operator: Kakao, user_agent: [Daum/, Daumoa]}
    - {name: SeznamBot, operator: Seznam, dns: seznam.cz, ranges: "https://search.seznam.cz/ipranges/seznambot.json"}
    - {name: PetalBot, operator: Huawei, user_agent: [PetalBot, AspiegelBot], dns: petalsearch.com, dns_observed: aspiegel.com}
    - {name: coccocbot, operator: Coc Coc, dns: coccoc.com}
    - {name: MojeekBot, operator: Mojeek, dns: mojeek.com, ranges: "https://www.mojeek.com/mojeekbot.json"}
    - name: Qwantbot
      operator: Qwant
      user_agent: [Qwantbot, Qwantify]
      dns: qwant.com
      ranges: https://help.qwant.com/qwantbot.json
    - {name: Kagibot, operator: Kagi, ranges_observed: "https://kagi.com/bot"}
    - name: Marginalia
      operator: Marginalia
      user_agent: search.marginalia.nu
      robots_tokens: search.marginalia.nu
      ranges: https://marginalia-search.com/crawler-ips.txt
    - {name: SeekportBot, operator: SISTRIX, dns_observed: 007ac9.net, ranges: "https://bot.seekport.com/seekportbot_ips.txt"}
    - {name: Mail.RU_Bot, operator: Mail.ru, dns_observed: go.mail.ru}
    - name: IbouBot
      operator: ibou
      dns_observed: ibou.io
      ranges: https://www.ibou.com/iboubot-ip-ranges.json
      signature_agent: https://ibou.io

# AI

- shared: {operator: OpenAI}
  crawlers:
    - {name: GPTBot, category: ai-training, ranges: "https://openai.com/gptbot.json"}
    - {name: OAI-SearchBot, category: ai-search, ranges: "https://openai.com/searchbot.json"}
    - {name: OAI-AdsBot, category: ads, ranges: "https://openai.com/adsbot.json"}
    - {name: ChatGPT-User, category: user-fetch, ranges: "https://openai.com/chatgpt-user.json"}
    # Sends Chrome's User-Agent; only its signature tells.
    - {name: ChatGPT agent, category: user-fetch, user_agent: [], signature_agent: "https://chatgpt.com"}

- shared: {operator: Anthropic, ranges: "https://claude.com/crawling/bots.json"}
  crawlers:
    - {name: ClaudeBot, category: ai-training}
    - {name: Claude-SearchBot, category: ai-search}
    - {name: Claude-User, category: user-fetch} # also sent, honestly, from people's own machines

- shared: {operator: Perplexity}
  crawlers:
    - {name: PerplexityBot, category: ai-search, ranges: "https://www.perplexity.ai/perplexitybot.json"}
    - {name: Perplexity-User, category: user-fetch, ranges: "https://www.perplexity.ai/perplexity-user.json"}

- shared: {operator: Amazon}
  crawlers:
    - name: Amazonbot
      category: ai-training
      dns_observed: crawl.amazonbot.amazon
      ranges: https://developer.amazon.com/amazonbot/ip-addresses/
    - {name: Amzn-SearchBot, category: ai-search, ranges: "https://developer.amazon.com/amazonbot/searchbot-ip-addresses/"}
    - {name: Amzn-User, category: user-fetch, ranges: "https://developer.amazon.com/amazonbot/live-ip-addresses/"}
    - {name: AmazonAdBot, category: ads, dns: amazonadbot.com}

# Meta publishes no list for its crawlers, only this one of its whole network.
- shared: {operator: Meta, ranges_observed: "https://www.facebook.com/peering/geofeed"}
  crawlers:
    - {name: meta-externalagent, category: ai-training}
    - {name: meta-webindexer, category: ai-search, signature_agent: "https://www.meta.com"}
    - {name: meta-externalfetcher, category: user-fetch}
    - {name: meta-externalads, category: ads}
    - name: facebookexternalhit
      category: preview
      user_agent: [facebookexternalhit, facebookcatalog]
      dns_observed: fwdproxy-*.fbsv.net
    - {name: WhatsApp, category: preview, user_agent: WhatsApp/, ranges_observed: [], self_hosted: true}

- shared: {operator: ByteDance, category: ai-training, dns_observed: crawl.bytedance.com}
  crawlers:
    - {name: Bytespider}
    - {name: TikTokSpider}

- shared: {operator: Mistral}
  crawlers:
    - {name: MistralAI-Training, category: ai-training}
    - {name: MistralAI-Index, category: ai-search, ranges: "https://mistral.ai/mistralai-index-ips.json"}
    - {name: MistralAI-User, category: user-fetch, ranges: "https://mistral.ai/mistralai-user-ips.json"}

- shared: {operator: Moonshot}
  crawlers:
    - {name: KimiBot, category: ai-training, ranges: "https://www.kimi.com/policies/kimibot.json"}
    - {name: Kimi-SearchBot, category: ai-search, ranges: "https://www.kimi.com/policies/kimi-searchbot.json"}
    - {name: Kimi-User, category: user-fetch, ranges: "https://www.kimi.com/policies/kimi-user.json"}

- shared: {operator: Exa, category: ai-search}
  crawlers:
    - {name: ExaSearchBot, signature_agent: "https://crawler.exa.ai"}
    - name: ExaSearchBot-Images
      robots_tokens: [ExaSearchBot-Images, ExaSearchBot]
      signature_agent: https://images.crawler.exa.ai
    - {name: ExaUser, category: user-fetch, signature_agent: "https://exauser.crawler.exa.ai"}

- shared: {operator: Parallel}
  crawlers:
    - name: ShapBot
      category: ai-search
      ranges: https://docs.parallel.ai/resources/shapbot.json
      signature_agent: https://shapbot.parallel.ai
    - {name: Shap-User, category: user-fetch, signature_agent: "https://shap-user.parallel.ai"}

- shared: {operator: Keenable}
  crawlers:
    - {name: KeenableBot, category: ai-search, signature_agent: "https://keenablebot.keenable.ai"}
    - {name: Keenable-User, category: user-fetch, signature_agent: "https://keenable-user.keenable.ai"}

- shared: {category: ai-search}
  crawlers:
    - {name: YouBot, operator: You.com, dns: youbot-*.search.you.com, signature_agent: "https://you.com"}
    - {name: LinkupBot, operator: Linkup, ranges: "https://www.linkup.so/linkupbot-ips.txt"}
    - {name: AIWebIndex, operator: Lyrenth, signature_agent: "https://api.lyrenth.com"}
    - {name: OctenSearchBot, operator: Octen, signature_agent: "https://crawler.octen.ai"}

- shared: {category: ai-training}
  crawlers:
    - name: CCBot
      operator: Common Crawl
      dns: crawl.commoncrawl.org
      dns_ipv4_only: true
      ranges: https://index.commoncrawl.org/ccbot.json
    - {name: AI2Bot, operator: Allen Institute}
    - {name: Diffbot, operator: Diffbot}
    - {name: omgili, operator: Webz.io, robots_tokens: [omgili, omgilibot]}
    - {name: ImagesiftBot, operator: ImageSift}
    - {name: Timpibot, operator: Timpi}
    - {name: cohere-ai, operator: Cohere, user_agent: [cohere-ai, cohere-training-data-crawler]}

# SEO

- shared:
    operator: Ahrefs
    category: seo
    dns: [ahrefs.com, ahrefs.net]
    ranges: https://api.ahrefs.com/v3/public/crawler-ip-ranges
    signature_agent: https://ahrefs.com
  crawlers:
    - {name: AhrefsBot}
    - {name: AhrefsSiteAudit}

- shared: {operator: Semrush, category: seo, dns_observed: bot.semrush.com}
  crawlers:
    - {name: SemrushBot}
    - {name: SemrushBot-BA, robots_tokens: [SemrushBot-BA, SemrushBot]}
    - {name: SemrushBot-ESI, robots_tokens: [SemrushBot-ESI, SemrushBot]}
    - {name: SemrushBot-FT, robots_tokens: [SemrushBot-FT, SemrushBot]}
    - {name: SemrushBot-OCOB, robots_tokens: [SemrushBot-OCOB, SemrushBot]}
    - {name: SemrushBot-SI, robots_tokens: [SemrushBot-SI, SemrushBot]}
    - {name: SemrushBot-SWA, robots_tokens: [SemrushBot-SWA, SemrushBot]}
    - {name: SiteAuditBot, dns_observed: semrush.com}

- shared: {category: seo}
  crawlers:
    - {name: MJ12bot, operator: Majestic, dns_observed: mj12bot.com} # volunteers run it too
    - {name: DotBot, operator: Moz}
    - {name: rogerbot, operator: Moz}
    - {name: BLEXBot, operator: WebMeUp, dns: webmeup.com}
    - name: DataForSeoBot
      operator: DataForSEO
      dns: crawling-gateway-*.dataforseo.com
      ranges_observed: https://dataforseo.com/dataforseo-bot
    - name: Barkrowler
      operator: Babbar
      dns: babbar.eu
      ranges: https://www.babbar.tech/barkrowler-ip-ranges.json
      signature_agent: https://ibou.io
    - name: SERankingBacklinksBot
      operator: SE Ranking
      dns: seranking.com
      ranges: ["https://api.seranking.com/backlinks-bot-ips", "https://api.seranking.com/backlinks-bot-ips?v=6"]
    - {name: serpstatbot, operator: Serpstat}
    - {name: Screaming Frog SEO Spider, operator: Screaming Frog, self_hosted: true}

# Archives, probes and others

- shared: {category: archive}
  crawlers:
    - name: archive.org_bot
      operator: Internet Archive
      user_agent: [archive.org_bot, special_archiver]
      dns_observed: [us.archive.org, ca.archive.org]
    - {name: ia_archiver, operator: Alexa}
    - {name: Arquivo-web-crawler, operator: Arquivo.pt, dns_observed: arquivo.pt, ranges: "https://arquivo.pt/crawlerips.json"}
    - {name: bnf.fr_bot, operator: BnF, dns_observed: robot*-depot-legal-web.bnf.fr}

- shared: {category: probe}
  crawlers:
    - {name: SurveyBot, operator: DomainTools}
    - name: CensysInspect
      operator: Censys
      dns_observed: censys-scanner.com
      ranges_observed: https://docs.censys.com/docs/opt-out-of-data-collection
    - {name: Pandalytics, operator: DomainsBot, signature_agent: "https://domainsbot.com"}
    - {name: proximic, operator: Comscore, category: ads, signature_agent: "https://crawler-key.proximic.com"}
    - {name: RiverBot, operator: River, category: other, signature_agent: "https://river.ai"}
    - {name: RootCrawl, operator: RootCrawl, category: other, signature_agent: "https://rootcrawl.org"}

# Link previews

- shared: {category: preview}
  crawlers:
    - {name: Twitterbot, operator: X, dns: twttr.com, ranges: [199.16.156.0/22, 199.59.148.0/22, 192.133.76.0/22]}
    - {name: LinkedInBot, operator: LinkedIn, dns_observed: fwd.linkedin.com}
    - {name: Slackbot, operator: Slack, user_agent: [Slackbot, Slack-ImgProxy]}
    - name: Discordbot
      operator: Discord
      dns_observed: ptr.discord.com
      ranges: https://cdn.discordapp.com/ipranges/discord.json
    - name: TelegramBot
      operator: Telegram
      dns_observed: ptr.telegram.org
      ranges: https://core.telegram.org/resources/cidr.txt
    - name: Pinterestbot
      operator: Pinterest
      user_agent: [Pinterestbot, pinterest.com/bot.html]
      dns: [pinterest.com, pinterestcrawler.com]
    - {name: redditbot, operator: Reddit}
    - {name: Bluesky Cardyb, operator: Bluesky, user_agent: Cardyb, robots_tokens: Cardyb}
    - {name: Iframely, operator: Iframely, dns: iframely.com, signature_agent: "https://iframely.com"}
    - {name: Embedly, operator: Embedly, dns_observed: embed.ly}
    - {name: SubstackContentFetch, operator: Substack, signature_agent: "https://substack.com"}
    - {name: PostHog image fetcher, operator: PostHog, user_agent: [], signature_agent: "https://us.posthog.com"}
    - {name: Mastodon, user_agent: Mastodon/, self_hosted: true}
    - {name: Synapse, user_agent: Synapse (bot, self_hosted: true}

# Feed readers

- shared: {category: feed}
  crawlers:
    - {name: Feedly, operator: Feedly}
    - {name: Feedbin, operator: Feedbin}
    - {name: Inoreader, operator: Inoreader}
    - {name: NewsBlur, operator: NewsBlur}
    - {name: FlipboardProxy, operator: Flipboard, dns_observed: proxy.flipboard.com}
    - {name: Miniflux, self_hosted: true}
    - {name: FreshRSS, self_hosted: true}
    - {name: Tiny Tiny RSS, self_hosted: true}

# Monitors

- shared: {category: monitor}
  crawlers:
    - name: UptimeRobot
      operator: UptimeRobot
      dns_observed: checker-*.uptimerobot.com
      ranges: https://cdn.uptimerobot.com/api/IPv4andIPv6.txt
    - name: Pingdom
      operator: SolarWinds
      user_agent: [Pingdom, PingdomPageSpeed, PingdomTMS]
      dns_observed: pingdom.com
      ranges: ["https://my.pingdom.com/probes/ipv4", "https://my.pingdom.com/probes/ipv6"]
    - {name: StatusCake, operator: StatusCake, ranges: "https://app.statuscake.com/Workfloor/Locations.php?format=json"}
    - name: Better Stack
      operator: Better Stack
      user_agent: [Better Stack, Better Uptime Bot]
      dns_observed: uptime.betterstack.com
      ranges: https://uptime.betterstack.com/ips.txt
    - name: Datadog Synthetics
      operator: Datadog
      user_agent: [DatadogSynthetics, Datadog/Synthetics]
      robots_tokens: [DatadogSynthetics, Datadog Synthetics]
      ranges: https://ip-ranges.datadoghq.com/synthetics.json
    - {name: Checkly, operator: Checkly, ranges: "https://api.checklyhq.com/v1/static-ips"}
    - {name: SentryUptimeBot, operator: Sentry, ranges: "https://sentry.io/api/0/uptime-ips/"}
    - {name: HetrixTools, operator: HetrixTools, ranges: "https://hetrixtools.com/resources/uptime-monitor-ips.txt"}
    - {name: Uptime-Kuma, self_hosted: true}
