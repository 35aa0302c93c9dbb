//! What the end-to-end tests cannot arrange: odd DNS answers and the passing of hours.

use hickory_resolver::proto::op::Message;
use hickory_resolver::proto::rr::rdata::NS;
use hickory_resolver::proto::rr::{Name, RData, Record};

use super::*;
use crate::identity::Evidence;
use crate::identity::tests::catalogue;
use crate::loopback::{DnsServer, Zone};

const ADDRESS: &str = "192.0.2.1";

fn verifier(server: &DnsServer) -> Verifier {
    let options =
        VerifyOptions { dns_servers: vec![server.address()], dns_timeout: Duration::from_secs(20), fetch: false };
    Verifier::new(options, Arc::new(catalogue("[]")), None).unwrap()
}

fn server(name: &str, amend: fn(&mut Message)) -> DnsServer {
    let mut zone = Zone::default();
    zone.host(ADDRESS.parse().unwrap(), name).unwrap();
    DnsServer::start(move |question| {
        let mut answer = zone.answer(question);
        amend(&mut answer);
        Some(answer)
    })
    .unwrap()
}

async fn googlebot(verifier: &Verifier) -> Evidence {
    let crawler = verifier.catalogue.named("Googlebot").unwrap();
    verifier.trust(crawler, &Client::at(ADDRESS.parse().unwrap())).await.evidence
}

#[tokio::test]
async fn a_referral_is_no_definite_answer() {
    let server = server("a.googlebot.com", |answer| {
        answer.answers.clear();
        let root_server = NS(Name::from_ascii("root.example.").unwrap());
        answer.authorities.push(Record::from_rdata(Name::root(), 60, RData::NS(root_server)));
    });
    assert_eq!(googlebot(&verifier(&server)).await, Evidence::DnsFailed);
}

#[tokio::test]
async fn a_failure_of_the_forward_step_is_no_definite_answer() {
    let server = server("a.googlebot.com", |answer| {
        if answer.answers.iter().any(|record| record.data.ip_addr().is_some()) {
            answer.answers.clear();
            answer.metadata.response_code = hickory_resolver::proto::op::ResponseCode::Refused;
        }
    });
    assert_eq!(googlebot(&verifier(&server)).await, Evidence::DnsFailed);
}

#[tokio::test]
async fn a_machine_without_dns_servers_convicts_nobody() {
    let resolver = round_trip::resolver(&[], Duration::from_secs(1)).unwrap();
    assert_eq!(round_trip::look_up(&resolver, ADDRESS.parse().unwrap(), &[]).await.outcome(), DnsAnswer::Failed);
}

#[tokio::test]
async fn a_confirmation_outlasts_its_expiry_for_a_while_and_a_denial_does_not() {
    for (name, expected) in [
        ("a.googlebot.com", [Some(DnsAnswer::Confirmed), Some(DnsAnswer::Confirmed), None]),
        ("a.example", [Some(DnsAnswer::Denied), None, None]),
    ] {
        let server = server(name, |_| {});
        let verifier = verifier(&server);
        googlebot(&verifier).await;
        let crawler = verifier.catalogue.named("Googlebot").unwrap();
        let after = |hours: u64| clock::now() + Duration::from_secs(hours * 3600);
        assert_eq!(
            [0, 7, 31].map(|hours| verifier.dns.known(crawler, ADDRESS.parse().unwrap(), after(hours))),
            expected
        );
    }
}
