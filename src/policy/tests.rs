use std::path::Path;
use std::time::Duration;

use super::*;
use crate::config::Config;
use crate::fingerprint::Fingerprint;
use crate::identity::{Client, Doubt, Trust};
use crate::pacing::{Holder, Lanes, Plan};
use crate::robots::Robots;

const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
const GOOGLEBOT: &str = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";
const FETCHER: &str = "ChatGPT-User/1.0";

#[derive(Clone, Copy)]
struct Case<'a> {
    config: &'a str,
    robots: &'a str,
    agent: &'a str,
    trust: Trust,
    ip: &'a str,
    doubt: Option<Doubt>,
    target: &'a str,
}

const CASE: Case = Case {
    config: "",
    robots: "",
    agent: GOOGLEBOT,
    trust: Trust::Verified,
    ip: "192.0.2.1",
    doubt: None,
    target: "/",
};

fn config(yaml: &str) -> Config {
    Config::from_text(&format!("origin: http://127.0.0.1:1\n{yaml}"), Path::new("test.yaml")).unwrap()
}

impl Case<'_> {
    fn course(self) -> Course {
        let config = config(self.config);
        let agent = config.catalogue.identify(self.agent.as_bytes(), false);
        let facts = Facts {
            client: &Client { ip: self.ip.parse().unwrap(), doubt: self.doubt },
            agent: &agent,
            trust: agent.name().map(|_| self.trust),
            user_agent: self.agent.as_bytes(),
            host: Fingerprint::of("example.org"),
            target: self.target.as_bytes(),
        };
        let (site, _) = config.sites.find("example.org").unwrap();
        site.screen(&facts).decide(&facts, Some(&Robots::parse(self.robots.as_bytes()))).course
    }

    #[track_caller]
    fn plan(self) -> Plan {
        let Course::Pace(plan) = self.course() else { panic!("not paced: {:?}", self.course()) };
        plan
    }

    #[track_caller]
    fn delay(self) -> u64 {
        self.plan().crawl_delay.as_secs()
    }
}

#[test]
fn only_a_written_action_touches_browsers_and_tools() {
    for agent in [BROWSER, "curl/8.5.0", ""] {
        let case = Case { agent, robots: "User-agent: *\nDisallow: /\nCrawl-delay: 9", ..CASE };
        assert_eq!(Case { config: "rules: {match: {}, crawl_delay: 5s, rate: 1/h}", ..case }.course(), Course::Pass);
        let plan = Case { config: "rules: {match: {}, action: pace}", ..case }.plan();
        assert_eq!((plan.holder, plan.crawl_delay), (Holder::Address, Duration::ZERO));
    }
}

#[test]
fn the_first_rule_to_set_a_key_wins_and_the_first_action_ends_the_search() {
    let config = "
rules:
  - {match: {path: /}, crawl_delay: 3s, factor: 3}
  - {match: {crawler: googlebot}, action: pace, crawl_delay: 4s, factor: 4, concurrency: 4}
  - {match: {}, action: pace, max_wait: 5s}
sites: {hosts: example.org, pacing: {min_delay: 1s}, rules: {match: {category: search}, crawl_delay: 2s}}";
    let plan = Case { config, ..CASE }.plan();
    assert_eq!((plan.crawl_delay.as_secs(), plan.pace.factor, plan.pace.concurrency), (2, 3.0, 4));
    assert_eq!((plan.pace.min_delay.as_secs(), plan.pace.max_wait.as_secs()), (1, 10));
}

#[test]
fn every_condition_of_a_rule_must_hold() {
    let config = "rules:
  - action: block
    match: {user_agent: [nobody, GOOGLE.com], crawler: Googlebot, category: search, trust: verified,
            ip: [192.0.2.0/28, '2001:db8::/32'], path: [/a*.pdf$, /b]}";
    let case = Case { config, target: "/a/b.pdf", ..CASE };
    for case in [case, Case { ip: "2001:db8::1", target: "//b/c", ..case }] {
        assert_eq!(case.course(), Course::Block(Reason::Rule));
    }
    let misses = [
        Case { agent: "Googlebot/2.1", ..case },
        Case { trust: Trust::Unverified, ..case },
        Case { ip: "192.0.2.16", ..case },
        Case { target: "/a.pdf?x", ..case },
    ];
    assert!(misses.iter().all(|case| matches!(case.course(), Course::Pace(_))));
}

#[test]
fn each_condition_alone_finds_its_rule() {
    for condition in ["user_agent: bot/2", "crawler: GOOGLEBOT", "ip: 192.0.2.9/24", "path: '*'", "trust: verified"] {
        let config =
            &format!("rules: [{{match: {{path: /x}}, action: allow}}, {{match: {{{condition}}}, action: block}}]");
        assert_eq!(Case { config, ..CASE }.course(), Course::Block(Reason::Rule), "{condition}");
    }
}

#[test]
fn only_allow_or_a_rule_on_impostors_lifts_their_403() {
    let course = |config| Case { config, trust: Trust::Impostor, ..CASE }.course();
    assert_eq!(course(""), Course::Block(Reason::Impostor));
    assert_eq!(course("rules: {match: {crawler: Googlebot}, action: pace}"), Course::Block(Reason::Impostor));
    assert_eq!(course("rules: {match: {path: /}, action: allow}"), Course::Exempt);
    let pardoned = course("rules: {match: {trust: impostor}, crawl_delay: 1m}");
    assert!(matches!(pardoned, Course::Pace(Plan { holder: Holder::Claimant(_), lanes: Lanes::Normal, .. })));
}

#[test]
fn a_search_engine_that_paces_itself_is_bound_only_by_its_own_crawl_delay() {
    let case = Case { robots: "User-agent: *\nCrawl-delay: 60", ..CASE };
    let behind_proxy = Case { trust: Trust::Unverified, doubt: Some(Doubt::UndeclaredProxy), ..case };
    for case in [case, behind_proxy] {
        assert_eq!((case.delay(), case.plan().lanes), (0, Lanes::Wide));
    }
    assert_eq!(Case { robots: "User-agent: Googlebot\nCrawl-delay: 7", ..case }.delay(), 7);
    let private = Case { doubt: Some(Doubt::PrivateAddress), ..behind_proxy };
    for case in [private, Case { config: "pacing: {strict: true}", ..case }, Case { agent: "bingbot/2.0", ..case }] {
        assert_eq!((case.delay(), case.plan().lanes), (60, Lanes::Normal));
    }
}

#[test]
fn the_files_crawl_delay_is_at_most_max_delay() {
    assert_eq!(Case { agent: "bingbot/2.0", robots: "User-agent: *\nCrawl-delay: 86400", ..CASE }.delay(), 3600);
}

#[test]
fn a_fetcher_is_bound_only_where_it_is_named() {
    let case = Case { agent: FETCHER, robots: "User-agent: *\nDisallow: /\nCrawl-delay: 60", ..CASE };
    assert_eq!(Case { config: "rules: {match: {path: /}, crawl_delay: 5s}", ..case }.course(), Course::Pass);
    assert_eq!(Case { config: "rules: {match: {category: user-fetch}, crawl_delay: 5s}", ..case }.delay(), 5);
    let plan = Case { robots: "User-agent: ChatGPT-User\nCrawl-delay: 2", ..case }.plan();
    assert_eq!((plan.crawl_delay.as_secs(), plan.lanes), (2, Lanes::Unlimited));
}

#[test]
fn software_that_many_people_run_has_a_budget_for_each_address() {
    let case = Case { agent: "Screaming Frog SEO Spider/20.0", trust: Trust::Unverified, ..CASE };
    assert_eq!(case.plan().holder, Holder::Address);
}

#[test]
fn a_host_finds_its_own_site_then_the_longest_wildcard_then_the_default() {
    let config =
        config("sites: [{hosts: '*.example.org'}, {hosts: '*.b.example.org'}, {hosts: [A.b.Example.org., '[::1]']}]");
    let find = |authority| config.sites.find(&host_name(authority)).map(|(site, listed)| (&*site.label, listed));
    assert_eq!(find("a.B.example.org.:8443"), Some(("a.b.example.org", true)));
    assert_eq!(find("[::1]:80"), Some(("a.b.example.org", true)));
    assert_eq!(find("x.y.b.example.org"), Some(("*.b.example.org", false)));
    assert_eq!(find("b.example.org"), Some(("*.example.org", false)));
    for other in ["example.org", "badexample.org", ""] {
        assert_eq!(find(other), Some(("default", false)));
    }
}
