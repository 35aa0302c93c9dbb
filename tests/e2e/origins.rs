//! Reaching origins, and their faults.

use std::thread::sleep;

use crate::support::*;

/// An HTTPS origin, called `localhost`, with a certificate for `name` from the authority in `ca.pem`.
fn https_origin(name: &str) -> Setup {
    let authority = Authority::default();
    let setup = Setup::with_origin(Origin::tls(authority.server(name)));
    setup.folder.write("ca.pem", authority.pem());
    setup
}

#[test]
fn an_origin_may_be_a_unix_socket() {
    let folder = Folder::default();
    let site = Setup::with_origin(Origin::unix(&folder.path("origin.sock"))).start("");
    site.origin.robots("User-agent: *\nDisallow: /x\n");
    assert_eq!(site.get("/").send().status, 200);
    assert_eq!(site.get("/robots.txt").send().text(), "User-agent: *\nDisallow: /x\n");
}

#[test]
fn an_origin_may_be_a_name_of_which_only_one_address_listens() {
    let setup = Setup::default();
    let port = setup.origin.address().port();
    let site = setup.start(&format!("origin: http://localhost:{port}"));
    for _ in 0..4 {
        assert_eq!(site.get("/").post("x").with("connection", "close").send().status, 200);
    }
    assert_eq!(site.origin.last_page().header("host"), Some(HOST));
}

#[test]
fn an_https_origin_is_verified_under_its_own_name() {
    let site = https_origin("localhost").start("origin_ca: ca.pem");
    site.origin.robots("User-agent: *\nDisallow: /x\n");
    assert_eq!(site.get("/").send().status, 200);
    assert_eq!(site.origin.last_page().header("host"), Some(HOST));
    assert_eq!(site.get("/robots.txt").send().status, 200);
}

#[test]
fn an_https_origin_with_an_unknown_authority_or_another_name_gets_nothing() {
    for (name, yaml) in [("localhost", ""), ("other.example", "origin_ca: ca.pem")] {
        let site = https_origin(name).start(yaml);
        assert_eq!(["/", "/robots.txt"].map(|target| site.get(target).send().status), [502, 503]);
        assert!(site.origin.pages().is_empty() && site.origin.robots_fetches().is_empty());
    }
}

#[test]
fn an_https_origin_given_by_address_is_still_verified() {
    for (name, status) in [("127.0.0.1", 200), ("other.example", 502)] {
        let setup = https_origin(name);
        let yaml = format!("origin: https://{}\norigin_ca: ca.pem", setup.origin.address());
        assert_eq!(setup.start(&yaml).get("/").send().status, status, "{name}");
    }
}

#[test]
fn a_dead_origin_gives_502_until_it_is_back() {
    let setup = Setup::default();
    setup.origin.stop();
    let site = setup.start("");
    let answer = site.get("/").send();
    assert_eq!((answer.status, answer.header("cache-control")), (502, Some("no-store")));
    site.origin.resume();
    assert_eq!(site.get("/").send().status, 200);
}

#[test]
fn an_origin_restart_loses_no_request_to_stale_connections() {
    let site = Site::start("");
    let burst: Vec<_> = (0..20).map(|_| site.get("/").work(200).spawn()).collect();
    assert!(burst.into_iter().all(|pending| pending.answer().status == 200));
    site.origin.stop();
    site.origin.resume();
    assert!((0..20).all(|_| site.get("/").send().status == 200));
}

#[test]
fn a_silent_origin_gives_504_and_is_asked_once() {
    let site = Site::start("origin_timeout: 1s");
    site.get("/warm").send();
    let answer = site.get("/slow").work(15_000).send();
    assert_eq!(answer.status, 504);
    assert!(answer.took >= ms(900), "{:?}", answer.took);
    assert_eq!(site.origin.pages().len(), 2);
}

#[test]
fn an_unanswered_upgrade_gives_504() {
    let site = Site::start("origin_timeout: 500ms");
    assert_eq!(site.get("/ws").websocket().work(15_000).send().status, 504);
}

#[test]
fn a_slow_upload_does_not_count_against_the_origin_timeout() {
    let site = Site::start("origin_timeout: 1s");
    let mut connection = site.get("/").method("PUT").with("content-length", 2).begin();
    connection.write("a").unwrap();
    sleep(ms(1500));
    connection.write("b").unwrap();
    assert_eq!(connection.read_response().unwrap().status, 200);
}

#[test]
fn a_post_is_never_sent_twice() {
    let site = Site::start("threads: 1");
    site.origin
        .take_over("/crash", |request, connection| connection.copy_body(&request.headers, &mut Vec::new()).map(drop));
    for body in ["order=1", ""] {
        // The POST then goes on a reused connection, where a retry is most tempting.
        site.get("/warm").send();
        assert_eq!(site.get("/crash").post(body).send().status, 502);
    }
    assert_eq!(site.origin.pages().iter().filter(|page| page.method == "POST").count(), 2);
}

#[test]
fn a_get_that_crashes_the_origin_is_not_tried_over_and_over() {
    let site = Site::start("threads: 1");
    site.origin.take_over("/crash", |_, _| Ok(()));
    let burst: Vec<_> = (0..12).map(|_| site.get("/").work(200).spawn()).collect();
    assert!(burst.into_iter().all(|pending| pending.answer().status == 200));
    assert_eq!(site.get("/crash").send().status, 502);
    let tries = site.origin.pages().iter().filter(|page| page.target == "/crash").count();
    assert!(tries <= 4, "{tries} tries");
}

#[test]
fn an_origin_that_speaks_no_http_gives_502() {
    let site = Site::start("");
    site.origin.take_over("/odd", |_, connection| connection.write("220 mail.example ready\r\n\r\n"));
    assert_eq!(site.get("/odd").send().status, 502);
}

#[test]
fn a_body_that_the_origin_cuts_short_never_looks_complete() {
    let site = Site::start("");
    for rest in ["Content-Length: 9\r\n\r\nhalf", "Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"] {
        site.origin.take_over("/cut", move |_, connection| connection.write(format!("HTTP/1.1 200 OK\r\n{rest}")));
        assert!(!site.get("/cut").try_send().is_ok_and(|answer| answer.status == 200), "{rest:?}");
    }
}

#[test]
fn a_visitor_who_leaves_mid_download_frees_the_origin() {
    let site = Site::start("");
    let (ended, has_ended) = std::sync::mpsc::channel();
    site.origin.take_over("/endless", move |_, connection| {
        connection.write("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
        while connection.write("more\n").is_ok() {
            sleep(ms(10));
        }
        ended.send(()).map_err(std::io::Error::other)
    });
    read_until(&mut site.get("/endless").begin(), "more");
    assert!(has_ended.recv_timeout(PATIENCE).is_ok());
}
