//! What overload control adds to a request.

use std::hint::black_box;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use crawlgate::admission::{Admission, Answer, Applicant, Arrival, PassKey};
use crawlgate::identity::{Agent, Client};
use crawlgate::moment::Moment;
use divan::Bencher;

const TARGET: &str = "/wiki/Long-handled_spade?action=history&offset=20";
const CHROME: &str =
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

fn main() {
    divan::main();
}

/// A browser's request on a calm origin, from its arrival to its answer, from this many addresses in turn.
#[divan::bench(args = [1, 1_000_000])]
fn calm_request(bencher: Bencher, addresses: u32) {
    let (admission, key) = (Arc::new(Admission::new("origin")), PassKey::random());
    let request = http::Request::get(TARGET).header("user-agent", CHROME).header("accept", "text/html,*/*");
    let (request, ()) = request.body(()).unwrap().into_parts();
    let (mut now, mut count) = (Moment::from_secs(1_800_000_000), 0);
    let took = Duration::from_micros(50);
    bencher.bench_local(|| {
        count = (count + 1) % addresses;
        let applicant = Applicant {
            request: black_box(&request),
            host: "site.example",
            https: true,
            has_body: false,
            client: &Client { ip: Ipv4Addr::from_bits(count).into(), doubt: None },
            agent: &Agent::Browser,
            trust: None,
            key: &key,
            enforce: true,
            exempt: false,
        };
        let Arrival::Admitted(slot) = admission.arrive(&applicant, now) else { panic!("the origin is calm") };
        now += took;
        slot.answered(Answer { status: Some(200), took }, now);
    });
}

#[divan::bench(args = [1, 300])]
fn route_key(bencher: Bencher, repeats: usize) {
    let target = TARGET.repeat(repeats);
    bencher.bench(|| crawlgate::surge::route_key(black_box(target.as_bytes())));
}
