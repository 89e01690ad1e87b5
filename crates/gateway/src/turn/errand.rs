//! The turns of `/diff` and `/rollback`, from their worker's side.

use futures::FutureExt;
use tenax_agent::prompt;
use tenax_core::author::Author;
use tenax_core::ids::TurnId;
use tenax_core::outbound::NoticeKind;
use tenax_core::rollback::{IfHeadMoved, RollbackRequest};
use tenax_core::tool::Concern;
use tenax_core::turn::{Errand, Event};
use tenax_store::{Result, checkpoints};

use super::approval;
use super::worker::{Halt, Worker};
use crate::changes::diff::{self, Subject};
use crate::changes::rollback::{self, Rollback, Stored};
use crate::outbox::Outgoing;
use crate::refusal::{Refusal, separate};
use crate::session::SessionTx;
use crate::session::effects::{tell_model, tell_turn};

pub(super) async fn run(
    worker: &Worker<'_>,
    turn: TurnId,
    author: &Author,
    errand: &Errand,
) -> Result<(), Halt> {
    let (services, session) = (worker.services(), worker.session());
    match errand {
        Errand::Diff(target) => {
            let found = separate(
                diff::find(services, session, author, target.map_or(Subject::Default, Subject::Turn)).await,
            )?;
            let answered = worker.step(|tx| {
                async {
                    diff::post(tx, found).await?;
                    tell_turn(tx, Event::ErrandDone).await
                }
                .boxed()
            });
            answered.await
        }
        Errand::PlanRollback(request) => {
            let (planned, request) =
                (separate(rollback::plan(services, session, author, request).await)?, request.clone());
            worker.step(move |tx| take_plan(tx, turn, request, planned).boxed()).await
        }
        Errand::ConfirmRollback(..) => Err(Halt::NotOurs),
        Errand::Restore => {
            let Some(Stored::Planned(rollback)) =
                checkpoints::rollback(&services.store, session, turn).await?
            else {
                return worker.tell(Event::Failed("the rollback's plan is gone".into())).await;
            };
            let report = rollback.carry_out(services, session).await?;
            worker.step(move |tx| finish(tx, turn, Stored::Done(report)).boxed()).await
        }
    }
}

/// Stores the plan for the next stage, unless it has nothing to do or a person must agree to it first.
async fn take_plan(
    tx: &mut SessionTx<'_>,
    turn: TurnId,
    request: RollbackRequest,
    planned: Result<Rollback, Refusal>,
) -> Result<()> {
    let rollback = match planned {
        Ok(rollback) if rollback.is_empty() => return finish(tx, turn, Stored::Done(rollback.report)).await,
        Ok(rollback) => rollback,
        Err(refusal) => return finish(tx, turn, Stored::Refused(refusal.to_string())).await,
    };
    let concern = rollback.concern().filter(|concern| !tx.session().is_approved(&concern.reason));
    match concern.filter(|_| request.if_head_moved != IfHeadMoved::GoAhead) {
        Some(Concern { reason, .. })
            if request.if_head_moved == IfHeadMoved::Refuse || tx.terms().unattended =>
        {
            let cure = "To go ahead, give the API `confirm`, or `tenax rollback` --confirm.";
            finish(tx, turn, Stored::Unconfirmed(format!("Nothing was put back, because {reason}. {cure}")))
                .await
        }
        Some(concern) => approval::ask(tx, concern).await,
        None => {
            rollback.store(tx, turn).await?;
            tell_turn(tx, Event::RestoreBegan).await
        }
    }
}

/// Keeps the outcome for the API, tells the chat and the model, and ends the turn.
async fn finish(tx: &mut SessionTx<'_>, turn: TurnId, outcome: Stored) -> Result<()> {
    let (db, session) = tx.db();
    checkpoints::set_rollback(db, session.id, turn, &outcome).await?;
    match outcome {
        Stored::Done(report) => {
            tx.say(Outgoing::info(&report).in_own_words()).await?;
            if !report.restored.is_empty() {
                tell_model(tx, prompt::rolled_back(&report)).await?;
            }
        }
        Stored::Refused(refusal) | Stored::Unconfirmed(refusal) => {
            tx.say(Outgoing::notice(NoticeKind::Refusal, refusal).in_own_words()).await?
        }
        Stored::Planned(_) => {}
    }
    tell_turn(tx, Event::ErrandDone).await
}
