//! Reads lists of addresses in the shapes that operators publish: JSON, lines of text, and either within a web page.

use ipnet::IpNet;
use serde_json::Value;

use super::RangeSet;
use super::ranges::parse_network;

/// An eighth of IPv4, and several times what the largest cloud has.
const MAX_IPV4_ADDRESSES: u64 = 1 << 29;

/// An error page may well show an address or two, such as ours.
const MIN_ADDRESSES_IN_PROSE: usize = 3;

/// A downloaded list.
#[derive(Debug)]
pub struct RangeList {
    pub ranges: RangeSet,
    /// How many addresses and ranges it names.
    pub entries: usize,
    /// Picked out of a page written for people, where some may have been missed. It convicts nobody.
    pub from_prose: bool,
}

impl RangeList {
    /// Refuses what cannot be a crawler's addresses, so that `previous` stays in use.
    pub fn parse(bytes: &[u8], previous: Option<&Self>) -> Result<Self, String> {
        let found = read(bytes)?;
        if found.from_prose && previous.is_some_and(|list| !list.from_prose) {
            return Err("it is a web page, where there was a list".into());
        }
        if found.bad_lines.len() > found.networks.len() {
            return Err("most of its lines are not addresses".into());
        }
        let is_absurd = |network: &&IpNet| network.prefix_len() < if network.addr().is_ipv4() { 8 } else { 16 };
        if let Some(network) = found.networks.iter().find(is_absurd) {
            return Err(format!("{network} is too wide for one crawler"));
        }
        let ranges: RangeSet = found.networks.iter().copied().collect();
        if ranges.ipv4_addresses() > MAX_IPV4_ADDRESSES {
            return Err("it covers too much of the internet for one crawler".into());
        }
        Ok(Self { ranges, entries: found.networks.len(), from_prose: found.from_prose })
    }
}

/// A file of the site's own. A mistyped line is an error, as it would shut the real crawler out.
pub fn parse_file(bytes: &[u8]) -> Result<Vec<IpNet>, String> {
    let found = read(bytes)?;
    match found.bad_lines.first() {
        Some(line) => Err(format!("line {line} is not an address or a range such as 192.0.2.0/24")),
        None => Ok(found.networks),
    }
}

#[derive(Default)]
struct Found {
    networks: Vec<IpNet>,
    bad_lines: Vec<usize>,
    from_prose: bool,
}

fn read(bytes: &[u8]) -> Result<Found, String> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let mut found = Found::default();
    match text.trim_start().bytes().next() {
        Some(b'{' | b'[') => {
            let json = serde_json::from_str(text).map_err(|error| format!("it is broken JSON: {error}"))?;
            match json {
                // A lone member at the top is about the answer itself: {"error": "blocked", "ip": "192.0.2.1"}.
                Value::Object(members) => {
                    members.values().filter(|member| !member.is_string()).for_each(|member| found.read_json(member));
                }
                json => found.read_json(&json),
            }
        }
        Some(b'<') => found.read_page(text),
        _ => found.read_lines(text),
    }
    if found.networks.is_empty() { Err("it holds no addresses".into()) } else { Ok(found) }
}

impl Found {
    /// The parser limits nesting to 128.
    fn read_json(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.networks.extend(parse_network(text.trim())),
            Value::Array(items) => items.iter().for_each(|item| self.read_json(item)),
            Value::Object(members) => members.values().for_each(|member| self.read_json(member)),
            _ => {}
        }
    }

    fn read_lines(&mut self, text: &str) {
        for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
            let content = line.split(['#', ';']).next().unwrap_or_default();
            let mut fields = content.split([' ', '\t', ',']).filter(|field| !field.is_empty()).peekable();
            match fields.peek().map(|first| parse_network(first)) {
                Some(Some(_)) => self.networks.extend(fields.filter_map(parse_network)),
                Some(None) => self.bad_lines.push(number),
                None => {}
            }
        }
    }

    fn read_page(&mut self, page: &str) {
        let page = page.replace("&quot;", "\"").replace("&#34;", "\"").replace("\\/", "/").replace("\\\"", "\"");
        let strings = || page.split('"');
        let members = strings().zip(strings().skip(1)).zip(strings().skip(2));
        let is_prefix = |key: &str| key.ends_with("Prefix") || key.ends_with("_prefix");
        let values = members.filter(|((key, colon), _)| is_prefix(key) && colon.trim() == ":");
        self.networks.extend(values.filter_map(|(_, value)| parse_network(value.trim())));
        if !self.networks.is_empty() {
            return;
        }

        let visible = page.split('<').filter_map(|tag| tag.split_once('>'));
        let visible = visible.filter(|(tag, _)| !tag.starts_with("script") && !tag.starts_with("style"));
        let words = visible.flat_map(|(_, text)| text.split(|c: char| c.is_whitespace() || ",;()".contains(c)));
        self.networks.extend(words.filter_map(|word| match word.strip_suffix(".*") {
            Some(network) => parse_network(&format!("{network}.0/24")),
            None => parse_network(word.trim_end_matches('.')),
        }));
        self.networks.sort_unstable();
        self.networks.dedup();
        self.from_prose = true;
        if self.networks.len() < MIN_ADDRESSES_IN_PROSE {
            self.networks.clear();
        }
    }
}
