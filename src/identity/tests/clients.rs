use super::*;

fn resolve(peer: &str, lines: &[&str]) -> Client {
    let trusted = ranges(&["10.0.0.0/8", "198.51.100.0/24"]);
    let peer = (peer != "unix").then(|| ip(peer));
    Client::resolve(peer, &trusted, lines.iter().map(|line| line.as_bytes()), !lines.is_empty())
}

#[test]
fn the_client_is_the_nearest_address_that_is_not_trusted() {
    for (lines, expected) in [
        (&["203.0.113.9, 192.0.2.1, 10.0.0.2"][..], "192.0.2.1"),
        (&["203.0.113.9", "192.0.2.1,10.0.0.2", "10.0.0.3"], "192.0.2.1"),
        (&["10.0.0.3, 10.0.0.2"], "10.0.0.3"),
        (&["192.0.2.1, unknown, 10.0.0.2"], "10.0.0.2"),
        (&["192.0.2.1,"], "10.0.0.1"),
        (&[], "10.0.0.1"),
    ] {
        assert_eq!(resolve("10.0.0.1", lines).ip, ip(expected), "{lines:?}");
    }
}

#[test]
fn an_entry_may_have_a_port_or_brackets() {
    for (entry, expected) in [
        ("192.0.2.1:4711", "192.0.2.1"),
        ("2001:db8::1:80", "2001:db8::1:80"),
        ("[2001:db8::1]", "2001:db8::1"),
        ("\t[2001:db8::1]:443 ", "2001:db8::1"),
        ("::ffff:192.0.2.1", "192.0.2.1"),
        ("192.0.2.1, [::ffff:10.0.0.2]:80", "192.0.2.1"),
        ("proto=https;For=\"[2001:db8::1]:443\"", "2001:db8::1"),
        ("192.0.2.1:http", "10.0.0.1"),
    ] {
        assert_eq!(resolve("10.0.0.1", &[entry]).ip, ip(expected), "{entry}");
    }
}

#[test]
fn a_unix_socket_and_a_mapped_peer_are_trusted() {
    assert_eq!(resolve("unix", &["192.0.2.1"]), Client { ip: ip("192.0.2.1"), doubt: None });
    assert_eq!(resolve("::ffff:10.0.0.1", &["192.0.2.1"]).ip, ip("192.0.2.1"));
    assert_eq!(resolve("unix", &[]).doubt, Some(Doubt::PrivateAddress));
}

#[test]
fn an_address_that_may_be_a_proxys_is_in_doubt() {
    let doubt = Some(Doubt::UndeclaredProxy);
    assert_eq!(resolve("203.0.113.9", &["192.0.2.1"]), Client { ip: ip("203.0.113.9"), doubt });
    assert_eq!(resolve("198.51.100.1", &[]), Client { ip: ip("198.51.100.1"), doubt });
    assert_eq!(resolve("203.0.113.9", &[]).doubt, None);
}

#[test]
fn private_addresses_are_in_doubt_but_documentation_ranges_are_not() {
    for address in ["127.0.0.2", "172.31.0.1", "192.168.1.1", "169.254.0.1", "100.127.0.1", "::1", "fd00::1", "fe80::1"]
    {
        assert_eq!(Client::at(ip(address)).doubt, Some(Doubt::PrivateAddress), "{address}");
    }
    for address in ["192.0.2.1", "198.18.0.1", "100.128.0.1", "172.32.0.1", "2001:db8::1"] {
        assert_eq!(Client::at(ip(address)).doubt, None, "{address}");
    }
}

#[test]
fn an_ipv6_client_is_its_64() {
    let network = |address| Client::at(ip(address)).network();
    assert_eq!(network("2001:db8:0:1::1"), network("2001:db8:0:1:ffff::2"));
    assert_ne!(network("2001:db8:0:1::1"), network("2001:db8:0:2::1"));
    assert_eq!(network("192.0.2.1"), network("::ffff:192.0.2.1"));
    assert_ne!(network("192.0.2.1"), network("192.0.2.2"));
}

#[test]
fn named_and_mapped_ranges_are_understood() {
    assert_eq!(AddressRange::Cloudflare.networks().len(), 22);
    let set = ranges(&["Cloudflare", "::ffff:192.0.2.0/120", "203.0.113.77/24"]);
    for address in ["104.16.0.1", "2606:4700::1", "192.0.2.255", "203.0.113.1"] {
        assert!(set.contains(ip(address)), "{address}");
    }
    assert!(!set.contains(ip("192.0.3.0")));
    assert!("cloudfare".parse::<AddressRange>().unwrap_err().contains("`cloudflare`"));
}

#[test]
fn cloudflares_address_is_in_doubt_behind_a_trusted_proxy_too() {
    let client = resolve("10.0.0.1", &["192.0.2.1, 172.68.1.1"]);
    assert_eq!(client, Client { ip: ip("172.68.1.1"), doubt: Some(Doubt::UndeclaredProxy) });
}
