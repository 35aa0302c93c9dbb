//! One gate, driven request by request.

use std::task::{Poll, Waker};
use std::time::Duration;

use crawlgate::moment::Moment;
use crawlgate::surge::{Answer, Entry, Gate, Grant, Kind, Place, Refusal, Request};

struct Bench {
    gate: Gate,
    now: Moment,
    strangers: u64,
}

fn page(visitor: u64) -> Request<'static> {
    let (kind, host, target) = (Kind::Page, "site.example", b"/article/1");
    Request { kind, host, target, cohort: 0, visitor, pass: None, enforce: true, exempt: false }
}

impl Bench {
    fn new() -> Self {
        Self { gate: Gate::new(|_| {}), now: Moment::from_secs(1_800_000_000), strangers: 1000 }
    }

    /// A gate whose origin has slowed down under a swarm, and then stopped answering.
    fn overloaded() -> Self {
        let mut bench = Self::new();
        for _ in 0..50 {
            let grant = bench.granted(page(1));
            bench.now += Duration::from_millis(50);
            bench.answer(grant, Duration::from_millis(50));
        }
        let mut at_origin = std::collections::VecDeque::new();
        while !bench.gate.is_overloaded() {
            for _ in 0..20 {
                let stranger = bench.stranger();
                if let Entry::Granted(grant) = bench.gate.arrive(&stranger, bench.now) {
                    at_origin.push_back((grant, bench.now));
                }
            }
            bench.now += Duration::from_millis(50);
            let (grant, sent) = at_origin.pop_front().expect("an overload is found");
            bench.answer(grant, bench.now.since(sent));
        }
        bench
    }

    fn stranger(&mut self) -> Request<'static> {
        self.strangers += 1;
        page(self.strangers)
    }

    #[track_caller]
    fn granted(&self, request: Request) -> Grant {
        match self.gate.arrive(&request, self.now) {
            Entry::Granted(grant) => grant,
            entry => panic!("{entry:?}"),
        }
    }

    fn answer(&self, grant: Grant, took: Duration) {
        self.gate.finish(grant, Some(Answer { status: Some(200), took }), self.now);
    }

    fn poll(&self, place: &Place) -> Poll<Result<Grant, Refusal>> {
        self.gate.poll(place, Waker::noop(), self.now)
    }

    /// Waits a request out, while the swarm goes on.
    fn outcome(&mut self, request: Request) -> Result<Grant, Refusal> {
        match self.gate.arrive(&request, self.now) {
            Entry::Granted(grant) => Ok(grant),
            Entry::Refused(refusal) => Err(refusal),
            Entry::Queued(place) => loop {
                if let Poll::Ready(outcome) = self.poll(&place) {
                    return outcome;
                }
                self.now += Gate::POLL_EVERY;
                for _ in 0..20 {
                    let stranger = self.stranger();
                    self.gate.arrive(&stranger, self.now);
                }
            },
        }
    }
}

#[test]
fn a_hundred_requests_at_once_from_one_visitor_all_go_at_once() {
    let bench = Bench::new();
    let grants: Vec<_> = (0..100).map(|_| bench.granted(page(1))).collect();
    assert_eq!(bench.gate.stats(bench.now).in_flight as usize, grants.len());
}

#[test]
fn a_burst_of_strangers_at_an_unknown_origin_is_let_through_as_soon_as_it_ends() {
    let mut bench = Bench::new();
    let arrive = |_| {
        let stranger = bench.stranger();
        bench.gate.arrive(&stranger, bench.now)
    };
    let entries: Vec<_> = (0..300).map(arrive).collect();
    for _ in 0..5 {
        bench.now += Gate::POLL_EVERY;
        bench.gate.stats(bench.now);
    }
    assert_eq!(bench.gate.stats(bench.now).in_flight as usize, entries.len());
}

#[test]
fn a_benchmark_on_a_fast_origin_is_never_refused_even_when_the_proxy_stalls() {
    let mut bench = Bench::new();
    let mut places = Vec::new();
    for round in 0..1500 {
        let mut grants = Vec::new();
        places.retain(|place| bench.poll(place).map(|outcome| grants.push(outcome.unwrap())).is_pending());
        while grants.len() + places.len() < 64 {
            let stranger = bench.stranger();
            match bench.gate.arrive(&stranger, bench.now) {
                Entry::Granted(grant) => grants.push(grant),
                Entry::Queued(place) => places.push(place),
                Entry::Refused(refusal) => panic!("{refusal:?}"),
            }
        }
        let took = Duration::from_micros(if round % 300 < 295 { 25 * grants.len() as u64 } else { 200_000 });
        bench.now += took;
        grants.into_iter().for_each(|grant| bench.answer(grant, took));
    }
    assert_eq!(bench.gate.stats(bench.now).overloads, 0);
}

#[test]
fn an_upload_is_no_load_until_it_has_been_sent() {
    let bench = Bench::new();
    let in_flight = || bench.gate.stats(bench.now).in_flight;
    let (mut sent, mut abandoned) = (bench.granted(page(1)), bench.granted(page(2)));
    bench.gate.uploading(&mut sent);
    bench.gate.uploading(&mut abandoned);
    assert_eq!(in_flight(), 0);
    bench.gate.sent(&mut sent, bench.now);
    bench.gate.finish(abandoned, None, bench.now);
    assert_eq!(in_flight(), 1);
    bench.answer(sent, Duration::ZERO);
    assert_eq!(in_flight(), 0);
}

#[test]
fn coming_back_gets_a_stranger_in_with_or_without_its_pass() {
    let mut bench = Bench::overloaded();
    assert_eq!(bench.outcome(page(2)).unwrap_err().come_back_in, Duration::ZERO);
    assert!(bench.outcome(page(2)).is_ok());
    assert!(bench.outcome(Request { pass: Some(7), ..page(3) }).is_ok());
}

#[test]
fn the_waiting_page_backs_off() {
    let mut bench = Bench::overloaded();
    while bench.outcome(Request { pass: Some(bench.strangers), ..page(0) }).is_ok() {
        bench.strangers += 1;
    }
    let delays: Vec<_> = (0..7).map(|_| bench.outcome(page(2)).unwrap_err().come_back_in.as_secs()).collect();
    assert_eq!(delays, [0, 2, 4, 8, 16, 30, 30]);
}

#[test]
fn an_exempt_request_goes_however_full_the_origin_is() {
    let mut bench = Bench::overloaded();
    let before = bench.gate.stats(bench.now).in_flight;
    for _ in 0..100 {
        let stranger = bench.stranger();
        let _grant = bench.granted(Request { exempt: true, ..stranger });
    }
    assert_eq!(bench.gate.stats(bench.now).in_flight, before + 100);
}

#[test]
fn a_crawler_gets_no_reserve_and_is_refused_after_ten_seconds() {
    let mut bench = Bench::overloaded();
    let start = bench.now;
    assert_eq!(bench.outcome(Request { kind: Kind::Crawler, cohort: 9, ..page(1) }).unwrap_err().kind, Kind::Crawler);
    assert_eq!(bench.now.since(start), Duration::from_secs(10));
}

#[test]
fn tables_and_the_queue_stay_bounded() {
    let mut bench = Bench::overloaded();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..40_000 {
        let target: String = (0..10).map(|_| rng.lowercase()).collect();
        let (kind, target, cohort) = (Kind::Service, target.as_bytes(), rng.u64(..10_000));
        let request = Request { kind, target, cohort, ..bench.stranger() };
        bench.gate.arrive(&request, bench.now);
    }
    let stats = bench.gate.stats(bench.now);
    assert_eq!(stats.queued, 8192);
    assert!(stats.routes <= 2048 && stats.visitors <= 2 * 16_384 && stats.flows <= 8 * 2048, "{stats:?}");
}

#[test]
fn the_costliest_routes_come_first() {
    let bench = Bench::new();
    for (target, milliseconds) in [("/wiki/A", 10), ("/diff/1?from=2", 300), ("/wiki/B", 10), ("/about", 1)] {
        let grant = bench.granted(Request { target: target.as_bytes(), ..page(1) });
        bench.answer(grant, Duration::from_millis(milliseconds));
    }
    let routes = bench.gate.costliest_routes(2);
    let summary: Vec<_> = routes.iter().map(|cost| (cost.route.as_str(), cost.requests)).collect();
    assert_eq!(summary, [("site.example/diff/*?from", 1), ("site.example/wiki/*", 2)]);
    assert!(routes[0].unloaded.abs_diff(Duration::from_millis(300)) < Duration::from_millis(1));
}
