//! What the policy does to a person, and to each verified search engine, asking for a site's front page.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

use foldhash::HashMap;

use super::Advice;
use crate::config::Config;
use crate::fingerprint::Fingerprint;
use crate::identity::{Agent, Category, Client, Trust};
use crate::policy::{Course, Facts, Reason};

pub const BROWSER: &str =
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0 Safari/537.36";
/// Public, and in nobody's list.
const ANYONE: Ipv4Addr = Ipv4Addr::new(198, 18, 201, 77);
const NAMES_SHOWN: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    Blocked,
    Disallowed,
    Slowed,
}

pub fn review(config: &Config, advice: &mut Advice) {
    let engines = config.catalogue.crawlers().filter(|crawler| crawler.category == Category::Search);
    let engines = engines.filter_map(|it| Some((Agent::Listed(it.clone()), it.user_agents.first()?.as_str())));
    let clients: Vec<_> = engines.chain([(Agent::Browser, BROWSER)]).collect();
    let (client, mut files) = (Client::at(ANYONE.into()), HashMap::default());
    let mut harmed = BTreeMap::<_, Vec<&str>>::new();
    for site in config.sites.all() {
        let robots = files.entry(Arc::as_ptr(&site.robots)).or_insert_with(|| site.robots.offline());
        for (agent, user_agent) in &clients {
            let (trust, user_agent) = (agent.name().map(|_| Trust::Verified), user_agent.as_bytes());
            let facts = Facts { client: &client, agent, trust, user_agent, host: Fingerprint::of(""), target: b"/" };
            let screening = site.screen(&facts);
            let paces_itself = matches!(agent, Agent::Listed(crawler) if crawler.paces_itself);
            let harm = match screening.decide(&facts, Some(robots)).course {
                Course::Block(Reason::Disallowed) => (None, Harm::Disallowed),
                Course::Block(_) => (screening.deciding_rule().map(|rule| rule.line), Harm::Blocked),
                Course::Pace(plan) if paces_itself && plan.crawl_delay > plan.pace.max_wait => {
                    (screening.rules.iter().find(|rule| rule.crawl_delay.is_some()).map(|rule| rule.line), Harm::Slowed)
                }
                _ => continue,
            };
            let (names, name) = (harmed.entry(harm).or_default(), agent.name().unwrap_or("people's browsers"));
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    for ((line, harm), names) in harmed {
        let more = names.len().saturating_sub(NAMES_SHOWN);
        let shown = names[..names.len() - more].join(", ");
        let who = if more == 0 { shown } else { format!("{shown} and {more} more") };
        let loss = "a search engine that is turned away drops the site from its results";
        let message = match harm {
            Harm::Blocked if names == ["people's browsers"] => format!("this rule blocks {who} from the front page"),
            Harm::Blocked => format!("this rule blocks {who}; {loss}"),
            Harm::Disallowed => format!("`robots` disallows the front page for {who}; {loss}"),
            Harm::Slowed => format!("a crawl delay above `max_wait` gives 429 to {who}, who do not read it; {loss}"),
        };
        advice.at(line, message);
    }
}
