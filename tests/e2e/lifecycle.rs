//! Starting, reloading and stopping, and the access log through all of it.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::thread;

use crate::support::*;

fn blocking(path: &str) -> String {
    format!("rules: [{{match: {{path: {path}}}, action: block}}]")
}

#[track_caller]
fn reload_and_wait(site: &Site, blocked_path: &str) {
    site.reload(&blocking(blocked_path));
    eventually("the new rule applies", || site.get(blocked_path).send().status == 403);
}

/// Sends enough to fill any pipe and queue between the proxy and its log.
#[track_caller]
fn assert_serves_many_long_requests(site: &Site) {
    let (mut connection, call) = (site.connect(), site.get(&format!("/{}", "long".repeat(1000))));
    assert!((0..3000).all(|_| call.send_on(&mut connection).status == 200));
}

#[test]
fn a_taken_port_fails_at_once_by_name() {
    for is_admin in [false, true] {
        let setup = Setup::default();
        let address = if is_admin { setup.admin_address } else { setup.address };
        let _taken = TcpListener::bind(address).unwrap();
        let message = Process::start(&mut crawlgate(&["run", "--config", &setup.config("")])).finish().failure();
        assert!(message.contains(&address.to_string()), "{message}");
    }
}

#[test]
fn a_second_proxy_cannot_share_the_port() {
    let site = Site::start("");
    let config = Setup::default();
    let message = cli(&["run", "--config", &config.config(&format!("listen: {}", site.address))]).failure();
    assert!(message.contains(&site.address.to_string()), "{message}");
}

#[test]
fn the_start_up_lines_say_what_listens_and_where_it_leads() {
    let site = Site::start("");
    for fact in [&site.address.to_string(), &site.admin_address.to_string(), &site.origin.address().to_string()] {
        site.wait_for_output(fact);
    }
}

#[test]
fn threads_follow_the_setting_or_else_the_cores() {
    let threads = |yaml: &str| {
        let site = Site::start(yaml);
        site.get("/").send();
        site.statistic("Threads")
    };
    let cores = thread::available_parallelism().unwrap().get();
    let (default, more) = (threads(""), threads(&format!("threads: {}", cores + 8)));
    assert!((6..=10).contains(&(more - default)), "{default} threads by default, {more} with eight more");
}

#[test]
fn reloads_drop_no_request_and_no_connection() {
    let site = Site::start("");
    let mut connection = site.connect();
    let slow = site.get("/").work(500).spawn();
    thread::scope(|scope| {
        let reloads = scope.spawn(|| (0..10).for_each(|round| reload_and_wait(&site, &format!("/round-{round}"))));
        while !reloads.is_finished() {
            assert_eq!([site.get("/").send().status, site.get("/").send_on(&mut connection).status], [200, 200]);
        }
    });
    assert_eq!(slow.answer().status, 200);
    assert_eq!(site.get("/round-9").send_on(&mut connection).status, 403);
}

#[test]
fn a_reload_keeps_budgets() {
    let site = Site::start("");
    site.origin.robots("User-agent: *\nCrawl-delay: 600\n");
    let crawl = site.get("/").agent(UNLISTED).ip("192.0.2.1");
    assert_eq!(crawl.send().status, 200);
    reload_and_wait(&site, "/new");
    assert_eq!(crawl.send().status, 429);
}

#[test]
fn a_reload_can_change_the_origin() {
    let (site, next) = (Site::start(""), Origin::start());
    next.answer("/", Response::plain("next"));
    site.reload(&format!("origin: {}", next.url()));
    eventually("the new origin serves", || site.get("/").send().text() == "next");
}

#[test]
fn a_bad_file_changes_nothing_and_is_reported() {
    let site = Site::start(&blocking("/old"));
    site.reload(&format!("{}\npacing: {{factr: 3}}", blocking("/new")));
    site.wait_for_output("factr");
    assert_eq!(["/old", "/new"].map(|target| site.get(target).send().status), [403, 200]);
    reload_and_wait(&site, "/mended");
}

#[test]
fn a_change_that_needs_a_restart_says_so() {
    let site = Site::start("");
    site.reload(&format!("listen: {}", free_address()));
    site.wait_for_output("restart");
    assert_eq!(site.get("/").send().status, 200);
}

#[test]
fn an_idle_proxy_exits_at_once_despite_open_connections() {
    for signal in ["TERM", "INT"] {
        let site = SecureSite::start("");
        let (_silent, mut used, http2) = (site.connect(), site.connect(), site.http2());
        site.get("/").send_on(&mut used);
        http2.send(&site.get("/"));
        site.signal(signal);
        site.finish_within(ms(4000)).success();
    }
}

#[test]
fn sigterm_closes_the_port_and_finishes_what_is_in_flight() {
    let site = SecureSite::start("");
    site.origin.take_over("/download", |_, connection| {
        connection.write("HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\nhalf")?;
        thread::sleep(ms(1500));
        connection.write("rest")
    });
    let http2 = site.http2();
    let (slow, download, stream) =
        (site.get("/").work(1000).spawn(), site.get("/download").spawn(), http2.begin(&site.get("/").work(1000)));
    site.origin.wait_for_pages(3);
    site.signal("TERM");
    eventually("the port is closed", || TcpStream::connect(site.address).is_err());
    assert_eq!([slow.answer().status, http2.finish(stream).unwrap().status], [200, 200]);
    assert_eq!(download.answer().text(), "halfrest");
    site.finish().success();
}

#[test]
fn sigterm_answers_held_requests() {
    let site = Site::start("pacing: {max_wait: 10m}");
    site.origin.robots("User-agent: *\nCrawl-delay: 300\n");
    let crawl = site.get("/").agent(UNLISTED).ip("192.0.2.1");
    crawl.send();
    let held = crawl.spawn();
    site.wait_for_metric(HELD_NOW, &[], 1.0);
    site.signal("TERM");
    let answer = held.answer();
    assert!(matches!(answer.status, 429 | 503) && answer.header("retry-after").is_some(), "{answer:?}");
    site.finish().success();
}

#[test]
fn the_access_log_is_complete_at_exit() {
    let site = Site::start("access_log: access.log");
    let mut connection = site.connect();
    assert!((0..100).all(|_| site.get("/").send_on(&mut connection).status == 200));
    site.signal("TERM");
    site.finish().success();
    assert_eq!(site.folder.read("access.log").lines().count(), 100);
}

#[test]
fn the_access_log_survives_rotation_by_renaming() {
    let site = Site::start("access_log: access.log");
    site.get("/before").send();
    eventually("the first line is written", || site.folder.read("access.log").contains("/before"));
    fs::rename(site.folder.path("access.log"), site.folder.path("access.log.1")).unwrap();
    site.signal("HUP");
    eventually("lines go to the new file", || {
        site.get("/after").send();
        site.folder.read("access.log").contains("/after")
    });
}

#[test]
fn the_access_log_survives_rotation_by_truncating() {
    let site = Site::start("access_log: access.log");
    for target in ["/before", "/after"] {
        site.folder.write("access.log", "");
        site.get(target).send();
        eventually("the line is written", || site.folder.read("access.log").contains(target));
        assert!(site.folder.read("access.log").starts_with('{'));
    }
}

#[test]
fn an_access_log_that_cannot_be_opened_fails_by_name() {
    let setup = Setup::default();
    let message = cli(&["run", "--config", &setup.config("access_log: no/such/folder.log")]).failure();
    assert!(message.contains("no/such/folder.log"), "{message}");
}

#[test]
fn a_full_disk_stalls_no_request() {
    let site = Site::start("access_log: /dev/full");
    assert_serves_many_long_requests(&site);
    site.wait_for_output("No space left");
    assert!(site.output().matches("No space left").count() < 10, "the warning floods the log");
}

#[test]
fn a_stalled_pipe_stalls_neither_requests_nor_reloads_nor_the_exit() {
    let setup = Setup::default();
    let pipe = setup.folder.path("pipe");
    run(Command::new("mkfifo").arg(&pipe)).success();
    let _never_read = fs::File::options().read(true).write(true).open(&pipe).unwrap();
    let command = crawlgate(&["run", "--config", &setup.config("access_log: stdout")]);
    // As under a service manager, both outputs share the pipe.
    let site = setup.start_command(&mut in_shell(&format!("exec \"$@\" >{} 2>&1", pipe.display()), &command));
    assert_serves_many_long_requests(&site);

    site.origin.stop();
    assert!((0..10).all(|_| site.get("/").agent(GOOGLEBOT).send().status >= 400));
    site.origin.resume();
    reload_and_wait(&site, "/new");
    site.signal("TERM");
    site.finish().success();
}
