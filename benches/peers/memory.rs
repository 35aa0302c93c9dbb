//! crawlgate's resident memory.

use crawlgate::commands::demo::cast::GOOGLEBOT_ADDRESS;

use crate::contender::start_crawlgate;
use crate::load::{FastOrigin, wrk};
use crate::support::{GOOGLEBOT, Site, send_and_fetch_mebibytes};

pub fn measure(strangers: u64) {
    println!("\n| Memory, MiB | resident | peak |\n|---|---|---|");
    let site = Site::start("");
    site.get("/").send();
    report("idle", &site);
    send_and_fetch_mebibytes(&site, 1024);
    report("after a 1 GiB upload and download", &site);

    let origin = FastOrigin::start();
    let site = start_crawlgate(origin.address);
    let googlebot = site.get("/").agent(GOOGLEBOT).ip(&GOOGLEBOT_ADDRESS.to_string());
    assert_eq!([googlebot.send().status, googlebot.send().status], [200, 429]);
    let mut sent = 0;
    while sent < strangers {
        sent += wrk(site.address, &["strangers", &sent.to_string()]).requests;
    }
    report(&format!("after {sent} distinct addresses, agents, hosts and paths"), &site);
    assert_eq!(googlebot.send().status, 429, "the strangers evicted a verified crawler's budget");
}

fn report(moment: &str, site: &Site) {
    let [resident, peak] = ["VmRSS", "VmHWM"].map(|name| site.statistic(name) as f64 / 1024.0);
    println!("| {moment} | {resident:.1} | {peak:.1} |");
}
