//! From the file's model to the settings in force, with every problem found on the way.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashSet;

use super::file::{self, File, LogTarget};
use super::value::At;
use super::{Address, CertificateFiles, Config, Listener, OriginUrl, Problem, read_limited, rules};
use crate::identity::{Catalogue, Category, Class};
use crate::pacing::Pace;
use crate::policy::{RuleSet, Site, Sites};
use crate::robots;

#[derive(Default)]
pub(super) struct Problems(Vec<Problem>);

impl Problems {
    pub fn at(&mut self, line: u64, message: impl Into<String>) {
        self.0.push(Problem { line: Some(line).filter(|&line| line > 0), message: message.into() });
    }
}

pub(super) fn compile(file: File, text: &str, folder: &Path) -> Result<Config, Vec<Problem>> {
    let read = |name: &str| read_limited(&folder.join(name)).map_err(|error| error.to_string());
    let catalogue = Catalogue::new(&file.crawlers.value, &read).map_err(|error| {
        let name = file.crawlers.value.get(error.entry).map_or("", |entry| &entry.name);
        let mut from_list = (1..).zip(text.lines()).skip_while(|(line, _)| *line < file.crawlers.line);
        let line = from_list.find(|(_, written)| written.contains(name)).map_or(file.crawlers.line, |(line, _)| line);
        vec![Problem { line: Some(line), message: format!("crawler `{name}`: {}", error.message) }]
    })?;
    let mut compiler = Compiler { file: &file, folder, catalogue: &catalogue, problems: Problems::default() };
    let listeners = compiler.listeners();
    let (sites, origins) = compiler.sites();
    let Problems(problems) = compiler.problems;
    if !problems.is_empty() {
        return Err(problems);
    }
    let admin = file.admin.as_ref().map_or(Some(Address::Tcp(([127, 0, 0, 1], 9810).into())), |it| it.0.clone());
    let files = |it: &file::Certificate| CertificateFiles { cert: folder.join(&it.cert), key: folder.join(&it.key) };
    let forwarded_for = http::HeaderName::from_static("x-forwarded-for");
    Ok(Config {
        listeners,
        admin: admin.map(|address| address.within(folder)),
        sites,
        origins,
        origin_timeout: file.origin_timeout.map_or(Duration::from_secs(60), |it| it.0),
        origin_ca: file.origin_ca.as_ref().map(|path| folder.join(path)),
        certificates: file.certificates.iter().map(files).collect(),
        trusted_proxies: file.trusted_proxies.iter().flat_map(|range| range.networks()).collect(),
        client_ip_header: file.client_ip_header.clone().map_or(forwarded_for, |it| it.0),
        access_log: match &file.access_log {
            LogTarget::File(path) => LogTarget::File(folder.join(path)),
            other => other.clone(),
        },
        catalogue: Arc::new(catalogue),
        file,
    })
}

struct Compiler<'a> {
    file: &'a File,
    folder: &'a Path,
    catalogue: &'a Catalogue,
    problems: Problems,
}

/// The top level's settings, which sites start from.
struct Defaults {
    pace: Pace,
    robots: Arc<robots::Settings>,
    rules: Option<Arc<RuleSet>>,
}

impl Compiler<'_> {
    fn listeners(&mut self) -> Vec<Listener> {
        let Some(At { value: listeners, line }) = &self.file.listen else {
            return vec![Address::Tcp(([0, 0, 0, 0], 8080).into()).into()];
        };
        if listeners.is_empty() {
            self.problems.at(*line, "`listen` is empty; write an address like 0.0.0.0:8080");
        }
        for (index, Listener { address, tls, proxy_protocol }) in listeners.iter().enumerate() {
            let any_port = matches!(address, Address::Tcp(address) if address.port() == 0);
            if !any_port && listeners[..index].iter().any(|earlier| earlier.address == *address) {
                self.problems.at(*line, format!("{address} is there twice; keep one"));
            }
            if *tls && self.file.certificates.is_empty() {
                self.problems.at(*line, format!("{address} has `tls`; add `certificates: [{{cert: ..., key: ...}}]`"));
            }
            if *proxy_protocol && self.file.trusted_proxies.is_empty() && matches!(address, Address::Tcp(_)) {
                self.problems
                    .at(*line, format!("{address} has `proxy_protocol`; name its senders in `trusted_proxies`"));
            }
        }
        listeners.iter().map(|it| Listener { address: it.address.within(self.folder), ..it.clone() }).collect()
    }

    fn sites(&mut self) -> (Sites, Vec<OriginUrl>) {
        let file = self.file;
        let no_additions =
            robots::Settings { ttl: Duration::from_secs(3600), file: None, disallow: vec![], sitemaps: vec![] };
        let pace = self.pace(&file.pacing, Pace::default());
        let defaults = Defaults {
            pace,
            robots: self.robots(&file.robots, &Arc::new(no_additions)),
            rules: rules::compile(&file.rules, "", pace, &mut self.problems),
        };
        if file.origin.is_none() && file.sites.is_empty() {
            self.problems.at(0, "`origin` is missing; add a line like `origin: http://127.0.0.1:3000`");
        }
        for site in file.sites.iter().filter(|site| site.hosts.value.is_empty()) {
            self.problems.at(site.hosts.line, "`hosts` is empty; write a name like example.org");
        }
        let (mut sites, mut origins, mut seen) = (Sites::default(), Vec::new(), HashSet::default());
        let other_hosts = file.origin.as_ref().map(|_| file::Site::default());
        for written in other_hosts.iter().chain(file.sites.iter()) {
            let At { value: hosts, line } = &written.hosts;
            let Some(origin) = written.origin.as_ref().or(file.origin.as_ref()).map(|url| url.within(self.folder))
            else {
                self.problems.at(*line, "this site has no `origin`; give it one, or set one at the top level");
                continue;
            };
            let site = self.site(written, &origin, &defaults);
            if seen.insert(site.origin) {
                origins.push(origin);
            }
            if let Err(host) = sites.add(site, hosts.iter().map(|host| host.0.as_str())) {
                self.problems.at(*line, format!("`{host}` is already under another site; keep it in one"));
            }
        }
        (sites, origins)
    }

    fn site(&mut self, site: &file::Site, origin: &OriginUrl, defaults: &Defaults) -> Site {
        let label = site.hosts.value.first().map_or("default", |host| &host.0);
        let pace = self.pace(&site.pacing, defaults.pace);
        let own_rules = rules::compile(&site.rules, label, pace, &mut self.problems);
        Site {
            label: label.into(),
            origin: origin.id(),
            mode: site.mode.unwrap_or(self.file.mode).0,
            pace,
            robots: self.robots(&site.robots, &defaults.robots),
            surge: site.surge.enabled.or(self.file.surge.enabled).unwrap_or(true),
            pass_secret: site.surge.secret.as_ref().or(self.file.surge.secret.as_ref()).cloned(),
            rules: own_rules.into_iter().chain(defaults.rules.clone()).collect(),
        }
    }

    fn pace(&mut self, pacing: &file::Pacing, inherited: Pace) -> Pace {
        rules::pace_changes(pacing, inherited, &mut self.problems).applied_to(inherited)
    }

    fn robots(&mut self, robots: &file::Robots, inherited: &Arc<robots::Settings>) -> Arc<robots::Settings> {
        if let file::Robots { ttl: None, file: None, disallow: None, sitemaps: None } = robots {
            return inherited.clone();
        }
        let file = robots.file.as_ref().and_then(|At { value: name, line }| {
            let path = self.folder.join(name);
            let report = |error| self.problems.at(*line, format!("cannot read {}: {error}", path.display()));
            let refuse_page = |file: Bytes| match robots::is_html(&file) {
                true => Err(std::io::Error::other("it is an HTML page, not a robots.txt")),
                false => Ok(file),
            };
            read_limited(&path).map(Bytes::from).and_then(refuse_page).map_err(report).ok()
        });
        let disallow = robots.disallow.as_ref().map(|At { value: words, line }| {
            let (mut tokens, mut seen) = (Vec::new(), HashSet::default());
            for word in words.iter() {
                tokens.extend(
                    self.tokens(&word.0).map_err(|message| self.problems.at(*line, message)).unwrap_or_default(),
                );
            }
            tokens.retain(|token| seen.insert(token.to_ascii_lowercase()));
            tokens
        });
        let sitemaps = robots.sitemaps.as_ref().map(|urls| urls.iter().map(|url| url.0.clone()).collect());
        Arc::new(robots::Settings {
            ttl: robots.ttl.map_or(inherited.ttl, |it| it.0),
            file: file.or_else(|| inherited.file.clone()),
            disallow: disallow.unwrap_or_else(|| inherited.disallow.clone()),
            sitemaps: sitemaps.unwrap_or_else(|| inherited.sitemaps.clone()),
        })
    }

    /// The robots.txt names that shut out a category or a crawler. Only each crawler's first is
    /// taken, as its fallbacks belong to others.
    fn tokens(&self, word: &str) -> Result<Vec<String>, String> {
        let own_token = |crawler: &Arc<crate::identity::Crawler>| crawler.robots_tokens.first().cloned();
        if let Some(category) = Category::ALL.into_iter().find(|it| it.as_str().eq_ignore_ascii_case(word)) {
            if matches!(category.class(), Class::Browser | Class::Tool) {
                return Err(format!("robots.txt does not bind `{word}`; use a rule with `action: block`"));
            }
            return Ok(self.catalogue.crawlers().filter(|it| it.category == category).filter_map(own_token).collect());
        }
        if let Some(crawler) = self.catalogue.named(word) {
            let unbound = || format!("`{word}` does not read robots.txt; use a rule with `action: block`");
            let token = own_token(crawler).ok_or_else(unbound)?;
            let mut readers = self.catalogue.crawlers().filter(|it| it.robots_tokens.contains(&token));
            if !token.eq_ignore_ascii_case(word) && readers.any(|it| it.name != crawler.name) {
                return Err(format!(
                    "`{word}` shares the robots.txt name `{token}` with other crawlers; \
                     write that to shut out all of them, or use a rule with `action: block`"
                ));
            }
            return Ok(vec![token]);
        }
        // Any other word is an unlisted bot's name, unless it is a slip that would silently shut out nobody.
        let is_slip = |name: &&str| strsim::damerau_levenshtein(name, &word.to_lowercase()) <= name.len() / 5;
        if let Some(category) = Category::ALL.map(Category::as_str).into_iter().find(is_slip) {
            return Err(format!("`{word}` is no category; did you mean `{category}`?"));
        }
        if word.contains(|it: char| !(it.is_ascii_alphanumeric() || " -_.".contains(it))) {
            return Err(format!("`{word}` is no category or crawler name; `crawlgate crawlers` lists them"));
        }
        Ok(vec![word.into()])
    }
}
