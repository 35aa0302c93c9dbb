//! A DNS server on loopback, so that verifying a crawler asks nobody outside.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::thread;

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::rdata::PTR;
use hickory_resolver::proto::rr::{Name, RData, Record};

const TTL_SECONDS: u32 = 300;

/// PTR, A and AAAA records. Any other name does not exist.
#[derive(Default)]
pub struct Zone(Vec<Record>);

impl Zone {
    /// Gives `address` a name that resolves back to it.
    pub fn host(&mut self, address: IpAddr, name: &str) -> io::Result<()> {
        self.pointer(address, name)?;
        self.address(name, address)
    }

    pub fn pointer(&mut self, address: IpAddr, name: &str) -> io::Result<()> {
        self.0.push(Record::from_rdata(address.into(), TTL_SECONDS, RData::PTR(PTR(absolute(name)?))));
        Ok(())
    }

    pub fn address(&mut self, name: &str, address: IpAddr) -> io::Result<()> {
        self.0.push(Record::from_rdata(absolute(name)?, TTL_SECONDS, address.into()));
        Ok(())
    }

    pub fn answer(&self, question: &Message) -> Message {
        let mut answer = Message::error_msg(question.metadata.id, question.metadata.op_code, ResponseCode::NXDomain);
        answer.metadata.recursion_available = true;
        for query in &question.queries {
            answer.add_query(query.clone());
            for record in self.0.iter().filter(|record| record.name == query.name) {
                answer.metadata.response_code = ResponseCode::NoError;
                if record.record_type() == query.query_type {
                    answer.add_answer(record.clone());
                }
            }
        }
        answer
    }
}

fn absolute(name: &str) -> io::Result<Name> {
    Name::from_ascii(format!("{name}.")).map_err(io::Error::other)
}

/// Serves over UDP until it is dropped.
pub struct DnsServer {
    socket: Arc<UdpSocket>,
    address: SocketAddr,
}

impl DnsServer {
    /// `answer` returns `None` to stay silent.
    pub fn start(answer: impl Fn(&Message) -> Option<Message> + Send + 'static) -> io::Result<Self> {
        let socket = Arc::new(UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?);
        let address = socket.local_addr()?;
        let serving = socket.clone();
        thread::Builder::new().spawn(move || {
            let mut packet = [0; 1500];
            // An empty datagram is the signal to stop.
            while let Ok((length @ 1.., peer)) = serving.recv_from(&mut packet) {
                let reply = Message::from_vec(&packet[..length]).ok().and_then(|question| answer(&question));
                if let Some(Ok(bytes)) = reply.map(|reply| reply.to_vec()) {
                    let _ = serving.send_to(&bytes, peer);
                }
            }
        })?;
        Ok(Self { socket, address })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for DnsServer {
    fn drop(&mut self) {
        let _ = self.socket.send_to(&[], self.address);
    }
}
