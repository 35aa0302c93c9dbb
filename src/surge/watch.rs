//! While the origin is calm: tells a flood from a rush, a short peak, a stall or a slower release.

use super::pulse::Pulse;
use super::tally::Tally;

/// Requests that may always be in flight beyond what the origin has been seen to take.
const SLACK: f64 = 6.0;
/// Demand up to this many times the best work rate seen is no surge.
const MARGIN: f64 = 1.3;
/// A surplus of this many requests is more than chance brings to an origin that is 85% busy.
const FLOOD: f64 = 32.0;
/// Seconds of work for the whole origin below which a backlog is no overload, however many requests it holds.
const SHORT_BACKLOG: f64 = 0.3;

#[derive(Debug, Default)]
pub(super) struct Watch {
    /// The most workers that were lately of use.
    workers: f64,
    /// The work asked for beyond what the origin affords since it last kept up. A peak's drains, and a flood's grows.
    surplus: f64,
    /// For how many beats in a row it has grown.
    growing: u32,
    /// This surge began before anything could be known about the origin, so it is let through.
    blind: bool,
    /// Seconds that there has been a queue.
    held: f64,
    /// The most that was lately in flight with no harm.
    proven: f64,
    /// Seconds that requests have been waiting for `proven` to rise.
    stuck: f64,
    /// Seconds that a long queue has stood before a full origin without draining, and its greatest length.
    standing: (f64, f64),
    /// What is in flight when there is no surge. After a slower release that is more, and no reason to hold anyone.
    carried: f64,
    /// The time before the present backlog, if there is one.
    usual: Tally,
    backlog: Option<Backlog>,
}

/// A backlog that stands, measured in stretches of a second or more.
#[derive(Debug, Default)]
struct Backlog {
    stretch: Tally,
    /// The requests present, and the workers of use, when throughput last rose.
    mark: Option<(f64, f64)>,
}

impl Watch {
    pub fn knowing(workers: f64) -> Self {
        Self { proven: workers, workers, ..Self::default() }
    }

    pub fn workers(&self) -> f64 {
        self.workers.max(1.0)
    }

    /// Makes room for a peak of this many `requests`.
    pub fn allow(&mut self, requests: f64) {
        self.proven = self.proven.max(requests);
    }

    /// A surge has made answers slow.
    pub fn is_flooded(&self, pulse: &Pulse) -> bool {
        pulse.is_slow() && self.surplus > FLOOD / 4.0 * pulse.mean_cost()
    }

    pub fn is_surging(&self, pulse: &Pulse) -> bool {
        let this_beat = (pulse.open.work_of_surge() - MARGIN * self.workers * pulse.beat).max(0.0);
        !self.blind && self.surplus + this_beat > SLACK * pulse.mean_cost()
    }

    /// Past this, a surge waits here until the origin has shown that it can take more: once a flood is in the origin's
    /// own queue, nobody can be put ahead of it. Slow pages make that queue long, so they get smaller steps.
    pub fn ceiling(&self, pulse: &Pulse) -> f64 {
        if self.is_flooded(pulse) {
            // Enough to keep the origin busy.
            return 1.5 * self.workers.max(pulse.recent.done()).max(self.carried) + 2.0;
        }
        self.proven.max(self.carried) * (1.0 + (0.15 / pulse.mean_cost()).clamp(0.25, 0.75)) + SLACK
    }

    /// Whether the origin is overloaded, given the requests that are `working` there and `waiting` here.
    pub fn beat(&mut self, pulse: &Pulse, working: f64, waiting: f64) -> bool {
        let present = working + waiting;
        self.follow_demand(pulse, present);
        // Early answers being the fast ones cannot explain answers five times as slow.
        let is_plain = pulse.is_slow() && pulse.recent.slowdown() > 1.6;
        self.held = if waiting > 0.0 { self.held + pulse.last.seconds } else { 0.0 };
        // After a start, usual traffic looks like a surge. It is not held for long on no evidence.
        let is_unproven_start = self.held > 2.5 && pulse.age < self.held + 1.0 && !pulse.is_slow();
        let goes_blind = self.is_surging(pulse) && (is_unproven_start || pulse.is_blind(working));
        self.blind = goes_blind || (self.blind && self.surplus > 0.0 && !is_plain);
        self.follow_load(pulse, working, waiting);

        let is_backlog =
            present > 2.0 * self.workers + 20.0 && present * pulse.mean_cost() > SHORT_BACKLOG * self.workers();
        let is_full = is_backlog && pulse.is_slow() && pulse.is_settled() && !self.blind;
        let (seconds, longest) = self.standing;
        let stands = is_full && waiting > (self.workers + 16.0).max(0.8 * longest);
        self.standing = if stands { (seconds + pulse.last.seconds, longest.max(waiting)) } else { (0.0, 0.0) };
        let flood = if pulse.is_young() { 2.0 * FLOOD } else { FLOOD };
        let is_growing_fast = self.growing >= 3 && self.surplus > flood * pulse.mean_cost();
        let is_flood = is_full && (is_growing_fast || self.standing.0 > pulse.span(6.0, 0.8).min(5.0));

        if !is_backlog || pulse.is_brisk() {
            self.backlog = None;
            self.usual.absorb(pulse.fade(), &pulse.last);
        } else if self.falls_behind(pulse, present) {
            return true;
        }
        // An origin that answers 503 instead of queueing never has a backlog.
        is_flood || pulse.is_refusing()
    }

    fn follow_demand(&mut self, pulse: &Pulse, present: f64) {
        let last = &pulse.last;
        self.workers = (self.workers * pulse.fade()).max(pulse.steady.done());
        let workers = self.workers.max(pulse.recent.done());
        // Where more demand has made answers slow, the origin is doing all it can, and no margin is left to allow for.
        let is_full = pulse.is_slow() && pulse.steady.asked() > 2.0 * self.usual.asked();
        let afforded = if is_full { workers } else { MARGIN * workers };
        // After a gap in which this process did not run, what piled up outside comes all at once.
        let credit = afforded * (last.seconds - 2.0 * pulse.beat).clamp(0.0, 2.0);
        let unserved = (present - self.workers).max(0.0) * pulse.mean_cost();
        let growth = last.work_of_surge() - afforded * last.seconds;
        self.surplus = (self.surplus + growth).max(-credit).min(unserved);
        self.growing = if growth > 0.0 { self.growing.saturating_add(1) } else { 0 };
    }

    fn follow_load(&mut self, pulse: &Pulse, working: f64, waiting: f64) {
        let last = &pulse.last;
        if self.surplus <= 0.0 || self.blind {
            self.carried += (working - self.carried) * (last.seconds / 0.5).min(1.0);
        }
        // The quickest answers come first and always look brisk, so the work that gets done has to bear them out.
        let borne_out = last.load().min(2.0 * pulse.recent.done().max(last.done()) + SLACK);
        let mut proven = if pulse.is_brisk() && pulse.is_settled() { borne_out } else { 0.0 };
        self.stuck = if waiting == 0.0 || proven > 1.15 * self.proven { 0.0 } else { self.stuck + last.seconds };
        if !pulse.is_slow() && self.stuck > pulse.span(3.0, 0.7).min(2.0) {
            // With nothing against the origin by now, it gets the benefit of the doubt.
            proven = proven.max(working / pulse.recent.slowdown().max(0.0).exp());
            self.stuck = 0.0;
        }
        self.proven = (self.proven * pulse.fade()).max(proven);
    }

    /// Slow answers with no growing surge may only mean a slower site, where the requests present level off. In an
    /// overload they go on growing, and no more gets done for it.
    fn falls_behind(&mut self, pulse: &Pulse, present: f64) -> bool {
        let backlog = self.backlog.get_or_insert_default();
        backlog.stretch.absorb(1.0, &pulse.last);
        if backlog.stretch.seconds < pulse.span(8.0, 1.0) {
            return false;
        }
        let stretch = std::mem::take(&mut backlog.stretch);
        let chance = 2.0 / stretch.answers.max(1.0).sqrt();
        let Some((was, _)) = backlog.mark.filter(|(_, done)| stretch.done() <= (1.1 + chance) * done) else {
            backlog.mark = Some((present, stretch.done()));
            return false;
        };
        // If demand is as it was, a slower release is the likelier cause, and more growth is needed to rule it out.
        let is_busier = stretch.asked() > 1.5 * self.usual.asked();
        let has_grown = present > if is_busier { 1.1 } else { 1.75 } * was + 3.0 * was.sqrt();
        pulse.is_slow() && has_grown
    }
}
