//! Counts that need every address or URL of a log at once. Sorting hashes makes them exact in bounded memory.

use std::hash::{BuildHasher, Hash};
use std::io;

use foldhash::quality::FixedState;

use super::judge::Request;
use super::log::Method;
use super::sorter::{Fields, Sorter};
use super::summary::Summary;
use super::timeline::Series;
use crate::moment::Moment;

const MEMORY: usize = 4 << 20;
const RECENT: usize = 8192;

pub struct Census {
    visits: Sorter,
    downloads: Sorter,
    addresses: Sorter,
    /// Spares `addresses` most repeats.
    recent_addresses: Vec<u64>,
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl Default for Census {
    fn default() -> Self {
        let [visits, downloads, addresses] = [MEMORY; 3].map(Sorter::new);
        Self { visits, downloads, addresses, recent_addresses: vec![0; RECENT] }
    }
}

impl Census {
    /// A browser's request. An address that may be a proxy's tells nothing.
    pub fn visit(&mut self, request: &Request) -> io::Result<()> {
        if request.client.doubt.is_some() {
            return Ok(());
        }
        let arrived = request.entry.arrived.as_nanos();
        self.visits.push(hash(request.client.network()), |record| record.extend(arrived.to_be_bytes()))
    }

    /// A request of the crawler in this row of the summary.
    pub fn crawl(&mut self, row: usize, request: &Request) -> io::Result<()> {
        let (entry, number) = (request.entry, (row as u64).to_be_bytes());
        let address = hash((row, request.client.network()));
        if std::mem::replace(&mut self.recent_addresses[address as usize % RECENT], address) != address {
            self.addresses.push(address, |record| record.extend(number))?;
        }
        if entry.method != Method::Get || entry.status != 200 || crate::robots::is_robots_txt(&entry.target) {
            return Ok(());
        }
        let download = hash((row, &request.host, &entry.target));
        self.downloads.push(download, |record| record.extend([number, entry.bytes.to_be_bytes()].as_flattened()))
    }

    pub fn report(self, summary: &mut Summary) -> io::Result<()> {
        each(self.addresses, |is_repeat, mut fields| {
            summary.crawlers.get_mut(fields.number()? as usize)?.addresses += u64::from(!is_repeat);
            Some(())
        })?;
        each(self.downloads, |is_repeat, mut fields| {
            let row = summary.crawlers.get_mut(fields.number()? as usize)?;
            if is_repeat {
                row.repeated_downloads += 1;
                row.repeated_bytes = row.repeated_bytes.saturating_add(fields.number()?);
            }
            Some(())
        })?;
        let Summary { swarm, timeline, .. } = summary;
        let mut count_lone = |arrived: Option<Moment>| {
            swarm.requests += u64::from(arrived.is_some());
            arrived.into_iter().for_each(|arrived| timeline.add(arrived, Series::Swarm));
        };
        // When the current address asked, for as long as it has asked only once.
        let mut lone = None;
        each(self.visits, |is_repeat, mut fields| {
            swarm.browser_requests += 1;
            if is_repeat {
                lone = None;
            } else {
                swarm.browser_addresses += 1;
                count_lone(lone.replace(Moment::from_nanos(fields.number()?)));
            }
            Some(())
        })?;
        count_lone(lone);
        Ok(())
    }
}

/// Visits each record, with whether it has the key of the one before.
fn each(sorter: Sorter, mut visit: impl FnMut(bool, Fields) -> Option<()>) -> io::Result<()> {
    let mut last = None;
    sorter.drain(|key, record| {
        Ok(visit(last.replace(key) == Some(key), Fields(record)).ok_or(io::ErrorKind::InvalidData)?)
    })
}
