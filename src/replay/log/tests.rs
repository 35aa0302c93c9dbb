use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// 2 January 2027, 10:00:00 UTC.
const TEN: Moment = Moment::from_secs(1_798_884_000);
const REST: &str = r#"[02/Jan/2027:10:00:00 +0000] "GET /a?b HTTP/1.1" 200 512 "-" "Bot/1.0""#;

#[track_caller]
fn read(line: &str) -> Entry<'_> {
    Parser::default().parse(line.as_bytes()).expect(line)
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn plain() -> Entry<'static> {
    Entry {
        arrived: TEN,
        coarse: true,
        peer: [192, 0, 2, 1].into(),
        forwarded: Text::default(),
        host: Text::default(),
        target: b"/a?b".into(),
        method: Method::Get,
        user_agent: Some(b"Bot/1.0".into()),
        authorized: false,
        status: 200,
        bytes: 512,
        took: None,
        reached_origin: true,
        finding: None,
    }
}

#[test]
fn the_client_and_the_virtual_host_are_found_before_the_time() {
    for (start, host) in [
        ("192.0.2.1 - -", ""),
        ("192.0.2.1 -", ""),
        ("192.0.2.1:4711 - Ada Lovelace", ""),
        ("192.0.2.1 - \"\"", ""),
        ("example.org 192.0.2.1 - -", "example.org"),
        ("198.51.100.1:443 192.0.2.1 - -", "198.51.100.1:443"),
        ("Jan  2 10:00:00 web nginx[12]: 192.0.2.1 - -", ""),
    ] {
        assert_eq!(read(&format!("{start} {REST}")), Entry { host: host.as_bytes().into(), ..plain() }, "{start}");
    }
    assert_eq!(read(&format!("2001:db8::1 - - {REST}")).peer.to_string(), "2001:db8::1");
}

#[test]
fn clients_logged_by_name_stay_apart_and_in_doubt() {
    let [one, other] = ["a.example", "b.example"].map(|name| read(&format!("{name} - - {REST}")).peer);
    let [one, other] = [one, other].map(crate::identity::Client::at);
    assert!(one.network() != other.network() && one.doubt.is_some());
}

#[test]
fn a_trailing_time_is_read_in_each_servers_unit() {
    for (tail, took, early) in [
        ("0.250", Some(250), 250),
        ("\"-\" 0.250 0.240", Some(250), 250),
        ("rt=0.250 uct=\"0.001\"", Some(250), 250),
        ("431 0.250 [app-80] [] 10.0.0.5:80 512 0.249 200 9f86d0", Some(250), 250),
        ("250000", Some(250), 0),
        ("0/250000", Some(250), 0),
        ("431 900 250000", Some(250), 0),
        ("77 \"a@docker -> b@docker\" \"http://10.0.0.5:80\" 250ms", Some(250), 0),
        ("431 900", None, 0),
        ("- TLSv1.3 1798884000.123", None, 0),
    ] {
        let expected = Entry { took: took.map(ms), arrived: TEN.earlier_by(ms(early)), ..plain() };
        assert_eq!(read(&format!("192.0.2.1 - - {REST} {tail}")), expected, "{tail}");
    }
}

#[test]
fn forwarded_addresses_are_kept_unless_the_server_has_used_them() {
    let forwarded = |line: String| String::from_utf8(read(&line).forwarded.into()).unwrap();
    assert_eq!(forwarded(format!("10.0.0.1 - - {REST} \"192.0.2.1, 10.0.0.2\"")), "192.0.2.1, 10.0.0.2");
    assert_eq!(forwarded(format!("192.0.2.1, 10.0.0.1 - - {REST}")), "192.0.2.1");
    assert_eq!(forwarded(format!("192.0.2.1 - - {REST} \"192.0.2.1\"")), "");
}

#[test]
fn times_are_read_in_any_zone_and_precision() {
    for (time, after, coarse) in [
        ("02/Jan/2027:04:30:00 -0530", 0, true),
        ("02/Jan/2027:10:00:00.250 +0000", 250, false),
        ("2027-01-02T11:00:00+01:00", 0, true),
    ] {
        let line = format!("192.0.2.1 - - {}", REST.replace("02/Jan/2027:10:00:00 +0000", time));
        assert_eq!(read(&line), Entry { arrived: TEN + ms(after), coarse, ..plain() });
    }
}

#[test]
fn escapes_are_undone() {
    for written in [r#"a\x22b\x22\x5Cc \xC3\xA9"#, r#"a\"b\"\\c \xc3\xa9"#, r#"a"b"\c é"#] {
        let line = format!("192.0.2.1 - - {}", REST.replace("Bot/1.0", written));
        assert_eq!(read(&line).user_agent.unwrap(), r#"a"b"\c é"#.as_bytes(), "{written}");
    }
}

#[test]
fn odd_requests_still_count() {
    for (request, host, target) in [
        ("GET http://example.org?b HTTP/1.1", "example.org", "/?b"),
        ("GET /a b", "", "/a b"),
        ("OPTIONS * HTTP/1.0", "", ""),
        (r"\x16\x03\x01", "", ""),
        ("", "", ""),
    ] {
        let line = format!("192.0.2.1 - - {}", REST.replace("GET /a?b HTTP/1.1", request));
        assert_eq!((&*read(&line).host, &*read(&line).target), (host.as_bytes(), target.as_bytes()), "{request}");
    }
    let common = read(r#"192.0.2.1 - - [02/Jan/2027:10:00:00 +0000] "GET /a?b HTTP/1.1" - -"#);
    assert_eq!(common, Entry { user_agent: None, status: 0, bytes: 0, ..plain() });
}

const CADDY: &str = r#"{"ts":1798884000.25,"logger":"http.log.access.log0","request":{"remote_ip":"10.0.0.1",
    "client_ip":"192.0.2.1","method":"GET","host":"example.org","uri":"/a\u003fb",
    "headers":{"User-Agent":["Bot/1.0"],"X-Forwarded-For":["192.0.2.1"]}},"duration":0.25,"size":512,"status":200}"#;
const TRAEFIK: &str = r#"{"ClientAddr":"10.0.0.1:4711","ClientHost":"192.0.2.1","DownstreamContentSize":512,
    "DownstreamStatus":200,"Duration":260000000,"OriginDuration":250000000,"RequestHost":"example.org",
    "RequestMethod":"GET","RequestPath":"/a?b","StartUTC":"2027-01-02T10:00:00.000Z","request_User-Agent":"Bot/1.0",
    "time":"2027-01-02T10:00:01Z"}"#;
const OWN: &str = r#"{"time":"2027-01-02T10:00:00.000Z","client":"192.0.2.1","method":"GET","host":"example.org",
    "target":"/a?b","status":200,"bytes":512,"duration":3.25,"held":3.0,"origin_time":0.25,"verdict":"held",
    "user_agent":"Bot/1.0"}"#;

#[test]
fn the_json_formats_give_the_same_entry() {
    let expected = Entry { coarse: false, host: b"example.org".into(), took: Some(ms(250)), ..plain() };
    let worded = CADDY.replace("1798884000.25", "\"2027-01-02T10:00:00.25Z\"").replace("0.25,", "\"250ms\",");
    for line in [CADDY, &worded, &CADDY.replace("1798884000.25", "1798884000250"), TRAEFIK, OWN] {
        assert_eq!(read(line), expected, "{line}");
    }
}

#[test]
fn other_lines_are_unreadable() {
    let whole = format!("192.0.2.1 - - {REST}");
    for line in [
        &whole[..whole.len() - 1],
        &whole.replace("02/Jan", "32/Jan"),
        &whole.replace("200", "OK"),
        r#"2027-01-02T10:00:00Z stdout F [2027-01-02T10:00:00.310Z] "GET / HTTP/2" 204 - 154 0 "10.0.0.1" "Bot/1.0""#,
        &CADDY.replace("http.log.access", "http.log.error"),
        r#"{"level":"info","time":"2027-01-02T10:00:00Z","msg":"starting"}"#,
        r#"2027/01/02 10:00:00 [error] 7#7: "/a" is not found"#,
    ] {
        assert_eq!(Parser::default().parse(line.as_bytes()), None, "{line}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_line_gives_a_path_or_nothing(
        sample in 0..4usize,
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..30usize, r#"[\]\["\\ ,=/.:x9é-]{0,3}"#), 1..4),
    ) {
        let combined = format!("a.example 192.0.2.1, 10.0.0.1 - - {REST} \"192.0.2.9\" rt=0.25");
        let mut line = [&combined, CADDY, TRAEFIK, OWN][sample].as_bytes().to_vec();
        for (at, length, text) in damage {
            let at = at.index(line.len());
            line.splice(at..line.len().min(at + length), text.bytes());
        }
        let entry = Parser::default().parse(&line);
        prop_assert!(entry.is_none_or(|entry| matches!(*entry.target, [] | [b'/', ..])));
    }
}
