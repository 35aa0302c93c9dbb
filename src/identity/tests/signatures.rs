use super::signer::Signer;
use crate::identity::signature::{KeySet, Signature};
use crate::moment::Moment;

pub const NOW: u64 = 1_800_000_000;
const AGENT: &str = "\"https://fern.example\"";
const AUTHORITY: (&str, &str) = ("\"@authority\"", "site.example");
const BASICS: &[(&str, &str)] = &[AUTHORITY, ("\"signature-agent\"", AGENT)];

pub type Headers = [(&'static str, String); 3];

pub fn signed() -> Headers {
    sign(AGENT, BASICS)
}

fn sign(agent: &str, components: &[(&str, &str)]) -> Headers {
    Signer::new(1).sign(agent, components, &Signer::new(1).parameters(NOW, NOW + 300))
}

/// The directory of the key that signed a request for https://site.example/a?b.
pub fn proven(headers: &Headers, keys: &str, now: u64) -> Option<String> {
    let request =
        headers.iter().fold(http::Request::get("/a?b"), |request, (name, value)| request.header(*name, value));
    let (request, ()) = request.body(()).ok()?.into_parts();
    let (keys, now) = (KeySet::parse(keys.as_bytes()).unwrap(), Moment::from_secs(now));
    let signatures = Signature::all_of(&request, "https", "Site.Example:443", now);
    signatures.iter().find(|signature| keys.verifies(signature, now)).map(|found| found.directory.url().to_owned())
}

fn holds(headers: &Headers) -> bool {
    proven(headers, &Signer::new(1).jwk(), NOW).is_some()
}

#[test]
fn a_signature_names_its_directory() {
    let keys = format!(r#"{{"keys": [{{"kty": "EC"}}, {}, {}]}}"#, Signer::new(2).jwk(), Signer::new(1).jwk());
    let directory = proven(&signed(), &keys, NOW).unwrap();
    assert_eq!(directory, "https://fern.example/.well-known/http-message-signatures-directory");
}

#[test]
fn the_agent_may_be_a_member_of_a_dictionary() {
    let agents = format!("other=\"https://moss.example\", sig={AGENT}");
    for covered in [("\"signature-agent\";key=\"sig\"", AGENT), ("\"signature-agent\"", &agents)] {
        let directory = proven(&sign(&agents, &[AUTHORITY, covered]), &Signer::new(1).jwk(), NOW).unwrap();
        assert!(directory.starts_with("https://fern.example/"));
    }
}

#[test]
fn each_covered_part_of_the_request_must_match() {
    for (name, right, wrong) in [
        ("\"@method\"", "GET", "POST"),
        ("\"@scheme\"", "https", "http"),
        ("\"@path\"", "/a", "/b"),
        ("\"@query\"", "?b", "?"),
        ("\"@request-target\"", "/a?b", "/a"),
        ("\"@target-uri\"", "https://site.example/a?b", "https://other.example/a?b"),
    ] {
        let with = |value| sign(AGENT, &[BASICS, &[(name, value)]].concat());
        assert!(holds(&with(right)) && !holds(&with(wrong)), "{name}");
    }
}

#[test]
fn a_signature_must_cover_this_site_and_its_agent() {
    assert!(holds(&sign(AGENT, &[("\"@target-uri\"", "https://site.example/a?b"), BASICS[1]])));
    assert!(!holds(&sign(AGENT, &[("\"@authority\"", "other.example"), BASICS[1]])));
    assert!(!holds(&sign(AGENT, &[BASICS[1]])));
    assert!(!holds(&sign(AGENT, &[AUTHORITY])));
    assert!(!holds(&sign(AGENT, &[AUTHORITY, AUTHORITY, BASICS[1]])));
}

#[test]
fn a_signature_holds_until_it_expires_and_for_a_day_at_most() {
    let signer = Signer::new(1);
    let holds_at = |now, expires| {
        proven(&signer.sign(AGENT, BASICS, &signer.parameters(NOW, expires)), &signer.jwk(), now).is_some()
    };
    assert_eq!(
        [NOW - 61, NOW - 60, NOW + 300, NOW + 301].map(|now| holds_at(now, NOW + 300)),
        [false, true, true, false]
    );
    assert_eq!([NOW + 86_400, NOW + 86_401].map(|now| holds_at(now, 2 * NOW)), [true, false]);
}

#[test]
fn the_profiles_parameters_are_required() {
    let signer = Signer::new(1);
    let parameters = signer.parameters(NOW, NOW + 300);
    for (from, to) in
        [("created", "x"), ("expires", "x"), ("keyid", "x"), ("web-bot", "x"), (";tag", ";alg=\"hmac\";tag")]
    {
        assert!(!holds(&signer.sign(AGENT, BASICS, &parameters.replace(from, to))), "{from}");
    }
}

#[test]
fn only_the_named_key_counts_and_only_within_its_dates() {
    let signer = Signer::new(1);
    let key_with = |members: String| signer.jwk().replace('{', &format!("{{{members},"));
    assert!(!holds(&Signer::new(2).sign(AGENT, BASICS, &signer.parameters(NOW, NOW + 300))));
    assert!(proven(&signed(), &key_with(format!(r#""exp":{}"#, NOW - 1)), NOW).is_none());
    assert!(proven(&signed(), &key_with(format!(r#""nbf":{}"#, NOW + 1)), NOW).is_none());
    assert!(proven(&signed(), &key_with(format!(r#""nbf":{NOW}000"#)), NOW).is_some());

    let by_label = format!(r#";created={NOW};expires={NOW};keyid="k1";tag="web-bot-auth""#);
    assert!(proven(&signer.sign(AGENT, BASICS, &by_label), &key_with(r#""kid":"k1""#.into()), NOW).is_some());
}

#[test]
fn an_empty_key_set_withdraws_keys_but_an_error_is_no_key_set() {
    assert!(proven(&signed(), r#"{"keys": []}"#, NOW).is_none());
    for text in ["", "<html>", "[]", r#"{"error": "busy"}"#] {
        assert!(KeySet::parse(text.as_bytes()).is_err(), "{text}");
    }
}

#[test]
fn an_rsa_signature_made_by_openssl_holds() {
    let modulus = "nFhA3abWErCR9XFa233eOhia-OIlww3Uopxl_jae0degRgyC8FWfPaVyV_kohGM3i3PtWyioLfTjqjOvKyc4YisA\
        bodC8JCz6lBtSHinCC9TYczrdaaOLv4uI7Qv48kOSo_InBCOxj9Iboo4hyOFwzHZ6-qTDwMSgEGExBGFhFUqdiYI\
        cmiE02uqxwWPRlTS_o55jBwcZBp360Lw2x0tJuIfpCclVvZ9HJjauJWi8OfvzQl3b11Xh57lZSKIxln4M4eXJEEy\
        uPktIcuMVQCDd2-p6VXms-Uqc0ET5vJV-AEeGiFpUFEB0D-EQA86W4zgNvZl_cFQma51BcgNqyrDzw";
    let signature = "GSWmfWNdRdjLNkV4DgFwmWQGhF7U34GTz8aIof9y3qSlQUffVbXrz+aF7cGJ4FnjsLj8JNUYrFNevo9AXIoq/YZ8\
        hBNAB/4C9+F7/DVtjKb4JG6Nq2+i1yz4bFvgtrj2oTmcoTqBhUGSKm7s6Rb8A2HABolNocozjjKDZkP9BhK6/Q7Q\
        YJp1sNaULHIr/uFP8hjrUxUphiDiJuqDNSh8t3zBC1S4DCVR1zXh3CK60JUX+kBfuAhGH55LGUGBpTCftInhw5C7\
        DkK+nImqZjm0SYsAhpngMxemFMCtnqw+Sai2xBrxzTjL49mi/wtC6kyniRu2qO3BPCIODkj6ifA5mw==";
    let input = format!(r#"sig=("@authority" "signature-agent");created={NOW};expires={};keyid="r""#, NOW + 300);
    let headers = [
        ("signature-agent", AGENT.to_owned()),
        ("signature-input", input + r#";alg="rsa-pss-sha512";tag="web-bot-auth""#),
        ("signature", format!("sig=:{signature}:")),
    ];
    assert!(
        proven(&headers, &format!(r#"{{"kty": "RSA", "kid": "r", "e": "AQAB", "n": "{modulus}"}}"#), NOW).is_some()
    );
}
