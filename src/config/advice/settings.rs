//! Addresses, secrets and switches.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use super::Advice;
use crate::config::{Address, Config, OriginUrl, Secret};
use crate::identity::{AddressRange, Client};
use crate::policy::{Mode, Site};

const SHORTEST_SECRET: usize = 16;
/// Crawlers and front proxies hang up after about this long.
const LONGEST_USEFUL_WAIT: Duration = Duration::from_secs(60);

pub fn review(config: &Config, advice: &mut Advice) {
    review_listeners(config, advice);
    review_proxies(config, advice);
    let file = &config.file;
    let is_short = |secret: Option<&Secret>| secret.is_some_and(|secret| secret.expose().len() < SHORTEST_SECRET);
    if is_short(file.admin_token.as_ref()) {
        advice.at(None, "`admin_token` is short enough to guess; use the output of `openssl rand -hex 16`");
    }
    let mut for_sites = |applies: &dyn Fn(&Site) -> bool, message: &str| {
        let sites: Vec<_> = config.sites.all().iter().filter(|site| applies(site)).collect();
        match sites[..] {
            [] => {}
            _ if sites.len() == config.sites.all().len() => advice.at(None, message),
            [site] => advice.at(None, format!("for {}, {message}", site.label)),
            [site, ..] => advice.at(None, format!("for {} and {} more sites, {message}", site.label, sites.len() - 1)),
        }
    };
    for_sites(&|site| site.mode == Mode::Observe, "`mode: observe` holds and refuses nothing; remove it to enforce");
    for_sites(&|site| !site.surge, "`surge` is off, so nothing stops a flood of false browsers");
    for_sites(&|site| is_short(site.pass_secret.as_ref()), "`surge.secret` is short enough to guess");
    for_sites(
        &|site| site.pace.max_wait > LONGEST_USEFUL_WAIT,
        "`max_wait` is over a minute; crawlers hang up sooner, and never learn their Retry-After",
    );
    for_sites(
        &|site| site.pace.pause(Duration::from_secs(1)).is_zero(),
        "`pacing` leaves no pause between a crawler's pages",
    );
}

fn review_listeners(config: &Config, advice: &mut Advice) {
    let line = config.file.listen.as_ref().map(|listen| listen.line);
    for listener in config.listeners.iter().map(|listener| &listener.address) {
        for origin in config.origins.iter().filter(|origin| address_of(origin).is_some_and(|it| serves(listener, &it)))
        {
            advice.at(line, format!("the origin {origin} is crawlgate's own `listen` address, so requests would loop"));
        }
        if config.admin.as_ref().is_some_and(|admin| serves(listener, admin) || serves(admin, listener)) {
            advice.at(line, format!("`admin` and `listen` both want {listener}; give `admin` another port"));
        }
    }
    if !config.certificates.is_empty() && !config.listeners.iter().any(|listener| listener.tls) {
        advice.at(line, "`certificates` are not used, as no listener has `tls: true`");
    }
    if let Some(Address::Tcp(admin)) = config.admin
        && (admin.ip().is_unspecified() || is_public(admin.ip()))
    {
        advice.at(None, format!("`admin: {admin}` shows /metrics to anyone who can reach it; use a private address"));
    }
}

fn review_proxies(config: &Config, advice: &mut Advice) {
    for range in config.file.trusted_proxies.iter() {
        if let AddressRange::Network(network) = range
            && network.prefix_len() <= if network.addr().is_ipv4() { 8 } else { 16 }
            && is_public(network.broadcast())
        {
            let harm = "lets strangers claim any address, and pass for a verified crawler";
            advice.at(None, format!("`trusted_proxies` has {network}, which {harm}; list only your own proxies"));
        }
    }
    let on_socket = config.listeners.iter().any(|listener| matches!(listener.address, Address::Unix(_)));
    if !config.trusted_proxies.is_empty() || on_socket {
        return;
    }
    let is_local = |address: &Address| matches!(address, Address::Tcp(socket) if socket.ip().is_loopback());
    if config.file.client_ip_header.is_some() {
        advice.at(None, "`client_ip_header` is read only from `trusted_proxies`, and there are none");
    } else if config.listeners.iter().all(|listener| is_local(&listener.address)) {
        let line = config.file.listen.as_ref().map(|listen| listen.line);
        advice.at(line, "only this machine can connect; if a proxy is in front, add `trusted_proxies: 127.0.0.1`");
    }
}

fn is_public(ip: IpAddr) -> bool {
    Client::at(ip).doubt.is_none()
}

/// Where an origin is, as far as that needs no DNS.
fn address_of(origin: &OriginUrl) -> Option<Address> {
    Some(match origin {
        OriginUrl::Unix(path) => Address::Unix(path.clone()),
        OriginUrl::Tcp { host, port, .. } if host == "localhost" => Address::Tcp((Ipv4Addr::LOCALHOST, *port).into()),
        OriginUrl::Tcp { host, port, .. } => Address::Tcp(SocketAddr::new(host.parse().ok()?, *port)),
    })
}

/// Whether a connection to `target` would reach `listener`.
fn serves(listener: &Address, target: &Address) -> bool {
    let (Address::Tcp(listener), Address::Tcp(target)) = (listener, target) else { return listener == target };
    let is_everywhere = listener.ip().is_unspecified() && (listener.is_ipv6() || target.is_ipv4());
    listener.port() != 0
        && listener.port() == target.port()
        && (listener.ip() == target.ip() || is_everywhere && target.ip().is_loopback())
}
