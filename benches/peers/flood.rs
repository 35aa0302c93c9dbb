//! What visitors see while the demo's swarm runs.

use std::net::SocketAddr;
use std::thread::sleep;
use std::time::Duration;

use crawlgate::commands::demo::site::{SlowSite, WORKERS};
use crawlgate::commands::demo::tally::spoken;
use crawlgate::commands::demo::traffic::{PATIENCE, Traffic};

use crate::chart::{Group, Panel};
use crate::contender::Contender;

/// Time for the regular visitors to be seen, and to get the peers' cookie.
const WARM_UP: Duration = Duration::from_secs(10);

pub fn measure(seconds: u64) -> Panel {
    println!("\n| In a flood | pages within 1 s | for first-time visitors | failed | median | 95th percentile |");
    println!("|---|---|---|---|---|---|");
    flood("no proxy", SlowSite::start().unwrap(), None, seconds);
    let shares = Contender::ALL.map(|contender| {
        let site = SlowSite::start().unwrap();
        let proxy = contender.start(site.address, WORKERS);
        flood(contender.name(), site, Some(proxy.address()), seconds)
    });
    let groups = vec![
        Group { label: "all visitors", values: shares.map(|(all, _)| all) },
        Group { label: "first-time visitors", values: shares.map(|(_, new)| new) },
    ];
    Panel { title: "Pages served within 1 s in a flood (more is better)", unit: "%", groups }
}

/// The percentage of pages that came promptly, for all visitors and for new ones.
fn flood(name: &str, site: SlowSite, proxy: Option<SocketAddr>, seconds: u64) -> (f64, f64) {
    let traffic = Traffic::start(proxy.unwrap_or(site.address)).unwrap();
    sleep(WARM_UP);
    traffic.set_swarming(true);
    sleep(Duration::from_secs(seconds));
    traffic.set_swarming(false);
    // The slowest views count too.
    sleep(PATIENCE);

    let tally = traffic.tally();
    let all = tally.experience(|view| view.in_swarm).unwrap();
    let new = tally.experience(|view| view.in_swarm && view.is_first_visit).unwrap();
    let (prompt, failed, times) =
        (all.prompt_percent, all.failed_percent, [all.median, all.p95].map(spoken).join(" | "));
    println!("| {name} | {prompt:.1}% | {:.1}% | {failed:.1}% | {times} |", new.prompt_percent);
    (prompt, new.prompt_percent)
}
