//! The events that pacing must see in order, whatever order the lines are in.

use std::io;
use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use super::judge::Request;
use super::log::{Entry, Method};
use super::sorter::{Fields, Sorter, write_text};
use crate::fingerprint::Fingerprint;
use crate::identity::Trust;
use crate::moment::Moment;

const MEMORY: usize = 24 << 20;
const RECENT: usize = 1024;
/// Of the events of one moment, responses come first.
const RESPONSE: u8 = 0;
const REQUEST: u8 = 1;
const METHODS: [Method; 3] = [Method::Get, Method::Head, Method::Other];
const TRUSTS: [Option<Trust>; 4] = [None, Some(Trust::Verified), Some(Trust::Unverified), Some(Trust::Impostor)];

pub enum Event<'a> {
    Request(Entry<'a>),
    /// To somebody who is not paced. It may end the host's back-offs.
    Response {
        host: &'a str,
        status: u16,
    },
}

pub struct Deferred {
    sorter: Sorter,
    /// Hashes of responses, since one of a kind is enough for a second.
    recent: Box<[u64; RECENT]>,
}

impl Default for Deferred {
    fn default() -> Self {
        Self { sorter: Sorter::new(MEMORY), recent: Box::new([0; RECENT]) }
    }
}

impl Deferred {
    pub fn request(&mut self, entry: &Entry) -> io::Result<()> {
        self.sorter.push(entry.arrived.as_nanos(), |record| write_entry(entry, record))
    }

    /// It takes effect at the end of its second.
    pub fn response(&mut self, request: &Request) -> io::Result<()> {
        let Entry { arrived, took, status, .. } = *request.entry;
        let second = (arrived + took.unwrap_or_default()).as_secs() + 1;
        let hash = Fingerprint::of(&request.host).as_u64() ^ second ^ u64::from(status) << 40;
        if std::mem::replace(&mut self.recent[(hash ^ hash >> 40) as usize % RECENT], hash) == hash {
            return Ok(());
        }
        self.sorter.push(Moment::from_secs(second).as_nanos(), |record| {
            record.push(RESPONSE);
            record.extend(status.to_be_bytes());
            record.extend(request.host.as_bytes());
        })
    }

    pub fn drain(self, mut visit: impl FnMut(Event) -> io::Result<()>) -> io::Result<()> {
        self.sorter.drain(|nanos, record| {
            visit(read_event(Moment::from_nanos(nanos), Fields(record)).ok_or(io::ErrorKind::InvalidData)?)
        })
    }
}

fn write_entry(entry: &Entry, record: &mut Vec<u8>) {
    fn place<T: PartialEq>(all: &[T], one: T) -> u8 {
        all.iter().position(|it| *it == one).unwrap_or_default() as u8
    }
    let (name, trust) = entry.finding.as_ref().map_or(("", None), |(name, trust)| (name, Some(*trust)));
    record.extend([REQUEST, place(&METHODS, entry.method), place(&TRUSTS, trust)]);
    record.extend([entry.coarse, entry.authorized, entry.reached_origin].map(u8::from));
    record.extend(entry.status.to_be_bytes());
    record.extend(match entry.peer {
        IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
        IpAddr::V6(ip) => ip.octets(),
    });
    record.extend(entry.bytes.to_be_bytes());
    record.extend(entry.took.map_or(u64::MAX, |took| took.as_nanos() as u64).to_be_bytes());
    let user_agent = entry.user_agent.as_deref().unwrap_or_default();
    for text in [&entry.target, &entry.host, &entry.forwarded, user_agent, name.as_bytes()] {
        write_text(text, record);
    }
}

fn read_event(arrived: Moment, mut fields: Fields) -> Option<Event> {
    if fields.array()? == [RESPONSE] {
        return Some(Event::Response {
            status: u16::from_be_bytes(fields.array()?),
            host: str::from_utf8(fields.0).ok()?,
        });
    }
    let [method, trust] = fields.array()?.map(usize::from);
    let [coarse, authorized, reached_origin] = fields.array()?.map(|flag| flag != 0);
    Some(Event::Request(Entry {
        arrived,
        coarse,
        authorized,
        reached_origin,
        method: *METHODS.get(method)?,
        status: u16::from_be_bytes(fields.array()?),
        peer: Ipv6Addr::from(fields.array::<16>()?).to_canonical(),
        bytes: fields.number()?,
        took: Some(fields.number()?).filter(|&nanos| nanos != u64::MAX).map(Duration::from_nanos),
        target: fields.text()?.into(),
        host: fields.text()?.into(),
        forwarded: fields.text()?.into(),
        user_agent: Some(fields.text()?.into()),
        finding: Some(str::from_utf8(fields.text()?).ok()?.into()).zip(*TRUSTS.get(trust)?),
    }))
}
