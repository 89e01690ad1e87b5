//! What the gateway keeps in memory in order to run: time, tasks, and who is due to do what.

mod alarms;
mod clock;
mod current;
mod handoff;
mod metrics;
mod open_calls;
mod permits;
mod reloads;
mod scheduler;
mod stopped_schedules;
mod stopwatch;
mod tasks;
mod transfers;

pub(crate) use alarms::{Alarm, Alarms};
pub use clock::Clock;
pub(crate) use clock::{Uptime, back_off};
pub(crate) use current::Current;
pub(crate) use handoff::Handoff;
pub(crate) use metrics::Metrics;
pub use metrics::Totals;
pub(crate) use open_calls::{Metering, OpenCalls};
pub(crate) use permits::Permit;
pub(crate) use reloads::Reloads;
pub use reloads::{NotReloaded, ReloadRequest, Reloaded};
pub(crate) use scheduler::{Claimed, Demand, Priority, Scheduler, Ticket};
pub(crate) use stopped_schedules::StoppedSchedules;
pub(crate) use stopwatch::{Stopwatch, Stopwatches};
pub(crate) use tasks::Tasks;
pub(crate) use transfers::Transfers;
