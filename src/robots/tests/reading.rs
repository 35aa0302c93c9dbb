use super::*;

fn delay(file: &str, token: &str) -> Option<f64> {
    ruling(&Robots::parse(file.as_bytes()), token, "/").crawl_delay.map(|found| found.delay.as_secs_f64())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "User-agent: bot\nDisallow: /é\nCrawl-delay: 2\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(unit).collect();
    let forms: [Vec<u8>; 10] = [
        clean.replace(' ', "\u{a0}").into(),
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', " # remark\n\t ").into(),
        clean.replace(": ", " :\t").into(),
        clean.replace(": ", " ").replace('\n', "\n  ").into(),
        "USER-AGENT:BOT\nDISALLOW:/é\nCRAWL-DELAY:2".into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let expected = ruling(&Robots::parse(clean.as_bytes()), "bot", "/é");
    assert!(!expected.allowed && expected.crawl_delay.is_some());
    for form in forms {
        assert_eq!(ruling(&Robots::parse(&form), "bot", "/é"), expected, "{}", form.escape_ascii());
    }
}

#[test]
fn common_misspellings_count() {
    for key in ["useragent", "user agent", "user_agent", "user-agnet"] {
        assert!(!allows(format!("{key}: bot\nDisallow: /"), "bot", "/"), "{key}");
    }
    for key in ["dissallow", "disalow", "dis-allow", "desallow"] {
        assert!(!allows(format!("User-agent: *\n{key}: /"), "bot", "/"), "{key}");
    }
    for key in ["Cral-delay", "crawldelay", "crawl delay", "crawl_delay", "crawler-delay"] {
        assert_eq!(delay(&format!("User-agent: *\n{key}: 3"), "bot"), Some(3.0), "{key}");
    }
    assert!(allows("User-agent: *\nNoindex: /", "bot", "/"));
}

#[test]
fn agent_names_keep_digits_and_spaces_and_lose_versions() {
    for (written, token, names) in [
        ("MJ12bot", "mj12bot", true),
        ("MJ12bot", "MJ", false),
        ("Sogou web spider", "Sogou Web Spider", true),
        ("Sogou inst spider", "Sogou web spider", false),
        ("archive.org_bot", "archive.org_bot", true),
        ("ExampleBot/2.1 (+https://example.org)", "ExampleBot", true),
        ("ExampleBot v2.1", "ExampleBot", true),
        ("ExampleBot*", "ExampleBot", true),
        ("ExampleBot-News", "ExampleBot", false),
        ("*bot", "ExampleBot", false),
        ("", "", false),
    ] {
        assert_eq!(!allows(format!("User-agent: {written}\nDisallow: /"), token, "/"), names, "{written}");
    }
}

#[test]
fn delays_are_read_as_people_write_them() {
    let year = Some(365.0 * 86_400.0);
    for (written, seconds) in [
        ("10", Some(10.0)),
        ("0.5", Some(0.5)),
        ("0,5", Some(0.5)),
        (".5", Some(0.5)),
        ("10s", Some(10.0)),
        ("10 seconds", Some(10.0)),
        ("250ms", Some(0.25)),
        ("2 min", Some(120.0)),
        ("0", Some(0.0)),
        ("1e99", year),
        ("1e999", year),
        ("-1", None),
        ("NaN", None),
        ("inf", None),
        ("", None),
    ] {
        assert_eq!(delay(&format!("User-agent: *\nCrawl-delay: {written}"), "bot"), seconds, "{written}");
    }
}

#[test]
fn a_delay_belongs_to_the_run_of_agents_above_it() {
    let file = "Crawl-delay: 9\nUser-agent: a\nUser-agent: b\nCrawl-delay: 1\nUser-agent: *\nDisallow: /x\n\
                Crawl-delay: 5\nUser-agent: c\nDisallow: /y\n";
    assert_eq!(["a", "b", "c", "d"].map(|token| delay(file, token)), [Some(1.0), Some(1.0), None, Some(5.0)]);
    let source = |token| ruling(&Robots::parse(file.as_bytes()), token, "/").crawl_delay.map(|d| (d.own_group, d.line));
    assert_eq!([source("a"), source("d")], [Some((true, 4)), Some((false, 7))]);
}

#[test]
fn a_path_is_refused_only_if_both_readings_of_a_delay_refuse_it() {
    let file =
        "User-agent: a\nCrawl-delay: 1\nUser-agent: b\nDisallow: /\nAllow: /own/open\nUser-agent: a\nDisallow: /own";
    assert!(!allows(file, "b", "/page"));
    assert!(allows(file, "a", "/page"));
    assert!(allows(file, "a", "/own/open"));
    assert!(!allows(file, "a", "/own/shut"));
}

#[test]
fn only_whole_lines_of_the_first_512_kib_are_enforced() {
    let ending_at = |end: usize| {
        let (head, rule) = ("User-agent: *\n", "\nDisallow: /private");
        format!("{head}{}{rule}\nDisallow: /later\n", "#".repeat(end - head.len() - rule.len()))
    };
    let (fits, cut) = (ending_at(512 * 1024), ending_at(512 * 1024 + 1));
    assert!(!allows(&fits, "bot", "/private") && allows(&fits, "bot", "/later"));
    assert!(allows(&cut, "bot", "/private"));
}

#[test]
fn a_very_long_line_of_any_script_leaves_the_next_lines_whole() {
    let file = format!("User-agent: *\nDisallow: /{}\nDisallow: /next\n", "語".repeat(20_000));
    assert_eq!(ruling(&Robots::parse(file.as_bytes()), "bot", "/next").line, Some(3));
}
