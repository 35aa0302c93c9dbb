//! `crawlgate run`

use std::path::{Path, PathBuf};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tracing::{error, info, warn};

use crate::config::{Address, Config};
use crate::policy::Mode;
use crate::server::Server;

/// Log lines that may wait for a stalled standard error. Later ones are dropped, so no request waits.
const LOG_BACKLOG: usize = 1024;

#[derive(clap::Args)]
pub struct Options {
    /// The YAML config.
    #[arg(long, short, value_name = "FILE", required_unless_present = "origin", conflicts_with_all = ["origin", "listen"])]
    config: Option<PathBuf>,
    /// Serve this origin with the default settings, in place of a config.
    #[arg(long, value_name = "URL")]
    origin: Option<String>,
    /// With --origin: where visitors connect. Default: 0.0.0.0:8080.
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
}

pub fn run(options: Options) -> Result<()> {
    let load = || match &options.config {
        Some(path) => Config::load(path),
        None => Config::for_origin(options.origin.as_deref().unwrap_or_default(), options.listen.as_deref()),
    };
    let log = tracing_appender::non_blocking::NonBlockingBuilder::default().buffered_lines_limit(LOG_BACKLOG);
    let (writer, _flush_on_drop) = log.finish(std::io::stderr());
    tracing::subscriber::set_global_default(tracing_subscriber::fmt().with_writer(writer).with_target(false).finish())?;

    // Before anything listens, so that an early signal does not kill the process.
    let signals = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let listen_for = |kind| signals.block_on(async { signal(kind) });
    let mut hangup = listen_for(SignalKind::hangup())?;
    let (mut terminate, mut interrupt) = (listen_for(SignalKind::terminate())?, listen_for(SignalKind::interrupt())?);
    let mut asked_to_stop = async move || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };

    let server = Server::start(load()?)?;
    announce(&server);
    while signals.block_on(async {
        tokio::select! { _ = hangup.recv() => true, () = asked_to_stop() => false }
    }) {
        let reloaded = load().map_err(Into::into).and_then(|config| server.reload(config));
        server.node().monitor.reloaded(reloaded.is_ok());
        report_reload(&server, options.config.as_deref(), reloaded);
    }
    info!("stopping once the requests in progress are answered; a second signal stops at once");
    let (done, drained) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        server.stop();
        done.send(())
    });
    signals.block_on(async {
        tokio::select! { _ = drained => {}, () = asked_to_stop() => {} }
    });
    Ok(())
}

fn report_reload(server: &Server, path: Option<&Path>, reloaded: Result<Vec<&str>>) {
    match reloaded {
        Ok(fixed_keys) => {
            fixed_keys.iter().for_each(|key| warn!("the change to `{key}` needs a restart; all else has been applied"));
            info!("reloaded {}", path.unwrap_or(Path::new("the settings")).display());
        }
        Err(error) => {
            error!("reload failed, so nothing has changed: {error:#}");
            // The signal may have come from log rotation.
            server.node().monitor.set_access_log(&server.node().setup().config.access_log).ok();
        }
    }
}

/// Says what is listening and what is enforced.
fn announce(server: &Server) {
    let setup = server.node().setup();
    let config = &setup.config;
    let url = |address: &Address, tls| match address {
        Address::Tcp(address) => format!("{}://{address}", if tls { "https" } else { "http" }),
        unix => unix.to_string(),
    };
    let listening: Vec<_> =
        server.addresses().iter().zip(&config.listeners).map(|(address, it)| url(address, it.tls)).collect();
    let origins = match &config.origins[..] {
        [only] => only.to_string(),
        many => format!("{} origins", many.len()),
    };
    info!("crawlgate {} is listening on {}, in front of {origins}", env!("CARGO_PKG_VERSION"), listening.join(" and "));
    let sites = config.sites.all();
    let enforcing: Vec<_> = sites.iter().filter(|site| site.mode == Mode::Enforce).collect();
    if !enforcing.is_empty() {
        let overload =
            if enforcing.iter().any(|site| site.surge) { "; people go first when the origin is full" } else { "" };
        let rules = config.file.rules.len() + config.file.sites.iter().map(|site| site.rules.len()).sum::<usize>();
        let rules = if rules == 0 { String::new() } else { format!(" and {rules} of your rules") };
        info!("enforcing robots.txt, Crawl-delay and pacing on crawlers{rules}{overload}");
    }
    if enforcing.len() < sites.len() {
        let part = if enforcing.is_empty() {
            String::new()
        } else {
            format!(" on {} of {} sites", sites.len() - enforcing.len(), sites.len())
        };
        info!("observe mode{part}: requests are counted and logged, but none is held or refused");
    }
    if let Some(admin) = server.admin_address() {
        info!("status page, /metrics and /healthz: {}", url(&admin, false));
    }
}
