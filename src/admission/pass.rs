//! The signed cookie by which a browser shows that it has been to the waiting page.
//!
//! It holds a random number and its expiry, and nothing about the client.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::HeaderValue;
use ring::hmac;
use ring::rand::{SystemRandom, generate};

use crate::moment::Moment;

const PREFIX: &str = "crawlgate_pass=";
const LIFETIME: Duration = Duration::from_secs(3600);
/// The number and the expiry, then their signature.
const SIGNED: usize = 16;
const LENGTH: usize = SIGNED + 32;

#[derive(Clone, Debug)]
pub struct PassKey(std::sync::Arc<hmac::Key>);

impl PassKey {
    pub fn new(secret: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret).into())
    }

    pub fn random() -> Self {
        Self::new(&generate::<[u8; 32]>(&SystemRandom::new()).expect("the system gives random numbers").expose())
    }

    /// The Set-Cookie value for a new pass.
    pub(super) fn issue(&self, https: bool, now: Moment) -> Option<HeaderValue> {
        let mut pass = [fastrand::u64(..).to_be_bytes(), (now + LIFETIME).as_secs().to_be_bytes()].concat();
        pass.extend_from_slice(hmac::sign(&self.0, &pass).as_ref());
        let (pass, seconds) = (URL_SAFE_NO_PAD.encode(pass), LIFETIME.as_secs());
        let secure = if https { "; Secure" } else { "" };
        format!("{PREFIX}{pass}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}").try_into().ok()
    }

    /// The number of the pass in these Cookie headers, if it is valid. Only the first is checked.
    pub(super) fn find<'a>(&self, headers: impl Iterator<Item = &'a [u8]>, now: Moment) -> Option<u64> {
        let mut cookies = headers.flat_map(|header| header.split(|&byte| byte == b';'));
        let text = cookies.find_map(|cookie| cookie.trim_ascii().strip_prefix(PREFIX.as_bytes()))?;
        let mut pass = [0; LENGTH];
        URL_SAFE_NO_PAD.decode_slice(text, &mut pass).ok().filter(|&length| length == LENGTH)?;
        let (signed, signature) = pass.split_at(SIGNED);
        hmac::verify(&self.0, signed, signature).ok()?;
        let (number, expiry) = (signed.first_chunk()?, signed.last_chunk()?);
        (now.as_secs() < u64::from_be_bytes(*expiry)).then_some(u64::from_be_bytes(*number))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Moment = Moment::from_secs(1_800_000_000);

    fn cookie(key: &PassKey) -> String {
        key.issue(false, NOW).unwrap().to_str().unwrap().split(';').next().unwrap().to_owned()
    }

    fn find(key: &PassKey, header: &str, now: Moment) -> Option<u64> {
        key.find([b"theme=dark".as_slice(), header.as_bytes()].into_iter(), now)
    }

    #[test]
    fn a_pass_is_found_among_other_cookies_by_any_node_with_the_secret() {
        let header = format!("a=1; {}; b=2", cookie(&PassKey::new(b"secret")));
        assert!(find(&PassKey::new(b"secret"), &header, NOW).is_some());
        assert_eq!(find(&PassKey::new(b"another"), &header, NOW), None);
    }

    #[test]
    fn each_pass_has_its_own_number() {
        let key = PassKey::random();
        assert_ne!(find(&key, &cookie(&key), NOW), find(&key, &cookie(&key), NOW));
    }

    #[test]
    fn an_expired_pass_is_no_pass() {
        let key = PassKey::random();
        assert_eq!(find(&key, &cookie(&key), NOW + LIFETIME), None);
    }

    #[test]
    fn a_changed_cut_or_padded_pass_is_no_pass() {
        let key = PassKey::random();
        let good = cookie(&key);
        for at in PREFIX.len()..good.len() {
            let mut forged = good.clone();
            forged.replace_range(at..=at, if good.as_bytes()[at] == b'A' { "B" } else { "A" });
            assert_eq!(find(&key, &forged, NOW), None);
            assert_eq!(find(&key, &good[..at], NOW), None);
        }
        assert_eq!(find(&key, &format!("{good}AAAA"), NOW), None);
    }

    #[test]
    fn a_pass_is_secure_only_over_https() {
        let is_secure = |https| PassKey::random().issue(https, NOW).unwrap().to_str().unwrap().ends_with("; Secure");
        assert!(is_secure(true) && !is_secure(false));
    }
}
