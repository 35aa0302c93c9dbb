//! An origin, a DNS server and the proxy between them and the test.

use std::net::SocketAddr;
use std::ops::Deref;
use std::process::Command;

use serde_json::{Value, json};

use super::{Dns, Folder, Gate, Origin, crawlgate, free_address};

const CONFIG: &str = "crawlgate.yaml";

/// Everything but the proxy, for tests that prepare files or answers before it starts, or never start it.
pub struct Setup {
    pub origin: Origin,
    pub dns: Dns,
    /// Holds the config, so relative paths start here.
    pub folder: Folder,
    pub address: SocketAddr,
    pub admin_address: SocketAddr,
}

impl Default for Setup {
    fn default() -> Self {
        Self::with_origin(Origin::start())
    }
}

impl Setup {
    pub fn with_origin(origin: Origin) -> Self {
        Self {
            origin,
            dns: Dns::start(),
            folder: Folder::default(),
            address: free_address(),
            admin_address: free_address(),
        }
    }

    /// Writes the config file and returns its path.
    #[track_caller]
    pub fn config(&self, yaml: &str) -> String {
        self.folder.write(CONFIG, config_text(yaml, &self.origin, &self.dns, self.address, self.admin_address))
    }

    #[track_caller]
    pub fn start(self, yaml: &str) -> Site {
        let mut command = crawlgate(&["run", "--config", &self.config(yaml)]);
        self.start_command(&mut command)
    }

    /// Starts the proxy by a command of the test's own, such as one with another environment.
    #[track_caller]
    pub fn start_command(self, command: &mut Command) -> Site {
        let gate = Gate::start(command, self.address, self.admin_address);
        Site { gate, origin: self.origin, dns: self.dns, folder: self.folder }
    }
}

/// Requests, metrics, signals and output come from its [`Gate`].
pub struct Site {
    pub gate: Gate,
    pub origin: Origin,
    pub dns: Dns,
    pub folder: Folder,
}

impl Site {
    /// `yaml` is laid over defaults that keep everything on loopback and trust the test's X-Forwarded-For.
    ///
    /// Maps merge, and `key: null` removes a default. `$ORIGIN` stands for the origin's URL, and `$LISTEN` for the
    /// address that [`Gate::get`] asks.
    #[track_caller]
    pub fn start(yaml: &str) -> Self {
        Setup::default().start(yaml)
    }

    /// Starts another proxy on the same origin and DNS server.
    #[track_caller]
    pub fn another_node(&self, yaml: &str) -> Gate {
        let (address, admin) = (free_address(), free_address());
        let text = config_text(yaml, &self.origin, &self.dns, address, admin);
        let path = self.folder.write(&format!("node-{}.yaml", address.port()), text);
        Gate::start(&mut crawlgate(&["run", "--config", &path]), address, admin)
    }

    pub fn config_path(&self) -> String {
        self.folder.path(CONFIG).display().to_string()
    }

    /// Rewrites the config and sends SIGHUP. It takes effect a moment later.
    #[track_caller]
    pub fn reload(&self, yaml: &str) {
        self.folder.write(CONFIG, config_text(yaml, &self.origin, &self.dns, self.address, self.admin_address));
        self.signal("HUP");
    }
}

impl Deref for Site {
    type Target = Gate;

    fn deref(&self) -> &Gate {
        &self.gate
    }
}

#[track_caller]
fn config_text(yaml: &str, origin: &Origin, dns: &Dns, listen: SocketAddr, admin: SocketAddr) -> String {
    let mut config = json!({
        "origin": origin.url(),
        "listen": listen,
        "admin": admin,
        "trusted_proxies": ["127.0.0.1"],
        "verify": {"dns_servers": [dns.address()], "fetch": false},
    });
    if !yaml.trim().is_empty() {
        let yaml = yaml.replace("$ORIGIN", origin.url()).replace("$LISTEN", &listen.to_string());
        let options = serde_saphyr::options! { strict_booleans: true };
        merge(&mut config, serde_saphyr::from_str_with_options(&yaml, options).unwrap());
    }
    format!("{config:#}")
}

fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
            base.retain(|_, value| !value.is_null());
        }
        (base, over) => *base = over,
    }
}
