//! `crawlgate check`

use std::path::PathBuf;

use anyhow::Result;

use crate::config::Config;
use crate::server::Certificates;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, short, value_name = "FILE")]
    config: PathBuf,
}

pub fn run(options: Options) -> Result<()> {
    let config = Config::load(&options.config)?;
    Certificates::load(&config.certificates)?;
    crate::origin::tls::connector(&config)?;
    println!("{} is valid", options.config.display());
    Ok(())
}
