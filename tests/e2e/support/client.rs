//! A client that sends exactly what it is told to.

use std::io::{self, BufRead};
use std::net::SocketAddr;
use std::ops::Deref;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{CHROME, Connection, HOST, PATIENCE, Request, Response};

#[track_caller]
pub fn connect(address: SocketAddr) -> Connection {
    Connection::open(address, PATIENCE).unwrap()
}

/// Reads until `text` has arrived at the end of a line.
#[track_caller]
pub fn read_until(connection: &mut Connection, text: &str) {
    let mut lines = (&mut connection.wire).lines();
    assert!(lines.any(|line| line.unwrap().ends_with(text)), "the connection ended before {text:?}");
}

/// Reads to the end, and says whether the other side closed the connection before the read timed out.
pub fn is_cut_off(connection: &mut Connection) -> bool {
    let end = io::copy(&mut connection.wire, &mut io::sink());
    !end.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
}

/// A request being put together. It starts as a browser's page request.
#[derive(Clone)]
#[must_use]
pub struct Call {
    address: SocketAddr,
    pub request: Request,
}

impl Call {
    pub fn new(address: SocketAddr, target: &str) -> Self {
        let request = Request::get(target).with("host", HOST).with("user-agent", CHROME);
        Self { address, request: request.with("accept", "text/html,*/*;q=0.8") }
    }

    /// Sets a header. An empty value removes it.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.request.headers.set(name, value);
        self
    }

    /// Adds a header beside any others of that name.
    pub fn and(mut self, name: &str, value: &str) -> Self {
        self.request.headers.0.push((name.into(), value.into()));
        self
    }

    /// Asks to switch to the WebSocket protocol.
    pub fn websocket(self) -> Self {
        let call = self.with("connection", "Upgrade").with("upgrade", "websocket");
        call.with("sec-websocket-version", 13).with("sec-websocket-key", "MDEyMzQ1Njc4OWFiY2RlZg==")
    }

    pub fn agent(self, agent: &str) -> Self {
        self.with("user-agent", agent)
    }

    /// The client's address, as a trusted proxy would report it. Nothing connects to it.
    pub fn ip(self, address: &str) -> Self {
        self.with("x-forwarded-for", address)
    }

    pub fn host(self, host: &str) -> Self {
        self.with("host", host)
    }

    /// Asks the origin's default page to take this many milliseconds.
    pub fn work(self, milliseconds: u64) -> Self {
        self.with("x-work", milliseconds)
    }

    pub fn method(mut self, method: &str) -> Self {
        self.request.method = method.into();
        self
    }

    pub fn post(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.request.body = body.into();
        let length = self.request.body.len();
        self.method("POST").with("content-length", length)
    }

    /// Sends it on a new connection.
    #[track_caller]
    pub fn send(&self) -> Answer {
        self.try_send().unwrap()
    }

    pub fn try_send(&self) -> io::Result<Answer> {
        self.exchange(&mut Connection::open(self.address, PATIENCE)?)
    }

    #[track_caller]
    pub fn send_on(&self, connection: &mut Connection) -> Answer {
        self.exchange(connection).unwrap()
    }

    /// Sends it in the background.
    pub fn spawn(&self) -> Pending {
        let call = self.clone();
        Pending(thread::spawn(move || call.send()))
    }

    /// Sends it and reads nothing. Dropping the connection hangs up.
    #[track_caller]
    pub fn begin(&self) -> Connection {
        let mut connection = connect(self.address);
        connection.write(self.request.to_bytes()).unwrap();
        connection
    }

    fn exchange(&self, connection: &mut Connection) -> io::Result<Answer> {
        let start = Instant::now();
        Ok(Answer { response: connection.exchange(&self.request)?, took: start.elapsed() })
    }
}

pub struct Pending(JoinHandle<Answer>);

impl Pending {
    #[track_caller]
    pub fn answer(self) -> Answer {
        self.0.join().expect("the request got no answer")
    }

    pub fn is_answered(&self) -> bool {
        self.0.is_finished()
    }
}

#[derive(Debug)]
pub struct Answer {
    pub response: Response,
    pub took: Duration,
}

impl Answer {
    /// `Crawlgate-Reason`, or nothing.
    pub fn reason(&self) -> &str {
        self.header("crawlgate-reason").unwrap_or_default()
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

impl Deref for Answer {
    type Target = Response;

    fn deref(&self) -> &Response {
        &self.response
    }
}
