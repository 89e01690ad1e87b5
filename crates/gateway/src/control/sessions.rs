//! `/new`, `/sessions` and `/resume`.

use jiff::tz::TimeZone;
use tenax_core::ids::SessionId;
use tenax_core::text::headline;
use tenax_store::{Result, SessionSummary, sessions};

use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal};
use crate::session::{SessionTx, switch};

const LISTED: usize = 20;
const HOW_TO_RESUME: &str = "Go to one with /resume and its number, or part of its title.";

pub(super) async fn start_new(tx: &mut SessionTx<'_>) -> Outcome<String> {
    tx.ensure_idle("start afresh")?;
    let sleeper = tx.session().wait().map_or("", |_| ", whose waiting goal does nothing until then");
    switch::begin_afresh(tx).await?;
    Ok(format!("Started a new session. /resume goes back to the previous one{sleeper}."))
}

pub(super) async fn list(tx: &mut SessionTx<'_>) -> Result<Outgoing> {
    let zone = &tx.services().settings().timezone;
    let (db, session) = tx.db();
    Ok(match &sessions::list(db, &session.chat).await?[..] {
        [] => Outgoing::info("This chat has no sessions yet."),
        all => {
            Outgoing::info(format!("Sessions, newest first:\n{}", menu(all.iter().zip(1..).collect(), zone)))
                .with_hint(HOW_TO_RESUME)
        }
    })
}

pub(super) async fn resume(tx: &mut SessionTx<'_>, wanted: &str) -> Outcome<Outgoing> {
    tx.ensure_idle("switch sessions")?;
    let zone = &tx.services().settings().timezone;
    let (db, current) = tx.db();
    let all = sessions::list(db, &current.chat).await?;
    go_to(tx, choose(&all, wanted, zone)?.id).await
}

/// Makes the session `id` of this chat its current one.
pub async fn go_to(tx: &mut SessionTx<'_>, id: SessionId) -> Outcome<Outgoing> {
    if id != tx.session().id {
        tx.ensure_idle("switch sessions")?;
        let (db, current) = tx.db();
        let session =
            sessions::get(db, id).await?.filter(|it| it.chat == current.chat && it.parent.is_none());
        let session = session.ok_or_else(|| Refusal::NoSessionMatches(id.to_string()))?;
        if session.damage.is_some() {
            return Err(Refusal::SessionDamaged(id).into());
        }
        switch::enter(tx, session).await?;
    }
    let goal = tx.session().goal.as_ref().map(|goal| format!("\n{goal}")).unwrap_or_default();
    let title = tx.session().title.as_deref().unwrap_or_default();
    Ok(Outgoing::info(format!("Resumed \"{title}\".{goal}")))
}

/// Finds a session by its number in the list, or by its title or a part of it. Without either, it is
/// the one that was left last.
fn choose<'a>(
    sessions: &'a [SessionSummary],
    wanted: &str,
    zone: &TimeZone,
) -> Result<&'a SessionSummary, Refusal> {
    if wanted.is_empty() {
        let previous = sessions.iter().filter(|session| session.left_at.is_some()).max_by_key(|s| s.left_at);
        return previous.ok_or(Refusal::NoEarlierSession);
    }
    if let Some(session) =
        wanted.parse::<usize>().ok().and_then(|number| sessions.get(number.checked_sub(1)?))
    {
        return Ok(session);
    }
    let part = wanted.trim_matches(['"', '“', '”']).to_lowercase();
    let matches: Vec<_> =
        sessions.iter().zip(1..).filter(|(s, _)| s.title.to_lowercase().contains(&part)).collect();
    let exact: Vec<_> = matches.iter().filter(|(s, _)| s.title.to_lowercase() == part).collect();
    match (&matches[..], &exact[..]) {
        ([(only, _)], _) | (_, [(only, _)]) => Ok(only),
        ([], _) => Err(Refusal::NoSessionMatches(headline(wanted, 60))),
        _ => Err(Refusal::SeveralSessionsMatch { menu: menu(matches, zone) + HOW_TO_RESUME }),
    }
}

fn menu(sessions: Vec<(&SessionSummary, usize)>, zone: &TimeZone) -> String {
    let mut lines = String::new();
    for (session, number) in sessions.iter().take(LISTED) {
        let began = zone.to_datetime(session.created_at).strftime("%Y-%m-%d %H:%M");
        let goal = session.goal_state.as_ref().map(|state| format!(", goal {state}")).unwrap_or_default();
        let current = if session.left_at.is_none() { ", current" } else { "" };
        lines += &format!("{number}. {} ({began}{goal}{current})\n", session.title);
    }
    if sessions.len() > LISTED {
        lines += &format!("…and {} older.\n", sessions.len() - LISTED);
    }
    lines
}
