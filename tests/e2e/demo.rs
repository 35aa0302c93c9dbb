//! The demo.

use std::process::Command;

use crate::support::*;

/// The cells at the end of the last line that starts with `label`.
#[track_caller]
fn cells<const N: usize>(output: &str, label: &str) -> [u64; N] {
    let line = output.lines().rfind(|line| line.starts_with(&format!("  {label}"))).unwrap();
    let words: Vec<_> = line.split_whitespace().collect();
    words.last_chunk().unwrap().map(|cell| if cell == "-" { 0 } else { cell.trim_end_matches('%').parse().unwrap() })
}

#[test]
fn the_demo_does_what_it_says() {
    let demo = Process::start(&mut crawlgate(&["demo", "--seconds", "12"]));
    demo.wait_for_output("Crawl-delay");
    let introduction = demo.output();

    let tries: Vec<_> = introduction.lines().filter_map(|line| line.strip_prefix("  curl ")?.split_once('#')).collect();
    assert_eq!(tries.len(), 3);
    for (arguments, promise) in tries {
        let answers = run(Command::new("sh").arg("-c").arg(format!("curl -q --noproxy '*' {arguments}"))).success();
        let statuses: Vec<_> = answers.lines().filter_map(|line| line.strip_prefix("HTTP/1.1 ")?.get(..3)).collect();
        let promised: Vec<_> =
            promise.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
        assert_eq!(statuses, promised, "curl {arguments}");
    }
    let admin = introduction.split("http://").nth(1).unwrap().split('/').next().unwrap();
    assert_eq!(Call::new(admin.parse().unwrap(), "/").host(admin).send().status, 200);

    let output = demo.finish_within(2 * PATIENCE).success();
    assert!(!output.contains('\x1b'), "output that is no terminal has no escapes");
    assert!(matches!(cells(&output, "Visitors"), [(1..), _, _, 0]), "{output}");
    assert!(matches!(cells(&output, "Googlebot"), [(1..), _, _, 0]), "{output}");
    assert!(matches!(cells(&output, "EagerBot"), [_, (1..), _, 0]), "{output}");
    assert!(matches!(cells(&output, "RudeBot"), [_, _, (1..), (1..)]), "{output}");
    assert!(matches!(cells(&output, "\"Googlebot\""), [0, 0, 0, (1..)]), "{output}");
    let [with, without] = cells(&output, "served within 1 s");
    assert!(with > without + 25, "{output}");
}
