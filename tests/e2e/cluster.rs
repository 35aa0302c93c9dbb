//! Several nodes on one real Redis.

use crate::pacing::{all_served, shortest_pause};
use crate::support::*;

const CONNECTED: &str = "crawlgate_cluster_connected";

struct Pair {
    redis: Redis,
    site: Site,
    other: Gate,
}

impl Pair {
    fn start(robots: &str, config: &str) -> Self {
        let redis = Redis::start(free_address(), "");
        let config = redis.setting() + config;
        let site = Site::start(&config);
        site.origin.robots(robots);
        let pair = Self { other: site.another_node(&config), redis, site };
        pair.wait_until_connected();
        pair
    }

    fn wait_until_connected(&self) {
        self.nodes().iter().for_each(|node| node.wait_for_metric(CONNECTED, &[], 1.0));
    }

    fn nodes(&self) -> [&Gate; 2] {
        [&self.site.gate, &self.other]
    }

    /// One request to each node.
    fn statuses(&self, ip: &str) -> [u16; 2] {
        self.nodes().map(|node| node.get("/").agent(UNLISTED).ip(ip).send().status)
    }

    fn calls(&self) -> f64 {
        self.nodes().iter().map(|node| node.metric("crawlgate_cluster_calls_total", &[])).sum()
    }
}

const SLOW: &str = "User-agent: *\nCrawl-delay: 600\n";

#[test]
fn nodes_share_turns_and_pauses() {
    let pair = Pair::start("", "");
    all_served((0..6).map(|n| pair.nodes()[n % 2].get("/").agent(FLEET).ip(&format!("192.0.2.{}", n + 1)).work(100)));
    assert!(shortest_pause(&pair.site.origin) >= ms(195));
}

#[test]
fn a_busy_node_does_not_keep_the_turn_from_the_other() {
    let pair = Pair::start("", "");
    let crawl = |node: &Gate, target| node.get(target).agent(FLEET).ip("192.0.2.1");
    let busy: Vec<_> = (0..40).map(|_| crawl(&pair.site, "/busy").spawn()).collect();
    pair.site.origin.wait_for_pages(2);
    assert_eq!(crawl(&pair.other, "/other").send().status, 200);
    assert!(pair.site.origin.pages().len() < 30);
    busy.into_iter().for_each(|pending| drop(pending.answer()));
}

#[test]
fn nodes_share_crawl_delay_and_rates_and_every_key_expires() {
    let pair = Pair::start(SLOW, "rules: {match: {ip: 192.0.2.9}, crawl_delay: 0, rate: 3/h}");
    assert_eq!(pair.statuses("192.0.2.1"), [200, 429]);
    assert_eq!([pair.statuses("192.0.2.9"), pair.statuses("192.0.2.9")], [[200, 200], [200, 429]]);
    let keys: Vec<String> = pair.redis.query(redis::cmd("KEYS").arg("*"));
    assert!(
        keys.len() >= 3 && keys.iter().all(|key| pair.redis.query::<i64>(redis::cmd("PTTL").arg(key)) != -1),
        "{keys:?}"
    );
}

#[test]
fn a_passed_request_costs_two_calls_and_visitors_and_known_refusals_none() {
    let pair = Pair::start(SLOW, "rules: {match: {category: tool}, action: pace}");
    assert_eq!(pair.statuses("192.0.2.1"), [200, 429]);
    eventually("the turn has been given back", || pair.calls() == 3.0);
    for _ in 0..20 {
        assert_eq!(pair.statuses("192.0.2.1"), [429, 429]);
    }
    all_served([CHROME, CURL].map(|agent| pair.other.get("/").agent(agent)));
    assert_eq!(pair.calls(), 3.0);
}

#[test]
fn a_node_paces_alone_while_redis_stalls_says_so_once_and_rejoins() {
    let pair = Pair::start(SLOW, "");
    pair.redis.process.signal("STOP");
    assert_eq!([pair.statuses("192.0.2.1"), pair.statuses("192.0.2.1")], [[200, 200], [429, 429]]);
    pair.site.wait_for_output("paces alone");
    assert_eq!(pair.site.metric(CONNECTED, &[]), 0.0);
    pair.redis.process.signal("CONT");
    pair.wait_until_connected();
    assert_eq!(pair.statuses("192.0.2.2"), [200, 429]);
    let said = pair.site.output();
    assert!(said.matches("paces alone").count() == 1 && !said.contains(Redis::PASSWORD), "{said}");
}

#[test]
fn nodes_rejoin_a_redis_that_restarts_empty_and_keep_their_pass_secret() {
    let mut pair = Pair::start(SLOW, "");
    let secret = |redis: &Redis| redis.query::<Option<Vec<u8>>>(redis::cmd("GET").arg("crawlgate:pass-secret"));
    let before = secret(&pair.redis);
    pair.redis.process.signal("KILL");
    pair.nodes().iter().for_each(|node| node.wait_for_metric(CONNECTED, &[], 0.0));
    pair.redis = Redis::start(pair.redis.address, "");
    pair.wait_until_connected();
    assert_eq!(pair.statuses("192.0.2.1"), [200, 429]);
    assert!(before.is_some() && secret(&pair.redis) == before);
}

#[test]
fn a_node_starts_without_redis_and_joins_it_over_tls_by_a_url_from_the_environment() {
    let (setup, authority, address) = (Setup::default(), Authority::default(), free_address());
    authority.issue(&setup.folder, "redis", &["localhost"]);
    let [cert, key] = ["redis.pem", "redis.key"].map(|name| setup.folder.path(name).display().to_string());
    let mut command = crawlgate(&["run", "--config", &setup.config("cluster: {redis: '${REDIS_URL}'}")]);
    command.env("REDIS_URL", format!("rediss://:{}@localhost:{}", Redis::PASSWORD, address.port()));
    command.env("SSL_CERT_FILE", setup.folder.write("ca.pem", authority.pem()));
    let site = setup.start_command(&mut command);
    site.wait_for_output("paces alone");
    assert_eq!(site.get("/").agent(UNLISTED).ip("192.0.2.1").send().status, 200);
    let tls =
        format!("--tls-port {} --tls-cert-file {cert} --tls-key-file {key} --tls-auth-clients no", address.port());
    let _redis = Redis::start(free_address(), &tls);
    site.wait_for_metric(CONNECTED, &[], 1.0);
    assert!(!site.output().contains(Redis::PASSWORD));
}

#[test]
fn a_slow_page_keeps_its_turn_while_its_node_lives_and_no_longer() {
    let pair = Pair::start("", "pacing: {max_wait: 200ms}");
    let crawl = |node: &Gate, ip| node.get("/").agent(UNLISTED).ip(ip);
    let _stuck =
        [crawl(&pair.site, "192.0.2.1").work(55_000).begin(), crawl(&pair.other, "192.0.2.2").work(55_000).begin()];
    pair.site.origin.wait_for_pages(2);
    let third = pair.site.another_node(&(pair.redis.setting() + "pacing: {max_wait: 200ms}"));
    third.wait_for_metric(CONNECTED, &[], 1.0);
    pair.other.signal("KILL");
    assert_eq!(crawl(&third, "192.0.2.2").send().status, 429);
    eventually("the dead node's turn is free", || crawl(&third, "192.0.2.2").send().status == 200);
    std::thread::sleep(ms(1000));
    assert_eq!(crawl(&third, "192.0.2.1").send().status, 429);
}

#[test]
fn a_node_gives_the_true_retry_after_for_what_another_has_booked() {
    let pair = Pair::start(SLOW, "rules: {match: {ip: 192.0.2.2}, crawl_delay: 0}");
    pair.site.origin.answer("/busy", Response::new(503, "").with("retry-after", 50));
    for (ip, target, wait) in [("192.0.2.1", "/", 600), ("192.0.2.2", "/busy", 50)] {
        let [_, refused] = pair.nodes().map(|node| node.get(target).agent(UNLISTED).ip(ip).send());
        assert!((wait - 20..=wait).contains(&refused.header("retry-after").unwrap().parse().unwrap()), "{refused:?}");
        assert_eq!(refused.status, 429);
    }
}

#[test]
fn asking_redis_does_not_count_as_waiting() {
    let pair = Pair::start("", "pacing: {max_wait: 0, min_delay: 0, factor: 0, concurrency: 100}");
    all_served((0..10).map(|_| pair.site.get("/").agent(FLEET).ip("192.0.2.1")));
}
