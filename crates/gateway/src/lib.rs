//! The gateway: everything between a surface and the agent.
//!
//! # The life of a message
//!
//! 1. `ingress` admits its sender, records its key and either puts it in the `queue` or, if it is a
//!    command, lets `control` carry it out. Only after that commit does its adapter confirm it.
//! 2. The `scheduler` gives the session a worker, which claims the next thing to do (`turn`): the
//!    open turn, else the oldest message, else the goal's continuation.
//! 3. Each step of the turn commits with all that follows from it, and only while the turn is open.
//! 4. Replies and notices are rows of the `outbox`, which a courier for each chat sends in order.
//!
//! Every one of these changes is an operation at a session's `desk`. What is in memory only says
//! which rows to look at next, so a restart is the same as any other interruption: `recovery`
//! finds the rows again, and workers go on from the last step that was recorded.
//!
//! It may depend on `tenax-core`, `-store`, `-llm`, `-tools`, `-agent` and `-adapter`, and never on a
//! platform's crate or another surface.

mod access;
mod alarms;
mod approval;
mod bookmarks;
mod chat;
mod clock;
mod control;
mod desk;
mod effects;
mod full_disk;
mod handle;
mod hub;
mod ingress;
mod jobs;
mod memory;
mod outbox;
mod owner;
mod parts;
mod platform;
mod pruning;
mod queue;
mod recovery;
mod scheduler;
mod totals;
mod turn;
mod waiting;

pub use access::{Paired, UNKNOWN_CODE, redeem_code};
pub use clock::Clock;
pub use handle::Gateway;
pub use outbox::Feed;
pub use owner::{Act, ActError, Addressee, Receipt};
pub use parts::{LocalChats, Parts, Settings};
pub use platform::{Connection, Health};
pub use tenax_adapter::{Delivery, Fate};
pub use tenax_store::{
    Applicant, Census, DailyUsage, Entry, FailedSend, Happening, Listed, Member, Page, Records, Selection,
    SignIn, SignIns, StoreError, UsageTotal,
};
pub use totals::Totals;
pub use turn::CHAT_TOOLS;
