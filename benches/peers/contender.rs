//! The three proxies, each with one thread on a core of its own.

use std::fs;
use std::net::{SocketAddr, TcpStream};
use std::process::Command;

use crawlgate::commands::demo::cast::{CRAWLERS, GOOGLEBOT_ADDRESS, GOOGLEBOT_NAME};
use serde_json::Value;

use crate::support::{Folder, Process, Setup, Site, crawlgate, eventually, free_address, in_shell, nginx};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contender {
    Crawlgate,
    Nginx,
    Haproxy,
}

pub enum Running {
    Crawlgate(Box<Site>),
    Peer { process: Process, address: SocketAddr, _folder: Folder },
}

#[derive(Clone, Copy)]
pub enum Core {
    Proxy,
    /// For the load generator and the origin.
    Load,
}

impl Contender {
    pub const ALL: [Self; 3] = [Self::Crawlgate, Self::Nginx, Self::Haproxy];

    pub fn name(self) -> &'static str {
        match self {
            Self::Crawlgate => "crawlgate",
            Self::Nginx => "nginx",
            Self::Haproxy => "HAProxy",
        }
    }

    /// The peers are told how many workers the origin has. crawlgate runs on its defaults.
    pub fn start(self, origin: SocketAddr, workers: usize) -> Running {
        let (folder, address, names) = (Folder::default(), free_address(), crawler_names());
        let fill = |template: &str| {
            let template = template.replace("@LISTEN@", &address.to_string()).replace("@ORIGIN@", &origin.to_string());
            template.replace("@WORKERS@", &workers.to_string())
        };
        let command = match self {
            Self::Crawlgate => return Running::Crawlgate(start_crawlgate(origin).into()),
            Self::Nginx => {
                let quoted: Vec<_> = names.iter().map(|name| format!("\\Q{name}\\E")).collect();
                nginx(&folder, &fill(include_str!("nginx.conf")).replace("@NAMES@", &quoted.join("|")))
            }
            Self::Haproxy => {
                // A key in a map file ends at the first space.
                let words = names.iter().filter_map(|name| name.split(' ').max_by_key(|word| word.len()));
                let map: String = words.map(|word| format!("{0} {0}\n", word.to_lowercase())).collect();
                let config = fill(include_str!("haproxy.cfg")).replace("@NAMES_FILE@", &folder.write("names", map));
                let mut haproxy = Command::new("haproxy");
                haproxy.args(["-db", "-f", &folder.write("haproxy.cfg", config)]);
                haproxy
            }
        };
        Running::Peer { process: serve(Core::Proxy, &command, address), address, _folder: folder }
    }
}

impl Running {
    pub fn address(&self) -> SocketAddr {
        match self {
            Self::Crawlgate(site) => site.address,
            Self::Peer { address, .. } => *address,
        }
    }

    pub fn process(&self) -> &Process {
        match self {
            Self::Crawlgate(site) => site,
            Self::Peer { process, .. } => process,
        }
    }
}

pub fn start_crawlgate(origin: SocketAddr) -> Site {
    let setup = Setup::default();
    setup.dns.host(&GOOGLEBOT_ADDRESS.to_string(), GOOGLEBOT_NAME);
    let command = crawlgate(&["run", "--config", &setup.config(&format!("origin: http://{origin}\n{CRAWLERS}"))]);
    setup.start_command(&mut pinned(Core::Proxy, &command))
}

pub fn serve(core: Core, command: &Command, address: SocketAddr) -> Process {
    let process = Process::start(&mut pinned(core, command));
    eventually("the server listens", || TcpStream::connect(address).is_ok());
    process
}

/// The proxy gets the first core that this process may use, and the load the last.
pub fn pinned(core: Core, command: &Command) -> Command {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    let mut bounds = allowed.trim().split([',', '-']);
    let core = match core {
        Core::Proxy => bounds.next(),
        Core::Load => bounds.next_back(),
    };
    in_shell(&format!("exec taskset -c {} \"$@\"", core.unwrap()), command)
}

/// What the catalogue looks for in an agent, the demo's crawlers, and the words that give other crawlers away.
fn crawler_names() -> Vec<String> {
    let blocks: Vec<Value> = serde_saphyr::from_str(include_str!("../../conf/crawlers.yaml")).unwrap();
    let crawlers = blocks.iter().flat_map(|block| block["crawlers"].as_array().unwrap());
    let needles = crawlers.flat_map(|crawler| match crawler.get("user_agent").unwrap_or(&crawler["name"]) {
        Value::Array(several) => several.clone(),
        one => vec![one.clone()],
    });
    let general = ["RudeBot", "PoliteBot", "EagerBot", "bot/", "crawler", "spider", "scraper"].map(String::from);
    needles.map(|needle| needle.as_str().unwrap().into()).chain(general).collect()
}
