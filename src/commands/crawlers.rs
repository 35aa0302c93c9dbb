//! `crawlgate crawlers`: lists the catalogue.

use serde_json::{Value, json};

use crate::identity::{Catalogue, Crawler, Domain};
use crate::lookup::verify::shown;

pub fn print(catalogue: &Catalogue, json: bool) -> anyhow::Result<()> {
    let mut crawlers: Vec<&Crawler> = catalogue.crawlers().map(|crawler| &**crawler).collect();
    crawlers.sort_by_cached_key(|crawler| (crawler.category, crawler.name.to_ascii_lowercase()));
    let text =
        if json { format!("{:#}\n", Value::from_iter(crawlers.into_iter().map(describe))) } else { table(&crawlers) };
    super::output::print(&text)
}

fn describe(crawler: &Crawler) -> Value {
    let proofs = &crawler.proofs;
    let names = |domains: &[Domain]| Vec::from_iter(domains.iter().map(Domain::to_string));
    json!({
        "name": crawler.name,
        "operator": crawler.operator,
        "category": crawler.category,
        "user_agent": crawler.user_agents,
        "robots_tokens": crawler.robots_tokens,
        "verified_by": methods(crawler),
        "dns": names(&proofs.dns),
        "dns_observed": names(&proofs.dns_observed),
        "range_lists": Vec::from_iter(proofs.lists.iter().map(|list| shown(&list.url))),
        "key_directory": proofs.directory.as_ref().map(|directory| shown(directory.url())),
        "ignores_wildcard": crawler.ignores_wildcard,
        "self_hosted": crawler.self_hosted,
        "paces_itself": crawler.paces_itself,
    })
}

fn methods(crawler: &Crawler) -> Vec<&'static str> {
    let proofs = &crawler.proofs;
    let methods = [
        ("dns", proofs.domains().next().is_some()),
        ("ranges", !proofs.fixed.is_empty() || !proofs.lists.is_empty()),
        ("signature", proofs.directory.is_some()),
    ];
    methods.into_iter().filter_map(|(method, offered)| offered.then_some(method)).collect()
}

fn table(crawlers: &[&Crawler]) -> String {
    let row = |crawler: &&Crawler| {
        [
            crawler.name.clone(),
            crawler.category.as_str().to_owned(),
            crawler.operator.clone().unwrap_or_default(),
            methods(crawler).join(", "),
            crawler.robots_tokens.join(" > "),
        ]
    };
    let heading = ["NAME", "CATEGORY", "OPERATOR", "VERIFIED BY", "ROBOTS.TXT GROUPS"].map(String::from);
    let rows: Vec<_> = std::iter::once(heading).chain(crawlers.iter().map(row)).collect();
    let widths: [usize; 5] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; 5]| {
        let pad = |(cell, width): (&String, usize)| format!("{:width$}  ", if cell.is_empty() { "-" } else { cell });
        row.iter().zip(widths).map(pad).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
