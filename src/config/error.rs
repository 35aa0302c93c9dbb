//! Errors that give the file, the line and the likely fix.

use std::fmt;
use std::path::Path;

use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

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
            let quoted = problem.line.and_then(quote).map(|line| line.trim().to_owned());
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
    line.len() <= 200 && !["redis", "admin_t", "secret", "@"].iter().any(|word| lower.contains(word))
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

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let message = match error.original_error() {
            Error::SerdeUnknownField { field, expected, .. } => {
                format!("unknown key `{field}`; {}", advice(field, expected.iter().copied()))
            }
            Error::SerdeUnknownVariant { variant, expected, .. } => {
                format!("unknown value `{variant}`; {}", advice(variant, expected.iter().copied()))
            }
            other => UserMessageFormatter.format_message(other).into_owned(),
        };
        Self { line: error.location().map(|location| location.line()), message }
    }
}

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
