//! Matching and compiling robots.txt files of every shape.

use std::hint::black_box;

use crawlgate::robots::{Reader, RequestPath, Robots};
use divan::Bencher;

const READER: Reader = Reader { tokens: &["ExampleBot-Images", "ExampleBot"], bound_by_wildcard: true };
const PATH: &[u8] = b"/catalogue/garden/k7c/tools/long-handled-spade.html?colour=green&page=2";

#[derive(Clone, Copy, Debug)]
enum Shape {
    Usual,
    /// 30,000 rules of plain text.
    Prefixes,
    /// 30,000 rules that each start with a wildcard.
    LeadingWildcards,
    /// 30,000 rules with two wildcards each.
    DoubleWildcards,
    /// 10,000 agents in one group of 10,000 rules.
    SharedGroup,
    /// 10,000 groups that all have the same rule.
    ManyGroups,
}

const SHAPES: [Shape; 6] = [
    Shape::Usual,
    Shape::Prefixes,
    Shape::LeadingWildcards,
    Shape::DoubleWildcards,
    Shape::SharedGroup,
    Shape::ManyGroups,
];

/// One line for each of `count` distinct words, which are short so that 30,000 rules fit in 512 KiB.
fn lines(count: u32, line: impl Fn(&str, &str) -> String) -> String {
    let letter = |n: u32| char::from_digit(n % 36, 36).unwrap();
    (0..count).map(|n| line(&format!("{}{}", letter(n), letter(n / 36)), &letter(n / 1296).to_string())).collect()
}

fn file(shape: Shape) -> String {
    let everyone = "User-agent: *\n".to_owned();
    match shape {
        Shape::Usual => {
            let named = lines(8, |a, _| format!("User-agent: bot{a}\nDisallow: /\n\n"));
            let rules = lines(30, |a, _| format!("Disallow: /{a}-section/\n"));
            named + &everyone + &rules + "Disallow: /*?sort=\nDisallow: /*.pdf$\nAllow: /catalogue/\nCrawl-delay: 1\n"
        }
        Shape::Prefixes => everyone + &lines(30_000, |a, b| format!("Disallow:/{a}{b}\n")),
        Shape::LeadingWildcards => everyone + &lines(30_000, |a, b| format!("Disallow:/*{a}{b}\n")),
        Shape::DoubleWildcards => everyone + &lines(30_000, |a, b| format!("Disallow:/*{a}*{b}\n")),
        Shape::SharedGroup => {
            let agents = lines(10_000, |a, b| format!("User-agent: bot{a}{b}\n"));
            agents + &everyone + &lines(10_000, |a, b| format!("Disallow: /{a}{b}\n"))
        }
        Shape::ManyGroups => {
            lines(10_000, |a, b| format!("User-agent: bot{a}{b}\nDisallow: /\n")) + &everyone + "Disallow: /"
        }
    }
}

#[divan::bench(args = SHAPES)]
fn check(bencher: Bencher, shape: Shape) {
    let file = file(shape);
    let robots = Robots::parse(file.as_bytes());
    assert_eq!(robots.rule_count(), file.matches("llow:").count(), "the whole file must be within the enforced size");
    let path = RequestPath::new(PATH);
    bencher.bench(|| robots.check(black_box(&READER), black_box(&path)));
}

#[divan::bench(args = SHAPES, sample_count = 10)]
fn compile(bencher: Bencher, shape: Shape) {
    let file = file(shape);
    bencher.bench(|| Robots::parse(black_box(file.as_bytes())));
}

#[divan::bench]
fn normalise_a_usual_path() -> RequestPath<'static> {
    RequestPath::new(black_box(PATH))
}

fn main() {
    divan::main();
}
