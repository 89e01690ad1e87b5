//! Full-text search of what people and the agent have said.
//!
//! A message has a row in `search` with its `terms` and a tag for each `audience` that may find it, and the
//! database's own index finds the rows that have them all. The row is deleted with its message. Messages are
//! indexed in batches and not as they are stored, so that a turn does not wait for it.

mod audience;
mod terms;

use futures::FutureExt;
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, SqlSafeStr};
use tenax_core::ids::{ChatKey, PersonId, SessionId};
use tenax_core::transcript::{GOAL_BRIEFING, Message};

pub use self::audience::Audience;
pub use self::terms::Words;
use crate::query::{Column, execute, fetch, from_json, readable, to_chat, to_time};
use crate::{Result, Store, Tx};

const INDEXED_AT_ONCE: u64 = 200;

/// The condition that the message `m` holds words of a person's or of the agent's.
macro_rules! is_speech {
    () => {
        r#"m.origin IS NULL AND (m.body LIKE '{"role":"user"%' OR m.body LIKE '{"role":"assistant"%')
           AND m.body NOT LIKE '{"role":"assistant","text":""%' AND NOT m.withdrawn"#
    };
}

macro_rules! newest_matches {
    ($table:literal, $id:literal, $has_terms:literal) => {
        concat!(
            "SELECT m.id, m.session_id, s.title, m.created_at, m.body FROM ",
            $table,
            " CROSS JOIN messages m CROSS JOIN sessions s WHERE ",
            $has_terms,
            " AND m.id = ",
            $id,
            " AND s.id = m.session_id AND NOT m.withdrawn AND m.id < $2 AND m.created_at < $3 ORDER BY ",
            $id,
            " DESC LIMIT $4"
        )
    };
}

const ON_SQLITE: &str = newest_matches!("search_index", "search_index.rowid", "search_index MATCH $1");
const ON_POSTGRES: &str =
    newest_matches!("search", "search.id", "string_to_array(terms, ' ') @> string_to_array($1, ' ')");

pub struct Query<'a> {
    pub words: &'a Words,
    pub audiences: &'a [Audience],
    /// Only messages with a lower id are found.
    pub below: i64,
    pub before: Timestamp,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub id: i64,
    pub session: SessionId,
    pub title: Option<String>,
    pub at: Timestamp,
    pub speech: Speech,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Speech {
    pub is_agents: bool,
    pub text: String,
}

impl Speech {
    fn decode(body: &str) -> Result<Self> {
        Ok(match from_json(body)? {
            Message::User { mut text } => {
                text.truncate(text.find(GOAL_BRIEFING).unwrap_or(text.len()));
                Self { is_agents: false, text }
            }
            Message::Assistant(reply) => Self { is_agents: true, text: reply.text },
            _ => Self { is_agents: false, text: String::new() },
        })
    }
}

/// Returns the newest messages that have all the words, newest first.
pub async fn find(store: &Store, query: Query<'_>) -> Result<Vec<Hit>> {
    catch_up(store).await?;
    let Query { words, audiences, below, before, limit } = query;
    let mut hits = Vec::new();
    for audience in audiences {
        let terms = words.terms().cloned().chain([audience.tag()]).collect();
        hits.extend(with_terms(store, terms, below, before, limit).await?);
    }
    hits.sort_by_key(|hit| -hit.id);
    hits.dedup_by_key(|hit| hit.id);
    hits.truncate(limit);
    Ok(hits)
}

/// Returns the newest messages of all chats that have all the words. It is for the owner.
pub async fn find_anywhere(store: &Store, words: &Words, limit: usize) -> Result<Vec<Hit>> {
    catch_up(store).await?;
    with_terms(store, words.terms().cloned().collect(), i64::MAX, Timestamp::MAX, limit).await
}

async fn with_terms(
    store: &Store,
    terms: Vec<String>,
    below: i64,
    before: Timestamp,
    limit: usize,
) -> Result<Vec<Hit>> {
    let (sql, terms) = match store.is_remote() {
        true => (ON_POSTGRES, terms),
        false => (ON_SQLITE, terms.iter().map(|term| format!("\"{term}\"")).collect()),
    };
    let rows: Vec<(i64, i64, Option<String>, i64, String)> =
        fetch!(store, sql, terms.join(" ").as_str(), below, before, limit as u64);
    Ok(readable(rows.into_iter().map(|(id, session, title, at, body)| {
        Ok(Hit { id, session: SessionId(session), title, at: to_time(at)?, speech: Speech::decode(&body)? })
    })))
}

/// Returns the next thing that was said in the session of `hit`, if its id is less than `below`.
pub async fn sequel(store: &Store, hit: &Hit, below: i64) -> Result<Option<Speech>> {
    let rows: Vec<(String,)> = fetch!(
        store,
        concat!(
            "SELECT body FROM messages m WHERE session_id = $1 AND id > $2 AND id < $3 AND ",
            is_speech!(),
            " ORDER BY id LIMIT 1"
        ),
        hit.session,
        hit.id,
        below,
    );
    rows.first().map(|(body,)| Speech::decode(body)).transpose()
}

/// Indexes the messages that have been stored since the last time. A child session's are left out.
pub async fn catch_up(store: &Store) -> Result<()> {
    loop {
        let rows: Vec<(i64, String, Option<String>, String)> = fetch!(
            store,
            concat!(
                "SELECT m.id, s.chat, s.person, m.body FROM messages m CROSS JOIN sessions s
                 WHERE m.id > (SELECT COALESCE(MAX(id), 0) FROM search) AND s.id = m.session_id
                 AND s.parent_id IS NULL AND ",
                is_speech!(),
                " ORDER BY m.id LIMIT $1"
            ),
            INDEXED_AT_ONCE,
        );
        if rows.is_empty() {
            return Ok(());
        }
        let is_last = (rows.len() as u64) < INDEXED_AT_ONCE;
        let index = |(id, chat, person, body)| (id, terms_of(chat, person, body).unwrap_or_default());
        let indexed = tokio::task::spawn_blocking(move || rows.into_iter().map(index).collect()).await?;
        store.write(|tx| insert(tx, indexed).boxed()).await?;
        if is_last {
            return Ok(());
        }
    }
}

/// Returns the value of the column `terms`. A row that can't be read has none.
fn terms_of(chat: String, person: Option<String>, body: String) -> Result<String> {
    let tags =
        Audience::of(&to_chat(chat)?, person.map(PersonId::from_stored)).into_iter().map(|it| it.tag());
    Ok(tags.chain(terms::of_text(&Speech::decode(&body)?.text)).collect::<Vec<_>>().join(" "))
}

/// Stores the rows in one statement, since SQLite writes a segment of its index for each.
/// A message may have been deleted, or indexed by somebody else, since it was read.
async fn insert(tx: &mut Tx, rows: Vec<(i64, String)>) -> Result<()> {
    let places: Vec<_> = (0..rows.len()).map(|row| format!("(${}, ${})", 2 * row + 1, 2 * row + 2)).collect();
    let sql = format!(
        "INSERT INTO search (id, terms) SELECT column1, column2 FROM (VALUES {}) AS fresh
         WHERE EXISTS (SELECT 1 FROM messages WHERE id = column1) ON CONFLICT (id) DO NOTHING",
        places.join(",")
    );
    let values = rows.iter().flat_map(|(id, terms)| [id.encode(), terms.as_str().encode()]).collect();
    tx.execute(AssertSqlSafe(sql).into_sql_str(), values).await.map(drop)
}

/// Lets a chat find at its new address what was said at the old one.
pub(crate) async fn move_chat(tx: &mut Tx, from: &ChatKey, to: &ChatKey) -> Result<()> {
    for (old, new) in Audience::of(from, None).iter().zip(Audience::of(to, None)) {
        execute!(
            tx,
            "UPDATE search SET terms = replace(terms, $2, $3) WHERE id IN (
                 SELECT m.id FROM sessions s JOIN messages m ON m.session_id = s.id WHERE s.chat = $1
             )",
            from,
            old.tag().as_str(),
            new.tag().as_str(),
        );
    }
    Ok(())
}
