//! The reasons why a command, a message or a tool's request is not carried out.

use tenax_core::command::BadBrief;
use tenax_core::goal;
use tenax_core::ids::{PersonId, SessionId};
use tenax_core::line::MAX_WAITING;
use tenax_core::memory::{ENTRY_CHARS, MOST_ENTRIES};
use tenax_core::schedule::{LONGEST_TEXT, MOST_JOBS};
use tenax_core::turn::{MAX_CHILDREN_AT_ONCE, MAX_CHILDREN_PER_TURN};
use tenax_store::StoreError;
use tenax_tools::{FolderError, SHELL};

pub(crate) const HOW_TO_SCHEDULE: &str =
    "To schedule something, just ask, as in: remind me on Friday at 9 to send the invoice.";

/// A reason why nothing was done. Its text names the cause and the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The text completes "To …".
    #[error("I'm in the middle of something. To {0}, use /stop first.")]
    Busy(&'static str),
    #[error(
        "I'm in the middle of something. To set a new goal, use /stop first, or put it in line with /next."
    )]
    BusyForGoal,
    /// The parser's answer to a command whose argument it can't read.
    #[error("{0}")]
    Unreadable(String),
    #[error("There is no /{typed}. Did you mean /{nearest}? /help lists them all.")]
    UnknownCommand { typed: String, nearest: &'static str },
    #[error("⚠ That message is over 1 MB, so I didn't take it. Put it in a file in the workspace.")]
    MessageTooLarge,
    #[error(
        "⚠ The queue is full: {waiting} messages are waiting, so I didn't take \"{beginning}\". Send it again \
         later, or use /stop to cancel them all."
    )]
    QueueFull { waiting: u32, beginning: String },

    #[error(transparent)]
    Goal(#[from] goal::Refusal),
    /// The chat has no goal. The text points to the chats nearby that have one.
    #[error("{}{pointer}", goal::Refusal::NoGoal)]
    NoGoalToControl { pointer: String },
    #[error("No goal was set. {0}")]
    GoalNotSet(Box<Self>),
    #[error(transparent)]
    BadGoal(#[from] BadBrief),
    #[error("The budget is as it was. {0}")]
    BudgetNotChanged(Box<Self>),
    #[error("A check or a gate runs a command, so it needs `{SHELL}` among this chat's tools.")]
    NoShell,
    #[error("Its checks need an approval that they never had. Ask me to schedule it again.")]
    ChecksNotApproved,
    #[error(
        "A money budget can't be kept, because the price of {model} is not known. Set {setting} in the config, \
         or limit tokens instead."
    )]
    NoPrice { model: String, setting: &'static str },
    #[error("No webhook route named \"{route}\" can be waited for. {}.", cure_among(.known))]
    NoSuchRoute { route: String, known: Vec<String> },
    #[error("This session has no background process {0}.")]
    NoSuchProcess(String),

    #[error(
        "The line is full, at {MAX_WAITING} goals, so this one was not added. /goals remove N makes room."
    )]
    LineFull,
    #[error("Search for a few words. Punctuation is left out, and a whole paragraph is too much.")]
    NoSearchWords,
    #[error("This chat has no goal {0}. /goals lists them with their numbers.")]
    NoSuchGoal(u32),
    #[error("Goal {0} is not in the line. It may have started, or been removed.")]
    NotInLine(u32),
    #[error("Goal {0} is achieved, so there is nothing left to do with it.")]
    GoalIsOver(u32),
    #[error("Its author, {0}, no longer has the rights with which they asked for it.")]
    AuthorNotAdmitted(PersonId),
    #[error("What was stored of it can't be read. Remove it, and write it again.")]
    RequestUnreadable,
    #[error(
        "A goal can be set only in a turn that a person's message began. Say in your reply what you would set."
    )]
    GoalWithoutPerson,
    #[error("A plan belongs to a standing goal, and there is none. Go on without it.")]
    PlanWithoutGoal,

    #[error("its text is empty. Say what the child agent is to do, with all that it needs to know.")]
    NoTask,
    #[error("the goal's budget is spent, so no child agent was started.")]
    NoBudgetForChild,
    #[error(
        "{MAX_CHILDREN_AT_ONCE} child agents at most run at once, so none was started for it. Delegate it again."
    )]
    TooManyChildrenAtOnce,
    #[error(
        "a turn starts {MAX_CHILDREN_PER_TURN} child agents at most, so none was started for it. Do it yourself."
    )]
    TooManyChildrenInTurn,

    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error("This chat's workspace can't be used. {0}")]
    NoWorkspace(String),
    #[error("Tenax {0}.")]
    BadGlob(String),
    #[error("No change to a file is on record here, so there is nothing to show or to put back.")]
    NothingChanged,
    #[error("No change by turn {0} is on record. /rollback lists the turns that changed files.")]
    NoSuchTurn(i32),
    #[error(
        "Nothing was put back, because {path} is not among the changes since {point}. /diff lists the files."
    )]
    PathNotChanged { path: String, point: String },
    #[error("The files can't be compared, because {0}.")]
    NoCheckpoint(String),
    /// The answer of a rollback that put nothing back.
    #[error("{0}")]
    NotRolledBack(String),
    /// The same, of one that would go ahead if it were confirmed.
    #[error("{0}")]
    RollbackUnconfirmed(String),

    /// The text completes "Only its author or an owner can …".
    #[error("That is somebody else's. Only its author or an owner can {0}.")]
    NotYours(&'static str),
    #[error(
        "This chat's goal is somebody else's. You can do that once an owner has given its folder to the chat with /share."
    )]
    GoalNotShared,
    #[error("Only its author or an owner can raise the goal's budget.")]
    BudgetRaised,
    #[error("Only an owner can {0}.")]
    OwnersOnly(&'static str),
    #[error("No shared folder has that number. /share lists them.")]
    NoSuchShare,
    #[error("This chat has {0} shared folders already. Take one back first.")]
    TooManyShares(usize),
    #[error("Nobody with that id is admitted. `tenax people list` shows who is.")]
    NoSuchPerson,
    #[error(
        "The config makes them an owner. Name other `owners` for their platform there, and run `tenax reload`."
    )]
    OwnerByConfig,

    #[error(
        "A yes or no counts only from the person whose turn has asked. An owner can use /approve or /deny."
    )]
    AnswerFromAnother,
    #[error("Nothing is waiting for approval.")]
    NoRequest,
    #[error("That request is no longer open.")]
    RequestClosed,
    #[error("That was written before the request that is open now. Read it and answer again.")]
    AnswerBeforeRequest,

    #[error("This session has no turn to withdraw.")]
    NoTurnToWithdraw,
    #[error("This chat has no earlier session.")]
    NoEarlierSession,
    #[error("No session matches \"{0}\". /sessions lists them.")]
    NoSessionMatches(String),
    #[error("Several sessions match:\n{menu}")]
    SeveralSessionsMatch { menu: String },
    #[error("That session can't be read. `tenax sessions export {0}` prints what is left of it.")]
    SessionDamaged(SessionId),
    #[error("It is at work, or its goal is waiting. Send /stop in its chat first.")]
    SessionAtWork,
    #[error("The file could not be saved: {0}")]
    FileNotSaved(String),

    #[error("Memory belongs to one person, so it is kept and shown only in a private chat.")]
    NotPrivate,
    #[error("No entry has that number. /memory lists them.")]
    NoSuchEntry,
    #[error("Not exactly one entry has those words:\n{}", goal::numbered(.entries))]
    UnclearEntry { entries: Vec<String> },
    #[error("An entry has {ENTRY_CHARS} characters at most. Shorten or split it.")]
    EntryTooLong,
    #[error("The memory is full, at {MOST_ENTRIES} entries. Remove one first.")]
    MemoryFull,

    #[error("{HOW_TO_SCHEDULE}")]
    JobByCommand,
    #[error("No job has that number. /schedule lists them.")]
    NoSuchJob,
    #[error("A goal can't schedule work outside its own budget. To go on later, wait with the goal tool.")]
    JobInGoal,
    #[error("The text is over {LONGEST_TEXT} bytes. Put it in a file, and name that.")]
    JobTooLong,
    #[error("This chat has {MOST_JOBS} jobs already. Remove one first.")]
    TooManyJobs,
}

fn cure_among(routes: &[String]) -> String {
    match routes {
        [] => "Add one to platforms.webhook.routes, with wake_only: true".to_owned(),
        _ => format!("Those that can: {}", routes.join(", ")),
    }
}

/// The result of an operation that may be refused. A refused operation has changed nothing.
pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) enum Failure {
    Refused(Refusal),
    Store(StoreError),
}

/// Parts a refusal, which is answered, from a failure of the store, which rolls the transaction back.
pub(crate) fn separate<T>(outcome: Outcome<T>) -> Result<Result<T, Refusal>, StoreError> {
    match outcome {
        Ok(done) => Ok(Ok(done)),
        Err(Failure::Refused(refusal)) => Ok(Err(refusal)),
        Err(Failure::Store(error)) => Err(error),
    }
}

impl<T: Into<Refusal>> From<T> for Failure {
    fn from(refusal: T) -> Self {
        Self::Refused(refusal.into())
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}
