//! TLS, the PROXY protocol, unix sockets and IPv6.

use std::io::Write;
use std::net::{Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::thread::sleep;

use crate::support::*;

const TWO_CERTIFICATES: &str = "
listen: {address: $LISTEN, tls: true}
certificates: [{cert: a.pem, key: a.key}, {cert: b.pem, key: b.key}]";

const BEHIND_A_BALANCER: &str = "
listen: {address: $LISTEN, proxy_protocol: true}
rules: [{match: {ip: [192.0.2.66, '2001:db8::66']}, action: block}]";

fn proxy_v1(source: &str) -> Vec<u8> {
    let (family, destination) = if source.contains(':') { ("TCP6", "2001:db8::1") } else { ("TCP4", "192.0.2.200") };
    format!("PROXY {family} {source} {destination} 50000 443\r\n").into()
}

fn proxy_v2(command: u8, family: u8, payload: &[u8]) -> Vec<u8> {
    [b"\r\n\r\n\0\r\nQUIT\n".as_slice(), &[0x20 | command, family], &(payload.len() as u16).to_be_bytes(), payload]
        .concat()
}

fn status_after(site: &Site, preface: &[u8]) -> Option<u16> {
    let mut connection = site.connect();
    connection.write([preface, &site.get("/").request.to_bytes()].concat()).unwrap();
    connection.read_response().ok().map(|response| response.status)
}

#[test]
fn the_certificate_is_chosen_by_sni() {
    let (setup, authority) = (Setup::default(), Authority::default());
    authority.issue(&setup.folder, "a", &["a.example", "127.0.0.1"]);
    authority.issue(&setup.folder, "b", &["b.example", "*.b.example"]);
    let site = setup.start(TWO_CERTIFICATES);
    // A client that asks by address sends no name, and gets the first certificate.
    for name in ["a.example", "b.example", "www.b.example", "127.0.0.1"] {
        let mut connection = authority.connect(site.address, name).expect(name);
        assert_eq!(site.get("/").host(name).send_on(&mut connection).status, 200);
        assert_eq!(site.origin.last_page().header("x-forwarded-proto"), Some("https"));
    }
}

#[test]
fn a_reload_swaps_certificates_and_keeps_open_connections() {
    let site = SecureSite::start("");
    let mut open = site.authority.connect(site.tls_address, HOST).unwrap();
    let renewed = Authority::default();
    renewed.issue(&site.folder, "site", &[HOST]);
    site.signal("HUP");
    eventually("the new certificate is served", || renewed.connect(site.tls_address, HOST).is_ok());
    assert_eq!(site.get("/").send_on(&mut open).status, 200);
}

#[test]
fn a_reload_with_a_broken_key_keeps_the_old_certificate() {
    let site = SecureSite::start("");
    site.folder.write("site.key", "half written");
    site.signal("HUP");
    site.wait_for_output("site.key");
    assert!(site.authority.connect(site.tls_address, HOST).is_ok());
}

#[test]
fn a_missing_garbled_or_mismatched_key_fails_by_name() {
    let (setup, authority) = (Setup::default(), Authority::default());
    authority.issue(&setup.folder, "a", &["a.example"]);
    authority.issue(&setup.folder, "other", &["a.example"]);
    setup.folder.write("garbled.key", "no key");
    for key in ["missing.key", "garbled.key", "other.key"] {
        let config = setup
            .config(&format!("listen: {{address: $LISTEN, tls: true}}\ncertificates: [{{cert: a.pem, key: {key}}}]"));
        for command in ["check", "run"] {
            let message = cli(&[command, "--config", &config]).failure();
            assert!(message.contains(key), "{message}");
        }
    }
}

#[test]
fn plain_http_on_a_tls_port_is_turned_away() {
    let site = SecureSite::start("");
    assert!(is_cut_off(&mut Call::new(site.tls_address, "/").begin()));
    assert!(site.origin.pages().is_empty());
    assert_eq!(site.http2().send(&site.get("/")).status, 200);
}

#[test]
fn the_proxy_protocol_gives_the_clients_address() {
    let site = Site::start(BEHIND_A_BALANCER);
    let v2 = |last| proxy_v2(1, 0x11, &[192, 0, 2, last, 192, 0, 2, 200, 1, 1, 1, 187]);
    for preface in [proxy_v1("192.0.2.66"), proxy_v1("2001:db8::66"), v2(66)] {
        assert_eq!(status_after(&site, &preface), Some(403));
    }
    for preface in [proxy_v1("192.0.2.1"), v2(1)] {
        assert_eq!(status_after(&site, &preface), Some(200));
        assert_eq!(site.origin.last_page().header("x-forwarded-for"), Some("192.0.2.1"));
    }
}

#[test]
fn a_proxy_header_may_come_in_pieces_and_holds_for_the_whole_connection() {
    let site = Site::start(BEHIND_A_BALANCER);
    let mut connection = site.connect();
    for piece in proxy_v1("192.0.2.66").chunks(7) {
        connection.write(piece).unwrap();
        sleep(ms(5));
    }
    for claimed in ["", "192.0.2.1"] {
        assert_eq!(site.get("/").ip(claimed).send_on(&mut connection).status, 403);
    }
}

#[test]
fn a_balancers_own_health_check_is_served() {
    let site = Site::start(BEHIND_A_BALANCER);
    assert_eq!(status_after(&site, b"PROXY UNKNOWN\r\n"), Some(200));
    assert_eq!(status_after(&site, &proxy_v2(0, 0, &[])), Some(200));
}

#[test]
fn a_missing_or_garbled_proxy_header_ends_the_connection() {
    let site = Site::start(BEHIND_A_BALANCER);
    for preface in [b"".as_slice(), b"PROXY TCP4 nonsense\r\n", &proxy_v2(1, 0x11, &[1, 2])] {
        assert!(matches!(status_after(&site, preface), None | Some(400)));
    }
    assert!(site.origin.pages().is_empty());
}

#[test]
fn an_untrusted_peers_proxy_header_is_not_believed() {
    let site = Site::start(&format!("{BEHIND_A_BALANCER}\ntrusted_proxies: [192.0.2.200]"));
    assert!(matches!(status_after(&site, &proxy_v1("192.0.2.1")), None | Some(400)));
    assert!(site.origin.pages().is_empty());
}

#[test]
fn the_proxy_header_comes_before_tls() {
    let (setup, authority) = (Setup::default(), Authority::default());
    authority.issue(&setup.folder, "a", &[HOST]);
    let site = setup.start(
        "listen: {address: $LISTEN, tls: true, proxy_protocol: true}\ncertificates: [{cert: a.pem, key: a.key}]",
    );
    let mut stream = TcpStream::connect(site.address).unwrap();
    stream.write_all(&proxy_v1("192.0.2.1")).unwrap();
    site.get("/").send_on(&mut authority.handshake(stream, HOST).unwrap());
    assert_eq!(site.origin.last_page().header("x-forwarded-for"), Some("192.0.2.1"));
}

#[test]
fn a_unix_socket_replaces_a_stale_one_and_trusts_its_peer() {
    let setup = Setup::default();
    drop(UnixListener::bind(setup.folder.path("gate.sock")).unwrap());
    let site =
        setup.start("listen: unix:gate.sock\ntrusted_proxies: []\nrules: [{match: {ip: 192.0.2.66}, action: block}]");
    let mut connection = Connection::over(UnixStream::connect(site.folder.path("gate.sock")).unwrap());
    let statuses = ["", "192.0.2.1", "192.0.2.66"].map(|ip| site.get("/").ip(ip).send_on(&mut connection).status);
    assert_eq!(statuses, [200, 200, 403]);
}

#[test]
fn a_unix_socket_replaces_neither_a_file_nor_a_live_socket() {
    let setup = Setup::default();
    setup.folder.write("precious", "data");
    let _live = UnixListener::bind(setup.folder.path("live.sock")).unwrap();
    for name in ["precious", "live.sock"] {
        let message = cli(&["run", "--config", &setup.config(&format!("listen: unix:{name}"))]).failure();
        assert!(message.contains(name), "{message}");
    }
    assert_eq!(setup.folder.read("precious"), "data");
}

#[test]
fn ipv6_works_on_both_sides() {
    if TcpListener::bind((Ipv6Addr::LOCALHOST, 0)).is_err() {
        return eprintln!("skipped: this machine has no IPv6 loopback");
    }
    let [listen, origin] = [(); 2].map(|()| SocketAddr::from((Ipv6Addr::LOCALHOST, free_address().port())));
    let site = Setup::with_origin(Origin::at(origin)).start(&format!("listen: '{listen}'"));
    assert_eq!(Call::new(listen, "/").send().status, 200);
    assert_eq!(site.origin.last_page().header("x-forwarded-for"), Some("::1"));
}
