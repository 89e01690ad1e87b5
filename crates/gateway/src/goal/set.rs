//! Setting a goal. Every source of goals comes through here.

use std::path::Path;

use tenax_agent::prompt;
use tenax_checkpoint::Protected;
use tenax_core::folder::Folder;
use tenax_core::goal::{Criteria, Event, Goal, Notice};
use tenax_core::ids::GoalId;
use tenax_core::line::GoalRequest;
use tenax_core::outbound::Progress;
use tenax_core::terms::Workspace;
use tenax_core::turn::Prompt;
use tenax_store::{Result, checkpoints, goals};
use tenax_tools::SHELL;

use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal};
use crate::session::{SessionTx, effects};
use crate::{folder, line, rights};

/// The most other goals that a model is told of.
const COMPANY_SHOWN: u64 = 3;
const MAY_COLLIDE: &str = "Another goal is at work in this folder, which holds a git repository. If both use it, \
                           /stop and give each a `folder:` line, so that they take turns.";

/// Carries out `/goal <text>`. Like `/goal clear`, it lets a held line go on after it.
pub async fn set_now(tx: &mut SessionTx<'_>, request: GoalRequest) -> Outcome {
    if tx.session().is_busy() {
        return Err(Refusal::BusyForGoal.into());
    }
    rights::ensure_may_dismiss_goal(tx, "replace this chat's unfinished goal")?;
    let (db, session) = tx.db();
    let number = goals::next_number(db, session).await?;
    set(tx, request, number).await?;
    match line::edit::let_go_on(tx).trim_start() {
        "" => Ok(()),
        hint => Ok(tx.say(Outgoing::info(hint).in_own_words().silent(true)).await?),
    }
}

/// Sets or replaces the goal of a session that has no work, and opens its first turn.
pub async fn set(tx: &mut SessionTx<'_>, request: GoalRequest, number: u32) -> Outcome {
    let (folder, criteria) = resolve(tx, &request).map_err(|cause| Refusal::GoalNotSet(cause.into()))?;
    let GoalRequest { budget, prompt, members_checks, .. } = request;
    let goal = Goal::new(GoalId(tx.next_id()), number, criteria.clone(), budget);
    let goal = goal.in_folder(folder.clone()).by(tx.author());
    let (others, goal) = (company(tx, &goal).await?, inherit(tx, goal).await?);
    let text = prompt::first_turn(&prompt.text, &goal, &others);
    let may_collide = !others.is_empty() && folder::holds_repository(&folder);

    tx.set_title(&criteria.text);
    let (id, replaces) = (goal.id(), tx.session().unfinished_goal().map(|old| old.criteria().text.clone()));
    effects::install_goal(tx, goal).await?;
    for (command, member) in members_checks {
        effects::tell_goal(tx, Event::CheckAssigned(command, member)).await?;
    }
    tx.line_mut().add_to_run(id);
    tx.show(Progress::Queued);
    effects::announce(tx, &Notice::Set { criteria, budget, folder, replaces }).await?;
    if may_collide {
        tx.say(Outgoing::warning(MAY_COLLIDE).in_own_words().silent(true)).await?;
    }
    Ok(effects::open_turn(tx, Prompt { text, ..prompt }, true, Some(id)).await?)
}

/// Finds the folder of the goal that is asked for, and its criteria there. It refuses a goal that can't be set.
pub fn resolve(tx: &SessionTx<'_>, request: &GoalRequest) -> Result<(Folder, Criteria), Refusal> {
    ensure_possible(tx, request)?;
    let folder = folder::find(tx, request.folder.as_deref())?;
    let protected: Vec<_> =
        request.criteria.protected.iter().map(|glob| from_folder(glob, &folder)).collect();
    Protected::new(&protected).map_err(|cause| Refusal::BadGlob(cause.to_string()))?;
    Ok((folder, Criteria { protected, ..request.criteria.clone() }))
}

/// Hands `goal` the changes of the goal that it takes over from, so that typing a goal again hides nothing.
async fn inherit(tx: &mut SessionTx<'_>, goal: Goal) -> Result<Goal> {
    let (db, session) = tx.db();
    let Some(replaced) = session
        .unfinished_goal()
        .filter(|old| goal.author().commands(old.author()) && goal.takes_over_from(old))
    else {
        return Ok(goal);
    };
    checkpoints::pass_on(db, session.id, replaced.id(), goal.id()).await?;
    Ok(goal.succeeding(replaced))
}

/// Makes a glob start from the goal's folder, if it was written from the workspace or in full.
fn from_folder(glob: &str, folder: &Folder) -> String {
    let below = |start: &str| {
        glob.strip_prefix(start)?.strip_prefix('/').filter(|rest| !start.is_empty() && !rest.is_empty())
    };
    // A project often holds a package of its own name, and then the glob means that.
    let is_inside = || Path::new(&folder.path).join(&folder.name).exists();
    below(&folder.path)
        .or(below(&folder.name).filter(|_| !is_inside()))
        .map_or_else(|| glob.to_owned(), |rest| format!("./{rest}"))
}

/// Returns some of the other sessions' goals that are at work in the folder of `goal`, or in one around or within it.
/// A member is told of none but their own.
pub async fn company(tx: &mut SessionTx<'_>, goal: &Goal) -> Result<Vec<Goal>> {
    let Some(folder) = goal.folder().filter(|_| tx.terms().workspace != Workspace::Private) else {
        return Ok(Vec::new());
    };
    let (db, session) = tx.db();
    let mut others = goals::sharing(db, session.id, folder, COMPANY_SHOWN).await?;
    others.retain(|other| goal.author().commands(other.author()));
    // Goals in one repository take turns.
    others.retain(|other| {
        folder.repository().is_none() || other.folder().and_then(Folder::repository) != folder.repository()
    });
    Ok(others)
}

/// Refuses a goal whose checks can't be run in this chat, or whose budget can't be kept.
pub(super) fn ensure_possible(tx: &SessionTx<'_>, request: &GoalRequest) -> Result<(), Refusal> {
    if !request.criteria.checks.is_empty() {
        ensure_shell(tx)?;
    }
    request.budget.cost.map_or(Ok(()), |_| ensure_prices(tx))
}

pub fn ensure_shell(tx: &SessionTx<'_>) -> Result<(), Refusal> {
    let may_run =
        folder::in_workspace(tx.services(), tx.session(), &tx.author()).is_ok_and(|it| it.reaches_files());
    (may_run && tx.terms().allow(SHELL)).then_some(()).ok_or(Refusal::NoShell)
}

/// Refuses a money budget unless the price of every model that it would pay for is known.
pub(super) fn ensure_prices(tx: &SessionTx<'_>) -> Result<(), Refusal> {
    let models = &tx.services().models();
    let agent = models.of(tx.session());
    let settings = [(&*agent, "model.price"), (models.judge(), "auxiliary.goal_judge.price")];
    let reviewer =
        tx.services().settings().review.then(|| (models.reviewer(), "auxiliary.goal_reviewer.price"));
    let delegate = models.delegate().map(|model| (model, "auxiliary.delegate.price"));
    match settings.into_iter().chain(reviewer).chain(delegate).find(|(model, _)| !model.is_priced()) {
        Some((model, setting)) => Err(Refusal::NoPrice { model: model.name().to_owned(), setting }),
        None => Ok(()),
    }
}
