//! The turns that call no model: those of `/diff` and `/rollback`.
//!
//! As turns they run off the daemon's thread, keep other turns out, and are finished after a crash.

use serde::{Deserialize, Serialize};

use super::{Approval, Effect, Ending, Event};
use crate::inbound::Choice;
use crate::outbound::Progress;
use crate::rollback::{IfHeadMoved, RollbackRequest, Target};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Errand {
    /// Changes are being shown: those of one turn, or by default those of the goal.
    Diff(Option<Target>),
    /// A rollback is being planned. No file has been touched.
    PlanRollback(RollbackRequest),
    /// A rollback waits for a person, because a repository's HEAD has moved.
    ConfirmRollback(RollbackRequest, Approval),
    /// A rollback's stored plan is being carried out.
    Restore,
}

impl Errand {
    /// Applies `event`, and returns what the gateway has to do.
    pub(super) fn handle(&mut self, event: Event) -> Vec<Effect> {
        let end = |ending| vec![Effect::InterruptWorker, Effect::End(ending)];
        match (self.clone(), event) {
            (Self::PlanRollback(request), Event::ApprovalAsked(approval)) => {
                *self = Self::ConfirmRollback(request, approval);
                vec![Effect::Show(Progress::Ended)]
            }
            (Self::ConfirmRollback(request, approval), Event::ApprovalAnswered(choice))
                if choice != Choice::Deny =>
            {
                *self =
                    Self::PlanRollback(RollbackRequest { if_head_moved: IfHeadMoved::GoAhead, ..request });
                vec![Effect::RemoveButtons(approval.piece)]
            }
            (
                Self::ConfirmRollback(_, approval),
                Event::ApprovalAnswered(_) | Event::ApprovalLapsed(_) | Event::Stopped,
            ) => [vec![Effect::RemoveButtons(approval.piece)], end(Ending::Stopped)].concat(),
            (Self::PlanRollback(_), Event::RestoreBegan) => {
                *self = Self::Restore;
                vec![]
            }
            // Half a rollback would be worse than all of it or none.
            (Self::Restore, Event::Stopped) => vec![],
            (_, Event::Stopped) => end(Ending::Stopped),
            (_, Event::ErrandDone) => vec![Effect::End(Ending::Finished)],
            (_, Event::Failed(cause)) => {
                [end(Ending::Failed), vec![Effect::Warn(format!("The command failed: {cause}"))]].concat()
            }
            _ => vec![],
        }
    }
}
