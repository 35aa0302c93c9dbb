//! Compiles each distinct file once, as most origins give the same one for every Host.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use quick_cache::sync::Cache;

use crate::robots::{Answer, Edition, Settings};

/// More than any config has sites.
const OFFLINE_EDITIONS: usize = 1 << 16;

pub(super) struct Editions {
    /// By a keyed hash of answer and additions. The key is secret, so nobody can aim for a collision.
    in_use: Mutex<HashMap<u64, Weak<Edition>>>,
    hasher: std::hash::RandomState,
    /// By the settings' address, which holding them keeps from being reused.
    offline: Cache<usize, (Arc<Settings>, Arc<Edition>)>,
}

impl Editions {
    pub(super) fn new() -> Self {
        Self { in_use: Mutex::default(), hasher: std::hash::RandomState::new(), offline: Cache::new(OFFLINE_EDITIONS) }
    }

    pub(super) fn of(&self, answer: &Answer, settings: &Settings) -> Arc<Edition> {
        let hash = self.hasher.hash_one((answer, &settings.disallow, &settings.sitemaps));
        if let Some(edition) = self.in_use.lock().get(&hash).and_then(Weak::upgrade) {
            return edition;
        }
        let edition = Arc::new(Edition::new(answer, settings));
        let mut in_use = self.in_use.lock();
        if in_use.len() == in_use.capacity() {
            in_use.retain(|_, edition| edition.strong_count() > 0);
        }
        in_use.insert(hash, Arc::downgrade(&edition));
        edition
    }

    /// What holds where the origin is not asked.
    pub(super) fn offline(&self, settings: &Arc<Settings>) -> Arc<Edition> {
        let address = Arc::as_ptr(settings).addr();
        if let Some((_, edition)) = self.offline.get(&address) {
            return edition;
        }
        let edition = self.of(&settings.offline_answer(), settings);
        self.offline.insert(address, (Arc::clone(settings), Arc::clone(&edition)));
        edition
    }

    pub(super) fn forget_settings(&self) {
        self.offline.clear();
    }
}
