//! What goes into the turn's state machine, and what comes out of it.

use jiff::Timestamp;

use super::{Approval, ChildRequest, Delegation, FailedCall, Prompt};
use crate::goal::{Action, Fingerprint, Inspection, Verdict};
use crate::ids::{GoalId, PieceId, SessionId};
use crate::image::ImageRef;
use crate::inbound::Choice;
use crate::outbound::Progress;
use crate::transcript::{Message, Origin, Reply};

/// Something that happens to a turn.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A worker takes the turn up, for the first time or after a break.
    Claimed,
    /// The step has to begin again. The text gives the cause, as in "Tenax was restarted".
    Restarted(&'static str),
    /// More files of the prompt's album have come.
    AlbumGrew(Prompt),
    /// The prompt's files have been fetched, and `text` now describes them.
    Received {
        text: String,
        images: Vec<ImageRef>,
        needs_answer: bool,
    },
    /// The model has replied. A reply without calls is the turn's last.
    Replied(Reply),
    /// The model's reply can't be used. The text is for people.
    ReplyFlawed(Flaw, String),
    /// The model's summary can't be used. The text is for people.
    SummaryFlawed(String),
    ProviderFailed(FailedCall),
    /// Its author's daily limit is reached, and lasts until this time.
    Held(Timestamp),
    /// It should look again whether that limit still holds.
    Released,
    /// An alarm has rung, at this time.
    TimePassed(Timestamp),
    /// The turn has made as many model calls as one may.
    OutOfSteps {
        limit: u32,
    },
    /// The conversation has been summarised, or needed no summary.
    Compacted,
    ApprovalAsked(Approval),
    ApprovalAnswered(Choice),
    /// The request can't be answered any more. The text completes "a request for approval …".
    ApprovalLapsed(String),
    /// A child's call needs approval for this reason, and would do this.
    ParentAsked {
        reason: String,
        action: String,
    },
    /// The parent lets the call run, or else says why not.
    ParentAnswered(Option<Skip>),
    /// The call that has begun, and perhaps some after it, have been given to child agents.
    Delegated(Delegation),
    ChildAsked(ChildRequest),
    /// The first of the children's requests is decided without a person. A skip refuses it.
    ChildRequestSettled(Option<Skip>),
    CallBegan,
    /// A tool call has given this result.
    CallEnded(Message),
    /// Every call of a reply has its result. There is no fingerprint if one of them waited for something.
    StepEnded(Option<Fingerprint>),
    /// The goal has become active, and pays from now on.
    GoalActivated(GoalId),
    /// The goal has gone from active to waiting.
    GoalSlept,
    /// The goal was cleared.
    GoalRemoved,
    /// The goal's budget allows no more model calls.
    BudgetSpent,
    /// The judge has said done, and there is work to inspect.
    CheckDue(Verdict),
    /// The checks have passed, and this session has been started to review the work.
    ReviewBegan(Box<Inspection>, SessionId),
    /// A child session has given its last reply, or the reason why it has none.
    ChildEnded(SessionId, Result<String, String>),
    /// A rollback's plan has been stored.
    RestoreBegan,
    ErrandDone,
    /// The goal's criteria have changed, so a verdict that is under way is void.
    CriteriaChanged,
    /// The goal has its verdict on this turn, or wants none.
    JudgingOver,
    Stopped,
    Failed(String),
}

/// Something that the gateway does for a turn.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Add the message that opens the turn to the history.
    AppendPrompt {
        text: String,
        origin: Origin,
    },
    /// Do the same, with a note that its files were never fetched.
    AppendPromptWithoutFiles {
        text: String,
        origin: Origin,
    },
    Append(Message),
    /// Give the first unanswered call a result without running it.
    SkipNextCall(Skip),
    /// Do the same for every unanswered call, since providers refuse a history with open calls.
    SkipOpenCalls,
    /// Give the first unanswered call this result.
    AnswerNextCall(String),
    /// Tell the chat which job the next reply belongs to.
    SendHeading(String),
    /// Send the agent's words to the chat.
    SendReply {
        text: String,
        is_last: bool,
    },
    Warn(String),
    /// Tell the model what was wrong with its reply.
    Correct(Flaw),
    /// Tell the model that it is repeating itself.
    PointOutLoop,
    /// Tell the chat, silently, that the turn waits for its provider.
    AnnounceOutage(String),
    /// Tell the chat, with a notification, that the wait has grown long.
    RingAboutOutage(String),
    Show(Progress),
    /// Show that the agent is at work.
    ShowBegan,
    /// Take the buttons off a request for approval.
    RemoveButtons(PieceId),
    /// Record what a person did, with the goal.
    Record(Action),
    /// Count the finished turn, and have its goal say whether it is judged.
    Count {
        began_wait: bool,
    },
    /// Have the parent get approval for this child's next call.
    AskParent {
        reason: String,
        action: String,
    },
    /// Let a child's call run, or else tell it why not.
    AnswerChild(SessionId, Option<Skip>),
    /// End the child session's turn, unless it has ended by itself.
    StopChild(SessionId),
    /// Make the worker drop what it is doing and look at the turn again.
    InterruptWorker,
    /// Close the turn. Only a report follows it.
    End(Ending),
    /// Pause the goal for this cause or, without a running goal, tell the chat.
    ReportFailure(String),
    /// Pause the goal as stalled or, without an active goal, tell the chat.
    ReportLoop,
}

/// A fault of a reply that the model can mend if it is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Empty,
    /// The provider could not read a tool call.
    MalformedCall,
    /// The output limit came in the middle of a call, or before anything usable.
    CutOff,
    /// A tool call was written into the reply's text.
    CallAsText,
    /// A reviewer's last reply holds no verdict.
    NoVerdict,
}

/// The reason why a tool call gets a result that is not its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    /// It had begun when it was interrupted.
    OutcomeUnknown,
    /// The turn ended before it.
    NotRun,
    Denied,
    /// Nobody answered the request for approval.
    Unanswered,
    /// It needs approval, in a chat that has nobody to ask.
    NobodyToAsk,
}

/// The way in which a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    Stopped,
    OverBudget,
    Looped,
    Failed,
}
