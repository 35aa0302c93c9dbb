//! `/api/status`: all that the status page shows. Times are Unix seconds, and durations seconds.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::Serialize;

use super::robots::{self, RobotsFile};
use super::tally::{CrawlerRow, Health, OriginTotals, Point, Refusal, Totals};
use super::warnings::Warning;
use crate::clock;
use crate::moment::Moment;
use crate::node::{Node, Setup};
use crate::origin::Origin;
use crate::policy::Mode;

const MAX_CRAWLERS: usize = 300;
const MAX_ORIGINS: usize = 50;
const MAX_ROUTES: usize = 20;
const MINUTE: Duration = Duration::from_secs(60);

#[derive(Serialize)]
struct Status<'a> {
    version: &'static str,
    time: u64,
    started: u64,
    sites: usize,
    observed_sites: usize,
    connections: usize,
    held: usize,
    warnings: Vec<Warning>,
    last_minute: Point,
    history: Vec<Point>,
    /// The least healthy first.
    origins: Vec<OriginRow>,
    crawlers: Vec<CrawlerRow<'a>>,
    routes: Vec<RouteRow>,
    robots: Vec<RobotsFile>,
    refusals: &'a VecDeque<Refusal>,
}

#[derive(Serialize)]
struct OriginRow {
    url: String,
    health: Health,
    per_minute: f64,
    /// The share of recent requests that got a 5xx or no answer.
    failed: f64,
    p50: Option<f64>,
    p95: Option<f64>,
    in_flight: u32,
    limit: u32,
    queued: usize,
}

#[derive(Serialize)]
struct RouteRow {
    route: String,
    requests: u64,
    origin_seconds: f64,
    unloaded: f64,
}

pub fn json(node: &Node) -> Vec<u8> {
    let (setup, totals, now) = (node.setup(), node.monitor.totals(), clock::now());
    let (sites, recent) = (setup.config.sites.all(), totals.recent_span(now));
    let mut origins: Vec<_> =
        totals.origins.shown(&setup).map(|(it, totals)| origin(it, totals, recent, now)).collect();
    origins.sort_by_key(|origin| (origin.health, Reverse(origin.per_minute as u64)));
    origins.truncate(MAX_ORIGINS);
    let status = Status {
        version: env!("CARGO_PKG_VERSION"),
        time: now.as_secs(),
        started: totals.started.as_secs(),
        sites: sites.len(),
        observed_sites: sites.iter().filter(|site| site.mode == Mode::Observe).count(),
        connections: node.connections.load(Relaxed),
        held: node.pacer.stats().held,
        warnings: warnings(node, &setup, &totals, now),
        last_minute: totals.history.since(now.earlier_by(MINUTE), now),
        history: totals.history.points(),
        origins,
        crawlers: totals.crawlers.busiest(MAX_CRAWLERS, recent),
        routes: routes(&setup, &totals),
        robots: robots::files(node),
        refusals: &totals.refusals.0,
    };
    serde_json::to_vec(&status).unwrap_or_default()
}

fn origin(origin: &Origin, totals: &OriginTotals, span: Duration, now: Moment) -> OriginRow {
    let (recent, surge) = (totals.recent(), origin.admission.stats(now));
    OriginRow {
        url: origin.url.to_string(),
        health: totals.health(surge.overloaded),
        per_minute: recent.requests() as f64 * MINUTE.div_duration_f64(span),
        failed: (recent.errors + recent.failures) as f64 / recent.requests().max(1) as f64,
        p50: recent.latency.percentile(0.5),
        p95: recent.latency.percentile(0.95),
        in_flight: surge.in_flight,
        limit: surge.limit,
        queued: surge.queued,
    }
}

/// Only the origins that have worked most are asked, as each has to sort its table.
fn routes(setup: &Setup, totals: &Totals) -> Vec<RouteRow> {
    let mut origins: Vec<_> = totals.origins.shown(setup).collect();
    origins.sort_unstable_by_key(|(_, totals)| Reverse(totals.all.latency.sum));
    let costliest =
        origins.iter().take(MAX_ORIGINS).flat_map(|(origin, _)| origin.admission.costliest_routes(MAX_ROUTES));
    let mut routes: Vec<_> = costliest
        .map(|cost| RouteRow {
            route: cost.route,
            requests: cost.requests,
            origin_seconds: cost.origin_seconds,
            unloaded: cost.unloaded.as_secs_f64(),
        })
        .collect();
    routes.sort_unstable_by(|a, b| b.origin_seconds.total_cmp(&a.origin_seconds));
    routes.truncate(MAX_ROUTES);
    routes
}

/// The traffic's warnings, and the faults that have already been logged where they happened.
fn warnings(node: &Node, setup: &Setup, totals: &Totals, now: Moment) -> Vec<Warning> {
    let faults = [
        (
            totals.reloads.last_failed,
            "reload-failed",
            "The last reload failed, so the config from before it is still in force. `crawlgate check` says why.",
        ),
        (
            setup.cluster.as_ref().is_some_and(|cluster| !cluster.is_connected()),
            "redis-away",
            "Redis cannot be reached, so this node paces crawlers alone.",
        ),
        (
            node.monitor.access_log.is_losing_lines(),
            "access-log",
            "The access log is losing lines. Its disk is full, or nothing reads its pipe.",
        ),
    ];
    let faults =
        faults.into_iter().filter(|fault| fault.0).map(|(_, kind, text)| Warning { kind, message: text.into() });
    totals.warnings.active(now).into_iter().chain(faults).collect()
}
