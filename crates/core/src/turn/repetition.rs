//! Noticing that a turn is going round in a circle.

use serde::{Deserialize, Serialize};

use crate::goal::{Fingerprint, STALL_AT_ROUND};

/// The round of a loop at which the model is told of it.
pub const WARN_AT_ROUND: usize = 3;
/// The most steps in a cycle that is noticed.
const LONGEST_CYCLE: usize = 4;

/// The fingerprints of the turn's last steps, oldest first. A step is one reply's calls with their results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RecentSteps(Vec<Fingerprint>);

impl RecentSteps {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a step, and returns the round that it completes of a cycle of two rounds or more.
    /// A step that waited has no fingerprint, and begins the count afresh.
    pub fn add(&mut self, step: Option<Fingerprint>) -> Option<usize> {
        let Some(step) = step else {
            self.0.clear();
            return None;
        };
        self.0.push(step);
        self.0.drain(..self.0.len().saturating_sub(LONGEST_CYCLE * STALL_AT_ROUND));
        let newest_first = || self.0.iter().rev();
        let repeats =
            |length| newest_first().zip(newest_first().skip(length)).take_while(|(a, b)| a == b).count();
        let whole_rounds =
            |length: usize| repeats(length).is_multiple_of(length).then(|| repeats(length) / length + 1);
        (1..=LONGEST_CYCLE).filter_map(whole_rounds).max().filter(|rounds| *rounds > 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::Message;

    /// Returns the numbers of the steps that complete `round`. Each letter is a step, and a dot is one that waited.
    fn steps_that_complete(round: usize, steps: &str) -> Vec<usize> {
        let print = |step: char| Fingerprint::of(&[Message::tool_result("", step)]);
        let mut recent = RecentSteps::default();
        let rounds = steps.chars().map(|step| recent.add((step != '.').then(|| print(step))));
        rounds.zip(1..).filter(|(completed, _)| *completed == Some(round)).map(|(_, number)| number).collect()
    }

    #[test]
    fn a_repeated_step_and_a_short_cycle_are_loops() {
        assert_eq!(steps_that_complete(3, "xaaaaaa"), [4]);
        assert_eq!(steps_that_complete(3, "xabababab"), [7]);
        assert_eq!(steps_that_complete(3, "aabaabaabaab"), [9]);
        assert_eq!(steps_that_complete(6, &format!("xyz{}", "abcd".repeat(6))), [27]);
    }

    #[test]
    fn polling_and_trying_other_things_are_not() {
        for steps in ["a.a.a.a.a.a.", "aa.aa.aa.", "atbtctdtetft", "aabaacaad"] {
            assert_eq!(steps_that_complete(3, steps), [0; 0], "{steps}");
        }
    }
}
