//! Finding a site's copy, and starting the fetches that keep it fresh.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

use super::admission::{Admission, is_idle};
use super::editions::Editions;
use super::report::FetchCounts;
use super::slot::{Key, Slot, State};
use super::survey::OptOuts;
use super::{Ask, Source, fetch};
use crate::clock;
use crate::fingerprint::Fingerprint;
use crate::moment::Moment;
use crate::robots::{Answer, Edition};

/// What the copies without a reserved place may take together. Past it, the least used are dropped.
const SHARED_BYTES: u64 = 24 * 1024 * 1024;
/// Few, as a copy must fit in one.
const SHARDS: usize = 2;
/// What a copy is taken to weigh besides its edition, which also bounds their number.
const SLOT_BYTES: u64 = 4096;
/// How long a refresh waits after the budget refused it.
const PUT_OFF: Duration = Duration::from_secs(1);
const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);

/// Lives as long as the process, and is called from any thread inside a Tokio runtime.
pub struct Store(pub(super) Arc<Shared>);

/// Locks are taken in this order: `admission`, `slots`, a slot's state.
pub(super) struct Shared {
    pub slots: Cache<Key, Weighed, ByWeight>,
    pub fetches: Mutex<FetchCounts>,
    pub opt_outs: OptOuts,
    admission: Mutex<Admission>,
    editions: Editions,
    /// For each origin and host name, a copy that has been fetched, under whatever scheme and port.
    namesakes: Cache<(u64, Fingerprint), Key>,
    last_reload: AtomicU64,
    next_sweep: AtomicU64,
}

#[derive(Clone)]
pub(super) struct Weighed {
    pub slot: Arc<Slot>,
    /// Zero for a reserved place: the cache never evicts what weighs nothing.
    weight: u64,
}

#[derive(Clone)]
pub(super) struct ByWeight;

impl Weighter<Key, Weighed> for ByWeight {
    fn weight(&self, _: &Key, value: &Weighed) -> u64 {
        value.weight
    }
}

impl Default for Store {
    fn default() -> Self {
        Self::new()
    }
}

impl Store {
    pub fn new() -> Self {
        let options = OptionsBuilder::new()
            .shards(SHARDS)
            .weight_capacity(SHARED_BYTES)
            .estimated_items_capacity((SHARED_BYTES / SLOT_BYTES) as usize)
            .build()
            .expect("both capacities are set");
        Self(Arc::new(Shared {
            slots: Cache::with_options(options, ByWeight, DefaultHashBuilder::default(), DefaultLifecycle::default()),
            fetches: Mutex::default(),
            opt_outs: OptOuts::default(),
            admission: Mutex::new(Admission::new()),
            editions: Editions::new(),
            namesakes: Cache::new((SHARED_BYTES / SLOT_BYTES) as usize),
            last_reload: AtomicU64::new(0),
            next_sweep: AtomicU64::new(0),
        }))
    }

    /// The site's copy, stale or not, if it can be had without waiting. A stale one starts a refresh.
    pub fn cached(&self, ask: &Ask, now: Moment) -> Option<Arc<Edition>> {
        if ask.settings.file.is_some() {
            return Some(self.0.editions.offline(ask.settings));
        }
        let slot = self.0.slots.get(&Key::of(ask))?.slot;
        let mut state = slot.state.lock();
        (state.last_asked, state.listed) = (now, ask.listed);
        let edition = state.edition_for(ask.settings)?;
        let wants_fetch = self.0.wants_fetch(&state, now);
        drop(state);
        if wants_fetch {
            self.refresh(&slot, ask.source, now);
        }
        Some(edition)
    }

    /// The site's copy, after the first fetch if there is none yet. Past the fetch budget, a copy for
    /// the same name stands in, so that inventing ports escapes no rule; with none, it is as if the origin had not answered.
    pub async fn get(&self, ask: &Ask<'_>) -> Arc<Edition> {
        if let Some(edition) = self.cached(ask, clock::now()) {
            return edition;
        }
        let namesake = || Some(self.0.slots.get(&self.0.namesakes.get(&Key::of(ask).name())?)?.slot);
        let Some(slot) = self.slot(ask).await.or_else(namesake) else { return self.0.editions.offline(ask.settings) };
        let mut state = slot.state.lock();
        state.edition_for(ask.settings).unwrap_or_else(|| {
            // New additions hold at once, without waiting for the origin.
            state.settings = Arc::clone(ask.settings);
            let edition = self.0.editions.of(state.record.answer(), ask.settings);
            Arc::clone(state.edition.insert(edition))
        })
    }

    /// Marks every copy stale. Each serves on until its next use has fetched a new one.
    pub fn reloaded(&self) {
        self.0.last_reload.store(clock::now().as_nanos(), Relaxed);
        self.0.editions.forget_settings();
    }

    /// The site's slot once its first fetch has ended. None if the budget refuses that fetch.
    pub(super) async fn slot(&self, ask: &Ask<'_>) -> Option<Arc<Slot>> {
        let slot = self.find_or_start(ask, clock::now())?;
        slot.first_fetch().await;
        self.refresh(&slot, ask.source, clock::now());
        Some(slot)
    }

    fn find_or_start(&self, ask: &Ask, now: Moment) -> Option<Arc<Slot>> {
        let key = Key::of(ask);
        let mut admission = self.0.admission.lock();
        if let Some(found) = self.0.slots.get(&key) {
            found.slot.state.lock().last_asked = now;
            return Some(found.slot);
        }
        self.0.sweep(&mut admission, now);
        let reserved = admission.reserve(&key, ask.listed);
        if !reserved && !admission.allows_first_fetch(&key) {
            self.0.fetches.lock().over_budget += 1;
            return None;
        }
        let (slot, first) = Slot::new(key, ask, now);
        {
            let mut state = slot.state.lock();
            state.reserved = reserved;
            state.record.start(now);
        }
        self.0.slots.insert(slot.key.clone(), weigh(&slot));
        fetch::spawn(Arc::clone(&self.0), Arc::clone(&slot), Arc::clone(ask.source), Some(first));
        Some(slot)
    }

    /// Starts a fetch if one is due and the budget allows it.
    pub(super) fn refresh(&self, slot: &Arc<Slot>, source: &Arc<dyn Source>, now: Moment) {
        let mut admission = self.0.admission.lock();
        let mut state = slot.state.lock();
        if !self.0.wants_fetch(&state, now) {
            return;
        }
        state.reserved = state.reserved || admission.reserve(&slot.key, state.listed);
        if state.reserved || admission.allows_refresh() {
            state.record.start(now);
            fetch::spawn(Arc::clone(&self.0), Arc::clone(slot), Arc::clone(source), None);
        } else {
            state.record.put_off(now + PUT_OFF);
            self.0.fetches.lock().over_budget += 1;
        }
    }
}

impl Shared {
    pub(super) fn last_reload(&self) -> Moment {
        Moment::from_nanos(self.last_reload.load(Relaxed))
    }

    pub(super) fn wants_fetch(&self, state: &State, now: Moment) -> bool {
        state.record.wants_fetch(now, state.settings.ttl, self.last_reload())
    }

    /// Ends a fetch. The new edition is compiled outside the lock, so the old one serves meanwhile.
    pub(super) fn publish(&self, slot: &Arc<Slot>, answer: Answer, source: &dyn Source) {
        self.fetches.lock().count(&answer);
        let (mut record, settings) = {
            let state = slot.state.lock();
            (state.record.clone(), Arc::clone(&state.settings))
        };
        let was_sound = !record.is_failing() || record.is_new();
        record.finish(answer, clock::now());
        let edition = self.editions.of(record.answer(), &settings);
        record.share(edition.answer());
        self.opt_outs.note(&slot.key, &edition, source);
        {
            let mut state = slot.state.lock();
            if was_sound && record.is_failing() && state.reserved {
                let host = slot.key.site.authority();
                tracing::warn!(host, "the origin gave no usable robots.txt; the last good copy holds, if there is one");
            }
            (state.record, state.settings, state.edition) = (record, settings, Some(edition));
        }
        self.slots.insert(slot.key.clone(), weigh(slot));
        let name = slot.key.name();
        if slot.key.site.has_default_port()
            || !self.namesakes.get(&name).is_some_and(|key| self.slots.contains_key(&key))
        {
            self.namesakes.insert(name, slot.key.clone());
        }
    }

    /// Drops the copies that nobody asks for any more, such as those of hosts that left the config.
    fn sweep(&self, admission: &mut Admission, now: Moment) {
        if now.as_nanos() >= self.next_sweep.load(Relaxed) {
            self.next_sweep.store((now + SWEEP_INTERVAL).as_nanos(), Relaxed);
            self.slots.retain(|_, stored| !is_idle(stored.slot.state.lock().last_asked, now));
            admission.retain_seats(|key| self.slots.contains_key(key));
        }
    }
}

fn weigh(slot: &Arc<Slot>) -> Weighed {
    let state = slot.state.lock();
    let weight = if state.reserved { 0 } else { SLOT_BYTES + state.memory() as u64 };
    Weighed { slot: Arc::clone(slot), weight }
}
