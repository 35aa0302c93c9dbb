use std::time::Duration;

use DnsAnswer::*;
use Listing::*;
use Trust::*;

use super::*;

#[test]
fn only_a_definite_miss_of_a_documented_check_convicts() {
    for (name, address, listing, dns, expected) in [
        ("Googlebot", "192.0.2.1", Listed, Denied, Verified),
        ("Googlebot", "192.0.2.1", Absent, Confirmed, Verified),
        ("Googlebot", "192.0.2.1", Unknown, Denied, Impostor),
        ("Googlebot", "192.0.2.1", Absent, Failed, Unverified),
        ("Googlebot", "192.0.2.1", Absent, OverBudget, Unverified),
        ("Googlebot", "10.0.0.1", Absent, Denied, Unverified),
        ("GPTBot", "192.0.2.1", Absent, NotAsked, Impostor),
        ("GPTBot", "192.0.2.1", Unknown, NotAsked, Unverified),
        ("GPTBot", "10.0.0.1", Absent, NotAsked, Unverified),
        ("Amazonbot", "192.0.2.1", Absent, Confirmed, Verified),
        ("Amazonbot", "192.0.2.1", Absent, Denied, Impostor),
        ("Amazonbot", "192.0.2.1", Absent, Failed, Unverified),
        ("Amazonbot", "192.0.2.1", Unknown, Denied, Unverified),
        ("Baiduspider", "192.0.2.1", Unknown, Denied, Unverified),
        ("MJ12bot", "192.0.2.1", Unknown, Denied, Unverified),
        ("CCBot", "192.0.2.1", Unknown, Denied, Impostor),
        ("CCBot", "2001:db8::1", Absent, Denied, Unverified),
        ("Claude-User", "192.0.2.1", Absent, NotAsked, Unverified),
        ("Twitterbot", "192.0.2.1", Absent, Denied, Unverified),
        ("SurveyBot", "192.0.2.1", Unknown, NotAsked, Unverified),
    ] {
        let finding = Finding::weigh(BUILT_IN.named(name).unwrap(), &Client::at(ip(address)), listing, dns);
        assert_eq!(finding.trust, expected, "{name} at {address}, {listing:?}, {dns:?}: {}", finding.evidence);
    }
}

#[test]
fn a_stale_list_verifies_but_convicts_nobody() {
    let list = RangeList::parse(b"192.0.2.0/28", None).unwrap();
    let after = |hours: u64, address| Listing::in_list(&list, Duration::from_secs(hours * 3600), ip(address));
    assert_eq!([after(48, "192.0.2.99"), after(49, "192.0.2.99"), after(999, "192.0.2.1")], [Absent, Unknown, Listed]);
}

#[test]
fn ranges_convict_only_when_they_are_official_and_all_at_hand() {
    let catalogue = catalogue("[{name: Fern, ranges: [192.0.2.0/28, 'https://a.example/', 'https://b.example/']}]");
    let listing = |name, missing: &str| {
        let consult = |list: &ListUrl| if list.url == missing { Unknown } else { Absent };
        Listing::of(&catalogue.named(name).unwrap().proofs, ip("192.0.2.99"), consult)
    };
    assert_eq!(listing("Fern", ""), Absent);
    assert_eq!(listing("Fern", "https://b.example/"), Unknown);
    assert_eq!(listing("meta-externalagent", ""), Unknown);
}

#[test]
fn offline_only_fixed_ranges_count() {
    let catalogue = catalogue("[{name: GPTBot, ranges: 192.0.2.0/28}, {name: bingbot, ranges: 192.0.2.0/28}]");
    let trust = |name, address| offline_trust(catalogue.named(name).unwrap(), &Client::at(ip(address)));
    assert_eq!([trust("GPTBot", "192.0.2.1"), trust("GPTBot", "192.0.2.99")], [Verified, Impostor]);
    assert_eq!([trust("bingbot", "192.0.2.99"), trust("ClaudeBot", "192.0.2.99")], [Unverified; 2]);
}

#[test]
fn a_domain_covers_whole_labels() {
    let covers = |domain: &str, name| Domain::try_from(domain.to_owned()).unwrap().covers(name);
    assert!(covers(".Example.com.", "a.b.example.com") && covers("example.com", "example.com"));
    assert!(!covers("example.com", "badexample.com") && !covers("example.com", "example.com.test"));
    assert!(!covers("a.example.com", "example.com"));
    assert!(covers("proxy-*.example.com", "proxy-1-2.example.com"));
    assert!(!covers("proxy-*.example.com", "proxy-1.users.example.com"));
}
