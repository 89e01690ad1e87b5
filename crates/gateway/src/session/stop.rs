//! Stopping all that a session is doing.

use std::fmt::{self, Display, Formatter};

use tenax_core::goal::{self, Cause, State};
use tenax_core::text::counted;
use tenax_core::turn::{self, Errand};
use tenax_store::{Result, outbox};

use super::effects::{tell_goal, tell_turn};
use super::queue;
use super::tx::SessionTx;
use crate::outbox::Order;

/// What a stop has ended. It reads as the answer to `/stop`.
pub struct Stopped {
    was_busy: bool,
    /// A rollback is putting files back, which nothing stops.
    is_restoring: bool,
    processes: usize,
    paused_goal: bool,
    /// The number of goals in the line that is now held.
    held_goals: usize,
    messages: u32,
    /// The number of pieces of replies that will not be sent.
    pieces: usize,
}

/// Ends the turn and the session's processes, pauses the goal, holds the line, and cancels the waiting messages and
/// the unsent rest of any reply.
pub async fn stop(tx: &mut SessionTx<'_>) -> Result<Stopped> {
    let session = tx.session();
    let (id, was_busy) = (session.id, session.is_busy());
    let paused_goal = session.unfinished_goal().is_some_and(|goal| !matches!(goal.state(), State::Paused(_)));
    let processes = tx.services().tools().running_processes(id);
    tx.after_commit(move |services| services.tools().stop_processes(id));
    tell_turn(tx, turn::Event::Stopped).await?;
    tell_goal(tx, goal::Event::Pause(Cause::Stopped)).await?;
    tx.line_mut().hold();
    let held_goals = tx.session().line.waiting().iter().filter(|waiting| waiting.job.is_none()).count();
    let (messages, pieces) = (queue::clear(tx).await?, drop_rest_of_replies(tx).await?);
    let is_restoring = tx.session().errand() == Some(&Errand::Restore);
    Ok(Stopped { was_busy, is_restoring, processes, paused_goal, held_goals, messages, pieces })
}

/// Cancels the pieces of replies that have yet to go out, and counts them. A reply keeps its first
/// piece, so that none is lost whole.
async fn drop_rest_of_replies(tx: &mut SessionTx<'_>) -> Result<usize> {
    let services = tx.services();
    let (db, session) = tx.db();
    let pieces = outbox::drop_rest_of_replies(db, &session.chat).await?;
    let count = pieces.len();
    if count > 0 {
        services.outbox.order_after_commit(db, &session.chat, Order::Cancel(pieces));
    }
    Ok(count)
}

impl Stopped {
    /// Returns whether there was nothing to stop.
    pub fn is_nothing(&self) -> bool {
        !(self.was_busy || self.paused_goal) && self.processes + self.pieces == 0
    }
}

impl Display for Stopped {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("⏹ Stopped.")?;
        match self.processes {
            0 if !self.was_busy && self.pieces == 0 => f.write_str(" Nothing was running.")?,
            0 => {}
            1 => f.write_str(" 1 background process was ended.")?,
            count => write!(f, " {count} background processes were ended.")?,
        }
        if self.is_restoring {
            f.write_str(" The rollback goes on to its end, and /rollback last then undoes it.")?;
        }
        if self.pieces > 0 {
            write!(f, " The rest of the reply, {}, was not sent.", counted(self.pieces as u64, "message"))?;
        }
        if self.paused_goal {
            f.write_str(" The goal is paused; /goal resume takes it up again.")?;
        }
        if self.held_goals > 0 {
            let goals = counted(self.held_goals as u64, "goal");
            write!(f, " The line, with {goals}, is held until /goal resume or /goal clear.")?;
        }
        match self.messages {
            0 => Ok(()),
            1 => f.write_str(" 1 queued message was cancelled."),
            count => write!(f, " {count} queued messages were cancelled."),
        }
    }
}
