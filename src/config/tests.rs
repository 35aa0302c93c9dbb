use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const EXAMPLE: &str = include_str!("../../conf/crawlgate.yaml");

fn load(yaml: &str) -> Result<Config, String> {
    Config::from_text(yaml, Path::new("/etc/gate/site.yaml")).map_err(|error| error.to_string())
}

fn with_origin(yaml: &str) -> Result<Config, String> {
    load(&format!("origin: http://127.0.0.1:3000\n{yaml}"))
}

#[test]
fn origin_alone_is_a_complete_file() {
    let config = load(include_str!("../../conf/minimal.yaml")).unwrap();
    assert_eq!(config.listeners[0].address.to_string(), "0.0.0.0:8080");
    assert_eq!(config.admin.unwrap().to_string(), "127.0.0.1:9810");
    assert_eq!(config.sites.all()[0].pace, crate::pacing::Pace::default());
}

#[test]
fn the_commented_example_shows_the_defaults() {
    let (example, minimal) = (load(EXAMPLE).unwrap(), with_origin("").unwrap());
    let settings = |config: &Config| {
        let Config { listeners, admin, origin_timeout, client_ip_header, access_log, file, .. } = config;
        let site = &config.sites.all()[0];
        let site = (site.mode, site.pace, &site.robots, site.surge, site.rules.len());
        format!("{:?}", (listeners, admin, origin_timeout, client_ip_header, access_log, &file.verify, site))
    };
    assert_eq!(settings(&example), settings(&minimal));
}

#[test]
fn the_settings_that_the_example_comments_out_are_valid_and_cover_every_key() {
    let text: String = EXAMPLE.lines().map(|line| format!("{}\n", line.replacen("#- ", "", 1))).collect();
    file::File::parse(&text).unwrap();
    let schema = schemars::schema_for!(file::File).to_value();
    let objects = schema["$defs"].as_object().unwrap().values().chain([&schema]);
    let keys = objects.filter_map(|object| object["properties"].as_object()).flat_map(|keys| keys.keys());
    let missing: Vec<_> = keys.filter(|key| !text.contains(&format!("{key}:"))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn the_shipped_schema_is_the_one_that_the_types_give() {
    let shipped: serde_json::Value = serde_json::from_str(include_str!("../../conf/crawlgate.schema.json")).unwrap();
    let current = schemars::schema_for!(file::File).to_value();
    assert!(shipped == current, "run `crawlgate schema > conf/crawlgate.schema.json`");
}

#[test]
fn an_error_gives_the_file_the_line_and_the_fix() {
    for (bad, line, fix) in [
        ("pacing:\n  max_wiat: 5s", 3, "did you mean `max_wait`?"),
        ("pacing:\n  max_wait: soon", 3, "500ms"),
        ("pacing:\n  max_wait: 1e99", 3, "500ms"),
        ("pacing:\n  factor: .nan", 3, "0 or more"),
        ("pacing:\n  concurrency: 0", 3, "from 1"),
        ("pacing:\n  min_delay: 2h", 3, "max_delay"),
        ("origin_timeout: 0", 2, "10s"),
        ("mode: obsrve", 2, "`observe`"),
        ("listen: 8080", 2, "0.0.0.0:8080"),
        ("listen:\n  - {address: '0.0.0.0:443', tsl: true}", 3, "tls"),
        ("listen: {address: '0.0.0.0:443', tls: true}", 2, "certificates"),
        ("listen: {address: '0.0.0.0:80', proxy_protocol: true}", 2, "trusted_proxies"),
        ("trusted_proxies:\n  - 10.0.0.0/8\n  - 10.0.0.0/33", 4, "10.0.0.0/33"),
        ("robots:\n  disallow: ai_training", 3, "`ai-training`"),
        ("robots:\n  disallow: Yandex (other robots)", 3, "shares the robots.txt name `Yandex`"),
        ("robots:\n  disallow: /private", 3, "crawlgate crawlers"),
        ("robots:\n  file: missing.txt", 3, "/etc/gate/missing.txt"),
        ("robots:\n  sitemaps: /map.xml", 3, "https://"),
        ("rules:\n  - match: {path: admin}\n    action: block", 3, "start it with /"),
        ("rules:\n  - match: {ip: []}\n    action: block", 3, "empty"),
        ("rules:\n  - match:\n    action: block", 3, "{}"),
        ("rules:\n  - match: {path: /a}", 3, "action"),
        ("rules:\n  - match: {category: ai-trainng}\n    action: block", 3, "`ai-training`"),
        ("rules:\n  - match: {path: /a}\n    rate: 0/h", 4, "100/h"),
        ("sites:\n  - hosts: https://example.org", 3, "no scheme"),
        ("sites:\n  - hosts: a.example\n  - hosts: A.example", 4, "another site"),
        ("sites:\n  - hosts: a.example\n    origin: http://app/blog", 4, "path"),
        ("sites:\n  - hosts: a.example\n    origin: localhost:3000", 4, "http://"),
        ("sites:\n  - hosts: a.example\n    origin: http://app:99999", 4, "http://"),
        ("sites:\n  - hosts: *.example.org", 3, "quotes"),
        ("listen: [::]:8080", 2, "quotes"),
        ("listen: [0.0.0.0:80, 0.0.0.0:80]", 2, "twice"),
        ("surge: false", 2, "enabled: false"),
        ("pacing: {max_wait: [1]}", 2, "single value"),
        ("max_wait: 5s", 2, "under `pacing`"),
        ("crawlers:\n  - name: OneBot\n  - {name: TwoBot, ranges: gone.txt}", 4, "gone.txt"),
        ("cluster: {redis: 'redis://:${CRAWLGATE_UNSET}@db'}", 2, "CRAWLGATE_UNSET is not set"),
        ("origin: http://other", 2, "origin"),
        ("admin_token: ${CRAWLGATE_UNSET}", 2, "CRAWLGATE_UNSET is not set"),
    ] {
        let error = with_origin(bad).err().unwrap_or_else(|| panic!("accepted: {bad}"));
        assert!(error.starts_with(&format!("/etc/gate/site.yaml:{line}: ")) && error.contains(fix), "{bad}\n{error}");
    }
    assert!(load("# nothing yet\n").err().unwrap().contains("`origin` is missing"));
}

#[test]
fn problems_that_need_the_whole_file_are_reported_together() {
    let error = with_origin("robots: {file: none.txt}\nrules: [{match: {}}]").err().unwrap();
    assert!(error.contains("site.yaml:2") && error.contains("site.yaml:3"), "{error}");
}

#[test]
fn an_error_never_repeats_a_password() {
    for bad in [
        "cluster: {redis: 'http://:hunter2@db'}",
        "cluster: 'redis://:hunter2@db'",
        "cluster: {redis://:hunter2@db}",
        "surge:\n  secrt: hunter2",
        "surge: {secrt:hunter2}",
        "crawlers: [{name: A, category: sea, ranges: 'https://a.example/?key=hunter2'}]",
        "crawlers: [{name: A, ranges: 'ftp://a.example/?key=hunter2'}]",
        "cluster: {rdis: 'redis://:hunter2@db'}",
    ] {
        let error = with_origin(bad).err().unwrap();
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_file_as_people_save_it_reads_the_same() {
    let config = load(
        "\u{feff}---\r\n\r\norigin: HTTP://LocalHost:3000/  \r\nmode: Observe\r\npacing:\r\n  max_wait: 5M\r\n  min_delay: 0.5\r\nrules:\r\nrobots:\r\n",
    );
    let config = config.unwrap();
    let site = &config.sites.all()[0];
    assert_eq!(
        (config.origins[0].to_string(), site.mode),
        ("http://localhost:3000".into(), crate::policy::Mode::Observe)
    );
    assert_eq!((site.pace.max_wait, site.pace.min_delay), (Duration::from_secs(300), Duration::from_millis(500)));
}

#[test]
fn relative_paths_start_at_the_files_folder() {
    let config = load("origin: unix:app.sock\nlisten: unix:gate.sock\naccess_log: logs/access.log").unwrap();
    assert_eq!(config.origins, [OriginUrl::Unix("/etc/gate/app.sock".into())]);
    assert_eq!(config.listeners[0].address, Address::Unix("/etc/gate/gate.sock".into()));
    assert_eq!(config.access_log, LogTarget::File("/etc/gate/logs/access.log".into()));
}

#[test]
fn shutting_out_a_crawler_leaves_the_group_that_it_falls_back_to_alone() {
    let config = with_origin("robots: {disallow: [applebot, HomeMadeBot, Baiduspider-render]}").unwrap();
    assert_eq!(config.sites.all()[0].robots.disallow, ["Applebot", "HomeMadeBot", "Baiduspider-render"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_is_read_or_refused_by_name(place in any::<prop::sample::Index>(), length in 0..20usize, junk in "[ -~\n\té]{0,6}") {
        let mut text = EXAMPLE.replace("#- ", "").lines().map(|line| line.split('#').next().unwrap()).collect::<Vec<_>>().join("\n");
        let start = place.index(text.len() - 20);
        text.replace_range(start..start + length, &junk);
        prop_assert!(load(&text).err().is_none_or(|error| error.starts_with("/etc/gate/site.yaml")));
    }
}
