//! Headless Chromium, with a fresh profile and no way off this machine.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use super::{CHROME, Folder, Process, run};

const FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP *.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// It sends a desktop browser's User-Agent. Names under `.example` resolve to loopback, and no others resolve.
#[derive(Default)]
pub struct Chromium {
    profile: Folder,
    flags: Vec<String>,
}

impl Chromium {
    pub fn flag(mut self, flag: &str) -> Self {
        self.flags.push(flag.into());
        self
    }

    pub fn without_cookies(self) -> Self {
        fs::create_dir(self.profile.path("Default")).unwrap();
        self.profile.write("Default/Preferences", r#"{"profile":{"default_content_setting_values":{"cookies":2}}}"#);
        self
    }

    /// The page's DOM once it has loaded. To let timers run first, add the flag `--virtual-time-budget=MS`.
    #[track_caller]
    pub fn dom(&self, url: &str) -> String {
        run(self.command().args(["--dump-dom", url])).success()
    }

    /// Keeps the page open, in real time, until the result is dropped.
    #[track_caller]
    pub fn open(&self, url: &str) -> Process {
        Process::start(self.command().args(["--remote-debugging-port=0", url]))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("chromium");
        command.args(FLAGS).arg(format!("--user-agent={CHROME}")).args(&self.flags);
        command.arg(format!("--user-data-dir={}", self.profile.root().display()));
        let is_root = self.profile.root().metadata().unwrap().uid() == 0;
        if is_root {
            // Chromium does not start as root with its sandbox on.
            command.arg("--no-sandbox");
        }
        command
    }
}
