//! Pacing through the real proxy. Only lower bounds on time are asserted, as a loaded machine stretches the others.

use std::io::Read;
use std::time::Duration;

use crate::support::*;

fn crawl(site: &Site, target: &str) -> Call {
    site.get(target).agent(UNLISTED).ip("192.0.2.1")
}

fn delayed(seconds: f64, config: &str) -> Site {
    let site = Site::start(config);
    site.origin.robots(format!("User-agent: *\nCrawl-delay: {seconds}\n"));
    site
}

fn targets(site: &Site) -> Vec<String> {
    site.origin.pages().iter().map(|page| page.target.clone()).collect()
}

#[track_caller]
pub fn all_served(calls: impl IntoIterator<Item = Call>) {
    let pending: Vec<_> = calls.into_iter().map(|call| call.spawn()).collect();
    pending.into_iter().for_each(|pending| assert_eq!(pending.answer().status, 200));
}

/// From the end of each page to the start of the next.
pub fn shortest_pause(origin: &Origin) -> Duration {
    let pages = origin.pages();
    pages.windows(2).map(|pair| pair[1].started.saturating_duration_since(pair[0].ended.unwrap())).min().unwrap()
}

#[test]
fn a_fleet_gets_one_page_at_a_time_with_a_pause_of_twice_its_time() {
    let site = Site::start("");
    all_served(
        (1..=4)
            .map(|n| site.get("/").agent(FLEET).ip(&format!("192.0.2.{n}")).host(&format!("h{n}.example")).work(150)),
    );
    assert!(shortest_pause(&site.origin) >= ms(300));
    site.wait_for_metric("crawlgate_requests_total", &[("verdict", "held"), ("reason", "pace")], 3.0);
}

#[test]
fn a_far_turn_gets_429_with_a_true_retry_after_on_an_open_connection() {
    let site = delayed(600.0, "");
    let mut connection = site.connect();
    assert_eq!(crawl(&site, "/").send_on(&mut connection).status, 200);
    for call in [crawl(&site, "/"), crawl(&site, "/").method("HEAD"), crawl(&site, "/").host("SITE.example.:81")] {
        let answer = call.send_on(&mut connection);
        assert_eq!(
            (answer.status, answer.reason(), answer.header("cache-control")),
            (429, "crawl-delay", Some("no-store"))
        );
        assert!((570..=600).contains(&answer.header("retry-after").unwrap().parse::<u32>().unwrap()));
    }
    assert_eq!(site.get("/").ip("192.0.2.1").send_on(&mut connection).status, 200);
    assert_eq!(crawl(&site, "/").ip("192.0.2.2").send().status, 200);
}

#[test]
fn an_address_cannot_rotate_out_of_its_budget() {
    let site = delayed(600.0, "");
    assert_eq!(crawl(&site, "/").ip("2001:db8:1:2::1").send().status, 200);
    assert_eq!(crawl(&site, "/").ip("2001:db8:1:2:ffff::9").agent("OtherCrawler/2.0").send().status, 429);
}

#[test]
fn a_request_that_is_abandoned_while_held_never_reaches_the_origin() {
    let site = delayed(600.0, "pacing: {max_wait: 1h}");
    let fleet = |target| site.get(target).agent(FLEET).ip("192.0.2.1");
    fleet("/first").send();
    let held = [fleet("/gone").begin(), fleet("/gone").post("small body").begin()];
    site.wait_for_metric(HELD_NOW, &[], 2.0);
    drop(held);
    site.wait_for_metric(HELD_NOW, &[], 0.0);
    assert_eq!(targets(&site), ["/first"]);
}

#[test]
fn a_held_request_keeps_its_body() {
    let site = delayed(0.3, "");
    let post = |size| site.get("/").agent(FLEET).ip("192.0.2.1").post(vec![b'x'; size]);
    for size in [10, 60_000, 65_536, 200_000] {
        assert_eq!(post(size).send().status, 200);
        assert_eq!(site.origin.last_page().body.len(), size);
    }
}

#[test]
fn a_crawler_that_hangs_up_keeps_its_lane_until_the_origin_answers() {
    let site = Site::start("");
    let connection = crawl(&site, "/slow").work(500).begin();
    site.origin.wait_for_pages(1);
    drop(connection);
    assert_eq!(crawl(&site, "/next").send().status, 200);
    assert!(shortest_pause(&site.origin) >= ms(1000));
}

#[test]
fn so_does_one_that_resets_the_connection() {
    let site = Site::start("");
    let mut socket = std::net::TcpStream::connect(site.address).unwrap();
    std::io::Write::write_all(&mut socket, &crawl(&site, "/slow").work(500).request.to_bytes()).unwrap();
    site.origin.wait_for_pages(1);
    socket2::SockRef::from(&socket).set_linger(Some(Duration::ZERO)).unwrap();
    drop(socket);
    assert_eq!(crawl(&site, "/next").send().status, 200);
    assert!(shortest_pause(&site.origin) >= ms(1000));
}

#[test]
fn slow_reading_does_not_lengthen_the_pause() {
    let site = Site::start("pacing: {factor: 20}");
    site.origin.answer("/large", Response::new(200, vec![0; 20 << 20]));
    let mut connection = crawl(&site, "/large").begin();
    site.origin.wait_for_pages(1);
    std::thread::sleep(ms(1000));
    connection.read_response().unwrap();
    assert_eq!(crawl(&site, "/").send().status, 200);
}

#[test]
fn the_origins_retry_after_holds_until_it_serves_anyone() {
    let site = Site::start("");
    for wait in ["900", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        site.origin.answer("/busy", Response::new(503, "").with("retry-after", wait));
        assert_eq!(crawl(&site, "/busy").send().status, 503);
        let answer = crawl(&site, "/").send();
        assert_eq!((answer.status, answer.reason()), (429, "back-off"));
        assert!(answer.header("retry-after").unwrap().parse::<u32>().unwrap() > 850);
        site.get("/").send();
        assert_eq!(crawl(&site, "/").send().status, 200);
    }
}

#[test]
fn only_a_verified_googlebot_is_spared_the_general_crawl_delay() {
    let site = delayed(600.0, "");
    site.dns.host("192.0.2.1", "crawl-1.googlebot.com");
    let twice = |ip| [(); 2].map(|()| site.get("/").agent(GOOGLEBOT).ip(ip).send().status);
    assert_eq!([twice("10.0.0.1"), twice("192.0.2.1")], [[200, 429], [200, 200]]);
}

#[test]
fn observe_mode_counts_what_it_would_have_done_and_does_none_of_it() {
    let site = Site::start("mode: observe");
    site.origin.robots("User-agent: *\nDisallow: /x\nCrawl-delay: 600\n");
    for (target, verdict) in [("/", "passed"), ("/", "refused"), ("/x", "blocked")] {
        assert_eq!(crawl(&site, target).send().status, 200);
        site.wait_for_metric("crawlgate_requests_total", &[("verdict", verdict)], 1.0);
    }
}

#[test]
fn text_for_a_crawler_is_compressed_and_nothing_else_is() {
    let (site, page) = (Site::start("pacing: {min_delay: 0}"), "<p>words</p>".repeat(50_000));
    let response = |status, kind| Response::new(status, page.clone()).with("content-type", kind).with("etag", "\"1\"");
    site.origin.answer("/page", response(200, "text/html; charset=utf-8"));
    site.origin.answer("/part", response(206, "text/html"));
    site.origin.answer("/file", response(200, "application/pdf"));
    site.origin.answer("/done", response(200, "text/html").with("content-encoding", "br"));
    let get = |target| crawl(&site, target).with("accept-encoding", "br, GZIP;q=0.5");

    let (answer, mut text) = (get("/page").send(), String::new());
    flate2::read::GzDecoder::new(&answer.body[..]).read_to_string(&mut text).unwrap();
    assert!(text == page);
    assert_eq!((answer.header("vary"), answer.header("etag")), (Some("Accept-Encoding"), Some("W/\"1\"")));
    for call in [
        get("/part"),
        get("/file"),
        get("/done"),
        get("/page").agent(CHROME),
        get("/page").with("accept-encoding", "gzip;q=0"),
    ] {
        assert!(call.send().text() == page);
    }
}
