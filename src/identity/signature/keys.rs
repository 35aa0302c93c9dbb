//! A signer's public keys, read from a JWK Set.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use ring::signature::{ED25519, RSA_PSS_2048_8192_SHA512, RsaPublicKeyComponents, UnparsedPublicKey};
use serde_json::Value;

use super::Signature;
use crate::moment::Moment;

const MAX_KEYS: usize = 64;

#[derive(Debug)]
pub struct KeySet(Vec<Key>);

#[derive(Debug)]
struct Key {
    /// RFC 7638. Most signers name a key by this, and Google by its `kid`.
    thumbprint: String,
    kid: Option<String>,
    not_before: Moment,
    expires: Moment,
    material: Material,
}

#[derive(Debug)]
enum Material {
    Ed25519(Vec<u8>),
    Rsa(RsaPublicKeyComponents<Vec<u8>>),
}

impl KeySet {
    /// Reads a JWK Set or one bare JWK, and skips keys of other kinds. An empty set withdraws every key.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let json: Value = serde_json::from_slice(bytes).map_err(|error| format!("it is not JSON: {error}"))?;
        let listed = json["keys"].as_array().map_or(std::slice::from_ref(&json), Vec::as_slice);
        let keys: Vec<_> = listed.iter().filter_map(Key::read).take(MAX_KEYS).collect();
        if keys.is_empty() && !listed.is_empty() {
            return Err("it holds no Ed25519 or RSA key".into());
        }
        Ok(Self(keys))
    }

    pub fn has_key_for(&self, signature: &Signature) -> bool {
        self.key_for(signature).is_some()
    }

    /// `now` is the wall time.
    pub fn verifies(&self, signature: &Signature, now: Moment) -> bool {
        let Some(key) = self.key_for(signature).filter(|key| (key.not_before..=key.expires).contains(&now)) else {
            return false;
        };
        let (base, bytes) = (signature.base.as_bytes(), &signature.bytes);
        match (&key.material, signature.algorithm.as_deref()) {
            (Material::Ed25519(x), None | Some("ed25519")) => {
                UnparsedPublicKey::new(&ED25519, x).verify(base, bytes).is_ok()
            }
            (Material::Rsa(rsa), None | Some("rsa-pss-sha512")) => {
                rsa.verify(&RSA_PSS_2048_8192_SHA512, base, bytes).is_ok()
            }
            _ => false,
        }
    }

    fn key_for(&self, signature: &Signature) -> Option<&Key> {
        self.0.iter().find(|key| key.thumbprint == signature.key_id || key.kid.as_ref() == Some(&signature.key_id))
    }
}

impl Key {
    fn read(jwk: &Value) -> Option<Self> {
        let member = |name| jwk[name].as_str().map(|text| text.trim_end_matches('='));
        let decode = |text| URL_SAFE_NO_PAD.decode(text).ok();
        let (canonical, material) = match (member("kty")?, member("crv")) {
            ("OKP", Some("Ed25519")) => {
                let x = member("x")?;
                (format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{x}"}}"#), Material::Ed25519(decode(x)?))
            }
            ("RSA", _) => {
                let (e, n) = (member("e")?, member("n")?);
                let components = RsaPublicKeyComponents { n: decode(n)?, e: decode(e)? };
                (format!(r#"{{"e":"{e}","kty":"RSA","n":"{n}"}}"#), Material::Rsa(components))
            }
            _ => return None,
        };
        Some(Self {
            thumbprint: URL_SAFE_NO_PAD.encode(digest(&SHA256, canonical.as_bytes())),
            kid: jwk["kid"].as_str().map(str::to_owned),
            not_before: jwk["nbf"].as_u64().map_or(Moment::EPOCH, date),
            expires: jwk["exp"].as_u64().map_or(Moment::NEVER, date),
            material,
        })
    }
}

/// JWK dates are in seconds, but some directories give milliseconds.
fn date(number: u64) -> Moment {
    Moment::from_secs(if number > 100_000_000_000 { number / 1000 } else { number })
}
