//! People are served while a swarm asks for several times what the origin can do.

use crawlgate::surge::{Change, Observed};

use crate::outcome::{Outcome, PEOPLE};
use crate::plays;
use crate::scenario::{FLOOD, Incident, Paths, Scenario, Trick, WhenFull};
use crate::traffic::Who;
use crate::world::play;

#[track_caller]
fn assert_served(outcome: &Outcome, prompt: f64, slowdown: f64) {
    let figures = (outcome.prompt(PEOPLE), outcome.slowdown(0.5), outcome.slowdown(0.95));
    assert!(figures.0 >= prompt && figures.1 <= slowdown && figures.2 <= slowdown, "{figures:?}");
    assert!(outcome.answered(Who::Git) >= 0.9 && outcome.answered(Who::Poller) >= 0.9);
}

#[track_caller]
fn assert_all_served(scenario: Scenario, prompt: f64, slowdown: f64) {
    for outcome in plays(scenario) {
        assert_served(&outcome, prompt, slowdown);
    }
}

#[test]
fn people_are_served_and_the_origin_stays_busy() {
    for outcome in plays(FLOOD) {
        assert_served(&outcome, 0.99, 1.5);
        assert!(outcome.prompt(&[Who::FirstTimer]) >= 0.98);
        assert!(outcome.busy(10.0, |_| true) > 0.8);
        assert!(matches!(outcome.changes[..], [(at, Change::Started { .. })] if at < 0.6), "{:?}", outcome.changes);
    }
}

#[test]
fn on_two_workers() {
    for outcome in plays(Scenario { workers: 2, seconds: 60.0, ..FLOOD }) {
        assert_served(&outcome.since(2.0), 0.99, 2.0);
    }
}

#[test]
fn on_two_thousand_workers() {
    for outcome in plays(Scenario { workers: 2000, swarm: 2.0, warm_up: 30.0, seconds: 70.0, ..FLOOD.stretched(15.0) })
    {
        assert_served(&outcome.since(30.0), 0.99, 1.5);
    }
}

#[test]
fn with_pages_of_a_millisecond() {
    for outcome in plays(Scenario { workers: 2, swarm: 4.0, warm_up: 2.0, seconds: 6.0, ..FLOOD.stretched(0.025) }) {
        assert!(outcome.prompt(PEOPLE) >= 0.99);
        assert!(outcome.share(PEOPLE, |fate| fate.took < 0.1) >= 0.9);
    }
}

#[test]
fn with_pages_of_twenty_seconds_and_heavy_tails() {
    for outcome in plays(Scenario { workers: 32, spread: 1.0, ..FLOOD.stretched(100.0) }) {
        assert_served(&outcome.since(500.0), 0.97, 1.5);
    }
}

#[test]
fn with_the_whole_site_under_one_path() {
    assert_all_served(Scenario { paths: Paths::OneScript, ..FLOOD }, 0.99, 1.5);
    assert_all_served(Scenario { paths: Paths::Alike, ..FLOOD }, 0.99, 1.5);
}

#[test]
fn on_an_origin_that_slows_down_as_a_whole() {
    assert_all_served(Scenario { when_full: WhenFull::SlowsDown, ..FLOOD }, 0.99, 1.5);
}

#[test]
fn on_an_origin_that_answers_503() {
    for outcome in plays(Scenario { when_full: WhenFull::Answers503, workers: 16, ..FLOOD }) {
        assert_served(&outcome.since(1.0), 0.97, 1.5);
    }
}

#[test]
fn on_an_origin_that_loses_half_its_workers() {
    assert_all_served(Scenario { incident: Some((7.0, Incident::Shrinks(0.5))), ..FLOOD }, 0.99, 2.0);
}

#[test]
fn after_a_slower_release_the_origin_is_put_to_use_again() {
    let scenario = Scenario { incident: Some((5.0, Incident::Deploy(2.0))), seconds: 60.0, ..FLOOD };
    // Single seeds range from 0.55 to 0.95.
    let outcomes = (1..=4).map(|seed| play(scenario, seed)).inspect(|outcome| assert_served(outcome, 0.99, 1.5));
    let busy = outcomes.map(|outcome| outcome.busy(45.0, |_| true)).sum::<f64>() / 4.0;
    assert!(busy > 0.7, "{busy}");
}

#[test]
fn after_a_start_in_the_middle_of_a_flood() {
    assert_all_served(Scenario { warm_up: 0.0, ..FLOOD }, 0.97, 2.0);
}

#[test]
fn in_a_mild_flood() {
    assert_all_served(Scenario { swarm: 2.0, ..FLOOD }, 0.99, 1.5);
    for outcome in plays(Scenario { swarm: 1.0, seconds: 40.0, ..FLOOD }) {
        assert_served(&outcome, 0.99, 1.5);
    }
}

#[test]
fn regulars_do_not_wait_where_the_origin_is_bigger_than_it_seems() {
    let uneven = Scenario { workers: 128, paths: Paths::Alike, cheap: 0.1, costly: 2.5, spread: 0.1, ..FLOOD };
    for outcome in plays(Scenario {
        when_full: WhenFull::SlowsDown,
        swarm: 3.0,
        swarm_costly: 1.0,
        people: 0.1,
        people_before: 0.1,
        ..uneven
    }) {
        let waited = 1.0 - outcome.share(&[Who::Regular], |fate| fate.held < 1.0 || fate.refusals > 0);
        assert!(waited < 0.03, "{waited}");
    }
}

#[test]
fn long_polls_stay_open_through_a_flood() {
    assert_all_served(Scenario { long_polls: 50.0, ..FLOOD }, 0.99, 1.5);
}

#[test]
fn it_ends_within_seconds_of_the_flood() {
    for outcome in plays(Scenario { swarm_ends: 8.0, ..FLOOD }) {
        assert!(matches!(outcome.changes[..], [_, (at, Change::Ended { .. })] if at < 13.0), "{:?}", outcome.changes);
        assert_eq!(outcome.since(13.0).share(PEOPLE, |fate| fate.held == 0.0 && fate.refusals == 0), 1.0);
    }
}

#[test]
fn a_swarm_that_keeps_cookies_and_reloads_crowds_out_its_own_kind() {
    assert_all_served(Scenario { trick: Trick::Returns, swarm_agents: 2, ..FLOOD }, 0.97, 1.5);
}

#[test]
fn a_swarm_that_is_just_like_newcomers_still_spares_regulars() {
    for outcome in plays(Scenario { trick: Trick::Returns, ..FLOOD }) {
        assert!(outcome.prompt(&[Who::Regular]) >= 0.98);
        assert!(outcome.prompt(&[Who::FirstTimer]) >= 0.5);
    }
}

#[test]
fn tricks_gain_a_scraper_nothing() {
    for trick in [Trick::InventsPaths, Trick::InventsAgents, Trick::SharesOnePass, Trick::AsksAsAnApi] {
        assert_all_served(Scenario { trick, ..FLOOD }, 0.97, 1.6);
    }
}

#[test]
fn a_scraper_that_reuses_addresses_loses_the_rank_of_a_regular() {
    for outcome in plays(Scenario { trick: Trick::ReusesAddresses, seconds: 60.0, ..FLOOD }) {
        assert!(outcome.since(20.0).prompt(PEOPLE) >= 0.9);
    }
}

#[test]
fn slow_work_passes_for_long_polls_only_at_first() {
    let slow = Scenario { workers: 32, costly: 3.0, swarm_costly: 1.0, seconds: 120.0, ..FLOOD };
    for outcome in plays(Scenario { trick: Trick::AsksAsAnApi, ..slow }) {
        assert!(outcome.since(40.0).prompt(&[Who::Regular]) >= 0.95);
    }
}

#[test]
fn observing_holds_nobody_and_reports_the_swarm() {
    for outcome in plays(Scenario { enforce: false, seconds: 5.0, ..FLOOD }) {
        assert!(outcome.fates.iter().all(|fate| fate.held == 0.0 && fate.refusals == 0));
        assert!(outcome.share(&[Who::Swarm], |fate| fate.observed == Some(Observed::Shed)) > 0.8);
        assert!(outcome.share(&[Who::Regular], |fate| fate.observed.is_none()) > 0.8);
    }
}

#[test]
fn several_nodes_on_one_origin_settle_and_none_starves() {
    // In the last, each node alone asks for less than the origin can do, so one can keep it nearly full.
    for (nodes, swarm, slowdown) in [(2, 3.0, 1.5), (5, 6.0, 1.5), (5, 3.0, 4.0)] {
        for outcome in plays(Scenario { nodes, workers: 24, swarm, seconds: 40.0, ..FLOOD }) {
            // None goes in and out of overload. One may be spared it, if the others make room.
            assert!(outcome.changes.iter().all(|(at, change)| *at < 2.0 || matches!(change, Change::Ended { .. })));
            assert!(outcome.busy(20.0, |_| true) > 0.8);
            for node in 0..nodes {
                let share = outcome.busy(10.0, |fate| fate.node == node) * nodes as f64;
                assert!(share > 0.25, "node {node} has {share} of an even share");
                assert!(outcome.share(PEOPLE, |fate| fate.node != node || fate.took < 1.0) >= 0.995);
            }
            assert_served(&outcome.since(10.0), 0.99, slowdown);
        }
    }
}
