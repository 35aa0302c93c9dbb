//! robots.txt: serving, caching, enforcing and adding to it.

use std::io::Read;
use std::thread::sleep;

use crate::support::*;

const ROBOTS: &str = "/robots.txt";
const FILE: &str = "User-agent: *\nDisallow: /private\n";
const PAGE: &str = "<!DOCTYPE html><html>Back soon</html>";
const UNPACED: &str = "pacing: {factor: 0, min_delay: 0s}";
const SURVEYBOT: &str = "Mozilla/5.0 (Windows; U; Windows NT 5.1; en; rv:1.9.0.13) SurveyBot/2.3 (DomainTools)";

fn start(robots: &str) -> Site {
    Site::start(&format!("{UNPACED}\nrobots: {{{robots}}}"))
}

/// The status that a crawler gets.
fn crawl(site: &Site, agent: &str, host: &str, path: &str) -> u16 {
    site.get(path).host(host).agent(agent).ip("192.0.2.1").send().status
}

fn is_enforced(site: &Site, host: &str) -> bool {
    match crawl(site, UNLISTED, host, "/private") {
        200 => false,
        403 => true,
        other => panic!("the crawler got {other}"),
    }
}

fn by_host(site: &Site, answer: impl Fn(&str) -> Response + Send + Sync + 'static) {
    site.origin.route(ROBOTS, move |request| answer(request.header("host").unwrap()));
}

fn redirect(location: &str) -> Response {
    Response::new(301, "").with("location", location)
}

#[test]
fn the_file_binds_crawlers_and_nobody_else() {
    let site = start("");
    site.origin.robots("User-agent: *\nDisallow: /\nAllow: /open\n");
    for path in ["/private", "/open/../private", "/open/%2E%2e/private"] {
        let answer = site.get(path).agent(UNLISTED).ip("192.0.2.1").send();
        assert_eq!((answer.status, answer.reason()), (403, "disallowed"), "{path}");
    }
    assert!(site.origin.pages().is_empty());
    for path in ["/open", "/%6Fpen", "/.well-known/security.txt", ROBOTS] {
        assert_eq!(crawl(&site, UNLISTED, HOST, path), 200, "{path}");
    }
    for agent in [CHROME, CURL, "Twitterbot/1.0"] {
        assert_eq!(crawl(&site, agent, HOST, "/private"), 200, "{agent}");
    }
}

#[test]
fn a_fetcher_is_bound_by_a_group_that_names_it() {
    let site = start("");
    site.origin.robots("User-agent: Twitterbot\nDisallow: /private\n");
    assert_eq!(crawl(&site, "Twitterbot/1.0", HOST, "/private"), 403);
}

#[test]
fn it_is_fetched_once_per_site_with_nothing_of_the_clients() {
    let site = start("");
    site.origin.route(ROBOTS, |request| {
        sleep(ms(50));
        let [scheme, host] = ["x-forwarded-proto", "host"].map(|name| request.header(name).unwrap());
        Response::plain(format!("# {scheme}://{host}"))
    });
    let sites = [
        ("http", "a.example", "# http://a.example"),
        ("http", "A.example.:80", "# http://a.example"),
        ("http", "a.example:81", "# http://a.example:81"),
        ("https", "a.example", "# https://a.example"),
        ("http", "b.example", "# http://b.example"),
    ];
    let secret = site.get(ROBOTS).with("cookie", "session=1").with("authorization", "Bearer 1");
    let ask = |&(scheme, host, text)| (secret.clone().host(host).with("x-forwarded-proto", scheme).spawn(), text);
    for (pending, text) in sites.iter().cycle().take(20).map(ask).collect::<Vec<_>>() {
        assert_eq!(pending.answer().text(), text);
    }
    let fetches = site.origin.robots_fetches();
    assert_eq!(fetches.len(), 4);
    assert!(fetches.iter().all(|fetch| fetch.header("cookie").or(fetch.header("authorization")).is_none()));
}

#[test]
fn everyone_gets_the_origins_bytes_with_validators_and_no_cookie() {
    let site = Site::start("rules: [{match: {ip: 192.0.2.9}, action: block}]");
    let bytes = b"\xEF\xBB\xBFUser-agent: *\r\nDisallow: /caf\xE9";
    site.origin.answer(ROBOTS, Response::plain(&bytes[..]).with("set-cookie", "session=1"));
    let blocked = |path| site.get(path).ip("192.0.2.9");
    assert_eq!(blocked("/").send().status, 403);

    let mut connection = site.connect();
    let whole = blocked(ROBOTS).send_on(&mut connection);
    assert_eq!((whole.status, &whole.body[..]), (200, &bytes[..]));
    assert_eq!((whole.header("cache-control"), whole.header("set-cookie")), (Some("max-age=300"), None));
    let head = blocked(ROBOTS).method("HEAD").send_on(&mut connection);
    assert_eq!((head.status, head.header("content-length")), (200, whole.header("content-length")));
    let again = blocked(ROBOTS).with("if-none-match", whole.header("etag").unwrap()).send_on(&mut connection);
    assert_eq!((again.status, again.header("etag")), (304, whole.header("etag")));
    assert!(again.header("content-length").is_none_or(|length| Some(length) == whole.header("content-length")));
    assert_eq!(blocked("/robots.txt?v=2").send_on(&mut connection).body, whole.body);
    assert!(site.origin.pages().is_empty());
}

#[test]
fn a_crawler_that_accepts_gzip_gets_it() {
    let site = start("");
    site.origin.robots(FILE.repeat(50));
    let answer = site.get(ROBOTS).agent(UNLISTED).with("accept-encoding", "gzip").send();
    let mut text = String::new();
    flate2::read::GzDecoder::new(&answer.body[..]).read_to_string(&mut text).unwrap();
    assert_eq!((text, answer.header("vary")), (FILE.repeat(50), Some("Accept-Encoding")));
    assert_eq!(site.get(ROBOTS).agent(UNLISTED).send().text(), FILE.repeat(50));
}

#[test]
fn a_large_file_is_served_whole_and_its_first_512_kib_enforced() {
    let site = start("");
    let large = format!("{FILE}{}Disallow: /late\n", "# padding\n".repeat(80_000));
    site.origin.robots(large.clone());
    assert!(site.get(ROBOTS).send().text() == large);
    assert_eq!(["/private", "/late"].map(|path| crawl(&site, UNLISTED, HOST, path)), [403, 200]);
}

#[test]
fn an_endless_file_is_cut_off_at_a_line_end() {
    let site = start("");
    site.origin.take_over(ROBOTS, |_, connection| {
        connection.write(format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{FILE}"))?;
        (0..1000).try_for_each(|_| connection.write("# padding\n".repeat(6000)))
    });
    let text = site.get(ROBOTS).send().text();
    assert!((4_194_000..=4 << 20).contains(&text.len()) && text.ends_with("\n# padding\n"), "{}", text.len());
    assert!(is_enforced(&site, HOST));
}

#[test]
fn a_redirect_to_another_robots_txt_is_served_and_what_the_origin_has_there_is_enforced() {
    let site = start("");
    site.origin.route(ROBOTS, |request| {
        let hops_left: u8 = request.header("host").unwrap()[1..2].parse().unwrap();
        match (hops_left, request.header("x-forwarded-proto")) {
            (0, Some("https")) => Response::plain(FILE),
            _ => redirect(&format!("https://h{}.example/robots.txt", hops_left.saturating_sub(1))),
        }
    });
    let answer = site.get(ROBOTS).host("h5.example").send();
    assert_eq!((answer.status, answer.header("location")), (301, Some("https://h4.example/robots.txt")));
    assert_eq!(["h0.example", "h5.example", "h6.example"].map(|host| is_enforced(&site, host)), [true, true, false]);
}

#[test]
fn no_other_server_or_path_is_asked() {
    let (site, other) = (start(""), Origin::start());
    other.robots(FILE);
    site.origin.answer("/rules.txt", Response::plain(FILE));
    let elsewhere = format!("{}{ROBOTS}", other.url());
    by_host(&site, move |host| match host {
        "path.example" => redirect("/rules.txt"),
        "server.example" => redirect(&elsewhere),
        _ => Response::new(404, ""),
    });
    for host in ["path.example", "server.example"] {
        assert_eq!(site.get(ROBOTS).host(host).send().status, 301);
        assert!(!is_enforced(&site, host));
    }
    assert_eq!(other.connections(), 0);
    assert!(site.origin.pages().iter().all(|page| page.target == "/private"));
}

#[test]
fn with_no_good_copy_each_answer_has_its_status_and_no_rules() {
    let site = start("");
    by_host(&site, |host| Response::new(host[1..4].parse().unwrap(), FILE));
    for (from_origin, status) in [(401, 401), (403, 403), (404, 404), (410, 410), (429, 503), (500, 503), (503, 503)] {
        let host = format!("s{from_origin}.example");
        let answer = site.get(ROBOTS).host(&host).send();
        assert_eq!((answer.status, answer.header("cache-control") == Some("no-store")), (status, status == 503));
        assert!(!is_enforced(&site, &host), "{host}");
    }
}

#[test]
fn html_with_no_good_copy_is_served_as_it_came() {
    let site = start("");
    site.origin.answer(ROBOTS, Response::new(200, PAGE).with("content-type", "text/html; charset=latin1"));
    let answer = site.get(ROBOTS).send();
    assert_eq!((answer.status, answer.text()), (200, PAGE.into()));
    assert_eq!(answer.header("content-type"), Some("text/html; charset=latin1"));
    assert!(!is_enforced(&site, HOST));
}

#[test]
fn pacing_holds_without_a_file() {
    let site = Site::start("pacing: {min_delay: 1m}");
    site.origin.answer(ROBOTS, Response::new(500, ""));
    assert_eq!([(); 2].map(|()| crawl(&site, UNLISTED, HOST, "/")), [200, 429]);
}

#[test]
fn the_last_good_copy_outlasts_every_fault_and_a_404_replaces_it() {
    let site = start("ttl: 50ms");
    site.origin.robots(FILE);
    assert!(is_enforced(&site, HOST));
    let holds_through_a_fetch = || {
        // Fetches never overlap, so by the second the first has been judged.
        let fetches = site.origin.robots_fetches().len();
        eventually("the file is fetched again", || {
            assert_eq!(site.get(ROBOTS).send().text(), FILE);
            assert!(is_enforced(&site, HOST));
            site.origin.robots_fetches().len() >= fetches + 2
        });
    };
    for fault in [Response::new(429, ""), Response::new(500, ""), Response::new(200, PAGE)] {
        site.origin.answer(ROBOTS, fault);
        holds_through_a_fetch();
    }
    for broken in ["", "HTTP/1.1 200 OK\r\ncontent-length: 900\r\n\r\nUser-agent: *\n"] {
        site.origin.take_over(ROBOTS, move |_, connection| connection.write(broken));
        holds_through_a_fetch();
    }
    site.origin.answer(ROBOTS, Response::new(404, ""));
    eventually("the 404 shows", || site.get(ROBOTS).send().status == 404);
    assert!(!is_enforced(&site, HOST));
}

#[test]
fn a_dead_origin_gives_503_until_a_retry_finds_it_back() {
    let site = start("");
    site.origin.robots(FILE);
    site.origin.stop();
    assert_eq!(site.get(ROBOTS).send().status, 503);
    site.origin.resume();
    eventually("the file is served", || site.get(ROBOTS).send().text() == FILE);
}

#[test]
fn a_hanging_first_fetch_delays_no_visitor() {
    let site = start("");
    site.origin.take_over(ROBOTS, |_, connection| connection.read_request_head().map(drop));
    let _crawler = site.get("/").agent(UNLISTED).ip("192.0.2.1").begin();
    eventually("the fetch starts", || site.origin.robots_fetches().len() == 1);
    assert_eq!([CHROME, CURL].map(|agent| crawl(&site, agent, HOST, "/")), [200, 200]);
    assert_eq!(site.origin.pages().len(), 2, "the crawler is still waiting");
}

#[test]
fn after_a_reload_the_old_copy_serves_until_the_new_one_is_in() {
    let site = start("");
    site.origin.robots(FILE);
    assert!(is_enforced(&site, HOST));
    site.origin.robots("# open\n");
    site.reload(UNPACED);
    eventually("the new file is served", || {
        let text = site.get(ROBOTS).send().text();
        assert!([FILE, "# open\n"].contains(&text.as_str()), "{text}");
        text != FILE
    });
    assert!(!is_enforced(&site, HOST));
}

#[test]
fn a_configured_file_replaces_the_origins() {
    let setup = Setup::default();
    setup.folder.write("ours.txt", FILE);
    let site = setup.start("robots: {file: ours.txt}");
    assert_eq!(site.get(ROBOTS).send().text(), FILE);
    assert!(is_enforced(&site, HOST) && site.origin.robots_fetches().is_empty());
}

#[test]
fn a_category_is_shut_out_in_the_served_file_and_in_fact() {
    let site = start("disallow: [ai-training], sitemaps: 'https://site.example/map.xml'");
    by_host(&site, |host| match host {
        HOST => Response::plain("User-agent: GPTBot\nUser-agent: *\nAllow: /blog\nDisallow: /private"),
        "none.example" => Response::new(404, ""),
        "moved.example" => redirect("/elsewhere"),
        _ => Response::new(500, ""),
    });
    for host in [HOST, "none.example"] {
        let text = site.get(ROBOTS).host(host).send().text();
        let lines = ["User-agent: GPTBot\n", "User-agent: Google-Extended\n", "Sitemap: https://site.example/map.xml"];
        assert_eq!(lines.map(|line| text.matches(line).count()), [1; 3], "{text}");
    }
    for host in [HOST, "none.example", "moved.example", "down.example"] {
        assert_eq!([GPTBOT, UNLISTED].map(|agent| crawl(&site, agent, host, "/blog")), [403, 200], "{host}");
    }
    assert!(is_enforced(&site, HOST));
}

#[test]
fn invented_hosts_share_a_budget_and_leave_the_real_one_alone() {
    let site = start("ttl: 50ms");
    site.origin.robots(FILE);
    assert!(is_enforced(&site, HOST));
    let mut connection = site.connect();
    let mut invent = |n| site.get(ROBOTS).host(&format!("x{n}.example")).send_on(&mut connection).status;
    assert!((0..5000).any(|n| invent(n) == 503), "every invented host was fetched");
    assert!(is_enforced(&site, HOST));
    site.origin.robots("# open\n");
    let mut n = 5000;
    eventually("the real host is refreshed during the flood", || {
        n += 1;
        invent(n);
        !is_enforced(&site, HOST)
    });
}

#[test]
fn surveybot_is_shut_out_of_every_host_only_if_the_address_names_it_too() {
    const OPT_OUT: &str = "User-agent: SurveyBot_IgnoreIP\nDisallow: /\n";
    for (at_address, status) in [(OPT_OUT, 403), ("User-agent: *\nDisallow: /\n", 200)] {
        let site = start("");
        by_host(&site, move |host| match host {
            "a.example" => Response::plain(OPT_OUT),
            _ if host.starts_with("127.0.0.1") => Response::plain(at_address),
            _ => Response::plain(""),
        });
        assert_eq!(["a.example", "b.example"].map(|host| crawl(&site, SURVEYBOT, host, "/")), [status; 2]);
        assert_eq!(crawl(&site, UNLISTED, "b.example", "/"), 200);
        assert_eq!(crawl(&site, SURVEYBOT, "b.example", ROBOTS), 200);
        assert_eq!(crawl(&site, SURVEYBOT, "b.example", "/.well-known/security.txt"), 200);
    }
}

#[test]
fn inventing_ports_escapes_no_rule() {
    let site = Site::start("");
    site.origin.robots("User-agent: *\nDisallow: /\n");
    let mut connection = site.connect();
    for port in 1000..1300 {
        let call = site.get("/").agent(UNLISTED).ip("192.0.2.1").host(&format!("{HOST}:{port}"));
        assert_eq!(call.send_on(&mut connection).status, 403);
    }
}
