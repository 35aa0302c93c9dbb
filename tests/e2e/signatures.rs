//! Web Bot Auth, against a key directory on loopback.

#[path = "../../src/identity/tests/signer.rs"]
mod signer;

use crawlgate::clock;
use signer::Signer;

use crate::identity::config;
use crate::support::*;

const KEYS: &str = "/.well-known/http-message-signatures-directory";

struct Scene {
    site: Site,
    directory: Origin,
}

impl Scene {
    /// The directory serves the key with seed 1, unless `answer` says otherwise.
    fn start(entry: &str, answer: Option<Response>) -> Self {
        let directory = Origin::start();
        directory.answer("/", key_set(1));
        directory.answer(KEYS, answer.unwrap_or_else(|| key_set(1)));
        let site = Site::start(&config(&format!("crawlers: [{{{entry}, signature_agent: '{}'}}]", directory.url())));
        Self { site, directory }
    }

    fn signed(&self, seed: u8) -> Call {
        self.signed_as(self.directory.url(), seed, clock::wall().as_secs())
    }

    fn signed_as(&self, url: &str, seed: u8, created: u64) -> Call {
        let (signer, agent) = (Signer::new(seed), format!("\"{url}\""));
        let components = [("\"@authority\"", HOST), ("\"@path\"", "/page"), ("\"signature-agent\"", &agent)];
        let headers = signer.sign(&agent, &components, &signer.parameters(created, created + 300));
        headers.into_iter().fold(self.site.get("/page").ip("192.0.2.1"), |call, (name, value)| call.with(name, value))
    }

    /// What the origin is told.
    #[track_caller]
    fn taken_for(&self, call: Call) -> String {
        assert_eq!(call.send().status, 200);
        let page = self.site.origin.last_page();
        let told = ["category", "crawler", "trust"].map(|name| page.header(&format!("crawlgate-{name}")));
        told.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

fn key_set(seed: u8) -> Response {
    Response::plain(format!(r#"{{"keys": [{}]}}"#, Signer::new(seed).jwk())).with("cache-control", "no-store")
}

#[test]
fn a_signature_identifies_an_agent_that_looks_like_a_browser() {
    let scene = Scene::start("name: ChatGPT agent", None);
    for _ in 0..3 {
        assert_eq!(scene.taken_for(scene.signed(1)), "user-fetch, ChatGPT agent, verified");
    }
    assert_eq!(scene.directory.pages().len(), 1);
}

#[test]
fn a_signature_clears_an_address_that_is_not_in_the_ranges() {
    let scene = Scene::start("name: GPTBot, ranges: 203.0.113.0/24", None);
    assert_eq!(scene.taken_for(scene.signed(1).agent(GPTBOT)), "ai-training, GPTBot, verified");
    assert_eq!(scene.signed(2).agent(GPTBOT).send().reason(), "impostor");
}

#[test]
fn a_key_does_not_vouch_for_another_operators_name() {
    let scene = Scene::start("name: Fern, category: seo", None);
    assert_eq!(scene.taken_for(scene.signed(1).agent(GOOGLEBOT)), "seo, Fern, verified");
}

#[test]
fn a_bad_signature_proves_nothing_and_blocks_nobody() {
    let scene = Scene::start("name: MarigoldBot", None);
    let expired = scene.signed_as(scene.directory.url(), 1, clock::wall().as_secs() - 301);
    for call in
        [scene.signed(2), expired, scene.signed(1).host("other.example"), scene.signed(1).with("signature", "(")]
    {
        assert_eq!(scene.taken_for(call.clone()), "browser");
        assert_eq!(scene.taken_for(call.agent(UNLISTED)), "other, MarigoldBot, unverified");
    }
}

#[test]
fn keys_are_fetched_only_from_known_directories() {
    let scene = Scene::start("name: Fern", None);
    let stranger = Origin::start();
    stranger.answer("/", key_set(1));
    for url in [stranger.url(), &format!("{}/uploads/keys.json", scene.directory.url())] {
        assert_eq!(scene.taken_for(scene.signed_as(url, 1, clock::wall().as_secs())), "browser");
    }
    assert_eq!(stranger.connections(), 0);
    assert!(scene.directory.pages().iter().all(|page| page.target == KEYS));
}

#[test]
fn a_directory_that_redirects_is_not_followed() {
    let scene = Scene::start("name: Fern", Some(Response::new(302, "").with("location", "/elsewhere")));
    assert_eq!(scene.taken_for(scene.signed(1)), "browser");
    assert!(scene.directory.pages().iter().all(|page| page.target == KEYS));
}

#[test]
fn a_failed_fetch_keeps_the_keys_and_a_good_one_replaces_them() {
    let scene = Scene::start("name: Fern", None);
    assert_eq!(scene.taken_for(scene.signed(1)), "other, Fern, verified");

    scene.directory.answer(KEYS, Response::new(500, ""));
    scene.site.signal("HUP");
    scene.site.wait_for_output("the last good copy stays");
    assert_eq!(scene.taken_for(scene.signed(1)), "other, Fern, verified");

    scene.directory.answer(KEYS, key_set(2));
    scene.site.signal("HUP");
    eventually("the new key is in use", || scene.taken_for(scene.signed(2)) == "other, Fern, verified");
    assert_eq!(scene.taken_for(scene.signed(1)), "browser");
}
