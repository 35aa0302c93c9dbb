//! CPU time per request.

use crate::chart::{Group, Panel};
use crate::contender::{Contender, Running};
use crate::load::{FastOrigin, wrk};

const WORKLOADS: [(&str, [&str; 3]); 5] = [
    ("1 KiB page", ["browsers", "/page", "keep-alive"]),
    ("100 KiB page", ["browsers", "/large", "keep-alive"]),
    ("new connection", ["browsers", "/page", "close"]),
    ("refusal", ["crawler", "/page", "keep-alive"]),
    ("robots.txt", ["browsers", "/robots.txt", "keep-alive"]),
];
/// More than wrk's connections, so that no peer queues.
const WORKERS: usize = 1000;

pub fn measure(rounds: u8) -> Panel {
    let origin = FastOrigin::start();
    let proxies = Contender::ALL.map(|contender| contender.start(origin.address, WORKERS));
    println!(
        "\n| CPU per request, µs | crawlgate | nginx | HAProxy | crawlgate ÷ the cheaper peer |\n|---|---|---|---|---|"
    );
    let groups = WORKLOADS.map(|(label, arguments)| {
        // The proxies take turns, so that a passing disturbance touches all of them.
        let runs: Vec<_> =
            (0..rounds).map(|_| proxies.each_ref().map(|proxy| microseconds(proxy, arguments))).collect();
        let values = [0, 1, 2].map(|proxy| median(runs.iter().map(|run| run[proxy]).collect()));
        let [ours, nginx, haproxy] = values;
        println!("| {label} | {ours:.1} | {nginx:.1} | {haproxy:.1} | {:.2} |", ours / nginx.min(haproxy));
        Group { label, values }
    });
    Panel { title: "CPU per request (less is better)", unit: " µs", groups: groups.into() }
}

fn microseconds(proxy: &Running, arguments: [&str; 3]) -> f64 {
    let before = proxy.process().cpu_time();
    let totals = wrk(proxy.address(), &arguments);
    let is_as_meant =
        if arguments[0] == "crawler" { totals.refused > totals.requests * 99 / 100 } else { totals.refused == 0 };
    assert!(is_as_meant, "{arguments:?}: {} of {} were refused", totals.refused, totals.requests);
    (proxy.process().cpu_time() - before).as_secs_f64() * 1e6 / totals.requests as f64
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
