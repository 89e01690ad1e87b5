//! Sessions, each with its history and its goal. Only one is in memory at a time.

mod goal;
mod history;

use std::collections::HashMap;
use std::mem::take;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use tenax_core::author::Author;
use tenax_core::budget::Budget;
use tenax_core::ids::{ChatKey, GoalId, PersonId};
use tenax_core::session::{Session, TITLE_CHARS};
use tenax_core::text::headline;
use tenax_core::transcript::{Message, Origin};
use tenax_store::{Tx, goals, images, sessions};

use self::goal::UnfinishedGoal;
use self::history::{History, Transcript};
use crate::chats::Chats;
use crate::database::{Database, Index, Record};
use crate::report::{Kind, Report};
use crate::target::Target;

const WRITTEN_SINCE: &str = "they were written after their session had been imported";

/// A session that is ready to be written.
struct ImportedSession {
    record: Record,
    chat: ChatKey,
    person: Option<PersonId>,
    is_current: bool,
    transcript: Transcript,
    goal: Option<UnfinishedGoal>,
}

pub async fn import(
    database: &mut Database,
    chats: &Chats,
    target: &mut Target,
    report: &mut Report,
    bar: &ProgressBar,
) -> Result<()> {
    let current = current_sessions(&database.index, chats);
    let Index { sessions, mut goals, .. } = take(&mut database.index);
    let mut any_came = false;
    for record in sessions {
        bar.inc(1);
        let id = record.id.clone();
        let chat = chat_of(&record, chats, target.installation.home.root());
        let Some(chat) = report.or_skip(Kind::Sessions, &id, chat) else { continue };
        let transcript = read(database, &record);
        let Some(transcript) = report.or_skip(Kind::Sessions, &id, transcript) else { continue };
        let (thing, goal) = (format!("session {id}"), goals.remove(&id));
        let version = format!("up to message {}", transcript.last_row);
        match target.imported(&thing) {
            Some(imported) if imported == version => report.count_existing(Kind::Sessions),
            Some(_) => report.skip(Kind::Messages, format!("the newest of {id}"), WRITTEN_SINCE),
            None => {
                let goal = goal.and_then(|json| UnfinishedGoal::read(&json, &id, report));
                let (person, is_current) = (chats.person(&record.origin), current.get(&chat) == Some(&id));
                let arrival = ImportedSession { record, chat, person, is_current, transcript, goal };
                any_came |= import_session(arrival, thing, &version, target, report).await?;
            }
        }
    }
    let mut orphans: Vec<_> = goals.into_keys().collect();
    orphans.sort();
    orphans.iter().for_each(|id| report.skip(Kind::Goals, id, "its session did not come over"));
    if any_came {
        let details = "the reasoning, token counts and choice of model of each";
        report.skip(Kind::Sessions, details, "only the conversation comes over");
    }
    Ok(())
}

/// Returns each chat's current session. Hermes gives each member of a group a session, and the most recently
/// used one is taken.
fn current_sessions(index: &Index, chats: &Chats) -> HashMap<ChatKey, String> {
    let origins: HashMap<_, _> =
        index.sessions.iter().map(|session| (&session.id, &session.origin)).collect();
    let chat = |id| chats.key(origins.get(id)?).ok();
    index.routed.iter().filter_map(|id| Some((chat(id)?, id.clone()))).collect()
}

fn chat_of(record: &Record, chats: &Chats, home: &Path) -> Result<ChatKey> {
    ensure!(!record.is_subagents, "it is a subagent's, whose result is in the session that began it");
    match record.origin.platform.as_str() {
        "cli" | "tui" | "desktop" | "local" => {
            let folder = record.folder.as_ref().and_then(|folder| Path::new(folder).canonicalize().ok());
            // In a folder that holds Tenax's home, the terminal opens the workspace's chat.
            let folder = folder.filter(|folder| !home.starts_with(folder));
            Ok(folder.map_or_else(tenax_terminal::chat_in_workspace, |it| {
                tenax_terminal::chat_in_folder(it.display())
            }))
        }
        "cron" => bail!("it is one run of a job, and belongs to no chat"),
        _ => chats.key(&record.origin),
    }
}

fn read(database: &Database, record: &Record) -> Result<Transcript> {
    let mut history = History::since(record.started_at);
    database.for_each_message(&record.id, |row| history.add(&row))?;
    Ok(history.finish())
}

/// Imports one session, and returns whether it had anything to import.
async fn import_session(
    mut arrival: ImportedSession,
    thing: String,
    version: &str,
    target: &mut Target,
    report: &mut Report,
) -> Result<bool> {
    let id = &arrival.record.id;
    if arrival.transcript.messages.is_empty() && arrival.goal.is_none() {
        report.skip(Kind::Sessions, id, "it is empty");
        return Ok(false);
    }
    for (reason, count) in &arrival.transcript.left_out {
        report.skip(Kind::Messages, format!("{count} of {id}"), reason);
    }
    if arrival.is_current && target.store.records().current_session(&arrival.chat).await?.is_some() {
        arrival.is_current = false;
        let reason = "the chat stays in the session that it has in Tenax; /sessions there lists Hermes's too";
        report.skip(Kind::Sessions, format!("the choice of {} in {}", arrival.title(), arrival.chat), reason);
    }
    report.count_new(Kind::Sessions, 1);
    report.count_new(Kind::Messages, arrival.transcript.messages.len());
    report.count_new(Kind::Goals, arrival.goal.iter().count());
    let budget = target.installation.config.budget();
    target.write(thing, version, move |tx| Box::pin(arrival.write(tx, budget))).await?;
    Ok(true)
}

impl ImportedSession {
    fn title(&self) -> String {
        let first_words = self.transcript.messages.iter().find_map(|(message, _)| match message {
            Message::User { text } => Some(text.as_str()),
            _ => None,
        });
        let words =
            self.record.title.as_deref().or(first_words).or(self.goal.as_ref().map(UnfinishedGoal::text));
        headline(words.unwrap_or(&self.record.id), TITLE_CHARS).replace('\0', "")
    }

    async fn write(self, tx: &mut Tx, budget: Budget) -> tenax_store::Result<()> {
        let title = Some(self.title());
        let Self { record, chat, person, is_current, transcript, goal } = self;
        let author = person.clone().map_or_else(Author::default, Author::owner);
        let left_at = transcript.messages.last().map_or(record.started_at, |(_, time)| *time);
        // A session is made as its chat's current one, so the one that is steps aside meanwhile.
        let present = sessions::current(tx, &chat).await?;
        let aside = present.map(|present| (Session { is_current: false, ..present.clone() }, present));
        if let Some((aside, present)) = &aside {
            sessions::save(tx, present, aside, left_at).await?;
        }
        let fresh = sessions::create(tx, &chat, record.started_at).await?;
        for (key, image) in &transcript.images {
            for part in images::split(image, key) {
                images::put(tx, fresh.id, &part, left_at).await?;
            }
        }
        for (message, time) in transcript.messages {
            match message {
                Message::User { text } => {
                    tenax_store::history::append_prompt(
                        tx,
                        fresh.scope(),
                        text,
                        Origin::Person,
                        &author,
                        time,
                    )
                    .await?
                }
                message => {
                    tenax_store::history::append(tx, fresh.scope(), &message, Origin::Person, time).await?
                }
            }
        }
        let number = goals::next_number(tx, &fresh).await?;
        let goal = goal.map(|goal| goal.paused(GoalId(tx.next_id()), number, budget).by(author));
        sessions::save(tx, &fresh, &Session { is_current, title, person, goal, ..fresh.clone() }, left_at)
            .await?;
        if let Some((aside, present)) = &aside {
            sessions::save(tx, aside, present, left_at).await?;
        }
        Ok(())
    }
}
