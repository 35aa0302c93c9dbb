//! The product name of an unlisted bot, which is also its robots.txt token.

use super::words::{Place, is_name_byte, starts_with};

const MAX_LENGTH: usize = 64;
const MAX_WORDS: usize = 4;
const MAX_SEARCHED: usize = 512;

/// Says what it is, but not which.
const GENERIC: &[&str] = &["bot", "bots", "robot", "robots", "robots.txt", "crawl", "crawler", "spider", "scraper"];

/// What bots copy from browsers and libraries.
const BOILERPLATE: &[&str] = &[
    "mozilla",
    "compatible",
    "msie",
    "windows",
    "win64",
    "wow64",
    "x64",
    "x11",
    "linux",
    "ubuntu",
    "android",
    "macintosh",
    "intel",
    "iphone",
    "ipad",
    "cpu",
    "u",
    "en",
    "en-us",
    "rv",
    "applewebkit",
    "khtml",
    "like",
    "gecko",
    "chrome",
    "headlesschrome",
    "safari",
    "firefox",
    "version",
    "mobile",
    "trident",
    "edg",
    "python-requests",
    "okhttp",
    "java",
];

pub fn is_generic(token: &[u8]) -> bool {
    let token = if starts_with(token, "web") { &token[3..] } else { token };
    is_one_of(trim(token), GENERIC)
}

/// `bot` is the token in which the agent calls itself one, unless only a link does.
pub fn name(agent: &[u8], bot: Option<Place>) -> Box<str> {
    let own = bot.map(|bot| trim(bot.text));
    let agent = &agent[..agent.len().min(MAX_SEARCHED)];
    let name = own.filter(|token| !is_generic(token)).or_else(|| first_product(agent, bot)).or(own);
    let name = name.or_else(|| linked_host(agent)).filter(|name| !name.is_empty()).unwrap_or(b"bot");
    String::from_utf8_lossy(name[..name.len().min(MAX_LENGTH)].trim_ascii_end()).into()
}

fn first_product<'a>(agent: &'a [u8], bot: Option<Place>) -> Option<&'a [u8]> {
    let is_separator = |byte: &u8| b";(),[]".contains(byte);
    // A browser's first comment holds names of devices and add-ons, so it is tried last.
    let skip = match (find(agent, "compatible"), bot) {
        _ if !starts_with(agent, "mozilla") => None,
        (_, Some(bot)) if find(agent, "msie ").is_some() => bot.before.iter().rposition(is_separator),
        (Some(start), _) => Some(start + "compatible".len()),
        (None, _) => memchr::memchr(b')', agent),
    };
    let (head, tail) = skip.and_then(|skip| agent.split_at_checked(skip)).unwrap_or((&[], agent));
    [tail, head].into_iter().flat_map(|part| part.split(is_separator)).find_map(product_in)
}

fn find(agent: &[u8], word: &str) -> Option<usize> {
    agent.windows(word.len()).position(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

/// The first run of words that is a name: "Acme Web Crawler" in "Safari/537.36 Acme Web Crawler 2.0".
fn product_in(segment: &[u8]) -> Option<&[u8]> {
    let (mut start, mut end, mut words, mut offset) = (0, 0, 0, 0);
    for word in segment.split(|&byte| byte == b' ') {
        let length = word.iter().take_while(|byte| is_name_byte(byte)).count();
        let (token, rest) = word.split_at(length);
        let is_address = starts_with(word, "www.") || starts_with(rest, "://") || rest.starts_with(b"@");
        let is_version = matches!(token, [b'0'..=b'9', ..] | [b'v' | b'V', b'0'..=b'9', ..]) && !rest.starts_with(b"/");
        let is_boilerplate = is_one_of(token, BOILERPLATE);
        if words == 0 && is_boilerplate && rest.is_empty() && !is_one_of(token, &["mobile", "like", "gecko"]) {
            return None;
        }
        if !trim(token).is_empty() && !is_address && !is_version && !is_boilerplate {
            if words == 0 {
                start = offset;
            }
            (end, words) = (offset + length, words + 1);
            if !rest.is_empty() || words == MAX_WORDS || is_generic(token) {
                break;
            }
        } else if words > 0 {
            break;
        }
        offset += word.len() + 1;
    }
    (words > 0).then(|| trim(&segment[start..end]))
}

fn linked_host(agent: &[u8]) -> Option<&[u8]> {
    let rest = &agent[memchr::memmem::find(agent, b"://")? + 3..];
    rest.strip_prefix(b"www.").unwrap_or(rest).split(|byte| !is_name_byte(byte)).next()
}

fn is_one_of(token: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| token.eq_ignore_ascii_case(word.as_bytes()))
}

/// Without punctuation at either end, or a version that is joined on as in "yoozBot-2.2".
fn trim(token: &[u8]) -> &[u8] {
    let number = token.iter().rev().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
    let token = match &token[..token.len() - number] {
        [name @ .., b'-' | b'_'] | [name @ .., b'-' | b'_', b'v'] if token[token.len() - number..].contains(&b'.') => {
            name
        }
        _ => token,
    };
    let start = token.iter().position(u8::is_ascii_alphanumeric).unwrap_or_default();
    let end = token.iter().rposition(u8::is_ascii_alphanumeric).map_or(0, |last| last + 1);
    &token[start..end]
}
