//! Seeded properties. `PROPTEST_CASES` makes them a longer fuzzing run.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;

const NAMES: &[&str] = &["a", "b", "c", "*"];
const READERS: [&str; 4] = ["a", "b", "c", "unnamed"];

#[derive(Clone, Debug)]
enum Line {
    Agent(&'static str),
    Rule { allows: bool, pattern: String },
    Delay(u8),
    Remark,
}

fn joined(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

fn path() -> impl Strategy<Value = String> {
    joined(&["a", "a", "b", "/", "$"], 10).prop_map(|rest| format!("/{rest}"))
}

fn pattern() -> impl Strategy<Value = String> {
    (select(&["/", "/", "*", ""][..]), joined(&["a", "a", "b", "/", "*", "*", "$"], 7))
        .prop_map(|(a, b)| a.to_owned() + &b)
}

fn lines() -> impl Strategy<Value = Vec<Line>> {
    let line = prop_oneof![
        4 => select(NAMES).prop_map(Line::Agent),
        8 => (any::<bool>(), pattern()).prop_map(|(allows, pattern)| Line::Rule { allows, pattern }),
        2 => (1..9_u8).prop_map(Line::Delay),
        1 => Just(Line::Remark),
    ];
    vec(line, 0..40)
}

/// Bytes that look enough like a file to reach every branch of the reader.
fn noise() -> impl Strategy<Value = Vec<u8>> {
    const WORDS: &[&str] = &[
        "\nUser-agent:",
        "\nDisallow:",
        "\rAllow ",
        "\nCrawl-delay:",
        "\r\n",
        "\u{feff}",
        " ",
        "a",
        "*",
        "/",
        "$",
        "%",
        "%2",
        "%2e",
        "..",
        "#",
        "?",
        ":",
        "é",
        "1",
        "e9",
        "-",
        "<",
    ];
    let piece = prop_oneof![8 => select(WORDS).prop_map(Vec::from), 1 => vec(any::<u8>(), 1..3)];
    vec(piece, 0..50).prop_map(|pieces| pieces.concat())
}

fn written(lines: &[Line]) -> String {
    let write = |line: &Line| match line {
        Line::Agent(name) => format!("User-agent: {name}\n"),
        Line::Rule { allows, pattern } => format!("{}: {pattern}\n", if *allows { "Allow" } else { "Disallow" }),
        Line::Delay(seconds) => format!("Crawl-delay: {seconds}\n"),
        Line::Remark => "# remark\n".to_owned(),
    };
    lines.iter().map(write).collect()
}

fn naive_match(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skipped| naive_match(rest, &path[skipped..])),
        [first, rest @ ..] => path.first() == Some(first) && naive_match(rest, &path[1..]),
    }
}

fn naive_allows(lines: &[Line], token: &str, path: &str, delay_ends_run: bool) -> bool {
    let is_named = lines.iter().any(|line| matches!(line, Line::Agent(name) if *name == token));
    let wanted = if is_named { token } else { "*" };
    let (mut applies, mut run_ended, mut best) = (false, false, (0, true));
    for line in lines {
        match line {
            Line::Agent(name) => (applies, run_ended) = (*name == wanted || (applies && !run_ended), false),
            Line::Rule { allows, pattern } => {
                run_ended = true;
                if applies && naive_match(pattern.as_bytes(), path.as_bytes()) {
                    best = best.max((pattern.len(), *allows));
                }
            }
            Line::Delay(_) => run_ended |= delay_ends_run,
            Line::Remark => {}
        }
    }
    best.1
}

/// The added group shuts its names out, and nobody else can tell that the file changed.
fn check_additions(text: &[u8], shut_out: &[&str], paths: &[String]) -> Result<(), TestCaseError> {
    let edition = Edition::new(&file(text), &shutting_out(shut_out));
    let (before, served) = (Robots::parse(text), Robots::parse(&edition.respond(None, false).body));
    let effect = |ruling: Ruling| (ruling.allowed, ruling.crawl_delay.map(|found| found.delay));
    for (token, path) in READERS.iter().flat_map(|token| paths.iter().map(move |path| (token, path))) {
        let expected = if shut_out.contains(token) { (false, None) } else { effect(ruling(&before, token, path)) };
        prop_assert_eq!(effect(ruling(&served, token, path)), expected, "{} {}", token, path);
        prop_assert_eq!(ruling(edition.rules(), token, path), ruling(&served, token, path));
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9309), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_pattern_matches_as_a_naive_matcher_does(pattern in pattern(), paths in vec(path(), 8)) {
        for path in paths {
            let matches = Pattern::new(&pattern).matches(&RequestPath::new(path.as_bytes()));
            prop_assert_eq!(matches, naive_match(pattern.as_bytes(), path.as_bytes()), "{}", path);
        }
    }

    #[test]
    fn the_index_rules_as_trying_every_line_does(lines in lines(), paths in vec(path(), 8)) {
        let robots = Robots::parse(written(&lines).as_bytes());
        for (token, path) in READERS.iter().flat_map(|token| paths.iter().map(move |path| (token, path))) {
            let expected = naive_allows(&lines, token, path, false) || naive_allows(&lines, token, path, true);
            let ruling = ruling(&robots, token, path);
            prop_assert_eq!(ruling.allowed, expected, "{} {}", token, path);
            if let Some(line) = ruling.line {
                let decides = matches!(&lines[line as usize - 1], Line::Rule { allows, pattern }
                    if *allows == expected && naive_match(pattern.as_bytes(), path.as_bytes()));
                prop_assert!(decides, "line {} for {} {}", line, token, path);
            }
        }
    }

    #[test]
    fn additions_change_only_the_shut_out_names(
        lines in lines(), shut_out in subsequence(&NAMES[..3], 1..=3), paths in vec(path(), 4),
    ) {
        check_additions(written(&lines).as_bytes(), &shut_out, &paths)?;
    }

    #[test]
    fn any_bytes_can_be_read_and_added_to(text in noise(), paths in vec(path(), 2)) {
        check_additions(&text, &["a"], &paths)?;
    }

    #[test]
    fn any_bytes_make_a_printable_path_with_no_dot_segment(rest in noise()) {
        let sent = [b"/", &rest[..]].concat();
        for spelt in [RequestPath::new(&sent), RequestPath::for_rules(&sent)] {
            let path = spelt.as_bytes().split(|&byte| byte == b'?').next().unwrap();
            prop_assert!(path.starts_with(b"/") && spelt.as_bytes().iter().all(u8::is_ascii_graphic));
            prop_assert!(path.split(|&byte| byte == b'/').all(|segment| segment != b"." && segment != b".."));
        }
    }
}
