//! HTTP versions, tunnels and streams.

use std::thread::sleep;

use crate::support::*;

const CHUNKED: &str = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\non\r\n1\r\ne\r\n0\r\n\r\n";

#[test]
fn http2_cookies_are_joined_and_its_authority_becomes_the_host() {
    let site = SecureSite::start("");
    let call = site.get("/a?b").host("site.example:8443").and("cookie", "a=1").and("cookie", "b=2");
    assert_eq!(site.http2().send(&call).status, 200);
    let seen = site.origin.last_page();
    assert_eq!(seen.headers.all("cookie"), ["a=1; b=2"]);
    assert_eq!((seen.target.as_str(), seen.header("host")), ("/a?b", Some("site.example:8443")));
    assert_eq!(seen.header("x-forwarded-proto"), Some("https"));
}

#[test]
fn http2_authority_chooses_the_site() {
    let site = SecureSite::start("sites: [{hosts: shut.example, rules: [{match: {path: /}, action: block}]}]");
    let client = site.http2();
    assert_eq!([HOST, "shut.example"].map(|host| client.send(&site.get("/").host(host)).status), [200, 403]);
}

#[test]
fn http2_carries_bodies_of_unknown_length() {
    let site = SecureSite::start("");
    site.origin.route("/echo", |request| Response::plain(request.body.clone()));
    site.origin.take_over("/chunked", |_, connection| connection.write(CHUNKED));
    let (client, body) = (site.http2(), vec![b'x'; 200_000]);
    assert!(client.send(&site.get("/echo").post(body.clone()).with("content-length", "")).body == body);
    assert_eq!(client.send(&site.get("/chunked")).text(), "one");
}

#[test]
fn http2_head_answers_from_the_proxy_have_no_body() {
    let site = SecureSite::start("rules: [{match: {path: /shut}, action: block}]");
    site.origin.robots("User-agent: *\nDisallow:\n");
    let client = site.http2();
    for (target, status) in [("/shut", 403), ("/robots.txt", 200)] {
        let answer = client.send(&site.get(target).method("HEAD"));
        assert_eq!((answer.status, answer.text().as_str()), (status, ""));
    }
}

#[test]
fn a_held_http2_stream_blocks_no_other_and_costs_no_turn_once_reset() {
    let site = SecureSite::start("");
    site.origin.robots("User-agent: *\nCrawl-delay: 2\n");
    let client = site.http2();
    let crawl = |target| site.get(target).agent(UNLISTED).ip("192.0.2.1");
    client.send(&crawl("/first"));
    let abandoned = client.begin(&crawl("/abandoned"));
    client.send(&site.get("/visitor"));
    drop(abandoned);
    client.send(&crawl("/last"));
    let targets: Vec<_> = site.origin.pages().into_iter().map(|page| page.request.target).collect();
    assert_eq!(targets, ["/first", "/visitor", "/last"]);
}

#[test]
fn an_http10_client_gets_no_chunks() {
    let site = Site::start("");
    site.origin.take_over("/chunked", |_, connection| connection.write(CHUNKED));
    for extra in ["", "Connection: keep-alive\r\n"] {
        let answer = site.raw(format!("GET /chunked HTTP/1.0\r\nHost: {HOST}\r\n{extra}\r\n"));
        assert_eq!((answer.text().as_str(), answer.header("transfer-encoding")), ("one", None));
    }
}

#[test]
fn an_http10_crawler_gets_no_chunks_from_compression() {
    let site = Site::start("");
    site.origin.answer("/page", Response::plain("text ".repeat(2000)));
    let answer = site
        .raw(format!("GET /page HTTP/1.0\r\nHost: {HOST}\r\nUser-Agent: {UNLISTED}\r\nAccept-Encoding: gzip\r\n\r\n"));
    assert_eq!((answer.status, answer.header("transfer-encoding")), (200, None));
}

#[test]
fn an_http10_client_needs_no_host() {
    assert_eq!(Site::start("").raw("GET / HTTP/1.0\r\n\r\n").status, 200);
}

#[test]
fn an_http10_origin_may_end_its_body_by_closing() {
    let site = Site::start("");
    site.origin.take_over("/old", |_, connection| connection.write("HTTP/1.0 200 OK\r\n\r\nto the end"));
    assert_eq!(site.get("/old").send().text(), "to the end");
}

#[test]
fn websockets_survive_an_instant_upgrade() {
    let site = Site::start("");
    site.origin.echo_tunnel("/ws");
    for _ in 0..200 {
        let mut tunnel = site.connect();
        assert_eq!(site.get("/ws").websocket().send_on(&mut tunnel).status, 101);
        read_until(&mut tunnel, "hello");
        tunnel.write("ping\n").unwrap();
        read_until(&mut tunnel, "ping");
    }
}

#[test]
fn a_quiet_websocket_outlives_the_origin_timeout() {
    let site = Site::start("origin_timeout: 1s");
    site.origin.echo_tunnel("/ws");
    let mut tunnel = site.get("/ws").websocket().begin();
    read_until(&mut tunnel, "hello");
    sleep(ms(1500));
    tunnel.write("ping\n").unwrap();
    read_until(&mut tunnel, "ping");
}

#[test]
fn a_declined_upgrade_opens_no_tunnel_past_the_rules() {
    let site = Site::start("rules: [{match: {path: /shut}, action: block}]");
    let mut connection = site.connect();
    assert_eq!(site.get("/page").websocket().send_on(&mut connection).status, 200);
    let _open_or_not = connection.exchange(&site.get("/shut").request);
    assert_eq!(site.origin.pages().len(), 1);
}

#[test]
fn events_flow_one_by_one_even_to_a_crawler_that_accepts_gzip() {
    let site = Site::start("");
    site.origin.take_over("/events", |_, connection| {
        connection.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")?;
        connection.write("9\r\ndata: 1\n\n\r\n")?;
        connection.read_request_head().map(drop)
    });
    for agent in [CHROME, UNLISTED] {
        read_until(&mut site.get("/events").agent(agent).with("accept-encoding", "gzip").begin(), "data: 1");
    }
}

#[test]
fn a_quiet_event_stream_outlives_the_origin_timeout() {
    let site = Site::start("origin_timeout: 1s");
    site.origin.take_over("/events", |_, connection| {
        connection.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")?;
        sleep(ms(1500));
        connection.write("data: late\n\n")
    });
    assert_eq!(site.get("/events").send().text(), "data: late\n\n");
}

#[test]
fn the_origins_100_continue_reaches_the_client_before_the_body() {
    let site = Site::start("");
    site.origin.take_over("/upload", |request, connection| {
        connection.write("HTTP/1.1 100 Continue\r\n\r\n")?;
        let mut body = Vec::new();
        connection.copy_body(&request.headers, &mut body)?;
        connection.respond(request, &Response::plain(body))
    });
    let mut connection =
        site.get("/upload").method("PUT").with("content-length", 4).with("expect", "100-continue").begin();
    assert_eq!(connection.read_response().unwrap().status, 100);
    connection.write("body").unwrap();
    assert_eq!(connection.read_response().unwrap().text(), "body");
}

#[test]
fn a_client_that_expects_100_is_refused_without_sending_its_body() {
    let site = Site::start("rules: [{match: {path: /shut}, action: block}]");
    site.origin.take_over("/full", |request, connection| connection.respond(request, &Response::new(413, "")));
    for (target, status) in [("/shut", 403), ("/full", 413)] {
        let call = site.get(target).method("PUT").with("content-length", 4).with("expect", "100-continue");
        assert_eq!(call.send().status, status);
    }
}

#[test]
fn early_hints_pass_before_the_page() {
    let site = Site::start("");
    site.origin.take_over("/hinted", |request, connection| {
        connection.write("HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n")?;
        connection.respond(request, &Response::plain("page"))
    });
    let mut connection = site.get("/hinted").begin();
    assert_eq!([(); 2].map(|()| connection.read_response().unwrap().status), [103, 200]);
}

#[test]
fn a_range_comes_back_as_the_origin_cut_it() {
    let site = Site::start("");
    let part = "0123456789".repeat(500);
    site.origin.answer("/file", Response::new(206, part.clone()).with("content-range", "bytes 10-5009/9000"));
    for agent in [CHROME, UNLISTED] {
        let answer =
            site.get("/file").agent(agent).with("range", "bytes=10-5009").with("accept-encoding", "gzip").send();
        assert_eq!(site.origin.last_page().header("range"), Some("bytes=10-5009"));
        assert_eq!((answer.status, answer.header("content-range")), (206, Some("bytes 10-5009/9000")));
        assert!(answer.text() == part, "{agent}");
    }
}
