//! A DNS server that counts its queries and fails on request.

use std::net::SocketAddr;
use std::sync::Arc;

use crawlgate::loopback::{DnsServer, Zone};
use hickory_resolver::proto::op::ResponseCode;
use parking_lot::Mutex;

#[derive(Clone, Copy, Default)]
pub enum Fault {
    #[default]
    None,
    Silent,
    ServFail,
}

#[derive(Default)]
struct State {
    zone: Zone,
    fault: Fault,
    queries: usize,
}

pub struct Dns {
    server: DnsServer,
    state: Arc<Mutex<State>>,
}

impl Dns {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = DnsServer::start(move |question| {
            let mut state = shared.lock();
            state.queries += 1;
            let mut answer = state.zone.answer(question);
            match state.fault {
                Fault::None => {}
                Fault::Silent => return None,
                Fault::ServFail => {
                    answer.answers.clear();
                    answer.metadata.response_code = ResponseCode::ServFail;
                }
            }
            Some(answer)
        });
        Self { server: server.unwrap(), state }
    }

    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }

    /// Gives `address` a name that resolves back to it.
    pub fn host(&self, address: &str, name: &str) {
        self.state.lock().zone.host(address.parse().unwrap(), name).unwrap();
    }

    /// Adds only the PTR record.
    pub fn pointer(&self, address: &str, name: &str) {
        self.state.lock().zone.pointer(address.parse().unwrap(), name).unwrap();
    }

    /// Adds only the A or AAAA record.
    pub fn forward(&self, name: &str, address: &str) {
        self.state.lock().zone.address(name, address.parse().unwrap()).unwrap();
    }

    pub fn fail(&self, fault: Fault) {
        self.state.lock().fault = fault;
    }

    pub fn queries(&self) -> usize {
        self.state.lock().queries
    }
}
