//! Child processes, which never outlive their test.

use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Folder, PATIENCE, eventually, eventually_within};

/// A command for the binary under test: `$CRAWLGATE`, or the one that Cargo built.
pub fn crawlgate(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CRAWLGATE").unwrap_or(env!("CARGO_BIN_EXE_crawlgate").into()));
    command.args(arguments).stdin(Stdio::null());
    command
}

/// Runs `command` from a shell line in which `"$@"` stands for it, as in `ulimit -n 64; exec "$@"`.
pub fn in_shell(line: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", line, "sh"]).arg(command.get_program()).args(command.get_args());
    shell
}

/// Runs the binary under test to its end.
#[track_caller]
pub fn cli(arguments: &[&str]) -> Outcome {
    run(&mut crawlgate(arguments))
}

/// Runs any command to its end.
#[track_caller]
pub fn run(command: &mut Command) -> Outcome {
    Process::start(command).finish_within(3 * PATIENCE)
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` where a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Asserts that the command succeeded, and returns its standard output.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts that the command failed without a panic, and returns its standard error.
    #[track_caller]
    pub fn failure(self) -> String {
        assert!(!matches!(self.code, None | Some(0 | 101)), "{self:?}");
        self.stderr
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.success()).unwrap()
    }
}

/// Killed when dropped. A failing test prints what it wrote.
pub struct Process {
    child: Mutex<Child>,
    captured: Folder,
}

impl Process {
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let captured = Folder::default();
        command.stdout(File::create(captured.path("stdout")).unwrap());
        command.stderr(File::create(captured.path("stderr")).unwrap());
        match command.spawn() {
            Ok(child) => Self { child: Mutex::new(child), captured },
            Err(error) => panic!("cannot run {:?}, which `make test` installs: {error}", command.get_program()),
        }
    }

    pub fn id(&self) -> u32 {
        self.child.lock().id()
    }

    /// Sends a signal by its short name, such as `HUP`.
    pub fn signal(&self, name: &str) {
        run(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.id()))).success();
    }

    /// Standard output, then standard error, so far.
    pub fn output(&self) -> String {
        self.captured.read("stdout") + &self.captured.read("stderr")
    }

    #[track_caller]
    pub fn wait_for_output(&self, text: &str) {
        eventually(&format!("the output has {text:?}"), || self.output().contains(text));
    }

    /// User and system time so far.
    pub fn cpu_time(&self) -> Duration {
        const TICK: Duration = Duration::from_millis(10);
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.id())).unwrap();
        let after_name = stat.rsplit_once(')').unwrap().1.split_whitespace();
        TICK * after_name.skip(11).take(2).map(|ticks| ticks.parse::<u32>().unwrap()).sum()
    }

    /// A number from `/proc/PID/status`, such as `VmRSS` or `VmHWM` (KiB), or `Threads`.
    pub fn statistic(&self, name: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap();
        value.trim_end_matches("kB").trim().parse().unwrap()
    }

    pub fn descriptors(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.id())).unwrap().count()
    }

    pub fn is_running(&self) -> bool {
        self.status().is_none()
    }

    /// Waits for the process to end by itself.
    #[track_caller]
    pub fn finish(&self) -> Outcome {
        self.finish_within(PATIENCE)
    }

    #[track_caller]
    pub fn finish_within(&self, limit: Duration) -> Outcome {
        eventually_within(limit, "the process ends", || !self.is_running());
        let code = self.status().and_then(|status| status.code());
        Outcome { code, stdout: self.captured.read("stdout"), stderr: self.captured.read("stderr") }
    }

    fn status(&self) -> Option<ExitStatus> {
        self.child.lock().try_wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- output of process {}:\n{}", self.id(), self.output());
        }
        let child = self.child.get_mut();
        let _ = child.kill();
        let _ = child.wait();
    }
}
