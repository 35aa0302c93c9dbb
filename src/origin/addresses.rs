//! An origin's addresses, from the system's resolver.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use parking_lot::Mutex;

use crate::clock;
use crate::moment::Moment;

/// However many requests fail, a name is looked up no more often than this.
const LOOKUP_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Addresses {
    /// The one that last answered comes first.
    known: Mutex<Vec<SocketAddr>>,
    /// When the last look-up ended, and its error. Held during one, so that requests share it.
    lookup: tokio::sync::Mutex<(Moment, Option<String>)>,
}

impl Addresses {
    pub async fn get(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        let known = self.known.lock().clone();
        if known.is_empty() { self.look_up(host, port).await } else { Ok(known) }
    }

    pub async fn look_up(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        let mut last = self.lookup.lock().await;
        if clock::now().since(last.0) >= LOOKUP_INTERVAL {
            let found = tokio::net::lookup_host((host, port)).await.map(|found| {
                let preferred = self.first();
                *self.known.lock() = found.collect();
                preferred.into_iter().for_each(|address| self.prefer(address));
            });
            *last = (clock::now(), found.err().map(|error| error.to_string()));
        }
        last.1.clone().map_or_else(|| Ok(self.known.lock().clone()), |error| Err(io::Error::other(error)))
    }

    pub fn first(&self) -> Option<SocketAddr> {
        self.known.lock().first().copied()
    }

    pub fn prefer(&self, address: SocketAddr) {
        self.known.lock().sort_by_key(|known| *known != address);
    }
}
