use std::path::Path;

use super::*;

/// `yaml` starts on line 2.
fn advice(yaml: &str) -> Vec<Problem> {
    let text = format!("origin: http://127.0.0.1:3000\n{yaml}");
    advise(&Config::from_text(&text, Path::new("test.yaml")).unwrap())
}

#[track_caller]
fn assert_advice(yaml: &str, expected: &str) {
    let advice = advice(yaml);
    assert!(matches!(&advice[..], [only] if only.message.contains(expected)), "{yaml}: {advice:#?}");
}

fn rules(rules: &[&str]) -> String {
    rules.iter().fold("rules:".into(), |yaml, rule| format!("{yaml}\n  - {{match: {rule}}}"))
}

#[test]
fn sound_settings_get_no_advice() {
    for yaml in [
        "",
        "trusted_proxies: [private, cloudflare, 10.0.0.0/8, 'fc00::/7']\nlisten: 127.0.0.1:8080\nadmin: 10.0.0.1:9810",
        "listen: 192.0.2.1:3000\nrobots: {disallow: [ai-training, MarigoldBot]}",
        &rules(&["{crawler: Googlebot, trust: verified}, action: allow", "{path: /health}, action: allow"]),
        &rules(&["{user_agent: Probe, ip: 192.0.2.7}, action: allow", "{crawler: MarigoldBot}, action: block"]),
        &rules(&["{category: search, trust: verified}, action: pace", "{user_agent: bot}, action: block"]),
        "crawlers: [{name: Moz}, {name: Apple}]",
        &rules(&["{category: seo}, crawl_delay: 2h, max_delay: 2h"]),
        &rules(&["{category: tool}, rate: 10/m", "{path: /api}, action: pace"]),
        &rules(&["{category: search, path: /cart}, action: block"]),
        &rules(&["{path: /a/b}, action: block", "{path: /a}, action: block"]),
        &rules(&["{path: /a$}, action: block", "{path: /a}, action: block"]),
        &rules(&["{path: /a}, robots_tag: noindex", "{path: /a}, action: block"]),
        &rules(&["{ip: 192.0.2.0/25}, action: block", "{ip: 192.0.2.0/24}, action: block"]),
        &rules(&["{category: seo, path: /a}, action: block", "{category: seo}, action: pace"]),
    ] {
        assert_eq!(advice(yaml), [], "{yaml}");
    }
}

#[test]
fn unwise_settings_are_pointed_out() {
    for (yaml, expected) in [
        ("mode: observe", "holds and refuses nothing"),
        ("sites: {hosts: a.example, mode: observe}", "for a.example, `mode: observe`"),
        ("trusted_proxies: 0.0.0.0/0", "strangers"),
        ("trusted_proxies: '::/0'", "strangers"),
        ("admin: 0.0.0.0:9810", "/metrics to anyone"),
        ("admin: 192.0.2.1:9810", "/metrics to anyone"),
        ("admin: 127.0.0.1:8080", "both want"),
        ("admin_token: admin", "short"),
        ("listen: 0.0.0.0:3000", "would loop"),
        ("sites: {hosts: a.example, origin: 'http://localhost:8080'}", "would loop"),
        ("listen: 127.0.0.1:8080", "add `trusted_proxies"),
        ("client_ip_header: X-Real-IP", "there are none"),
        ("certificates: {cert: a.pem, key: a.key}", "not used"),
        ("surge: {enabled: false}", "flood"),
        ("pacing: {max_wait: 5m}", "hang up"),
        ("pacing: {factor: 0, min_delay: 0}", "no pause"),
        ("robots: {disallow: search}", "disallows the front page for Googlebot"),
        ("crawlers: [{name: Moz, user_agent: Moz}]", "browsers are taken for `Moz`"),
        ("crawlers: [{name: Fern, user_agent: 'Fern*'}]", "plain substring"),
        ("robots: {disallow: [GTPBot]}", "did you mean `GPTBot`"),
    ] {
        assert_advice(yaml, expected);
    }
}

#[test]
fn unwise_rules_are_pointed_out() {
    for (rule, expected) in [
        ("{crawler: Googlebot}, action: allow", "add `trust: verified`"),
        ("{user_agent: Uptime}, action: allow", "add `trust: verified`"),
        ("{}, action: allow", "every path"),
        ("{crawler: AhrefBot}, action: block", "did you mean `AhrefsBot`"),
        ("{crawler: GPTBot/1.1}, action: block", "did you mean `GPTBot`"),
        ("{crawler: seo}, action: block", "write `category: seo`"),
        ("{crawler: Google-Extended}, action: block", "robots.disallow"),
        ("{crawler: GPTBot, category: seo}, action: block", "matches nothing"),
        ("{category: tool, trust: verified}, action: block", "matches nothing"),
        ("{crawler: bingbot}, action: block", "drops the site"),
        ("{user_agent: bot}, action: block", "blocks Googlebot"),
        ("{user_agent: Chrome}, action: block", "blocks people's browsers"),
        ("{user_agent: '*'}, action: block", "plain substring"),
        ("{category: [tool, browser]}, rate: 10/m", "add `action: pace`"),
        ("{category: seo}, crawl_delay: 2h", "cut to `max_delay` (1h)"),
        ("{crawler: Googlebot}, crawl_delay: 1m", "429 to Googlebot"),
    ] {
        assert_advice(&rules(&[rule]), expected);
        assert_eq!(advice(&rules(&[rule]))[0].line, Some(3), "{rule}");
    }
}

#[test]
fn a_rule_under_a_wider_one_is_never_reached() {
    for (wide, narrow) in [
        ("{}", "{path: /a}"),
        ("{path: /a}", "{path: /a/*.pdf$, category: seo}"),
        ("{path: /*.pdf$}", "{path: /*.pdf$}"),
        ("{category: [seo, ai-training]}", "{crawler: GPTBot}"),
        ("{ip: 192.0.2.0/24}", "{ip: [192.0.2.7, 192.0.2.128/25]}"),
        ("{user_agent: marigold}", "{user_agent: MarigoldBot}"),
    ] {
        let yaml = rules(&[&format!("{wide}, action: pace"), &format!("{narrow}, action: block")]);
        assert_advice(&yaml, "never reached, as `rule 1` on line 3");
    }
}
