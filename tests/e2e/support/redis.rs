//! A real Redis, with a password.

use std::net::SocketAddr;
use std::process::Command;

use super::Process;

pub struct Redis {
    pub address: SocketAddr,
    pub process: Process,
}

impl Redis {
    pub const PASSWORD: &str = "sesame-1234";

    #[track_caller]
    pub fn start(address: SocketAddr, options: &str) -> Self {
        let options = format!("--bind 127.0.0.1 --port {} --requirepass {} {options}", address.port(), Self::PASSWORD);
        let process =
            Process::start(Command::new("redis-server").args(options.split_whitespace()).args(["--save", ""]));
        process.wait_for_output("Ready to accept connections");
        Self { address, process }
    }

    fn url(&self) -> String {
        format!("redis://:{}@{}", Self::PASSWORD, self.address)
    }

    /// The line of config that joins it.
    pub fn setting(&self) -> String {
        format!("cluster: {{redis: '{}'}}\n", self.url())
    }

    #[track_caller]
    pub fn query<T: redis::FromRedisValue>(&self, command: &mut redis::Cmd) -> T {
        command.query(&mut redis::Client::open(self.url()).unwrap()).unwrap()
    }
}
