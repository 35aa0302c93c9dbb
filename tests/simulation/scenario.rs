//! An origin and its traffic. Rates are per second, and times are in seconds from the end of the warm-up.

/// What an origin does with more requests than workers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WhenFull {
    Queues,
    SlowsDown,
    Answers503,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Paths {
    /// The cheap and the costly pages each have a folder.
    Folders,
    /// Only the query tells them apart.
    OneScript,
    /// Nothing tells them apart.
    Alike,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trick {
    None,
    /// Keeps cookies and reloads the waiting page.
    Returns,
    InventsPaths,
    InventsAgents,
    SharesOnePass,
    /// Sends POST or `Accept: */*`, so it never gets the waiting page.
    AsksAsAnApi,
    /// Uses a few hundred addresses again and again.
    ReusesAddresses,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Incident {
    /// The origin now has this share of its workers.
    Shrinks(f64),
    /// All pages now take this many times as long.
    Deploy(f64),
    /// The origin finishes nothing for this long.
    OriginStalls(f64),
    /// The proxy gets no CPU for this long.
    ProxyStalls(f64),
    /// This many first-time visitors click at once.
    Peak(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub workers: usize,
    pub when_full: WhenFull,
    pub paths: Paths,
    /// The median work of the two kinds of page.
    pub cheap: f64,
    pub costly: f64,
    /// The standard deviation of the logarithm of a page's work.
    pub spread: f64,
    /// The share of pages that fail whatever the load.
    pub flaky: f64,
    /// The share of the origin that people keep busy, and the same in the warm-up.
    pub people: f64,
    pub people_before: f64,
    /// The share of their views that are first visits.
    pub first_visits: f64,
    pub long_polls: f64,
    /// How many times the origin's capacity the swarm asks for.
    pub swarm: f64,
    pub swarm_agents: u64,
    /// The share of the swarm's pages that are costly. For people it is a fifth.
    pub swarm_costly: f64,
    pub swarm_ends: f64,
    pub trick: Trick,
    pub incident: Option<(f64, Incident)>,
    pub nodes: usize,
    pub enforce: bool,
    pub warm_up: f64,
    pub seconds: f64,
}

pub const AGENTS: u64 = 26;

pub const CALM: Scenario = Scenario {
    workers: 8,
    when_full: WhenFull::Queues,
    paths: Paths::Folders,
    cheap: 0.04,
    costly: 0.2,
    spread: 0.3,
    flaky: 0.0,
    people: 0.235,
    people_before: 0.235,
    first_visits: 0.2,
    long_polls: 0.0,
    swarm: 0.0,
    swarm_agents: AGENTS,
    swarm_costly: 0.7,
    swarm_ends: f64::INFINITY,
    trick: Trick::None,
    incident: None,
    nodes: 1,
    enforce: true,
    warm_up: 6.0,
    seconds: 20.0,
};
pub const RUSH: Scenario = Scenario { people: 0.75, long_polls: 10.0, ..CALM };
pub const FLOOD: Scenario = Scenario { swarm: 6.0, ..CALM };

impl Scenario {
    /// The same, with pages and periods `factor` times as long.
    pub fn stretched(self, factor: f64) -> Self {
        Self {
            cheap: self.cheap * factor,
            costly: self.costly * factor,
            warm_up: self.warm_up * factor,
            seconds: self.seconds * factor,
            ..self
        }
    }

    /// The requests a second that keep `share` of the origin busy.
    pub fn rate(&self, share: f64, costly: f64) -> f64 {
        let median = self.cheap * (1.0 - costly) + self.costly * costly;
        share * self.workers as f64 / (median * (self.spread.powi(2) / 2.0).exp())
    }
}
