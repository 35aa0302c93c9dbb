//! A small, slow website: a fixed number of workers with one queue before them.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::loopback::{Connection, Listener, Request, Response};

pub const WORKERS: usize = 8;
/// Tells the client how long its request spent here, so that it can tell how long the proxy held it.
pub const MICROSECONDS_HEADER: &str = "x-site-microseconds";
pub const CHEAP_PAGES: &str = "/articles/";
pub const COSTLY_PAGES: &str = "/history/";
pub const PRIVATE_PAGES: &str = "/private/";

const CHEAP_WORK: Duration = Duration::from_millis(40);
const COSTLY_WORK: Duration = Duration::from_millis(200);
/// Past this the site answers 503, as one with a full backlog does.
const LONGEST_QUEUE: Duration = Duration::from_secs(5);
const ROBOTS: &str = "User-agent: *\nDisallow: /private/\nCrawl-delay: 1\n\nUser-agent: MyBot\nCrawl-delay: 30\n";

pub struct SlowSite {
    pub address: SocketAddr,
    workers: Arc<Workers>,
    _listener: Listener,
}

impl SlowSite {
    pub fn start() -> io::Result<Self> {
        let workers = Arc::new(Workers(Mutex::new([Instant::now(); WORKERS])));
        let shared = workers.clone();
        let listener = Listener::start(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), move |stream| {
            let mut connection = Connection::over(stream);
            loop {
                let request = connection.read_request_head()?;
                connection.copy_body(&request.headers, &mut io::sink())?;
                let start = Instant::now();
                let response = answer(&request, &shared).with(MICROSECONDS_HEADER, start.elapsed().as_micros());
                connection.respond(&request, &response)?;
            }
        })?;
        let address = listener.address().ok_or(io::ErrorKind::AddrNotAvailable)?;
        Ok(Self { address, workers, _listener: listener })
    }

    /// How long a request that came now would wait for a worker.
    pub fn queue(&self) -> Duration {
        let first_free = self.workers.0.lock().iter().min().copied();
        first_free.map_or(Duration::ZERO, |at| at.saturating_duration_since(Instant::now()))
    }
}

/// When each worker is next free. As on most sites, work is done even if its client has gone.
struct Workers(Mutex<[Instant; WORKERS]>);

impl Workers {
    /// Books the first free worker and says how long it is until the work is done.
    fn book(&self, work: Duration) -> Option<Duration> {
        let mut workers = self.0.lock();
        let (now, first_free) = (Instant::now(), workers.iter_mut().min()?);
        let wait = first_free.saturating_duration_since(now);
        (wait < LONGEST_QUEUE).then(|| {
            *first_free = now + wait + work;
            wait + work
        })
    }
}

fn answer(request: &Request, workers: &Workers) -> Response {
    if request.target == "/robots.txt" {
        return Response::plain(ROBOTS);
    }
    let usual = if request.target.starts_with(COSTLY_PAGES) { COSTLY_WORK } else { CHEAP_WORK };
    let Some(until_done) = workers.book(usual.mul_f64(0.6 + 0.8 * fastrand::f64())) else {
        return Response::new(503, "The site is overloaded.\n");
    };
    sleep(until_done);
    let told = request.headers.0.iter().filter(|(name, _)| name.to_ascii_lowercase().starts_with("crawlgate-"));
    let told: String = told.map(|(name, value)| format!("  {name}: {value}\n")).collect();
    Response::plain(format!("A page of the demo site. The proxy said this about you:\n{told}"))
}
