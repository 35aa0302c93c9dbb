//! `crawlgate explain`

mod explanation;
mod text;

use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use http::{Method, Uri};

use self::explanation::Explanation;
use super::output::print;
use crate::config::Config;
use crate::identity::{Agent, Client, Trust};
use crate::node::Node;
use crate::policy::{Facts, Reason};
use crate::robots::Scheme;

#[derive(clap::Args)]
pub struct Options {
    /// The YAML config.
    #[arg(long, short, value_name = "FILE", required_unless_present = "origin", conflicts_with = "origin")]
    config: Option<PathBuf>,
    /// Use the default settings in front of this origin, in place of a config.
    #[arg(long, value_name = "URL")]
    origin: Option<String>,
    /// The request's User-Agent.
    #[arg(long, value_name = "UA", allow_hyphen_values = true)]
    agent: String,
    /// The client's own address.
    #[arg(long)]
    ip: IpAddr,
    /// The request's method.
    #[arg(long, default_value = "GET", value_parser = |text: &str| text.to_uppercase().parse::<Method>())]
    method: Method,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    /// Like https://example.org/page, or only the path.
    url: String,
}

pub fn run(options: Options) -> Result<()> {
    let mut config = match &options.config {
        Some(path) => Config::load(path)?,
        None => Config::for_origin(options.origin.as_deref().unwrap_or_default(), None)?,
    };
    // A question must leave no trace in the running nodes' budgets.
    config.file.cluster = None;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let explanation = runtime.block_on(async { explain(&Node::new(config, 0)?, &options).await })?;
    runtime.shutdown_background();
    print(&if options.json { serde_json::to_string_pretty(&explanation)? + "\n" } else { explanation.text() })
}

async fn explain(node: &Node, options: &Options) -> Result<Explanation> {
    let (scheme, authority, target) = split_url(&options.url)?;
    let setup = node.setup();
    let no_site = || format!("no site in the config serves the host `{authority}`, so the request would get 421");
    let destination = setup.destination(scheme, authority).with_context(no_site)?;
    let (client, user_agent) = (Client::at(options.ip), options.agent.as_bytes());
    let only_reads = matches!(options.method, Method::GET | Method::HEAD);
    let agent = setup.config.catalogue.identify(user_agent, !only_reads);
    if let Agent::Listed(crawler) = &agent {
        // A proxy that has been up for a while has these lists.
        setup.verifier.warm(crawler).await;
    }
    let finding = setup.verify(&agent, &client).await;
    let trust = finding.map(|finding| finding.trust).or(agent.name().map(|_| Trust::Unverified));
    let facts =
        Facts { client: &client, agent: &agent, trust, user_agent, host: destination.host, target: target.as_bytes() };
    let mut explanation = Explanation::of(&facts, destination.site);
    explanation.evidence = finding.map(|finding| finding.evidence.to_string());
    if only_reads && crate::robots::is_robots_txt(target.as_bytes()) {
        explanation.reason = Reason::RobotsTxt;
    } else {
        explanation.add(&node.assess(&destination, &facts).await);
    }
    Ok(explanation)
}

/// The scheme, the authority and the target. It takes what people paste, which may have raw spaces and accents.
fn split_url(url: &str) -> Result<(Scheme, &str, String)> {
    let (scheme, rest) = match url.trim().split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])) {
        None => (Scheme::Http, url.trim()),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("http") => (Scheme::Http, rest),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => (Scheme::Https, rest),
        Some(_) => bail!("`{url}` is no web URL; write one like https://example.org/page"),
    };
    let rest = rest.split('#').next().unwrap_or_default();
    let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    if !authority.is_empty() && (authority.contains('@') || authority.parse::<Uri>().is_err()) {
        bail!("`{authority}` is no host; write a URL like https://example.org/page");
    }
    Ok((scheme, authority, format!("/{}", target.strip_prefix('/').unwrap_or(target))))
}
