//! Runs requests through a pacer on a virtual clock. A held one is polled only when it is woken or when
//! the time that it was given comes, so a lost wake-up shows as a late start.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Wake;
use std::time::Duration;

use crate::moment::Moment;
use crate::pacing::{Arrival, Outcome, Pacer, Plan, Progress, Refusal, Ticket, Turn};

pub const START: Moment = Moment::from_secs(1_000_000);

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Times are milliseconds, from the start of the run.
#[derive(Clone, Copy, Debug)]
pub struct Ask {
    pub plan: Plan,
    pub at: u64,
    pub takes: u64,
    pub status: u16,
    pub retry_after: u64,
    pub hangs_up_after: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Started(u64),
    Refused(u64, Refusal),
    Left,
}

impl Fate {
    pub fn start(self) -> Option<u64> {
        if let Self::Started(at) = self { Some(at) } else { None }
    }
}

#[derive(Default)]
struct Bell(AtomicBool);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

enum State {
    Coming,
    Held(Ticket, Arc<Bell>, Moment),
    AtOrigin(Turn, Moment),
    Over,
}

pub fn run(pacer: &Pacer, asks: &[Ask]) -> Vec<Fate> {
    let mut states: Vec<_> = asks.iter().map(|_| State::Coming).collect();
    let mut fates = vec![Fate::Left; asks.len()];
    let mut now = START;
    loop {
        let due = |(ask, state): (&Ask, &State)| match state {
            State::Coming => START + ms(ask.at),
            State::Held(_, bell, _) if bell.0.load(Relaxed) => now,
            State::Held(_, _, until) => leaves_at(ask).min(*until),
            State::AtOrigin(_, started) => *started + ms(ask.takes),
            State::Over => Moment::NEVER,
        };
        let next = asks.iter().zip(&states).map(due).enumerate().min_by_key(|&(index, due)| (due, index));
        let Some((index, due)) = next.filter(|&(_, due)| due != Moment::NEVER) else { return fates };
        now = now.max(due);
        let state = std::mem::replace(&mut states[index], State::Over);
        states[index] = step(pacer, &asks[index], state, &mut fates[index], now);
    }
}

fn leaves_at(ask: &Ask) -> Moment {
    ask.hangs_up_after.map_or(Moment::NEVER, |after| START + ms(ask.at + after))
}

fn step(pacer: &Pacer, ask: &Ask, state: State, fate: &mut Fate, now: Moment) -> State {
    let elapsed = now.since(START).as_millis() as u64;
    let decided = match state {
        State::Coming => match pacer.arrive(&ask.plan, now) {
            Arrival::Go(turn) => Ok(turn),
            Arrival::Hold(ticket) => return State::Held(ticket, Arc::default(), now),
            Arrival::Refused(refusal) => Err(refusal),
        },
        State::Held(ticket, ..) if now >= leaves_at(ask) => {
            pacer.leave(ticket, now);
            return State::Over;
        }
        State::Held(mut ticket, ..) => {
            let bell = Arc::<Bell>::default();
            match pacer.poll(&mut ticket, now, &bell.clone().into()) {
                Progress::Ready => Ok(pacer.start(ticket, now)),
                Progress::Wait(until) => return State::Held(ticket, bell, until),
                Progress::Refused(refusal) => {
                    pacer.leave(ticket, now);
                    Err(refusal)
                }
            }
        }
        State::AtOrigin(turn, started) => {
            let outcome =
                Outcome { started, took: ms(ask.takes), status: Some(ask.status), retry_after: ms(ask.retry_after) };
            pacer.responded(ask.plan.host, ask.status);
            pacer.finish(turn, &outcome, now);
            return State::Over;
        }
        State::Over => return State::Over,
    };
    *fate = decided.as_ref().map_or_else(|refusal| Fate::Refused(elapsed, *refusal), |_| Fate::Started(elapsed));
    decided.map_or(State::Over, |turn| State::AtOrigin(turn, now))
}
