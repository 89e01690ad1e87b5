//! What a session has changed in its folder, and taking that back, as data.

use std::ops::Range;

use futures::FutureExt;
use tenax_core::author::Author;
use tenax_core::ids::{GoalId, SessionId};
use tenax_core::rollback::{RollbackReport, RollbackRequest};
use tenax_core::turn::Turn;
use tenax_store::{Listed, checkpoints};

use super::act::ActError;
use super::gateway::Gateway;
use crate::changes::comparison::ALL_FILES;
use crate::changes::diff::{self, Diff, Subject};
use crate::changes::rollback::{self, Stored};
use crate::changes::turns::History;
use crate::refusal::{Refusal, separate};
use crate::session::at_session;

impl Gateway {
    /// Returns the session's journal, which lists the turns that changed files.
    pub async fn changes(&self, id: SessionId) -> Result<History, ActError> {
        self.records().session(id).await?.ok_or(ActError::NoSuchSession(id))?;
        let rows = checkpoints::of_session(&self.services.store, id).await?;
        Ok(History::of(&self.services, id, rows).await?)
    }

    /// Answers as [`History::is_rolled_back`] does, but reads no journal for a session without a rollback.
    pub async fn is_rolled_back(&self, id: SessionId, goal: GoalId) -> Result<bool, ActError> {
        if !checkpoints::has_rollback_after(&self.services.store, id, goal).await? {
            return Ok(false);
        }
        let rows = checkpoints::of_session(&self.services.store, id).await?;
        Ok(History::of(&self.services, id, rows).await?.is_rolled_back(goal))
    }

    /// Compares the session's checkpoints. It works during a turn too.
    pub async fn diff(&self, id: SessionId, subject: Subject) -> Result<Diff, ActError> {
        self.part_of_diff(id, subject, ALL_FILES).await
    }

    /// Does the same, but lists and compares only the files at the places `files`. The rest are counted.
    pub async fn part_of_diff(
        &self,
        id: SessionId,
        subject: Subject,
        files: Range<usize>,
    ) -> Result<Diff, ActError> {
        self.records().session(id).await?.ok_or(ActError::NoSuchSession(id))?;
        Ok(separate(diff::find_part(&self.services, id, &Author::default(), subject, files).await)??)
    }

    /// Rolls back as `/rollback` does, and waits for the result. The chat is told too.
    pub async fn roll_back(
        &self,
        id: SessionId,
        request: RollbackRequest,
    ) -> Result<RollbackReport, ActError> {
        let chat = self.records().session(id).await?.ok_or(ActError::NoSuchSession(id))?.session.chat;
        self.ensure_served(&chat)?;
        let mut changes = self.session_changes();
        let begun = at_session(&self.services, id, |tx| {
            async move {
                tx.act_as(Author::default());
                Ok(rollback::begin(tx, request))
            }
            .boxed()
        });
        let turn = begun.await??;
        let is_open = |listed: Listed| listed.session.turn.as_ref().map(Turn::id) == Some(turn);
        while self.records().session(id).await?.is_some_and(is_open) {
            if self.services.tasks.stopping().run_until_cancelled(changes.changed()).await.is_none() {
                return Err(Refusal::NotRolledBack(
                    "Tenax is stopping, and finishes the rollback at its next start.".into(),
                )
                .into());
            }
        }
        match checkpoints::rollback(&self.services.store, id, turn).await? {
            Some(Stored::Done(report)) => Ok(report),
            Some(Stored::Refused(answer)) => Err(Refusal::NotRolledBack(answer).into()),
            Some(Stored::Unconfirmed(answer)) => Err(Refusal::RollbackUnconfirmed(answer).into()),
            Some(Stored::Planned(_)) | None => {
                Err(Refusal::NotRolledBack("The rollback was stopped.".into()).into())
            }
        }
    }
}
