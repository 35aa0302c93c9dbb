//! Range lists and key sets: downloaded in the background, and kept until a better copy arrives.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use foldhash::HashMap;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::watch;

use super::download::{self, Limits};
use super::stats::Counters;
use crate::clock;
use crate::identity::RangeList;
use crate::identity::signature::KeySet;
use crate::moment::Moment;

/// The wait after a failure doubles from the first to the second.
const RETRY: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(3600));

/// A reload downloads the configuration's URLs again, but a stream of reloads must not flood their servers.
const RELOADS: Quota = Quota::per_minute(NonZeroU32::MIN).allow_burst(NonZeroU32::new(20).unwrap());

pub trait Content: Sized + Send + Sync + 'static {
    const LIMITS: Limits;
    const LIFETIME: Duration;

    fn read(bytes: &[u8], previous: Option<&Self>) -> Result<Self, String>;
}

impl Content for RangeList {
    const LIMITS: Limits = Limits { bytes: 8 << 20, redirects: 5 };
    const LIFETIME: Duration = Duration::from_secs(24 * 3600);

    fn read(bytes: &[u8], previous: Option<&Self>) -> Result<Self, String> {
        Self::parse(bytes, previous)
    }
}

impl Content for KeySet {
    const LIMITS: Limits = Limits { bytes: 64 << 10, redirects: 0 };
    const LIFETIME: Duration = Duration::from_secs(3600);

    fn read(bytes: &[u8], _: Option<&Self>) -> Result<Self, String> {
        Self::parse(bytes)
    }
}

/// By URL. The URLs come from the catalogue, never from a client.
pub struct Documents<T>(HashMap<String, Arc<Document<T>>>);

impl<T: Content> Documents<T> {
    /// Each URL comes with whether to download it at once.
    pub fn new<'a>(
        urls: impl Iterator<Item = (&'a str, bool)>,
        counters: &Arc<Counters>,
        previous: Option<&Self>,
    ) -> Self {
        let mut documents = HashMap::default();
        for (url, at_once) in urls {
            let kept = || previous.and_then(|previous| previous.get(url)).cloned();
            let document: &mut Arc<_> = documents
                .entry(url.to_owned())
                .or_insert_with(|| kept().unwrap_or_else(|| Document::new(url, counters)));
            if at_once && !document.attempts.borrow().under_way && document.reloads.check().is_ok() {
                document.start();
            }
        }
        Self(documents)
    }

    pub fn get(&self, url: &str) -> Option<&Arc<Document<T>>> {
        self.0.get(url)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Arc<Document<T>>)> {
        self.0.iter().map(|(url, document)| (url.as_str(), document))
    }

    pub fn refresh_those_in_use(&self, now: Moment) {
        self.0.values().filter(|document| document.started() > Moment::EPOCH).for_each(|d| d.refresh_if_due(now));
    }
}

pub struct Document<T> {
    url: String,
    /// The last good copy, and when it came.
    copy: ArcSwapOption<(T, Moment)>,
    /// Moments, kept apart from `attempts` so that requests read them without a lock.
    started: AtomicU64,
    due: AtomicU64,
    attempts: watch::Sender<Attempts>,
    reloads: DefaultDirectRateLimiter,
    counters: Arc<Counters>,
}

#[derive(Default)]
struct Attempts {
    under_way: bool,
    failures_in_a_row: u32,
}

impl<T: Content> Document<T> {
    fn new(url: &str, counters: &Arc<Counters>) -> Arc<Self> {
        Arc::new(Self {
            url: url.to_owned(),
            copy: ArcSwapOption::empty(),
            started: AtomicU64::new(0),
            due: AtomicU64::new(0),
            attempts: watch::Sender::default(),
            reloads: RateLimiter::direct(RELOADS),
            counters: counters.clone(),
        })
    }

    /// Shows `reader` the last good copy and when it came.
    pub fn read<R>(&self, reader: impl FnOnce(&T, Moment) -> R) -> Option<R> {
        self.copy.load().as_deref().map(|(content, fetched)| reader(content, *fetched))
    }

    pub fn refresh_if_due(self: &Arc<Self>, now: Moment) {
        if now.as_nanos() >= self.due.load(Relaxed) {
            self.start();
        }
    }

    pub fn refresh_if_older(self: &Arc<Self>, age: Duration, now: Moment) {
        if now.since(self.started()) >= age {
            self.start();
        }
    }

    /// Whether the very first download is under way, and began less than `patience` ago.
    pub fn is_first_download_young(&self, patience: Duration, now: Moment) -> bool {
        now.since(self.started()) < patience && self.copy.load().is_none() && {
            let attempts = self.attempts.borrow();
            attempts.under_way && attempts.failures_in_a_row == 0
        }
    }

    /// Waits for the download under way until it is `patience` old, so a server that hangs delays few requests.
    pub async fn download_under_way(&self, patience: Duration) {
        let mut attempts = self.attempts.subscribe();
        let deadline = clock::deadline(self.started() + patience);
        let _ = tokio::time::timeout_at(deadline, attempts.wait_for(|attempts| !attempts.under_way)).await;
    }

    fn started(&self) -> Moment {
        Moment::from_nanos(self.started.load(Relaxed))
    }

    fn start(self: &Arc<Self>) {
        let is_ours = self.attempts.send_if_modified(|attempts| {
            let was_idle = !std::mem::replace(&mut attempts.under_way, true);
            if was_idle {
                self.started.store(clock::now().as_nanos(), Relaxed);
                self.due.store(Moment::NEVER.as_nanos(), Relaxed);
            }
            was_idle
        });
        if !is_ours {
            return;
        }
        // Not Tokio's blocking pool, for which a runtime waits when it shuts down.
        let document = self.clone();
        let thread = thread::Builder::new().name("download".into()).spawn(move || document.finish(document.download()));
        if let Err(error) = thread {
            self.finish(Err(error.to_string()));
        }
    }

    fn download(&self) -> Result<T, String> {
        let bytes = download::get(&self.url, &T::LIMITS)?;
        T::read(&bytes, self.copy.load().as_deref().map(|(content, _)| content))
    }

    fn finish(&self, result: Result<T, String>) {
        let now = clock::now();
        let failed = result.is_err();
        match result {
            Ok(content) => {
                self.copy.store(Some(Arc::new((content, now))));
                self.counters.downloads_ok.add_one();
            }
            Err(cause) => {
                let outcome =
                    if self.copy.load().is_some() { "the last good copy stays" } else { "it will be retried" };
                tracing::warn!("cannot use {}: {cause}; {outcome}", download::shown(&self.url));
                self.counters.downloads_failed.add_one();
            }
        }
        self.attempts.send_modify(|attempts| {
            let retry = RETRY.0.saturating_mul(2u32.saturating_pow(attempts.failures_in_a_row)).min(RETRY.1);
            self.due.store((now + if failed { retry } else { T::LIFETIME }).as_nanos(), Relaxed);
            let failures_in_a_row = if failed { attempts.failures_in_a_row.saturating_add(1) } else { 0 };
            *attempts = Attempts { under_way: false, failures_in_a_row };
        });
    }
}
