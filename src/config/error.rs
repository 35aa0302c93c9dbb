//! Errors that give the file, the line and the likely fix.

use std::fmt;
use std::path::Path;

use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

const UNKNOWN_KEY: &str = "unknown key";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub line: Option<u64>,
    pub message: String,
}

#[derive(Debug)]
pub struct ConfigError {
    file: String,
    /// Each with the text of its line.
    problems: Vec<(Problem, Option<String>)>,
}

impl ConfigError {
    pub fn new(path: &Path, text: &str, mut problems: Vec<Problem>) -> Self {
        const MOST: usize = 20;
        problems.sort_by_key(|problem| problem.line);
        problems.dedup();
        let quote = |line: u64| text.lines().nth((line as usize).checked_sub(1)?).filter(|it| is_quotable(it));
        let with_quote = |problem: Problem| {
            // An unknown key may be a secret's, misspelt.
            let line = problem.line.filter(|_| !problem.message.starts_with(UNKNOWN_KEY));
            let quoted = line.and_then(quote).map(|line| line.trim().to_owned());
            (problem, quoted)
        };
        Self { file: path.display().to_string(), problems: problems.into_iter().take(MOST).map(with_quote).collect() }
    }

    pub(super) fn without_lines(mut self) -> Self {
        self.problems.iter_mut().for_each(|(problem, quoted)| (problem.line, *quoted) = (None, None));
        self
    }
}

/// Errors end up in logs, so a line that may hold a secret is not repeated.
fn is_quotable(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    line.len() <= 200 && !["redis", "admin_t", "secret", "@", "?"].iter().any(|word| lower.contains(word))
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (index, (Problem { line, message }, quoted)) in self.problems.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            write!(formatter, "{separator}{}{line}: {message}", self.file)?;
            if let Some(quoted) = quoted {
                write!(formatter, "\n    {quoted}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for ConfigError {}

impl Problem {
    pub(super) fn of(error: &Error, text: &str) -> Self {
        let line = error.location().map(|location| location.line());
        let written = line.and_then(|line| text.lines().nth((line as usize).checked_sub(1)?)).unwrap_or_default();
        let message = match error.original_error() {
            Error::SerdeUnknownField { field, .. } if field.contains(['@', ':']) => {
                format!("{UNKNOWN_KEY}; write `key: value`, with a space after the colon")
            }
            Error::SerdeUnknownField { field, expected, .. } => {
                let home = HOMES.iter().find(|(_, keys)| keys.contains(&field.as_str()));
                let fix = home.map_or_else(
                    || advice(field, expected.iter().copied()),
                    |(home, _)| format!("it belongs under {home}"),
                );
                format!("{UNKNOWN_KEY} `{field}`; {fix}")
            }
            Error::SerdeUnknownVariant { variant, expected, .. } => {
                format!("unknown value `{variant}`; {}", advice(variant, expected.iter().copied()))
            }
            Error::Unexpected { expected: "mapping start", .. } => {
                "this takes keys of its own, as in `surge: {enabled: false}`; each needs a space after its colon".into()
            }
            Error::Unexpected { expected: "string scalar", .. } => "this takes a single value".into(),
            other => UserMessageFormatter.format_message(other).into_owned(),
        };
        let needs_quotes = [" *", "[*", " [:"].iter().any(|start| written.contains(start));
        Self {
            line,
            message: if needs_quotes {
                format!("{message} (a value that starts with * or [: needs quotes)")
            } else {
                message
            },
        }
    }
}

/// Where keys go that are often written in the wrong place.
const HOMES: [(&str, &[&str]); 4] = [
    ("`pacing`, or in a rule", &["factor", "min_delay", "max_delay", "max_wait", "concurrency", "strict"]),
    ("one of `rules`", &["crawl_delay", "rate", "robots_tag", "action"]),
    ("`robots`", &["ttl", "disallow", "sitemaps"]),
    ("a rule's `match`", &["trust", "ip", "path"]),
];

/// The known word that `word` was probably meant to be.
pub(super) fn closest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = known.map(|known| (strsim::jaro_winkler(&word, &known.to_lowercase()), known));
    scored.filter(|(score, _)| *score > 0.85).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known)
}

fn advice<'a>(word: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match closest(word, known.clone()) {
        Some(known) => format!("did you mean `{known}`?"),
        None => format!("here it can be one of: {}", known.collect::<Vec<_>>().join(", ")),
    }
}
