use super::*;

fn spelt(path: RequestPath) -> String {
    String::from_utf8(path.as_bytes().to_vec()).unwrap()
}

#[test]
fn a_path_has_one_spelling() {
    for (sent, expected) in [
        ("", "/"),
        ("?q", "/?q"),
        ("/%61%2D%7e", "/a-~"),
        ("/a%2fb%c3%a9", "/a%2Fb%C3%A9"),
        ("/é", "/%C3%A9"),
        ("/100%/%zz%4", "/100%/%zz%4"),
        ("/%2541", "/%2541"),
        ("/%2a%24", "/*$"),
        ("/a/./b/../c", "/a/c"),
        ("/a/%2e%2E/b", "/b"),
        ("/../../a/..", "/"),
        ("/a/b/.", "/a/b/"),
        ("/a/..b/...", "/a/..b/..."),
        ("/a//b", "/a//b"),
        ("/a//../b", "/a/b"),
        ("/a/../b?c/../d", "/b?c/../d"),
        ("/a#/../b", "/a"),
    ] {
        assert_eq!(spelt(RequestPath::new(sent.as_bytes())), expected, "{sent}");
    }
}

#[test]
fn no_spelling_slips_past_a_config_rule() {
    let rule = Pattern::new("/admin/");
    for sent in ["//admin/", "/admin//", "/x//../admin/", "/x/%2e%2e/admin/", "/.//%61dmin/.", "/x/.%2E//admin/y/.."] {
        assert!(rule.matches(&RequestPath::for_rules(sent.as_bytes())), "{sent}");
    }
    assert_eq!(spelt(RequestPath::for_rules(b"//a?to=http://b")), "/a?to=http://b");
}

#[test]
fn a_usual_path_is_borrowed() {
    let sent = b"/.well-known/a.b/caf%C3%A9?q=a%20b&r=100%";
    assert_eq!(RequestPath::for_rules(sent).as_bytes().as_ptr(), sent.as_ptr());
}

#[test]
fn patterns_match_alike_alone_and_in_a_file() {
    for (pattern, path, expected) in [
        ("/shop", "/shopping", true),
        ("/shop", "/Shop", false),
        ("/*.pdf$", "/v1.2/a.pdf", true),
        ("/*.pdf$", "/a.pdf?page=2", false),
        ("/*ab*ab$", "/ab", false),
        ("/$", "/", true),
        ("/$", "/a", false),
        ("/a*$", "/abc", true),
        ("*?sort=", "/list?sort=up", true),
        ("/a$b", "/a%24b", true),
        ("/a%24", "/a", false),
        ("/a%2Ab", "/a*b", true),
        ("/a%2Ab", "/axb", false),
        ("/a%2Fb", "/a/b", false),
        ("/a%2fb", "/a%2Fb", true),
        ("/%7Euser", "/~user", true),
        ("/café", "/caf%c3%a9", true),
        ("/my file", "/my%20file", true),
        ("/50%off/%c3%a9", "/50%off/é", true),
    ] {
        assert_eq!(Pattern::new(pattern).matches(&RequestPath::new(path.as_bytes())), expected, "{pattern} {path}");
        assert_eq!(!allows(format!("User-agent: *\nDisallow: {pattern}"), "a", path), expected, "{pattern} {path}");
    }
}

#[test]
fn the_literal_prefix_stops_at_the_first_wildcard() {
    for (pattern, prefix) in [("/%61b*c", "/ab"), ("/a$", "/a"), ("*x", ""), ("/a%2Ab", "/a*b")] {
        assert_eq!(Pattern::new(pattern).literal_prefix(), prefix.as_bytes());
    }
}

#[test]
fn the_longest_rule_decides_and_allow_wins_a_tie() {
    let robots = Robots::parse(b"User-agent: *\nDisallow: /a\nAllow: /a/b\nDisallow: /a/b*\nDisallow: /c\nAllow: /c\n");
    for (path, allowed, line) in
        [("/a", false, Some(2)), ("/a/b", false, Some(4)), ("/c", true, Some(6)), ("/", true, None)]
    {
        assert_eq!(ruling(&robots, "bot", path), Ruling { allowed, line, crawl_delay: None }, "{path}");
    }
}

#[test]
fn robots_txt_and_well_known_are_always_allowed() {
    let allowed = |path| allows("User-agent: *\nDisallow: /", "bot", path);
    assert!(["/robots.txt", "/robots.txt?v=1", "/.well-known/security.txt"].into_iter().all(allowed));
    assert!(!["/robots.txt.bak", "/.well-known/../secret", "/.well-knownx"].into_iter().any(allowed));
}

#[test]
fn the_first_token_that_the_file_names_chooses_the_group() {
    let robots =
        Robots::parse(b"User-agent: *\nDisallow: /all\nUser-agent: main\nDisallow: /main\nUser-agent: own\nAllow:");
    let refused = |tokens: &[&str], bound_by_wildcard| {
        let reader = Reader { tokens, bound_by_wildcard };
        ["/all", "/main"].into_iter().find(|path| !robots.check(&reader, &RequestPath::new(path.as_bytes())).allowed)
    };
    assert_eq!(refused(&["images", "MAIN"], true), Some("/main"));
    assert_eq!(refused(&["own", "main"], true), None);
    assert_eq!(refused(&["other"], true), Some("/all"));
    assert_eq!(refused(&["other"], false), None);
    assert_eq!(refused(&["main"], false), Some("/main"));
}

#[test]
fn many_wildcards_against_a_long_path_still_give_the_right_answer() {
    let file = format!("User-agent: *\nDisallow: /{0}*b\nDisallow: /{0}*c$\n", "*a".repeat(60));
    let path = format!("/{}", "a".repeat(8000));
    assert!(allows(&file, "bot", &path));
    assert!(!allows(&file, "bot", &format!("{path}c")));
}

#[test]
fn a_search_that_is_too_costly_refuses_nobody() {
    let rules: String = (1..600).map(|n| format!("Allow: /*{}*b\n", "a".repeat(n))).collect();
    let robots = Robots::parse(format!("User-agent: *\nDisallow: /\n{rules}").as_bytes());
    assert!(!ruling(&robots, "bot", "/aaaaaaaa").allowed);
    assert!(ruling(&robots, "bot", &format!("/{}", "a".repeat(16_000))).allowed);
}

#[test]
fn rules_that_many_agents_share_are_stored_once() {
    let agents: String = (0..5000).map(|n| format!("User-agent: bot{n}\n")).collect();
    let rules: String = (0..5000).map(|n| format!("Disallow: /{n}/\n")).collect();
    let file = agents + &rules;
    let robots = Robots::parse(file.as_bytes());
    assert!(!ruling(&robots, "bot4321", "/1234/x").allowed);
    assert!(robots.memory() < 10 * file.len(), "{}", robots.memory());
}
