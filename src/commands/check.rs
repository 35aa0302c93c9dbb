//! `crawlgate check`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::output::print;
use crate::config::advice::advise;
use crate::config::{Config, Problem};
use crate::server::Certificates;

#[derive(clap::Args)]
pub struct Options {
    /// The YAML config.
    #[arg(long, short, value_name = "FILE")]
    config: PathBuf,
    /// Also fail if there is any advice.
    #[arg(long)]
    strict: bool,
}

pub fn run(options: Options) -> Result<()> {
    let config = Config::load(&options.config)?;
    Certificates::load(&config.certificates)?;
    crate::origin::tls::connector(&config)?;
    let (path, advice) = (options.config.display(), advise(&config));
    let line = |Problem { line, message }: &Problem| {
        format!("{path}{}: advice: {message}\n", line.map(|line| format!(":{line}")).unwrap_or_default())
    };
    print(&(advice.iter().map(line).collect::<String>() + &format!("{path} is valid\n")))?;
    ensure!(!options.strict || advice.is_empty(), "--strict accepts no config that gets advice");
    Ok(())
}
