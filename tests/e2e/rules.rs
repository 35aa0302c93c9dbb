//! Rules and sites through the real proxy.

use crate::support::*;

#[test]
fn allow_skips_robots_txt_and_pacing_but_block_spares_robots_txt_itself() {
    let site = Site::start(
        "rules: [{match: {ip: 192.0.2.0/28}, action: allow}, {match: {crawler: MarigoldBot}, action: block}]",
    );
    site.origin.robots("User-agent: *\nDisallow: /\nCrawl-delay: 600\n");
    let get = |target, ip| site.get(target).agent(UNLISTED).ip(ip).send();
    assert_eq!([get("/", "192.0.2.1").status, get("/", "192.0.2.1").status], [200, 200]);
    let blocked = get("/", "192.0.2.99");
    assert_eq!((blocked.status, blocked.reason(), blocked.header("cache-control")), (403, "rule", Some("no-store")));
    assert_eq!(get("/robots.txt", "192.0.2.99").status, 200);
}

#[test]
fn a_rate_binds_a_paced_tool_by_address_and_outlives_a_reload() {
    let rule = "{match: {category: tool, path: /api/}, action: pace, rate: 2/h, min_delay: 0}";
    let site = Site::start(&format!("rules: [{rule}]"));
    let get = |target, ip| site.get(target).agent(CURL).ip(ip).send();
    assert_eq!([(); 3].map(|()| get("/api/a", "192.0.2.1").status), [200, 200, 429]);
    assert_eq!([get("/other", "192.0.2.1").status, get("/api/a", "192.0.2.2").status], [200, 200]);
    site.reload(&format!("rules: [{{match: {{path: /new}}, action: block}}, {rule}]"));
    eventually("the new rule holds", || get("/new", "192.0.2.1").status == 403);
    assert_eq!(get("/api/a", "192.0.2.1").reason(), "rate");
}

#[test]
fn a_refused_upload_leaves_its_connection_open() {
    let site = Site::start("rules: {match: {path: /closed}, action: block}");
    let mut connection = site.connect();
    assert_eq!(site.get("/closed").post(vec![b'x'; 100_000]).send_on(&mut connection).status, 403);
    assert_eq!(site.get("/").send_on(&mut connection).status, 200);
}

#[test]
fn robots_tag_is_added_to_the_origins_own() {
    let site = Site::start("rules: {match: {path: /drafts}, robots_tag: [noindex, noarchive]}");
    site.origin.answer("/drafts", Response::new(200, "").with("x-robots-tag", "nosnippet"));
    let answer = site.get("/drafts/1").send();
    assert_eq!(answer.headers.all("x-robots-tag"), ["nosnippet", "noindex, noarchive"]);
    assert_eq!(site.get("/").send().header("x-robots-tag"), None);
}

#[test]
fn each_site_has_its_own_origin_and_mode() {
    let other = Origin::start();
    let site = Site::start(&format!(
        "origin: null\nrules: {{match: {{path: /x}}, action: block}}\n\
         sites: [{{hosts: a.example, origin: $ORIGIN}}, {{hosts: '*.b.example', origin: '{}', mode: observe}}]",
        other.url()
    ));
    let status = |host, target| site.get(target).host(host).send().status;
    assert_eq!([status("A.example:8080", "/"), status("a.example", "/x")], [200, 403]);
    assert_eq!([status("www.b.example", "/x"), status("c.example", "/")], [200, 421]);
    assert_eq!((site.origin.pages().len(), other.pages().len()), (1, 1));
}
