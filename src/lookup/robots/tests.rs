use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;

use super::admission::{BURST, UNLISTED_SEATS};
use super::*;
use crate::clock;
use crate::robots::{Reader, RequestPath};

const TTL: Duration = Duration::from_secs(3600);
const CLOSED: &str = "User-agent: *\nDisallow: /\n";
const OPT_OUT: &str = "User-agent: SurveyBot_IgnoreIP\nDisallow: /\n";
const ADDRESS: &str = "192.0.2.1";

/// Answers by `scheme://authority`, and with 404 for the rest.
#[derive(Default)]
struct Origin {
    /// A status, and a body or the Location of a redirect.
    answers: Mutex<HashMap<String, (u16, String)>>,
    asked: Mutex<Vec<String>>,
    /// A fetch waits while a test holds this.
    stall: tokio::sync::Mutex<()>,
}

#[async_trait]
impl Source for Origin {
    async fn fetch(&self, scheme: Scheme, authority: &str, _limit: usize) -> Option<Fetched> {
        let site = format!("{}://{authority}", scheme.as_str());
        self.asked.lock().push(site.clone());
        drop(self.stall.lock().await);
        let (status, text) = self.answers.lock().get(&site).cloned().unwrap_or((404, String::new()));
        let location = (status == 301).then(|| (http::header::LOCATION, text.parse().unwrap()));
        Some(Fetched { status, headers: location.into_iter().collect(), body: text.into(), truncated: false })
    }

    fn id(&self) -> u64 {
        1
    }

    fn own_address(&self) -> Option<String> {
        Some(ADDRESS.to_owned())
    }
}

struct Scene {
    store: Store,
    origin: Arc<Origin>,
    source: Arc<dyn Source>,
    settings: Arc<Settings>,
}

impl Scene {
    fn new() -> Self {
        let origin = Arc::new(Origin::default());
        let settings = Arc::new(Settings { ttl: TTL, file: None, disallow: vec![], sitemaps: vec![] });
        Self { store: Store::new(), source: origin.clone(), origin, settings }
    }

    fn answer(&self, host: &str, status: u16, text: &str) {
        self.origin.answers.lock().insert(format!("http://{host}"), (status, text.to_owned()));
    }

    fn ask<'a>(&'a self, authority: &'a str) -> Ask<'a> {
        let listed = authority.starts_with("listed");
        Ask { scheme: Scheme::Http, authority, listed, settings: &self.settings, source: &self.source }
    }

    async fn get(&self, host: &str) -> Arc<Edition> {
        self.store.get(&self.ask(host)).await
    }

    async fn status(&self, host: &str) -> u16 {
        self.get(host).await.respond(None, false).status
    }

    async fn opted_out(&self, host: &str) -> bool {
        self.store.opted_out(&self.ask(host), &*self.get(host).await).await
    }

    async fn flood(&self, hosts: impl Iterator<Item = String>) {
        for host in hosts {
            self.get(&host).await;
        }
    }

    fn fetches(&self) -> usize {
        self.origin.asked.lock().len()
    }
}

fn refuses(edition: &Edition, token: &str) -> bool {
    !edition.rules().check(&Reader { tokens: &[token], bound_by_wildcard: true }, &RequestPath::new(b"/")).allowed
}

async fn eventually(holds: impl AsyncFn() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(20), wait).await.expect("it never came to hold");
}

#[test]
fn askers_on_many_runtimes_share_one_fetch() {
    let scene = Scene::new();
    scene.answer("a.example", 200, CLOSED);
    std::thread::scope(|threads| {
        for host in ["a.example", "A.EXAMPLE", "a.example.", "a.example:80"] {
            let scene = &scene;
            threads.spawn(move || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
                let editions = runtime.block_on(join_all((0..20).map(|_| scene.get(host))));
                assert!(editions.iter().all(|edition| refuses(edition, "bot")));
            });
        }
    });
    assert_eq!(*scene.origin.asked.lock(), ["http://a.example"]);
}

#[tokio::test]
async fn each_scheme_and_port_has_its_own_copy_and_equal_files_are_compiled_once() {
    let scene = Scene::new();
    let https = Ask { scheme: Scheme::Https, ..scene.ask("a.example") };
    let editions = [scene.get("a.example").await, scene.get("a.example:81").await, scene.store.get(&https).await];
    assert_eq!(*scene.origin.asked.lock(), ["http://a.example", "http://a.example:81", "https://a.example"]);
    assert!(editions.iter().all(|edition| Arc::ptr_eq(edition, &editions[0])));
}

#[tokio::test]
async fn the_first_fetch_outlives_an_asker_that_hangs_up() {
    let scene = Scene::new();
    let stall = scene.origin.stall.lock().await;
    assert!(tokio::time::timeout(Duration::from_millis(5), scene.get("a.example")).await.is_err());
    drop(stall);
    eventually(async || scene.store.cached(&scene.ask("a.example"), clock::now()).is_some()).await;
    assert_eq!(scene.fetches(), 1);
}

#[tokio::test]
async fn a_stale_copy_serves_while_one_refresh_runs() {
    let scene = Scene::new();
    assert_eq!(scene.status("a.example").await, 404);
    scene.answer("a.example", 200, CLOSED);
    let stall = scene.origin.stall.lock().await;
    for _ in 0..10 {
        assert!(!refuses(&scene.store.cached(&scene.ask("a.example"), clock::now() + TTL).unwrap(), "bot"));
        tokio::task::yield_now().await;
    }
    drop(stall);
    eventually(async || scene.status("a.example").await == 200).await;
    assert_eq!(scene.fetches(), 2);
}

#[tokio::test]
async fn a_reloads_additions_hold_at_once_on_the_last_good_copy() {
    let mut scene = Scene::new();
    scene.answer("a.example", 200, "User-agent: old\nDisallow: /\n");
    scene.get("a.example").await;
    scene.answer("a.example", 503, "");
    scene.settings = Arc::new(Settings { disallow: vec!["new".into()], ..(*scene.settings).clone() });
    scene.store.reloaded();
    let enforces_both = |edition: Arc<Edition>| refuses(&edition, "old") && refuses(&edition, "new");
    assert!(enforces_both(scene.get("a.example").await));
    eventually(async || scene.store.snapshot(clock::now())[0].failing).await;
    assert!(enforces_both(scene.store.snapshot(clock::now())[0].edition.clone()));
    assert_eq!((scene.store.stats().fetches.file, scene.store.stats().fetches.failed), (1, 1));
}

#[tokio::test]
async fn a_failed_fetch_is_retried_unasked() {
    let mut scene = Scene::new();
    scene.settings = Arc::new(Settings { ttl: Duration::from_secs(1), ..(*scene.settings).clone() });
    scene.answer("a.example", 500, "");
    assert_eq!(scene.status("a.example").await, 503);
    scene.answer("a.example", 200, CLOSED);
    eventually(async || scene.store.snapshot(clock::now())[0].status == 200).await;
}

#[tokio::test]
async fn redirects_are_followed_for_five_hops_and_loops_end_at_once() {
    let scene = Scene::new();
    for hops in 1..=6 {
        scene.answer(&format!("h{hops}"), 301, &format!("http://h{}/robots.txt", hops - 1));
    }
    scene.answer("h0", 200, CLOSED);
    assert!(refuses(&*scene.get("h5").await, "bot") && !refuses(&*scene.get("h6").await, "bot"));
    assert_eq!((scene.status("h5").await, scene.fetches()), (301, 12));
    scene.answer("loop", 301, "/robots.txt");
    assert_eq!((scene.status("loop").await, scene.fetches()), (301, 13));
}

#[tokio::test]
async fn a_configured_file_needs_no_origin() {
    let mut scene = Scene::new();
    scene.settings = Arc::new(Settings { file: Some(CLOSED.into()), ..(*scene.settings).clone() });
    assert!(refuses(&scene.store.cached(&scene.ask("a.example"), clock::now()).unwrap(), "bot"));
    assert_eq!((scene.status("b.example").await, scene.fetches()), (200, 0));
}

#[tokio::test]
async fn invented_hosts_and_ports_share_a_budget_and_cost_real_hosts_nothing() {
    let scene = Scene::new();
    assert_eq!(scene.status("real.example").await, 404);
    let start = clock::now();
    scene.flood((0..2000).flat_map(|n| [format!("x{n}.example"), format!("listed.example:{}", 1000 + n)])).await;
    let earned = 20 * (clock::now().since(start).as_secs() as usize + 1);
    assert!(scene.fetches() <= UNLISTED_SEATS + 4 + BURST.get() as usize + earned, "{}", scene.fetches());

    assert_eq!(scene.status("listed.example").await, 404);
    scene.get("late.example").await;
    assert_eq!(scene.status("late.example").await, 404, "a host that is asked for again has another budget");

    scene.answer("real.example", 200, CLOSED);
    scene.store.reloaded();
    scene.flood((0..2000).map(|n| format!("x{n}.example"))).await;
    assert_eq!(scene.status("real.example").await, 404);
    eventually(async || scene.status("real.example").await == 200).await;
}

#[tokio::test]
async fn large_files_of_invented_hosts_evict_only_each_other() {
    let scene = Scene::new();
    scene.flood((0..UNLISTED_SEATS).map(|n| format!("real{n}.example"))).await;
    let large = "#".repeat(2_000_000);
    (0..30).for_each(|n| scene.answer(&format!("x{n}.example"), 200, &large));
    scene.flood((0..30).map(|n| format!("x{n}.example"))).await;
    assert!(scene.store.stats().bytes < 25 << 20, "{:?}", scene.store.stats());
    let copies = scene.store.snapshot(clock::now());
    assert_eq!(copies.iter().filter(|copy| copy.authority.starts_with("real")).count(), UNLISTED_SEATS);
}

#[tokio::test]
async fn the_survey_opt_out_needs_a_host_and_the_address_to_name_it() {
    for (at_host, at_address, expected) in
        [(OPT_OUT, OPT_OUT, true), (OPT_OUT, CLOSED, false), (CLOSED, OPT_OUT, false), (OPT_OUT, "", false)]
    {
        let scene = Scene::new();
        scene.answer("a.example", 200, at_host);
        scene.answer(ADDRESS, 200, at_address);
        scene.get(ADDRESS).await;
        assert_eq!([scene.opted_out("a.example").await, scene.opted_out("b.example").await], [expected; 2]);
    }
}

#[tokio::test]
async fn the_survey_opt_out_ends_when_its_host_withdraws_it() {
    let scene = Scene::new();
    scene.answer("a.example", 200, OPT_OUT);
    scene.answer(ADDRESS, 200, OPT_OUT);
    scene.get("a.example").await;
    assert!(scene.opted_out("b.example").await);
    scene.answer("a.example", 200, "");
    scene.store.reloaded();
    eventually(async || !scene.opted_out("b.example").await).await;
}
