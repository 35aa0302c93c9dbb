//! When the swarm comes and goes.

use std::time::Duration;

const FIRST_CALM: Duration = Duration::from_secs(10);
const SWARM_SECONDS: u64 = 20;
const CALM_SECONDS: u64 = 20;

#[derive(Debug, PartialEq, Eq)]
pub struct Scene {
    pub is_swarming: bool,
    pub seconds_left: u64,
}

impl Scene {
    /// A demo with a short `length` gets to its swarm sooner.
    pub fn at(elapsed: Duration, length: Option<Duration>) -> Self {
        let first_calm = length.map_or(FIRST_CALM, |length| FIRST_CALM.min(length / 3));
        let Some(since) = elapsed.checked_sub(first_calm) else {
            return Self { is_swarming: false, seconds_left: (first_calm - elapsed).as_secs() + 1 };
        };
        match since.as_secs() % (SWARM_SECONDS + CALM_SECONDS) {
            second @ ..SWARM_SECONDS => Self { is_swarming: true, seconds_left: SWARM_SECONDS - second },
            second => Self { is_swarming: false, seconds_left: SWARM_SECONDS + CALM_SECONDS - second },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn swarms_and_calms_alternate_and_a_short_demo_has_both() {
        let swarming =
            |at, length: Option<u64>| Scene::at(Duration::from_secs(at), length.map(Duration::from_secs)).is_swarming;
        assert_eq!([9, 10, 29, 30, 49, 50].map(|at| swarming(at, None)), [false, true, true, false, false, true]);
        assert_eq!([1, 2].map(|at| swarming(at, Some(6))), [false, true]);
    }
}
