//! Hermes's `state.db`, read from a private copy: even a reader of a WAL database writes beside it.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, Row};
use serde_json::Value;

use crate::chats::Origin;
use crate::values::text;

pub const FILE: &str = "state.db";

pub struct Database {
    connection: Connection,
    pub index: Index,
}

/// Everything about the sessions except their messages.
#[derive(Default)]
pub struct Index {
    /// The sessions, oldest first.
    pub sessions: Vec<Record>,
    /// The ids of the sessions that are current in a chat, with the most recently used last.
    pub routed: Vec<String>,
    /// The goals as JSON, by session id.
    pub goals: HashMap<String, String>,
}

pub struct Record {
    pub id: String,
    pub origin: Origin,
    pub title: Option<String>,
    pub folder: Option<String>,
    pub is_subagents: bool,
    pub started_at: Timestamp,
}

impl Database {
    /// Opens a private copy of the database, or returns `None` if there is no such file.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
        let copy = folder.path().join(FILE);
        let is_whole = copy_with_log(path, &copy)
            .with_context(|| format!("it can't be copied to {} (TMPDIR)", std::env::temp_dir().display()))?;
        ensure!(is_whole, "it changed while it was read; stop Hermes, and import again");
        let connection = Connection::open(copy).context("it can't be opened")?;
        let index = read_index(&connection).context("it can't be read")?;
        // The copy is open now, so it loses its name here, and not even a kill leaves it behind.
        Ok(Some(Self { connection, index }))
    }

    /// Gives `take` a session's message rows, oldest first.
    pub fn for_each_message(&self, session: &str, take: impl FnMut(Value)) -> rusqlite::Result<()> {
        for_each_row(
            &self.connection,
            "SELECT * FROM messages WHERE session_id = $1 ORDER BY id",
            [session],
            take,
        )
    }
}

/// Copies the database with its log, and returns whether the original stayed unchanged meanwhile.
fn copy_with_log(original: &Path, copy: &Path) -> io::Result<bool> {
    let original = original.canonicalize()?;
    let [originals, copies] = [&original, copy].map(|path| {
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        [path.to_owned(), log.into()]
    });
    let changes = || originals.each_ref().map(|path| fs::metadata(path).and_then(|it| it.modified()).ok());
    let before = changes();
    for (from, to) in originals.iter().zip(copies) {
        match File::open(from) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            file => drop(io::copy(&mut file?, &mut File::create(to)?)?),
        }
    }
    Ok(changes() == before)
}

fn read_index(connection: &Connection) -> rusqlite::Result<Index> {
    let mut index = Index::default();
    // Older versions of Hermes have fewer tables.
    if connection.table_exists(None, "state_meta")? {
        let query = "SELECT substr(key, 6) AS id, value FROM state_meta WHERE key LIKE 'goal:%'";
        for_each_row(connection, query, [], |row| {
            index.goals.extend(text(&row["id"]).zip(text(&row["value"])))
        })?;
    }
    let mut routes = HashMap::new();
    if connection.table_exists(None, "gateway_routing")? {
        let (query, mut entries) = ("SELECT entry_json FROM gateway_routing ORDER BY updated_at", Vec::new());
        for_each_row(connection, query, [], |row| entries.push(json(&row["entry_json"])))?;
        // The rows are saved all at once, so only the entries tell when each chat was used.
        entries.sort_by_key(|entry| text(&entry["updated_at"]));
        for entry in entries {
            let Some(session) = text(&entry["session_id"]) else { continue };
            index.routed.push(session.clone());
            routes.extend(Origin::read(&entry["origin"]).map(|origin| (session, origin)));
        }
    }

    let mut origins: HashMap<String, Origin> = HashMap::new();
    for_each_row(connection, "SELECT * FROM sessions ORDER BY started_at", [], |row| {
        let id = text(&row["id"]).unwrap_or_default();
        let origin = Origin::read(&json(&row["origin_json"]))
            .or_else(|| routes.remove(&id))
            .or_else(|| Origin::read(&row))
            // A session that goes on from a compressed one may not say where it is.
            .or_else(|| origins.get(&text(&row["parent_session_id"])?).cloned())
            .unwrap_or_else(|| Origin::on(&text(&row["source"]).unwrap_or_default()));
        origins.insert(id.clone(), origin.clone());
        index.sessions.push(Record {
            id,
            origin,
            title: text(&row["title"]),
            folder: text(&row["cwd"]),
            is_subagents: !json(&row["model_config"])["_delegate_from"].is_null(),
            started_at: time(&row["started_at"]).unwrap_or_else(Timestamp::now),
        });
    })?;
    Ok(index)
}

fn for_each_row(
    connection: &Connection,
    query: &str,
    parameters: impl Params,
    mut take: impl FnMut(Value),
) -> rusqlite::Result<()> {
    let mut statement = connection.prepare_cached(query)?;
    statement.query_map(parameters, |row| Ok(fields(row)))?.try_for_each(|row| row.map(&mut take))
}

/// Converts a row to an object with each column as text, whatever SQLite stored in it. A missing column reads
/// as null.
fn fields(row: &Row<'_>) -> Value {
    let field = |(position, name): (usize, &str)| {
        let text = match row.get_ref(position).ok()? {
            ValueRef::Null => return None,
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Real(number) => number.to_string(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        };
        Some((name.to_owned(), text.into()))
    };
    Value::Object(row.as_ref().column_names().into_iter().enumerate().filter_map(field).collect())
}

/// Parses a column of JSON, or returns null.
fn json(column: &Value) -> Value {
    column.as_str().and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// Parses a column of seconds since 1970.
pub fn time(column: &Value) -> Option<Timestamp> {
    let milliseconds = text(column)?.parse::<f64>().ok()? * 1000.0;
    Timestamp::from_millisecond(milliseconds as i64).ok().filter(|time| *time <= Timestamp::now())
}
