mod additions;
mod answers;
mod freshness;
mod matching;
mod properties;
mod reading;

use std::time::Duration;

use super::*;

fn ruling(robots: &Robots, token: &str, path: &str) -> Ruling {
    robots.check(&Reader { tokens: &[token], bound_by_wildcard: true }, &RequestPath::new(path.as_bytes()))
}

fn allows(file: impl AsRef<[u8]>, token: &str, path: &str) -> bool {
    ruling(&Robots::parse(file.as_ref()), token, path).allowed
}

fn shutting_out(tokens: &[&str]) -> Settings {
    let disallow = tokens.iter().map(|&token| token.to_owned()).collect();
    Settings { ttl: Duration::from_secs(3600), file: None, disallow, sitemaps: Vec::new() }
}

fn file(text: impl AsRef<[u8]>) -> Answer {
    Content::File(text.as_ref().to_vec().into()).into()
}

fn html() -> Answer {
    Content::Html { body: "<html>Back soon</html>".into(), content_type: None }.into()
}

fn missing(status: u16) -> Answer {
    Content::Missing { status, challenge: None }.into()
}
