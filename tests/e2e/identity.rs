//! Who a request is taken for.

use std::thread::sleep;

use crate::support::*;

const UNPACED: &str = "pacing: {factor: 0, min_delay: 0s, concurrency: 64}\n";
/// A loaded machine must not turn an answer into a time-out.
const PATIENT: &str = "verify: {dns_timeout: 15s}\n";

pub fn config(more: &str) -> String {
    format!("{UNPACED}{PATIENT}{more}")
}

/// The trust that the origin is told, or the reason for a refusal.
fn trust(site: &Site, agent: &str, ip: &str) -> String {
    let answer = site.get("/").agent(agent).ip(ip).send();
    match answer.status {
        200 => site.origin.last_page().header("crawlgate-trust").unwrap_or_default().to_owned(),
        _ => answer.reason().to_owned(),
    }
}

fn listing_gptbot(operator: &Origin) -> String {
    config(&format!("crawlers: [{{name: GPTBot, ranges: '{}/list'}}]", operator.url()))
}

#[test]
fn the_origin_is_told_who_asks_and_no_client_can_tell_it() {
    let site = Site::start(&config(""));
    for (agent, expected) in [
        (CHROME, [Some("browser"), None, None]),
        (CURL, [Some("tool"), None, None]),
        ("", [Some("tool"), None, None]),
        (UNLISTED, [Some("other"), Some("MarigoldBot"), Some("unverified")]),
        (GPTBOT, [Some("ai-training"), Some("GPTBot"), Some("unverified")]),
    ] {
        site.get("/").agent(agent).ip("192.0.2.1").with("crawlgate-trust", "verified").send();
        let page = site.origin.last_page();
        assert_eq!(["category", "crawler", "trust"].map(|name| page.header(&format!("crawlgate-{name}"))), expected);
    }
    assert_eq!(site.dns.queries(), 0);
}

#[test]
fn a_bot_with_credentials_or_a_body_is_a_tool() {
    let site = Site::start(&config(""));
    site.origin.robots("User-agent: *\nDisallow: /");
    let call = site.get("/hook").agent(UNLISTED).ip("192.0.2.1");
    let calls = [call.clone(), call.clone().post("{}"), call.with("authorization", "Bearer x")];
    assert_eq!(calls.map(|call| call.send().status), [403, 200, 200]);
}

#[test]
fn a_name_must_be_the_operators_and_resolve_back() {
    let site = Site::start(&config(""));
    site.dns.host("192.0.2.1", "Crawl-1.GoogleBot.com");
    site.dns.host("2001:db8::1", "crawl-2.googlebot.com");
    site.dns.pointer("192.0.2.2", "other.example");
    site.dns.host("192.0.2.2", "crawl-3.googlebot.com");
    for ip in ["192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "192.0.2.2"] {
        assert_eq!(trust(&site, GOOGLEBOT, ip), "verified", "{ip}");
    }

    site.dns.pointer("192.0.2.10", "crawl-1.googlebot.com");
    site.dns.pointer("192.0.2.11", "crawl-2.googlebot.com");
    site.dns.host("192.0.2.12", "notgooglebot.com");
    site.dns.host("192.0.2.13", "googlebot.com.example");
    site.dns.host("192.0.2.14", "google-proxy-1.google.com");
    for last in 10..=15 {
        assert_eq!(trust(&site, GOOGLEBOT, &format!("192.0.2.{last}")), "impostor", "{last}");
    }
    assert_eq!(trust(&site, BINGBOT, "192.0.2.1"), "impostor");
}

#[test]
fn doubt_never_convicts() {
    let site = Site::start(&format!("{UNPACED}verify: {{dns_timeout: 300ms}}"));
    for (agent, ip) in [
        (GOOGLEBOT, "10.0.0.1"),
        (GOOGLEBOT, ""),
        ("Baiduspider/2.0", "192.0.2.1"),
        ("Twitterbot/1.0", "192.0.2.1"),
        ("CCBot/2.0", "2001:db8::1"),
    ] {
        assert_eq!(trust(&site, agent, ip), "unverified", "{agent} {ip}");
    }
    for (fault, ip) in [(Fault::Silent, "192.0.2.2"), (Fault::ServFail, "192.0.2.3")] {
        site.dns.fail(fault);
        assert_eq!(trust(&site, GOOGLEBOT, ip), "unverified", "{ip}");
    }
}

#[test]
fn one_round_trip_serves_every_request_from_an_address_through_a_reload() {
    let site = Site::start(&config(""));
    site.dns.host("192.0.2.1", "crawl-1.googlebot.com");
    let calls: Vec<_> = (0..20).map(|_| site.get("/").agent(GOOGLEBOT).ip("192.0.2.1").spawn()).collect();
    assert!(calls.into_iter().all(|call| call.answer().status == 200));
    // Two, unless the machine was so slow that a query was sent again.
    assert!(site.dns.queries() < 10, "{} queries", site.dns.queries());

    site.dns.fail(Fault::ServFail);
    site.reload(&config("rules: [{match: {path: /new}, action: block}]"));
    eventually("the reload is done", || site.get("/new").send().status == 403);
    assert_eq!(trust(&site, "Googlebot-Image/1.0", "192.0.2.1"), "verified");
}

#[test]
fn a_flood_of_false_claims_spends_only_that_names_lookups() {
    let site = Site::start(&config(""));
    let mut connection = site.connect();
    let is_let_in = |n: u32| {
        let call = site.get("/").agent(GOOGLEBOT).ip(&format!("2001:db8:{n:x}::1"));
        call.send_on(&mut connection).status != 403
    };
    let claims = (0..5000).position(is_let_in).expect("every claim was looked up");
    assert!(claims >= 200, "only {claims} claims were looked up");

    site.dns.host("192.0.2.1", "msnbot-1.search.msn.com");
    assert_eq!(trust(&site, BINGBOT, "192.0.2.1"), "verified");
}

#[test]
fn written_ranges_verify_and_convict_without_dns() {
    let setup = Setup::default();
    setup.folder.write("ranges.txt", "\u{feff}# ours\r\n2001:db8::/48\r\n");
    let site = setup.start(&config("crawlers: [{name: MarigoldBot, ranges: [192.0.2.0/28, ranges.txt]}]"));
    let found = ["192.0.2.1", "2001:db8::1", "192.0.2.16"].map(|ip| trust(&site, UNLISTED, ip));
    assert_eq!(found, ["verified", "verified", "impostor"]);
    assert_eq!(site.dns.queries(), 0);
}

#[test]
fn a_bad_download_keeps_the_last_good_list() {
    let operator = Origin::start();
    operator.answer("/list", Response::new(302, "").with("location", "/moved"));
    operator.answer("/moved", Response::plain(r#"{"prefixes": [{"ipv4Prefix": "192.0.2.0/28"}]}"#));
    let site = Site::start(&listing_gptbot(&operator));
    eventually("the list is in use", || trust(&site, GPTBOT, "192.0.2.1") == "verified");

    for (response, cause) in [
        (Response::new(503, "203.0.113.0/24"), "status: 503"),
        (Response::plain(""), "no addresses"),
        (Response::plain("0.0.0.0/0"), "too wide"),
        (Response::plain("203.0.113.0/24\n".repeat(600_000)), "larger than"),
        (Response::new(302, "").with("location", "/moved"), "redirect"),
    ] {
        operator.answer("/moved", response);
        site.signal("HUP");
        site.wait_for_output(cause);
        assert_eq!(
            ["192.0.2.1", "203.0.113.1"].map(|ip| trust(&site, GPTBOT, ip)),
            ["verified", "impostor"],
            "{cause}"
        );
    }

    operator.answer("/moved", Response::plain("203.0.113.0/24"));
    site.signal("HUP");
    eventually("the new list is in use", || trust(&site, GPTBOT, "203.0.113.1") == "verified");
    assert_eq!(trust(&site, GPTBOT, "192.0.2.1"), "impostor");
}

#[test]
fn a_list_over_https_needs_a_certificate_that_the_system_trusts() {
    let (ours, unknown) = (Authority::default(), Authority::default());
    let [genuine, forged] = [&ours, &unknown].map(|authority| Origin::tls(authority.server("localhost")));
    genuine.answer("/", Response::plain("192.0.2.1"));
    forged.answer("/", Response::plain("192.0.2.1"));
    let (genuine_url, forged_url) = (genuine.url(), forged.url());
    let entries =
        format!("crawlers: [{{name: GPTBot, ranges: '{genuine_url}'}}, {{name: ClaudeBot, ranges: '{forged_url}'}}]");

    let setup = Setup::default();
    let mut command = crawlgate(&["run", "--config", &setup.config(&config(&entries))]);
    command.env("SSL_CERT_FILE", setup.folder.write("roots.pem", ours.pem()));
    let site = setup.start_command(&mut command);
    eventually("the list is in use", || trust(&site, GPTBOT, "192.0.2.1") == "verified");
    site.wait_for_output(&format!("cannot use {forged_url}"));
    assert_eq!(trust(&site, "ClaudeBot/1.0", "192.0.2.1"), "unverified");
}

#[test]
fn nobody_waits_for_a_list_or_is_convicted_without_it() {
    let operator = Origin::start();
    operator.take_over("/list", |_, connection| connection.read_request_head().map(drop));
    let site = Site::start(&listing_gptbot(&operator));
    operator.wait_for_pages(1);
    assert_eq!([GPTBOT, CHROME].map(|agent| trust(&site, agent, "192.0.2.1")), ["unverified", ""]);
    assert_eq!(operator.pages().len(), 1);
    assert!(!site.output().contains("cannot use"), "the download has already ended");
}

#[test]
fn dns_does_not_convict_while_a_list_that_may_clear_the_address_is_on_its_way() {
    let operator = Origin::start();
    operator.route("/list", |_| {
        sleep(ms(700));
        Response::plain("192.0.2.0/28")
    });
    let site = Site::start(&config(&format!("crawlers: [{{name: Googlebot, ranges: '{}/list'}}]", operator.url())));
    assert_eq!(trust(&site, GOOGLEBOT, "192.0.2.1"), "verified");
}

#[test]
fn cloudflare_is_trusted_from_the_first_request() {
    let site =
        Site::start(&config("trusted_proxies: [127.0.0.1, cloudflare]\ncrawlers: [{name: GPTBot, ranges: 192.0.2.1}]"));
    assert_eq!(trust(&site, GPTBOT, "192.0.2.1, 172.64.0.1"), "verified");
    assert_eq!(trust(&site, GPTBOT, "192.0.2.1, 203.0.113.1"), "impostor");
}

#[test]
fn the_catalogue_can_be_listed() {
    let table = cli(&["crawlers"]).success();
    let row = table.lines().find(|line| line.starts_with("Applebot ")).unwrap();
    assert!(["search", "dns, ranges", "Applebot > Googlebot"].iter().all(|cell| row.contains(cell)), "{row}");

    let listed = cli(&["crawlers", "--json"]).json();
    let listed = listed.as_array().unwrap();
    assert_eq!(listed.len(), table.lines().count() - 1);
    assert!(listed.iter().any(|entry| entry["name"] == "ChatGPT agent" && entry["verified_by"][0] == "signature"));
}

#[test]
fn the_listing_hides_the_secrets_in_urls() {
    let folder = Folder::default();
    let yaml =
        "origin: http://127.0.0.1:1\ncrawlers: [{name: A, ranges: 'http://u:hunter2@127.0.0.1:1/a?key=hunter2'}]";
    let listed = cli(&["crawlers", "--config", &folder.write("gate.yaml", yaml), "--json"]).success();
    assert!(listed.contains("http://127.0.0.1:1/a") && !listed.contains("hunter2"));
}
