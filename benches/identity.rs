//! What it costs to tell who is asking.

use std::hint::black_box;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use crawlgate::identity::{Catalogue, Client, RangeSet};
use crawlgate::lookup::verify::{Verifier, VerifyOptions};
use crawlgate::loopback::{DnsServer, Zone};
use divan::Bencher;
use ipnet::IpNet;

const AGENTS: [(&str, &str); 5] = [
    ("chrome", "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"),
    ("googlebot", "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"),
    ("unlisted", "Mozilla/5.0 (compatible; FernBot/1.0; +https://fern.example/about)"),
    ("unlisted, by link", "Mozilla/5.0 (compatible; Fern/1.0; +https://fern.example/bot)"),
    ("curl", "curl/8.9.1"),
];

fn main() {
    divan::main();
}

#[divan::bench]
fn catalogue() -> Catalogue {
    Catalogue::new(&[], &|_| Ok(Vec::new())).unwrap()
}

#[divan::bench(args = AGENTS.map(|(label, _)| label))]
fn identify(bencher: Bencher, label: &str) {
    let (catalogue, (_, agent)) = (catalogue(), AGENTS.into_iter().find(|agent| agent.0 == label).unwrap());
    bencher.bench(|| catalogue.identify(black_box(agent.as_bytes()), false));
}

/// The worst case: every third byte ends a telling word.
#[divan::bench(args = [1024, 4096, 16_384])]
fn identify_hostile(bencher: Bencher, bytes: usize) {
    let (catalogue, agent) = (catalogue(), "Bot".repeat(bytes / 3));
    bencher.bench(|| catalogue.identify(black_box(agent.as_bytes()), false));
}

#[divan::bench(args = [10, 100_000])]
fn client_behind_trusted_ranges(bencher: Bencher, ranges: u32) {
    let address = |n: u32| IpAddr::from(Ipv4Addr::from_bits((10 << 24) + 2 * n));
    let trusted: RangeSet = (0..ranges).map(|n| IpNet::from(address(n))).collect();
    let forwarded = || [black_box(&b"192.0.2.1"[..])].into_iter();
    bencher.bench(|| Client::resolve(black_box(Some(address(3))), &trusted, forwarded(), true));
}

#[divan::bench]
fn trust_from_the_dns_cache(bencher: Bencher) {
    let (client, mut zone) = (Client::at(Ipv4Addr::new(192, 0, 2, 1).into()), Zone::default());
    zone.host(client.ip, "crawl-192-0-2-1.googlebot.com").unwrap();
    let dns = DnsServer::start(move |question| Some(zone.answer(question))).unwrap();
    let options = VerifyOptions { dns_servers: vec![dns.address()], dns_timeout: Duration::from_secs(5), fetch: false };
    let catalogue = Arc::new(catalogue());
    let googlebot = catalogue.named("Googlebot").unwrap();

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _entered = runtime.enter();
    let verifier = Verifier::new(options, catalogue.clone(), None).unwrap();
    runtime.block_on(verifier.trust(googlebot, &client));
    bencher.bench(|| verifier.known(googlebot, black_box(&client)).unwrap());
}
