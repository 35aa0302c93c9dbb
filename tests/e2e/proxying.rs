//! What passes between client and origin.

use std::iter::repeat_with;

use crate::support::*;

#[test]
fn method_host_and_body_arrive_untouched() {
    let site = Site::start("");
    let body: Vec<u8> = repeat_with(|| fastrand::u8(..)).take(300_000).collect();
    site.get("/upload").post(body.clone()).method("PROPFIND").host("Site.Example:8443").send();
    let seen = site.origin.last_page();
    assert_eq!((seen.method.as_str(), seen.header("host")), ("PROPFIND", Some("Site.Example:8443")));
    assert!(seen.body == body);
}

#[test]
fn targets_arrive_untouched() {
    let site = Site::start("");
    for target in ["/a/../b/./c", "//a//b", "/%7euser/%2f?q=%zz&&x=+", "/a;v=1?", "/100%", "/a?b=[1]|{2}", "/köln"] {
        assert_eq!(site.get(target).send().status, 200, "{target}");
        assert_eq!(site.origin.last_page().target, target);
    }
}

#[test]
fn status_headers_and_body_come_back_untouched() {
    let site = Site::start("");
    let mut page =
        Response::new(418, "short and stout").with("set-cookie", "a=1").with("location", "http://x.example/");
    page.headers.0.push(("set-cookie".into(), "b=2".into()));
    site.origin.answer("/", page);
    let answer = site.get("/").with("accept-encoding", "gzip").send();
    assert_eq!((answer.status, answer.text().as_str()), (418, "short and stout"));
    assert_eq!(answer.headers.all("set-cookie"), ["a=1", "b=2"]);
    assert_eq!(answer.header("location"), Some("http://x.example/"));
}

#[test]
fn a_chunked_upload_arrives_whole() {
    let site = Site::start("");
    let head = "POST / HTTP/1.1\r\nHost: site.example\r\nTransfer-Encoding: chunked\r\n\r\n";
    assert_eq!(site.raw(format!("{head}3\r\none\r\n4\r\n two\r\n0\r\n\r\n")).status, 200);
    assert_eq!(site.origin.last_page().body, b"one two");
}

#[test]
fn bodies_stream_in_both_directions_without_being_kept() {
    let site = Site::start("");
    site.get("/").send();
    let before = site.statistic("VmHWM");
    send_and_fetch_mebibytes(&site, 128);
    let grown_kib = site.statistic("VmHWM") - before;
    assert!(grown_kib < 32 * 1024, "grew by {grown_kib} KiB");
}

#[test]
fn connections_are_reused_on_both_sides() {
    let site = Site::start("threads: 1");
    site.origin.answer("/cached", Response::new(304, "").with("content-length", ""));
    let mut connection = site.connect();
    for _ in 0..5 {
        assert_eq!(site.get("/").method("HEAD").send_on(&mut connection).header("content-length"), Some("17"));
        assert_eq!(site.get("/cached").send_on(&mut connection).status, 304);
        assert_eq!(site.get("/").post("x").send_on(&mut connection).text(), "<html>page</html>");
    }
    assert!(site.origin.connections() <= 2, "{} connections", site.origin.connections());
}

#[test]
fn a_refusal_keeps_the_connection_open() {
    let site = Site::start("rules: [{match: {path: /shut}, action: block}]");
    let mut connection = site.connect();
    assert_eq!(site.get("/shut").send_on(&mut connection).status, 403);
    assert_eq!(site.get("/shut").method("HEAD").send_on(&mut connection).status, 403);
    assert_eq!(site.get("/").send_on(&mut connection).status, 200);
}

#[test]
fn the_body_of_a_refused_request_is_never_read_as_a_request() {
    let site = Site::start("rules: [{match: {path: /shut}, action: block}]");
    let mut connection = site.get("/shut").post(site.get("/inner").request.to_bytes()).begin();
    assert_eq!(connection.read_response().unwrap().status, 403);
    let _open_or_not = connection.exchange(&site.get("/next").request);
    assert!(site.origin.pages().iter().all(|page| page.target == "/next"));
}

#[test]
fn a_client_that_asks_to_close_is_closed() {
    let site = Site::start("rules: [{match: {path: /shut}, action: block}]");
    for target in ["/", "/shut", "/robots.txt"] {
        assert!(is_cut_off(&mut site.get(target).with("connection", "close").begin()), "{target}");
    }
}

#[test]
fn each_site_has_its_own_origin() {
    let other = Origin::start();
    other.answer("/", Response::plain("other"));
    let site = Site::start(&format!("sites: [{{hosts: [a.example, '*.b.example'], origin: '{}'}}]", other.url()));
    for host in ["a.example", "A.Example:8080", "a.example.", "www.b.example"] {
        assert_eq!(site.get("/").host(host).send().text(), "other", "{host}");
    }
    for host in ["www.a.example", "notb.example", "[::1]:80"] {
        assert_eq!(site.get("/").host(host).send().text(), "<html>page</html>", "{host}");
    }
}

#[test]
fn a_trusted_peers_forwarding_headers_are_extended() {
    let site = Site::start("");
    site.get("/").ip("192.0.2.1").and("x-forwarded-for", "192.0.2.2").with("x-forwarded-proto", "https").send();
    let seen = site.origin.last_page();
    assert_eq!(seen.headers.all("x-forwarded-for").join(", "), "192.0.2.1, 192.0.2.2, 127.0.0.1");
    assert_eq!(seen.headers.all("x-forwarded-proto"), ["https"]);
}

#[test]
fn an_untrusted_peers_forwarding_headers_are_replaced() {
    let site = Site::start("trusted_proxies: []");
    site.get("/").ip("192.0.2.1").and("x-forwarded-for", "192.0.2.2").with("x-forwarded-proto", "https").send();
    let seen = site.origin.last_page();
    assert_eq!(seen.headers.all("x-forwarded-for"), ["127.0.0.1"]);
    assert_eq!(seen.headers.all("x-forwarded-proto"), ["http"]);
}

#[test]
fn the_connection_header_cannot_remove_the_proxys_headers() {
    let site = Site::start("");
    let answer = site.get("/").with("connection", "crawlgate-category, x-private").with("x-private", 1).send();
    let seen = site.origin.last_page();
    assert_eq!(
        (answer.status, seen.header("crawlgate-category"), seen.header("x-private")),
        (200, Some("browser"), None)
    );

    site.get("/").with("connection", "x-forwarded-for, x-forwarded-proto, host").send();
    for seen in site.origin.pages() {
        assert_eq!((seen.header("x-forwarded-for"), seen.header("host")), (Some("127.0.0.1"), Some(HOST)));
    }
}

#[test]
fn malformed_requests_get_400() {
    let site = Site::start("");
    for request in [
        "nonsense\r\n\r\n",
        "GET / HTTP/1.1\r\n\r\n",
        "GET /a b HTTP/1.1\r\nHost: a.example\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: a.example\r\nno colon\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: a.example\r\nHost: b.example\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: a.example/path\r\n\r\n",
        "POST / HTTP/1.1\r\nHost: a.example\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        "POST / HTTP/1.1\r\nHost: a.example\r\nContent-Length: -1\r\n\r\n",
    ] {
        assert_eq!(site.raw(request).status, 400, "{request:?}");
    }
    assert!(site.origin.pages().is_empty());
}

#[test]
fn targets_that_are_no_path_get_400() {
    let site = Site::start("");
    for target in ["admin", "admin/", "../admin", "?admin", "site.example:80", "%2fadmin"] {
        assert_eq!(site.get(target).send().status, 400, "{target}");
    }
    assert!(site.origin.pages().is_empty());
}

#[test]
fn no_spelling_of_a_path_slips_past_a_rule() {
    let site = Site::start("rules: [{match: {path: /admin}, action: block}]");
    for target in [
        "http://site.example/admin",
        "HTTP://site.example//admin",
        "//admin",
        "/./admin",
        "/a/%2E%2e/admin",
        "/%61dmin",
    ] {
        assert_eq!(site.get(target).send().status, 403, "{target}");
    }
    assert!(site.origin.pages().is_empty());
}

#[test]
fn an_absolute_target_cannot_borrow_another_sites_rules() {
    let site = Site::start("sites: [{hosts: shut.example, rules: [{match: {path: /}, action: block}]}]");
    assert_eq!(site.get("http://site.example/page").send().status, 200);
    assert!(matches!(site.get("http://shut.example/").host(HOST).send().status, 400 | 403));
    assert_eq!(site.origin.pages().len(), 1);
}

#[test]
fn options_for_the_whole_server_is_passed_on() {
    let site = Site::start("");
    assert_eq!(site.get("*").method("OPTIONS").send().status, 200);
    assert_eq!(site.origin.last_page().target, "*");
}

#[test]
fn connect_opens_no_tunnel() {
    let site = Site::start("");
    let target = site.origin.address().to_string();
    assert!(matches!(site.get(&target).method("CONNECT").host(&target).send().status, 400 | 405));
    assert!(site.origin.pages().is_empty());
}

#[test]
fn the_public_listener_has_no_admin_pages() {
    let site = Site::start("");
    for target in ["/metrics", "/healthz", "/api/status"] {
        assert_eq!(site.get(target).send().text(), "<html>page</html>");
    }
}
