//! Serving people when the origin is full.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::thread::{self, sleep};

use parking_lot::Mutex;

use crate::support::*;

/// On the swarm's route, but answered even while the origin is frozen.
const WANTED: &str = "/article/0?n=0";

fn new_address() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(1);
    std::net::Ipv4Addr::from_bits(0xC612_0000 + COUNT.fetch_add(1, SeqCst) % 0x2_0000).to_string()
}

/// A site with one worker, whose pages take 30 ms.
struct SmallSite {
    site: Site,
    frozen: Arc<AtomicBool>,
    swarming: AtomicBool,
}

impl SmallSite {
    fn start(yaml: &str) -> Self {
        let (site, frozen) = (Site::start(yaml), Arc::new(AtomicBool::new(false)));
        let (worker, is_frozen) = (Mutex::new(()), frozen.clone());
        site.origin.route("/article", move |_| {
            let worker = worker.lock();
            sleep(ms(30));
            while is_frozen.load(SeqCst) {
                sleep(ms(10));
            }
            parking_lot::MutexGuard::unlock_fair(worker);
            Response::new(200, "<html>an article</html>")
        });
        site.origin.answer(WANTED, Response::new(200, "<html>the wanted article</html>"));
        for _ in 0..20 {
            assert_eq!(site.get("/article/1?n=1").host(&site.address.to_string()).ip("192.0.2.1").send().status, 200);
        }
        Self { site, frozen, swarming: AtomicBool::new(false) }
    }

    /// Runs `test` while a swarm that has been found out goes on.
    fn under_swarm(&self, test: impl FnOnce()) {
        struct Stop<'a>(&'a SmallSite);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.swarming.store(false, SeqCst);
                self.0.frozen.store(false, SeqCst);
            }
        }

        self.swarming.store(true, SeqCst);
        thread::scope(|scope| {
            let _stop = Stop(self);
            for _ in 0..60 {
                let (call, swarming) = (self.get("/article/2?n=2"), &self.swarming);
                scope.spawn(move || {
                    while swarming.load(SeqCst) {
                        call.clone().ip(&new_address()).try_send().ok();
                        sleep(ms(150));
                    }
                });
            }
            eventually("the overload is logged", || self.site.output().contains("overload started"));
            test();
        });
    }

    /// Stops the worker, so that no slot comes free and only the waiting page leads in.
    fn freeze(&self) {
        self.frozen.store(true, SeqCst);
        eventually("no stranger gets in", || (0..5).all(|_| self.stranger().send().status == 503));
    }

    /// With the Host that a browser sends, which is part of the route.
    fn get(&self, target: &str) -> Call {
        self.site.get(target).host(&self.site.address.to_string())
    }

    fn stranger(&self) -> Call {
        self.get(WANTED).ip(&new_address())
    }
}

#[test]
fn a_healthy_site_sets_no_cookie_and_refuses_nobody_in_a_burst() {
    let site = Site::start("");
    let burst: Vec<_> = (0..100).map(|_| site.get("/page").ip(&new_address()).work(200).spawn()).collect();
    for answer in burst.into_iter().map(Pending::answer) {
        assert_eq!((answer.status, answer.header("set-cookie")), (200, None));
    }
    assert!(!site.output().contains("overload"));
}

#[test]
fn in_a_flood_regulars_and_git_are_served_and_its_start_and_end_are_logged_once() {
    let small = SmallSite::start("");
    small.under_swarm(|| {
        for _ in 0..3 {
            let regular = small.get("/article/3?n=3").ip("192.0.2.1").send();
            assert_eq!((regular.status, regular.header("set-cookie")), (200, None));
            let git = small.get("/article/3?n=3").agent("git/2.50.0").ip(&new_address()).with("accept", "*/*");
            assert_eq!(git.send().status, 200);
        }
        assert!(small.site.metric("crawlgate_requests_total", &[("verdict", "refused"), ("reason", "overload")]) > 0.0);
    });
    eventually("the end is logged", || {
        small.get("/article/4?n=4").ip("192.0.2.1").send();
        sleep(ms(200));
        small.site.output().contains("overload ended")
    });
    assert_eq!(small.site.output().matches("overload started").count(), 1);
    assert_eq!(small.stranger().send().status, 200);
}

#[test]
fn a_stranger_gets_a_plain_waiting_page_whose_pass_works_from_any_address() {
    let small = SmallSite::start("");
    small.under_swarm(|| {
        small.freeze();
        let waiting = small.stranger().send();
        assert_eq!((waiting.status, waiting.reason()), (503, "overload"));
        assert_eq!((waiting.header("refresh"), waiting.header("retry-after")), (Some("0"), Some("1")));
        assert_eq!(waiting.header("cache-control"), Some("no-store"));
        assert!(waiting.header("content-type").unwrap().starts_with("text/html"));
        let page = waiting.text();
        assert!(page.len() < 1024 && page.contains("<h1>") && !page.contains("<script") && !page.contains("noindex"));

        let pass = waiting.header("set-cookie").unwrap().split(';').next().unwrap();
        let forged = format!("{}AAAAAAAA", &pass[..pass.len() - 8]);
        assert_eq!(small.stranger().with("cookie", forged).send().status, 503);
        assert_eq!(small.stranger().with("cookie", pass).send().status, 200);
    });
}

#[test]
fn forms_assets_and_api_calls_never_get_the_waiting_page() {
    let small = SmallSite::start("");
    small.under_swarm(|| {
        small.freeze();
        assert_eq!(small.stranger().post("comment=hello").send().status, 200);
        assert_eq!(small.stranger().with("accept", "application/json").send().status, 200);
        assert_eq!(small.stranger().with("sec-fetch-dest", "image").send().status, 200);
    });
}

#[test]
fn observe_mode_reports_an_overload_and_turns_nobody_away() {
    let small = SmallSite::start("mode: observe");
    small.under_swarm(|| {
        let stranger = small.stranger().send();
        assert_eq!((stranger.status, stranger.header("set-cookie")), (200, None));
        eventually("shedding is counted", || {
            small.site.metric("crawlgate_requests_total", &[("reason", "overload")]) > 0.0
        });
    });
}

/// The Cookie header with which the browser reached the origin by way of the waiting page.
fn cookie_after_waiting(browser: Chromium) -> Option<String> {
    let small = SmallSite::start("");
    let arrival = || small.site.origin.pages().into_iter().find(|seen| seen.header("sec-fetch-mode").is_some());
    small.under_swarm(|| {
        small.freeze();
        let _window = browser.open(&small.site.url(WANTED));
        eventually("the browser reaches the origin", || arrival().is_some());
    });
    let arrival = arrival().unwrap();
    // Only a reload asks caches to revalidate.
    assert_eq!((arrival.target.as_str(), arrival.header("cache-control")), (WANTED, Some("max-age=0")));
    arrival.header("cookie").map(str::to_owned)
}

#[test]
fn chromium_gets_through_the_waiting_page_with_its_pass() {
    assert!(cookie_after_waiting(Chromium::default()).unwrap().starts_with("crawlgate_pass="));
}

#[test]
fn chromium_gets_through_the_waiting_page_with_cookies_off() {
    assert_eq!(cookie_after_waiting(Chromium::default().without_cookies()), None);
}
