//! The stages between the judge's "done" and the ✓: the checks, the protected files, and the review.

use std::time::Duration;

use futures::FutureExt;
use serde::Deserialize;
use tenax_agent::review::{self, Dossier};
use tenax_core::author::Author;
use tenax_core::file::Document;
use tenax_core::goal::{CheckResult, Criteria, Event, Goal, Inspection, Review, Verdict};
use tenax_core::outbound::Progress;
use tenax_core::session::{Assignment, Session};
use tenax_core::text::headline;
use tenax_core::transcript::Message;
use tenax_core::turn::{self, Child, Stage};
use tenax_store::{Result, checkpoints, history};
use tenax_tools::SHELL;

use super::documents;
use super::verdict::is_unchanged;
use super::worker::{Halt, Worker};
use crate::changes::baseline;
use crate::changes::comparison::{self, Comparison};
use crate::changes::recording::{self, Recording, Site};
use crate::folder;
use crate::outbox::Outgoing;
use crate::session::effects::{tell_goal, tell_turn};
use crate::session::{SessionTx, child};

/// Runs the checks. If they pass and files have changed, it starts the reviewer.
pub(super) async fn check(
    worker: &Worker<'_>,
    session: &Session,
    site: &Site,
    goal: &Goal,
    reply: &str,
    verdict: &Verdict,
) -> Result<(), Halt> {
    let services = worker.services();
    // A weakened check could put its own script back as it ends, so the files are compared before it too.
    let tampered = baseline::tampered(services, site).await?;
    let checks = run_checks(worker, session, site, goal).await?;
    let mut inspection = Inspection {
        checks: checks.iter().map(without_output).collect(),
        tampered,
        ..Inspection::of(verdict.clone())
    };
    let comparison = survey(worker, site, goal, &mut inspection).await?;
    let has_work_to_see = !(inspection.changes.is_empty() && goal.objections().is_empty());
    inspection.review = if !(inspection.is_sound() && has_work_to_see) {
        Review::Unneeded
    } else if !services.settings().review {
        Review::Off
    } else if let Some(limit) = goal.budget().forbids_call(goal.spent()) {
        Review::Failed(limit.to_string())
    } else {
        worker.authorize_model_call().await?;
        let dossier = dossier(worker, site, goal, reply, checks, comparison).await?;
        let (request, asked) =
            (dossier.present(services.models().reviewer().context_length()), goal.criteria().clone());
        return worker.step(|tx| start_review(tx, asked, inspection, request).boxed()).await;
    };
    conclude(worker, site, goal, inspection).await
}

/// Takes the reviewer's answer. A background process may have written meanwhile, so the folder is looked at again.
pub(super) async fn finish_review(
    worker: &Worker<'_>,
    site: &Site,
    goal: &Goal,
    inspection: &Inspection,
    reviewer: &Child,
) -> Result<(), Halt> {
    let review = match reviewer {
        Child::Running(_) => return Err(Halt::NotOurs),
        Child::Answered(answer) => review::read(answer),
        Child::Failed(why) => Review::Failed(why.clone()),
    };
    let mut inspection = Inspection { review, ..inspection.clone() };
    survey(worker, site, goal, &mut inspection).await?;
    conclude(worker, site, goal, inspection).await
}

/// Runs each check in a fresh shell. What they write is the goal's doing, if the goal has written at all.
async fn run_checks(
    worker: &Worker<'_>,
    session: &Session,
    site: &Site,
    goal: &Goal,
) -> Result<Vec<CheckResult>, Halt> {
    let (commands, mut results) = (&goal.criteria().checks, Vec::new());
    let recording = match goal.has_written() && !commands.is_empty() {
        true => Recording::begin(worker.services(), site).await?,
        false => None,
    };
    if let Some(row) = recording.as_ref().map(Recording::row) {
        worker.step(|tx| async move { recording::open(tx, &row).await }.boxed()).await?;
    }
    for command in commands {
        let label = format!("🧪 {}", headline(command, 120));
        worker.show(Progress::ToolBegan { label: label.clone() });
        let result = match goal.members_checks().get(command) {
            Some(member) => run_as(worker, session, member, command).await,
            None => site.tools.run_check(command).await,
        };
        worker.show(Progress::ToolEnded { label, took: result.took, failed: !result.passed });
        results.push(result);
    }
    if let Some(recording) = recording {
        recording.finish().await;
    }
    Ok(results)
}

/// Runs a check with the rights of the member who added it.
async fn run_as(worker: &Worker<'_>, session: &Session, member: &Author, command: &str) -> CheckResult {
    match folder::tools_of(worker.services(), session, member) {
        Ok(tools) if session.may_steer(member) => tools.run_check(command).await,
        _ => CheckResult {
            command: command.to_owned(),
            passed: false,
            ending: format!("it is {}'s, who can no longer reach the folder", member.person),
            took: Duration::ZERO,
            output: String::new(),
        },
    }
}

/// Only the reviewer reads what a check that passed has printed.
fn without_output(check: &CheckResult) -> CheckResult {
    CheckResult { output: if check.passed { String::new() } else { check.output.clone() }, ..check.clone() }
}

/// Fills in the protected files and, unless the work has failed already, the changes.
async fn survey(
    worker: &Worker<'_>,
    site: &Site,
    goal: &Goal,
    inspection: &mut Inspection,
) -> Result<Comparison> {
    if inspection.tampered.is_empty() {
        inspection.tampered = baseline::tampered(worker.services(), site).await?;
    }
    if !(inspection.is_sound() && goal.has_written()) {
        return Ok(Comparison::default());
    }
    let comparison = comparison::of_goal(worker.services(), site, goal.criteria().checks.clone()).await?;
    inspection.changes = comparison.changes.clone();
    Ok(comparison)
}

async fn dossier(
    worker: &Worker<'_>,
    site: &Site,
    goal: &Goal,
    reply: &str,
    checks: Vec<CheckResult>,
    comparison: Comparison,
) -> Result<Dossier> {
    #[derive(Deserialize)]
    struct ShellArguments {
        command: String,
    }
    let (mut commands, mut user_messages) = (Vec::new(), Vec::new());
    let messages = history::calls_and_words(&worker.services().store, goal.id(), review::MESSAGES).await?;
    // A person's message before all others is the one that set the goal.
    let opening = usize::from(matches!(messages.first(), Some(Message::User { .. })));
    for message in messages.into_iter().skip(opening) {
        match message {
            Message::User { text } => user_messages.push(text),
            Message::Assistant(reply) => {
                let calls = reply.calls.iter().filter(|call| call.name == SHELL);
                commands.extend(
                    calls
                        .filter_map(|call| call.parse_arguments::<ShellArguments>().ok())
                        .map(|it| it.command),
                );
            }
            Message::System { .. } | Message::Image(_) | Message::Tool { .. } => {}
        }
    }
    Ok(Dossier {
        criteria: goal.criteria().clone(),
        folder: site.folder().display().to_string(),
        checks,
        user_messages,
        objections: goal.objections().to_vec(),
        reply: reply.to_owned(),
        commands,
        patches: comparison.patches,
        changes: comparison.changes,
    })
}

async fn start_review(
    tx: &mut SessionTx<'_>,
    asked: Criteria,
    inspection: Inspection,
    request: String,
) -> Result<()> {
    if is_unchanged(tx, &asked) && matches!(tx.session().stage(), Some(Stage::Check { .. })) {
        let reviewer = child::start(tx, Assignment::Review, request).await?;
        tell_turn(tx, turn::Event::ReviewBegan(Box::new(inspection), reviewer)).await?;
    }
    Ok(())
}

/// Gives the goal the inspection, with the documents that go with a receipt.
async fn conclude(
    worker: &Worker<'_>,
    site: &Site,
    goal: &Goal,
    mut inspection: Inspection,
) -> Result<(), Halt> {
    let (paths, documents) = documents::load(worker, site, goal, &inspection).await?.into_iter().unzip();
    inspection.documents = paths;
    let asked = goal.criteria().clone();
    worker.step(|tx| record(tx, asked, inspection, documents).boxed()).await
}

async fn record(
    tx: &mut SessionTx<'_>,
    asked: Criteria,
    inspection: Inspection,
    documents: Vec<Result<Document, String>>,
) -> Result<()> {
    if !(is_unchanged(tx, &asked)
        && matches!(tx.session().stage(), Some(Stage::Check { .. } | Stage::Review { .. })))
    {
        return Ok(());
    }
    tell_goal(tx, Event::Inspected(Box::new(inspection))).await?;
    let (db, session) = tx.db();
    if session.unfinished_goal().is_some() {
        return Ok(());
    }
    checkpoints::detach_open(db, session.id).await?;
    for document in documents {
        let outgoing = document.map_or_else(
            |cause| Outgoing::warning(format!("A document could not be sent. {cause}")),
            Outgoing::file,
        );
        tx.say(outgoing.silent(true).essential()).await?;
    }
    Ok(())
}
