//! The whole decision for one request, from its header's bytes to its turn, with a new address each time.

use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;
use std::time::Duration;

use crawlgate::config::Config;
use crawlgate::fingerprint::Fingerprint;
use crawlgate::identity::{Agent, Client, offline_trust};
use crawlgate::moment::Moment;
use crawlgate::pacing::{Arrival, Outcome, Pacer};
use crawlgate::policy::{Course, Facts, host_name};
use crawlgate::robots::Robots;
use divan::Bencher;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BROWSER: &str =
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";
const LISTED: &str =
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; GPTBot/1.1; +https://openai.com/gptbot";
const UNLISTED: &str = "Mozilla/5.0 (compatible; MarigoldBot/1.4; +https://marigold.example/about)";

fn main() {
    divan::main();
}

fn config_text(sites: usize, rules: usize) -> String {
    let site = |n| format!("  - hosts: [site{n}.example, '*.site{n}.example']\n");
    let rule = |n: usize| {
        let conditions = [
            format!("path: /area{n}/"),
            format!("user_agent: agent-{n}"),
            format!("ip: 10.{}.{}.0/24", n >> 8, n & 255),
        ];
        format!("  - {{match: {{{}}}, action: block}}\n", conditions[n % 3])
    };
    let (sites, rules): (String, String) = ((0..sites).map(site).collect(), (0..rules).map(rule).collect());
    format!("origin: http://127.0.0.1:1\ntrusted_proxies: private\nsites:\n{sites}rules:\n{rules}")
}

/// `gap` is the virtual time between requests: a long one lets a crawler pass, and none has it refused.
fn decide(bencher: Bencher, config: &str, user_agent: &str, gap: Duration) {
    let config = Config::from_text(config, Path::new("bench.yaml")).unwrap();
    let robots = Robots::parse(b"User-agent: *\nDisallow: /private/\nDisallow: /*?action=\nCrawl-delay: 20\n");
    let (pacer, mut now, mut address) = (Pacer::new(1000), Moment::from_secs(1), 0xc612_0000_u32);
    let next = || {
        (now, address) = (now + gap, address + 1);
        (now, Ipv4Addr::from(address).to_string())
    };
    bencher.with_inputs(next).bench_local_refs(|(now, forwarded)| {
        let peer = Some(IpAddr::from(Ipv4Addr::LOCALHOST));
        let client = Client::resolve(peer, &config.trusted_proxies, [forwarded.as_bytes()].into_iter(), true);
        let host = host_name(divan::black_box("www.site7.example"));
        let (site, _) = config.sites.find(&host).unwrap();
        let agent = config.catalogue.identify(user_agent.as_bytes(), false);
        let trust = if let Agent::Listed(crawler) = &agent { Some(offline_trust(crawler, &client)) } else { None };
        let (user_agent, host, target) = (user_agent.as_bytes(), Fingerprint::of(&host), b"/wiki/Main_Page?oldid=1234");
        let facts = Facts { client: &client, agent: &agent, trust, user_agent, host, target };
        let Course::Pace(plan) = site.screen(&facts).decide(&facts, Some(&robots)).course else { return };
        match pacer.arrive(&plan, *now) {
            Arrival::Go(turn) => {
                let outcome =
                    Outcome { started: *now, took: Duration::ZERO, status: Some(200), retry_after: Duration::ZERO };
                pacer.finish(turn, &outcome, *now);
            }
            Arrival::Hold(ticket) => pacer.leave(ticket, *now),
            Arrival::Refused(_) => {}
        }
    });
}

#[divan::bench]
fn browser(bencher: Bencher) {
    decide(bencher, &config_text(0, 0), BROWSER, Duration::ZERO);
}

#[divan::bench]
fn listed_crawler_passed(bencher: Bencher) {
    decide(bencher, &config_text(0, 0), LISTED, Duration::from_secs(30));
}

#[divan::bench]
fn listed_crawler_refused(bencher: Bencher) {
    decide(bencher, &config_text(0, 0), LISTED, Duration::ZERO);
}

#[divan::bench]
fn unlisted_crawler_passed(bencher: Bencher) {
    decide(bencher, &config_text(0, 0), UNLISTED, Duration::from_millis(30));
}

#[divan::bench(args = [500, 5000])]
fn browser_among_sites(bencher: Bencher, sites: usize) {
    decide(bencher, &config_text(sites, 0), BROWSER, Duration::ZERO);
}

#[divan::bench(args = [100, 1000, 10_000])]
fn browser_past_rules(bencher: Bencher, rules: usize) {
    decide(bencher, &config_text(0, rules), BROWSER, Duration::ZERO);
}

#[divan::bench(args = [(0, 0), (500, 100), (5000, 1000), (50_000, 10_000)], sample_count = 5)]
fn loading_sites_and_rules(bencher: Bencher, (sites, rules): (usize, usize)) {
    let text = config_text(sites, rules);
    bencher.bench(|| Config::from_text(&text, Path::new("bench.yaml")).is_ok());
}
