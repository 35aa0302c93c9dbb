//! The commands that answer questions: `replay`, `explain`, and the advice of `check`.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::*;

fn line(second: u32, address: &str, target: &str, agent: &str) -> String {
    let time = format!("02/Jan/2027:10:{:02}:{:02} +0000", second / 60, second % 60);
    format!("{address} - - [{time}] \"GET {target} HTTP/1.1\" 200 100 \"-\" \"{agent}\"\n")
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn verdicts(row: &Value) -> [u64; 4] {
    ["passed", "held", "refused", "blocked"].map(|verdict| row[verdict].as_u64().unwrap())
}

#[test]
fn rotated_logs_are_read_as_one_with_no_config() {
    let folder = Folder::default();
    let crawl = |second, target| line(second, "192.0.2.1", target, GPTBOT);
    let newest = folder.write("access.log", crawl(55, "/a") + "not a request\n" + &crawl(200, "/private"));
    let oldest = folder.write("access.log.2.gz", [gzip(&crawl(20, "/b")), gzip(&crawl(0, "/a"))].concat());
    let (empty, robots) = (folder.write("access.log.1", ""), "User-agent: *\nCrawl-delay: 60\nDisallow: /private");
    let report =
        cli(&["replay", &newest, &empty, &oldest, "--robots", &folder.write("robots.txt", robots), "--json"]).json();
    assert_eq!((&report["requests"], &report["unreadable"]), (&json!(4), &json!(1)));
    assert_eq!(report["first_unreadable"], json!({"file": newest, "line": 2, "text": "not a request"}));
    let row = &report["crawlers"][0];
    assert_eq!((&row["name"], verdicts(row)), (&json!("GPTBot"), [1, 1, 1, 1]));
    assert_eq!([&row["bytes"], &row["repeated_downloads"], &row["robots_violations"]], [400, 1, 1]);
}

#[test]
fn standard_input_is_read_and_a_closed_output_is_no_error() {
    let folder = Folder::default();
    let log = folder.write("log.gz", gzip(&line(0, "192.0.2.1", "/", GPTBOT)));
    for arguments in [&["replay"][..], &["replay", "-"]] {
        assert!(run(&mut in_shell(&format!("cat {log} | \"$@\""), &crawlgate(arguments))).success().contains("GPTBot"));
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = crawlgate(&["replay", &log]).stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn what_cannot_be_replayed_is_an_error_that_says_why() {
    let folder = Folder::default();
    let text = line(0, "192.0.2.1", "/", GPTBOT);
    let (good, cut) = (folder.write("good.log", &text), folder.write("cut.gz", &gzip(&text)[..40]));
    let error = cli(&["replay", &good, &folder.write("error.log", "[error] \x1b[2J oops\n")]).failure();
    assert!(["error.log", "nginx", "Caddy", "Traefik", "oops"].iter().all(|word| error.contains(word)), "{error}");
    assert!(!error.contains('\x1b'));
    assert!(cli(&["replay", &folder.write("empty.log", "\n")]).failure().contains("empty"));
    assert!(cli(&["replay", &good, "missing.log"]).failure().contains("missing.log"));
    assert!(cli(&["replay", &cut]).failure().contains("cut.gz"));
    assert!(cli(&["replay", "--html", &good, &good]).failure().contains("overwrite"));
    assert_eq!(folder.read("good.log"), text);
}

#[test]
fn what_clients_wrote_stays_text() {
    let folder = Folder::default();
    let hostile = "<img src=x onerror=alert(1)>\x1b[2J";
    let log = line(0, "192.0.2.1", &format!("/{hostile}"), &format!("{hostile}Bot/1.0")) + hostile;
    let page = folder.path("report.html").display().to_string();
    let text = cli(&["replay", &folder.write("log", log), "--html", &page]).success();
    assert!(text.contains("onerror") && !text.contains('\x1b'), "{text}");
    let page = folder.read("report.html");
    assert!(page.contains("onerror") && page.contains("<svg"));
    assert!(["<img", "<script", "\x1b", "src=\"", "url(", "href=\"http"].iter().all(|text| !page.contains(text)));
}

#[test]
fn claims_are_checked_only_when_asked() {
    let setup = Setup::default();
    setup.dns.host("192.0.2.1", "crawl-1.googlebot.com");
    // The last is Cloudflare's, and stands for a client that the log does not show.
    let addresses = ["192.0.2.1", "192.0.2.1", "192.0.2.2", "172.64.0.1"];
    let log: String = (0..).zip(addresses).map(|(at, address)| line(at * 5, address, "/", GOOGLEBOT)).collect();
    let (config, log) = (setup.config(""), setup.folder.write("log", log));
    let report = cli(&["replay", "--config", &config, &log, "--json"]).json();
    assert_eq!((&report["crawlers"][0]["trust"], setup.dns.queries()), (&json!({"unverified": 4}), 0));
    let report = cli(&["replay", "--config", &config, &log, "--json", "--verify"]).json();
    assert_eq!(report["crawlers"][0]["trust"], json!({"verified": 2, "impostor": 1, "unverified": 1}));
    assert_eq!((verdicts(&report), setup.origin.connections()), ([3, 0, 0, 1], 0));

    setup.dns.fail(Fault::ServFail);
    let report = cli(&["replay", "--config", &config, &log, "--json", "--verify"]).json();
    assert_eq!((verdicts(&report), &report["gaps"]["unchecked_claims"]), ([4, 0, 0, 0], &json!(4)));
}

#[test]
fn the_proxys_own_log_replays_to_the_verdicts_that_it_observed() {
    let setup = Setup::default();
    setup.folder.write("robots.txt", "User-agent: *\nDisallow: /private\nCrawl-delay: 600");
    setup.dns.host("192.0.2.1", "crawl-1.googlebot.com");
    let site = setup.start("mode: observe\naccess_log: access.json\nrobots: {file: robots.txt}");
    for (sent, (agent, ip, path)) in (1..).zip([
        (GOOGLEBOT, "192.0.2.1", "/a"),
        (GOOGLEBOT, "192.0.2.2", "/a"),
        (GPTBOT, "192.0.2.3", "/a"),
        (GPTBOT, "192.0.2.3", "/b"),
        (GPTBOT, "192.0.2.3", "/private"),
        (CHROME, "192.0.2.4", "/private"),
    ]) {
        site.get(path).agent(agent).ip(ip).send();
        eventually("the request is logged", || site.folder.read("access.json").matches('\n').count() == sent);
    }
    let log = site.folder.path("access.json").display().to_string();
    let report = cli(&["replay", "--config", &site.config_path(), &log, "--json"]).json();
    let observed = ["passed", "held", "refused", "blocked"]
        .map(|verdict| site.folder.read("access.json").matches(&format!("\"verdict\":\"{verdict}\"")).count() as u64);
    assert_eq!((verdicts(&report), observed), ([3, 0, 1, 2], [3, 0, 1, 2]));
    assert_eq!(report["reasons"], json!({"impostor": 1, "disallowed": 1, "crawl-delay": 1}));
}

#[test]
fn explain_agrees_with_the_proxy() {
    let site = Site::start("rules: [{match: {path: /admin}, action: block}, {match: {ip: 192.0.2.9}, action: allow}]");
    site.origin.robots("User-agent: *\nDisallow: /private");
    site.dns.host("192.0.2.1", "crawl-1.googlebot.com");
    for (agent, ip, path, verdict, reason) in [
        (GOOGLEBOT, "192.0.2.1", "/a", "passed", "none"),
        (GOOGLEBOT, "192.0.2.1", "/private", "blocked", "disallowed"),
        (GOOGLEBOT, "192.0.2.2", "/a", "blocked", "impostor"),
        (GOOGLEBOT, "192.0.2.2", "/robots.txt", "passed", "robots-txt"),
        (GOOGLEBOT, "192.0.2.9", "/private", "passed", "none"),
        (CHROME, "192.0.2.3", "/private", "passed", "none"),
        (CURL, "192.0.2.3", "//admin", "blocked", "rule"),
    ] {
        let url = format!("http://{HOST}{path}");
        let said =
            cli(&["explain", "--config", &site.config_path(), "--agent", agent, "--ip", ip, &url, "--json"]).json();
        assert_eq!([&said["verdict"], &said["reason"]], [verdict, reason], "{said}");
        let answer = site.get(path).agent(agent).ip(ip).send();
        assert_eq!(answer.status, if verdict == "blocked" { 403 } else { 200 });
        assert!(verdict == "passed" || answer.reason() == reason);
    }
}

#[test]
fn explain_names_the_evidence_the_lines_and_the_pace() {
    let setup = Setup::default();
    setup.origin.robots("User-agent: *\nCrawl-delay: 5\nDisallow: /private # \x1b[2J");
    setup.dns.host("192.0.2.1", "msnbot-1.search.msn.com");
    let redis = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let rules = "rules: {name: slow, match: {category: search}, rate: 100/h}";
    let redis_url = format!("redis://{}", redis.local_addr().unwrap());
    let config = setup.config(&format!("{rules}\naccess_log: access.log\ncluster: {{redis: '{redis_url}'}}"));
    let explain = |url| cli(&["explain", "--config", &config, "--agent", BINGBOT, "--ip", "192.0.2.1", url]);

    let text = explain("https://example.org/a").success();
    for part in ["bingbot", "verified: ", "resolves back", "slow", "line 2: Crawl-delay: 5", "5s between", "100/1h"] {
        assert!(text.contains(part), "{part}: {text}");
    }
    let text = explain("/private").success();
    assert!(
        text.contains("blocked") && text.contains("line 3: Disallow: /private") && !text.contains('\x1b'),
        "{text}"
    );
    assert!(explain("ftp://example.org/").failure().contains("no web URL"));

    redis.set_nonblocking(true).unwrap();
    assert!(redis.accept().is_err() && !setup.folder.path("access.log").exists() && setup.origin.pages().is_empty());
    setup.origin.stop();
    assert!(explain("/private").success().contains("no usable answer"));
}

#[test]
fn check_gives_advice_and_still_succeeds() {
    let folder = Folder::default();
    let yaml = "origin: http://127.0.0.1:3000\nrules:\n  - match: {crawler: Googlebot}\n    action: allow\n";
    let config = folder.write("unwise.yaml", yaml);
    let text = cli(&["check", "--config", &config]).success();
    assert!(text.contains("unwise.yaml:3: advice: ") && text.contains("trust: verified"), "{text}");
    cli(&["check", "--config", &config, "--strict"]).failure();
    let config = folder.write("plain.yaml", "origin: http://127.0.0.1:3000");
    assert_eq!(cli(&["check", "--config", &config, "--strict"]).success(), format!("{config} is valid\n"));
}

#[test]
fn a_damaged_gzip_keeps_the_lines_before_the_damage() {
    let (folder, whole) = (Folder::default(), gzip(&line(0, "192.0.2.1", "/", GPTBOT).repeat(3)));
    let cut = folder.write("cut.gz", &whole[..whole.len() - 4]);
    let padded = folder.write("padded.gz", [&whole[..], &[0; 512]].concat());
    let report = cli(&["replay", &cut, &padded, "--json"]).json();
    assert_eq!((&report["requests"], &report["damaged"]), (&json!(6), &json!([cut, padded])));
    assert!(cli(&["replay", &cut]).success().contains("damaged"));
}

#[test]
fn a_page_is_refused_as_robots_txt() {
    let folder = Folder::default();
    let page = folder.write("moved.txt", "<html><body>301 Moved</body></html>");
    let config = folder.write("gate.yaml", "origin: http://127.0.0.1:1\nrobots: {file: moved.txt}");
    for arguments in [&["replay", "--robots", &page, &page][..], &["check", "--config", &config]] {
        let error = cli(arguments).failure();
        assert!(error.contains("moved.txt") && error.contains("an HTML page"), "{error}");
    }
}
