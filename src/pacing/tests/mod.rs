mod invariants;
mod world;

use std::time::Duration;

use self::world::{Ask, Fate, START, ms, run};
use super::*;
use crate::fingerprint::Fingerprint;

fn verified() -> Holder {
    Holder::Verified(Fingerprint::of("bot"))
}

fn plan(holder: Holder, network: u128) -> Plan {
    let (host, origin) = (Fingerprint::of("site"), Fingerprint::of("origin"));
    let (pace, lanes) = (Pace::default(), Lanes::Normal);
    Plan { holder, network, host, origin, pace, lanes, crawl_delay: Duration::ZERO, delay_rule: None, rate: None }
}

fn delayed(holder: Holder, network: u128, delay: u64) -> Plan {
    Plan { crawl_delay: ms(delay), ..plan(holder, network) }
}

fn ask(plan: Plan, at: u64, takes: u64) -> Ask {
    Ask { plan, at, takes, status: 200, retry_after: 0, hangs_up_after: None }
}

fn fates(asks: &[Ask]) -> Vec<Fate> {
    run(&Pacer::new(1000), asks)
}

/// -1 for a request that never started.
fn starts(asks: &[Ask]) -> Vec<i64> {
    fates(asks).into_iter().map(|fate| fate.start().map_or(-1, |at| at as i64)).collect()
}

fn refused(at: u64, bound: Bound, retry_after: u64) -> Fate {
    Fate::Refused(at, Refusal { bound, retry_after: ms(retry_after) })
}

#[test]
fn the_pause_follows_the_response_time_from_a_tenth_of_a_second_to_an_hour() {
    let bot = plan(verified(), 1);
    assert_eq!(starts(&[ask(bot, 0, 1), ask(bot, 0, 500), ask(bot, 0, 1)]), [0, 101, 1601]);
    assert_eq!(fates(&[ask(bot, 0, 3_000_000), ask(bot, 3_000_000, 1)])[1], refused(3_000_000, Bound::Pace, 3_600_000));
}

#[test]
fn a_crawl_delay_equal_to_the_longest_wait_is_held_not_refused() {
    let bot = delayed(Holder::Address, 1, 10_000);
    assert_eq!(
        fates(&[ask(bot, 0, 1), ask(bot, 0, 1), ask(bot, 5, 1)])[1..],
        [Fate::Started(10_000), refused(5, Bound::CrawlDelay, 19_995)]
    );
}

#[test]
fn held_requests_are_refused_as_soon_as_their_turn_turns_out_to_be_far() {
    let bot = plan(verified(), 1);
    let fates = fates(&[ask(bot, 0, 4000), ask(bot, 1, 1), ask(bot, 2, 1)]);
    assert!(
        fates[1..].iter().all(|fate| matches!(fate, Fate::Refused(4000, it) if it.retry_after == ms(8000))),
        "{fates:?}"
    );
}

#[test]
fn a_page_that_is_still_being_made_counts_towards_retry_after() {
    let bot = plan(verified(), 1);
    assert_eq!(fates(&[ask(bot, 0, 50_000), ask(bot, 0, 1)])[1], refused(10_000, Bound::Pace, 20_000));
}

#[test]
fn addresses_that_share_a_budget_take_turns() {
    let mut asks = vec![ask(plan(verified(), 1), 0, 0); 50];
    asks.push(ask(plan(verified(), 2), 1, 0));
    assert_eq!(starts(&asks)[50], 200);
}

#[test]
fn a_wait_for_one_host_holds_up_no_other_host() {
    let slow = delayed(verified(), 1, 9000);
    let other = Plan { host: Fingerprint::of("other"), ..plan(verified(), 1) };
    assert_eq!(starts(&[ask(slow, 0, 0), ask(slow, 1, 0), ask(other, 2, 0)]), [0, 9000, 100]);
}

#[test]
fn crawlers_behind_an_undeclared_proxy_do_not_wait_for_each_other() {
    let behind = |name| delayed(Holder::ClaimantInDoubt(Fingerprint::of(name)), 1, 9000);
    assert_eq!(starts(&[ask(behind("a"), 0, 0), ask(behind("a"), 1, 0), ask(behind("b"), 2, 0)]), [0, 9000, 2]);
}

#[test]
fn an_abandoned_request_costs_no_turn() {
    let bot = delayed(Holder::Address, 1, 2000);
    let gone = Ask { hangs_up_after: Some(300), ..ask(bot, 1, 0) };
    assert_eq!(starts(&[ask(bot, 0, 0), gone, ask(bot, 2, 0)]), [0, -1, 2000]);
}

#[test]
fn a_refunded_turn_can_be_taken_again_at_once() {
    let (pacer, bot) = (Pacer::new(10), delayed(verified(), 1, 60_000));
    for _ in 0..2 {
        let Arrival::Go(turn) = pacer.arrive(&bot, START) else { panic!("the way was clear") };
        pacer.refund(turn, START);
    }
}

#[test]
fn each_error_doubles_the_pause_and_a_page_ends_that() {
    let failing = Ask { status: 503, ..ask(plan(verified(), 1), 0, 0) };
    let served = ask(failing.plan, 0, 0);
    assert_eq!(starts(&[failing, failing, failing, served, failing, served]), [0, 200, 600, 1400, 1500, 1700]);
}

#[test]
fn retry_after_is_a_floor_until_the_host_serves_anyone() {
    let bot = plan(verified(), 1);
    let busy = Ask { status: 429, retry_after: 60_000, ..ask(bot, 0, 0) };
    let fates = fates(&[busy, ask(bot, 1000, 0), ask(plan(Holder::Address, 2), 2000, 0), ask(bot, 3000, 0)]);
    assert_eq!([fates[1], fates[3]], [refused(1000, Bound::BackOff, 59_000), Fate::Started(3000)]);
}

#[test]
fn errors_side_by_side_double_the_pause_once() {
    let engine = Plan { lanes: Lanes::Wide, ..plan(verified(), 1) };
    let mut asks = vec![Ask { status: 502, ..ask(engine, 0, 500) }; 4];
    asks.push(ask(engine, 600, 0));
    assert_eq!(starts(&asks)[4], 2500);
}

#[test]
fn another_error_does_not_lift_the_origins_retry_after() {
    let engine = Plan { lanes: Lanes::Wide, ..plan(verified(), 1) };
    let busy = Ask { status: 503, retry_after: 60_000, ..ask(engine, 0, 0) };
    let fates = fates(&[Ask { status: 500, ..ask(engine, 0, 50) }, busy, ask(engine, 1000, 0)]);
    assert_eq!(fates[2], refused(1000, Bound::BackOff, 59_000));
}

#[test]
fn a_delay_for_some_paths_neither_holds_up_other_pages_nor_waits_for_them() {
    let search = Plan { delay_rule: Some(Fingerprint::of("search")), ..delayed(verified(), 1, 8000) };
    let page = delayed(verified(), 1, 1000);
    assert_eq!(
        starts(&[ask(search, 0, 0), ask(search, 1, 0), ask(page, 500, 0), ask(page, 7000, 0)]),
        [0, 8000, 500, 7000]
    );
}

#[test]
fn a_request_that_waits_out_a_crawl_delay_learns_of_a_longer_pause_at_once() {
    let bot = delayed(verified(), 1, 9000);
    assert_eq!(fates(&[ask(bot, 0, 4000), ask(bot, 1, 0)])[1], refused(4000, Bound::Pace, 8000));
}

#[test]
fn wide_lanes_pause_each_by_itself() {
    let engine = Plan { lanes: Lanes::Wide, ..plan(verified(), 1) };
    let asks = [1000, 10, 1000, 1000, 10, 10].map(|takes| ask(engine, 0, takes));
    assert_eq!(starts(&asks), [0, 0, 0, 0, 110, 220]);
}

#[test]
fn an_unlisted_name_has_four_lanes_over_all_its_addresses() {
    let asks =
        [1, 2, 3, 4, 5].map(|network| ask(delayed(Holder::Unlisted(Fingerprint::of("x")), network, 60_000), 0, 500));
    assert_eq!(starts(&asks), [0, 0, 0, 0, 1500]);
}

#[test]
fn a_rate_allows_its_count_at_once_and_then_spreads_the_rest() {
    let rate = Some((Fingerprint::of("rule"), Rate { count: 3, period: ms(60_000) }));
    let bot = Plan { rate, lanes: Lanes::Unlimited, ..plan(Holder::Address, 1) };
    let fates = fates(&[0, 0, 0, 0, 15_000, 20_001].map(|at| ask(bot, at, 0)));
    assert_eq!(
        fates[2..],
        [
            Fate::Started(0),
            refused(0, Bound::Rate, 20_000),
            Fate::Started(20_000),
            refused(20_001, Bound::Rate, 19_999)
        ]
    );
}

#[test]
fn a_shorter_crawl_delay_applies_at_once() {
    assert_eq!(
        starts(&[ask(delayed(verified(), 1, 3_600_000), 0, 0), ask(delayed(verified(), 1, 1000), 1, 0)]),
        [0, 1000]
    );
}

#[test]
fn a_flood_of_held_requests_leaves_room_for_verified_crawlers() {
    let twice = |plan| [ask(plan, 0, 0), ask(plan, 1, 0)];
    let mut asks: Vec<_> = (0..20).flat_map(|network| twice(delayed(Holder::Address, network, 5000))).collect();
    asks.extend(twice(delayed(verified(), 99, 5000)));
    let fates = run(&Pacer::new(10), &asks);
    assert_eq!(fates.iter().filter(|&&fate| fate == Fate::Started(5000)).count(), 10);
    assert_eq!(fates.last(), Some(&Fate::Started(5000)));
}

#[test]
fn the_table_is_bounded_and_never_drops_a_verified_budget() {
    let pacer = Pacer::new(10);
    let outcome = Outcome { started: START, took: ms(1), status: Some(200), retry_after: ms(0) };
    let engine = delayed(verified(), 0, 60_000);
    assert_eq!(pacer.rehearse(&engine, &outcome), Rehearsal::Passed);
    for network in 1..300_000 {
        pacer.rehearse(&Plan { lanes: Lanes::Unlimited, ..delayed(Holder::Address, network, 3_600_000) }, &outcome);
    }
    let stats = pacer.stats();
    assert!(stats.budgets <= 225_000 && stats.evicted > 0, "{stats:?}");
    assert!(matches!(pacer.rehearse(&engine, &outcome), Rehearsal::Refused(_)));
}

#[test]
fn a_rehearsal_gives_the_verdicts_that_enforcing_gives() {
    let bot = delayed(verified(), 1, 4000);
    let asks = [0, 100, 200, 300, 9000, 30_000].map(|at| ask(bot, at, 50));
    let pacer = Pacer::new(10);
    let rehearsed = asks.map(|ask| {
        let outcome =
            Outcome { started: START + ms(ask.at), took: ms(ask.takes), status: Some(200), retry_after: ms(0) };
        match pacer.rehearse(&bot, &outcome) {
            Rehearsal::Passed => ask.at as i64,
            Rehearsal::Held(_, wait) => ask.at as i64 + wait.as_millis() as i64,
            Rehearsal::Refused(_) => -1,
        }
    });
    assert_eq!(rehearsed, [0, 4000, 8000, -1, 12_000, 30_000]);
    assert_eq!(starts(&asks), rehearsed);
}
