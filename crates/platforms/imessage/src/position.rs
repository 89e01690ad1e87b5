//! How far the Mac's history has been read.
//!
//! A message can enter the history after a newer one, so each poll begins some way back. What has
//! been read there is remembered, even across a restart: the gateway keeps no record of a stranger's
//! message, and would act on it if it came again once they were admitted.
//!
//! A position that lies in the future, because a clock was wrong, is moved back to the present. What
//! the history holds between the two is old, and is noted without being answered. The first position
//! is the end of time, so the same keeps a first start from answering any history.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tenax_adapter::{Cursor, Inbox, InboxError, json};

const CURSOR: &str = "position";
const OVERLAP_MILLISECONDS: i64 = 15 * 60 * 1000;
/// The age of the oldest missed message that is read. To act on an older order would be a surprise.
const LONGEST_ABSENCE_MILLISECONDS: i64 = 24 * 3600 * 1000;

#[derive(Deserialize, Serialize)]
pub(crate) struct Position {
    /// The time from which history is read, in milliseconds. Nothing older is read.
    pub from: i64,
    /// The dates of the messages since then, by GUID.
    seen: BTreeMap<String, i64>,
    /// What `from` was before this poll. Nothing older is new.
    #[serde(skip)]
    was_from: i64,
}

impl Position {
    pub async fn load(inbox: &dyn Inbox) -> Result<Self, InboxError> {
        let stored = inbox.cursors().await?.remove(CURSOR);
        Ok(stored.and_then(|stored| serde_json::from_str(&stored).ok()).unwrap_or(Self::at(i64::MAX)))
    }

    fn at(from: i64) -> Self {
        Self { from, seen: BTreeMap::new(), was_from: from }
    }

    /// Moves the position to between the longest absence and `now`, as each poll begins.
    pub fn clamp(&mut self, now: Timestamp) {
        let now = now.as_millisecond();
        self.was_from = self.from;
        self.from = self.from.clamp(now - LONGEST_ABSENCE_MILLISECONDS, now);
    }

    pub fn has_moved_back(&self) -> bool {
        self.from < self.was_from
    }

    /// Notes a row, and returns whether it is new. It takes any JSON, so that an unreadable row is reported
    /// only once.
    pub fn note(&mut self, row: &str) -> bool {
        let date = json::get(row, &["dateCreated"]).unwrap_or(self.from);
        let guid = json::get(row, &["guid"]).unwrap_or_default();
        date >= self.from && self.seen.insert(guid, date).is_none() && date >= self.was_from
    }

    /// Moves up to the overlap behind the newest message. A date in the future can't carry it off.
    pub fn advance(&mut self, now: Timestamp) {
        let newest = self.seen.values().max().map_or(self.from, |date| *date);
        let newest = newest.min(now.as_millisecond());
        self.from = self.from.max(newest.saturating_sub(OVERLAP_MILLISECONDS));
        self.seen.retain(|_, date| *date >= self.from);
    }

    pub fn cursor(&self) -> Cursor {
        Cursor { name: CURSOR.to_owned(), value: json!(self).to_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_falls_out_of_the_overlap_is_forgotten_and_still_not_new() {
        let mut position = Position::at(0);
        let dates = [1, 2, 2 + OVERLAP_MILLISECONDS];
        let rows = dates.map(|date| json!({ "guid": date.to_string(), "dateCreated": date }).to_string());
        assert!(rows.iter().all(|row| position.note(row)));
        position.advance(Timestamp::MAX);
        assert_eq!((position.from, position.seen.len()), (2, 2));
        assert!(!rows.iter().any(|row| position.note(row)));
    }
}
