//! Deleting what is no longer needed.
//!
//! Candidates are found by a reader. The writer only tests each once more and deletes it,
//! a few at a time, so that a message is never kept waiting.

use futures::FutureExt;
use jiff::Timestamp;
use tenax_core::ids::SessionId;
use tenax_core::session::Session;

use crate::query::{execute, fetch};
use crate::{Result, Store, Tx};

const AT_ONCE: u64 = 100;

struct Sweep {
    /// At most `$4` ids from `$1` to `$2`, in order, that are older than `$3`.
    find: &'static str,
    /// For the id `$1`.
    delete: &'static [&'static str],
}

macro_rules! find {
    ($table:literal, $condition:literal) => {
        concat!(
            "SELECT id FROM ",
            $table,
            " WHERE id BETWEEN $1 AND $2 AND ",
            $condition,
            " ORDER BY id LIMIT $4"
        )
    };
}

const DELETE_PIECE: &[&str] =
    &["DELETE FROM outbox_files WHERE piece_id = $1", "DELETE FROM outbox WHERE id = $1"];
const DELETE_SESSION: &[&str] = &[
    "DELETE FROM messages WHERE session_id = $1",
    "DELETE FROM goal_log WHERE session_id = $1",
    "DELETE FROM model_calls WHERE session_id = $1",
    "DELETE FROM turns WHERE session_id = $1",
    "DELETE FROM sessions WHERE id = $1",
];

const FINISHED_PIECES: Sweep = Sweep {
    find: find!("outbox", "state IN ('sent', 'failed') AND COALESCE(sent_at, created_at) < $3"),
    delete: DELETE_PIECE,
};
const ENDED_TURNS: Sweep =
    Sweep { find: find!("turns", "ended_at < $3"), delete: &["DELETE FROM turns WHERE id = $1"] };

const HISTORY: [Sweep; 3] = [
    // What a model is still sent stays. So does what `/undo` of a recent compaction would bring back.
    Sweep {
        find: find!(
            "messages m",
            "created_at < $3 AND (withdrawn OR EXISTS (
                 SELECT 1 FROM messages later WHERE later.session_id = m.session_id AND later.id > m.id
                 AND later.opens = 'context' AND NOT later.withdrawn AND later.created_at < $3
             ))"
        ),
        delete: &["DELETE FROM messages WHERE id = $1"],
    },
    Sweep { find: find!("goal_log", "created_at < $3"), delete: &["DELETE FROM goal_log WHERE id = $1"] },
    Sweep { find: find!("outbox", "state <> 'pending' AND created_at < $3"), delete: DELETE_PIECE },
];

const IDLE_SESSIONS: &str = find!(
    "sessions s",
    "COALESCE(goal_state, 'achieved') = 'achieved' AND s.created_at < $3
     AND NOT EXISTS (SELECT 1 FROM queue WHERE session_id = s.id)
     AND NOT EXISTS (SELECT 1 FROM turns WHERE session_id = s.id AND ended_at IS NULL)
     AND COALESCE((SELECT created_at FROM messages WHERE session_id = s.id ORDER BY id DESC LIMIT 1), 0) < $3"
);

/// Of the session `$1`: what its chat was told while it may have been current.
macro_rules! pieces_of_session {
    () => {
        "(SELECT o.id FROM outbox o JOIN sessions s ON s.id = $1
          WHERE o.id > $1 AND o.chat = s.chat AND o.state <> 'pending'
          AND (s.left_at IS NULL OR o.created_at <= s.left_at))"
    };
}

impl Store {
    /// Forgets the deduplication keys and the finished pieces from `before`, and all turns that ended
    /// by `now`. Gives how many there were.
    pub async fn prune_bookkeeping(&self, before: Timestamp, now: Timestamp) -> Result<usize> {
        let pieces = self.sweep(&FINISHED_PIECES, before).await?;
        Ok(pieces + self.sweep(&ENDED_TURNS, now).await? + self.forget_keys(before).await?)
    }

    /// Deletes the sessions that have been idle since `before` and have no unfinished goal, and of
    /// the others what is that old and out of use. Gives how many things there were.
    pub async fn prune_history(&self, before: Timestamp, now: Timestamp) -> Result<usize> {
        let mut deleted = 0;
        for sweep in &HISTORY {
            deleted += self.sweep(sweep, before).await?;
        }
        let idle: Vec<(i64,)> = fetch!(self, IDLE_SESSIONS, i64::MIN, i64::MAX, before, u64::MAX);
        for (id,) in idle {
            deleted += self.write(move |tx| tx.prune_session(SessionId(id), before, now).boxed()).await?;
        }
        Ok(deleted)
    }

    /// Of cursors whose values are chats, forgets those whose chat has no session.
    pub async fn prune_bookmarks(&self, namespace: &'static str) -> Result<()> {
        let mut after = String::new();
        loop {
            let marks: Vec<(String,)> = fetch!(
                self,
                "SELECT name FROM cursors c WHERE platform = $1 AND name > $2
                 AND NOT EXISTS (SELECT 1 FROM sessions WHERE chat = c.value AND left_at IS NULL)
                 ORDER BY name LIMIT $3",
                namespace,
                after.as_str(),
                AT_ONCE,
            );
            let Some((last,)) = marks.last() else { return Ok(()) };
            after = last.clone();
            self.write(move |tx| tx.forget_cursors(namespace, marks).boxed()).await?;
        }
    }

    async fn sweep(&self, sweep: &'static Sweep, before: Timestamp) -> Result<usize> {
        let (mut from, mut deleted) = (i64::MIN, 0);
        loop {
            let ids: Vec<(i64,)> = fetch!(self, sweep.find, from, i64::MAX, before, AT_ONCE);
            let Some((last,)) = ids.last() else { return Ok(deleted) };
            from = last + 1;
            deleted += self.write(move |tx| tx.sweep(sweep, ids, before).boxed()).await?;
        }
    }

    async fn forget_keys(&self, before: Timestamp) -> Result<usize> {
        let (mut after, mut deleted) = ((String::new(), String::new()), 0);
        loop {
            let keys: Vec<(String, String)> = fetch!(
                self,
                "SELECT platform, key FROM seen_events WHERE (platform, key) > ($1, $2) AND seen_at < $3
                 ORDER BY platform, key LIMIT $4",
                after.0.as_str(),
                after.1.as_str(),
                before,
                AT_ONCE,
            );
            let Some(last) = keys.last() else { return Ok(deleted) };
            (after, deleted) = (last.clone(), deleted + keys.len());
            self.write(|tx| tx.forget_keys(keys).boxed()).await?;
        }
    }
}

impl Tx {
    /// With its chat's copies of what was said. It must have no queue.
    pub async fn delete_session(&mut self, session: &Session, now: Timestamp) -> Result<()> {
        execute!(
            self,
            concat!("DELETE FROM outbox_files WHERE piece_id IN ", pieces_of_session!()),
            session.id
        );
        execute!(self, concat!("DELETE FROM outbox WHERE id IN ", pieces_of_session!()), session.id);
        self.wants_scrub = true;
        self.remove_session(session, now).await
    }

    async fn prune_session(&mut self, id: SessionId, before: Timestamp, now: Timestamp) -> Result<usize> {
        let still: Vec<(i64,)> = fetch!(self, IDLE_SESSIONS, id, id, before, AT_ONCE);
        match self.session(id).await? {
            Some(session) if !still.is_empty() => self.remove_session(&session, now).await.map(|()| 1),
            _ => Ok(0),
        }
    }

    async fn remove_session(&mut self, session: &Session, now: Timestamp) -> Result<()> {
        self.keep_usage_of(session).await?;
        self.delete(DELETE_SESSION, session.id.0).await?;
        // Only its current session tells whose a chat's jobs are, and they must end if that person is revoked.
        if session.is_current && session.person.is_some() && !self.jobs_of(&session.chat).await?.is_empty() {
            let empty = self.create_session(&session.chat, now).await?;
            self.save_session(&empty, &Session { person: session.person.clone(), ..empty.clone() }, now)
                .await?;
        }
        Ok(())
    }

    async fn sweep(&mut self, sweep: &Sweep, ids: Vec<(i64,)>, before: Timestamp) -> Result<usize> {
        let mut deleted = 0;
        for (id,) in ids {
            let still: Vec<(i64,)> = fetch!(self, sweep.find, id, id, before, AT_ONCE);
            if !still.is_empty() {
                self.delete(sweep.delete, id).await?;
                deleted += 1;
            }
        }
        Ok(deleted)
    }

    async fn delete(&mut self, statements: &[&'static str], id: i64) -> Result<()> {
        for &statement in statements {
            execute!(self, statement, id);
        }
        Ok(())
    }

    async fn forget_cursors(&mut self, namespace: &str, names: Vec<(String,)>) -> Result<()> {
        for (name,) in &names {
            self.set_cursor(namespace, name, "").await?;
        }
        Ok(())
    }

    async fn forget_keys(&mut self, keys: Vec<(String, String)>) -> Result<()> {
        for (platform, key) in &keys {
            execute!(
                self,
                "DELETE FROM seen_events WHERE platform = $1 AND key = $2",
                platform.as_str(),
                key.as_str()
            );
        }
        Ok(())
    }
}
