//! Asking the origin, in the background.

use std::sync::Arc;
use std::time::Duration;

use super::Source;
use super::slot::{FirstFetch, Slot};
use super::store::Shared;
use crate::clock;
use crate::robots::{Answer, Content, FETCH_LIMIT, Hop, MAX_HOPS, Site};

/// A failed fetch is retried unasked for this long after the last request for its site.
const KEEP_RETRYING: Duration = Duration::from_secs(60);

/// Runs a fetch that the slot's record has been told of. It is a task of its own, so it outlives its asker.
pub(super) fn spawn(shared: Arc<Shared>, slot: Arc<Slot>, source: Arc<dyn Source>, mut first: Option<FirstFetch>) {
    tokio::spawn(async move {
        loop {
            let answer = follow(&*source, &slot.key.site).await;
            let publish = {
                let (shared, slot, source) = (Arc::clone(&shared), Arc::clone(&slot), Arc::clone(&source));
                move || shared.publish(&slot, answer, &*source)
            };
            // Compiling a large file takes milliseconds that visitors on this thread should not wait.
            let published = tokio::task::spawn_blocking(publish).await;
            drop(first.take());
            if published.is_err() || !start_retry(&shared, &slot).await {
                return;
            }
        }
    });
}

/// Follows redirects to other robots.txt files, asking only `source`.
async fn follow(source: &dyn Source, site: &Site) -> Answer {
    let mut redirect = None;
    let mut asked = Vec::new();
    let mut next = Some(site.clone());
    while let Some(site) = next.filter(|site| asked.len() <= MAX_HOPS && !asked.contains(site)) {
        match Hop::read(&site, source.fetch(site.scheme(), site.authority(), FETCH_LIMIT).await) {
            Hop::Last(content) => return Answer { redirect, content },
            Hop::Redirect(this, target) => {
                redirect.get_or_insert(this);
                next = target;
            }
        }
        asked.push(site);
    }
    Answer { redirect, content: Content::Elsewhere }
}

/// After a failure, waits until the next try is due. False if there is to be none, or a request started it.
async fn start_retry(shared: &Shared, slot: &Slot) -> bool {
    let due = {
        let state = slot.state.lock();
        if !state.record.is_failing() || !state.reserved {
            return false;
        }
        // A tiny `ttl` must not make this a busy loop.
        state.record.expires(state.settings.ttl.max(Duration::from_secs(1)))
    };
    tokio::time::sleep_until(clock::deadline(due)).await;
    let now = clock::now().max(due);
    let mut state = slot.state.lock();
    let starts = now.since(state.last_asked) < KEEP_RETRYING && shared.wants_fetch(&state, now);
    if starts {
        state.record.start(now);
    }
    starts
}
