//! Who visits the demo's site. Their addresses are from reserved ranges, and travel only in X-Forwarded-For.

use std::net::Ipv4Addr;
use std::time::Duration;

use fastrand::Rng;

use super::site::{CHEAP_PAGES, COSTLY_PAGES, PRIVATE_PAGES};
use crate::loopback::Request;

pub const GOOGLEBOT_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
pub const GOOGLEBOT_NAME: &str = "crawl-192-0-2-1.googlebot.com";
/// Config for the proxy. A crawler that is known by name has one budget for all its addresses.
pub const CRAWLERS: &str = "crawlers: [{name: RudeBot, category: ai-training}]";
pub const SWARM_PER_SECOND: f64 = 250.0;

const GOOGLEBOT: &str = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";
const SYSTEMS: [&str; 3] = ["Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10_15_7", "X11; Linux x86_64"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Visitors,
    Search,
    Polite,
    Eager,
    Rude,
    Impostor,
    Swarm,
}

pub enum Rhythm {
    /// At random moments, so many a second, whatever the answers.
    PerSecond(f64),
    /// One request at a time, with this pause after each answer.
    Pausing(Duration),
}

impl Role {
    pub const ALL: [Self; 7] =
        [Self::Visitors, Self::Search, Self::Polite, Self::Eager, Self::Rude, Self::Impostor, Self::Swarm];

    /// A name, and what it does.
    pub fn billing(self) -> (&'static str, &'static str) {
        match self {
            Self::Visitors => ("Visitors", "people, one in five new"),
            Self::Search => ("Googlebot", "the real one, by DNS"),
            Self::Polite => ("PoliteBot", "keeps the Crawl-delay"),
            Self::Eager => ("EagerBot", "a little too fast"),
            Self::Rude => ("RudeBot", "50 addresses, no manners"),
            Self::Impostor => ("\"Googlebot\"", "a false one"),
            Self::Swarm => ("Swarm", "scrapers posing as browsers"),
        }
    }

    pub fn rhythm(self) -> Rhythm {
        match self {
            Self::Visitors => Rhythm::PerSecond(20.0),
            Self::Search => Rhythm::Pausing(Duration::from_millis(600)),
            Self::Polite => Rhythm::Pausing(Duration::from_millis(1100)),
            Self::Eager => Rhythm::Pausing(Duration::from_millis(300)),
            Self::Rude => Rhythm::PerSecond(20.0),
            Self::Impostor => Rhythm::PerSecond(3.0),
            Self::Swarm => Rhythm::PerSecond(SWARM_PER_SECOND),
        }
    }

    /// A request with this role's agent and address, and no target yet.
    pub fn client(self, rng: &mut Rng) -> Request {
        let (agent, address) = match self {
            Self::Visitors | Self::Swarm => return browser(rng),
            Self::Search => (GOOGLEBOT, GOOGLEBOT_ADDRESS),
            Self::Polite => ("PoliteBot/1.0", [192, 0, 2, 2].into()),
            Self::Eager => ("EagerBot/1.0", [192, 0, 2, 3].into()),
            Self::Rude => ("RudeBot/1.0", [198, 51, 100, rng.u8(1..=50)].into()),
            Self::Impostor => (GOOGLEBOT, [203, 0, 113, rng.u8(1..=5)].into()),
        };
        request(agent, address).with("accept", "*/*")
    }

    pub fn target(self, rng: &mut Rng) -> String {
        let pages = match (self, rng.u8(0..10)) {
            (Self::Rude, 0..2) => PRIVATE_PAGES,
            (Self::Rude | Self::Swarm, 0..8) | (Self::Visitors, 0..2) => COSTLY_PAGES,
            _ => CHEAP_PAGES,
        };
        format!("{pages}{}", rng.u32(..1_000_000))
    }
}

/// People and the swarm draw from the same agents and addresses, and send the same headers.
fn browser(rng: &mut Rng) -> Request {
    let (system, version) = (rng.choice(SYSTEMS).unwrap_or_default(), rng.u8(134..142));
    let agent =
        format!("Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version}.0.0.0 Safari/537.36");
    let address = [198, rng.u8(18..=19), rng.u8(..), rng.u8(..)].into();
    request(&agent, address).with("accept", "text/html,*/*;q=0.8").with("accept-language", "en")
}

fn request(agent: &str, address: Ipv4Addr) -> Request {
    Request::get("/").with("host", "demo.example").with("user-agent", agent).with("x-forwarded-for", address)
}
