//! What large configs, the access log, TLS, HTTP/2 and a second thread cost.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::contender::{Core, pinned};
use crate::cpu::median;
use crate::load::{FastOrigin, wrk};
use crate::support::{CHROME, HOST, SecureSite, Setup, Site, cli, crawlgate, run};

pub fn measure(rounds: u8) {
    let origin = FastOrigin::start();
    let base = format!("origin: http://{}\n", origin.address);
    println!(
        "\n| Config | CPU per request, µs | start, ms | reload, ms | `explain`, ms | memory, MiB |\n|---|---|---|---|---|---|"
    );
    let plain = [("defaults".into(), String::new()), ("access log on".into(), "access_log: access.log".into())];
    let large = [sites(500), sites(5000), rules(100), rules(1000), ranges(10_000), ranges(100_000)];
    for (label, yaml) in plain.into_iter().chain(large) {
        config_row(&label, &(base.clone() + &yaml), rounds);
    }

    println!("\n| 1 KiB page | CPU per request, µs | requests a second |\n|---|---|---|");
    for (label, threads, tls, protocol) in [
        ("HTTP/1.1", 1, false, "--h1"),
        ("HTTP/1.1, two threads", 2, false, "--h1"),
        ("HTTP/1.1 over TLS", 1, true, "--h1"),
        ("HTTP/2 over TLS", 1, true, "-m1"),
        ("HTTP/2 over TLS, 8 streams each", 1, true, "-m8"),
    ] {
        let site = SecureSite::start(&format!("{base}threads: {threads}"));
        let url = if tls { format!("https://{}/page", site.tls_address) } else { site.url("/page") };
        let runs: Vec<_> = (0..rounds).map(|_| h2load(&site, &url, protocol)).collect();
        let [cost, rate] = [0, 1].map(|column| median(runs.iter().map(|run| run[column]).collect()));
        println!("| {label} | {cost:.1} | {rate:.0} |");
    }
}

fn sites(count: usize) -> (String, String) {
    let site = |n| format!("- {{hosts: [s{n}.example, '*.s{n}.example'], origin: 'http://127.0.0.1:{}'}}\n", 1000 + n);
    (format!("{count} sites and origins"), format!("sites:\n{}", (0..count).map(site).collect::<String>()))
}

fn rules(count: usize) -> (String, String) {
    let rule = |n: usize| {
        let conditions = [
            format!("path: /a{n}/"),
            format!("path: /*.x{n}$"),
            format!("user_agent: app-{n}"),
            format!("ip: 10.0.{}.{}", n >> 8, n & 255),
        ];
        format!("- {{match: {{{}}}, action: block}}\n", conditions[n % 4])
    };
    (format!("{count} rules"), format!("rules:\n{}", (0..count).map(rule).collect::<String>()))
}

fn ranges(count: usize) -> (String, String) {
    let range = |n: usize| format!("{}.{}.{}.0/25", 20 + (n >> 16), n >> 8 & 255, n & 255);
    let list = (0..count).map(range).collect::<Vec<_>>().join(", ");
    (format!("{count} ranges in a rule"), format!("rules: {{match: {{ip: [{list}]}}, action: block}}"))
}

fn config_row(label: &str, yaml: &str, rounds: u8) {
    let setup = Setup::default();
    let path = setup.config(yaml);
    let mut command = pinned(Core::Proxy, &crawlgate(&["run", "--config", &path]));
    let (site, start) = timed(|| setup.start_command(&mut command));
    let memory = site.statistic("VmRSS") as f64 / 1024.0;
    let ((), reload) = timed(|| {
        site.signal("HUP");
        while !site.output().contains("reloaded") {
            std::thread::sleep(Duration::from_millis(1));
        }
    });
    let url = format!("http://{HOST}/page");
    let (_, explain) = timed(|| {
        cli(&["explain", "--config", &path, "--agent", "ExampleBot/1.0", "--ip", "192.0.2.1", &url]).success()
    });
    let cost = |_| {
        let before = site.cpu_time();
        let requests = wrk(site.address, &["browsers", "/page", "keep-alive"]).requests;
        (site.cpu_time() - before).as_secs_f64() * 1e6 / requests as f64
    };
    println!(
        "| {label} | {:.1} | {start} | {reload} | {explain} | {memory:.0} |",
        median((0..rounds).map(cost).collect())
    );
}

/// With its time in milliseconds.
fn timed<T>(work: impl FnOnce() -> T) -> (T, u128) {
    let start = Instant::now();
    (work(), start.elapsed().as_millis())
}

/// Microseconds of CPU for each request, and requests a second. The proxy may use every core here.
fn h2load(site: &Site, url: &str, protocol: &str) -> [f64; 2] {
    const SECONDS: f64 = 2.0;
    let (before, mut command) = (site.cpu_time(), Command::new("h2load"));
    command.args(["-c64", &format!("-D{SECONDS}"), protocol, "-H", &format!("user-agent: {CHROME}"), url]);
    let report = run(&mut pinned(Core::Load, &command)).success();
    let served =
        report.lines().find_map(|line| line.strip_prefix("status codes: ")?.split(' ').next()?.parse::<f64>().ok());
    let served = served.unwrap();
    [(site.cpu_time() - before).as_secs_f64() * 1e6 / served, served / SECONDS]
}
