//! The stages that end a goal's turn: the judge's verdict, and the checks that may overrule it.

use futures::FutureExt;
use tenax_agent::{Case, Judgement, evidence};
use tenax_core::goal::{CheckResult, Criteria, Event, Goal, Verdict};
use tenax_core::outbound::Progress;
use tenax_core::text::headline;
use tenax_core::turn::Stage;
use tenax_store::{Purpose, Result, history};
use tenax_tools::Tools;

use super::worker::{Halt, Worker};
use crate::session::SessionTx;
use crate::session::effects::{bill_call, tell_goal};

pub(super) async fn judge(worker: &Worker<'_>, goal: &Goal, reply: &str) -> Result<(), Halt> {
    let services = worker.services();
    let history = history::of_goal(&services.store, goal.id(), evidence::MESSAGES).await?;
    let case = Case {
        criteria: goal.criteria().clone(),
        last_reason: goal.last_reason().map(str::to_owned),
        evidence: Some(evidence::digest(&history)),
        reply: reply.to_owned(),
    };
    worker.authorize_model_call().await?;
    let (metering, timeout) = (worker.metering(Purpose::Judge), services.settings.judge_timeout);
    let judgement = tenax_agent::judge(services.models.judge(), metering.meter(), &case, timeout).await;
    if judgement.was_down {
        worker.discard_time();
    }
    worker.step(|tx| record_judgement(tx, case.criteria, judgement).boxed()).await
}

pub(super) async fn check(
    worker: &Worker<'_>,
    tools: &Tools,
    goal: &Goal,
    verdict: &Verdict,
) -> Result<(), Halt> {
    let (criteria, verdict, mut results) = (goal.criteria().clone(), verdict.clone(), Vec::new());
    for command in &criteria.checks {
        let label = format!("🧪 {}", headline(command, 120));
        worker.show(Progress::ToolBegan { label: label.clone() });
        let result = tools.run_check(command).await;
        worker.show(Progress::ToolEnded { label, took: result.took, failed: !result.passed });
        results.push(result);
    }
    worker.step(|tx| record_checks(tx, criteria, verdict, results).boxed()).await
}

async fn record_judgement(tx: &mut SessionTx<'_>, asked: Criteria, judgement: Judgement) -> Result<()> {
    if let Some(usage) = judgement.usage {
        bill_call(tx, Purpose::Judge, judgement.stand_in.as_ref(), usage).await?;
    }
    if is_unchanged(tx, &asked) {
        tell_goal(tx, Event::Judged(judgement.verdict)).await?;
    }
    Ok(())
}

async fn record_checks(
    tx: &mut SessionTx<'_>,
    asked: Criteria,
    verdict: Verdict,
    results: Vec<CheckResult>,
) -> Result<()> {
    if is_unchanged(tx, &asked) && matches!(tx.session().stage(), Some(Stage::Check { .. })) {
        tell_goal(tx, Event::Checked(verdict, results)).await?;
    }
    Ok(())
}

/// Returns whether the goal still has the criteria that were `asked` about. If not, the turn stays as
/// it is, and the next claim judges it again.
fn is_unchanged(tx: &SessionTx<'_>, asked: &Criteria) -> bool {
    tx.session().goal.as_ref().is_some_and(|goal| goal.criteria() == asked)
}
