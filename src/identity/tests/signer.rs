//! Signs requests as a Web Bot Auth client does. The end-to-end tests use it too.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::digest::{SHA256, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};

pub struct Signer(Ed25519KeyPair);

impl Signer {
    pub fn new(seed: u8) -> Self {
        Self(Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap())
    }

    /// In the canonical form, from which a thumbprint is taken.
    pub fn jwk(&self) -> String {
        format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{}"}}"#, URL_SAFE_NO_PAD.encode(self.0.public_key()))
    }

    pub fn parameters(&self, created: u64, expires: u64) -> String {
        let thumbprint = URL_SAFE_NO_PAD.encode(digest(&SHA256, self.jwk().as_bytes()));
        format!(r#";created={created};expires={expires};keyid="{thumbprint}";tag="web-bot-auth""#)
    }

    /// The three headers, for a signature labelled `sig` over these components and their values.
    pub fn sign(&self, agent: &str, components: &[(&str, &str)], parameters: &str) -> [(&'static str, String); 3] {
        let names: Vec<_> = components.iter().map(|(name, _)| *name).collect();
        let input = format!("({}){parameters}", names.join(" "));
        let lines: String = components.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
        let signature = self.0.sign(format!("{lines}\"@signature-params\": {input}").as_bytes());
        [
            ("signature-agent", agent.to_owned()),
            ("signature-input", format!("sig={input}")),
            ("signature", format!("sig=:{}:", STANDARD.encode(signature))),
        ]
    }
}
