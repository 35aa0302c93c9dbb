//! Three nodes on one Redis, against one node alone.

use std::thread;
use std::time::{Duration, Instant};

use crate::cpu::median;
use crate::support::{GPTBOT, Gate, Redis, Site, free_address};

const RUN: Duration = Duration::from_secs(10);
const CLIENTS: usize = 6;
const SINGLE_REQUESTS: usize = 5000;

pub fn measure() {
    let redis = Redis::start(free_address(), "");
    let (alone, shared) = (Site::start(""), Site::start(&redis.setting()));
    let others = [(); 2].map(|()| shared.another_node(&redis.setting()));
    let nodes = [&shared.gate, &others[0], &others[1]];
    nodes.iter().for_each(|node| node.wait_for_metric("crawlgate_cluster_connected", &[], 1.0));
    let calls = || nodes.iter().map(|node| node.metric("crawlgate_cluster_calls_total", &[])).sum::<f64>();

    println!("\n| | one node | three nodes on Redis |\n|---|---|---|");
    let paces = [pace(&alone, &[&alone.gate]), pace(&shared, &nodes)];
    println!("| An eager crawler's pages a second, at the origin | {:.2} | {:.2} |", paces[0], paces[1]);
    println!(
        "| Round trips for each of its pages, all held | 0 | {:.1} |",
        calls() / shared.origin.pages().len() as f64
    );

    let (calls_before, cpu_before) = (calls(), redis.process.cpu_time());
    let latencies = [latency(&alone), latency(&shared)];
    let each = |total: f64| total / SINGLE_REQUESTS as f64;
    println!("| Median latency of a request that passes, µs | {:.0} | {:.0} |", latencies[0], latencies[1]);
    println!("| Round trips for each | 0 | {:.2} |", each(calls() - calls_before));
    println!(
        "| Redis's CPU for each, µs | 0 | {:.0} |",
        each((redis.process.cpu_time() - cpu_before).as_secs_f64() * 1e6)
    );
}

/// One crawler, from several addresses that each ask again as soon as they are answered.
fn pace(site: &Site, nodes: &[&Gate]) -> f64 {
    let end = Instant::now() + RUN;
    thread::scope(|scope| {
        for (client, node) in nodes.iter().cycle().take(CLIENTS).enumerate() {
            let call = node.get("/").agent(GPTBOT).ip(&format!("192.0.2.{}", client + 1)).work(20);
            scope.spawn(move || {
                while Instant::now() < end {
                    assert_eq!(call.send().status, 200);
                }
            });
        }
    });
    let pages = site.origin.pages();
    (pages.len() - 1) as f64 / (pages[pages.len() - 1].started - pages[0].started).as_secs_f64()
}

/// Each request is a new crawler's first, so none is held.
fn latency(node: &Gate) -> f64 {
    let mut connection = node.connect();
    let ask = |n: usize| {
        let call = node.get("/").agent(&format!("Maker{n}Bot/1.0")).ip(&format!("2001:db8:{n:x}::1"));
        call.send_on(&mut connection).took.as_secs_f64() * 1e6
    };
    median((0..SINGLE_REQUESTS).map(ask).collect())
}
