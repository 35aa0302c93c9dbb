//! One site's copy.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::Ask;
use crate::fingerprint::Fingerprint;
use crate::moment::Moment;
use crate::robots::{Edition, Record, Settings, Site};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub origin: u64,
    pub site: Site,
}

impl Key {
    pub(super) fn of(ask: &Ask) -> Self {
        Self { origin: ask.source.id(), site: Site::new(ask.scheme, ask.authority) }
    }

    pub(super) fn name(&self) -> (u64, Fingerprint) {
        (self.origin, Fingerprint::of(self.site.host()))
    }
}

pub(super) struct Slot {
    pub key: Key,
    pub state: Mutex<State>,
    /// Closes when the first fetch ends, however it ends.
    first_fetch: watch::Receiver<()>,
}

pub(super) struct State {
    pub record: Record,
    /// The record's answer with the additions of `settings`. None until the first fetch ends.
    pub edition: Option<Arc<Edition>>,
    pub settings: Arc<Settings>,
    pub listed: bool,
    /// Never evicted, and outside the fetch budget.
    pub reserved: bool,
    pub last_asked: Moment,
}

/// Held by the first fetch. Dropping it wakes those who wait.
pub(super) type FirstFetch = watch::Sender<()>;

impl Slot {
    pub(super) fn new(key: Key, ask: &Ask, now: Moment) -> (Arc<Self>, FirstFetch) {
        let (sender, first_fetch) = watch::channel(());
        let state = State {
            record: Record::default(),
            edition: None,
            settings: Arc::clone(ask.settings),
            listed: ask.listed,
            reserved: false,
            last_asked: now,
        };
        (Arc::new(Self { key, state: Mutex::new(state), first_fetch }), sender)
    }

    pub(super) async fn first_fetch(&self) {
        let mut receiver = self.first_fetch.clone();
        while receiver.changed().await.is_ok() {}
    }
}

impl State {
    /// The edition, unless a reload has changed what is added to it.
    pub(super) fn edition_for(&mut self, settings: &Arc<Settings>) -> Option<Arc<Edition>> {
        if !Arc::ptr_eq(&self.settings, settings) {
            if self.settings != *settings {
                return None;
            }
            self.settings = Arc::clone(settings);
        }
        self.edition.clone()
    }

    /// Counts an edition in full, even if other sites share it.
    pub(super) fn memory(&self) -> usize {
        self.edition.as_ref().map_or(0, |edition| edition.memory())
    }
}
