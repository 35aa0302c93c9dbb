//! wrk, and an origin that is fast enough for it.

use std::net::SocketAddr;
use std::process::Command;

use crate::contender::{Core, pinned, serve};
use crate::support::{Folder, Process, free_address, nginx, run};

pub struct FastOrigin {
    pub address: SocketAddr,
    _process: Process,
    _folder: Folder,
}

impl FastOrigin {
    /// `/large` has 100 KiB, and any other page 1 KiB.
    pub fn start() -> Self {
        let (folder, address) = (Folder::default(), free_address());
        folder.write("large", vec![b'x'; 100 * 1024]);
        folder.write("robots.txt", "User-agent: *\nUser-agent: Googlebot\nDisallow: /private/\nCrawl-delay: 3600\n");
        let (root, page) = (folder.root().display(), "x".repeat(1024));
        let config = format!(
            "server {{ listen {address} backlog=4096; root {root}; sendfile on; keepalive_requests 100000000;
               location = /large {{}} location = /robots.txt {{}} location / {{ return 200 {page}; }} }}"
        );
        Self { address, _process: serve(Core::Load, &nginx(&folder, &config), address), _folder: folder }
    }
}

pub struct Totals {
    pub requests: u64,
    pub refused: u64,
}

/// Keeps 64 connections busy for two seconds. `load.lua` explains the arguments.
pub fn wrk(address: SocketAddr, arguments: &[&str]) -> Totals {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/load.lua");
    let mut command = Command::new("wrk");
    command.args(["-t1", "-c64", "-d2s", "-s", script, &format!("http://{address}"), "--"]).args(arguments);
    let report = run(&mut pinned(Core::Load, &command)).success();
    let (requests, refused) = report.lines().find_map(|line| line.strip_prefix("totals ")?.split_once(' ')).unwrap();
    Totals { requests: requests.parse().unwrap(), refused: refused.parse().unwrap() }
}
