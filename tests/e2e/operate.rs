//! Metrics, the access log, warnings, the status page, and the files for Prometheus and Grafana.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const ALERTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/conf/alerts.yml");
const DASHBOARD: &str = include_str!("../../conf/grafana.json");
const MANUAL: &str = include_str!("../../docs/monitoring.md");
const REQUESTS: &str = "crawlgate_requests_total";

/// A site that has seen a visitor, a real and a false Googlebot, and an unlisted bot that breaks robots.txt.
fn visited(yaml: &str) -> Site {
    let site = Site::start(yaml);
    site.origin.robots("User-agent: *\nDisallow: /private");
    site.dns.host("192.0.2.1", "crawl-1.googlebot.com");
    site.get("/page").work(20).send();
    site.get("/page").agent(GOOGLEBOT).ip("192.0.2.1").work(100).send();
    site.get("/page").agent(GOOGLEBOT).ip("192.0.2.2").send();
    site.get("/private/&lt;b&gt;").agent(UNLISTED).ip("192.0.2.3").host("marigold.example").send();
    site.wait_for_metric(REQUESTS, &[], 4.0);
    site
}

fn status(site: &Site) -> Value {
    site.admin("/api/status").send().json()
}

#[track_caller]
fn assert_has(object: &Value, fields: Value) {
    for (key, value) in fields.as_object().unwrap() {
        assert_eq!(&object[key], value, "`{key}` of {object}");
    }
}

#[track_caller]
fn log_lines(site: &Site, name: &str, count: usize) -> Vec<Value> {
    eventually("the lines are written", || site.folder.read(name).matches('\n').count() == count);
    site.folder.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("crawlgate_") && *word != "crawlgate_").collect()
}

#[test]
fn metrics_say_who_asked_what_was_decided_and_what_it_cost() {
    let site = visited("");
    for (category, crawler, trust, verdict, reason) in [
        ("browser", "none", "none", "passed", "none"),
        ("search", "Googlebot", "verified", "passed", "none"),
        ("search", "Googlebot", "impostor", "blocked", "impostor"),
        ("other", "unlisted", "unverified", "blocked", "disallowed"),
    ] {
        let who = [("site", "default"), ("category", category), ("crawler", crawler), ("trust", trust)];
        let labels = [&who[..], &[("verdict", verdict), ("reason", reason)]].concat();
        assert_eq!(site.metric(REQUESTS, &labels), 1.0, "{labels:?}");
    }
    assert!(site.metric("crawlgate_origin_seconds_total", &[("crawler", "Googlebot")]) >= 0.1);
    assert_eq!(site.metric("crawlgate_origin_latency_seconds_count", &[("origin", site.origin.url())]), 2.0);
    assert_eq!(site.metric("crawlgate_visitor_latency_seconds_bucket", &[("le", "0.01")]), 0.0);
    assert_eq!(site.metric("crawlgate_visitor_latency_seconds_bucket", &[("le", "+Inf")]), 1.0);
    assert_eq!(site.metric("crawlgate_dns_checks_total", &[("outcome", "confirmed")]), 1.0);
    assert_eq!(site.metric("crawlgate_table_entries", &[("table", "robots")]), 2.0);
    assert!(site.metrics().contains("crawlgate_robots_age_seconds{site=\"default\"}"));
    assert!(!site.metrics().to_lowercase().contains("marigold"), "a client chose a label");
}

#[test]
fn counts_go_on_through_reloads_good_and_bad() {
    let site = visited("");
    site.reload("pacing: {factor: fast}");
    site.wait_for_metric("crawlgate_reload_failed", &[], 1.0);
    assert_eq!(status(&site)["warnings"][0]["kind"], "reload-failed");
    site.reload("pacing: {factor: 3}");
    site.wait_for_metric("crawlgate_reload_failed", &[], 0.0);
    site.get("/page").send();
    site.wait_for_metric(REQUESTS, &[("category", "browser")], 2.0);
    assert_eq!(site.metrics().matches("crawlgate_requests_total{").count(), 4);
}

#[test]
fn a_dead_origin_shows_as_down() {
    let site = Site::start("");
    site.origin.stop();
    assert!((0..3).all(|_| site.get("/").send().status == 502));
    site.wait_for_metric("crawlgate_origin_failures_total", &[], 3.0);
    assert_has(&status(&site)["origins"][0], json!({"health": "down", "failed": 1.0}));
}

#[test]
fn promtool_accepts_the_metrics_and_the_alerts() {
    let site = visited(r#"crawlers: [{name: 'Odd "Bot', user_agent: OddBot, category: seo}]"#);
    site.get("/").agent("OddBot/1.0").ip("192.0.2.4").send();
    site.wait_for_metric(REQUESTS, &[("category", "seo")], 1.0);
    let metrics = File::open(site.folder.write("metrics", site.metrics())).unwrap();
    run(Command::new("promtool").args(["check", "metrics"]).stdin(metrics)).success();
    run(Command::new("promtool").args(["check", "rules", ALERTS])).success();
}

#[test]
fn the_dashboard_the_alerts_and_the_manual_name_the_metrics_that_exist() {
    let metrics = visited("").metrics();
    let (existing, alerts) = (metric_names(&metrics), fs::read_to_string(ALERTS).unwrap());
    for text in [DASHBOARD, &alerts, MANUAL] {
        let named = metric_names(text);
        assert!(named.len() > 10 && named.is_subset(&existing), "{:?}", named.difference(&existing));
    }
    for family in metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(metric_names(MANUAL).contains(family), "the manual lacks {family}");
    }
}

#[test]
fn prometheus_scrapes_the_demo_and_runs_every_query() {
    let demo = Process::start(&mut crawlgate(&["demo", "--seconds", "90"]));
    demo.wait_for_output("Crawl-delay");
    let introduction = demo.output();
    let admin = introduction.split("http://").nth(1).unwrap().split('/').next().unwrap();
    let (folder, address) = (Folder::default(), free_address());
    let config = json!({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [ALERTS],
        "scrape_configs": [{"job_name": "crawlgate", "static_configs": [{"targets": [admin]}]}],
    });
    let _prometheus = Process::start(Command::new("prometheus").args([
        format!("--config.file={}", folder.write("prometheus.yml", config.to_string())),
        format!("--storage.tsdb.path={}", folder.path("data").display()),
        format!("--web.listen-address={address}"),
    ]));
    let ask = |target: &str| Some(Call::new(address, target).try_send().ok().filter(|it| it.status != 503)?.json());
    let query = |text: &str| {
        let text = text.replace("$__rate_interval", "1m").replace("$instance", ".*").replace("$site", ".*");
        ask(&format!("/api/v1/query?query={}", text.bytes().map(|byte| format!("%{byte:02x}")).collect::<String>()))
    };
    eventually_within(3 * PATIENCE, "it has scraped twice", || {
        query("rate(crawlgate_requests_total[1m]) > 0").is_some_and(|it| it["data"]["result"][0].is_object())
    });

    let dashboard: Value = serde_json::from_str(DASHBOARD).unwrap();
    let targets = dashboard["panels"].as_array().unwrap().iter().filter_map(|panel| panel["targets"].as_array());
    for text in targets.flatten().map(|target| target["expr"].as_str().unwrap()) {
        let answer = query(text).unwrap();
        assert_eq!(answer["status"], "success", "{text}: {answer}");
        let may_be_empty = text.contains("cluster") || text.contains("surge_limit");
        eventually(text, || may_be_empty || query(text).unwrap()["data"]["result"][0].is_object());
    }
    let rules = ask("/api/v1/rules").unwrap();
    let rules = rules["data"]["groups"][0]["rules"].as_array().unwrap();
    rules.iter().for_each(|rule| assert_has(rule, json!({"health": "ok"})));
}

#[test]
fn the_access_log_has_one_object_for_each_request_whatever_the_client_sends() {
    let site = visited("access_log: access.log");
    site.raw(b"GET /odd HTTP/1.1\r\nHost: site.example\r\nUser-Agent: \"}\t\\ \xff\r\nReferer: /from\r\n\r\n");
    let lines = log_lines(&site, "access.log", 5);
    let line = |key: &str, value: &str| lines.iter().find(|line| line[key] == value).unwrap();
    let google = line("client", "192.0.2.1");
    assert_has(
        google,
        json!({"method": "GET", "host": HOST, "target": "/page", "status": 200, "user_agent": GOOGLEBOT}),
    );
    assert_has(google, json!({"crawler": "Googlebot", "trust": "verified", "verdict": "passed", "mode": null}));
    assert!(
        google["duration"].as_f64() >= google["origin_time"].as_f64() && google["origin_time"].as_f64() >= Some(0.1)
    );
    let time: jiff::Timestamp = google["time"].as_str().unwrap().parse().unwrap();
    assert!(time.duration_until(jiff::Timestamp::now()).as_secs().abs() < 600);
    let unlisted = json!({"crawler": "MarigoldBot", "status": 403, "reason": "disallowed", "origin_time": null});
    assert_has(line("client", "192.0.2.3"), unlisted);
    assert_has(line("target", "/odd"), json!({"user_agent": "\"}\t\\ \u{fffd}", "referer": "/from"}));
}

#[test]
fn the_access_log_follows_a_rename_without_a_signal() {
    let site = Site::start("access_log: access.log");
    site.get("/before").send();
    log_lines(&site, "access.log", 1);
    fs::rename(site.folder.path("access.log"), site.folder.path("access.log.1")).unwrap();
    site.get("/after").send();
    assert_eq!(log_lines(&site, "access.log", 1)[0]["target"], "/after");
    assert_eq!(log_lines(&site, "access.log.1", 1)[0]["target"], "/before");
}

#[test]
fn every_line_that_a_full_disk_refuses_is_counted() {
    let site = Site::start("access_log: /dev/full");
    assert!((0..20).all(|_| site.get("/").send().status == 200));
    site.wait_for_metric("crawlgate_access_log_dropped_total", &[], 20.0);
    assert_eq!(status(&site)["warnings"][0]["kind"], "access-log");
}

#[test]
fn a_pipe_that_nobody_reads_drops_lines_until_a_reload_names_a_file() {
    let setup = Setup::default();
    run(Command::new("mkfifo").arg(setup.folder.path("pipe"))).success();
    let site = setup.start("access_log: pipe");
    let (call, mut connection) = (site.get(&format!("/{}", "x".repeat(7000))), site.connect());
    eventually_within(3 * PATIENCE, "lines are dropped", || {
        assert!((0..100).all(|_| call.send_on(&mut connection).status == 200));
        site.metric("crawlgate_access_log_dropped_total", &[]) > 0.0
    });
    site.reload("access_log: access.log");
    eventually("lines go to the file", || {
        site.get("/after").send();
        site.folder.read("access.log").contains("/after")
    });
}

#[test]
fn an_undeclared_proxy_is_reported_once_on_any_request() {
    let site = Site::start("trusted_proxies: []");
    for number in 1..=3 {
        site.get("/").ip("192.0.2.1").send();
        site.wait_for_metric(REQUESTS, &[], number.into());
    }
    site.wait_for_output("list it in `trusted_proxies`");
    assert_eq!(site.output().matches("looks like a proxy").count(), 1);
    assert_eq!(site.metric("crawlgate_warning", &[("kind", "undeclared-proxy")]), 1.0);
    assert_eq!(status(&site)["warnings"][0]["kind"], "undeclared-proxy");
}

#[test]
fn a_private_address_is_reported_only_for_a_catalogued_claim() {
    let site = Site::start("");
    [CHROME, CURL, UNLISTED].iter().for_each(|agent| drop(site.get("/").agent(agent).ip("10.0.0.1").send()));
    site.wait_for_metric(REQUESTS, &[], 3.0);
    assert_eq!(site.metric("crawlgate_warning", &[]), 0.0);
    site.get("/").agent(GOOGLEBOT).ip("10.0.0.2").send();
    site.wait_for_output("Googlebot came from the private address 10.0.0.2");
    assert!(status(&site)["warnings"][0]["message"].as_str().unwrap().contains("trusted_proxies"));
}

#[test]
fn only_health_and_metrics_are_open_to_a_foreign_name_or_a_forwarded_request() {
    let site = Site::start("");
    for (path, is_open) in [("/healthz", true), ("/metrics", true), ("/", false), ("/api/status", false)] {
        assert_eq!(site.admin(path).send().status, 200);
        for call in [site.admin(path).host("rebound.example"), site.admin(path).ip("192.0.2.1")] {
            assert_eq!(call.send().status, if is_open { 200 } else { 403 }, "{path}");
        }
    }
    assert_eq!((site.admin("/missing").send().status, site.admin("/").post("x").send().status), (404, 405));
}

#[test]
fn the_token_opens_the_status_page_to_curl() {
    let site = Site::start("admin_token: open-sesame");
    let call = site.admin("/api/status").host("status.example");
    assert!(call.send().header("www-authenticate").unwrap().starts_with("Basic"));
    assert_eq!(call.clone().with("authorization", "Bearer open-sesam").send().status, 401);
    let answer = call.with("authorization", "Bearer open-sesame").send();
    assert!(answer.status == 200 && !answer.text().contains("sesame"));
}

#[test]
fn the_status_has_crawlers_routes_robots_files_and_refusals() {
    let site = visited("");
    let status = status(&site);
    let row = |list: &str, key: &str, value: &str| {
        status[list].as_array().unwrap().iter().find(|row| row[key] == value).unwrap_or_else(|| panic!("{status}"))
    };
    let google = row("crawlers", "trust", "verified");
    assert_has(google, json!({"name": "Googlebot", "requests": 1, "passed": 1, "violations": 0}));
    assert!(google["pause"].as_f64() >= Some(0.2) && google["origin_seconds"].as_f64() >= Some(0.1));
    assert_has(row("crawlers", "name", "MarigoldBot"), json!({"listed": false, "blocked": 1, "violations": 1}));
    assert_has(row("refusals", "client", "192.0.2.2"), json!({"verdict": "blocked", "reason": "impostor"}));
    assert_has(&status["origins"][0], json!({"url": site.origin.url(), "health": "healthy"}));
    assert!(status["routes"][0]["route"].as_str().unwrap().contains("/page"));
    let id = row("robots", "name", "http://site.example")["id"].as_str().unwrap();
    assert_eq!(site.admin(&format!("/api/robots/{id}")).send().text(), "User-agent: *\nDisallow: /private");
}

#[test]
fn chromium_draws_the_status_page_behind_the_token_and_clients_text_stays_text() {
    let site = visited("admin_token: open-sesame");
    site.get("/private").agent("\"><img src=x onerror=x\u{202e}> OddBot/1.0").ip("192.0.2.4").send();
    eventually("there is a history", || status(&site)["history"][1].is_object());
    let url = format!("http://me:open-sesame@status.example:{}/", site.admin_address.port());
    let page = Chromium::default().flag("--virtual-time-budget=1000").dom(&url);
    for text in ["Healthy", "Googlebot", "MarigoldBot", "impostor", "http://site.example", "class=\"edge\""] {
        assert!(page.contains(text), "no {text} in {page}");
    }
    assert!(page.contains(">marigold.example/private/&amp;lt;b&amp;gt;<"), "{page}");
    assert!(page.contains("&quot;") && page.contains("onerror=x\u{fffd}") && !page.contains("\"><img src=x"), "{page}");
    assert!(!page.contains("NaN") && !page.contains("undefined"), "{page}");
}

#[test]
fn a_click_on_a_heading_sorts_the_table_and_the_order_outlasts_an_update() {
    const PAGE: &str = r#"<div id="names"></div><script type="module">
        import { table } from "./table.js";
        const columns = [{ title: "Name", value: (row) => row[0] }, { title: "Count", kind: "num", value: (row) => row[1] }];
        const draw = table("names", { columns, empty: "" });
        const rows = [["b", 9], ["c", 100], ["a", 10]];
        draw(rows);
        document.title = [1, 1, 0].map((column) => {
          document.querySelectorAll("th button")[column].click();
          draw(rows);
          return [...document.querySelectorAll("td:first-child")].map((cell) => cell.textContent).join("");
        }).join(" ");
    </script>"#;
    let site = Site::start("");
    site.origin.answer("/sorting", Response::new(200, PAGE).with("content-type", "text/html"));
    for script in ["/table.js", "/text.js"] {
        site.origin.answer(
            script,
            Response::new(200, site.admin(script).send().text()).with("content-type", "text/javascript"),
        );
    }
    let page = Chromium::default().dom(&site.url("/sorting"));
    assert!(page.contains("<title>cab bac abc</title>"), "{page}");
}
