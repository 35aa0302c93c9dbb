//! Who may see the status page, which shows clients' addresses and paths.

use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::HeaderMap;
use http::header::{AUTHORIZATION, HOST};
use ring::hmac;

use crate::policy::host_name;

/// `peer` is `None` on a unix socket.
pub fn admits(peer: Option<IpAddr>, headers: &HeaderMap, token: Option<&str>) -> bool {
    is_local(peer, headers) || token.zip(offered_token(headers)).is_some_and(|(token, offer)| is_same(token, &offer))
}

/// A loopback peer is not enough. It may be a proxy that passes on a stranger's request, or a browser on a
/// stranger's page whose name has been pointed at this machine.
fn is_local(peer: Option<IpAddr>, headers: &HeaderMap) -> bool {
    let is_forwarding = |name: &str| name.contains("forwarded") || name.ends_with("-ip") || name == "via";
    let mut hosts = headers.get_all(HOST).iter().peekable();
    peer.is_none_or(is_loopback)
        && !headers.keys().any(|name| is_forwarding(name.as_str()))
        && hosts.peek().is_some()
        && hosts.all(|host| host.to_str().is_ok_and(is_loopback_name))
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

fn is_loopback_name(authority: &str) -> bool {
    let name = host_name(authority);
    name == "localhost" || name.ends_with(".localhost") || name.trim_matches(['[', ']']).parse().is_ok_and(is_loopback)
}

/// A bearer token, or the password of Basic authentication, which a browser asks its user for.
fn offered_token(headers: &HeaderMap) -> Option<Vec<u8>> {
    let (scheme, credentials) = str::from_utf8(headers.get(AUTHORIZATION)?.as_bytes()).ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(credentials.trim().into());
    }
    let pair = BASE64_STANDARD.decode(credentials.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    pair.splitn(2, |&byte| byte == b':').nth(1).map(Into::into)
}

/// In a time that says nothing of the token.
fn is_same(token: &str, offer: &[u8]) -> bool {
    let key = hmac::Key::new(hmac::HMAC_SHA256, b"admin_token");
    hmac::verify(&key, offer, hmac::sign(&key, token.as_bytes()).as_ref()).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asks(peer: &str, headers: &[(&'static str, &str)], token: Option<&str>) -> bool {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        admits(peer.parse().ok(), &headers, token)
    }

    #[test]
    fn a_loopback_peer_needs_a_loopback_name() {
        for peer in ["127.0.0.1", "::1", "::ffff:127.0.0.1", "unix"] {
            for host in ["localhost", "LOCALHOST.:9810", "gate.localhost", "127.0.0.2:9810", "[::1]:9810", "[::1]"] {
                assert!(asks(peer, &[("host", host)], None), "{peer} {host}");
            }
            for host in ["site.example", "localhost.site.example", "127.0.0.1.site.example", "notlocalhost", ""] {
                assert!(!asks(peer, &[("host", host)], None), "{peer} {host}");
            }
            assert!(!asks(peer, &[], None));
        }
    }

    #[test]
    fn a_forwarded_request_is_not_local() {
        for header in ["x-forwarded-for", "x-forwarded-host", "forwarded", "x-real-ip", "cf-connecting-ip", "via"] {
            assert!(!asks("127.0.0.1", &[("host", "localhost"), (header, "192.0.2.1")], None), "{header}");
        }
    }

    #[test]
    fn another_machine_needs_the_whole_token() {
        let offers = |value: &str, token| asks("192.0.2.1", &[("host", "localhost"), ("authorization", value)], token);
        let basic = |pair: &str| format!("Basic {}", BASE64_STANDARD.encode(pair));
        for right in ["Bearer a:b", "bearer  a:b", &basic("anyone:a:b"), &basic(":a:b")] {
            assert!(offers(right, Some("a:b")) && !offers(right, None), "{right}");
        }
        for wrong in ["Bearer a:", "Bearer a:bc", "Bearer ", "a:b", "Basic a:b", &basic("a:b"), "Digest OmE6Yg=="] {
            assert!(!offers(wrong, Some("a:b")), "{wrong}");
        }
    }
}
