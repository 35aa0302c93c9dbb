//! What holds for any traffic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::world::{Ask, Fate, ms, run};
use super::{ask, delayed, plan, verified};
use crate::fingerprint::Fingerprint;
use crate::pacing::{Holder, Lanes, Limit, Pace, Pacer, Plan};

fn traffic() -> impl Strategy<Value = Vec<Ask>> {
    let client = (0..5u8, 0..3u128, 0..2usize);
    let status = prop_oneof![9 => Just(200), 1 => Just(503)];
    let request =
        (client, 0..20_000u64, prop_oneof![0..60u64, 0..3000u64], status, prop::option::weighted(0.1, 0..3000u64));
    (prop::collection::vec(request, 1..70), [0..1500u64, 0..300u64], 1..3u32).prop_map(
        |(requests, delays, concurrency)| {
            let make = |((kind, network, host), at, takes, status, hangs_up_after): ((u8, u128, usize), _, _, _, _)| {
                let name = Fingerprint::of("bot");
                let (holder, lanes) = match kind {
                    0 => (verified(), Lanes::Normal),
                    1 => (Holder::Verified(Fingerprint::of("engine")), Lanes::Wide),
                    2 => (Holder::Claimant(name), Lanes::Normal),
                    3 => (Holder::ClaimantInDoubt(name), Lanes::Normal),
                    _ => (Holder::Unlisted(name), Lanes::Normal),
                };
                let (pace, base) = (Pace { concurrency, ..Pace::default() }, delayed(holder, network, delays[host]));
                let plan = Plan { host: Fingerprint::of(["a", "b"][host]), lanes, pace, ..base };
                Ask { status, hangs_up_after, ..ask(plan, at, takes) }
            };
            requests.into_iter().map(make).collect()
        },
    )
}

fn started<'a>(asks: &'a [Ask], fates: &'a [Fate]) -> impl Iterator<Item = (usize, &'a Ask, u64)> {
    asks.iter().zip(fates).enumerate().filter_map(|(index, (ask, fate))| Some((index, ask, fate.start()?)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_budget_is_ever_overdrawn(asks in traffic()) {
        let fates = run(&Pacer::new(1000), &asks);
        for (index, ask, start) in started(&asks, &fates) {
            for claim in ask.plan.claims() {
                let shares = |other: &Ask| other.plan.claims().iter().any(|it| it.key == claim.key);
                let mut earlier = started(&asks, &fates).filter(|&(it, other, at)| it != index && at <= start && shares(other));
                let free_at = |other: &Ask, at: u64| ms(at + other.takes) + other.plan.pace.pause(ms(other.takes));
                match claim.limit {
                    Limit::Order => {}
                    Limit::Spacing { step, .. } => prop_assert!(earlier.all(|(_, _, at)| ms(start - at) >= step)),
                    Limit::Lanes { width, own_pauses } => {
                        let taken: Vec<_> = earlier.filter(|&(_, other, at)| free_at(other, at) > ms(start)).collect();
                        prop_assert!(taken.len() < width as usize);
                        prop_assert!(own_pauses || taken.iter().all(|&(_, other, at)| at + other.takes >= start));
                    }
                }
            }
        }
    }

    #[test]
    fn everyone_is_answered_within_the_longest_wait_and_nothing_stays_held(asks in traffic()) {
        let pacer = Pacer::new(1000);
        for (ask, fate) in asks.iter().zip(run(&pacer, &asks)) {
            match fate {
                Fate::Started(at) | Fate::Refused(at, _) => prop_assert!(ms(at - ask.at) <= ask.plan.pace.max_wait),
                Fate::Left => prop_assert!(ask.hangs_up_after.is_some()),
            }
        }
        prop_assert_eq!(pacer.stats().held, 0);
    }

    #[test]
    fn one_address_is_served_in_order_and_as_soon_as_its_limits_allow(
        requests in prop::collection::vec((0..800u64, 0..400u64), 1..40),
        delay in 0..900u64,
    ) {
        let mut at = 0;
        let arrive = |(gap, takes)| { at += gap; ask(delayed(verified(), 1, delay), at, takes) };
        let asks: Vec<_> = requests.into_iter().map(arrive).collect();
        let fates = run(&Pacer::new(1000), &asks);
        let mut free = 0;
        for (_, ask, start) in started(&asks, &fates) {
            prop_assert_eq!(start, free.max(ask.at));
            free = (start + delay).max(start + ask.takes + (2 * ask.takes).max(100));
        }
    }

    #[test]
    fn a_crawler_that_obeys_retry_after_is_not_held_again(takes in 0..40_000u64, delay in 0..90_000u64) {
        let bot = delayed(Holder::Claimant(Fingerprint::of("bot")), 1, delay);
        let mut asks = vec![ask(bot, 0, takes), ask(bot, takes + 1, 0)];
        if let Fate::Refused(at, refusal) = run(&Pacer::new(10), &asks)[1] {
            let told = at + refusal.retry_after.as_millis() as u64;
            asks.push(ask(bot, told - 1, 0));
            prop_assert_eq!(run(&Pacer::new(10), &asks)[2], Fate::Started(told));
        }
    }

    #[test]
    fn no_other_traffic_delays_a_verified_crawler(asks in traffic(), at in 0..20_000u64) {
        let mut asks: Vec<_> = asks.into_iter().filter(|ask| ask.plan.holder != verified()).collect();
        asks.push(ask(Plan { host: Fingerprint::of("a"), ..plan(verified(), 1) }, at, 0));
        prop_assert_eq!(run(&Pacer::new(1000), &asks).pop(), Some(Fate::Started(at)));
    }
}
