//! The one interpreter of the goal's and the turn's state machines.
//!
//! An event goes to one machine, whose effects are carried out in order. An effect may be an event
//! for the other machine, and then that one's effects come next.

mod announce;
mod calls;
mod model_calls;
mod notes;

use tenax_agent::prompt;
use tenax_core::budget::Spending;
use tenax_core::goal::{self, Action, Fingerprint, Goal};
use tenax_core::ids::{GoalId, TurnId};
use tenax_core::outbound::{NoticeKind, Progress};
use tenax_core::transcript::Origin;
use tenax_core::turn::{self, ChildRequest, Ending, Errand, Prompt, Turn};
use tenax_core::usage::Usage;
use tenax_llm::StandIn;
use tenax_store::{Incident, Purpose, Result, goals, history};

use super::child;
use super::tx::SessionTx;
use crate::outbox::{Order, Outgoing};
use crate::refusal::Outcome;
pub use announce::{announce, with_hint};
pub use calls::open_calls;

enum Effect {
    OfGoal(goal::Effect),
    OfTurn(turn::Effect),
}

/// Gives the goal an event that somebody asked for, and that it may refuse.
pub async fn command_goal(tx: &mut SessionTx<'_>, event: goal::Event) -> Outcome {
    let effects = tx.session_mut().goal.as_mut().ok_or(goal::Refusal::NoGoal)?.handle(event)?;
    Ok(run(tx, effects.into_iter().map(Effect::OfGoal).collect()).await?)
}

/// Gives the goal, if there is one, an event that is nobody's command.
pub async fn tell_goal(tx: &mut SessionTx<'_>, event: goal::Event) -> Result<()> {
    let effects = to_goal(tx, event);
    run(tx, effects).await
}

/// Gives the open turn, if there is one, an event.
pub async fn tell_turn(tx: &mut SessionTx<'_>, event: turn::Event) -> Result<()> {
    let effects = to_turn(tx, event);
    run(tx, effects).await
}

/// Opens a turn for `prompt`, at the expense of `goal`. The session must have no open turn.
pub async fn open_turn(
    tx: &mut SessionTx<'_>,
    prompt: Prompt,
    for_goal: bool,
    goal: Option<GoalId>,
) -> Result<()> {
    let folder = tx.session().folder_for(&prompt.author, goal).cloned();
    let (turn, effects) = Turn::open(TurnId(tx.next_id()), prompt, for_goal, goal, folder);
    tx.session_mut().turn = Some(turn);
    run(tx, effects.into_iter().map(Effect::OfTurn).collect()).await
}

/// Opens the turn of `/compact`. The session must have no open turn.
pub fn open_compaction(tx: &mut SessionTx<'_>) {
    tx.session_mut().turn = Some(Turn::compaction(TurnId(tx.next_id()), tx.author()));
}

/// Opens the turn of `/diff` or `/rollback`. The session must have no open turn.
pub fn open_errand(tx: &mut SessionTx<'_>, errand: Errand) -> TurnId {
    let id = TurnId(tx.next_id());
    tx.session_mut().turn = Some(Turn::errand(id, tx.author(), errand));
    tx.show(Progress::Queued);
    id
}

/// Makes `goal` the standing one. The one before it is kept as a row.
pub async fn install_goal(tx: &mut SessionTx<'_>, goal: Goal) -> Result<()> {
    if tx.session().unfinished_goal().is_some() {
        record(tx, &Action::Replaced).await?;
    }
    tx.session_mut().goal = Some(goal);
    record(tx, &Action::Set).await
}

/// Takes the standing goal away. It is kept as a row, and a running turn goes on without it.
pub async fn remove_goal(tx: &mut SessionTx<'_>) -> Result<()> {
    bill_worker(tx).await?;
    tell_goal(tx, goal::Event::TurnClosed { reason: "The goal was cleared before the verdict.".into() })
        .await?;
    record(tx, &Action::Cleared).await?;
    tell_turn(tx, turn::Event::GoalRemoved).await?;
    tx.save().await?;
    tx.session_mut().goal = None;
    Ok(())
}

/// Gives the model a note before its next call.
pub async fn tell_model(tx: &mut SessionTx<'_>, note: String) -> Result<()> {
    tx.session_mut().notes.push(note);
    notes::deliver(tx).await
}

/// Tells `goal`, if it is the standing one here or in a child's parent, that a call may change its files.
pub async fn note_write(tx: &mut SessionTx<'_>, goal: GoalId) -> Result<()> {
    tx.report().writes_for = Some(goal);
    match tx.session().goal.as_ref().map(Goal::id) == Some(goal) {
        true => tell_goal(tx, goal::Event::WriteDue).await,
        false => Ok(()),
    }
}

/// Stores a model call, and bills the turn's goal for it.
pub async fn bill_call(
    tx: &mut SessionTx<'_>,
    purpose: Purpose,
    stand_in: Option<&StandIn>,
    usage: Usage,
) -> Result<()> {
    model_calls::store(tx, purpose, stand_in, usage).await?;
    bill(tx, Spending::of_call(usage)).await
}

/// Does the same for a call that gave no reply. One without `usage` was free.
pub async fn bill_failed_call(tx: &mut SessionTx<'_>, purpose: Purpose, usage: Option<Usage>) -> Result<()> {
    match usage.filter(|usage| model_calls::is_billable(tx, usage)) {
        Some(usage) => bill_call(tx, purpose, None, usage).await,
        None => Ok(()),
    }
}

/// Bills the open turn's goal, if it has one. A child's parent pays for it.
pub(super) async fn bill(tx: &mut SessionTx<'_>, spending: Spending) -> Result<()> {
    let effects = to_paying_goal(tx, spending);
    run(tx, effects).await
}

/// Bills the time that the session's worker has spent since its last step.
pub async fn bill_worker(tx: &mut SessionTx<'_>) -> Result<()> {
    bill(tx, unbilled(tx)).await
}

fn unbilled(tx: &SessionTx<'_>) -> Spending {
    Spending::of_time(tx.services().stopwatches.take(tx.session().id))
}

fn to_goal(tx: &mut SessionTx<'_>, event: goal::Event) -> Vec<Effect> {
    let effects = tx.session_mut().goal.as_mut().and_then(|goal| goal.handle(event).ok());
    effects.into_iter().flatten().map(Effect::OfGoal).collect()
}

fn to_paying_goal(tx: &mut SessionTx<'_>, spending: Spending) -> Vec<Effect> {
    tx.report().spent.add(spending);
    match tx.session().turn.as_ref().and_then(Turn::goal) {
        Some(_) => to_goal(tx, goal::Event::Spent(spending)),
        None => Vec::new(),
    }
}

fn to_turn(tx: &mut SessionTx<'_>, event: turn::Event) -> Vec<Effect> {
    let effects = tx.session_mut().turn.as_mut().map(|turn| turn.handle(event));
    effects.into_iter().flatten().map(Effect::OfTurn).collect()
}

async fn run(tx: &mut SessionTx<'_>, effects: Vec<Effect>) -> Result<()> {
    let mut stack: Vec<_> = effects.into_iter().rev().collect();
    // A turn's failure is reported after its end, when the session no longer knows whose it was.
    let bears_on_goal = tx.session().turn_bears_on_goal();
    while let Some(effect) = stack.pop() {
        let further = match effect {
            Effect::OfGoal(effect) => carry_out_for_goal(tx, effect).await?,
            Effect::OfTurn(effect) => carry_out_for_turn(tx, effect, bears_on_goal).await?,
        };
        stack.extend(further.into_iter().rev());
    }
    notes::deliver(tx).await
}

/// Carries out one of the goal's effects, and returns those that follow from it.
async fn carry_out_for_goal(tx: &mut SessionTx<'_>, effect: goal::Effect) -> Result<Vec<Effect>> {
    use goal::Effect::*;
    let (Some(goal), now) = (tx.session().goal.as_ref().map(Goal::id), tx.now()) else {
        return Ok(Vec::new());
    };
    match effect {
        Announce(notice) => announce(tx, &notice).await?,
        Log(entry) => {
            let (db, session) = tx.db();
            tracing::info!(%goal, number = entry.turn, finding = ?entry.finding, "a goal's turn has its verdict");
            goals::log_turn(db, session.id, goal, &entry, now).await?;
        }
        Record(action) => record(tx, &action).await?,
        Activated if tx.session().turn_bears_on_goal() => {
            return Ok(to_turn(tx, turn::Event::GoalActivated(goal)));
        }
        Activated => {}
        Slept => return Ok(to_turn(tx, turn::Event::GoalSlept)),
        Check(verdict) => return Ok(to_turn(tx, turn::Event::CheckDue(verdict))),
        JudgeAgain => return Ok(to_turn(tx, turn::Event::CriteriaChanged)),
        EndJudging => return Ok(to_turn(tx, turn::Event::JudgingOver)),
        ForbidCall => return Ok(to_turn(tx, turn::Event::BudgetSpent)),
    }
    Ok(Vec::new())
}

/// Carries out one of the turn's effects, and returns those that follow from it.
async fn carry_out_for_turn(
    tx: &mut SessionTx<'_>,
    effect: turn::Effect,
    bears_on_goal: bool,
) -> Result<Vec<Effect>> {
    use turn::Effect::*;
    let (scope, now, is_quiet) = (tx.session().scope(), tx.now(), tx.session().is_in_goal_step());
    let is_child = tx.session().parent.is_some();
    match effect {
        // A child's parent takes the place of its chat.
        SendReply { text, is_last: true } if is_child => tx.report().answer = Some(Ok(text)),
        ReportFailure(cause) if is_child => {
            tx.record(&Incident::Failure(cause.clone())).await?;
            tx.report().answer = Some(Err(cause));
        }
        Warn(warning) if is_child => tx.report().add_to_answer(&warning),
        Count { .. } if is_child => {}
        AskParent { reason, action } => {
            tx.report().request = Some(ChildRequest { child: scope.session, reason, action })
        }
        AnswerChild(id, refusal) => child::answer(tx, id, refusal).await?,
        StopChild(id) => {
            let spent = child::stop(tx, id).await?;
            return Ok(to_paying_goal(tx, spent));
        }

        AppendPrompt { text, origin } => append_prompt(tx, text, origin).await?,
        AppendPromptWithoutFiles { text, origin } => {
            append_prompt(tx, prompt::without_files(&text), origin).await?
        }
        Append(message) => history::append(tx.db().0, scope, &message, Origin::Person, now).await?,
        SkipNextCall(skip) => calls::answer_next(tx, prompt::skipped(skip)).await?,
        AnswerNextCall(text) => calls::answer_next(tx, &text).await?,
        SkipOpenCalls => calls::skip_all(tx).await?,
        SendHeading(heading) => tx.say(Outgoing::info(heading).silent(true)).await?,
        SendReply { text, is_last } => send_reply(tx, text, is_last).await?,
        Warn(text) => tx.say(Outgoing::warning(text).in_own_words().silent(is_quiet)).await?,
        Correct(flaw) => tx.session_mut().notes.push(prompt::correction(flaw).to_owned()),
        PointOutLoop => tx.session_mut().notes.push(prompt::loop_warning()),
        AnnounceOutage(news) => {
            tracing::warn!(chat = %tx.session().chat, "{news}");
            let notice =
                Outgoing::notice(NoticeKind::Delay, format!("⏳ {news}")).in_own_words().silent(true);
            tx.say(if is_quiet { notice } else { notice.essential() }).await?
        }
        RingAboutOutage(news) => {
            let is_unattended = tx.terms().unattended;
            tx.say(
                Outgoing::notice(NoticeKind::Delay, format!("⏳ {news}"))
                    .in_own_words()
                    .silent(is_unattended),
            )
            .await?
        }
        Show(progress) => tx.show(progress),
        ShowBegan if tx.session().turn.as_ref().is_some_and(Turn::is_for_job) => {}
        ShowBegan => tx.show(Progress::Began { silent: is_quiet }),
        RemoveButtons(piece) => calls::remove_buttons(tx, piece).await?,
        Record(action) => record(tx, &action).await?,
        Count { began_wait } => return count_turn(tx, began_wait).await,
        InterruptWorker => return interrupt_worker(tx).await,
        End(ending) => return Ok(end_turn(tx, ending)),
        ReportFailure(cause) => return report_failure(tx, cause, bears_on_goal).await,
        ReportLoop if bears_on_goal && tx.session().active_goal().is_some() => {
            return Ok(to_goal(tx, goal::Event::TurnLooped));
        }
        ReportLoop => {
            let cause = goal::Cause::Stalled(goal::Stall::SameCalls);
            tx.say(Outgoing::warning(format!("The turn was ended, because it {cause}."))).await?
        }
    }
    Ok(Vec::new())
}

/// Sends the agent's words. Those on the way to a tool never ring, and in a goal's step on a platform they only join the tool lines.
async fn send_reply(tx: &mut SessionTx<'_>, text: String, is_last: bool) -> Result<()> {
    let (services, rendered) = (tx.services(), tx.take_rendered_reply());
    let (db, session) = tx.db();
    let is_quiet = session.is_in_goal_step();
    if is_quiet && !is_last && services.platforms.of(&session.chat).is_some() {
        services.outbox.show_followers(db, &session.chat, || Outgoing::reply(text.clone()));
        services.outbox.order_after_commit(db, &session.chat, Order::Remark(text));
        return Ok(());
    }
    tx.say(Outgoing::reply(text).rendered(rendered).silent(is_quiet || !is_last)).await
}

async fn append_prompt(tx: &mut SessionTx<'_>, text: String, origin: Origin) -> Result<()> {
    let (now, (db, session)) = (tx.now(), tx.db());
    history::append_prompt(
        db,
        session.scope(),
        text,
        origin,
        &session.author().cloned().unwrap_or_default(),
        now,
    )
    .await
}

/// Interrupts the worker, and bills its time and any model call that this cancels.
async fn interrupt_worker(tx: &mut SessionTx<'_>) -> Result<Vec<Effect>> {
    let (id, mut spending) = (tx.session().id, unbilled(tx));
    tx.after_commit(move |services| services.scheduler.interrupt(id));
    if let Some((purpose, usage)) = tx.services().open_calls.take(id)
        && model_calls::is_billable(tx, &usage)
    {
        model_calls::store(tx, purpose, None, usage).await?;
        spending.add(Spending::of_call(usage));
    }
    Ok(to_paying_goal(tx, spending))
}

async fn count_turn(tx: &mut SessionTx<'_>, began_wait: bool) -> Result<Vec<Effect>> {
    tx.after_commit(|services| services.metrics.count_turn());
    if tx.session().turn.as_ref().and_then(Turn::goal).is_none() {
        return Ok(Vec::new());
    }
    let fingerprint = Fingerprint::of(&calls::messages_of_turn(tx).await?);
    Ok(to_goal(tx, goal::Event::TurnFinished { fingerprint, began_wait }))
}

fn end_turn(tx: &mut SessionTx<'_>, ending: Ending) -> Vec<Effect> {
    let Some(turn) = tx.session_mut().turn.take() else { return Vec::new() };
    tracing::debug!(turn = %turn.id(), ?ending, steps = turn.steps(), "a turn ended");
    tx.show(Progress::Ended);
    if tx.session().parent.is_some() {
        tx.report().answer.get_or_insert_with(|| Err(format!("it gave no answer in {} steps", turn.steps())));
    }
    let Some(goal) = tx.session().goal.as_ref().filter(|_| turn.goal().is_some()) else { return Vec::new() };
    let reason = match ending {
        Ending::Finished if goal.is_active() => "It left nothing to judge.".to_owned(),
        Ending::Finished => format!("The goal was {} before the verdict.", goal.state().name()),
        Ending::Stopped => "It was stopped.".to_owned(),
        Ending::OverBudget => "The budget ran out.".to_owned(),
        Ending::Looped => "It kept repeating the same calls.".to_owned(),
        Ending::Failed => "It failed.".to_owned(),
    };
    to_goal(tx, goal::Event::TurnClosed { reason })
}

async fn report_failure(tx: &mut SessionTx<'_>, cause: String, bears_on_goal: bool) -> Result<Vec<Effect>> {
    tracing::warn!(chat = %tx.session().chat, "a turn failed: {cause}");
    tx.after_commit(|services| services.metrics.count_failed_turn());
    tx.record(&Incident::Failure(cause.clone())).await?;
    if bears_on_goal && tx.session().goal.as_ref().is_some_and(Goal::is_running) {
        return Ok(to_goal(tx, goal::Event::Trouble(cause)));
    }
    tx.say(Outgoing::warning(format!("The turn failed: {cause}")).in_own_words()).await?;
    Ok(Vec::new())
}

/// Records `action` with the goal, unless there is none or it is achieved.
async fn record(tx: &mut SessionTx<'_>, action: &Action) -> Result<()> {
    let (actor, now) = (tx.actor().cloned(), tx.now());
    let (db, session) = tx.db();
    let Some(goal) = session.unfinished_goal().map(Goal::id) else { return Ok(()) };
    tracing::info!(%goal, action = action.name(), "a goal was acted on");
    goals::record_action(db, session.id, goal, actor.as_ref(), action, now).await
}
