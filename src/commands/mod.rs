//! The command line.

mod check;
mod crawlers;
pub mod demo;
mod explain;
mod output;
mod replay;
mod run;

use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::config::{Config, file};
use crate::identity::Catalogue;

/// A reverse proxy that makes crawler politeness binding, and keeps people served during scraper floods.
#[derive(Parser)]
#[command(name = "crawlgate", version)]
pub enum Command {
    /// Serve. SIGHUP reloads the config; SIGTERM drains and exits.
    Run(run::Options),
    /// Watch the proxy guard a built-in slow site from crawlers and a swarm, all on loopback.
    Demo(demo::Options),
    /// Validate a config without serving, and point out unwise settings.
    Check(check::Options),
    /// Say what would happen to one request, and why.
    Explain(explain::Options),
    /// Report on access logs: who costs what, and what would have been held, refused or blocked.
    Replay(replay::Options),
    /// List the crawlers that are known by name.
    Crawlers {
        /// Include the crawlers that this config adds or changes.
        #[arg(long, short, value_name = "FILE")]
        config: Option<PathBuf>,
        /// Print JSON.
        #[arg(long)]
        json: bool,
    },
    /// Print the config's JSON schema, for editors.
    Schema,
    /// Print completions for a shell.
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Run(options) => run::run(options),
            Self::Demo(options) => demo::run(options),
            Self::Check(options) => check::run(options),
            Self::Explain(options) => explain::run(options),
            Self::Replay(options) => replay::run(options),
            Self::Crawlers { config: Some(path), json } => crawlers::print(&Config::load(&path)?.catalogue, json),
            Self::Crawlers { config: None, json } => {
                let built_in =
                    Catalogue::new(&[], &|_| Ok(Vec::new())).map_err(|error| anyhow::anyhow!(error.message))?;
                crawlers::print(&built_in, json)
            }
            Self::Schema => output::print(&format!("{:#}\n", schemars::schema_for!(file::File).as_value())),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "crawlgate", &mut script);
                output::print(&String::from_utf8(script)?)
            }
        }
    }
}
