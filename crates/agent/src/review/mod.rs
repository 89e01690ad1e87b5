//! What a reviewer is told, and reading its answer. The reviewer itself runs on the [agent's loop](crate::Agent).

mod safeguard;

use tenax_core::changes::Changes;
use tenax_core::goal::{CheckResult, Criteria, Review, numbered};
use tenax_core::text::{counted, headline};
use tenax_core::transcript::Message;

use crate::{fence, verdict};
pub use safeguard::{Edit, Safeguard};

/// The most model calls in one review.
pub const STEPS: u32 = 12;
/// The number of the goal's messages from which its commands are taken.
pub const MESSAGES: u64 = 2000;

const DIFF_BYTES: usize = 60_000;
const COMMAND_CHARS: usize = 300;
const USER_MESSAGES: usize = 10;

/// All that a reviewer's first request holds.
#[derive(Clone, Debug, Default)]
pub struct Dossier {
    pub criteria: Criteria,
    pub folder: String,
    pub checks: Vec<CheckResult>,
    /// What people have written since the goal was set, oldest first.
    pub user_messages: Vec<String>,
    pub objections: Vec<String>,
    pub reply: String,
    /// The commands that the agent ran, oldest first.
    pub commands: Vec<String>,
    pub changes: Changes,
    /// Each changed file's patch, the [safeguards](Safeguard) first.
    pub patches: Vec<String>,
}

/// Returns a reviewer's system prompt.
pub fn instructions() -> Message {
    Message::System { text: include_str!("../../prompts/review.md").replace("{steps}", &STEPS.to_string()) }
}

/// Returns the note that a reviewer gets after the tool results of its step number `steps`, if it gets one.
pub fn note_after(steps: u32) -> Option<String> {
    (steps == STEPS - 1)
        .then(|| "[That was your last tool call. Give your verdict now, as one JSON object.]".to_owned())
}

/// Reads a reviewer's last reply.
pub fn read(answer: &str) -> Review {
    let unreadable =
        || Review::Failed(format!("the reviewer's answer held no verdict: \"{}\"", headline(answer, 200)));
    verdict::read(answer).map_or_else(unreadable, Review::Answered)
}

impl Dossier {
    /// Writes the request, for a model whose context holds `window` tokens. A token is some four bytes,
    /// so the diff takes about a quarter of a small context.
    pub fn present(&self, window: Option<u64>) -> String {
        let room = window
            .and_then(|tokens| usize::try_from(tokens).ok())
            .map_or(DIFF_BYTES, |it| it.clamp(2000, DIFF_BYTES));
        let checks: Vec<_> = self
            .checks
            .iter()
            .map(|check| format!("$ {}\n{}\n[{}]", check.command, check.output, check.ending))
            .collect();
        let newest = &self.user_messages[self.user_messages.len().saturating_sub(USER_MESSAGES)..];
        let user_messages: Vec<_> = newest.iter().map(|text| headline(text, 1000)).collect();
        let shown = fence::sections(&[
            ("goal", &self.criteria.text),
            ("subgoals", &numbered(&self.criteria.subgoals)),
            ("checks", &checks.join("\n\n")),
            ("user_messages", &numbered(&user_messages)),
            ("earlier_objections", &numbered(&self.objections)),
            ("reply", &self.reply),
            ("commands", &self.command_list(room / 4)),
            ("changed_files", &self.changes.describe(Changes::MOST_FILES)),
            ("diff", &self.diff(room)),
        ]);
        format!("{shown}The work is in {}, where your tools start.", self.folder)
    }

    /// Lists the commands. If there are too many, each is shortened before any is left out.
    fn command_list(&self, bytes: usize) -> String {
        let chars = (bytes / self.commands.len().max(1)).clamp(60, COMMAND_CHARS);
        let left_out = self.commands.len().saturating_sub(bytes / chars);
        let note =
            (left_out > 0).then(|| format!("({} left out)", counted(left_out as u64, "earlier command")));
        let lines = self.commands[left_out..].iter().map(|command| headline(command, chars));
        note.into_iter().chain(lines).collect::<Vec<_>>().join("\n")
    }

    /// Joins the patches. None takes over a third of the room, so that a lock file can't crowd out the rest.
    fn diff(&self, bytes: usize) -> String {
        let (mut diff, mut left_out) = (String::new(), 0);
        for patch in &self.patches {
            let start = &patch[..patch.floor_char_boundary(bytes / 3)];
            if diff.len() + start.len() > bytes {
                left_out += 1;
            } else {
                diff.extend([
                    start,
                    if start.len() < patch.len() {
                        "\n(The rest of this file's patch is left out.)\n"
                    } else {
                        ""
                    },
                ]);
            }
        }
        match left_out {
            0 => diff,
            count => format!(
                "{diff}(The patches of {} are left out. Open those that matter.)",
                counted(count, "more file")
            ),
        }
    }
}
