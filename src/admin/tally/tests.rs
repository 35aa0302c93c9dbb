use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, Method, Version};

use super::crawlers::MAX_UNLISTED;
use super::origins::Exchanges;
use super::series::MAX_SERIES;
use super::*;
use crate::config::Config;
use crate::identity::{Agent, Category, Client, Trust};
use crate::moment::Moment;
use crate::policy::{Judgement, Reason, Site, Verdict};
use crate::record::Record;

const SECOND: Duration = Duration::from_secs(1);

fn config(yaml: &str) -> Config {
    Config::from_text(&format!("origin: http://127.0.0.1:1\n{yaml}"), "test.yaml".as_ref()).unwrap()
}

/// Gives `count` a request that the origin answered in 20 ms.
fn request(site: &Arc<Site>, agent: &Agent, count: impl FnOnce(Record)) {
    count(Record {
        arrived: Moment::EPOCH,
        ended: Moment::EPOCH,
        site,
        client: &Client::at([192, 0, 2, 1].into()),
        agent,
        trust: agent.name().map(|_| Trust::Verified),
        judgement: Judgement::PASSED,
        rule: None,
        https: false,
        version: Version::HTTP_11,
        method: &Method::GET,
        host: b"site.example",
        target: b"/",
        headers: &HeaderMap::new(),
        status: Some(200),
        bytes: 10,
        held: Duration::ZERO,
        origin_time: Some(Duration::from_millis(20)),
        origin_failed: false,
        pause: None,
    });
}

fn unlisted(name: &str) -> Agent {
    Agent::Unlisted { name: name.into(), category: Category::Other }
}

#[test]
fn percentiles_are_close_and_exported_buckets_lose_nothing() {
    let mut histogram = Histogram::default();
    assert_eq!(histogram.percentile(0.5), None);
    (1..=1000).for_each(|millis| histogram.observe(Duration::from_millis(millis)));
    assert_eq!((histogram.percentile(0.5), histogram.percentile(0.95)), (Some(0.5), Some(0.95)));
    histogram.observe(Duration::MAX);
    let buckets = histogram.exported();
    assert_eq!((buckets[0], buckets[3], buckets[15]), ((0.001, 1), (0.01, 5), (f64::INFINITY, 1)));
    assert_eq!(buckets.iter().map(|bucket| bucket.1).sum::<u64>(), 1001);
}

#[test]
fn invented_names_share_a_row_and_push_out_no_regular() {
    let (config, mut totals, mut batch) = (config(""), Totals::new(Moment::EPOCH), Batch::default());
    let site = &config.sites.all()[0];
    (0..2).for_each(|_| request(site, &unlisted("RegularBot"), |record| batch.add(&record)));
    for number in 0..20_000 {
        request(site, &unlisted(&format!("Bot{number}")), |record| batch.add(&record));
        if number % 1000 == 999 {
            totals.absorb(&mut batch, Moment::EPOCH);
            totals.advance(false, Moment::from_secs(number));
        }
    }
    let rows = totals.crawlers.busiest(usize::MAX, SECOND);
    assert!(rows.len() <= 2 * MAX_UNLISTED + 1);
    assert_eq!(rows.iter().map(|row| row.requests).sum::<u64>(), 20_002);
    assert_eq!((rows[0].name, rows[1].name), ("Other unlisted bots", "RegularBot"));
    assert_eq!(totals.series.requests.len(), 1);
}

#[test]
fn past_the_bound_new_series_lose_their_site_and_not_their_count() {
    let sites: String = (0..700).map(|number| format!("  - hosts: s{number}.example\n")).collect();
    let (config, mut totals, mut batch) =
        (config(&format!("sites:\n{sites}")), Totals::new(Moment::EPOCH), Batch::default());
    let agents: Vec<_> = config.catalogue.crawlers().take(80).cloned().map(Agent::Listed).collect();
    for site in config.sites.all() {
        agents.iter().for_each(|agent| request(site, agent, |record| batch.add(&record)));
        totals.absorb(&mut batch, Moment::EPOCH);
    }
    assert_eq!(totals.series.requests.len(), MAX_SERIES + 80);
    assert_eq!(totals.series.requests.values().sum::<u64>(), 701 * 80);
}

#[test]
fn the_history_grows_to_an_hour_and_keeps_its_rates() {
    let (config, mut totals, mut batch) = (config(""), Totals::new(Moment::EPOCH), Batch::default());
    for second in (2..=7200).step_by(2) {
        request(&config.sites.all()[0], &Agent::Browser, |record| batch.add(&record));
        totals.absorb(&mut batch, Moment::from_secs(second));
        totals.advance(second == 7000, Moment::from_secs(second));
        if second % 600 == 0 {
            let points = totals.history.points();
            let covered: f64 = points.iter().map(|point| point.seconds).sum();
            assert!(points.len() < 250 && (covered - second.min(3600) as f64).abs() <= 16.0, "{second}: {covered}");
            assert!(points.iter().all(|point| point.requests.passed == 0.5 && point.origin_time.browser == 0.01));
        }
    }
    assert_eq!(totals.history.points().iter().filter(|point| point.overloaded).count(), 1);
}

#[test]
fn a_crawlers_rate_follows_its_last_minute() {
    let (config, mut totals, mut batch) = (config(""), Totals::new(Moment::EPOCH), Batch::default());
    for now in (1..=200).map(Moment::from_secs) {
        if now <= Moment::from_secs(100) {
            request(&config.sites.all()[0], &unlisted("RegularBot"), |record| batch.add(&record));
        }
        totals.absorb(&mut batch, now);
        totals.advance(false, now);
        let rate = totals.crawlers.busiest(1, totals.recent_span(now))[0].per_minute;
        assert!(matches!((now.as_secs(), rate), (..=100, 60.0) | (101..160, _) | (160.., 0.0)), "{now:?}: {rate}");
    }
}

#[test]
fn a_busy_crawlers_refusals_hide_nobody_elses() {
    let (config, mut totals, mut batch) = (config(""), Totals::new(Moment::EPOCH), Batch::default());
    let judgement = Verdict::Refused.because(Reason::Pace);
    for name in ["QuietBot"].into_iter().chain(["BusyBot"; 100]) {
        request(&config.sites.all()[0], &unlisted(name), |record| batch.add(&Record { judgement, ..record }));
        totals.absorb(&mut batch, Moment::EPOCH);
    }
    let listed = serde_json::to_value(&totals.refusals.0).unwrap();
    let names: Vec<_> = listed.as_array().unwrap().iter().map(|refusal| &refusal["crawler"]).collect();
    assert_eq!(names, ["BusyBot", "BusyBot", "BusyBot", "QuietBot"]);
}

#[test]
fn only_a_verified_search_crawler_that_is_really_refused_warns() {
    let cases = [
        ("", "Googlebot", Trust::Verified, 1),
        ("", "Googlebot", Trust::Unverified, 0),
        ("", "GPTBot", Trust::Verified, 0),
        ("mode: observe", "Googlebot", Trust::Verified, 0),
    ];
    for (yaml, name, trust, expected) in cases {
        let (config, mut totals, mut batch) = (config(yaml), Totals::new(Moment::EPOCH), Batch::default());
        let agent = Agent::Listed(config.catalogue.named(name).unwrap().clone());
        let (judgement, trust) = (Verdict::Refused.because(Reason::Pace), Some(trust));
        for now in [0, 1800, 3600].map(Moment::from_secs) {
            request(&config.sites.all()[0], &agent, |record| batch.add(&Record { judgement, trust, ..record }));
            totals.absorb(&mut batch, now);
        }
        assert_eq!(totals.warnings.due(Moment::from_secs(3600)).len(), expected, "{yaml} {name} {trust:?}");
    }
}

#[test]
fn an_origin_is_down_after_failures_in_a_row_and_up_with_one_answer() {
    let mut answers = Exchanges::default();
    (0..100).for_each(|_| answers.latency.observe(SECOND));
    let failure = Exchanges { failures: 1, ..Exchanges::default() };
    let mut origin = OriginTotals::default();
    assert_eq!(origin.health(false), Health::Idle);
    let mut after = |exchanges| {
        origin.add(exchanges);
        origin.health(false)
    };
    let seen = [&answers, &failure, &failure, &failure, &answers].map(&mut after);
    assert_eq!(seen, [Health::Healthy, Health::Healthy, Health::Healthy, Health::Down, Health::Healthy]);
    assert_eq!(after(&Exchanges { errors: 50, ..answers.clone() }), Health::Failing);
}
