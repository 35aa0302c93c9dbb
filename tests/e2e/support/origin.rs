//! An origin that records what reaches it and answers as scripted.

use std::io::{self, Read};
use std::net::SocketAddr;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;
use std::thread::sleep;
use std::time::Instant;

use crawlgate::loopback::Listener;
use parking_lot::Mutex;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use socket2::SockAddr;

use super::{Connection, Request, Response, eventually, free_address, ms};

const ROBOTS: &str = "/robots.txt";

/// A request that reached the origin.
#[derive(Clone, Debug)]
pub struct Seen {
    pub request: Request,
    pub started: Instant,
    /// When its response was ready; `None` until then.
    pub ended: Option<Instant>,
}

impl Deref for Seen {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.request
    }
}

#[derive(Clone)]
enum Script {
    Answer(Arc<dyn Fn(&Request) -> Response + Send + Sync>),
    TakeOver(Arc<TakeOver>),
}
type TakeOver = dyn Fn(&Request, &mut Connection) -> io::Result<()> + Send + Sync;

#[derive(Default)]
struct State {
    scripts: Vec<(String, Script)>,
    seen: Vec<Seen>,
    connections: usize,
}

/// Until scripted otherwise it has no robots.txt, and every page is a 200 that takes `X-Work` milliseconds.
pub struct Origin {
    url: String,
    address: SockAddr,
    tls: Option<Arc<ServerConfig>>,
    listener: Mutex<Option<Listener>>,
    state: Arc<Mutex<State>>,
}

impl Origin {
    pub fn start() -> Self {
        Self::at(free_address())
    }

    pub fn at(address: SocketAddr) -> Self {
        Self::new(format!("http://{address}"), address.into(), None)
    }

    pub fn unix(path: &Path) -> Self {
        Self::new(format!("unix:{}", path.display()), SockAddr::unix(path).unwrap(), None)
    }

    /// Serves HTTPS as `localhost`.
    pub fn tls(config: Arc<ServerConfig>) -> Self {
        let address = free_address();
        Self::new(format!("https://localhost:{}", address.port()), address.into(), Some(config))
    }

    fn new(url: String, address: SockAddr, tls: Option<Arc<ServerConfig>>) -> Self {
        let origin = Self { url, address, tls, listener: Mutex::default(), state: Arc::default() };
        origin.answer(ROBOTS, Response::new(404, "no such file"));
        origin.route("", |request| {
            sleep(ms(request.header("x-work").map_or(0, |work| work.parse().unwrap())));
            Response::new(200, "<html>page</html>")
        });
        origin.resume();
        origin
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn address(&self) -> SocketAddr {
        self.address.as_socket().unwrap()
    }

    pub fn robots(&self, text: impl Into<Vec<u8>>) {
        self.answer(ROBOTS, Response::plain(text));
    }

    pub fn answer(&self, prefix: &str, response: Response) {
        self.route(prefix, move |_| response.clone());
    }

    /// Scripts the targets that start with `prefix`. The longest prefix wins, then the latest script.
    pub fn route(&self, prefix: &str, answer: impl Fn(&Request) -> Response + Send + Sync + 'static) {
        self.state.lock().scripts.push((prefix.into(), Script::Answer(Arc::new(answer))));
    }

    /// Hands `script` the connection as soon as the request's header is read, and closes it afterwards.
    pub fn take_over<F>(&self, prefix: &str, script: F)
    where
        F: Fn(&Request, &mut Connection) -> io::Result<()> + Send + Sync + 'static,
    {
        self.state.lock().scripts.push((prefix.into(), Script::TakeOver(Arc::new(script))));
    }

    /// Switches protocols at once, says `hello`, and then echoes every byte.
    pub fn echo_tunnel(&self, prefix: &str) {
        self.take_over(prefix, |_, connection| {
            connection.write(
                "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nhello\n",
            )?;
            let mut buffer = [0; 4096];
            while let length @ 1.. = connection.wire.read(&mut buffer)? {
                connection.write(&buffer[..length])?;
            }
            Ok(())
        });
    }

    /// Every request but those for robots.txt, in order of arrival.
    pub fn pages(&self) -> Vec<Seen> {
        self.state.lock().seen.iter().filter(|seen| seen.target != ROBOTS).cloned().collect()
    }

    pub fn robots_fetches(&self) -> Vec<Seen> {
        self.state.lock().seen.iter().filter(|seen| seen.target == ROBOTS).cloned().collect()
    }

    #[track_caller]
    pub fn last_page(&self) -> Seen {
        self.pages().pop().expect("no page request reached the origin")
    }

    #[track_caller]
    pub fn wait_for_pages(&self, count: usize) {
        eventually(&format!("{count} page requests reach the origin"), || self.pages().len() >= count);
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        self.state.lock().connections
    }

    /// Closes the port and cuts every connection.
    pub fn stop(&self) {
        *self.listener.lock() = None;
    }

    /// Listens again, at the same address.
    pub fn resume(&self) {
        eventually("the origin can listen", || {
            let (state, tls) = (self.state.clone(), self.tls.clone());
            let listener = Listener::start(self.address.clone(), move |stream| {
                let connection = match tls.clone() {
                    Some(tls) => Connection::over(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream)),
                    None => Connection::over(stream),
                };
                serve(connection, &state)
            });
            listener.map(|listener| *self.listener.lock() = Some(listener)).is_ok()
        });
    }
}

fn serve(mut connection: Connection, state: &Mutex<State>) -> io::Result<()> {
    state.lock().connections += 1;
    loop {
        let mut request = connection.read_request_head()?;
        let script = state.lock().script_for(&request.target);
        let answer = match script {
            Script::Answer(answer) => answer,
            Script::TakeOver(script) => {
                state.lock().record(&request);
                return script(&request, &mut connection);
            }
        };
        connection.copy_body(&request.headers, &mut request.body)?;
        let index = state.lock().record(&request);
        let response = answer(&request);
        state.lock().seen[index].ended = Some(Instant::now());
        connection.respond(&request, &response)?;
        if [request.header("connection"), response.header("connection")].contains(&Some("close")) {
            return Ok(());
        }
    }
}

impl State {
    fn script_for(&self, target: &str) -> Script {
        let matching = self.scripts.iter().filter(|(prefix, _)| target.starts_with(prefix));
        matching.max_by_key(|(prefix, _)| prefix.len()).unwrap().1.clone()
    }

    fn record(&mut self, request: &Request) -> usize {
        self.seen.push(Seen { request: request.clone(), started: Instant::now(), ended: None });
        self.seen.len() - 1
    }
}
