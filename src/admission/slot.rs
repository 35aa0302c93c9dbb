//! A request's room at the origin.

use std::sync::Arc;

use super::Admission;
use crate::clock;
use crate::moment::Moment;
use crate::surge::{Answer, Grant, Observed};

/// Is freed when it is answered or dropped.
pub struct Slot {
    admission: Arc<Admission>,
    grant: Option<Grant>,
}

impl Slot {
    pub(super) fn new(admission: Arc<Admission>, grant: Grant) -> Self {
        Self { admission, grant: Some(grant) }
    }

    /// In observe mode, what enforcing would have done.
    pub fn observed(&self) -> Option<Observed> {
        self.grant.as_ref()?.observed()
    }

    /// The request has a body still to send.
    pub fn uploading(&mut self) {
        if let Some(grant) = &mut self.grant {
            self.admission.gate.uploading(grant);
        }
    }

    /// The request has been sent whole.
    pub fn sent(&mut self, now: Moment) {
        if let Some(grant) = &mut self.grant {
            self.admission.gate.sent(grant, now);
        }
    }

    pub fn answered(mut self, answer: Answer, now: Moment) {
        if let Some(grant) = self.grant.take() {
            self.admission.gate.finish(grant, Some(answer), now);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some(grant) = self.grant.take() {
            self.admission.gate.finish(grant, None, clock::now());
        }
    }
}
