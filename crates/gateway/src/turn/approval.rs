//! Asking a person before a tool runs, or before a rollback.
//!
//! A request is a state of its turn, so it holds no worker and outlives the process. It takes one
//! answer, and only one that was written after the request was shown.

use std::time::Duration;

use jiff::Timestamp;
use tenax_agent::{Permission, prompt};
use tenax_core::command::yes_or_no;
use tenax_core::ids::ApprovalId;
use tenax_core::inbound::{Choice, Post};
use tenax_core::markdown::code_block;
use tenax_core::outbound::{Kind, Text};
use tenax_core::text::{escape_invisible, headline};
use tenax_core::tool::Concern;
use tenax_core::turn::{Approval, ChildRequest, Delegation, Event, Skip, Stage, Step, Turn};
use tenax_store::{Delivery, Result, outbox};

use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal, separate};
use crate::session::SessionTx;
use crate::session::effects::tell_turn;

/// How long a request stays open.
const PATIENCE: Duration = Duration::from_secs(24 * 3600);
const HOW_TO_ANSWER: &str = "\n\nAnswer yes or no, or /approve always to allow it for this session.";
const HOW_AN_OWNER_ANSWERS: &str =
    "\n\nAn owner answers with /approve or /deny. The answer counts only this once.";

/// Decides whether the turn's next call may run. `None` means that the turn now waits for a person or its parent.
pub(super) async fn authorize_call(
    tx: &mut SessionTx<'_>,
    concern: Option<Concern>,
) -> Result<Option<Permission>> {
    let is_approved = tx.session().stage() == Some(&Stage::Work(Step::Approved));
    let decision = match concern.filter(|_| !is_approved) {
        None => Decision::Granted,
        Some(Concern { reason, action, .. }) if tx.session().parent.is_some() => {
            return tell_turn(tx, Event::ParentAsked { reason, action }).await.map(|()| None);
        }
        Some(concern) => decide(tx, concern).await?,
    };
    Ok(match decision {
        Decision::Granted => tell_turn(tx, Event::CallBegan).await.map(|()| Some(Permission::Granted))?,
        Decision::Refused(skip) => Some(Permission::Refused(prompt::skipped(skip).to_owned())),
        Decision::Asked => None,
    })
}

/// Treats the next request of one of the turn's child agents as the turn's own.
pub(super) async fn take_childs_request(tx: &mut SessionTx<'_>) -> Result<()> {
    let due = tx.session().turn.as_ref().and_then(Turn::delegation).and_then(Delegation::request_due);
    let Some(ChildRequest { reason, action, .. }) = due.cloned() else { return Ok(()) };
    match decide(tx, Concern::new(reason, action)).await? {
        Decision::Granted => tell_turn(tx, Event::ChildRequestSettled(None)).await,
        Decision::Refused(skip) => tell_turn(tx, Event::ChildRequestSettled(Some(skip))).await,
        Decision::Asked => Ok(()),
    }
}

enum Decision {
    Granted,
    Refused(Skip),
    /// The chat has been asked.
    Asked,
}

async fn decide(tx: &mut SessionTx<'_>, concern: Concern) -> Result<Decision> {
    if !concern.needs_owner && tx.session().is_approved(&concern.reason) {
        return Ok(Decision::Granted);
    }
    if !tx.terms().unattended {
        return ask(tx, concern).await.map(|()| Decision::Asked);
    }
    let Concern { reason, action, .. } = concern;
    let denial = format!("✗ Denied, with nobody here to ask. It needs approval because {reason}:\n{action}");
    tx.say(Outgoing::info(denial).silent(true)).await.map(|()| Decision::Refused(Skip::NobodyToAsk))
}

/// Posts a request, on which the turn then waits.
pub(super) async fn ask(tx: &mut SessionTx<'_>, concern: Concern) -> Result<()> {
    let Concern { reason, action, needs_owner, .. } = concern;
    let hint = if needs_owner { HOW_AN_OWNER_ANSWERS } else { HOW_TO_ANSWER };
    let (id, action) = (ApprovalId(tx.next_id()), escape_invisible(&action));
    let text = format!("⚠ This needs your approval because {reason}:\n\n{}", code_block("", &action));
    let piece = tx.post(Outgoing::new(Text::Markdown(text), Kind::Request(id)).with_hint(hint)).await?;
    let approval = Approval { id, reason, action, needs_owner, piece, expires_at: tx.now() + PATIENCE };
    tell_turn(tx, Event::ApprovalAsked(approval)).await
}

/// Takes a press on a button of the request `id`.
pub async fn press(tx: &mut SessionTx<'_>, id: ApprovalId, choice: Choice) -> Outcome {
    let approval =
        tx.session().approval().filter(|open| open.id == id).ok_or(Refusal::RequestClosed)?.clone();
    ensure_may_answer(tx)?;
    settle(tx, approval, choice).await
}

/// Takes an `/approve` or a `/deny` that was written at `written_at`.
pub async fn answer(tx: &mut SessionTx<'_>, choice: Choice, written_at: Timestamp) -> Outcome {
    let approval = tx.session().approval().ok_or(Refusal::NoRequest)?.clone();
    ensure_may_answer(tx)?;
    if !was_shown_by(tx, &approval, written_at).await? {
        return Err(Refusal::AnswerBeforeRequest.into());
    }
    settle(tx, approval, choice).await
}

/// Takes a lone yes or no as the answer to the open request, and returns whether `post` was one. Any
/// other message denies the request and ends the turn, so that the message is answered next. Both hold
/// only for the turn's author. Anybody else's message waits.
pub async fn take_as_answer(tx: &mut SessionTx<'_>, post: &Post) -> Outcome<bool> {
    let Some(approval) = tx.session().approval().cloned() else { return Ok(false) };
    if !was_shown_by(tx, &approval, post.written_at).await? {
        return Ok(false);
    }
    let is_author = tx
        .session()
        .author()
        .is_some_and(|author| tx.author().may_be(author) && tx.author().commands(author));
    match (yes_or_no(&post.text), is_author) {
        (Some(choice), true) => return settle(tx, approval, choice).await.map(|()| true),
        (Some(_), false) => return Err(Refusal::AnswerFromAnother.into()),
        (None, false) => return Ok(false),
        (None, true) => {}
    }
    tell_turn(tx, Event::ApprovalAnswered(Choice::Deny)).await?;
    tell_turn(tx, Event::Stopped).await?;
    tx.say(Outgoing::info("✗ Denied, since you wrote something else.").silent(true).essential()).await?;
    Ok(false)
}

/// Takes a lone yes or no that was written to a group at large. From anybody but the turn's author it is only talk.
pub async fn overhear(tx: &mut SessionTx<'_>, post: &Post) -> Outcome {
    match separate(take_as_answer(tx, post).await)? {
        Ok(_) | Err(Refusal::AnswerFromAnother) => Ok(()),
        Err(refusal) => Err(refusal.into()),
    }
}

fn ensure_may_answer(tx: &SessionTx<'_>) -> Result<(), Refusal> {
    let may_answer = tx.session().author().is_some_and(|author| tx.author().commands(author));
    may_answer.then_some(()).ok_or(Refusal::NotYours("answer its request"))
}

/// Denies the open request if its time has run out.
pub async fn lapse_if_due(tx: &mut SessionTx<'_>) -> Result<()> {
    if tx.session().approval().is_some_and(|approval| approval.expires_at <= tx.now()) {
        tell_turn(tx, Event::ApprovalLapsed("had no answer for 24 hours".into())).await?;
    }
    Ok(())
}

/// Returns whether the request had reached the chat by `time`.
async fn was_shown_by(tx: &mut SessionTx<'_>, approval: &Approval, time: Timestamp) -> Result<bool> {
    Ok(match outbox::delivery(tx.db().0, approval.piece).await? {
        // Some platforms give only whole seconds.
        Delivery::Sent { at, .. } | Delivery::UnderWay { since: at } => time.as_second() >= at.as_second(),
        Delivery::Stuck => false,
    })
}

async fn settle(
    tx: &mut SessionTx<'_>,
    Approval { reason, action, needs_owner, .. }: Approval,
    choice: Choice,
) -> Outcome {
    if needs_owner && choice != Choice::Deny && !tx.author().is_owner() {
        return Err(Refusal::OwnersOnly("approve this, here or in the dashboard").into());
    }
    tell_turn(tx, Event::ApprovalAnswered(choice)).await?;
    // What only an owner can approve is a whole file, whose first line says nothing.
    let action = if needs_owner { reason.clone() } else { headline(&action, 200) };
    let answer = match choice {
        Choice::Deny => format!("✗ Denied: {action}"),
        Choice::Approve => format!("✓ Approved: {action}"),
        Choice::Always if needs_owner => format!("✓ Approved, only this once: {action}"),
        Choice::Always => {
            tx.always_approve(&reason);
            format!("✓ Approved: {action}\nThis session won't ask for that reason again.")
        }
    };
    Ok(tx.say(Outgoing::info(answer).silent(true).essential()).await?)
}
