//! Finding sessions.

use jiff::Timestamp;
use tenax_core::ids::{ChatKey, SessionId};
use tenax_core::session::Session;

use crate::query::{fetch, to_time};
use crate::sessions::{SessionRow, needing_person, select_sessions};
use crate::{Page, Records, Result};

/// A session as lists show it.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub session: Session,
    pub created_at: Timestamp,
    /// The time at which its newest turn was opened.
    pub used_at: Timestamp,
    /// A number that rises with each change that [shows](Session::differs_outwardly_from), in any session.
    pub revision: i64,
}

/// A filter on sessions. Each has an index, and leaves out child sessions.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    All,
    AwaitingApproval,
    /// Those that [need a person](Session::needs_person).
    NeedingPerson,
    /// Those whose standing goal is in the state of this name.
    WithGoal(&'a str),
    /// Likewise, but only those that are current and await no approval.
    WithLiveGoal(&'a str),
    /// Likewise, those whose goal is paused: by a fault, a budget or a stall if `by_itself`, and otherwise by a person.
    WithPausedGoal {
        by_itself: bool,
    },
    /// Those that have an unfinished goal, and whose chat has moved on.
    SetAside,
    /// The current ones of the chats in whose lines goals wait.
    WithLine,
    OnPlatform(&'a str),
    InChat(&'a ChatKey),
}

macro_rules! page_of {
    ($records:expr, $page:expr, $condition:expr $(, $value:expr)?) => {
        fetch!(
            $records.0,
            concat!(select_sessions!($condition), " AND s.parent_id IS NULL AND s.id < $1 ORDER BY s.id DESC LIMIT $2"),
            $page.before,
            $page.limit
            $(, $value)?
        )
    };
}

impl Records<'_> {
    pub async fn session(self, id: SessionId) -> Result<Option<Listed>> {
        Ok(decode(fetch!(self.0, select_sessions!("s.id = $1"), id)).pop())
    }

    pub async fn current_session(self, chat: &ChatKey) -> Result<Option<Listed>> {
        Ok(decode(fetch!(self.0, select_sessions!("s.chat = $1 AND s.left_at IS NULL"), chat)).pop())
    }

    pub async fn sessions(self, selection: Selection<'_>, page: Page) -> Result<Vec<Listed>> {
        Ok(decode(match selection {
            Selection::All => page_of!(self, page, "TRUE"),
            Selection::AwaitingApproval => page_of!(self, page, "s.asks"),
            Selection::NeedingPerson => page_of!(self, page, concat!("s.id IN (", needing_person!(), ")")),
            Selection::WithGoal(state) => page_of!(self, page, "s.goal_state = $3", state),
            Selection::WithLiveGoal(state) => {
                page_of!(self, page, "s.goal_state = $3 AND s.left_at IS NULL AND NOT s.asks", state)
            }
            Selection::WithPausedGoal { by_itself } => page_of!(
                self,
                page,
                "s.goal_state = 'paused' AND s.left_at IS NULL AND NOT s.asks AND g.needs_person = $3",
                by_itself
            ),
            Selection::SetAside => {
                page_of!(self, page, "s.goal_state <> 'achieved' AND s.left_at IS NOT NULL AND NOT s.asks")
            }
            Selection::WithLine => page_of!(
                self,
                page,
                r#"s.id IN (
                       SELECT c.id FROM lines n CROSS JOIN sessions c
                       WHERE c.chat = n.chat AND c.left_at IS NULL AND n.body NOT LIKE '{"waiting":[]%'
                   )"#
            ),
            Selection::OnPlatform(platform) => page_of!(self, page, "s.platform = $3", platform),
            Selection::InChat(chat) => page_of!(self, page, "s.chat = $3", chat),
        }))
    }

    /// Returns `limit` sessions after the first `skip`, the last used first. Empty ones are left out.
    pub async fn by_last_use(self, platform: Option<&str>, skip: u64, limit: u64) -> Result<Vec<Listed>> {
        Ok(decode(fetch!(
            self.0,
            select_sessions!(
                "s.title IS NOT NULL AND s.parent_id IS NULL AND ($1 IS NULL OR s.platform = $1)
                 ORDER BY s.used_at DESC, s.id DESC LIMIT $2 OFFSET $3"
            ),
            platform,
            limit,
            skip,
        )))
    }

    /// Returns the sessions that changed after `revision`, in the order of their last changes, a hundred at a time.
    pub async fn changed_since(self, revision: i64) -> Result<Vec<Listed>> {
        Ok(decode(fetch!(
            self.0,
            select_sessions!("s.revision > $1 AND s.parent_id IS NULL ORDER BY s.revision LIMIT 100"),
            revision
        )))
    }

    pub async fn last_revision(self) -> Result<i64> {
        let rows: Vec<(Option<i64>,)> = fetch!(self.0, "SELECT MAX(revision) FROM sessions");
        Ok(rows.first().and_then(|(revision,)| *revision).unwrap_or(0))
    }
}

fn decode(rows: Vec<SessionRow>) -> Vec<Listed> {
    let listed = |row: SessionRow| {
        let created_at = to_time(row.created_at).unwrap_or_default();
        let used_at = to_time(row.used_at).unwrap_or_default();
        Listed { created_at, used_at, revision: row.revision, session: row.decode() }
    };
    rows.into_iter().map(listed).collect()
}
