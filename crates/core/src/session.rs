//! A session as it stands between two commits, and what it has to do next.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::author::Author;
use crate::effort::Effort;
use crate::folder::{Folder, Folders};
use crate::goal::Goal;
use crate::ids::{ChatKey, GoalId, PersonId, SessionId, TurnId};
use crate::inbound::Post;
use crate::line::{Line, Waiting};
use crate::turn::{Approval, Errand, Outage, Stage, Step, Turn};
use crate::wait::Wait;

pub const TITLE_CHARS: usize = 60;

/// One conversation with the agent, with its standing goal and its open turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub id: SessionId,
    pub chat: ChatKey,
    /// The session that started this one, if it is a child. A child says nothing in the chat, and is never current.
    pub parent: Option<Parent>,
    /// A chat has one current session, and only that one runs.
    pub is_current: bool,
    /// The session's first words. It is `None` while the session is empty.
    pub title: Option<String>,
    /// The model that `/model` chose in place of the configured one.
    pub model: Option<String>,
    /// The level of reasoning that `/reasoning` chose in place of the configured one.
    pub effort: Option<Effort>,
    /// The one person in a private chat, whose memory the session has.
    pub person: Option<PersonId>,
    pub folders: Folders,
    /// The git repository that its goal has to itself for now.
    pub repository: Option<String>,
    /// The folder of which the chat has been told that it can't be recorded.
    pub unrecorded: Option<String>,
    /// The standing goal: the newest one, unless that was cleared. Earlier goals are only rows.
    pub goal: Option<Goal>,
    /// The chat's line of goals. Only its current session has it.
    pub line: Line,
    /// The open turn.
    pub turn: Option<Turn>,
    /// The number of messages that wait for a turn.
    pub queued: u32,
    /// The reasons for approval that `/approve always` has settled, as [`approval_key`](Self::approval_key) writes them.
    pub approved: BTreeSet<String>,
    pub paste: Option<Paste>,
    /// What Tenax has yet to tell the model. A note has to wait while a tool call lacks its result.
    pub notes: Vec<String>,
    /// The reason why its stored state can't be read. Such a session shows no goal or turn, and never runs.
    pub damage: Option<String>,
}

/// The session that has started a child, and its reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parent {
    pub session: SessionId,
    pub assignment: Assignment,
}

/// What a child session is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Assignment {
    Review,
    /// It does a task that the agent has delegated. Its calls are evidence for this goal, as the agent's own are.
    Task {
        goal: Option<GoalId>,
    },
}

/// A long message that waits a moment for its rest, in case the platform has split it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paste {
    /// The parts so far, joined.
    pub post: Post,
    /// The last part was cut at the platform's very limit, and so perhaps inside a word.
    pub is_cut_hard: bool,
    pub until: Timestamp,
}

/// What a stored row belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    pub session: SessionId,
    pub goal: Option<GoalId>,
    pub turn: Option<TurnId>,
}

impl Session {
    pub fn new(id: SessionId, chat: ChatKey) -> Self {
        Self {
            id,
            chat,
            parent: None,
            is_current: true,
            title: None,
            model: None,
            effort: None,
            person: None,
            folders: Folders::default(),
            repository: None,
            unrecorded: None,
            goal: None,
            line: Line::default(),
            turn: None,
            queued: 0,
            approved: BTreeSet::new(),
            paste: None,
            notes: Vec::new(),
            damage: None,
        }
    }

    pub fn assignment(&self) -> Option<Assignment> {
        self.parent.map(|parent| parent.assignment)
    }

    pub fn is_reviewer(&self) -> bool {
        self.assignment() == Some(Assignment::Review)
    }

    pub fn active_goal(&self) -> Option<&Goal> {
        self.goal.as_ref().filter(|goal| goal.is_active())
    }

    pub fn unfinished_goal(&self) -> Option<&Goal> {
        self.goal.as_ref().filter(|goal| !goal.is_achieved())
    }

    pub fn wait(&self) -> Option<&Wait> {
        self.goal.as_ref()?.wait()
    }

    pub fn stage(&self) -> Option<&Stage> {
        self.turn.as_ref().map(Turn::stage)
    }

    pub fn approval(&self) -> Option<&Approval> {
        self.turn.as_ref()?.approval()
    }

    pub fn outage(&self) -> Option<&Outage> {
        self.turn.as_ref()?.outage()
    }

    /// Returns the time until which the open turn waits, because its author's daily limit is reached.
    pub fn held_until(&self) -> Option<Timestamp> {
        self.turn.as_ref()?.held_until()
    }

    /// Returns the author whose rights the open turn has at its stage. A goal is judged, checked and reviewed
    /// with its own author's, whoever began the turn.
    pub fn author(&self) -> Option<&Author> {
        match (self.stage()?, &self.goal) {
            (Stage::Judge { .. } | Stage::Check { .. } | Stage::Review { .. }, Some(goal)) => {
                Some(goal.author())
            }
            _ => self.turn.as_ref().map(Turn::author),
        }
    }

    /// Returns whether `author` may steer and change the unfinished goal, if there is one. A member may do so
    /// with somebody else's only if its folder is shared with the chat.
    pub fn may_steer(&self, author: &Author) -> bool {
        self.unfinished_goal()
            .is_none_or(|goal| author.commands(goal.author()) || self.shares_folder_of(goal))
    }

    fn shares_folder_of(&self, goal: &Goal) -> bool {
        goal.folder().is_some_and(|folder| self.folders.is_shared(folder))
    }

    /// Returns whether `actor` may put an end to a goal or a job of `author`'s. In a private chat its person always may.
    pub fn may_dismiss(&self, actor: &Author, author: &Author) -> bool {
        actor.commands(author) || actor.person == author.person || self.person.as_ref() == Some(&actor.person)
    }

    /// Returns whether the open turn, if there is one, is by somebody who may steer the goal.
    pub fn turn_bears_on_goal(&self) -> bool {
        self.turn.as_ref().is_none_or(|turn| self.may_steer(turn.author()))
    }

    /// Returns whether `/approve always` has settled `reason` for the open turn's author.
    pub fn is_approved(&self, reason: &str) -> bool {
        self.approved.contains(&self.approval_key(reason))
    }

    /// Returns the entry of [`approved`](Self::approved) for `reason` in the open turn. An owner's approval of
    /// their own work says nothing about a member's, nor the other way round.
    pub fn approval_key(&self, reason: &str) -> String {
        match self.author().filter(|author| !author.is_owner()) {
            Some(guest) => format!("{}: {reason}", guest.person),
            None => reason.to_owned(),
        }
    }

    /// Returns the folder for a turn of `author`'s that `goal` pays for, or `None` for their workspace. Talk about
    /// a goal that is paused or asleep goes on in that goal's folder, unless `/cd` has chosen one or they can't reach it.
    pub fn folder_for(&self, author: &Author, goal: Option<GoalId>) -> Option<&Folder> {
        let chosen = self.folders.chosen_by(&author.principal());
        match self.unfinished_goal().filter(|standing| self.can_reach(author, standing)) {
            Some(standing) if Some(standing.id()) == goal => standing.folder(),
            Some(standing) if chosen.is_none() => {
                standing.folder().filter(|it| author.is_owner() || self.folders.is_open_to_member(it))
            }
            _ => chosen,
        }
    }

    /// Returns whether the goal's folder is one in which `author` can work.
    fn can_reach(&self, author: &Author, goal: &Goal) -> bool {
        author.principal() == goal.author().principal() || self.shares_folder_of(goal)
    }

    /// Returns the folder of the open turn, or `None` for its author's workspace. A goal is judged
    /// in its own folder, even if it was resumed in the middle of a turn that worked elsewhere.
    pub fn working_folder(&self) -> Option<&Folder> {
        match self.stage()? {
            Stage::Receive(_) | Stage::Work(_) => self.turn.as_ref()?.folder(),
            _ => self.folder_for(self.author()?, self.active_goal().map(Goal::id)),
        }
    }

    /// Returns the git repository that its goal needs: while it is active, and until its last turn has ended.
    /// A turn that waits for the next day needs none.
    pub fn needed_repository(&self) -> Option<&str> {
        let goal = self.goal.as_ref()?;
        let is_at_work = goal.is_active() || self.turn.as_ref().and_then(Turn::goal) == Some(goal.id());
        goal.folder()?.repository().filter(|_| self.is_current && is_at_work && self.held_until().is_none())
    }

    /// Returns the errand that the open turn runs.
    pub fn errand(&self) -> Option<&Errand> {
        match self.stage()? {
            Stage::Errand(errand) => Some(errand),
            _ => None,
        }
    }

    /// Returns what a message or a notice that is written now belongs to. What is said while a goal is
    /// paused is a part of that goal too, since its judge may need it as evidence.
    pub fn scope(&self) -> Scope {
        let unfinished = self.unfinished_goal().filter(|_| self.turn_bears_on_goal());
        let goal = match self.assignment() {
            Some(Assignment::Task { goal }) => goal,
            _ => self.turn.as_ref().and_then(Turn::goal).or(unfinished.map(Goal::id)),
        };
        Scope { session: self.id, goal, turn: self.turn.as_ref().map(Turn::id) }
    }

    /// Returns the person whose memory and past sessions it may draw on. A group's session has nobody's.
    pub fn only_reader(&self) -> Option<PersonId> {
        self.chat.only_reader(self.person.clone())
    }

    /// Returns whether a turn is open or due, in this session or for the next goal in line.
    pub fn is_busy(&self) -> bool {
        self.has_work() || self.line_is_due()
    }

    fn has_work(&self) -> bool {
        self.turn.is_some() || (self.is_current && (self.queued > 0 || self.active_goal().is_some()))
    }

    /// Returns whether a goal could start at once: nothing is open or due, and no goal is asleep.
    pub fn is_free(&self) -> bool {
        !self.is_busy() && self.wait().is_none()
    }

    pub fn is_line_held(&self) -> bool {
        self.line.is_held() || self.goal.as_ref().is_some_and(Goal::holds_line)
    }

    /// Returns the goal that starts once the chat is free.
    pub fn next_in_line(&self) -> Option<&Waiting> {
        self.line.next(self.is_line_held())
    }

    /// Returns whether the session has nothing to do, and its line has a goal to start or a summing-up to give.
    pub fn line_is_due(&self) -> bool {
        let has_room = self.is_current && !self.has_work() && self.wait().is_none();
        has_room && (self.next_in_line().is_some() || self.line.is_finished(self.is_line_held()))
    }

    /// Returns whether something in it waits for a person to act. A goal that was set aside still does.
    pub fn needs_person(&self) -> bool {
        self.approval().is_some()
            || self.goal.as_ref().is_some_and(Goal::needs_person)
            || self.line.needs_person()
    }

    /// Returns whether it is busy with something other than waiting for a person, a provider, another session or the next day.
    pub fn needs_worker(&self) -> bool {
        self.is_busy()
            && self.approval().is_none()
            && self.outage().and_then(Outage::retry_at).is_none()
            && self.held_until().is_none()
            && !self.turn.as_ref().is_some_and(Turn::waits_for_another_session)
    }

    /// Returns whether it, or a child of its, goes on without waiting for a person, a provider or the next day.
    pub fn goes_on_by_itself(&self) -> bool {
        self.needs_worker()
            || (self.approval().is_none() && self.turn.iter().any(|turn| !turn.children().is_empty()))
    }

    /// Returns whether the open turn has used up the budget that it is held to.
    pub fn is_over_budget(&self) -> bool {
        self.turn.as_ref().is_some_and(Turn::is_held_to_budget)
            && self.goal.as_ref().is_some_and(|goal| goal.budget().forbids_call(goal.spent()).is_some())
    }

    /// Returns whether the open turn is one of a running goal's own, whose steps are sent silently.
    pub fn is_in_goal_step(&self) -> bool {
        self.turn.as_ref().is_some_and(Turn::is_for_goal) && self.goal.as_ref().is_some_and(Goal::is_running)
    }

    /// Returns whether the two differ in anything but their queues and the steps of their turns.
    pub fn differs_outwardly_from(&self, other: &Self) -> bool {
        (self.is_current, &self.title, &self.model, &self.person)
            != (other.is_current, &other.title, &other.model, &other.person)
            || (&self.goal, &self.approved, &self.paste, &self.notes)
                != (&other.goal, &other.approved, &other.paste, &other.notes)
            || (&self.folders, &self.repository, &self.unrecorded)
                != (&other.folders, &other.repository, &other.unrecorded)
            || (self.effort, &self.line, self.awaits_parent())
                != (other.effort, &other.line, other.awaits_parent())
            || (self.approval(), self.outage(), self.errand(), self.held_until())
                != (other.approval(), other.outage(), other.errand(), other.held_until())
    }

    fn awaits_parent(&self) -> bool {
        self.stage() == Some(&Stage::Work(Step::AwaitingParent))
    }

    /// Describes what the session is doing, in a few words.
    pub fn activity(&self) -> &'static str {
        match self.stage() {
            _ if self.damage.is_some() => "unreadable",
            _ if self.held_until().is_some() => "waiting for the next day, since a daily limit is reached",
            _ if self.outage().is_some() => "waiting for the model",
            _ if self.approval().is_some() => "waiting for your approval",
            Some(Stage::Receive(_)) => "fetching your files",
            Some(Stage::Work(Step::Ready | Step::Approved)) => "working",
            Some(Stage::Work(Step::InTool)) => "running a tool",
            Some(Stage::Work(Step::Delegating(_))) => "waiting for its child agents",
            Some(
                Stage::Work(Step::AwaitingApproval(_) | Step::AwaitingParent)
                | Stage::Errand(Errand::ConfirmRollback(..)),
            ) => "waiting for approval",
            Some(Stage::Compact) => "summarising the conversation",
            Some(Stage::Judge { .. }) => "being judged",
            Some(Stage::Check { .. }) => "running the goal's checks",
            Some(Stage::Review { .. }) => "being reviewed",
            Some(Stage::Errand(Errand::Diff(_))) => "comparing files",
            Some(Stage::Errand(Errand::PlanRollback(_) | Errand::Restore)) => "putting files back",
            None if self.is_busy() => "waiting for a free worker",
            None => "idle",
        }
    }

    /// Returns the next time at which something happens to the session unless somebody acts first.
    pub fn deadline(&self) -> Option<Timestamp> {
        let deadlines = [
            self.approval().map(|approval| approval.expires_at),
            self.wait().map(|wait| wait.until),
            self.outage().and_then(Outage::deadline),
            self.held_until(),
            self.paste.as_ref().map(|paste| paste.until),
        ];
        deadlines.into_iter().flatten().min()
    }
}
