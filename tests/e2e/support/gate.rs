//! A running `crawlgate run`.

use std::net::SocketAddr;
use std::ops::Deref;
use std::process::Command;

use super::{Call, Connection, Process, Response, connect, eventually};

/// Signals and output come from its [`Process`].
pub struct Gate {
    pub address: SocketAddr,
    pub admin_address: SocketAddr,
    process: Process,
}

impl Gate {
    /// Returns once the admin listener answers.
    #[track_caller]
    pub fn start(command: &mut Command, address: SocketAddr, admin_address: SocketAddr) -> Self {
        let gate = Self { address, admin_address, process: Process::start(command) };
        eventually("the proxy is up", || {
            assert!(gate.is_running(), "the proxy did not start");
            gate.admin("/healthz").try_send().is_ok()
        });
        gate
    }

    pub fn get(&self, target: &str) -> Call {
        Call::new(self.address, target)
    }

    /// A request to the admin listener.
    pub fn admin(&self, target: &str) -> Call {
        Call::new(self.admin_address, target).with("host", self.admin_address)
    }

    /// Sends these bytes on a new connection and reads one response.
    #[track_caller]
    pub fn raw(&self, bytes: impl AsRef<[u8]>) -> Response {
        let mut connection = self.connect();
        connection.write(bytes).unwrap();
        connection.read_response().unwrap()
    }

    pub fn url(&self, target: &str) -> String {
        format!("http://{}{target}", self.address)
    }

    #[track_caller]
    pub fn connect(&self) -> Connection {
        connect(self.address)
    }

    pub fn metrics(&self) -> String {
        self.admin("/metrics").send().text()
    }

    /// The sum of that metric's series that have all these labels; zero where there is none.
    pub fn metric(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        let metrics = self.metrics();
        let series =
            metrics.lines().filter_map(|line| line.strip_prefix(name)).filter(|rest| rest.starts_with(['{', ' ']));
        let has_labels = |series: &&str| {
            labels
                .iter()
                .all(|(key, value)| ['{', ','].iter().any(|lead| series.contains(&format!("{lead}{key}=\"{value}\""))))
        };
        series.filter(has_labels).map(|series| series.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    /// Waits for a metric's value: a request is counted just after its client has the answer.
    #[track_caller]
    pub fn wait_for_metric(&self, name: &str, labels: &[(&str, &str)], value: f64) {
        eventually(&format!("{name}{labels:?} is {value}"), || self.metric(name, labels) == value);
    }
}

impl Deref for Gate {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}
