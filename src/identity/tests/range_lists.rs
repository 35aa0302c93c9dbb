use super::*;

pub const FORMATS: &[&str] = &[
    r#"{"creationTime": "2026-01-01", "prefixes": [{"ipv4Prefix": "192.0.2.0/28"}, {"ipv6Prefix": "2001:db8::/48"}]}"#,
    r#"{"ips": [{"ip_address": "192.0.2.1"}, {"ip_address": "2001:db8::1"}]}"#,
    r#"{"version": 3, "checks": {"prefixes_ipv4": ["192.0.2.0/28"], "prefixes_ipv6": ["2001:db8::/48"]}}"#,
    r#"{"7": {"ip": "192.0.2.1", "ipv6": "2001:db8::1", "title": "Lyon"}}"#,
    "\u{feff} [\"192.0.2.1\", \"2001:db8::\\/48\"]",
    "\u{feff}# ours\r\n192.0.2.0/28 # Lyon\r\n\r\n  2001:DB8::/48",
    "192.0.2.0/28,FR,,Lyon,\n2001:db8::/48,FR,,Lyon,\n",
    r#"<html>203.0.113.1 <code>[{&quot;ipv4Prefix&quot;: &quot;192.0.2.1&quot;}, {"ip_prefix":"2001:db8::/48"}]</code>"#,
    "<!doctype html><script>v = 203.0.113.1</script><li>192.0.2.*<li>198.51.100.7, and 2001:db8::1.</li>",
];

#[test]
fn every_published_format_is_read() {
    for text in FORMATS {
        let list = RangeList::parse(text.as_bytes(), None).unwrap();
        let holds = ["192.0.2.1", "2001:db8::1", "203.0.113.1"].map(|address| list.ranges.contains(ip(address)));
        assert_eq!(holds, [true, true, false], "{text}");
    }
}

#[test]
fn what_cannot_be_a_crawlers_list_is_refused() {
    let half_the_internet: String = (0..128).map(|first| format!("{first}.0.0.0/8\n")).collect();
    for text in [
        "",
        r#"{"prefixes": []}"#,
        r#"{"prefixes": [{"ipv4Prefix": "192.0.2.0/28"}, {"ipv4Pre"#,
        r#"{"error": "blocked", "ip": "192.0.2.1"}"#,
        "<html><h1>Access denied</h1><p>Your address: <b>192.0.2.1</b></p>",
        r#"{"error": {"code": 429, "client_ip": "198.51.100.7"}}"#,
        r#"{"errors": [{"ip": "198.51.100.7"}]}"#,
        r#"{"status": 429, "detail": {"ip": "198.51.100.7"}}"#,
        "198.51.100.7 is blocked. Try again later.",
        "198.51.100.7, slow down",
        "0.0.0.0-255.255.255.255",
        "Too many requests from 192.0.2.1",
        "Forbidden\nYour address is\n192.0.2.1",
        "192.0.2.0/28\n0.0.0.0/0",
        "::/0",
        "::ffff:0.0.0.0/96",
        &half_the_internet,
        &"[".repeat(100_000),
    ] {
        assert!(RangeList::parse(text.as_bytes(), None).is_err(), "{text}");
    }
}

#[test]
fn a_list_may_shrink_but_a_web_page_does_not_replace_it() {
    let list = RangeList::parse(b"192.0.2.1\n192.0.2.2\n192.0.2.3", None).unwrap();
    assert_eq!(RangeList::parse(b"192.0.2.1", Some(&list)).unwrap().entries, 1);
    let page = b"<p>203.0.113.1 203.0.113.2 203.0.113.3</p>";
    assert!(RangeList::parse(page, None).unwrap().from_prose);
    assert!(RangeList::parse(page, Some(&list)).is_err());
}

#[test]
fn a_mistyped_line_in_the_sites_own_file_is_named() {
    let error = range_list::parse_file(b"192.0.2.1\r\n\r\n192.0.2.300\r\n").unwrap_err();
    assert!(error.starts_with("line 3 "), "{error}");
}

#[test]
fn a_list_convicts_only_if_all_of_it_was_read() {
    let listings = |text: &str| {
        let list = RangeList::parse(text.as_bytes(), None).unwrap();
        ["192.0.2.50", "203.0.113.1"].map(|address| Listing::in_list(&list, Default::default(), ip(address)))
    };
    for text in [
        "198.51.100.0/24\n192.0.2.1-192.0.2.50",
        "198.51.100.0/24\n192.0.2.1 - 192.0.2.50",
        "198.51.100.0/24\n192.0.2.0/24\u{a0}",
        "198.51.100.0/24;192.0.2.0/24",
        "; ours\n192.0.2.0/24 - Lyon ; FR-69",
        r#"{"ipv4": "192.0.2.0/24", "ipv6": ["2001:db8::/48"], "errors": [], "at": "2026-01-01T10:00:00.5"}"#,
    ] {
        assert_eq!(listings(text), [Listing::Listed, Listing::Absent], "{text}");
    }
    for text in [
        "192.0.2.0/24\n198.51.100.*",
        "192.0.2.0/24 198.51.100.1-9",
        "192.0.2.0/24\n203.0.113.1 is blocked",
        r#"["192.0.2.0/24", "198.51.100.0/33"]"#,
        r#"{"ip": "203.0.113.1", "ranges": ["192.0.2.0/24"]}"#,
    ] {
        assert_eq!(listings(text), [Listing::Listed, Listing::Unknown], "{text}");
    }
}
