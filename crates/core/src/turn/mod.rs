//! The turn's state machine: a stage and an event give a new stage and effects.
//!
//! A turn is one prompt and all the work that answers it. Its fields are private, so only
//! [`Turn::handle`] can move it on. The gateway carries the effects out, and stores the new state, in
//! one transaction.
//!
//! ```text
//! Receive ─▶ Work ─▶ Judge ─▶ Check ─▶ Review        Compact        Errand
//! ```
//!
//! A turn without files skips `Receive`. Only a goal's turn is judged, only a verdict of done is
//! checked, and only changed files are reviewed. `Compact` is the whole of the turn that `/compact`
//! opens, and an [`Errand`] that of `/diff` or `/rollback`. A turn holds no worker while it waits out
//! an [`Outage`] in `Work` or `Compact`, or a daily limit, or waits for a child session: its reviewer, or the
//! agents of a [`Delegation`].

mod delegation;
mod errand;
mod event;
mod machine;
mod outage;
mod repetition;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::author::{Author, Role};
use crate::file::Attachment;
use crate::folder::Folder;
use crate::goal::{Inspection, Verdict};
use crate::ids::{ApprovalId, GoalId, PieceId, SessionId, TurnId};
use crate::transcript::Origin;
pub use delegation::{ChildRequest, Delegation, MAX_CHILDREN_AT_ONCE, MAX_CHILDREN_PER_TURN, Task};
pub use errand::Errand;
pub use event::{Effect, Ending, Event, Flaw, Skip};
pub use outage::{FailedCall, Outage};
use repetition::RecentSteps;
pub use repetition::WARN_AT_ROUND;

/// An open turn, as it stands between two commits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    id: TurnId,
    stage: Stage,
    /// The goal began this turn, rather than a message.
    for_goal: bool,
    /// The goal that pays for this turn.
    goal: Option<GoalId>,
    /// A person is owed this turn's answer, so the goal's spent budget does not end it.
    may_overspend: bool,
    /// The goal has gone from active to waiting during this turn.
    began_wait: bool,
    /// A worker has taken this turn up.
    begun: bool,
    /// The number of model calls so far.
    steps: u32,
    /// How often in a row this step was begun again, after a restart or a failure to store it.
    starts: u32,
    /// The number of replies in a row that had a [`Flaw`].
    #[serde(default)]
    flawed_replies: u32,
    #[serde(default, skip_serializing_if = "RecentSteps::is_empty")]
    recent_steps: RecentSteps,
    /// The provider has failed the model call that is next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outage: Option<Outage>,
    /// The folder in which it works. Without one it works in the workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    folder: Option<Folder>,
    #[serde(default, skip_serializing_if = "Author::is_local")]
    author: Author,
    /// Its author's daily limit is reached, so it waits until this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    held_until: Option<Timestamp>,
    /// Where its prompt came from.
    #[serde(default, skip_serializing_if = "is_default")]
    origin: Origin,
    /// Its prompt's [heading](Prompt::heading).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    heading: Option<String>,
    /// The number of child agents that it has started.
    #[serde(default, skip_serializing_if = "is_default")]
    children_started: usize,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The part of its work that a turn has reached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// The prompt's files are being fetched. It enters the history after that.
    Receive(Prompt),
    /// The model and its tools take turns.
    Work(Step),
    /// The conversation is being summarised, at a person's request.
    Compact,
    /// The judge is being asked. `reply` is the end of the agent's last reply.
    Judge {
        reply: String,
    },
    /// The judge has said done, and the checks may yet overrule it.
    Check {
        reply: String,
        verdict: Verdict,
    },
    /// The checks have passed, and the reviewer may yet object.
    Review {
        reply: String,
        inspection: Box<Inspection>,
        reviewer: Child,
    },
    Errand(Errand),
}

/// A child session that a turn has started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Child {
    Running(SessionId),
    /// It has given this last reply.
    Answered(String),
    /// It has given none, for this reason.
    Failed(String),
}

/// Where [`Stage::Work`] stands with the first tool call that has no result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// That call is next or, if there is none, the model is.
    Ready,
    AwaitingApproval(Approval),
    /// The call is a child's and needs approval, which its parent gets.
    AwaitingParent,
    /// The call may run without asking.
    Approved,
    /// The call has begun, so it must never be run again.
    InTool,
    /// The call, and perhaps some after it, have been given to child agents.
    Delegating(Delegation),
}

/// The message that a turn begins with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub text: String,
    pub files: Vec<Attachment>,
    /// The album that its files belong to, as in [`Post`](crate::inbound::Post).
    pub album: Option<String>,
    pub origin: Origin,
    #[serde(default, skip_serializing_if = "Author::is_local")]
    pub author: Author,
    /// What the chat is told just before a job's reply, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
}

/// An open request for a person's approval of a tool call or a rollback.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub id: ApprovalId,
    pub reason: String,
    /// The whole of what would be done, with invisible characters spelled out.
    pub action: String,
    /// Only an owner can approve it, and their approval covers no other call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_owner: bool,
    /// The piece that carries the buttons.
    pub piece: PieceId,
    pub expires_at: Timestamp,
}

impl Turn {
    /// Opens a turn for `prompt` in `folder`, at the expense of `goal`.
    pub fn open(
        id: TurnId,
        prompt: Prompt,
        for_goal: bool,
        goal: Option<GoalId>,
        folder: Option<Folder>,
    ) -> (Self, Vec<Effect>) {
        let (origin, heading) = (prompt.origin, prompt.heading.clone());
        let blank = Self { origin, heading, ..Self::compaction(id, prompt.author.clone()) };
        let (stage, effects) = match prompt.files.is_empty() {
            true => (
                Stage::Work(Step::Ready),
                vec![Effect::AppendPrompt { text: prompt.text, origin: prompt.origin }],
            ),
            false => (Stage::Receive(prompt), Vec::new()),
        };
        (Self { for_goal, goal, stage, folder, ..blank }, effects)
    }

    /// Opens a turn that only runs `errand`.
    pub fn errand(id: TurnId, author: Author, errand: Errand) -> Self {
        Self { stage: Stage::Errand(errand), ..Self::compaction(id, author) }
    }

    /// Opens a turn that only summarises the conversation.
    pub fn compaction(id: TurnId, author: Author) -> Self {
        Self {
            id,
            stage: Stage::Compact,
            for_goal: false,
            goal: None,
            may_overspend: false,
            began_wait: false,
            begun: false,
            steps: 0,
            starts: 0,
            flawed_replies: 0,
            recent_steps: RecentSteps::default(),
            outage: None,
            folder: None,
            author,
            held_until: None,
            origin: Origin::default(),
            heading: None,
            children_started: 0,
        }
    }

    pub fn id(&self) -> TurnId {
        self.id
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// Returns whether the goal began this turn, rather than a message.
    pub fn is_for_goal(&self) -> bool {
        self.for_goal
    }

    /// Returns whether a job's message began this turn. It shows nothing until its last reply.
    pub fn is_for_job(&self) -> bool {
        !self.for_goal && self.origin == Origin::Job
    }

    /// Returns whether a person's message began this turn.
    pub fn is_for_person(&self) -> bool {
        !self.for_goal && self.origin == Origin::Person && self.author.role != Role::Route
    }

    /// Returns the goal that pays for this turn.
    pub fn goal(&self) -> Option<GoalId> {
        self.goal
    }

    /// Returns whether a spent budget ends this turn.
    pub fn is_held_to_budget(&self) -> bool {
        self.goal.is_some() && !self.may_overspend
    }

    /// Returns whether a worker has ever taken this turn up.
    pub fn has_begun(&self) -> bool {
        self.begun
    }

    /// Returns the number of model calls so far.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    pub fn outage(&self) -> Option<&Outage> {
        self.outage.as_ref()
    }

    pub fn author(&self) -> &Author {
        &self.author
    }

    /// Returns the time until which it waits, because its author's daily limit is reached.
    pub fn held_until(&self) -> Option<Timestamp> {
        self.held_until
    }

    /// Returns the folder in which it works, if one was chosen.
    pub fn folder(&self) -> Option<&Folder> {
        self.folder.as_ref()
    }

    /// Returns the child sessions that the turn waits on.
    pub fn children(&self) -> Vec<SessionId> {
        match &self.stage {
            Stage::Review { reviewer: Child::Running(child), .. } => vec![*child],
            _ => self.delegation().map(Delegation::running).unwrap_or_default(),
        }
    }

    /// Returns the number of child agents that it has started.
    pub fn children_started(&self) -> usize {
        self.children_started
    }

    pub fn delegation(&self) -> Option<&Delegation> {
        match &self.stage {
            Stage::Work(Step::Delegating(delegation)) => Some(delegation),
            _ => None,
        }
    }

    /// Returns whether it can do nothing until one of its children, or its parent, has.
    pub fn waits_for_another_session(&self) -> bool {
        match &self.stage {
            Stage::Review { reviewer: Child::Running(_), .. } | Stage::Work(Step::AwaitingParent) => true,
            _ => self.delegation().is_some_and(|delegation| delegation.request_due().is_none()),
        }
    }

    /// Returns the request for approval that the turn waits on.
    pub fn approval(&self) -> Option<&Approval> {
        match &self.stage {
            Stage::Work(Step::AwaitingApproval(approval))
            | Stage::Errand(Errand::ConfirmRollback(_, approval)) => Some(approval),
            Stage::Work(Step::Delegating(delegation)) => delegation.approval(),
            _ => None,
        }
    }
}

impl Prompt {
    /// Returns a prompt that is only text.
    pub fn of_text(text: String, origin: Origin, author: Author) -> Self {
        Self { text, origin, author, ..Self::default() }
    }
}
