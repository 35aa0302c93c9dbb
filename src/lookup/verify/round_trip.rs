//! The DNS round trip: an address's PTR names, and whether they resolve back to it.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use futures_util::future::join_all;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::op::ResponseCode;
use hickory_resolver::proto::rr::{Name, RData, RecordType};
use hickory_resolver::{TokioResolver, system_conf};

use crate::identity::{DnsAnswer, Domain, Proofs};

/// Whoever holds an address chooses its PTR names, and each one that is checked costs a query.
const MAX_NAMES: usize = 4;

/// What DNS says of one address.
#[derive(Debug)]
pub struct Names {
    /// Its names under any crawler's domain, and whether each resolves back.
    checked: Vec<(String, DnsAnswer)>,
    /// The answer for a crawler under whose domains it has no name.
    otherwise: DnsAnswer,
}

impl Names {
    pub const FAILED: Self = Self { checked: Vec::new(), otherwise: DnsAnswer::Failed };

    pub fn answer_for(&self, proofs: &Proofs) -> DnsAnswer {
        self.best(|name| proofs.domains().any(|domain| domain.covers(name)))
    }

    pub fn outcome(&self) -> DnsAnswer {
        self.best(|_| true)
    }

    fn best(&self, counts: impl Fn(&str) -> bool) -> DnsAnswer {
        let mut best = self.otherwise;
        for (_, answer) in self.checked.iter().filter(|(name, _)| counts(name)) {
            match answer {
                DnsAnswer::Confirmed => return DnsAnswer::Confirmed,
                DnsAnswer::Failed => best = DnsAnswer::Failed,
                _ => {}
            }
        }
        best
    }
}

/// The system's servers, or why it has none.
pub fn system_servers() -> Result<Vec<SocketAddr>, String> {
    let (config, _) = system_conf::read_system_conf().map_err(|error| error.to_string())?;
    Ok(config.name_servers().iter().map(|server| SocketAddr::new(server.ip, 53)).collect())
}

pub fn resolver(servers: &[SocketAddr], timeout: Duration) -> anyhow::Result<TokioResolver> {
    let configure = |address: &SocketAddr| {
        let mut server = NameServerConfig::udp_and_tcp(address.ip());
        server.connections.iter_mut().for_each(|connection| connection.port = address.port());
        server
    };
    let config = ResolverConfig::from_name_servers(servers.iter().map(configure).collect());
    let mut builder = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default());
    let options = builder.options_mut();
    options.use_hosts_file = ResolveHosts::Never;
    options.timeout = timeout;
    options.attempts = 1;
    // Whole round trips are cached instead.
    options.cache_size = 0;
    // The budget limits lookups. The library's own limit would fail a fleet that arrives all at once.
    options.max_active_requests = 4096;
    Ok(builder.build()?)
}

/// Only names under `domains` are followed, so a client cannot aim our queries at a domain of its choice.
pub async fn look_up(resolver: &TokioResolver, ip: IpAddr, domains: &[Domain]) -> Names {
    let Some(records) = query(resolver, ip.into(), RecordType::PTR).await else { return Names::FAILED };
    let mut names: Vec<_> = records
        .into_iter()
        .filter_map(|record| if let RData::PTR(name) = record { Some((plain_text(&name.0)?, name.0)) } else { None })
        .filter(|(text, _)| domains.iter().any(|domain| domain.covers(text)))
        .collect();
    let otherwise = if names.len() > MAX_NAMES { DnsAnswer::Failed } else { DnsAnswer::Denied };
    names.truncate(MAX_NAMES);

    let family = if ip.is_ipv4() { RecordType::A } else { RecordType::AAAA };
    let check = |(text, name)| async move {
        let answer = match query(resolver, name, family).await {
            Some(records) if records.iter().any(|record| record.ip_addr() == Some(ip)) => DnsAnswer::Confirmed,
            Some(_) => DnsAnswer::Denied,
            None => DnsAnswer::Failed,
        };
        (text, answer)
    };
    Names { checked: join_all(names.into_iter().map(check)).await, otherwise }
}

/// No records is a definite answer; `None` is a failure.
async fn query(resolver: &TokioResolver, name: Name, kind: RecordType) -> Option<Vec<RData>> {
    match resolver.lookup(name, kind).await {
        Ok(lookup) => Some(lookup.answers().iter().map(|record| record.data.clone()).collect()),
        // A server that does not recurse refers us elsewhere, which the library reports as no records too.
        Err(NetError::Dns(DnsError::NoRecordsFound(none))) => {
            let is_referral = none.response_code == ResponseCode::NoError && none.ns.is_some() && none.soa.is_none();
            (!is_referral).then(Vec::new)
        }
        Err(_) => None,
    }
}

/// `None` for a name with escapes, as an escaped dot could pass for the end of a label.
fn plain_text(name: &Name) -> Option<String> {
    Some(name.to_ascii().trim_end_matches('.').to_ascii_lowercase()).filter(|text| !text.contains('\\'))
}
