//! `/goal status` and `/goal log`.

use tenax_core::goal::Goal;
use tenax_core::ids::{ChatKey, GoalId};
use tenax_core::outbound::NoticeKind;
use tenax_core::text::headline;
use tenax_store::{Result, goals};

use crate::outbox::Outgoing;
use crate::refusal::Refusal;
use crate::session::SessionTx;

const LOGGED_TURNS_SHOWN: u64 = 50;
const THREADS_SHOWN: u64 = 20;

pub async fn status(tx: &mut SessionTx<'_>) -> Result<Outgoing> {
    Ok(match &tx.session().goal {
        Some(goal) => {
            let outage = tx.session().outage().map(|outage| format!("\n{outage}")).unwrap_or_default();
            let held = tx
                .session()
                .held_until()
                .map(|_| format!("\nIt is {}.", tx.session().activity()))
                .unwrap_or_default();
            Outgoing::notice(NoticeKind::GoalStatus, format!("{goal}{outage}{held}")).urgent()
        }
        None => Outgoing::info(no_goal(tx).await?).urgent(),
    })
}

pub async fn log(tx: &mut SessionTx<'_>, goal: GoalId) -> Result<Outgoing> {
    let entries = goals::log(tx.db().0, goal, LOGGED_TURNS_SHOWN).await?;
    let heading = match entries.first() {
        None => "No turn of this goal has been judged yet.".to_owned(),
        Some(first) if first.turn > 1 => format!("The goal's last {} turns:", entries.len()),
        Some(_) => "The goal's turns:".to_owned(),
    };
    Ok(Outgoing::info(entries.iter().fold(heading, |log, entry| format!("{log}\n{entry}"))))
}

/// Says that the chat has no goal. A command in a channel can't reach the goals of its threads, so
/// this points to them.
pub async fn no_goal(tx: &mut SessionTx<'_>) -> Result<Refusal> {
    let platforms = &tx.services().platforms;
    let (db, session) = tx.db();
    let Some(platform) = platforms.of(&session.chat) else {
        return Ok(Refusal::NoGoalToControl { in_threads: Vec::new() });
    };
    let line = |(thread, goal): (ChatKey, Goal)| {
        let place = platform.adapter().link(thread.address()).unwrap_or_else(|| thread.to_string());
        format!("{} ({}): {place}", headline(&goal.criteria().text, 80), goal.state().name())
    };
    let in_threads =
        goals::in_threads(db, &session.chat, THREADS_SHOWN).await?.into_iter().map(line).collect();
    Ok(Refusal::NoGoalToControl { in_threads })
}
