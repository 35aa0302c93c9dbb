use http::HeaderValue;

use super::*;

const ADDED: &str = "User-agent: GPTBot\nDisallow: /\n";

fn served(answer: &Answer, settings: &Settings) -> String {
    String::from_utf8(Edition::new(answer, settings).respond(None, false).body.to_vec()).unwrap()
}

fn without_gptbot(text: &str) -> String {
    served(&file(text), &shutting_out(&["GPTBot", "gptbot"]))
}

#[test]
fn without_additions_the_bytes_are_the_origins() {
    let bytes = b"\xEF\xBB\xBFUser-agent: *\r\nDisallow: /\xFF";
    assert_eq!(Edition::new(&file(bytes), &shutting_out(&[])).respond(None, false).body, &bytes[..]);
}

#[test]
fn a_shut_out_name_loses_its_own_group() {
    let text = "\u{feff}User-agent: gptbot/1.0\nCrawl-delay: 1\nAllow: /blog\n# rest\nUser-agent: *\nDisallow: /x";
    assert_eq!(without_gptbot(text), format!("{ADDED}\n# rest\nUser-agent: *\nDisallow: /x"));
}

#[test]
fn a_shared_group_stays_for_the_others() {
    let text = "User-agent: a\r\nUser-agent: GPTBot\r\nAllow: /blog\r\n";
    assert_eq!(without_gptbot(text), format!("{ADDED}\nUser-agent: a\r\nAllow: /blog\r\n"));
}

#[test]
fn a_removed_names_rules_do_not_fall_to_the_agent_above() {
    let text = without_gptbot("User-agent: a\nCrawl-delay: 1\n\nUser-agent: GPTBot\nDisallow: /x\n");
    assert!(allows(&text, "a", "/x") && !allows(&text, "GPTBot", "/"), "{text}");
}

#[test]
fn rules_that_bound_nobody_do_not_join_the_added_group() {
    assert!(!allows(without_gptbot("Allow: /blog\nUser-agent: *\nDisallow: /x\n"), "GPTBot", "/blog"));
}

#[test]
fn sitemaps_are_appended_once_and_stay_one_line_each() {
    let sitemaps = ["https://a.example/1.xml", "https://a.example/2.xml\nAllow: /"].map(String::from).into();
    let settings = Settings { sitemaps, ..shutting_out(&[]) };
    let text = "Sitemap: https://a.example/1.xml";
    assert_eq!(served(&file(text), &settings), format!("{text}\n\nSitemap: https://a.example/2.xmlAllow: /\n"));
}

#[test]
fn additions_come_within_what_crawlers_read_of_a_huge_file() {
    let settings = Settings { sitemaps: vec!["https://a.example/map.xml".into()], ..shutting_out(&["GPTBot"]) };
    let huge = file(format!("User-agent: *\n{}User-agent: GPTBot\nAllow: /blog\n", "Disallow: /x\n".repeat(50_000)));
    let text = served(&huge, &settings);
    assert!(text.starts_with(&format!("{ADDED}\nSitemap: https://a.example/map.xml\n")));
    assert!(!text.contains("Allow: /blog"));
    assert!(!ruling(Edition::new(&huge, &settings).rules(), "GPTBot", "/blog").allowed);
}

#[test]
fn where_the_origin_has_no_file_the_additions_are_the_file() {
    for answer in [missing(404), missing(403), html()] {
        assert_eq!(served(&answer, &shutting_out(&["GPTBot"])), ADDED);
    }
}

#[test]
fn names_stay_shut_out_whatever_the_origin_answers() {
    let redirect = Some(Redirect { status: 302, location: HeaderValue::from_static("/login") });
    let elsewhere = Answer { redirect, content: Content::Elsewhere };
    for (answer, status) in [(missing(404), 200), (html(), 200), (Content::Unavailable.into(), 503), (elsewhere, 302)] {
        let edition = Edition::new(&answer, &shutting_out(&["GPTBot"]));
        assert_eq!(edition.respond(None, false).status, status);
        let line = ruling(edition.rules(), "GPTBot", "/").line.unwrap();
        assert_eq!(edition.line_text(line).as_deref(), Some("Disallow: /"));
        assert!(ruling(edition.rules(), "other", "/").allowed);
    }
}

#[test]
fn offline_rules_are_the_configured_file_with_the_additions() {
    let settings = Settings { file: Some("User-agent: *\nDisallow: /x".into()), ..shutting_out(&["GPTBot"]) };
    let robots = settings.offline();
    let allowed = [("GPTBot", "/"), ("a", "/x"), ("a", "/")].map(|(token, path)| ruling(&robots, token, path).allowed);
    assert_eq!(allowed, [false, false, true]);
}
