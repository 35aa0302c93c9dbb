//! A false alarm is the worst fault: nobody may be turned away from an origin that has room.

use crate::outcome::PEOPLE;
use crate::plays;
use crate::scenario::{CALM, Incident, Paths, RUSH, Scenario, WhenFull};
use crate::traffic::Who;
use crate::world::play;

#[track_caller]
fn assert_no_alarm(scenario: Scenario) {
    for outcome in plays(scenario) {
        assert!(outcome.changes.is_empty(), "{:?}", outcome.changes);
        assert!(outcome.fates.iter().all(|fate| fate.refusals == 0 && fate.took.is_finite()));
    }
}

#[test]
fn on_a_calm_site_nobody_waits() {
    for workers in [2, 8, 64] {
        for outcome in plays(Scenario { workers, ..CALM }) {
            assert!(outcome.fates.iter().all(|fate| fate.held == 0.0 && fate.refusals == 0));
        }
    }
}

#[test]
fn a_rush_with_long_polls_is_no_overload() {
    for workers in [2, 4, 8, 32] {
        assert_no_alarm(Scenario { workers, ..RUSH });
    }
    assert_no_alarm(Scenario { when_full: WhenFull::SlowsDown, ..RUSH });
    assert_no_alarm(Scenario { long_polls: 100.0, ..RUSH });
}

#[test]
fn a_rush_of_newcomers_is_served_promptly() {
    for outcome in plays(Scenario { first_visits: 1.0, workers: 32, ..RUSH }) {
        assert!(outcome.changes.is_empty());
        assert_eq!(outcome.prompt(PEOPLE), 1.0);
    }
}

#[test]
fn heavy_tails_are_no_overload() {
    assert_no_alarm(Scenario { spread: 1.0, ..RUSH });
    assert_no_alarm(Scenario { paths: Paths::Alike, cheap: 0.02, costly: 2.0, workers: 64, ..RUSH });
}

#[test]
fn pages_that_are_simply_slow_are_no_overload() {
    assert_no_alarm(Scenario { long_polls: 0.0, ..RUSH.stretched(100.0) });
}

#[test]
fn a_start_before_a_big_busy_slow_site_turns_nobody_away() {
    let big = Scenario { workers: 2000, cheap: 1.0, costly: 5.0, spread: 1.0, ..RUSH };
    for outcome in plays(Scenario { warm_up: 0.0, first_visits: 1.0, ..big }) {
        assert!(outcome.changes.is_empty());
        assert_eq!(outcome.prompt(PEOPLE), 1.0);
    }
}

#[test]
fn a_start_in_a_rush_with_heavy_tails_is_hardly_ever_an_overload() {
    let start = Scenario { workers: 64, spread: 1.0, people_before: 0.01, warm_up: 0.0, seconds: 1.5, ..RUSH };
    // Now and then the first answers are all freaks.
    let alarms: Vec<_> = (0..100).filter_map(|seed| play(start, seed).changes.first().map(|(at, _)| *at)).collect();
    assert!(alarms.len() <= 2, "{alarms:?}");
}

#[test]
fn a_burst_at_a_fresh_proxy_is_held_for_a_tenth_of_a_second_at_most() {
    for (page, burst) in [(0.2, 100), (0.2, 500), (0.5, 300), (2.0, 500)] {
        let idle = Scenario { workers: 1000, cheap: page, costly: page, warm_up: 0.0, seconds: 0.0, ..CALM };
        for outcome in plays(Scenario { incident: Some((0.0, Incident::Peak(burst))), ..idle }) {
            assert!(outcome.fates.iter().all(|fate| fate.held < 0.11 && fate.refusals == 0));
        }
    }
}

#[test]
fn a_burst_at_a_slow_site_does_not_wait_for_its_pages() {
    let slow = Scenario { workers: 1000, people: 0.02, people_before: 0.02, ..CALM.stretched(25.0) };
    for outcome in plays(Scenario { incident: Some((5.0, Incident::Peak(300))), warm_up: 30.0, seconds: 10.0, ..slow })
    {
        assert!(outcome.fates.iter().all(|fate| fate.held < 0.2 && fate.refusals == 0));
    }
}

#[test]
fn long_polls_on_a_slow_site_hold_nobody_up() {
    let slow = Scenario { workers: 128, cheap: 0.7, costly: 3.5, long_polls: 30.0, warm_up: 20.0, ..CALM };
    for outcome in plays(slow) {
        assert!(outcome.changes.is_empty());
        assert_eq!(outcome.share(PEOPLE, |fate| fate.held < 0.5), 1.0);
    }
}

#[test]
fn a_slower_release_is_no_overload_while_the_origin_keeps_up() {
    assert_no_alarm(Scenario { incident: Some((5.0, Incident::Deploy(3.0))), ..CALM });
    assert_no_alarm(Scenario {
        incident: Some((5.0, Incident::Deploy(10.0))),
        workers: 200,
        people: 0.05,
        people_before: 0.05,
        ..CALM
    });
}

#[test]
fn a_short_peak_is_no_overload() {
    assert_no_alarm(Scenario { incident: Some((5.0, Incident::Peak(100))), ..CALM });
}

#[test]
fn a_stall_of_the_origin_or_the_proxy_is_no_overload() {
    assert_no_alarm(Scenario { incident: Some((7.0, Incident::OriginStalls(1.0))), ..RUSH });
    assert_no_alarm(Scenario { incident: Some((7.0, Incident::ProxyStalls(0.7))), ..RUSH });
}

#[test]
fn failures_that_come_whatever_the_load_are_no_overload() {
    for flaky in [0.1, 0.4, 1.0] {
        for outcome in plays(Scenario { flaky, long_polls: 0.0, ..RUSH }) {
            assert!(outcome.changes.is_empty());
            assert_eq!(outcome.share(&[Who::Regular, Who::FirstTimer, Who::Git], |fate| fate.refusals == 0), 1.0);
        }
    }
}
