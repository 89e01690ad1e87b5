//! Each session's transcript. No message is ever rewritten.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tenax_core::author::Author;
use tenax_core::ids::{GoalId, SessionId, TurnId};
use tenax_core::session::Scope;
use tenax_core::transcript::{Message, Origin};

use crate::query::{all_from_json, execute, fetch, from_json, to_author, to_json, to_time};
use crate::{Result, Store, Tx};

/// Appends a message. A system message begins the session's [`context`] afresh. `origin` means
/// something only for a message in the user's role.
pub async fn append(
    tx: &mut Tx,
    scope: Scope,
    message: &Message,
    origin: Origin,
    now: Timestamp,
) -> Result<()> {
    let opens = matches!(message, Message::System { .. }).then_some(Opens::Context);
    insert(tx, tx.next_id(), scope, (message, origin), opens, now).await
}

/// Appends the message that opens a turn.
pub async fn append_prompt(
    tx: &mut Tx,
    scope: Scope,
    text: String,
    origin: Origin,
    author: &Author,
    now: Timestamp,
) -> Result<()> {
    insert(tx, tx.next_id(), scope, (&Message::User { text }, origin), Some(Opens::Turn(author)), now).await
}

/// Puts a session's first system prompt before all its messages, by giving it the session's id.
pub async fn prepend(tx: &mut Tx, session: SessionId, system: &Message, now: Timestamp) -> Result<()> {
    let scope = Scope { session, goal: None, turn: None };
    insert(tx, session.0, scope, (system, Origin::Person), Some(Opens::Context), now).await
}

/// Puts a note just before the prompt of `turn`, by giving it the turn's id. A turn can have only one such note.
pub async fn preface(
    tx: &mut Tx,
    session: SessionId,
    turn: TurnId,
    note: &Message,
    now: Timestamp,
) -> Result<()> {
    let taken: Vec<(i64,)> = fetch!(tx, "SELECT id FROM messages WHERE id = $1", turn);
    let scope = Scope { session, goal: None, turn: None };
    if taken.is_empty() { insert(tx, turn.0, scope, (note, Origin::Note), None, now).await } else { Ok(()) }
}

/// What a message begins.
enum Opens<'a> {
    Context,
    Turn(&'a Author),
}

async fn insert(
    tx: &mut Tx,
    id: i64,
    scope: Scope,
    (message, origin): (&Message, Origin),
    opens: Option<Opens<'_>>,
    now: Timestamp,
) -> Result<()> {
    let (opens, author) = match opens {
        Some(Opens::Context) => (Some("context"), None),
        Some(Opens::Turn(author)) => (Some("turn"), Some(to_json(author)?)),
        None => (None, None),
    };
    execute!(
        tx,
        "INSERT INTO messages (id, session_id, goal_id, turn_id, body, origin, opens, created_at, author)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        id,
        scope.session,
        scope.goal,
        scope.turn,
        to_json(message)?,
        (origin != Origin::Person).then(|| to_json(&origin)).transpose()?,
        opens,
        now,
        author,
    );
    Ok(())
}

pub(crate) fn decode(body: &str, origin: Option<&str>) -> Result<(Message, Origin)> {
    Ok((from_json(body)?, origin.map(from_json).transpose()?.unwrap_or_default()))
}

/// Returns the author of the last turn that is not withdrawn, if there is one.
pub async fn last_author(tx: &mut Tx, session: SessionId) -> Result<Option<Author>> {
    let mut rows: Vec<(Option<String>,)> = fetch!(
        tx,
        "SELECT author FROM messages WHERE session_id = $1 AND opens = 'turn' AND NOT withdrawn ORDER BY id DESC LIMIT 1",
        session,
    );
    rows.pop().map(|(author,)| to_author(author)).transpose()
}

/// Takes the last turn out of the context, with any compaction since, and returns its messages.
pub async fn withdraw_turn(tx: &mut Tx, session: SessionId) -> Result<Vec<(Message, Origin)>> {
    let mut rows: Vec<(i64, String, Option<String>)> = fetch!(
        tx,
        "UPDATE messages SET withdrawn = TRUE WHERE session_id = $1 AND NOT withdrawn AND id >= (
             SELECT id FROM messages WHERE session_id = $1 AND opens = 'turn' AND NOT withdrawn
             ORDER BY id DESC LIMIT 1
         ) RETURNING id, body, origin",
        session,
    );
    rows.sort();
    rows.iter().map(|(_, body, origin)| decode(body, origin.as_deref())).collect()
}

/// Returns the messages of the scope's turn, oldest first.
pub async fn of_turn(tx: &mut Tx, scope: Scope) -> Result<Vec<(Message, Origin)>> {
    // The bound on `id` changes no result, but lets the index skip the session's earlier messages.
    let rows: Vec<(String, Option<String>)> = fetch!(
        tx,
        "SELECT body, origin FROM messages WHERE session_id = $1 AND turn_id = $2 AND id > $2 ORDER BY id",
        scope.session,
        scope.turn,
    );
    rows.iter().map(|(body, origin)| decode(body, origin.as_deref())).collect()
}

/// Returns what a model is sent, with each message's id: the newest system message and what follows it, less
/// what is withdrawn. Trimmed messages are in their short form, and times are as they are in `zone`.
pub async fn context(store: &Store, session: SessionId, zone: &TimeZone) -> Result<Vec<(i64, Message)>> {
    let rows: Vec<(i64, String, Option<String>, i64)> = fetch!(
        store,
        "SELECT m.id, COALESCE(t.body, m.body), m.origin, m.created_at
         FROM messages m LEFT JOIN trimmed_messages t ON t.id = m.id
         WHERE m.session_id = $1 AND NOT m.withdrawn AND m.id >= COALESCE((
             SELECT id FROM messages WHERE session_id = $1 AND opens = 'context' AND NOT withdrawn
             ORDER BY id DESC LIMIT 1
         ), 0) ORDER BY m.id",
        session
    );
    let dated = |(id, body, origin, at): (i64, String, Option<String>, i64)| {
        let (message, origin) = decode(&body, origin.as_deref())?;
        Ok((id, message.dated(origin, to_time(at)?, zone)))
    };
    rows.into_iter().map(dated).collect()
}

/// Puts `short` in the place of the message `id` in the [`context`]. Every other query still gives the original.
pub async fn trim(tx: &mut Tx, id: i64, short: &Message) -> Result<()> {
    execute!(tx, "INSERT INTO trimmed_messages (id, body) VALUES ($1, $2)", id, to_json(short)?);
    Ok(())
}

/// Returns the original of one of the session's trimmed messages, with its time.
pub async fn untrimmed(store: &Store, session: SessionId, id: i64) -> Result<Option<(Message, Timestamp)>> {
    let mut rows: Vec<(String, i64)> = fetch!(
        store,
        "SELECT m.body, m.created_at FROM messages m JOIN trimmed_messages t ON t.id = m.id
         WHERE m.id = $1 AND m.session_id = $2 AND NOT m.withdrawn",
        id,
        session
    );
    rows.pop().map(|(body, at)| Ok((from_json(&body)?, to_time(at)?))).transpose()
}

/// Returns the goal's last `limit` replies that call tools and messages that people wrote, oldest first.
pub async fn calls_and_words(store: &Store, goal: GoalId, limit: u64) -> Result<Vec<Message>> {
    all_from_json(fetch!(
        store,
        "SELECT body FROM (
             SELECT id, body FROM messages WHERE goal_id = $1 AND origin IS NULL
             AND (body LIKE '{\"role\":\"user\"%' OR body LIKE '{\"role\":\"assistant\"%,\"calls\":[%')
             ORDER BY id DESC LIMIT $2
         ) AS newest ORDER BY id",
        goal,
        limit,
    ))
}

/// Returns the last `limit` messages of the goal and of its child agents, oldest first, each with its session.
pub async fn of_goal(store: &Store, goal: GoalId, limit: u64) -> Result<Vec<(SessionId, Message)>> {
    let rows: Vec<(i64, String)> = fetch!(
        store,
        "SELECT session_id, body FROM (
             SELECT id, session_id, body FROM messages WHERE goal_id = $1 ORDER BY id DESC LIMIT $2
         ) AS newest ORDER BY id",
        goal,
        limit,
    );
    rows.iter().map(|(session, body)| Ok((SessionId(*session), from_json(body)?))).collect()
}
