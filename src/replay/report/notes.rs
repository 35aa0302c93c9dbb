//! What the figures leave out, and how to fill it in.

use super::figures::{counted, printable, share};
use crate::replay::summary::{Summary, Unreadable};

impl Unreadable {
    pub fn quote(&self) -> String {
        printable(&self.text)
    }
}

pub fn notes(summary: &Summary) -> Vec<String> {
    let Summary { total, gaps, basis, .. } = summary;
    let mut notes = Vec::new();
    if let Some(first) = &summary.first_unreadable {
        let (lines, file) = (counted(summary.unreadable, "line"), printable(&first.file));
        notes.push(format!("{lines} could not be read. The first is line {} of {file}: {}", first.line, first.quote()));
    }
    for file in summary.damaged.iter().map(|file| printable(file)) {
        notes.push(format!("{file} is cut short or damaged. Its lines up to that point are counted."));
    }
    let mut note = |requests: u64, text: &str| {
        if requests > 0 {
            notes.push(format!("{} ({}) {text}", counted(requests, "request"), share(requests, total.cost.requests)));
        }
    };
    note(gaps.no_user_agent, "had no User-Agent field, and counted as tools. Crawlers show only if it is logged.");
    note(
        gaps.address_in_doubt,
        "came from a private address or a proxy's, which cannot be verified or seen as a swarm. \
         Log X-Forwarded-For, and name the proxy in trusted_proxies.",
    );
    note(gaps.no_site, "asked for a host that the config does not serve, and counted as passed.");
    note(gaps.no_path, "asked for no path, and counted as passed.");
    if let Some(site) = &basis.guessed_site {
        note(gaps.no_host, &format!("named no host, and went to the site `{site}`. Choose another with --host."));
    }
    note(gaps.no_origin_time, "had no response time, so pauses are taken at their shortest. Log it for truer figures.");
    note(
        total.too_close_to_call,
        "counted as passed, but might have been held for under a second: the log gives only whole seconds.",
    );
    note(gaps.unchecked_claims, "made claims that could not be checked, as DNS or a download failed or took too long.");
    if summary.crawlers.is_empty() {
        return notes;
    }
    if !basis.has_robots {
        notes.push("The site's robots.txt was not applied. Give it with --robots FILE to see who breaks it.".into());
    }
    if !basis.verified {
        notes.push(
            "No claim was checked, so impostors count as the crawler that they name, and real search engines get \
             a slower pace than they would. Check them with --verify."
                .into(),
        );
    }
    notes
        .push("A replay cannot show how crawlers would react. Many slow down when held, and are never refused.".into());
    notes
}
