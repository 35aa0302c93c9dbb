//! Lines a second through a whole replay, on generated logs with many agents, addresses and paths.

use std::fmt::Write;

use crawlgate::config::Config;
use crawlgate::replay::{Assumptions, Replay};
use divan::Bencher;
use divan::counter::ItemsCount;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LINES: u32 = 500_000;
const CRAWLERS: [&str; 6] = ["Googlebot", "bingbot", "GPTBot", "ClaudeBot", "AhrefsBot", "MarigoldBot"];

fn main() {
    divan::main();
}

struct Request {
    second: u32,
    address: String,
    target: String,
    agent: String,
    took: f32,
}

fn log(crawler_percent: u8, write: impl Fn(&mut String, Request) -> std::fmt::Result) -> String {
    let (mut random, mut log) = (fastrand::Rng::with_seed(1), String::new());
    for number in 0..LINES {
        let (agent, addresses) = if random.u8(..100) < crawler_percent {
            let name = CRAWLERS[random.usize(..CRAWLERS.len())];
            (format!("Mozilla/5.0 (compatible; {name}/2.1; +https://crawler.example/about)"), 2000)
        } else {
            let chrome = format!("Chrome/140.0.{}.0", random.u16(..20_000));
            (
                format!(
                    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) {chrome} Safari/537.36"
                ),
                130_000,
            )
        };
        let address = std::net::Ipv4Addr::from_bits(0xc612_0000 + random.u32(..addresses)).to_string();
        let target = match random.u8(..3) {
            0 => format!("/wiki/Page_{}", random.u32(..100_000)),
            1 => format!("/index.php?title=Page_{}&action=history", random.u32(..100_000)),
            _ => format!("/static/app-{}.js", random.u8(..50)),
        };
        write(&mut log, Request { second: number / 20, address, target, agent, took: random.f32() / 5.0 }).unwrap();
    }
    log
}

fn replay(bencher: Bencher, log: &str) {
    let config = Config::for_origin("http://127.0.0.1:1", None).unwrap();
    let robots = "User-agent: *\nDisallow: /*action=history\nCrawl-delay: 1";
    let assumptions = Assumptions { robots: Some(robots.into()), ..Assumptions::default() };
    bencher.counter(ItemsCount::new(LINES)).bench_local(|| {
        let mut replay = Replay::new(&config, &assumptions).unwrap();
        replay.read("generated", log.as_bytes()).unwrap();
        assert_eq!(replay.finish().unwrap().total.cost.requests, u64::from(LINES));
    });
}

#[divan::bench(args = [0, 30, 100], sample_count = 3)]
fn combined(bencher: Bencher, crawler_percent: u8) {
    let log = log(crawler_percent, |log, Request { second, address, target, agent, took }| {
        let time = format!("02/Jan/2027:{:02}:{:02}:{:02} +0000", second / 3600, second / 60 % 60, second % 60);
        writeln!(log, r#"{address} - - [{time}] "GET {target} HTTP/1.1" 200 5120 "-" "{agent}" {took:.3}"#)
    });
    replay(bencher, &log);
}

#[divan::bench(args = [30], sample_count = 3)]
fn caddy(bencher: Bencher, crawler_percent: u8) {
    let log = log(crawler_percent, |log, Request { second, address, target, agent, took }| {
        let (ts, headers) = (1_798_884_000 + second, format!(r#"{{"User-Agent":["{agent}"],"Accept":["*/*"]}}"#));
        let request = format!(
            r#"{{"remote_ip":"{address}","method":"GET","host":"example.org","uri":"{target}","headers":{headers}}}"#
        );
        writeln!(
            log,
            r#"{{"level":"info","ts":{ts}.25,"request":{request},"duration":{took},"size":5120,"status":200}}"#
        )
    });
    replay(bencher, &log);
}
