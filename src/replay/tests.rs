use std::path::Path;
use std::time::Duration;

use super::summary::{CrawlerRow, Tally};
use super::*;
use crate::policy::Reason;

const BOT: &str = "GPTBot/1.1";
const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
const ORIGIN: &str = "origin: http://127.0.0.1:1\n";

fn line(second: u64, address: &str, target: &str, status: u16, agent: &str) -> String {
    let time = format!("02/Jan/2027:{:02}:{:02}:{:02} +0000", second / 3600, second / 60 % 60, second % 60);
    format!("{address} - - [{time}] \"GET {target} HTTP/1.1\" {status} 100 \"-\" \"{agent}\"")
}

fn crawl(second: u64, target: &str) -> String {
    line(second, "192.0.2.1", target, 200, BOT)
}

fn replay_with(yaml: &str, assumptions: &Assumptions, logs: &[&[String]]) -> Summary {
    let config = Config::from_text(yaml, Path::new("test.yaml")).unwrap();
    let mut replay = Replay::new(&config, assumptions).unwrap();
    logs.iter().for_each(|lines| replay.read("test.log", lines.join("\n").as_bytes()).unwrap());
    replay.finish().unwrap()
}

fn robots(text: &'static str) -> Assumptions {
    Assumptions { robots: Some(text.into()), ..Assumptions::default() }
}

fn replay(lines: &[String]) -> Summary {
    replay_with(ORIGIN, &Assumptions::default(), &[lines])
}

fn verdicts(Tally { passed, held, refused, blocked, .. }: Tally) -> [u64; 4] {
    [passed, held, refused, blocked]
}

#[test]
fn robots_txt_is_enforced_on_the_logs_clock() {
    let lines =
        [(0, "/a"), (25, "/b"), (30, "/c"), (31, "/x"), (32, "/robots.txt"), (60, "/d")].map(|(at, to)| crawl(at, to));
    let summary = replay_with(ORIGIN, &robots("User-agent: *\nCrawl-delay: 30\nDisallow: /x"), &[&lines]);
    let tally = summary.crawlers[0].tally;
    assert_eq!(verdicts(tally), [3, 1, 1, 1]);
    assert_eq!(
        (tally.held_time, tally.robots_violations, tally.crawl_delay_violations),
        (Duration::from_secs(5), 1, 2)
    );
    assert_eq!((summary.spared.requests, summary.spared.bytes), (2, 200));
}

#[test]
fn the_order_of_lines_and_files_changes_nothing() {
    let mut random = fastrand::Rng::with_seed(7);
    let agents = [BOT, BROWSER, "Googlebot/2.1", "MarigoldBot/1", "marigoldbot/2", "curl/8"];
    let random_line = |_| {
        let (address, target) = (format!("192.0.2.{}", random.u8(..)), format!("/{}/a", random.u8(..40)));
        let status = if random.u8(..4) == 0 { 503 } else { 200 };
        let line = line(random.u64(..400), &address, &target, status, agents[random.usize(..agents.len())]);
        format!("{line} 0.{:03}", random.u16(..999))
    };
    let mut lines: Vec<_> = (0..2000).map(random_line).collect();
    let yaml = format!("{ORIGIN}rules: {{match: {{category: tool}}, action: pace, rate: 1/m}}");
    let run = |logs: &[&[String]]| replay_with(&yaml, &robots("User-agent: GPTBot\nCrawl-delay: 2"), logs);
    let scrambled = run(&[&lines[1200..], &lines[..1200]]);
    lines.sort_by_cached_key(|line| line.split_once('[').unwrap().1[..20].to_owned());
    assert_eq!(scrambled, run(&[&lines]));
    assert!(
        [Reason::Pace, Reason::CrawlDelay, Reason::Rate, Reason::BackOff].iter().all(|it| scrambled.reasons[it] > 0)
    );
}

#[test]
fn whole_seconds_invent_no_holds() {
    let total = replay(&vec![crawl(0, "/"); 12]).total;
    assert_eq!((verdicts(total), total.too_close_to_call), ([10, 2, 0, 0], 9));
    let exact = replay(&vec![crawl(0, "/").replace(" +0000", ".000 +0000"); 12]).total;
    assert_eq!((verdicts(exact), exact.too_close_to_call), ([1, 11, 0, 0], 0));
}

#[test]
fn the_pause_follows_the_logged_response_time() {
    let lines = [crawl(0, "/") + " 5000000", crawl(2, "/") + " 1000", crawl(10, "/") + " 1000"];
    let total = replay(&lines).total;
    assert_eq!((verdicts(total), total.held_time), ([1, 1, 1, 0], Duration::from_secs(5)));
    assert_eq!(total.cost.origin_time, Some(Duration::from_millis(5002)));
}

#[test]
fn a_page_served_to_a_visitor_ends_a_back_off() {
    let mut lines = vec![line(0, "192.0.2.1", "/", 503, BOT) + " 3000000", crawl(10, "/")];
    assert_eq!(replay(&lines).reasons[&Reason::BackOff], 1);
    lines.push(line(5, "192.0.2.9", "/", 200, BROWSER));
    assert_eq!(verdicts(replay(&lines).total), [3, 0, 0, 0]);
}

#[test]
fn repeats_and_addresses_are_counted_for_each_crawler() {
    let summary = replay(&[
        crawl(0, "/a"),
        crawl(10, "/a"),
        crawl(20, "/a?page=2"),
        line(70, "192.0.2.2", "/a", 200, BOT),
        line(80, "192.0.2.2", "/a", 304, BOT),
        line(90, "192.0.2.2", "/a", 200, "bingbot/2.0"),
    ]);
    let figures = |row: &CrawlerRow| (row.repeated_downloads, row.repeated_bytes, row.addresses, row.peak_per_minute);
    assert_eq!(Vec::from_iter(summary.crawlers.iter().map(figures)), [(2, 200, 2, 3), (0, 0, 1, 1)]);
}

#[test]
fn a_swarm_is_the_addresses_that_asked_once() {
    let addresses = ["192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.3", "2001:db8::1", "2001:db8::2", "10.0.0.1"];
    let swarm = replay(&addresses.map(|address| line(0, address, "/", 200, BROWSER))).swarm;
    assert_eq!((swarm.requests, swarm.browser_requests, swarm.browser_addresses), (2, 6, 4));
}

#[test]
fn routes_rank_by_origin_time_where_it_is_logged() {
    let mut lines = vec![crawl(0, "/wiki/A"), crawl(9, "/wiki/B"), line(9, "192.0.2.9", "/search?q=a", 200, BROWSER)];
    assert_eq!(replay(&lines).routes[0].route, "/wiki/*");
    lines[2] += " 0.500";
    assert_eq!(replay(&lines).routes[0].route, "/search?q");
}

#[test]
fn lines_without_a_host_go_to_the_first_site_or_the_given_one() {
    let yaml = "sites:
      - {hosts: '*.a.example', origin: 'http://127.0.0.1:1', robots: {disallow: GPTBot}}
      - {hosts: b.example, origin: 'http://127.0.0.1:2'}";
    let lines = [crawl(0, "/"), format!("B.example:443 {}", crawl(9, "/")), format!("c.example {}", crawl(19, "/"))];
    let guessed = replay_with(yaml, &Assumptions::default(), &[&lines]);
    assert_eq!((verdicts(guessed.total), guessed.gaps.no_site), ([2, 0, 0, 1], 1));
    assert!(report::text(&guessed, 9).contains("--host"));
    let told = replay_with(yaml, &Assumptions { host: Some("b.example".into()), ..Assumptions::default() }, &[&lines]);
    assert_eq!(verdicts(told.total), [3, 0, 0, 0]);
}

#[test]
fn the_timeline_widens_and_loses_nothing() {
    let timeline = replay(&[7200, 7201, 30, 36_000].map(|second| crawl(second, "/"))).timeline;
    let counts = timeline.steps().map(|(_, step)| step.count(timeline::Series::Class(crate::identity::Class::Crawler)));
    let filled: Vec<_> = counts.enumerate().filter(|(_, count)| *count > 0).collect();
    assert_eq!((timeline.width(), filled), (300, vec![(0, 1), (24, 2), (120, 1)]));
}

#[test]
fn invented_names_share_one_row_past_the_limit() {
    let name = |number: u64| format!("Bot{number}Bot/1.0");
    let mut lines: Vec<_> = (0..10_050).map(|number| line(number, "192.0.2.1", "/", 200, &name(number))).collect();
    lines.push(crawl(20_000, "/"));
    let rows = replay(&lines).crawlers;
    assert_eq!((rows.len(), &*rows[0].name, rows[0].tally.cost.requests), (10_002, "(other names)", 50));
    assert!(rows.iter().any(|row| row.name == "GPTBot"));
}

#[test]
fn blank_lines_and_marks_are_skipped_and_other_lines_counted() {
    let (marked, long) = (format!("\u{feff}{}\r", crawl(0, "/")), crawl(9, &"/a".repeat(1 << 20)));
    let holed = "\0".repeat(2 << 20) + &crawl(9, "/") + "\r" + &crawl(19, "/");
    let summary = replay(&[marked, " \r".into(), "oops".into(), long, holed]);
    assert_eq!((summary.total.cost.requests, summary.unreadable), (3, 2));
    assert_eq!(summary.first_unreadable.map(|it| (it.line, it.text)), Some((3, "oops".into())));
}

#[test]
fn a_bot_that_was_logged_as_a_tool_stays_one() {
    let line = r#"{"time":"2027-01-02T10:00:00Z","client":"192.0.2.1","method":"GET","target":"/","verdict":"passed","category":"tool","user_agent":"DeployBot/1"}"#;
    let summary = replay(&[line.into()]);
    assert_eq!((summary.total.passed, summary.crawlers.len()), (1, 0));
}

#[test]
fn the_opt_out_of_surveys_is_applied() {
    let lines = [line(0, "192.0.2.1", "/", 200, "SurveyBot/2.3"), crawl(0, "/")];
    let summary = replay_with(ORIGIN, &robots("User-agent: SurveyBot_IgnoreIP\nDisallow: /"), &[&lines]);
    assert_eq!(verdicts(summary.total), [1, 0, 0, 1]);
}
