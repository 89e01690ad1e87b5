//! The gateway: everything between a surface and the agent.
//!
//! # The life of a message
//!
//! 1. `ingress` admits its sender, and records its key. It puts a message in the session's queue, and
//!    hands a command to `control`. The adapter confirms the event only after that commit.
//! 2. The scheduler gives the session a worker, which claims the next thing to do (`turn`): the open
//!    turn, else the oldest message, else the goal's continuation.
//! 3. Each step of the turn commits with all that follows from it, and only while the turn is open.
//! 4. Replies and notices are rows of the `outbox`. In `delivery`, a courier for each chat sends them in order.
//!
//! Each of these changes is made in a `session` transaction. What is in memory only says which rows
//! to look at next, so a restart is the same as any other interruption.
//!
//! # Layers
//!
//! A module uses only those in the rows below its own.
//!
//! | Modules | Job |
//! |---|---|
//! | `handle` | [`Gateway`], for the binary and the local surfaces |
//! | `background` | The long-lived tasks, recovery at start, and reloads |
//! | `ingress` | The way in |
//! | `control`, `delivery` | Commands, and the way out |
//! | `turn` | A worker's side of a turn |
//! | `schedule` | Reminders and jobs |
//! | `line` | The line of goals |
//! | `daily_limit`, `goal`, `memory`, `recall`, `share` | One feature each, as functions on a transaction |
//! | `people`, `rights` | Who is admitted and in which role; who may do what |
//! | `changes`, `folder` | Checkpoints, `/diff` and `/rollback`; the folder that is worked in |
//! | `session` | The transaction, and the interpreter of both state machines' effects |
//! | `services` | The parts below, gathered in one value |
//! | `outbox` | Storing what is to be said |
//! | `models`, `platforms`, `recorder` | What the gateway talks to |
//! | `runtime`, `refusal`, `settings` | Time, tasks, the scheduler and alarms; refusals; settings |
//!
//! This crate may depend on `tenax-core`, `-store`, `-llm`, `-tools`, `-checkpoint`, `-agent` and `-adapter`, and
//! never on a platform's crate or another surface.

mod background;
mod changes;
mod control;
mod daily_limit;
mod delivery;
mod folder;
mod goal;
mod handle;
mod ingress;
mod line;
mod memory;
mod models;
mod outbox;
mod people;
mod platforms;
mod recall;
mod recorder;
mod refusal;
mod rights;
mod runtime;
mod schedule;
mod services;
mod session;
mod settings;
mod share;
mod turn;

pub use changes::comparison::Comparison;
pub use changes::diff::{Diff, Subject};
pub use changes::turns::{ChangingTurn, History};
pub use handle::{Act, ActError, Addressee, Gateway, Receipt, Written, skip_in};
pub use line::overview::{ListedGoal, Place};
pub use outbox::Feed;
pub use people::{Paired, Person, UNKNOWN_CODE};
pub use platforms::{Connection, Health, LocalChats};
pub use refusal::Refusal;
pub use runtime::{Clock, NotReloaded, ReloadRequest, Reloaded, Totals};
pub use services::{Configured, Parts};
pub use settings::Settings;
pub use tenax_adapter::{Delivery, Fate};
pub use tenax_store::{
    Applicant, Census, Child, Content, DailyUsage, Entry, FailedSend, GoalRecord, Incident, Listed, Overview,
    Page, QueuedMessage, Records, Selection, SignIn, SignIns, StoreError, UsageTotal,
};
pub use turn::CHAT_TOOLS;
