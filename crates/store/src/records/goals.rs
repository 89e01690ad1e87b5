//! Every goal that a session has had.

use jiff::Timestamp;
use tenax_core::goal::Goal;
use tenax_core::ids::{ChatKey, GoalId, SessionId};

use crate::query::{fetch, from_json, readable, to_chat, to_time};
use crate::{Page, Records, Result};

/// A goal as it stands, or as it stood when it was cleared or replaced.
#[derive(Clone, Debug, PartialEq)]
pub struct GoalRecord {
    pub goal: Goal,
    pub session: SessionId,
    pub created_at: Timestamp,
    /// The time at which it was cleared or replaced.
    pub closed_at: Option<Timestamp>,
}

impl Records<'_> {
    pub async fn goal(self, id: GoalId) -> Result<Option<GoalRecord>> {
        let rows =
            fetch!(self.0, "SELECT body, session_id, created_at, closed_at FROM goals WHERE id = $1", id);
        decode(rows).next().transpose()
    }

    /// Returns a page of the session's goals, newest first.
    pub async fn goals(self, session: SessionId, page: Page) -> Result<Vec<GoalRecord>> {
        decode(fetch!(
            self.0,
            "SELECT body, session_id, created_at, closed_at FROM goals WHERE session_id = $1 AND id < $2
             ORDER BY id DESC LIMIT $3",
            session,
            page.before,
            page.limit,
        ))
        .collect()
    }

    /// Returns a page of every chat's achieved goals, newest first, each with its chat.
    pub async fn achieved_goals(self, page: Page) -> Result<Vec<(GoalRecord, ChatKey)>> {
        let rows: Vec<(String, i64, i64, Option<i64>, String)> = fetch!(
            self.0,
            "SELECT body, session_id, created_at, closed_at, chat FROM goals WHERE state = 'achieved' AND id < $1
             ORDER BY id DESC LIMIT $2",
            page.before,
            page.limit,
        );
        let (goals, chats): (Vec<_>, Vec<_>) = rows
            .into_iter()
            .map(|(body, session, created, closed, chat)| ((body, session, created, closed), chat))
            .unzip();
        Ok(readable(decode(goals).zip(chats).map(|(record, chat)| Ok((record?, to_chat(chat)?)))))
    }
}

pub(crate) fn decode(rows: Vec<(String, i64, i64, Option<i64>)>) -> impl Iterator<Item = Result<GoalRecord>> {
    let record = |(body, session, created_at, closed_at): (String, i64, i64, Option<i64>)| {
        let (created_at, closed_at) = (to_time(created_at)?, closed_at.map(to_time).transpose()?);
        Ok(GoalRecord { goal: from_json(&body)?, session: SessionId(session), created_at, closed_at })
    };
    rows.into_iter().map(record)
}
