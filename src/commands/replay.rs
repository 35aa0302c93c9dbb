//! `crawlgate replay`

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::print;
use crate::config::Config;
use crate::node::Setup;
use crate::replay::{Assumptions, FORMATS, Replay, report};
use crate::robots::{FETCH_LIMIT, is_html};

/// With no config. The origin is never asked, and addresses that are surely a proxy's are taken as such.
const DEFAULTS: &str = "origin: http://origin.invalid\ntrusted_proxies: [private, cloudflare]";
const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
pub struct Options {
    /// Access logs, plain or gzipped, in any order. With none, or `-`, standard input is read.
    #[arg(value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Apply this config's rules and settings, in place of the defaults.
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Apply this robots.txt.
    #[arg(long, value_name = "FILE")]
    robots: Option<PathBuf>,
    /// The host of the lines that name none.
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// Check crawlers' claims by DNS and their published ranges.
    #[arg(long)]
    verify: bool,
    /// How many crawlers to print.
    #[arg(long, value_name = "N", default_value_t = 25)]
    top: usize,
    /// Print JSON, with every crawler.
    #[arg(long)]
    json: bool,
    /// Also write the report as one page with charts.
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(mut options: Options) -> Result<()> {
    if options.logs.is_empty() {
        ensure!(!io::stdin().is_terminal(), "name an access log, or pipe one in");
        options.logs.push(STANDARD_INPUT.into());
    }
    if let Some(page) = &options.html {
        // `--html *.log` makes the first log the page.
        let start = if page.is_file() { read_start(page, 1)? } else { Bytes::new() };
        ensure!(matches!(*start, [] | [b'<']), "{} is not a page, so --html will not overwrite it", page.display());
    }
    let load = || options.config.as_deref().map_or_else(|| Config::from_text(DEFAULTS, Path::new("")), Config::load);
    let config = load()?;
    let robots = options.robots.as_ref().map(|path| read_robots(path)).transpose()?;
    let assumptions = Assumptions { host: options.host, robots, verify: options.verify };
    let mut replay = Replay::new(&config, &assumptions)?;
    read_logs(&options.logs, &mut replay)?;
    if options.verify {
        verify(load()?, &mut replay)?;
    }
    let summary = {
        let spinner = progress(None, "{spinner} pacing the crawlers")?;
        spinner.enable_steady_tick(std::time::Duration::from_millis(100));
        replay.finish()?
    };
    if let Some(file) = summary.damaged.first() {
        ensure!(summary.total.cost.requests > 0, "{file} is cut short or damaged before its first request");
    }
    ensure!(summary.total.cost.requests > 0, "the log is empty. A replay reads {FORMATS}");
    if let Some(path) = &options.html {
        fs::write(path, report::html(&summary)?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    print(&if options.json {
        serde_json::to_string_pretty(&summary)? + "\n"
    } else {
        report::text(&summary, options.top)
    })
}

fn read_logs(paths: &[PathBuf], replay: &mut Replay) -> Result<()> {
    // Before any is read, so that a mistyped name fails at once. A pipe has no size.
    let size = |path: &PathBuf| match path == STANDARD_INPUT {
        true => Ok(None),
        false => fs::metadata(path).map(|it| it.is_file().then_some(it.len())).with_context(|| cannot_read(path)),
    };
    let bar = match paths.iter().map(size).collect::<Result<Vec<_>>>()?.into_iter().sum() {
        Some(total) => {
            progress(Some(total), "reading {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left")?
        }
        None => progress(None, "{spinner} reading, {decimal_bytes} so far")?,
    };
    paths.iter().try_for_each(|path| match path == STANDARD_INPUT {
        true => replay.read("standard input", bar.wrap_read(io::stdin().lock())),
        false => {
            let file = File::open(path).with_context(|| cannot_read(path))?;
            replay.read(&path.display().to_string(), bar.wrap_read(file))
        }
    })
}

fn verify(mut config: Config, replay: &mut Replay) -> Result<()> {
    config.file.cluster = None;
    let bar = progress(Some(0), "verifying {wide_bar} {pos} of {len} claims")?;
    bar.tick();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let verifier = Setup::new(config, None)?.verifier;
        let advance = |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        replay.verify(&verifier, advance).await;
        Ok(())
    })
}

/// On standard error, if that is a terminal, until it is dropped.
fn progress(length: Option<u64>, template: &str) -> Result<ProgressBar> {
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    Ok(bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear))
}

fn read_robots(path: &Path) -> Result<Bytes> {
    let file = read_start(path, FETCH_LIMIT)?;
    ensure!(!is_html(&file), "{} is an HTML page, not a robots.txt; download it with `curl -fLO`", path.display());
    Ok(file)
}

fn read_start(path: &Path, limit: usize) -> Result<Bytes> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64).read_to_end(&mut bytes))
        .with_context(|| cannot_read(path))?;
    Ok(bytes.into())
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
