//! `crawlgate demo`: twin slow sites get the same traffic, and the real proxy stands before one of them.
//!
//! The benchmarks use its site and traffic too.

pub mod cast;
mod plot;
mod screen;
pub mod site;
pub mod tally;
pub mod traffic;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::bail;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::config::{Address, Config};
use crate::loopback::{DnsServer, Zone};
use crate::server::Server;
use plot::Scene;
use screen::Screen;
use site::SlowSite;
use traffic::Traffic;

const FRAME: Duration = Duration::from_millis(250);
/// How often the table is printed where it cannot be redrawn.
const PLAIN_INTERVAL: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Options {
    /// End after this many seconds, with a summary [default: run until Ctrl-C]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    seconds: Option<u64>,
}

struct Side {
    traffic: Traffic,
    site: SlowSite,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let (dns, guarded_site, bare_site) = (start_dns()?, SlowSite::start()?, SlowSite::start()?);
    let start_proxy = |port: u16, admin_port: u16| {
        let yaml = format!(
            "origin: http://{}\nlisten: 127.0.0.1:{port}\nadmin: 127.0.0.1:{admin_port}\n\
             trusted_proxies: [127.0.0.1]\nverify: {{dns_servers: ['{}'], fetch: false}}\n{}",
            guarded_site.address,
            dns.address(),
            cast::CRAWLERS,
        );
        Server::start(Config::from_text(&yaml, Path::new("demo.yaml"))?)
    };
    // The usual ports, or any where those are taken.
    let server = start_proxy(8080, 9810).or_else(|_| start_proxy(0, 0))?;
    let (Some(Address::Tcp(proxy)), Some(admin)) = (server.addresses().pop(), server.admin_address()) else {
        bail!("the proxy is not listening where it was told to");
    };

    let guarded = Side { traffic: Traffic::start(proxy)?, site: guarded_site };
    let bare = Side { traffic: Traffic::start(bare_site.address)?, site: bare_site };
    let screen = Screen { has_colour: io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none() };
    writeln!(io::stdout(), "{}", screen.introduction(proxy, admin))?;
    show(&screen, [&guarded, &bare], options.seconds.map(Duration::from_secs))?;

    drop((guarded.traffic, bare.traffic));
    server.stop();
    Ok(())
}

/// A DNS server that vouches for the real Googlebot alone.
fn start_dns() -> io::Result<DnsServer> {
    let mut zone = Zone::default();
    zone.host(cast::GOOGLEBOT_ADDRESS.into(), cast::GOOGLEBOT_NAME)?;
    DnsServer::start(move |question| Some(zone.answer(question)))
}

fn show(screen: &Screen, sides: [&Side; 2], length: Option<Duration>) -> anyhow::Result<()> {
    let live = ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout());
    live.set_style(ProgressStyle::with_template("{msg}")?);
    let (start, mut next_print) = (Instant::now(), PLAIN_INTERVAL);
    loop {
        let elapsed = start.elapsed();
        let scene = Scene::at(elapsed, length);
        sides.iter().for_each(|side| side.traffic.set_swarming(scene.is_swarming));
        let table = screen.live(elapsed, &scene, sides);
        if length.is_some_and(|length| elapsed >= length) {
            live.finish_and_clear();
            return Ok(writeln!(io::stdout(), "{table}\n{}", screen.summary(sides))?);
        } else if !live.is_hidden() {
            live.set_message(table);
        } else if elapsed >= next_print {
            writeln!(io::stdout(), "{table}")?;
            next_print += PLAIN_INTERVAL;
        }
        sleep(FRAME);
    }
}
