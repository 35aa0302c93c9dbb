//! What one client may take.

use std::thread;
use std::time::{Duration, Instant};

use futures_util::FutureExt;

use crate::support::*;

#[test]
fn a_large_cookie_passes_and_a_huge_header_is_refused() {
    let site = SecureSite::start("");
    let [large, huge] = [16_000, 200_000].map(|size| site.get("/").with("cookie", "c".repeat(size)));
    assert!(!huge.try_send().is_ok_and(|answer| !matches!(answer.status, 400 | 431)));
    let client = site.http2();
    assert!(!client.finish(client.begin(&huge)).is_ok_and(|answer| !matches!(answer.status, 400 | 431)));
    assert!(site.origin.pages().is_empty());
    assert_eq!([large.send().status, site.http2().send(&large).status], [200, 200]);
}

#[test]
fn too_many_header_fields_are_refused() {
    let site = Site::start("");
    let call = (0..1000).fold(site.get("/"), |call, _| call.and("x", "y"));
    assert!(matches!(call.send().status, 400 | 431));
}

#[test]
fn http2_streams_are_limited() {
    let site = SecureSite::start("");
    let client = site.http2();
    client.send(&site.get("/"));
    assert!((100..=256).contains(&client.stream_limit()), "{}", client.stream_limit());
}

#[test]
fn connections_are_capped_below_the_descriptor_limit() {
    let setup = Setup::default();
    let command = crawlgate(&["run", "--config", &setup.config("threads: 2")]);
    let site = setup.start_command(&mut in_shell("ulimit -n 400; exec \"$@\"", &command));
    let mut early = site.connect();
    site.get("/robots.txt").send_on(&mut early);
    let crowd: Vec<_> = (0..600).map(|_| site.connect()).collect();

    // Both need a new descriptor.
    site.origin.stop();
    site.origin.resume();
    assert_eq!(site.get("/").send_on(&mut early).status, 200);
    assert_eq!(site.admin("/healthz").send().status, 200);

    drop(crowd);
    eventually("new clients are served again", || site.get("/").try_send().is_ok_and(|answer| answer.status == 200));
}

#[test]
fn held_requests_are_limited_per_budget() {
    let site = Site::start("pacing: {max_wait: 1000h}");
    site.origin.robots("User-agent: *\nCrawl-delay: 600\n");
    let crawl = site.get("/").agent(UNLISTED).ip("192.0.2.1");
    crawl.send();
    let held: Vec<_> = (0..600).map(|_| crawl.begin()).collect();
    eventually("some are refused", || site.metric("crawlgate_requests_total", &[("verdict", "refused")]) > 0.0);
    assert_eq!(site.get("/").send().status, 200);
    drop(held);
    site.wait_for_metric(HELD_NOW, &[], 0.0);
}

#[test]
fn clients_that_hang_up_leave_no_descriptor_behind() {
    let site = Site::start("");
    site.get("/robots.txt").send();
    let before = site.descriptors();
    for _ in 0..50 {
        site.connect().write("GET / HT").unwrap();
        drop(site.get("/").work(50).begin());
        drop(site.get("/").method("PUT").with("content-length", 100).begin());
    }
    site.get("/").work(100).send();
    site.origin.stop();
    eventually("the descriptors are back", || site.descriptors() <= before);
}

const HEADER_LIMIT: Duration = Duration::from_secs(30);
const IDLE_LIMIT: Duration = Duration::from_secs(75);
const SLACK: Duration = Duration::from_secs(10);

#[track_caller]
fn assert_cut_off_at(limit: Duration, mut is_over: impl FnMut() -> bool) {
    let start = Instant::now();
    eventually_within(limit + SLACK, "the client is cut off", &mut is_over);
    assert!(start.elapsed() > HEADER_LIMIT - SLACK, "cut off after only {:?}", start.elapsed());
}

/// One test for every time limit, so that the suite waits for them once.
#[test]
fn stalled_clients_are_cut_off_and_quiet_tunnels_are_not() {
    let (site, balanced) = (SecureSite::start(""), Site::start("listen: {address: $LISTEN, proxy_protocol: true}"));
    site.origin.echo_tunnel("/ws");
    let (ended, download_ended) = std::sync::mpsc::channel();
    site.origin.take_over("/endless", move |_, connection| {
        connection.write("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
        while connection.write([b'x'; 65536]).is_ok() {}
        ended.send(()).map_err(std::io::Error::other)
    });
    let open = |address| Connection::open(address, ms(2000)).unwrap();
    let used = || {
        let mut connection = open(site.address);
        site.get("/").send_on(&mut connection);
        connection
    };
    let trickle = |mut connection: Connection| {
        connection.write("GET / HTTP/1.1\r\nX-Slow: ").unwrap();
        move || connection.write("x").is_err() || is_cut_off(&mut connection)
    };
    let silent = |mut connection: Connection| move || is_cut_off(&mut connection);
    let half_an_upload = || {
        let mut connection = open(site.address);
        connection.write(site.get("/").method("PUT").with("content-length", 9).request.to_bytes()).unwrap();
        connection
    };

    let mut tunnel = site.get("/ws").websocket().begin();
    thread::scope(|scope| {
        scope.spawn(|| assert_cut_off_at(HEADER_LIMIT, trickle(open(site.address))));
        scope.spawn(|| assert_cut_off_at(HEADER_LIMIT, trickle(used())));
        scope.spawn(|| assert_cut_off_at(HEADER_LIMIT, silent(open(site.address))));
        scope.spawn(|| assert_cut_off_at(HEADER_LIMIT, silent(open(site.tls_address))));
        scope.spawn(|| assert_cut_off_at(HEADER_LIMIT, silent(open(balanced.address))));
        scope.spawn(|| assert_cut_off_at(IDLE_LIMIT, silent(used())));
        scope.spawn(|| assert_cut_off_at(IDLE_LIMIT, silent(half_an_upload())));
        scope.spawn(|| {
            let client = site.http2();
            assert_cut_off_at(IDLE_LIMIT, || client.is_closed());
        });
        scope.spawn(|| {
            let client = site.http2();
            let stream = client.begin_unfinished(&site.get("/").post("ha").with("content-length", 4));
            let mut stream = Box::pin(stream);
            assert_cut_off_at(IDLE_LIMIT, || stream.as_mut().now_or_never().is_some());
        });
        let _never_read = site.get("/endless").begin();
        assert_cut_off_at(IDLE_LIMIT, || download_ended.try_recv().is_ok());
    });
    tunnel.write("still here\n").unwrap();
    read_until(&mut tunnel, "still here");
}
