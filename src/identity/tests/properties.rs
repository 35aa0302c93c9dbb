//! Seeded. Set PROPTEST_CASES for a longer run.

use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::signer::Signer;
use super::*;

const AGENT_PARTS: &[&str] = &[
    CHROME,
    "Mozilla/5.0 ",
    "(",
    ")",
    "; ",
    " ",
    "/",
    "1.0",
    "-",
    "_",
    ".",
    "@",
    "compatible",
    "MSIE ",
    "Android",
    "like ",
    "Googlebot",
    "yandex.com/bots",
    "iTMS",
    "Feedly",
    "bot",
    "BOT",
    "cu",
    "web",
    "crawler",
    "Fern",
    "http://",
    "www.",
    ".com",
    "feed",
    "v",
    "é",
    "\t",
];
const ADDRESS_PARTS: &[&str] =
    &["192.0.2.1", "10.0.0.2", "2001:db8::1", "::ffff:", ",", ", ", "[", "]", ":", ":80", "for=", "\"", ";", "é"];

fn joined(parts: &'static [&'static str]) -> impl Strategy<Value = Vec<u8>> {
    vec(select(parts), 0..12).prop_map(|parts| parts.concat().into_bytes())
}

/// Cuts, repeats, overwrites and inserts bytes.
fn mutated(original: impl Strategy<Value = Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let edit = (0..4u8, any::<Index>(), 1..8usize, prop_oneof![b' '..=b'~', any::<u8>()]);
    (original, vec(edit, 0..4)).prop_map(|(mut bytes, edits)| {
        for (kind, place, length, byte) in edits {
            let start = place.index(bytes.len() + 1);
            let span = start..bytes.len().min(start + length);
            let replacement = match kind {
                0 => Vec::new(),
                1 => bytes[span.clone()].repeat(2),
                2 => vec![byte],
                _ => [&[byte], &bytes[span.clone()]].concat(),
            };
            bytes.splice(span, replacement);
        }
        bytes
    })
}

/// Few enough addresses that ranges overlap, touch and reach both ends.
fn address() -> impl Strategy<Value = IpAddr> {
    (any::<bool>(), any::<u8>(), any::<bool>()).prop_map(|(is_v4, high, ones)| {
        let bits = u128::from(high) << 120 | if ones { u128::MAX >> 8 } else { 0 };
        if is_v4 { Ipv4Addr::from_bits((bits >> 96) as u32).into() } else { Ipv6Addr::from_bits(bits).into() }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9421), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_agent_gets_a_name_that_is_safe_in_a_header(user_agent in mutated(joined(AGENT_PARTS))) {
        if let Agent::Unlisted { name, .. } = BUILT_IN.identify(&user_agent, false) {
            prop_assert!((1..=64).contains(&name.len()) && name.trim() == &*name, "{name:?}");
            prop_assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_.!".contains(&byte)), "{name:?}");
        }
        let for_app = BUILT_IN.identify(&user_agent, true);
        prop_assert!(!matches!(for_app, Agent::Unlisted { .. }), "{for_app:?}");
    }

    #[test]
    fn nothing_that_a_client_forwards_changes_its_address(forged in mutated(joined(ADDRESS_PARTS))) {
        let (proxy, trusted) = (Some(ip("10.0.0.1")), ranges(&["10.0.0.0/8"]));
        let extended = [&forged[..], b", 203.0.113.9"].concat();
        let resolve = |peer, line: &[u8]| Client::resolve(peer, &trusted, [line].into_iter(), true).ip;
        prop_assert_eq!(resolve(proxy, &extended), ip("203.0.113.9"));
        prop_assert_eq!(resolve(Some(ip("203.0.113.9")), &forged), ip("203.0.113.9"));
        let read = resolve(proxy, &forged);
        prop_assert_eq!(read, read.to_canonical());
    }

    #[test]
    fn a_range_set_agrees_with_a_plain_search(networks in vec((address(), 0..=32u8), 0..12), probes in vec(address(), 8)) {
        let networks: Vec<_> = networks.into_iter().map(|(address, prefix)| IpNet::new(address, prefix).unwrap()).collect();
        let set: RangeSet = networks.iter().copied().collect();
        for probe in probes {
            prop_assert_eq!(set.contains(probe), networks.iter().any(|network| network.contains(&probe)));
        }
    }

    #[test]
    fn a_damaged_list_is_refused_or_stays_plausible(bytes in mutated(select(range_lists::FORMATS).prop_map(Vec::from))) {
        if let Ok(list) = RangeList::parse(&bytes, None) {
            prop_assert!(!list.ranges.is_empty() && list.ranges.ipv4_addresses() <= list.entries as u64 * (1 << 24));
        }
    }

    #[test]
    fn a_damaged_signature_holds_only_if_it_means_the_same(
        (which, damaged) in (0..3usize).prop_flat_map(|n| (Just(n), mutated(Just(SIGNED[n].1.clone().into_bytes())))),
    ) {
        let mut headers = SIGNED.clone();
        headers[which].1 = String::from_utf8_lossy(&damaged).into_owned();
        if let Some(directory) = signatures::proven(&headers, &KEY, signatures::NOW) {
            prop_assert!(directory.starts_with("https://fern.example/"));
            let input = headers[1].1.as_str();
            prop_assert!(["@authority", "1800000000", "1800000300"].iter().all(|part| input.contains(part)), "{input}");
        }
    }
}

static SIGNED: LazyLock<signatures::Headers> = LazyLock::new(signatures::signed);
static KEY: LazyLock<String> = LazyLock::new(|| Signer::new(1).jwk());
