//! Steady traffic through a reload every second, origin restarts and clients that hang up. Linux only.
//!
//! It fails if a visitor's request is lost while the origin is up, if a slot or a descriptor leaks, or if memory
//! keeps growing. `$CRAWLGATE` names another binary to try.

mod clients;
#[path = "../../tests/e2e/support/mod.rs"]
pub mod support;

use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use clap::Parser;

use clients::{Client, Ledger};
use support::{HELD_NOW, Site, eventually};

const SECONDS_BETWEEN_RESTARTS: u64 = 7;
const OUTAGE: Duration = Duration::from_millis(300);
/// How far memory may rise from the middle third of the run to the last. Each reload moves it by a megabyte or two.
const ALLOWED_GROWTH_KIB: u64 = 3072;

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u64).range(3..))]
    seconds: u64,
    /// Cargo passes this to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

fn config(round: u64) -> String {
    format!("access_log: /dev/null\nrules: [{{match: {{path: /round-{round}/}}, action: block}}]")
}

fn main() {
    let seconds = Options::parse().seconds;
    let site = Site::start(&config(0));
    site.origin.robots("User-agent: *\nDisallow: /private/\n");
    site.dns.host(clients::GOOGLEBOT_ADDRESS, "crawl-1.googlebot.com");
    site.get("/robots.txt").send();
    let descriptors_before = site.descriptors();

    let (ledger, mut memory) = (Ledger::default(), Vec::new());
    let end = Instant::now() + Duration::from_secs(seconds);
    thread::scope(|scope| {
        for client in Client::ALL.repeat(4) {
            let (site, ledger) = (&site, &ledger);
            scope.spawn(move || client.run(site, ledger, end));
        }
        for round in 1..=seconds {
            sleep((end - Duration::from_secs(seconds - round)).saturating_duration_since(Instant::now()));
            site.reload(&config(round));
            memory.push(site.statistic("VmRSS"));
            if round % SECONDS_BETWEEN_RESTARTS == 0 {
                ledger.during_outage(|| {
                    site.origin.stop();
                    sleep(OUTAGE);
                    site.origin.resume();
                });
            }
            if round % 30 == 0 {
                println!("{round:>4} s: {} KiB, {} descriptors", site.statistic("VmRSS"), site.descriptors());
            }
        }
    });

    let (served, lost) = ledger.totals();
    println!("{seconds} reloads, {} origin restarts", seconds / SECONDS_BETWEEN_RESTARTS);
    println!("visitors: {served} served, {} lost while the origin was up", lost.len());
    assert!(lost.is_empty(), "the first was: {}", lost[0]);

    eventually("the last reload applies", || site.get(&format!("/round-{seconds}/")).send().status == 403);
    assert_no_slot_leaked(&site);
    // Pooled connections to the origin are no leak.
    site.origin.stop();
    eventually("the descriptors are back", || site.descriptors() <= descriptors_before);
    println!("descriptors: {descriptors_before} before, {} after", site.descriptors());

    let third = memory.len() / 3;
    let [middle, last] = [&memory[third..2 * third], &memory[2 * third..]].map(|part| *part.iter().max().unwrap());
    println!("memory: at most {middle} KiB in the middle third, {last} KiB in the last");
    assert!(last <= middle + ALLOWED_GROWTH_KIB, "memory is still growing");
}

fn assert_no_slot_leaked(site: &Site) {
    for gauge in [HELD_NOW, "crawlgate_surge_in_flight", "crawlgate_surge_idle", "crawlgate_surge_queued"] {
        site.wait_for_metric(gauge, &[], 0.0);
    }
    for (agent, address) in clients::CRAWLERS {
        eventually("each crawler gets its turn", || site.get("/").agent(agent).ip(address).send().status == 200);
    }
    println!("slots: nothing is held, queued or in flight, and every crawler gets its turn");
}
