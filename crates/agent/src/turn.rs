//! The turn loop.

use std::time::{Duration, Instant};

use tenax_core::effort::Effort;
use tenax_core::goal::Fingerprint;
use tenax_core::image::{Image, ImageRef};
use tenax_core::outbound::Progress;
use tenax_core::text::headline;
use tenax_core::tool::{Concern, ToolCall, ToolOutput, ToolSpec, Toolbox};
use tenax_core::transcript::{Message, unanswered_calls};
use tenax_core::turn::Flaw;
use tenax_llm::{Completion, Delta, ImageStore, Meter, Model, ModelError, Request, Trouble};
use tracing::{Instrument, info_span};

use crate::call_as_text;
use crate::caller::Caller;
use crate::compaction::{Limits, can_shrink, is_full};

/// Where a turn keeps its steps. Each method returns once its step is durable, so a turn can be
/// dropped anywhere and run again from its history.
pub trait Journal: Sync {
    /// Why the turn must not go on for now. It is handed straight back to the caller.
    type Halt;

    /// [Trims](crate::trimming) `history` if that is due, and returns what the next model call is sent.
    fn trim(&self, history: Vec<Message>) -> impl Future<Output = Result<Vec<Message>, Self::Halt>> + Send;

    /// Allows the next model call, and returns the time that it may spend between attempts. To forbid it, halt.
    fn begin_step(&self) -> impl Future<Output = Result<Duration, Self::Halt>> + Send;

    /// Records a reply that calls tools, before any of them runs.
    fn record_reply(&self, completion: &Completion) -> impl Future<Output = Result<(), Self::Halt>> + Send;

    /// Decides whether the next tool call, which `writes` if it can change files, may run. To ask a
    /// person about `concern`, halt.
    fn begin_call(
        &self,
        concern: Option<Concern>,
        writes: bool,
    ) -> impl Future<Output = Result<Permission, Self::Halt>> + Send;

    /// Stores the images that a call has shown, so that its result can refer to them.
    fn store_images(
        &self,
        images: Vec<Image>,
    ) -> impl Future<Output = Result<Vec<ImageRef>, Self::Halt>> + Send;

    /// Records a call's result. At the `end` of a step it returns what people have said for the turn to take in.
    fn record_result(
        &self,
        result: Message,
        end: Option<StepEnd>,
    ) -> impl Future<Output = Result<Vec<Message>, Self::Halt>> + Send;

    /// Shows a sign of life. It must not block.
    fn show(&self, progress: Progress);
}

/// The end of a step, which comes with the result of a reply's last call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepEnd {
    /// The fingerprint of the step's calls and results, unless one of the calls waited for something.
    pub fingerprint: Option<Fingerprint>,
    /// The turn has a model call left.
    pub model_is_next: bool,
}

/// The answer to whether a tool call may run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    Granted,
    /// The model reads this in place of the call's result.
    Refused(String),
}

/// How a turn came to its end. The caller records it, together with all that follows from it.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Replied(Completion),
    OutOfSteps,
    /// It can go on once this history has been summarised.
    OutOfRoom(Vec<Message>),
    Failed(ModelError),
}

pub struct Agent<'a> {
    pub model: &'a dyn Model,
    /// The level of reasoning, in place of the model's configured one.
    pub effort: Option<Effort>,
    pub meter: &'a Meter,
    pub tools: &'a Toolbox<'a>,
    /// The place where the journal stores images, if it does.
    pub images: Option<&'a dyn ImageStore>,
}

impl Agent<'_> {
    /// Goes on from the end of `history` until the model answers without calling a tool, or has
    /// been called `steps_left` times.
    pub async fn run<J: Journal>(
        &self,
        mut history: Vec<Message>,
        mut steps_left: u32,
        journal: &J,
    ) -> Result<Ending, J::Halt> {
        let specs = self.tools.specs();
        loop {
            let mut calls = unanswered_calls(&history).into_iter().peekable();
            while let Some(call) = calls.next() {
                let ToolOutput { text, images, .. } = self.use_tool(&call, journal).await?;
                let result =
                    Message::Tool { call_id: call.id, text, images: journal.store_images(images).await? };
                history.push(result.clone());
                let end = calls.peek().is_none().then(|| self.step_end(&history, steps_left));
                history.extend(journal.record_result(result, end).await?);
            }
            if steps_left == 0 {
                return Ok(Ending::OutOfSteps);
            }
            history = journal.trim(history).await?;
            if is_full(&history, &specs, Limits::of(self.model)) {
                return Ok(Ending::OutOfRoom(history));
            }
            steps_left -= 1;
            let caller =
                Caller { model: self.model, meter: self.meter, patience: journal.begin_step().await? };
            let completion = match self.ask_model(caller, &history, &specs, journal).await {
                Ok(completion) if completion.reply.calls.is_empty() => {
                    return Ok(Ending::Replied(completion));
                }
                Ok(completion) => completion,
                Err(error) if error.trouble == Trouble::Overflow && can_shrink(&history) => {
                    return Ok(Ending::OutOfRoom(history));
                }
                Err(error) => return Ok(Ending::Failed(error)),
            };
            journal.record_reply(&completion).await?;
            history.push(Message::Assistant(completion.reply));
        }
    }

    async fn ask_model(
        &self,
        caller: Caller<'_>,
        history: &[Message],
        tools: &[&ToolSpec],
        journal: &impl Journal,
    ) -> Result<Completion, ModelError> {
        let request = Request { tools, images: self.images, effort: self.effort, ..Request::of(history) };
        let show = |delta| match delta {
            Delta::Text(text) => journal.show(Progress::Text(text)),
            Delta::Discarded => journal.show(Progress::Discarded),
        };
        let mut completion = caller.call("agent", request, &show).await?;
        if completion.reply.calls.is_empty()
            && call_as_text::is_in(&completion.reply.text, &self.tools.names())
        {
            let message = format!(
                "{} wrote a tool call as text. Turn on tool calls in its server, or choose another model.",
                self.model.name()
            );
            return Err(ModelError {
                message,
                usage: Some(completion.usage),
                trouble: Trouble::Flawed(Flaw::CallAsText),
            });
        }
        completion.reply.context_tokens = Some(completion.usage.tokens());
        Ok(completion)
    }

    /// Sums up the step whose last result ends `history`.
    fn step_end(&self, history: &[Message], steps_left: u32) -> StepEnd {
        let start = history.iter().rposition(|message| matches!(message, Message::Assistant(_))).unwrap_or(0);
        let waited = match &history[start] {
            Message::Assistant(reply) => reply.calls.iter().any(|call| self.tools.waits(call)),
            _ => false,
        };
        StepEnd {
            fingerprint: (!waited).then(|| Fingerprint::of(&history[start..])),
            model_is_next: steps_left > 0,
        }
    }

    async fn use_tool<J: Journal>(&self, call: &ToolCall, journal: &J) -> Result<ToolOutput, J::Halt> {
        if let Permission::Refused(text) =
            journal.begin_call(self.tools.concern(call), self.tools.writes(call)).await?
        {
            return Ok(Err(text).into());
        }
        let label = self.tools.label(call);
        journal.show(Progress::ToolBegan { label: label.clone() });
        let span = info_span!("tool_call", tool = headline(&call.name, 64), id = headline(&call.id, 64));
        let began = Instant::now();
        let output = self.tools.run(call).instrument(span.clone()).await;
        tracing::debug!(parent: &span, took = ?began.elapsed(), failed = output.failed, "a tool call ended");
        journal.show(Progress::ToolEnded { label, took: began.elapsed(), failed: output.failed });
        Ok(output)
    }
}
