//! crawlgate beside nginx and HAProxy, on loopback. Linux only. `$CRAWLGATE` names another binary to measure.

mod chart;
mod cluster;
mod contender;
mod cpu;
mod flood;
mod load;
mod memory;
mod scale;
#[path = "../../tests/e2e/support/mod.rs"]
pub mod support;

use std::fs;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// What visitors see while the demo's swarm runs
    Flood,
    /// CPU time per request
    Cpu,
    /// Resident memory when idle, through large bodies, and after many distinct clients
    Memory,
    /// Large configs, the access log, TLS, HTTP/2 and threads
    Scale,
    /// Three nodes on one Redis
    Cluster,
}

/// Prints Markdown tables. Run it on an otherwise idle machine with two cores or more.
#[derive(Parser)]
struct Options {
    #[arg(default_values = ["flood", "cpu", "memory"])]
    parts: Vec<Part>,
    /// How long each flood lasts
    #[arg(long, default_value_t = 20)]
    flood_seconds: u64,
    /// CPU runs of two seconds for each proxy and workload; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// How many distinct clients the memory part sends
    #[arg(long, default_value_t = 10_000_000)]
    strangers: u64,
    /// Where the chart of the flood and CPU parts goes
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/performance.svg"))]
    chart: PathBuf,
    /// Cargo passes this to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    let mut panels = Vec::new();
    for part in options.parts {
        match part {
            Part::Flood => panels.push(flood::measure(options.flood_seconds)),
            Part::Cpu => panels.push(cpu::measure(options.rounds)),
            Part::Scale => scale::measure(options.rounds),
            Part::Cluster => cluster::measure(),
            Part::Memory => memory::measure(options.strangers),
        }
    }
    if !panels.is_empty() {
        fs::write(&options.chart, chart::svg(&panels)).unwrap();
        println!("\nThe chart is in {}", options.chart.display());
    }
}
