//! A session as it stands between two commits, and what it has to do next.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::file::Attachment;
use crate::goal::{Goal, Verdict};
use crate::ids::{ApprovalId, ChatKey, PieceId, SessionId, TurnId};
use crate::wait::Wait;

pub const TITLE_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub id: SessionId,
    pub chat: ChatKey,
    /// A chat has one current session, and only that one runs.
    pub is_current: bool,
    /// Its first words. `None` while it is empty.
    pub title: Option<String>,
    /// What `/model` chose in place of the configured model.
    pub model: Option<String>,
    /// `platform:id` of the one person in a private chat, whose memory the session has.
    pub person: Option<String>,
    pub goal: Option<Goal>,
    /// The turn that is open.
    pub turn: Option<Turn>,
    /// How many messages wait for a turn.
    pub queued: u32,
    /// The reasons that `/approve always` has settled.
    pub approved: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub id: TurnId,
    pub phase: Phase,
    /// The goal began it, not a person's message.
    pub for_goal: bool,
    /// The goal has been active during it, so it spends from the goal's budget.
    pub on_budget: bool,
    /// The goal has gone from active to waiting during it.
    pub began_wait: bool,
    /// A worker has taken it up.
    pub begun: bool,
    /// The model calls that it has made.
    pub steps: u32,
    /// How many times in a row this step was begun again, after a restart or a failure to store it.
    pub starts: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The prompt enters the history once its files have been fetched.
    Receiving(Prompt),
    /// Next is the first unanswered tool call or, without one, the model.
    Running,
    AwaitingApproval(Approval),
    /// The first unanswered call may run without asking.
    Approved,
    /// The first unanswered call has begun, so it must never be run again.
    InTool,
    /// It is `/compact`, and no more than that.
    Compacting,
    /// The reply is delivered and counted. This is the end of it, for the judge.
    Judging {
        reply: String,
    },
    /// The judge has said done, and the checks may yet overrule it.
    Checking {
        reply: String,
        verdict: Verdict,
    },
}

/// What a turn begins with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub text: String,
    pub files: Vec<Attachment>,
    /// As in [`Post`](crate::inbound::Post).
    pub album: Option<String>,
    /// A job sent it, and no person.
    pub is_scheduled: bool,
}

impl From<String> for Prompt {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub id: ApprovalId,
    pub reason: String,
    /// The whole of what would be done, with nothing invisible in it.
    pub action: String,
    /// The piece that carries the buttons.
    pub piece: PieceId,
    pub expires_at: Timestamp,
}

impl Session {
    pub fn new(id: SessionId, chat: ChatKey) -> Self {
        let approved = BTreeSet::new();
        Self {
            id,
            chat,
            is_current: true,
            title: None,
            model: None,
            person: None,
            goal: None,
            turn: None,
            queued: 0,
            approved,
        }
    }

    pub fn active_goal(&self) -> Option<&Goal> {
        self.goal.as_ref().filter(|goal| goal.is_active())
    }

    pub fn wait(&self) -> Option<&Wait> {
        self.goal.as_ref()?.wait()
    }

    pub fn phase(&self) -> Option<&Phase> {
        self.turn.as_ref().map(|turn| &turn.phase)
    }

    pub fn approval(&self) -> Option<&Approval> {
        match self.phase() {
            Some(Phase::AwaitingApproval(approval)) => Some(approval),
            _ => None,
        }
    }

    /// A turn is open or due.
    pub fn is_busy(&self) -> bool {
        self.turn.is_some() || (self.is_current && (self.queued > 0 || self.active_goal().is_some()))
    }

    /// It is busy with something other than waiting for a person.
    pub fn needs_worker(&self) -> bool {
        self.is_busy() && self.approval().is_none()
    }

    /// In anything but its queue and the steps of its turn.
    pub fn differs_outwardly_from(&self, other: &Self) -> bool {
        (self.is_current, &self.title, &self.model, &self.goal, &self.approved, self.approval())
            != (other.is_current, &other.title, &other.model, &other.goal, &other.approved, other.approval())
            || self.person != other.person
    }

    /// What it is doing, in a few words.
    pub fn activity(&self) -> &'static str {
        match self.phase() {
            Some(Phase::Running | Phase::Approved) => "working",
            Some(Phase::Receiving(_)) => "fetching your files",
            Some(Phase::InTool) => "running a tool",
            Some(Phase::AwaitingApproval(_)) => "waiting for your approval",
            Some(Phase::Compacting) => "summarising the conversation",
            Some(Phase::Judging { .. }) => "being judged",
            Some(Phase::Checking { .. }) => "running the goal's checks",
            None if self.is_busy() => "waiting for a free worker",
            None => "idle",
        }
    }

    /// When something happens to it unless somebody acts first.
    pub fn deadline(&self) -> Option<Timestamp> {
        let lapse = self.approval().map(|approval| approval.expires_at);
        lapse.into_iter().chain(self.wait().map(|wait| wait.until)).min()
    }
}

impl Turn {
    pub fn new(id: TurnId, for_goal: bool) -> Self {
        Self {
            id,
            phase: Phase::Running,
            for_goal,
            on_budget: false,
            began_wait: false,
            begun: false,
            steps: 0,
            starts: 0,
        }
    }

    /// Moves on to another step.
    pub fn advance(&mut self, phase: Phase) {
        self.phase = phase;
        self.starts = 0;
    }
}
