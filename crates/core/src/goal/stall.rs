//! Noticing that a goal is getting nowhere.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::text::tail;
use crate::transcript::Message;

pub(super) const IN_A_ROW: u32 = 3;
/// The round of a loop at which its turn ends.
pub const STALL_AT_ROUND: usize = 6;
/// How much of each end of a result is compared. The middle of a long one names the file that has all
/// of it, and that name is new each time.
const RESULT_END_BYTES: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stall {
    SameTurns,
    NoProgress,
    /// One turn went round in a circle.
    SameCalls,
}

/// A hash of the tool calls, results and reply of a turn or a step. Another build of Tenax may
/// hash differently, which only starts the count again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(turn: &[Message]) -> Self {
        let mut hasher = DefaultHasher::new();
        for message in turn {
            match message {
                Message::Assistant(reply) if reply.calls.is_empty() => reply.text.trim().hash(&mut hasher),
                // Ids differ every time, and so may the words on the way to a call.
                Message::Assistant(reply) => {
                    reply.calls.iter().for_each(|call| (&call.name, &call.arguments).hash(&mut hasher));
                }
                Message::Tool { text, images, .. } => {
                    let head = &text[..text.floor_char_boundary(RESULT_END_BYTES)];
                    (head, tail(text, RESULT_END_BYTES), text.len()).hash(&mut hasher);
                    images.iter().for_each(|image| image.key.hash(&mut hasher));
                }
                Message::System { .. } | Message::User { .. } | Message::Image(_) => {}
            }
        }
        Self(hasher.finish())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Streaks {
    last_turn: Fingerprint,
    same_turns: u32,
    no_progress: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    objections: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Streaks {
    pub fn note_turn(&mut self, turn: Fingerprint) {
        self.same_turns = if turn == self.last_turn { self.same_turns + 1 } else { 1 };
        self.last_turn = turn;
    }

    pub fn note_verdict(&mut self, no_progress: bool) {
        self.no_progress = if no_progress { self.no_progress + 1 } else { 0 };
    }

    /// Counts a review's objection, and returns how many there have been in a row.
    pub fn note_objection(&mut self) -> u32 {
        self.objections += 1;
        self.objections
    }

    pub fn stall(&self) -> Option<Stall> {
        let same_turns = (self.same_turns >= IN_A_ROW).then_some(Stall::SameTurns);
        same_turns.or((self.no_progress >= IN_A_ROW).then_some(Stall::NoProgress))
    }
}
