# Prometheus alert rules. Name this file under `rule_files`, and scrape the admin listener as the job `crawlgate`.
groups:
  - name: crawlgate
    rules:
      - alert: CrawlgateDown
        expr: up{job="crawlgate"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: CrawlgateOriginFailing
        expr: >-
          (rate(crawlgate_origin_failures_total[5m]) + rate(crawlgate_origin_errors_total[5m]))
          / (rate(crawlgate_origin_failures_total[5m]) + rate(crawlgate_origin_latency_seconds_count[5m])) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.origin }} get a 5xx status or no answer."

      - alert: CrawlgateOriginOverloaded
        expr: avg_over_time(crawlgate_surge_overloaded[5m]) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.origin }} is asked for more than it can do."
          description: Known visitors go first. The status page shows the costliest routes and who is shed.

      - alert: CrawlgateSearchEngineRefused
        expr: crawlgate_warning{kind="search-refused"} == 1
        labels: {severity: warning}
        annotations:
          summary: A verified search crawler has had requests refused for an hour.
          description: Pages that stay refused for days leave the index. The status page names the crawler.

      - alert: CrawlgateUndeclaredProxy
        # One client's stray header raises the warning for 10 minutes, so this waits longer.
        expr: crawlgate_warning{kind=~"undeclared-proxy|private-address"} == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} may not see its clients' addresses."
          description: If a proxy stands in front, check trusted_proxies and client_ip_header.

      - alert: CrawlgateDnsFailing
        expr: >-
          sum without (outcome) (rate(crawlgate_dns_checks_total{outcome=~"failed|timeout"}[15m]))
          / sum without (outcome) (rate(crawlgate_dns_checks_total[15m])) > 0.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Most DNS checks on {{ $labels.instance }} fail, so real crawlers count as unverified."

      - alert: CrawlgateRangeListStale
        expr: crawlgate_range_list_age_seconds > 48 * 3600
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.url }} has not been downloaded for two days, so it exposes no impostor."

      - alert: CrawlgateRobotsFailing
        expr: crawlgate_robots_failing > 0 and ignoring (site, outcome) rate(crawlgate_robots_fetches_total{outcome="failed"}[30m]) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The robots.txt of {{ $labels.site }} cannot be fetched."
          description: The last good copy is enforced. Without one, no rules are.

      - alert: CrawlgateRedisAway
        expr: crawlgate_cluster_connected == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis, and paces crawlers alone."

      - alert: CrawlgateReloadFailed
        expr: crawlgate_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its new config, and would not start with it."

      - alert: CrawlgateConnectionsNearLimit
        expr: crawlgate_connections / crawlgate_connections_limit > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its connections."
          description: Raise its limit on open files.

      - alert: CrawlgateAccessLogDropping
        expr: rate(crawlgate_access_log_dropped_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is losing access log lines to a full disk or a stalled pipe."
