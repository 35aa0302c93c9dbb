//! The soak's clients, and the record of what visitors got.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Instant;

use parking_lot::Mutex;

use crate::support::{Call, Connection, GOOGLEBOT, GPTBOT, Response, Site, UNLISTED, ms};

pub const GOOGLEBOT_ADDRESS: &str = "192.0.2.1";
pub const CRAWLERS: [(&str, &str); 3] =
    [(GOOGLEBOT, GOOGLEBOT_ADDRESS), (GPTBOT, "192.0.2.2"), (UNLISTED, "192.0.2.3")];

#[derive(Clone, Copy)]
pub enum Client {
    /// Opens a connection for each page or form.
    Visitor,
    /// Keeps one connection for as long as it can.
    Regular,
    Crawler,
    /// A visitor or crawler that hangs up: while held, at the origin, or in the middle of an upload.
    Quitter,
}

impl Client {
    pub const ALL: [Self; 4] = [Self::Visitor, Self::Regular, Self::Crawler, Self::Quitter];

    pub fn run(self, site: &Site, ledger: &Ledger, end: Instant) {
        let mut kept: Option<Connection> = None;
        while Instant::now() < end {
            let page = site.get(&format!("/page/{}", fastrand::u16(..))).work(fastrand::u64(5..25));
            let page = page.ip(&format!("198.51.100.{}", fastrand::u8(..)));
            match self {
                Self::Visitor => {
                    let call = if fastrand::u8(..5) == 0 { page.post("a=1") } else { page };
                    ledger.expect_page(|| Ok(call.try_send()?.response));
                }
                Self::Regular => ledger.expect_page(|| {
                    let mut connection = kept.take().unwrap_or_else(|| site.connect());
                    let response = connection.exchange(&page.request)?;
                    kept = (response.header("connection") != Some("close")).then_some(connection);
                    Ok(response)
                }),
                Self::Crawler => drop(as_crawler(page).try_send()),
                Self::Quitter => {
                    let call = match fastrand::u8(..3) {
                        0 => as_crawler(page),
                        1 => page.method("PUT").with("content-length", 100),
                        _ => page,
                    };
                    let _connection = call.begin();
                    sleep(ms(fastrand::u64(..20)));
                }
            }
            sleep(ms(5));
        }
    }
}

fn as_crawler(call: Call) -> Call {
    let (agent, address) = fastrand::choice(CRAWLERS).unwrap();
    call.agent(agent).ip(address)
}

#[derive(Default)]
pub struct Ledger {
    /// Counts the origin's stops and starts, so it is odd during an outage.
    era: AtomicU64,
    served: AtomicU64,
    lost: Mutex<Vec<String>>,
}

impl Ledger {
    pub fn during_outage(&self, outage: impl FnOnce()) {
        self.era.fetch_add(1, SeqCst);
        outage();
        self.era.fetch_add(1, SeqCst);
    }

    /// Pages served, and a line for each one lost.
    pub fn totals(self) -> (u64, Vec<String>) {
        (self.served.into_inner(), self.lost.into_inner())
    }

    fn expect_page(&self, ask: impl FnOnce() -> io::Result<Response>) {
        let era = self.era.load(SeqCst);
        let outcome = ask();
        let met_an_outage = era % 2 == 1 || era != self.era.load(SeqCst);
        match outcome {
            Ok(response) if response.status == 200 => _ = self.served.fetch_add(1, SeqCst),
            Ok(response) if response.status == 502 && met_an_outage => {}
            Ok(response) => self.lost.lock().push(format!("{} {}", response.status, response.text())),
            Err(error) => self.lost.lock().push(error.to_string()),
        }
    }
}
