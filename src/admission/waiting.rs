//! A request's wait for room.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use super::shed::Notice;
use super::{Admission, Shed, Slot};
use crate::clock;
use crate::surge::{Gate, Place};

/// Gives up its place when it is dropped.
pub struct Waiting {
    admission: Arc<Admission>,
    place: Option<Place>,
    notice: Notice,
}

impl Waiting {
    pub(super) fn new(admission: Arc<Admission>, place: Place, notice: Notice) -> Self {
        Self { admission, place: Some(place), notice }
    }

    pub async fn turn(mut self) -> Result<Slot, Shed> {
        let outcome = loop {
            let poll = poll_fn(|context| match &self.place {
                Some(place) => self.admission.gate.poll(place, context.waker(), clock::now()),
                None => Poll::Pending,
            });
            if let Ok(outcome) = tokio::time::timeout(Gate::POLL_EVERY, poll).await {
                break outcome;
            }
        };
        self.place = None;
        match outcome {
            Ok(grant) => Ok(Slot::new(self.admission.clone(), grant)),
            Err(refusal) => Err(self.notice.shed(refusal, clock::now())),
        }
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some(place) = self.place.take() {
            self.admission.gate.give_up(place, clock::now());
        }
    }
}
