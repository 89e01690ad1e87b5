//! What holds for a turn after any run of events, including runs that no gateway would produce.

#![cfg(test)]

use jiff::Timestamp;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tenax_core::file::Attachment;
use tenax_core::goal::{Finding, Fingerprint, Inspection, Verdict};
use tenax_core::ids::{ApprovalId, GoalId, PieceId, SessionId, TurnId};
use tenax_core::inbound::Choice;
use tenax_core::tool::ToolCall;
use tenax_core::transcript::{Message, Reply};
use tenax_core::turn::{
    Approval, Child, ChildRequest, Delegation, Effect, Event, FailedCall, Flaw, Prompt, Skip, Stage, Step,
    Task, Turn,
};

fn every_event() -> Vec<Event> {
    let call = ToolCall { id: "1".into(), name: "shell".into(), arguments: "{}".into() };
    let (reason, action, expires_at) = ("it deletes".into(), "rm -r a".into(), Timestamp::UNIX_EPOCH);
    let done = Verdict::new(Finding::Done, "It is.".into());
    let task = |id| Task { label: "Count".into(), child: Child::Running(SessionId(id)) };
    vec![
        Event::Claimed,
        Event::Restarted("Tenax was restarted"),
        Event::Received { text: "Look".into(), images: vec![], needs_answer: true },
        Event::Replied(Reply { calls: vec![call], ..Reply::default() }),
        Event::Replied(Reply { text: "Done.".into(), ..Reply::default() }),
        Event::ReplyFlawed(Flaw::Empty, "It was empty.".into()),
        Event::SummaryFlawed("It was empty.".into()),
        Event::ProviderFailed(FailedCall {
            cause: "It is down.".into(),
            retry_after: None,
            was_estimated: false,
            at: Timestamp::UNIX_EPOCH,
            jitter: 0.5,
        }),
        Event::TimePassed(Timestamp::from_second(7200).unwrap()),
        Event::StepEnded(Some(Fingerprint::default())),
        Event::OutOfSteps { limit: 3 },
        Event::Compacted,
        Event::ApprovalAsked(Approval {
            id: ApprovalId(2),
            reason,
            action,
            needs_owner: false,
            piece: PieceId(3),
            expires_at,
        }),
        Event::ApprovalAnswered(Choice::Approve),
        Event::ApprovalAnswered(Choice::Deny),
        Event::ApprovalLapsed("lapsed".into()),
        Event::CallBegan,
        Event::CallEnded(Message::tool_result("1", "ok")),
        Event::GoalActivated(GoalId(4)),
        Event::GoalSlept,
        Event::GoalRemoved,
        Event::BudgetSpent,
        Event::CheckDue(done.clone()),
        Event::ReviewBegan(Box::new(Inspection::of(done)), SessionId(5)),
        Event::ChildEnded(SessionId(5), Ok("{}".into())),
        Event::Delegated(Delegation::new(vec![task(5), task(6)], Timestamp::UNIX_EPOCH)),
        Event::ChildAsked(ChildRequest {
            child: SessionId(6),
            reason: "it deletes".into(),
            action: "rm b".into(),
        }),
        Event::ChildRequestSettled(None),
        Event::ChildEnded(SessionId(6), Err("no key".into())),
        Event::ParentAsked { reason: "it deletes".into(), action: "rm b".into() },
        Event::ParentAnswered(None),
        Event::CriteriaChanged,
        Event::JudgingOver,
        Event::Stopped,
        Event::Failed("no key".into()),
    ]
}

#[derive(Debug)]
struct Transition {
    before: Turn,
    event: Event,
    effects: Vec<Effect>,
    after: Turn,
}

impl Transition {
    fn ends(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::End(_)))
    }

    fn leaves(&self, is_there: impl Fn(&Stage) -> bool) -> bool {
        is_there(self.before.stage()) && (self.ends() || !is_there(self.after.stage()))
    }
}

/// Runs of events, in which a new turn opens whenever one ends.
fn runs() -> impl Strategy<Value = Vec<Transition>> {
    (any::<(bool, bool)>(), vec(select(every_event()), 0..80)).prop_map(|((has_files, for_goal), events)| {
        let files = Vec::from_iter(has_files.then(|| Attachment::at_path("a.txt".into())));
        let (fresh, _) = Turn::open(
            TurnId(1),
            Prompt { files, ..Prompt::default() },
            for_goal,
            for_goal.then_some(GoalId(4)),
            None,
        );
        let mut turn = fresh.clone();
        let transition = |event: Event| {
            let before = turn.clone();
            let done = Transition { before, effects: turn.handle(event.clone()), event, after: turn.clone() };
            if done.ends() {
                turn = fresh.clone();
            }
            done
        };
        events.into_iter().map(transition).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_call_that_has_begun_gets_a_result_and_is_never_begun_again(run in runs()) {
        for it in run.iter().filter(|it| it.leaves(|stage| *stage == Stage::Work(Step::InTool))) {
            let answers = matches!(it.effects[0], Effect::Append(Message::Tool { .. }) | Effect::SkipNextCall(Skip::OutcomeUnknown));
            prop_assert!(answers || it.after.delegation().is_some(), "{it:?}");
        }
    }

    #[test]
    fn only_an_approval_lets_a_waiting_call_run_and_its_buttons_always_go(run in runs()) {
        for it in run.iter().filter(|it| it.leaves(|stage| matches!(stage, Stage::Work(Step::AwaitingApproval(_))))) {
            prop_assert!(it.effects.contains(&Effect::RemoveButtons(PieceId(3))));
            let is_skipped = it.effects.iter().any(|effect| matches!(effect, Effect::SkipNextCall(_) | Effect::SkipOpenCalls));
            prop_assert_eq!(is_skipped, it.event != Event::ApprovalAnswered(Choice::Approve));
        }
    }

    #[test]
    fn a_child_never_outlives_the_wait_for_it(run in runs()) {
        for it in &run {
            for child in it.before.children() {
                let is_awaited = !it.ends() && it.after.children().contains(&child);
                prop_assert_eq!(it.effects.contains(&Effect::StopChild(child)), !is_awaited);
            }
        }
    }

    #[test]
    fn each_delegated_call_gets_one_result_and_no_buttons_are_left(run in runs()) {
        for it in run.iter().filter(|it| it.leaves(|stage| matches!(stage, Stage::Work(Step::Delegating(_))))) {
            let results = it.effects.iter().filter(|it| matches!(it, Effect::AnswerNextCall(_) | Effect::SkipNextCall(_)));
            prop_assert_eq!(results.count(), 2);
            prop_assert_eq!(it.effects.contains(&Effect::RemoveButtons(PieceId(3))), it.before.approval().is_some());
        }
    }

    #[test]
    fn a_prompt_is_never_lost(run in runs()) {
        for it in run.iter().filter(|it| it.leaves(|stage| matches!(stage, Stage::Receive(_)))) {
            let appends = matches!(it.effects[0], Effect::AppendPrompt { .. } | Effect::AppendPromptWithoutFiles { .. });
            prop_assert!(appends, "{it:?}");
        }
    }

    #[test]
    fn a_stop_or_a_failure_ends_it_and_nothing_is_written_after_the_end(run in runs()) {
        for it in run {
            prop_assert!(it.ends() || !matches!(it.event, Event::Stopped | Event::Failed(_)));
            let mut later = it.effects.iter().skip_while(|effect| !matches!(effect, Effect::End(_))).skip(1);
            prop_assert!(later.all(|effect| matches!(effect, Effect::ReportFailure(_) | Effect::ReportLoop)));
        }
    }

    #[test]
    fn an_outage_within_its_day_never_ends_a_turn_and_always_sets_an_alarm(run in runs()) {
        for it in run.iter().filter(|it| matches!(it.event, Event::ProviderFailed(_)) && !it.effects.is_empty()) {
            prop_assert!(!it.ends() && it.after.outage().is_some_and(|outage| outage.deadline().is_some()));
        }
    }

    #[test]
    fn every_state_survives_storage(run in runs()) {
        for Transition { after, .. } in run {
            prop_assert_eq!(serde_json::from_str::<Turn>(&serde_json::to_string(&after).unwrap()).unwrap(), after);
        }
    }
}
