//! What follows for a goal from a turn's verdict, and from the inspection that may overrule it.

use super::{Cause, Effect, Finding, Goal, Inspection, Notice, Review, State};
use crate::text::listed;

/// The objection in a row at which the goal is blocked, for a person to decide.
const LAST_OBJECTION: u32 = 3;
/// The most objections that a later review is shown.
const OBJECTIONS_KEPT: usize = 6;

impl Goal {
    pub(super) fn follow(&mut self, inspection: Inspection) -> Vec<Effect> {
        self.failed_checks = inspection.checks.iter().filter(|check| !check.passed).cloned().collect();
        self.streaks.note_verdict(inspection.verdict.no_progress);
        let (finding, reason, trouble) = self.weigh(&inspection);
        self.last_reason = Some(reason.clone());
        let logged = self.log(Some(finding), reason.clone(), inspection.checks.clone());
        let spent = self.budget.forbids_turn(&self.spent).map(Cause::Spent);
        let (state, notice) = match (finding, trouble.or(spent).or(self.streaks.stall().map(Cause::Stalled)))
        {
            (Finding::Done, _) => {
                let receipt = self.receipt.insert(Box::new(inspection)).clone();
                (State::Achieved, Notice::Achieved { receipt, total: self.total })
            }
            (Finding::Blocked, _) => (State::Blocked, Notice::Blocked(reason)),
            (Finding::Continue, Some(cause)) => (State::Paused(cause.clone()), Notice::Paused(cause)),
            (Finding::Continue, None) => {
                let (turns_used, max_turns) = (self.spent.turns, self.budget.turns);
                (State::Active, Notice::Continuing { turns_used, max_turns, reason })
            }
        };
        self.state = state;
        vec![logged, Effect::Announce(notice), Effect::EndJudging]
    }

    /// Returns the turn's finding, its reason, and any cause to pause that the review has given.
    fn weigh(&mut self, inspection: &Inspection) -> (Finding, String, Option<Cause>) {
        let failed_check = self.failed_checks.first().map(|check| check.as_reason(self.folder.as_ref()));
        let tampering = (!inspection.tampered.is_empty()).then(|| {
            format!(
                "Protected files must end as they began, and these don't: {}. One that somebody else changed is for the \
                 user to settle.",
                listed(&inspection.tampered, 20)
            )
        });
        let faults: Vec<_> = tampering.into_iter().chain(failed_check).collect();
        match (&inspection.review, self.objections.last()) {
            _ if !faults.is_empty() => (Finding::Continue, faults.join(" "), None),
            (Review::Answered(review), _) if review.finding != Finding::Done => {
                self.take_objection(&review.reason)
            }
            (Review::Failed(why), Some(objection)) => {
                let why = why.trim_end_matches('.');
                let reason =
                    format!("the work was not reviewed again ({why}), so this objection stands: {objection}");
                (
                    Finding::Continue,
                    format!("The judge said done, but {reason}"),
                    Some(Cause::Trouble(reason)),
                )
            }
            _ => (inspection.verdict.finding, inspection.verdict.reason.clone(), None),
        }
    }

    fn take_objection(&mut self, objection: &str) -> (Finding, String, Option<Cause>) {
        if self.objections.len() == OBJECTIONS_KEPT {
            self.objections.remove(0);
        }
        self.objections.push(objection.to_owned());
        match self.streaks.note_objection() {
            ..LAST_OBJECTION => (Finding::Continue, format!("The reviewer objects: {objection}"), None),
            count => {
                let reason = format!(
                    "The reviewer has objected {count} times in a row, so it is for you to decide: {objection}"
                );
                (Finding::Blocked, reason, None)
            }
        }
    }
}
