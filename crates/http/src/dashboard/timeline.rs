//! A history as a person reads it: oldest first, each tool call with its result, and then what is yet to come.

use askama::Template;
use askama::filters::HtmlSafe;
use jiff::{SignedDuration, Timestamp};
use tenax_core::goal::{Action, Finding, LogEntry};
use tenax_core::ids::{GoalId, PersonId, SessionId};
use tenax_core::outbound::NoticeKind;
use tenax_core::session::{Assignment, Session};
use tenax_core::text::headline;
use tenax_core::transcript::{Message, Origin};
use tenax_gateway::{Child, Content, Entry, Gateway, Incident, QueuedMessage, Written};

use super::call::Call;
use super::card::Standing;
use super::figures::{At, Timed, with_code};
use super::markdown::Markdown;
use super::page::Cursor;
use crate::api::Paged;
use crate::error::Result;

const ENTRIES: i64 = 80;
const TASK_CHARS: usize = 160;
/// A notice that follows an action or a failure this closely tells of the same thing.
const SAME_MOMENT: SignedDuration = SignedDuration::from_secs(1);

#[derive(Default, Template)]
#[template(path = "parts/timeline.html")]
pub(super) struct Timeline {
    /// The end of its element's id, which tells a child's timeline from the page's own.
    name: String,
    moments: Vec<Moment>,
    /// The address of the page before.
    earlier: Option<String>,
    /// It is not the newest page.
    has_newer: bool,
}

impl HtmlSafe for Timeline {}

/// The source of a timeline's outcomes. Verdicts and notices tell the same story, so it shows only one of them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Narrator {
    Judge,
    Notices,
}

struct Moment {
    /// Unique among all sessions.
    key: String,
    at: At,
    step: Step,
}

enum Step {
    Prompt(Written),
    /// A message that waits for its turn.
    Queued(Written),
    Command(String),
    /// What Tenax told the agent in the user's place: a caption, and the words that it unfolds to.
    Briefing(&'static str, String),
    Reply(Markdown),
    /// A reply that is still being written.
    Draft(Markdown),
    Call(Call),
    Child(ChildStep),
    Verdict(LogEntry),
    Action(Timed),
    Failure(String),
    Notice(String),
    /// A notice that may name a time, or tell of an error that has code in backticks.
    TimedNotice(Timed),
    /// One that the model was shown, by its media type.
    Image(String),
    /// One that the agent sent: its id and its name.
    File(i64, String),
}

struct ChildStep {
    id: SessionId,
    role: &'static str,
    task: String,
    /// While it works, a text that is new at each rendering, so that its steps are fetched again.
    version: Option<String>,
    /// The `delegate` call that started it, in whose place it is shown. A reviewer has none.
    call: Option<Call>,
}

impl Step {
    fn call_mut(&mut self) -> Option<&mut Call> {
        match self {
            Self::Call(call) => Some(call),
            Self::Child(child) => child.call.as_mut(),
            _ => None,
        }
    }
}

impl ChildStep {
    /// Returns its badge, unless it simply ran to its end.
    fn standing(&self) -> Option<Standing> {
        if self.version.is_some() {
            return Some(Standing { tone: "active", label: "Running" });
        }
        // Its call stays open until the children that work beside it have ended too.
        self.call.as_ref().filter(|call| call.result.is_some())?.standing()
    }

    /// Returns what its parent was told: its answer, or why it has none.
    fn result(&self) -> Option<&str> {
        self.call.as_ref()?.result.as_deref()
    }
}

impl Timeline {
    /// Reads a page of the session's history or, with `goal`, of that goal's.
    pub async fn read(
        gateway: &Gateway,
        session: &Session,
        goal: Option<GoalId>,
        cursor: Cursor,
        narrator: Narrator,
    ) -> Result<Self> {
        let (page, records, now) = (cursor.page(ENTRIES), gateway.records(), gateway.now());
        let is_live = cursor.before.is_none() && (goal.is_none() || goal == session.scope().goal);
        // Both are read before the history, into which they move, so that neither is missing for a moment.
        let draft = gateway.draft(&session.chat).filter(|_| is_live && session.is_current);
        let queued =
            if is_live && session.queued > 0 { records.queued(session.id).await? } else { Vec::new() };
        let Paged::<Entry> { items, next } =
            Paged::of(records.history(session.id, goal, page).await?, page, |entry| entry.id);

        let newest = items.first().map_or(0, |entry| entry.id);
        let ids = items.last().map_or(0, |entry| entry.id)..cursor.before.unwrap_or(if is_live {
            i64::MAX
        } else {
            newest
        });
        let mut children = records.children(session.id, ids).await?.into_iter().peekable();
        // A child's timeline is shown on its parent's page.
        let own_page = session.parent.map(|_| format!("/sessions/{}", session.id)).unwrap_or_default();
        let name = session.parent.map(|_| format!("-{}", session.id)).unwrap_or_default();
        let earlier = next.map(|before| format!("{own_page}?before={before}#latest"));
        let mut timeline = Self { name, moments: Vec::new(), earlier, has_newer: cursor.before.is_some() };
        for Entry { id, at, content, .. } in items.into_iter().rev() {
            while let Some(child) = children.next_if(|child| child.id.0 < id) {
                timeline.add_child(child, session, now);
            }
            for (n, step) in timeline.take_in(id, at, content, narrator).into_iter().enumerate() {
                timeline.add(format!("{id}-{n}"), at, step);
            }
        }
        children.for_each(|child| timeline.add_child(child, session, now));
        if is_live {
            timeline.add_present(session, draft, queued, now);
        }
        Ok(timeline)
    }

    pub fn is_empty(&self) -> bool {
        self.moments.is_empty() && !self.has_newer
    }

    /// Returns the address of the timeline's end, from a page that has it.
    pub fn latest(&self) -> &'static str {
        if self.has_newer { "?#latest" } else { "#latest" }
    }

    fn add(&mut self, key: String, at: Timestamp, step: Step) {
        self.moments.push(Moment { key, at: At(at), step });
    }

    fn add_child(
        &mut self,
        Child { id, assignment, task: prompt, created_at }: Child,
        parent: &Session,
        now: Timestamp,
    ) {
        let (role, task) = match assignment {
            Assignment::Review => ("Review", "The reviewer looks at the work".to_owned()),
            Assignment::Task { .. } => {
                ("Child agent", headline(prompt.split("\n\n").next().unwrap_or_default(), TASK_CHARS))
            }
        };
        let version = parent.turn.iter().any(|turn| turn.children().contains(&id)).then(|| now.to_string());
        let child = ChildStep { id, role, task, version, call: None };
        for moment in &mut self.moments {
            if let Step::Call(call) = &mut moment.step
                && call.delegates(&prompt)
            {
                let call = Some(std::mem::take(call));
                moment.step = Step::Child(ChildStep { call, ..child });
                return;
            }
        }
        self.add(id.to_string(), created_at, Step::Child(child));
    }

    /// Adds what is happening now: the calls without a result, the reply so far, and the messages that wait.
    fn add_present(
        &mut self,
        session: &Session,
        draft: Option<String>,
        queued: Vec<QueuedMessage>,
        now: Timestamp,
    ) {
        let children = session.turn.as_ref().map_or(0, |turn| turn.children().len());
        let calls = self.moments.iter_mut().filter_map(|moment| moment.step.call_mut());
        let open_calls = calls.filter(|call| call.result.is_none() && session.turn.is_some());
        for (place, call) in open_calls.enumerate() {
            let (tone, label) = match place {
                _ if children > 0 && call.tool == "delegate" => ("active", "Running"),
                0 if session.approval().is_some() => ("approval", "Needs approval"),
                0 => ("active", "Running"),
                _ => ("paused", "Next"),
            };
            call.pending = Some(Standing { tone, label });
        }
        let last_step = self.moments.last().map(|moment| &moment.step);
        let is_stored = |draft: &String| matches!(last_step, Some(Step::Reply(reply)) if reply.0.trim().starts_with(draft.trim()));
        if let Some(draft) = draft.filter(|draft| !is_stored(draft)) {
            self.add("draft".to_owned(), now, Step::Draft(Markdown(draft)));
        }
        for QueuedMessage { id, text, files, .. } in queued {
            let files = files.into_iter().map(|file| file.name).collect();
            self.add(id.to_string(), now, Step::Queued(Written { text, files, sets_goal: false }));
        }
    }

    /// Returns the steps that an entry adds. The text of a result adds none, but joins its call.
    fn take_in(&mut self, id: i64, at: Timestamp, content: Content, narrator: Narrator) -> Vec<Step> {
        match (content, narrator) {
            (Content::Verdict(verdict), Narrator::Judge) => vec![Step::Verdict(verdict)],
            (Content::Notice(kind, _), Narrator::Judge) if self.has_told(kind, at) => Vec::new(),
            (
                Content::Notice(
                    NoticeKind::GoalWaiting
                    | NoticeKind::GoalStatus
                    | NoticeKind::GoalPaused
                    | NoticeKind::Delay
                    | NoticeKind::Warning
                    | NoticeKind::Refusal,
                    text,
                ),
                _,
            ) => {
                vec![Step::TimedNotice(Timed(text))]
            }
            (Content::Notice(_, text), _) => vec![Step::Notice(text)],
            (Content::File(name), _) => vec![Step::File(id, name)],
            (Content::Incident(Incident::Command(text)), _) => vec![Step::Command(text)],
            (Content::Incident(Incident::Failure(cause)), Narrator::Judge) => vec![Step::Failure(cause)],
            (Content::Action(action, person), Narrator::Judge) if action != Action::Set => {
                let by = person.map(|person| {
                    if person == PersonId::owner() { "you".to_owned() } else { person.to_string() }
                });
                vec![Step::Action(Timed(
                    by.map_or_else(|| action.to_string(), |by| format!("{action} — {by}")),
                ))]
            }
            (Content::Message(message, origin), _) => self.take_in_message(message, origin, narrator),
            _ => Vec::new(),
        }
    }

    fn take_in_message(&mut self, message: Message, origin: Origin, narrator: Narrator) -> Vec<Step> {
        match (message, origin) {
            (Message::Image(image), _) => vec![Step::Image(image.media_type)],
            (Message::User { text }, Origin::Person | Origin::Job) => {
                let written = Written::of(&text);
                let terms = (written.sets_goal && narrator == Narrator::Judge)
                    .then_some(Step::Briefing("What the agent was told", text));
                [Step::Prompt(written)].into_iter().chain(terms).collect()
            }
            (Message::User { text }, Origin::Summary) => {
                vec![Step::Briefing("A summary replaced the conversation so far", text)]
            }
            (Message::User { text }, Origin::Note) => {
                vec![Step::Briefing("Tenax gave the agent a note", text)]
            }
            (Message::User { text }, Origin::Continuation) if narrator == Narrator::Judge => {
                vec![Step::Briefing("Continuing toward the goal", text)]
            }
            (Message::Assistant(reply), _) => {
                let words = (!reply.text.trim().is_empty()).then_some(Step::Reply(Markdown(reply.text)));
                words.into_iter().chain(reply.calls.into_iter().map(|call| Step::Call(call.into()))).collect()
            }
            (Message::Tool { call_id, text, images }, _) => {
                let images = images.into_iter().map(|image| Step::Image(image.media_type));
                self.join_call(&call_id, text).into_iter().chain(images).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Returns whether the verdicts, actions and failures tell what a notice of this kind does.
    fn has_told(&self, kind: NoticeKind, at: Timestamp) -> bool {
        use NoticeKind::{GoalAchieved, GoalBlocked, GoalContinuing, GoalSet};
        let mut just_before =
            self.moments.iter().rev().take_while(|it| at.duration_since(it.at.0) < SAME_MOMENT);
        let nearest = just_before.find(|it| !matches!(it.step, Step::Verdict(_)));
        matches!(kind, GoalSet | GoalContinuing | GoalBlocked | GoalAchieved)
            || nearest.is_some_and(|it| matches!(it.step, Step::Action(_) | Step::Failure(_)))
    }

    /// Adds a result to its call, or returns a step for it if the call is on another page.
    fn join_call(&mut self, id: &str, result: String) -> Option<Step> {
        let mut calls = self.moments.iter_mut().rev().filter_map(|moment| moment.step.call_mut());
        let open = calls.find(|call| call.id == id && call.result.is_none());
        let Some(call) = open else { return Some(Step::Call(Call::of_result(result))) };
        call.result = Some(result);
        None
    }
}

pub(super) fn outcome(verdict: &LogEntry) -> Standing {
    let (tone, label) = match verdict.finding {
        Some(Finding::Done) => ("achieved", "Done"),
        Some(Finding::Blocked) => ("blocked", "Blocked"),
        Some(Finding::Continue) => ("active", "Continue"),
        None => ("paused", "Not judged"),
    };
    Standing { tone, label }
}
