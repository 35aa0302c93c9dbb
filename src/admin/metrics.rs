//! `/metrics`. It is open to anyone who reaches the admin listener, so no text from a client goes in.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, text};
use prometheus_client::registry::Registry;

use super::exposition::{Exposition, by, only};
use super::tally::{Incident, OriginTotals, STATUS_CLASSES, Totals};
use super::{robots, warnings};
use crate::admission::SurgeStats;
use crate::clock;
use crate::node::{Node, Setup};
use crate::policy::Mode;

pub fn text(node: Arc<Node>) -> String {
    let (mut registry, mut page) = (Registry::with_prefix("crawlgate"), String::new());
    registry.register_collector(Box::new(Scrape(node)));
    // A string takes any write.
    text::encode_registry(&mut page, &registry).ok();
    page
}

struct Scrape(Arc<Node>);

impl fmt::Debug for Scrape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Scrape")
    }
}

impl Collector for Scrape {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let (node, out) = (&*self.0, &mut Exposition(encoder));
        let (setup, totals) = (node.setup(), node.monitor.totals());
        requests(out, &totals)?;
        origins(out, &setup, &totals)?;
        lookups(out, node, &setup)?;
        cluster(out, &setup)?;
        process(out, node, &setup, &totals)
    }
}

fn requests(out: &mut Exposition, totals: &Totals) -> fmt::Result {
    let requests = totals.series.requests.iter().map(|((site, claim, judgement), &count)| {
        let [category, crawler, trust] = claim.labels();
        let (verdict, reason) = (("verdict", judgement.verdict.as_str()), ("reason", judgement.reason.as_str()));
        ([("site", &**site), category, crawler, trust, verdict, reason], count)
    });
    out.family("requests_total", "Requests, by who asked and what was decided.", requests)?;
    let usage = || totals.series.usage.iter().map(|(claim, usage)| (claim.labels(), usage));
    let seconds = usage().map(|(labels, usage)| (labels, usage.origin_time.as_secs_f64()));
    out.family("origin_seconds_total", "Time that origins spent on requests, by who asked.", seconds)?;
    out.family("response_bytes_total", "Body bytes sent, by who asked.", usage().map(|(it, usage)| (it, usage.bytes)))?;

    let overall = &totals.overall;
    let statuses = by("status", STATUS_CLASSES.into_iter().zip(overall.statuses));
    out.family("responses_total", "Answers, by class of status.", statuses)?;
    let incidents = by("reason", Incident::NAMES.into_iter().zip(overall.incidents));
    out.family("rejected_total", "Connections and requests turned away before any verdict.", incidents)?;
    let latency = only(&overall.visitor_latency);
    out.histograms("visitor_latency_seconds", "How long browsers waited for a response header.", latency)?;
    out.histograms("hold_seconds", "How long held requests waited.", only(&overall.holds))
}

struct OriginFigures<'a> {
    url: String,
    totals: &'a OriginTotals,
    surge: SurgeStats,
}

fn origins(out: &mut Exposition, setup: &Setup, totals: &Totals) -> fmt::Result {
    let now = clock::now();
    let origins: Vec<_> = (totals.origins.shown(setup))
        .map(|(origin, totals)| OriginFigures {
            url: origin.url.to_string(),
            totals,
            surge: origin.admission.stats(now),
        })
        .collect();
    let latency = by("origin", origins.iter().map(|it| (&it.url, &it.totals.all.latency)));
    out.histograms("origin_latency_seconds", "From the request sent to the origin's response header.", latency)?;
    let mut each = |name, help, value: fn(&OriginFigures) -> u64| {
        out.family(name, help, by("origin", origins.iter().map(|it| (&it.url, value(it)))))
    };
    each("origin_errors_total", "Answers with a 5xx status.", |it| it.totals.all.errors)?;
    each("origin_failures_total", "Requests with no connection or no answer.", |it| it.totals.all.failures)?;
    each("surge_overloaded", "1 while more is asked of the origin than it can do.", |it| it.surge.overloaded.into())?;
    each("surge_overloads_total", "Overloads that have begun.", |it| it.surge.overloads)?;
    each("surge_limit", "Requests that may be at the origin at once.", |it| it.surge.limit.into())?;
    each("surge_in_flight", "Requests that the origin is working on.", |it| it.surge.in_flight.into())?;
    each("surge_idle", "Long polls and the like, which are no load.", |it| it.surge.idle.into())?;
    each("surge_queued", "Requests waiting for room at the origin.", |it| it.surge.queued as u64)?;
    let shed = origins.iter().flat_map(|it| {
        it.surge.shed.map(|(kind, count)| ([("origin", it.url.as_str()), ("kind", kind.as_str())], count))
    });
    out.family("surge_shed_total", "Requests that found no room, or in observe mode would have.", shed)?;
    let sum = |size: fn(&SurgeStats) -> usize| origins.iter().map(|it| size(&it.surge) as u64).sum::<u64>();
    let tables = [("routes", sum(|it| it.routes)), ("visitors", sum(|it| it.visitors)), ("flows", sum(|it| it.flows))];
    out.family("surge_table_entries", "Entries in the tables of overload control.", by("table", tables))
}

fn lookups(out: &mut Exposition, node: &Node, setup: &Setup) -> fmt::Result {
    let (verify, store, pacer) = (setup.verifier.stats(), node.robots.stats(), node.pacer.stats());
    out.family("held_requests", "Requests waiting for their turn.", only(pacer.held as u64))?;
    out.family("budgets_evicted_total", "Budgets dropped from a full table while they bound.", only(pacer.evicted))?;
    let tables = [("budgets", pacer.budgets), ("dns", verify.dns_cache_entries), ("robots", store.entries)];
    let tables = by("table", tables.map(|(table, size)| (table, size as u64)));
    out.family("table_entries", "Entries in each bounded table.", tables)?;

    out.family("dns_checks_total", "DNS round trips for crawlers' claims.", by("outcome", verify.dns))?;
    let downloads = by("outcome", [("ok", verify.downloads_ok), ("failed", verify.downloads_failed)]);
    out.family("downloads_total", "Downloads of range lists and keys.", downloads)?;
    let ages = by("url", verify.lists.iter().map(|list| (&list.url, list.age.as_secs())));
    out.family("range_list_age_seconds", "Time since a range list was downloaded.", ages)?;
    let sizes = by("url", verify.lists.iter().map(|list| (&list.url, list.entries as u64)));
    out.family("range_list_entries", "Ranges in a downloaded list.", sizes)?;

    out.family("robots_fetches_total", "Fetches of robots.txt.", by("outcome", store.fetches.by_outcome()))?;
    out.family("robots_bytes", "Memory that the copies of robots.txt take.", only(store.bytes as u64))?;
    let mut sites = BTreeMap::new();
    for (age, file) in robots::files(node).into_iter().filter_map(|file| Some((file.age?, file))) {
        let (newest, failing) = sites.entry(file.site).or_insert((age, 0_u64));
        (*newest, *failing) = (age.min(*newest), *failing + u64::from(file.failing));
    }
    let ages = by("site", sites.iter().map(|(site, (age, _))| (&**site, *age)));
    out.family("robots_age_seconds", "Age of the site's newest copy of robots.txt.", ages)?;
    let failing = by("site", sites.iter().map(|(site, (_, failing))| (&**site, *failing)));
    out.family("robots_failing", "The site's copies of robots.txt whose latest fetch failed.", failing)
}

/// Without `cluster`, these families are empty.
fn cluster(out: &mut Exposition, setup: &Setup) -> fmt::Result {
    let stats = setup.cluster.as_ref().map(|cluster| cluster.stats());
    let mut each = |name, help, value: Option<u64>| out.family(name, help, value.into_iter().flat_map(only));
    each(
        "cluster_connected",
        "1 while budgets are shared, 0 while pacing alone.",
        stats.map(|it| it.connected.into()),
    )?;
    each("cluster_calls_total", "Round trips to Redis for requests.", stats.map(|it| it.calls))?;
    each("cluster_outages_total", "Times that Redis was lost.", stats.map(|it| it.outages))
}

fn process(out: &mut Exposition, node: &Node, setup: &Setup, totals: &Totals) -> fmt::Result {
    out.family("build_info", "Always 1.", by("version", [(env!("CARGO_PKG_VERSION"), 1_u64)]))?;
    out.family("start_time_seconds", "When the process started, in Unix time.", only(totals.started.as_secs()))?;
    let sites = |mode| setup.config.sites.all().iter().filter(|site| site.mode == mode).count() as u64;
    let sites = by("mode", [("enforce", sites(Mode::Enforce)), ("observe", sites(Mode::Observe))]);
    out.family("sites", "Sites in the config.", sites)?;
    out.family("connections", "Open connections from clients.", only(node.connections.load(Relaxed) as u64))?;
    out.family("connections_limit", "The most connections that are accepted.", only(node.max_connections as u64))?;
    let reloads = by("outcome", [("ok", totals.reloads.succeeded), ("failed", totals.reloads.failed)]);
    out.family("reloads_total", "Reloads of the config.", reloads)?;
    out.family("reload_failed", "1 if the latest reload failed.", only(u64::from(totals.reloads.last_failed)))?;
    let dropped = only(node.monitor.access_log.dropped());
    out.family("access_log_dropped_total", "Lines lost to a full disk or a stalled pipe.", dropped)?;
    let active = totals.warnings.active(clock::now());
    let kinds = [warnings::UNDECLARED_PROXY, warnings::PRIVATE_ADDRESS, warnings::SEARCH_REFUSED];
    let standing = kinds.map(|kind| (kind, u64::from(active.iter().any(|warning| warning.kind == kind))));
    out.family("warning", "1 while that warning stands.", by("kind", standing))
}
