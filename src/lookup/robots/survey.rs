//! SurveyBot's opt-out for a whole server.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::slot::Key;
use super::{Ask, Source, Store};
use crate::clock;
use crate::robots::{Edition, Scheme, Site};

/// One is enough; the others stand by in case it changes its file.
const HOSTS_PER_ORIGIN: usize = 8;

/// By origin, some hosts whose files ask for the opt-out.
#[derive(Default)]
pub(super) struct OptOuts(Mutex<HashMap<u64, Vec<Key>>>);

impl OptOuts {
    pub(super) fn note(&self, key: &Key, edition: &Edition, source: &dyn Source) {
        // The file for the origin's address is the other half of the opt-out, and cannot be both.
        let is_own_address = |address: String| Site::new(Scheme::Http, &address).host() == key.site.host();
        let asks = edition.opts_out_of_survey() && !source.own_address().is_some_and(is_own_address);
        let mut origins = self.0.lock();
        let hosts = origins.entry(key.origin).or_default();
        hosts.retain(|host| host != key);
        if asks && hosts.len() < HOSTS_PER_ORIGIN {
            hosts.push(key.clone());
        }
    }
}

impl Store {
    /// Whether SurveyBot is disallowed on every host of this origin. `edition` is the asked host's.
    pub async fn opted_out(&self, ask: &Ask<'_>, edition: &Edition) -> bool {
        let asks_here = edition.opts_out_of_survey();
        if asks_here && ask.settings.file.is_some() {
            // `robots.file` stands in for whatever the origin would give, for its address too.
            return true;
        }
        if !asks_here && !self.any_host_opts_out(ask) {
            return false;
        }
        let Some(address) = ask.source.own_address() else { return false };
        let by_address = Ask { scheme: Scheme::Http, authority: &address, listed: true, ..*ask };
        let Some(slot) = self.slot(&by_address).await else { return false };
        slot.state.lock().edition.as_ref().is_some_and(|edition| edition.opts_out_of_survey())
    }

    /// Also refreshes the hosts that do, so that an opt-out ends once they withdraw it.
    fn any_host_opts_out(&self, ask: &Ask) -> bool {
        let mut origins = self.0.opt_outs.0.lock();
        let Some(hosts) = origins.get_mut(&ask.source.id()) else { return false };
        hosts.retain(|key| {
            let stored = self.0.slots.get(key);
            stored.inspect(|stored| self.refresh(&stored.slot, ask.source, clock::now())).is_some()
        });
        !hosts.is_empty()
    }
}
