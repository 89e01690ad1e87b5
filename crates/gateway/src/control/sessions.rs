//! `/new`, `/sessions` and `/resume`.

use jiff::tz::TimeZone;
use tenax_core::text::headline;
use tenax_store::{Result, SessionSummary};

use super::not_during_a_turn;
use crate::desk::{Answer, Desk};

const LISTED: usize = 20;

impl Desk<'_> {
    pub(super) async fn new_session(&mut self) -> Result<Answer> {
        if self.session.is_busy() {
            return Ok(Err(not_during_a_turn("start afresh")));
        }
        let sleeper = self.session.wait().map(|_| ", whose waiting goal does nothing until then");
        self.begin_afresh().await?;
        let sleeper = sleeper.unwrap_or_default();
        Ok(Ok(format!("Started a new session. /resume goes back to the previous one{sleeper}.")))
    }

    /// Does nothing to a session that is busy, or empty as it is.
    pub async fn begin_afresh(&mut self) -> Result<()> {
        if !self.session.is_busy() && self.session.title.is_some() {
            let person = self.session.person.clone();
            self.enter_new_session().await?;
            self.session.person = person;
        }
        Ok(())
    }

    pub(super) async fn list_sessions(&mut self) -> Result<String> {
        let sessions = self.tx.list_sessions(&self.session.chat).await?;
        if sessions.is_empty() {
            return Ok("This chat has no sessions yet.".into());
        }
        Ok(format!(
            "Sessions, newest first:\n{}",
            menu(sessions.iter().zip(1..).collect(), &self.hub.settings.timezone)
        ))
    }

    pub(super) async fn resume_session(&mut self, wanted: &str) -> Result<Answer> {
        if self.session.is_busy() {
            return Ok(Err(not_during_a_turn("switch sessions")));
        }
        let sessions = self.tx.list_sessions(&self.session.chat).await?;
        let chosen = match choose(&sessions, wanted, &self.hub.settings.timezone) {
            Ok(chosen) => chosen,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if chosen.id != self.session.id
            && let Some(session) = self.tx.session(chosen.id).await?
        {
            self.leave().await?;
            self.enter(session);
        }
        let goal = self.session.goal.as_ref().map(|goal| format!("\n{goal}")).unwrap_or_default();
        Ok(Ok(format!("Resumed \"{}\".{goal}", chosen.title)))
    }
}

/// By its number in the list, by its title or a part of it, or else the one that was left last.
fn choose<'a>(
    sessions: &'a [SessionSummary],
    wanted: &str,
    zone: &TimeZone,
) -> Result<&'a SessionSummary, String> {
    if wanted.is_empty() {
        let previous = sessions.iter().filter(|session| session.left_at.is_some()).max_by_key(|s| s.left_at);
        return previous.ok_or_else(|| "This chat has no earlier session.".into());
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
        ([], _) => Err(format!("No session matches \"{}\". /sessions lists them.", headline(wanted, 60))),
        _ => Err(format!("Several sessions match:\n{}", menu(matches, zone))),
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
    lines + "Go to one with /resume and its number, or part of its title."
}
