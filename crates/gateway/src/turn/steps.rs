//! The transactions of a turn, from its opening to its last reply.

use std::sync::Arc;

use tenax_agent::{REPLY_BYTES, prompt};
use tenax_core::budget::Spending;
use tenax_core::goal::{Effect, Event, Fingerprint, Goal, Verdict};
use tenax_core::ids::{ChatKey, TurnId};
use tenax_core::outbound::Progress;
use tenax_core::session::{Phase, Prompt, Turn};
use tenax_core::text::tail;
use tenax_core::tool::ToolCall;
use tenax_core::transcript::{Message, unanswered_calls};
use tenax_core::usage::Usage;
use tenax_llm::{Completion, Model, ModelError, StandIn, Trouble};
use tenax_store::{Purpose, Result};

use crate::desk::Desk;
use crate::outbox::Outgoing;

pub(super) struct Claim {
    pub turn: TurnId,
    pub chat: ChatKey,
    pub model: Arc<dyn Model>,
    pub work: Work,
    pub over_budget: bool,
}

pub(super) enum Work {
    Receive(Prompt),
    Run { steps_left: u32 },
    Compact,
    Judge { goal: Box<Goal>, reply: String },
    Check { goal: Box<Goal>, verdict: Verdict },
}

impl Desk<'_> {
    /// What the session's worker does next: the open turn, else the oldest message, else the
    /// goal's continuation.
    pub(super) async fn claim(&mut self) -> Result<Option<Claim>> {
        if !self.session.needs_worker() {
            return Ok(None);
        }
        match self.session.phase() {
            None => self.open_next_turn().await?,
            Some(Phase::InTool) => self.answer_next_call(prompt::result::UNKNOWN).await?,
            Some(_) => {}
        }
        let Some(turn) = &mut self.session.turn else { return Ok(None) };
        turn.begun = true;
        let Turn { id, phase, steps, .. } = turn.clone();
        let work = match (phase, self.session.active_goal()) {
            (Phase::Judging { reply }, Some(goal)) => Work::Judge { goal: goal.clone().into(), reply },
            (Phase::Checking { verdict, .. }, Some(goal)) => {
                Work::Check { goal: goal.clone().into(), verdict }
            }
            (Phase::Receiving(prompt), _) => Work::Receive(prompt),
            (Phase::Compacting, _) => Work::Compact,
            _ => {
                self.show(Progress::Began { silent: self.is_goal_step() });
                Work::Run { steps_left: self.hub.settings.max_steps.saturating_sub(steps) }
            }
        };
        Ok(Some(Claim {
            turn: id,
            chat: self.session.chat.clone(),
            model: self.hub.model_of(&self.session),
            work,
            over_budget: self.is_over_budget(),
        }))
    }

    async fn open_next_turn(&mut self) -> Result<()> {
        if self.session.queued > 0
            && let Some(prompt) = self.tx.dequeue(self.session.id, None).await?
        {
            self.session.queued -= 1;
            if !prompt.is_scheduled {
                self.tell_goal(Event::UserSpoke).await?;
            }
            return self.open_turn(prompt, false).await;
        }
        let Some(text) = self.session.active_goal().map(prompt::continuation) else { return Ok(()) };
        self.tell_goal(Event::Continued).await?;
        match self.session.active_goal() {
            Some(_) => self.open_turn(text.into(), true).await,
            None => Ok(()),
        }
    }

    pub async fn open_turn(&mut self, prompt: Prompt, for_goal: bool) -> Result<()> {
        let on_budget = self.session.active_goal().is_some();
        self.session.turn = Some(Turn { on_budget, ..Turn::new(TurnId(self.tx.next_id()), for_goal) });
        if prompt.files.is_empty() {
            return self.tx.append_prompt(self.session.id, prompt.text, self.now).await;
        }
        self.advance(Phase::Receiving(prompt));
        Ok(())
    }

    fn is_on_budget(&self) -> bool {
        self.session.turn.as_ref().is_some_and(|turn| turn.on_budget)
    }

    pub(super) async fn spend(&mut self, spending: Spending) -> Result<()> {
        if self.is_on_budget() {
            self.tell_goal(Event::Spent(spending)).await?;
        }
        Ok(())
    }

    pub(super) fn is_over_budget(&self) -> bool {
        let is_spent = |goal: &Goal| goal.budget().forbids_call(goal.spent()).is_some();
        self.is_on_budget() && self.session.goal.as_ref().is_some_and(is_spent)
    }

    /// Whether the turn may make its next model call. If not, it has ended.
    pub(super) async fn clear_model_call(&mut self) -> Result<bool> {
        if !(self.is_on_budget() && self.tell_goal(Event::CallDue).await?.contains(&Effect::ForbidCall)) {
            return Ok(true);
        }
        match &mut self.session.turn {
            // A person's message is owed an answer, which it gets as it would under any paused goal.
            Some(turn) if !turn.for_goal && turn.steps == 0 => {
                turn.on_budget = false;
                Ok(true)
            }
            _ => self.abandon_turn().await.map(|()| false),
        }
    }

    pub fn advance(&mut self, phase: Phase) {
        if let Some(turn) = &mut self.session.turn {
            turn.advance(phase);
        }
    }

    /// Stores one model call's reply and posts its text. Words on the way to a tool never ring.
    pub(super) async fn record_reply(
        &mut self,
        Completion { reply, usage, stand_in }: Completion,
    ) -> Result<()> {
        if let Some(turn) = &mut self.session.turn {
            turn.steps += 1;
            turn.advance(Phase::Running);
        }
        self.record_usage(Purpose::Agent, stand_in.as_ref(), Some(usage)).await?;
        if let Some(StandIn { model, cause, is_news }) = stand_in
            && (is_news || self.session.turn.as_ref().is_some_and(|turn| turn.steps == 1))
        {
            self.say(Outgoing::notice(format!("⚠ {model} is standing in. {cause}")).silent(true)).await?;
        }
        if !reply.text.trim().is_empty() {
            let silent = self.is_goal_step() || !reply.calls.is_empty();
            self.say(Outgoing::reply(reply.text.clone()).silent(silent)).await?;
        }
        self.append(&Message::Assistant(reply)).await
    }

    pub(super) async fn record_result(&mut self, result: Message) -> Result<()> {
        self.advance(Phase::Running);
        self.append(&result).await
    }

    pub(super) async fn take_steering(&mut self) -> Result<Vec<Message>> {
        let mut taken = Vec::new();
        if self.session.queued > 0 {
            for text in self.tx.dequeue_steering(self.session.id).await? {
                let message = Message::User { text };
                self.append(&message).await?;
                self.session.queued -= 1;
                taken.push(message);
            }
        }
        Ok(taken)
    }

    pub(super) async fn finish_with_reply(&mut self, completion: Completion) -> Result<()> {
        let reply = tail(&completion.reply.text, REPLY_BYTES).to_owned();
        self.record_reply(completion).await?;
        self.finish_turn(reply).await
    }

    pub(super) async fn finish_out_of_steps(&mut self) -> Result<()> {
        let steps = self.hub.settings.max_steps;
        let note = format!("The turn ended unfinished, at its limit of {steps} steps (agent.max_steps).");
        self.say(Outgoing::notice(format!("⚠ {note}")).silent(self.is_goal_step())).await?;
        self.finish_turn(note).await
    }

    pub(super) async fn fail_call(&mut self, purpose: Purpose, error: ModelError) -> Result<()> {
        self.record_usage(purpose, None, error.usage).await?;
        let is_first_step = self.session.turn.as_ref().is_some_and(|turn| turn.steps == 0);
        // No summary has made room for the message itself, and left in it would fail every later turn.
        if purpose == Purpose::Agent && error.trouble == Trouble::Overflow && is_first_step {
            self.tx.withdraw_turn(self.session.id).await?;
            let cure = "The message is left out of the conversation. Send it in parts, or as a file.";
            return self.fail_turn(format!("{} {cure}", error.message)).await;
        }
        self.fail_turn(error.message).await
    }

    /// `reply` is what the judge will read.
    async fn finish_turn(&mut self, reply: String) -> Result<()> {
        self.tally(|totals| totals.turns += 1);
        if self.count_turn().await?.contains(&Effect::Judge) {
            self.advance(Phase::Judging { reply });
        } else {
            self.end_turn();
        }
        Ok(())
    }

    async fn count_turn(&mut self) -> Result<Vec<Effect>> {
        let Some(Turn { id, began_wait, on_budget: true, .. }) = self.session.turn else {
            return Ok(Vec::new());
        };
        let fingerprint = Fingerprint::of(&self.tx.history_since(self.session.id, id).await?);
        self.tell_goal(Event::TurnFinished { fingerprint, began_wait }).await
    }

    /// The turn is neither counted nor judged, and the chat is told why.
    pub async fn fail_turn(&mut self, cause: String) -> Result<()> {
        tracing::warn!(chat = %self.session.chat, "a turn failed: {cause}");
        self.tally(|totals| totals.failed_turns += 1);
        self.abandon_turn().await?;
        if self.tell_goal(Event::Trouble(cause.clone())).await?.is_empty() {
            self.say(Outgoing::notice(format!("⚠ The turn failed: {cause}"))).await?;
        }
        Ok(())
    }

    /// Ends the open turn wherever it is, leaving a history that providers accept.
    pub async fn abandon_turn(&mut self) -> Result<()> {
        self.close_request(Phase::Running).await?;
        if let Some(Phase::Receiving(Prompt { text, .. })) = self.session.phase() {
            let text = format!("{text}\n\n{}", prompt::FILES_NOT_FETCHED).trim().to_owned();
            self.tx.append_prompt(self.session.id, text, self.now).await?;
        }
        let mut result = match self.session.phase() {
            Some(Phase::InTool) => prompt::result::UNKNOWN,
            _ => prompt::result::NOT_RUN,
        };
        for call in self.unanswered_calls().await? {
            self.append(&Message::Tool { call_id: call.id, text: result.to_owned() }).await?;
            result = prompt::result::NOT_RUN;
        }
        self.end_turn();
        Ok(())
    }

    pub fn end_turn(&mut self) {
        if self.session.turn.take().is_some() {
            self.show(Progress::Ended);
        }
    }

    /// Gives the turn's next call `result` instead of running it.
    pub async fn answer_next_call(&mut self, result: &str) -> Result<()> {
        let Some(call) = self.unanswered_calls().await?.into_iter().next() else { return Ok(()) };
        self.record_result(Message::Tool { call_id: call.id, text: result.to_owned() }).await
    }

    async fn unanswered_calls(&mut self) -> Result<Vec<ToolCall>> {
        let Some(turn) = &self.session.turn else { return Ok(Vec::new()) };
        Ok(unanswered_calls(&self.tx.history_since(self.session.id, turn.id).await?))
    }

    pub(super) async fn record_usage(
        &mut self,
        purpose: Purpose,
        stand_in: Option<&StandIn>,
        usage: Option<Usage>,
    ) -> Result<()> {
        let Some(usage) = usage else { return Ok(()) };
        let asked =
            if purpose == Purpose::Judge { self.hub.judge.clone() } else { self.hub.model_of(&self.session) };
        let model = stand_in.map_or(asked.name(), |stand_in| &stand_in.model);
        self.tx.record_call(self.session.id, purpose, model, usage, self.now).await?;
        self.tally(move |totals| totals.add_call(usage));
        self.spend(Spending::of_call(usage)).await
    }

    fn is_goal_step(&self) -> bool {
        self.is_for_goal() && (self.session.active_goal().is_some() || self.session.wait().is_some())
    }

    pub fn is_for_goal(&self) -> bool {
        self.session.turn.as_ref().is_some_and(|turn| turn.for_goal)
    }
}
