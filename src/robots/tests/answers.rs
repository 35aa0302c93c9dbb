use std::io::{Read, Write};

use http::header::{CACHE_CONTROL, CONTENT_ENCODING, ETAG, HeaderName, WWW_AUTHENTICATE};

use super::*;

fn hop(status: u16, headers: &[(&str, &str)], body: &[u8], truncated: bool) -> Hop {
    let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    let fetched = Fetched { status, headers, body: body.to_vec().into(), truncated };
    Hop::read(&Site::new(Scheme::Https, "a.example"), Some(fetched))
}

fn answer(hop: Hop) -> Answer {
    match hop {
        Hop::Last(content) => content.into(),
        Hop::Redirect(redirect, _) => Answer { redirect: Some(redirect), content: Content::Elsewhere },
    }
}

fn header(reply: &Reply, name: HeaderName) -> Option<String> {
    reply.headers.iter().find(|header| header.0 == name).map(|header| header.1.to_str().unwrap().to_owned())
}

#[test]
fn every_spelling_of_a_host_is_one_site() {
    for (scheme, sent, expected) in [
        (Scheme::Http, "Example.ORG.:80", "example.org"),
        (Scheme::Http, "example.org:", "example.org"),
        (Scheme::Http, "example.org:443", "example.org:443"),
        (Scheme::Https, "example.org:0443", "example.org"),
        (Scheme::Http, "[2001:DB8::80]", "[2001:db8::80]"),
        (Scheme::Http, "[::1]:8080", "[::1]:8080"),
        (Scheme::Http, "192.0.2.80", "192.0.2.80"),
    ] {
        assert_eq!(Site::new(scheme, sent).authority(), expected);
    }
}

#[test]
fn each_status_has_its_reply() {
    for (from_origin, status, caching) in [
        (200, 200, "max-age=300"),
        (204, 200, "max-age=300"),
        (403, 403, "max-age=300"),
        (410, 410, "max-age=300"),
        (302, 503, "no-store"),
        (429, 503, "no-store"),
        (500, 503, "no-store"),
    ] {
        let edition = Edition::new(&answer(hop(from_origin, &[], b"", false)), &shutting_out(&[]));
        let reply = edition.respond(None, false);
        assert_eq!((reply.status, header(&reply, CACHE_CONTROL).unwrap().as_str()), (status, caching), "{from_origin}");
    }
}

#[test]
fn a_401_keeps_its_challenge() {
    let edition = Edition::new(&answer(hop(401, &[("www-authenticate", "Basic")], b"", false)), &shutting_out(&[]));
    assert_eq!(header(&edition.respond(None, false), WWW_AUTHENTICATE).as_deref(), Some("Basic"));
}

#[test]
fn only_a_redirect_to_a_robots_txt_is_followed() {
    for (location, next) in [
        ("http://WWW.a.example:80/robots.txt", Some((Scheme::Http, "www.a.example"))),
        ("//b.example:8443/robots.txt", Some((Scheme::Https, "b.example:8443"))),
        ("/robots.txt", Some((Scheme::Https, "a.example"))),
        ("/en/robots.txt", None),
        ("https://b.example/robots.txt?site=a", None),
        ("https://b.example", None),
        ("https://user@b.example/robots.txt", None),
        ("ftp://b.example/robots.txt", None),
        ("b.example", None),
    ] {
        let Hop::Redirect(_, found) = hop(301, &[("location", location)], b"", false) else { panic!("{location}") };
        assert_eq!(found, next.map(|(scheme, authority)| Site::new(scheme, authority)), "{location}");
    }
}

#[test]
fn html_is_known_by_its_bytes_and_not_its_label() {
    for (body, is_html) in [
        ("\u{feff}\n <!DOCTYPE HTML><title>Back soon</title>", true),
        ("<h1>Back soon</h1>", true),
        ("Error<html><body>Back soon", true),
        ("<html><pre>\nUser-agent: *\nDisallow: /\n</pre>", true),
        ("<b>Warning</b>: deprecated\nUser-agent: *\nDisallow: /x\n", false),
        ("User-agent: *\nDisallow: /x\n<html>an advert</html>", false),
        ("# nothing here, not even <html>\n", false),
        ("", false),
    ] {
        let answer = answer(hop(200, &[("content-type", "text/html")], body.as_bytes(), false));
        assert_eq!(matches!(answer.content, Content::Html { .. }), is_html, "{body}");
    }
}

#[test]
fn a_body_that_was_cut_off_loses_its_unfinished_line() {
    assert_eq!(answer(hop(200, &[], b"Disallow: /a\nDisallow: /", true)), file("Disallow: /a\n"));
}

#[test]
fn a_body_compressed_unasked_is_inflated_up_to_the_limit() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all("# a line\n".repeat(FETCH_LIMIT / 8).as_bytes()).unwrap();
    let inflated = answer(hop(200, &[("content-encoding", "gzip")], &encoder.finish().unwrap(), false));
    assert!(inflated == file("# a line\n".repeat(FETCH_LIMIT / 9)));
    assert!(answer(hop(200, &[("content-encoding", "gzip")], b"not gzip", false)).is_failure());
}

#[test]
fn a_matching_etag_gets_304() {
    let edition = Edition::new(&file("User-agent: *\n"), &shutting_out(&[]));
    let etag = header(&edition.respond(None, false), ETAG).unwrap();
    for sent in [etag.clone(), format!("W/{etag}"), format!("\"x\", {etag}"), "*".into()] {
        let reply = edition.respond(Some(sent.as_bytes()), false);
        assert_eq!((reply.status, reply.body.len(), header(&reply, ETAG)), (304, 0, Some(etag.clone())));
    }
    let changed = Edition::new(&file("User-agent: a\n"), &shutting_out(&[]));
    assert_eq!(changed.respond(Some(etag.as_bytes()), false).status, 200);
    assert_eq!(Edition::new(&missing(404), &shutting_out(&[])).respond(Some(b"*"), false).status, 404);
}

#[test]
fn the_gzipped_file_is_the_same_text_under_another_etag() {
    let text = "Disallow: /x\n".repeat(100);
    let edition = Edition::new(&file(&text), &shutting_out(&[]));
    let (plain, gzipped) = (edition.respond(None, false), edition.respond(None, true));
    let mut inflated = String::new();
    flate2::read::GzDecoder::new(&gzipped.body[..]).read_to_string(&mut inflated).unwrap();
    assert_eq!(inflated, text);
    assert_eq!([&plain, &gzipped].map(|reply| header(reply, CONTENT_ENCODING)), [None, Some("gzip".into())]);
    assert_ne!(header(&plain, ETAG), header(&gzipped, ETAG));
}
