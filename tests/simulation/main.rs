//! Overload control before simulated origins and crowds: seeded, and on a virtual clock.

mod floods;
mod gate;
mod healthy;
mod origin;
mod outcome;
mod scenario;
mod traffic;
mod world;

use outcome::Outcome;
use scenario::Scenario;

/// Plays a scenario on two seeds.
fn plays(scenario: Scenario) -> impl Iterator<Item = Outcome> {
    (1..=2).map(move |seed| {
        // Shown only if the test fails.
        println!("seed {seed} of {scenario:?}");
        world::play(scenario, seed)
    })
}
