//! Requests and connections that end at an awkward moment.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread::sleep;

use crate::pacing::shortest_pause;
use crate::support::*;

fn sending(site: &Site, bytes: &[u8]) -> TcpStream {
    let mut socket = TcpStream::connect(site.address).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.write_all(bytes).unwrap();
    socket
}

fn rest_of(mut socket: TcpStream) -> String {
    let mut text = String::new();
    socket.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn pipelined_requests_are_all_answered_after_a_half_close() {
    let site = Site::start("");
    let socket = sending(&site, &site.get("/").work(20).request.to_bytes().repeat(3));
    socket.shutdown(Shutdown::Write).unwrap();
    assert_eq!(rest_of(socket).matches("HTTP/1.1 200").count(), 3);
}

#[test]
fn a_half_close_in_the_middle_of_a_response_cuts_nothing() {
    let site = Site::start("");
    site.origin.take_over("/", |_, connection| {
        connection.write("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\none")?;
        sleep(ms(300));
        connection.write("two")
    });
    let socket = sending(&site, &site.get("/").request.to_bytes());
    socket.peek(&mut [0]).unwrap();
    socket.shutdown(Shutdown::Write).unwrap();
    assert!(rest_of(socket).ends_with("onetwo"));
}

#[test]
fn a_stray_byte_after_the_last_request_does_not_cut_a_download() {
    let site = Site::start("");
    site.origin.answer("/", Response::plain("x".repeat(2 << 20)));
    let mut socket = sending(&site, &site.get("/").with("connection", "close").request.to_bytes());
    sleep(ms(500));
    socket.write_all(b"\r\n").unwrap();
    assert!(rest_of(socket).len() > 2 << 20);
}

#[test]
fn a_stray_byte_does_not_hide_a_hang_up_from_an_event_stream() {
    let (site, (closed, was_closed)) = (Site::start(""), std::sync::mpsc::channel());
    site.origin.take_over("/", move |_, connection| {
        connection.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")?;
        connection.wire.read_to_end(&mut Vec::new())?;
        closed.send(()).map_err(std::io::Error::other)
    });
    let mut connection = site.get("/").begin();
    connection.read_response_head().unwrap();
    connection.write("\r\n").unwrap();
    drop(connection);
    was_closed.recv_timeout(PATIENCE).unwrap();
}

#[test]
fn an_origin_that_refuses_an_upload_and_stops_reading_is_heard() {
    let site = Site::start("");
    site.origin.take_over("/", |_, connection| {
        sleep(ms(500));
        connection.write("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")?;
        sleep(PATIENCE);
        Ok(())
    });
    assert_eq!(site.get("/").post(vec![0; 30 << 20]).send().status, 413);
}

#[test]
fn a_reset_that_crosses_the_answer_is_no_failure_and_holds_nothing() {
    let site = SecureSite::start("");
    let client = site.http2();
    for micros in (0..60).map(|n| 4000 + n * 60) {
        let stream = client.begin(&site.get("/").work(5));
        sleep(std::time::Duration::from_micros(micros));
        drop(stream);
    }
    assert_eq!(client.send(&site.get("/last").work(50)).status, 200);
    let asked = site.origin.pages().len() as f64;
    eventually("every request has ended", || site.metric("crawlgate_requests_total", &[]) >= asked);
    assert!(!site.output().contains("failed"));
}

#[test]
fn a_body_that_never_comes_does_not_free_a_crawler_from_its_pause() {
    let site = Site::start("");
    site.origin.take_over("/eager", |_, connection| {
        sleep(ms(500));
        connection.write("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    });
    let crawl = |target| site.get(target).agent(FLEET).ip("192.0.2.1");
    let connection = crawl("/eager").with("content-length", 1).begin();
    site.origin.wait_for_pages(1);
    drop(connection);
    assert_eq!(crawl("/").send().status, 200);
    let pages = site.origin.pages();
    assert!(pages[1].started - pages[0].started >= ms(1400));
}

#[test]
fn a_crawler_that_stops_reading_gives_up_its_fleets_lane() {
    let site = Site::start("origin_timeout: 1s");
    site.origin.answer("/large", Response::new(200, vec![0; 30 << 20]));
    let _stalled = site.get("/large").agent(FLEET).ip("192.0.2.1").begin();
    site.origin.wait_for_pages(1);
    assert_eq!(site.get("/").agent(FLEET).ip("192.0.2.2").send().status, 200);
    assert!(shortest_pause(&site.origin) >= ms(1000));
}

#[test]
fn what_the_origins_connection_header_names_stays_behind() {
    let site = Site::start("");
    site.origin.answer("/", Response::plain("page").with("connection", "Upgrade").with("upgrade", "h2"));
    assert_eq!(site.get("/").send().header("upgrade"), None);
}

#[test]
fn a_transfer_coding_that_would_be_lost_gets_501() {
    let site = Site::start("");
    assert_eq!(site.raw("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n").status, 501);
}
