//! Deleting what is no longer needed.
//!
//! Candidates are found by a reader. The writer only tests each once more and deletes it,
//! a few at a time, so that a message is never kept waiting.

use futures::FutureExt;
use jiff::Timestamp;
use tenax_core::ids::SessionId;
use tenax_core::session::Session;

use crate::query::{execute, fetch};
use crate::{Result, Store, Tx, sessions, usage};

/// The most rows deleted in one transaction.
const AT_ONCE: u64 = 100;

/// One kind of row that is deleted when it is old.
struct Sweep {
    /// The query for at most `$4` ids from `$1` to `$2`, in order, that are older than `$3`.
    find: &'static str,
    /// The statements that delete the row `$1`.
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
// The bound on `id` changes no result, but begins the search where the session began.
const DELETE_PIECES_OF_SESSION: &[&str] = &[
    "DELETE FROM outbox_files WHERE piece_id IN (
         SELECT id FROM outbox WHERE session_id = $1 AND id > $1 AND state <> 'pending'
     )",
    "DELETE FROM outbox WHERE session_id = $1 AND id > $1 AND state <> 'pending'",
];
const DELETE_SESSION: &[&str] = &[
    "DELETE FROM queue WHERE session_id = $1",
    "DELETE FROM messages WHERE session_id = $1",
    "DELETE FROM image_parts WHERE session_id = $1",
    "DELETE FROM verdicts WHERE session_id = $1",
    "DELETE FROM goal_actions WHERE session_id = $1",
    "DELETE FROM incidents WHERE session_id = $1",
    "DELETE FROM goals WHERE session_id = $1",
    "DELETE FROM model_calls WHERE session_id = $1",
    "DELETE FROM turns WHERE session_id = $1",
    "DELETE FROM checkpoints WHERE session_id = $1",
    "DELETE FROM baselines WHERE session_id = $1",
    "DELETE FROM rollbacks WHERE session_id = $1",
    "DELETE FROM sessions WHERE id = $1",
];

/// A table of deduplication keys, whose rows are named by a group and a key.
struct KeyTable {
    /// The query for at most `$4` names after (`$1`, `$2`), in order, that are older than `$3`.
    find: &'static str,
    delete: &'static str,
}

const EVENT_KEYS: KeyTable = KeyTable {
    find: "SELECT platform, key FROM seen_events WHERE (platform, key) > ($1, $2) AND seen_at < $3
           ORDER BY platform, key LIMIT $4",
    delete: "DELETE FROM seen_events WHERE platform = $1 AND key = $2",
};
const IDEMPOTENCY_KEYS: KeyTable = KeyTable {
    find: "SELECT chat, key FROM idempotency_keys WHERE (chat, key) > ($1, $2) AND seen_at < $3
           ORDER BY chat, key LIMIT $4",
    delete: "DELETE FROM idempotency_keys WHERE chat = $1 AND key = $2",
};

const FINISHED_PIECES: Sweep = Sweep {
    find: find!("outbox", "state IN ('sent', 'failed') AND COALESCE(sent_at, created_at) < $3"),
    delete: DELETE_PIECE,
};
const ENDED_TURNS: Sweep =
    Sweep { find: find!("turns", "ended_at < $3"), delete: &["DELETE FROM turns WHERE id = $1"] };

const HISTORY: [Sweep; 7] = [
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
    // An image goes whole, once no message refers to it.
    Sweep {
        find: find!(
            "image_parts p",
            "part = 0 AND created_at < $3 AND NOT EXISTS (
                 SELECT 1 FROM messages m WHERE m.session_id = p.session_id AND m.body LIKE '%\"key\":\"' || p.key || '\"%'
             )"
        ),
        delete: &[
            "DELETE FROM image_parts WHERE (session_id, key) = (SELECT session_id, key FROM image_parts WHERE id = $1)",
        ],
    },
    Sweep { find: find!("verdicts", "created_at < $3"), delete: &["DELETE FROM verdicts WHERE id = $1"] },
    Sweep {
        find: find!("goal_actions", "created_at < $3"),
        delete: &["DELETE FROM goal_actions WHERE id = $1"],
    },
    Sweep { find: find!("incidents", "created_at < $3"), delete: &["DELETE FROM incidents WHERE id = $1"] },
    Sweep { find: find!("goals", "closed_at < $3"), delete: &["DELETE FROM goals WHERE id = $1"] },
    Sweep { find: find!("outbox", "state <> 'pending' AND created_at < $3"), delete: DELETE_PIECE },
];

const IDLE_SESSIONS: &str = find!(
    "sessions s",
    "s.created_at < $3 AND s.paste IS NULL
     AND NOT EXISTS (SELECT 1 FROM goals WHERE session_id = s.id AND closed_at IS NULL AND state <> 'achieved')
     AND NOT EXISTS (SELECT 1 FROM queue WHERE session_id = s.id)
     AND NOT EXISTS (SELECT 1 FROM lines WHERE chat = s.chat AND s.left_at IS NULL)
     AND NOT EXISTS (SELECT 1 FROM turns WHERE session_id = s.id AND ended_at IS NULL)
     AND COALESCE((SELECT created_at FROM messages WHERE session_id = s.id ORDER BY id DESC LIMIT 1), 0) < $3"
);

/// Forgets the deduplication keys and the finished pieces from `before`, and all turns that ended
/// by `now`. Returns how many there were.
pub async fn bookkeeping(store: &Store, before: Timestamp, now: Timestamp) -> Result<usize> {
    let pieces = sweep(store, &FINISHED_PIECES, before).await?;
    let keys = forget_keys(store, &EVENT_KEYS, before).await?
        + forget_keys(store, &IDEMPOTENCY_KEYS, before).await?;
    Ok(pieces + sweep(store, &ENDED_TURNS, now).await? + keys)
}

/// Deletes the sessions that have been idle since `before` and have no unfinished goal, and of
/// the others what is that old and out of use. Returns how many things there were.
pub async fn history(store: &Store, before: Timestamp) -> Result<usize> {
    let mut deleted = 0;
    for kind in &HISTORY {
        deleted += sweep(store, kind, before).await?;
    }
    let idle: Vec<(i64,)> = fetch!(store, IDLE_SESSIONS, i64::MIN, i64::MAX, before, u64::MAX);
    for (id,) in idle {
        deleted += store.write(move |tx| prune_session(tx, SessionId(id), before).boxed()).await?;
    }
    Ok(deleted)
}

/// Returns the latest time that pruning has taken to be correct, by which it notices a jump of the clock.
pub async fn trusted_time(store: &Store) -> Result<Option<Timestamp>> {
    let mut rows: Vec<(String,)> = fetch!(store, "SELECT trusted_time FROM pruning");
    Ok(rows.pop().and_then(|(time,)| time.parse().ok()))
}

pub async fn set_trusted_time(tx: &mut Tx, time: Timestamp) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO pruning (id, trusted_time) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET trusted_time = $1",
        time.to_string().as_str(),
    );
    Ok(())
}

async fn sweep(store: &Store, sweep: &'static Sweep, before: Timestamp) -> Result<usize> {
    let (mut from, mut deleted) = (i64::MIN, 0);
    loop {
        let ids: Vec<(i64,)> = fetch!(store, sweep.find, from, i64::MAX, before, AT_ONCE);
        let Some((last,)) = ids.last() else { return Ok(deleted) };
        from = last + 1;
        deleted += store.write(move |tx| delete_if_still_old(tx, sweep, ids, before).boxed()).await?;
    }
}

async fn forget_keys(store: &Store, table: &'static KeyTable, before: Timestamp) -> Result<usize> {
    let (mut after, mut deleted) = ((String::new(), String::new()), 0);
    loop {
        let keys: Vec<(String, String)> =
            fetch!(store, table.find, after.0.as_str(), after.1.as_str(), before, AT_ONCE);
        let Some(last) = keys.last() else { return Ok(deleted) };
        (after, deleted) = (last.clone(), deleted + keys.len());
        store.write(move |tx| delete_keys(tx, table, keys).boxed()).await?;
    }
}

/// Deletes a session, with its children and its chat's copies of what was said in it.
pub async fn delete_session(tx: &mut Tx, session: &Session) -> Result<()> {
    delete(tx, DELETE_PIECES_OF_SESSION, session.id.0).await?;
    tx.wants_scrub = true;
    remove_session(tx, session).await
}

async fn prune_session(tx: &mut Tx, id: SessionId, before: Timestamp) -> Result<usize> {
    let still: Vec<(i64,)> = fetch!(tx, IDLE_SESSIONS, id, id, before, AT_ONCE);
    match sessions::get(tx, id).await? {
        Some(session) if !still.is_empty() => remove_session(tx, &session).await.map(|()| 1),
        _ => Ok(0),
    }
}

async fn remove_session(tx: &mut Tx, session: &Session) -> Result<()> {
    usage::keep_sums_of(tx, session).await?;
    let children: Vec<(i64,)> = fetch!(tx, "SELECT id FROM sessions WHERE parent_id = $1", session.id);
    for (id,) in children.into_iter().chain([(session.id.0,)]) {
        delete(tx, DELETE_SESSION, id).await?;
    }
    Ok(())
}

async fn delete_if_still_old(
    tx: &mut Tx,
    sweep: &Sweep,
    ids: Vec<(i64,)>,
    before: Timestamp,
) -> Result<usize> {
    let mut deleted = 0;
    for (id,) in ids {
        let still: Vec<(i64,)> = fetch!(tx, sweep.find, id, id, before, AT_ONCE);
        if !still.is_empty() {
            delete(tx, sweep.delete, id).await?;
            deleted += 1;
        }
    }
    Ok(deleted)
}

async fn delete(tx: &mut Tx, statements: &[&'static str], id: i64) -> Result<()> {
    for &statement in statements {
        execute!(tx, statement, id);
    }
    Ok(())
}

async fn delete_keys(tx: &mut Tx, table: &KeyTable, keys: Vec<(String, String)>) -> Result<()> {
    for (group, key) in &keys {
        execute!(tx, table.delete, group.as_str(), key.as_str());
    }
    Ok(())
}
