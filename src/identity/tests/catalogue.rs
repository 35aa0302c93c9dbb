use std::collections::HashSet;

use super::*;

#[test]
fn built_in_names_are_unique() {
    let mut names = HashSet::new();
    for crawler in BUILT_IN.crawlers() {
        assert!(names.insert(crawler.name.to_lowercase()), "{}", crawler.name);
    }
}

#[test]
fn nothing_that_any_cloud_customer_can_get_is_a_proof() {
    for crawler in BUILT_IN.crawlers() {
        for name in ["1.bc.googleusercontent.com", "1.gae.googleusercontent.com", "ec2-1.compute.amazonaws.com"] {
            assert!(!crawler.proofs.domains().any(|domain| domain.covers(name)), "{}", crawler.name);
        }
        for list in &crawler.proofs.lists {
            assert!(list.url.starts_with("https://") && !list.url.ends_with("user-triggered-fetchers.json"));
        }
    }
}

#[test]
fn only_search_crawlers_pace_themselves() {
    let paces_itself = |name| BUILT_IN.named(name).unwrap().paces_itself;
    assert!(["googlebot", "YandexBot", "Applebot"].into_iter().all(paces_itself));
    assert!(!["GoogleOther", "YandexDirect", "bingbot"].into_iter().any(paces_itself));
}

#[test]
fn an_entry_changes_only_the_keys_that_it_gives() {
    let catalogue = catalogue("[{name: APPLEBOT, category: ai-search, ranges: ranges.txt}]");
    let crawler = catalogue.named("Applebot").unwrap();
    assert_eq!(reading(&catalogue, "Applebot/0.1"), "ai-search Applebot");
    assert_eq!(crawler.robots_tokens, ["Applebot", "Googlebot"]);
    assert!(crawler.proofs.fixed.contains(ip("192.0.2.15")) && crawler.proofs.lists.is_empty());
    assert_eq!(crawler.proofs.dns.len(), 1);
    assert_eq!(catalogue.crawlers().count(), BUILT_IN.crawlers().count());
}

#[test]
fn a_name_alone_is_a_whole_entry() {
    let catalogue = catalogue("[{name: Fern}]");
    assert_eq!(reading(&catalogue, "fern/1.0"), "other Fern");
    assert_eq!(catalogue.named("fern").unwrap().robots_tokens, ["Fern"]);
}

#[test]
fn a_written_user_agent_is_a_plain_substring_and_wins_a_tie() {
    let catalogue = catalogue("[{name: Mine, user_agent: [ernwal, gptbot], category: seo}]");
    assert_eq!(reading(&catalogue, "Fernwalker/1.0"), "seo Mine");
    assert_eq!(reading(&catalogue, "GPTBot/1.0"), "seo Mine");
}

#[test]
fn an_entry_can_declare_a_bot_a_tool() {
    assert_eq!(reading(&catalogue("[{name: DeployBot, category: tool}]"), "DeployBot/1.0"), "tool");
}

#[test]
fn a_bad_entry_is_refused_with_its_cause() {
    for (yaml, cause) in [
        ("[{category: seo}]", "missing field `name`"),
        ("[{name: A}, {name: a}]", "entry 1: `a` is listed twice"),
        ("[{name: \"A\\nB\"}]", "one line of text"),
        ("[{name: Bücher}]", "ASCII"),
        ("[{name: A, user_agent: ''}]", "one line of text"),
        ("[{name: A, dns: 'https://a.example'}]", "not a domain"),
        ("[{name: A, dns: 'a*.com'}]", "anyone can register"),
        ("[{name: A, ranges: 192.0.2.0/33}]", "not an address"),
        ("[{name: A, ranges: '2001:db8::/129'}]", "not an address"),
        ("[{name: A, ranges: 'ftp://a.example/list'}]", "not an http"),
        ("[{name: A}, {name: B, ranges: gone.txt}]", "entry 1: cannot use the range file gone.txt: no such file"),
        ("[{name: A, signature_agent: 'http://a.example'}]", "not an https"),
        ("[{name: A, agent: a}]", "unknown field"),
    ] {
        let error = try_catalogue(yaml).unwrap_err();
        assert!(error.contains(cause), "{yaml}: {error}");
    }
}

#[test]
fn a_key_proves_its_operators_crawlers_and_no_others() {
    let signer = |directory: &str, user_agent: &str| {
        let claimed = BUILT_IN.identify(user_agent.as_bytes(), false);
        BUILT_IN.signer(&directory.parse().unwrap(), &claimed).map(|crawler| crawler.name.clone())
    };
    assert_eq!(signer("https://chatgpt.com", CHROME).unwrap(), "ChatGPT agent");
    assert_eq!(signer("https://ChatGPT.com:443/", "ChatGPT-User/1.0").unwrap(), "ChatGPT-User");
    assert_eq!(signer("https://chatgpt.com", "Googlebot/2.1").unwrap(), "ChatGPT agent");
    assert_eq!(signer("https://ibou.io", "Barkrowler/0.9").unwrap(), "Barkrowler");
    assert_eq!(signer("https://chatgpt.com/uploads/keys.json", CHROME), None);
}

#[test]
fn a_name_alone_does_not_match_the_start_of_a_longer_word() {
    assert_eq!(reading(&catalogue("[{name: Apple}, {name: Moz}]"), CHROME), "browser");
}

#[test]
fn slurp_reads_the_group_under_its_whole_name() {
    let file = crate::robots::Robots::parse(b"User-agent: Yahoo! Slurp\nDisallow: /");
    let tokens = Vec::from_iter(BUILT_IN.named("Yahoo! Slurp").unwrap().robots_tokens.iter().map(String::as_str));
    let reader = crate::robots::Reader { tokens: &tokens, bound_by_wildcard: true };
    assert!(!file.check(&reader, &crate::robots::RequestPath::new(b"/")).allowed);
}
