//! `/diff`: showing what a goal or a turn has changed.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use futures::FutureExt;
use tenax_core::author::Author;
use tenax_core::file::Document;
use tenax_core::goal::Goal;
use tenax_core::ids::{GoalId, SessionId};
use tenax_core::markdown::code_block;
use tenax_core::outbound::{Kind, NoticeKind, Text};
use tenax_core::rollback::Target;
use tenax_core::terms::Detail;
use tenax_core::turn::Errand;
use tenax_store::{Result, checkpoints};

use super::baseline;
use super::comparison::{ALL_FILES, Comparison};
use super::journal::{self, Row};
use super::turns::History;
use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal, separate};
use crate::services::Services;
use crate::session::{SessionTx, at_session, effects};

const FILES_SHOWN: usize = 30;
/// The longest patch that a platform's chat is shown in a message, in bytes. A longer one is sent as a file.
const SHORT_PATCH: usize = 3000;
/// The same for a local chat, whose screen is larger.
const SHORT_LOCAL_PATCH: usize = 100_000;

/// The changes that are asked for.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// The standing goal's or, without one, those of the last turn that changed anything.
    Default,
    Goal(GoalId),
    Turn(Target),
}

/// Changes, with whose they are and where.
#[derive(Clone, Debug)]
pub struct Diff {
    /// The number of the turn that made them, unless they are those of a whole goal or of several turns.
    pub turn: Option<i32>,
    pub goal: Option<GoalId>,
    pub folder: Option<String>,
    pub comparison: Comparison,
}

/// Writes the files with their counts.
impl Display for Diff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.turn, self.goal) {
            (Some(number), _) => write!(f, "Turn {number}")?,
            (None, Some(_)) => f.write_str("The goal")?,
            (None, None) => f.write_str("All that /rollback all would undo")?,
        }
        self.folder.iter().try_for_each(|folder| write!(f, ", in {folder}"))?;
        write!(f, ":\n{}", self.comparison.changes.describe(FILES_SHOWN))
    }
}

/// Takes `/diff`. Files can't be compared inside a transaction, so the answer comes from a turn of its
/// own or, while the session is busy, from a task beside its work.
pub fn begin(tx: &mut SessionTx<'_>, target: Option<Target>) {
    if !tx.session().is_busy() {
        effects::open_errand(tx, Errand::Diff(target));
        return;
    }
    let (session, asker) = (tx.session().id, tx.author());
    tx.after_commit(move |services| {
        let shared = services.clone();
        services.tasks.spawn(async move {
            let answered = async {
                let diff = separate(
                    find(&shared, session, &asker, target.map_or(Subject::Default, Subject::Turn)).await,
                )?;
                at_session(&shared, session, |tx| post(tx, diff).boxed()).await
            };
            if let Err(error) = answered.await {
                tracing::error!(%session, "/diff could not be answered: {error}");
            }
        });
    });
}

/// Works the changes out, as they are now. It writes no row, so it can run beside a turn.
pub async fn find(
    services: &Arc<Services>,
    session: SessionId,
    asker: &Author,
    subject: Subject,
) -> Outcome<Diff> {
    find_part(services, session, asker, subject, ALL_FILES).await
}

/// Does the same for the files at the places `files`.
pub async fn find_part(
    services: &Arc<Services>,
    session: SessionId,
    asker: &Author,
    subject: Subject,
    files: Range<usize>,
) -> Outcome<Diff> {
    let records = services.store.records();
    let standing =
        records.session(session).await?.and_then(|listed| listed.session.goal).map(|goal| goal.id());
    let history = History::of(services, session, present_rows(services, session).await?).await?;
    let of_goal =
        |goal| history.rows.iter().filter(|row| row.goal == Some(goal)).cloned().collect::<Vec<_>>();
    let of_turn = |number| history.turn(number).map(|turn| (turn.rows.to_vec(), Some(turn.number), None));
    let (rows, turn, goal) = match (subject, standing) {
        (Subject::Goal(goal), _) | (Subject::Default, Some(goal)) => (of_goal(goal), None, Some(goal)),
        (Subject::Turn(Target::All), _) => (history.since(Target::All)?.0.to_vec(), None, None),
        (Subject::Turn(Target::Turn(number)), _) => of_turn(Some(number))?,
        (Subject::Turn(Target::Last), _) | (Subject::Default, None) => of_turn(None)?,
    };
    journal::ensure_theirs(services, &rows, asker, "see its changes").await?;
    let record = match goal.or(rows.first().and_then(|row| row.goal)) {
        Some(goal) => records.goal(goal).await?.map(|record| record.goal),
        None => None,
    };
    let receipt = record.as_ref().filter(|_| goal.is_some()).and_then(|goal| goal.receipt());
    if rows.is_empty() && receipt.is_some_and(|receipt| receipt.changes.file_count > 0) {
        return Err(Refusal::NoCheckpoint(tenax_checkpoint::Error::Missing.to_string()).into());
    }
    let goals_folder =
        record.as_ref().filter(|_| goal.is_some()).and_then(Goal::folder).map(|it| Path::new(&it.path));
    let folder = goals_folder.or(journal::common_folder(&rows)).map(Path::to_owned);
    let has_gap = rows.iter().any(|row| row.body.after.is_none());
    let (checks, root) =
        (record.map(|goal| goal.criteria().checks.clone()), folder.clone().unwrap_or_default());
    let compared = services.recorder.run(move |checkpoints| {
        Comparison::of_rows(checkpoints, &root, &rows, &checks.unwrap_or_default(), files)
    });
    let mut comparison = compared.await.map_err(|cause| Refusal::NoCheckpoint(cause.to_string()))?;
    let gap = has_gap.then(|| "the folder can't be recorded as it is now".to_owned());
    comparison.changes.unrecorded = baseline::load(services, goal).await?.unrecorded.or(gap);
    Ok(Diff { turn, goal, folder: folder.map(|folder| folder.display().to_string()), comparison })
}

/// Returns the session's rows, with the open ones as they would be if they were closed now.
async fn present_rows(services: &Services, session: SessionId) -> Outcome<Vec<Row>> {
    let rows: Vec<Row> = checkpoints::of_session(&services.store, session).await?;
    let present = services.recorder.run(move |checkpoints| {
        let end = |row: Row| match row.body.after {
            Some(_) => row,
            None => Row { body: row.body.clone().ended(checkpoints).unwrap_or(row.body), ..row },
        };
        Ok(rows.into_iter().map(end).collect())
    });
    Ok(present.await.map_err(|cause| Refusal::NoCheckpoint(cause.to_string()))?)
}

/// Posts the files with their counts, and then the patch.
pub async fn post(tx: &mut SessionTx<'_>, found: Result<Diff, Refusal>) -> Result<()> {
    let diff = match found {
        Ok(diff) => diff,
        Err(refusal) => return tx.say(Outgoing::refusal(&refusal)).await,
    };
    for outgoing in fit(tx, diff.to_string(), diff.comparison.patch()) {
        tx.say(outgoing).await?;
    }
    Ok(())
}

/// Puts a short patch into one message with the `files`, and a long one into a file. A chat that pays
/// for each message gets no patch.
fn fit(tx: &SessionTx<'_>, files: String, patch: String) -> Vec<Outgoing> {
    let (platforms, chat, terms) = (&tx.services().platforms, &tx.session().chat, tx.terms());
    let plain = |text: &str| Outgoing::notice(NoticeKind::Found, text);
    let in_block = |patch: &str| {
        let block = code_block("diff", &format!("{files}\n\n{patch}"));
        vec![Outgoing::new(Text::Markdown(block), Kind::Notice(NoticeKind::Found))]
    };
    let fits_file = platforms.largest_file(chat, &terms).is_some_and(|largest| patch.len() <= largest);
    match (platforms.of(chat), patch.len()) {
        _ if patch.is_empty() || terms.detail == Detail::Essentials => vec![plain(&files)],
        (None, ..=SHORT_LOCAL_PATCH) => vec![plain(&format!("{files}\n\n{}", patch.trim_end()))],
        (Some(_), ..=SHORT_PATCH) => in_block(&patch),
        _ if fits_file => {
            let file = Outgoing::file(Document { name: "changes.diff".into(), content: patch.into_bytes() });
            vec![plain(&files), file.silent(true)]
        }
        _ => {
            let start = &patch[..patch.floor_char_boundary(SHORT_PATCH)];
            in_block(&format!("{start}\n… The rest is too long for this chat. The API has all of it."))
        }
    }
}
