//! From the facts about a request to what is done with it.

mod decision;
mod rule;
mod rule_set;
mod site;
#[cfg(test)]
mod tests;
mod verdict;

pub use decision::{Course, Decision, Facts, Screening};
pub use rule::{Action, Conditions, PaceChanges, Rule};
pub use rule_set::RuleSet;
pub use site::{Mode, Site, Sites, host_name};
pub use verdict::{Judgement, Reason, Verdict};
