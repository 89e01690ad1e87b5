//! A model whose every call is handed to the test, which answers it when it likes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use tenax_core::effort::Effort;
use tenax_core::tool::ToolCall;
use tenax_core::transcript::{Message, Reply};
use tenax_core::turn::Flaw;
use tenax_core::usage::{Money, Usage};
use tenax_llm::fake::undated;
use tenax_llm::{Completion, Delta, Model, ModelError, Request, Trouble};
use tokio::sync::{Mutex, mpsc, oneshot};

use crate::soon;

pub struct Puppet {
    role: &'static str,
    model: Arc<PuppetModel>,
    calls: Mutex<mpsc::UnboundedReceiver<Call>>,
}

impl Puppet {
    /// What each answered call is billed: 110 tokens and a cent.
    pub const USAGE: Usage = Usage {
        input: 100,
        cached: 0,
        cache_writes: 0,
        output: 10,
        cost: Some(Money(10_000)),
        partly_priced: false,
        estimated: false,
    };

    /// The cause that a call gives when its provider is down.
    pub const OUTAGE: &str = "The provider is down.";

    pub fn new(role: &'static str) -> Self {
        let (sender, calls) = mpsc::unbounded_channel();
        Self {
            role,
            model: Arc::new(PuppetModel { name: "puppet".to_owned(), calls: sender }),
            calls: Mutex::new(calls),
        }
    }

    pub fn model(&self) -> Arc<dyn Model> {
        self.model.clone()
    }

    pub async fn next(&self) -> Call {
        let call = async { self.calls.lock().await.recv().await.unwrap() };
        soon(&format!("a call to the {}", self.role), call).await
    }

    pub fn next_if_any(&self) -> Option<Call> {
        self.calls.try_lock().unwrap().try_recv().ok()
    }

    /// Returns whether [`next`](Self::next) has given out every call that has come.
    pub fn is_left_alone(&self) -> bool {
        self.calls.try_lock().unwrap().is_empty()
    }
}

/// A call that waits for its answer. Dropped without one, it hangs as a silent provider would.
pub struct Call {
    pub model: String,
    /// The messages without their times, which few tests are about.
    pub messages: Vec<Message>,
    pub dated_messages: Vec<Message>,
    pub tools: Vec<String>,
    pub effort: Option<Effort>,
    answer: oneshot::Sender<Result<Reply, ModelError>>,
}

impl Call {
    /// Returns the newest text in the call.
    pub fn prompt(&self) -> &str {
        let newest = self.messages.iter().rev().find_map(|message| match message {
            Message::System { text } | Message::User { text } | Message::Tool { text, .. } => Some(text),
            Message::Assistant(reply) => Some(&reply.text),
            Message::Image(_) => None,
        });
        newest.unwrap()
    }

    #[must_use]
    #[track_caller]
    pub fn about(self, words: &str) -> Self {
        assert!(self.prompt().contains(words), "{words:?} is not in the prompt: {}", self.prompt());
        self
    }

    pub fn say(self, text: &str) {
        self.reply(Reply { text: text.to_owned(), ..Reply::default() });
    }

    pub fn run(self, command: &str) {
        self.call("shell", json!({ "command": command }));
    }

    pub fn call(self, tool: &str, arguments: Value) {
        self.say_and_call("", tool, arguments);
    }

    pub fn say_and_call(self, text: &str, tool: &str, arguments: Value) {
        self.call_all(text, [(tool, arguments)]);
    }

    /// Replies with several calls, each a tool's name with its arguments.
    pub fn call_all<'a>(self, text: &str, calls: impl IntoIterator<Item = (&'a str, Value)>) {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        let calls = calls.into_iter().map(|(tool, arguments)| {
            let id = format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed));
            ToolCall { id, name: tool.to_owned(), arguments: arguments.to_string() }
        });
        self.reply(Reply { text: text.to_owned(), calls: calls.collect(), ..Reply::default() });
    }

    pub fn verdict(self, done: bool, reason: &str) {
        self.say(&json!({ "done": done, "reason": reason }).to_string());
    }

    pub fn reply(self, reply: Reply) {
        self.answer.send(Ok(reply)).ok();
    }

    pub fn fail(self, message: &str) {
        self.refuse(Trouble::Other, message);
    }

    pub fn overflow(self) {
        self.refuse(Trouble::Overflow, "The prompt is too long.");
    }

    /// Fails as a provider does that is down.
    pub fn be_down(self, retry_after: Option<Duration>) {
        self.refuse(Trouble::Down { retry_after }, Puppet::OUTAGE);
    }

    pub fn be_empty(self) {
        self.refuse(Trouble::Flawed(Flaw::Empty), "It sent an empty reply.");
    }

    pub fn fail_with(self, error: ModelError) {
        self.answer.send(Err(error)).ok();
    }

    fn refuse(self, trouble: Trouble, message: &str) {
        self.fail_with(ModelError { message: message.to_owned(), usage: None, trouble });
    }

    pub fn is_abandoned(&self) -> bool {
        self.answer.is_closed()
    }

    /// Waits until the caller has given it up.
    pub async fn abandoned(mut self) {
        soon("the model call to be ended", self.answer.closed()).await;
    }
}

struct PuppetModel {
    name: String,
    calls: mpsc::UnboundedSender<Call>,
}

#[async_trait]
impl Model for PuppetModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn context_length(&self) -> Option<u64> {
        None
    }

    fn is_priced(&self) -> bool {
        true
    }

    async fn listed_models(&self) -> Option<Vec<String>> {
        Some(["puppet", "other"].map(str::to_owned).into())
    }

    fn sibling(&self, name: &str) -> Arc<dyn Model> {
        Arc::new(Self { name: name.to_owned(), calls: self.calls.clone() })
    }

    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: &(dyn Fn(Delta) + Sync),
    ) -> Result<Completion, ModelError> {
        if !calls_are_answered(request.messages) {
            let message = "400: each tool call must be followed by its result".to_owned();
            return Err(ModelError { message, usage: None, trouble: Trouble::Other });
        }
        let (answer, answered) = oneshot::channel();
        let tools = request.tools.iter().map(|tool| tool.name.clone()).collect();
        let without_time = |message: &Message| match message {
            Message::User { text } => Message::User { text: undated(text).to_owned() },
            other => other.clone(),
        };
        let (model, dated_messages) = (self.name.clone(), request.messages.to_vec());
        let messages = dated_messages.iter().map(without_time).collect();
        self.calls.send(Call { model, messages, dated_messages, tools, effort: request.effort, answer }).ok();
        let Ok(reply) = answered.await else { return std::future::pending().await };
        let reply = reply?;
        if !reply.text.is_empty() {
            on_delta(Delta::Text(reply.text.clone()));
        }
        Ok(Completion { reply, usage: Puppet::USAGE, stand_in: None })
    }
}

/// Returns whether each call has its result, as real providers require.
fn calls_are_answered(messages: &[Message]) -> bool {
    let mut open: &[ToolCall] = &[];
    for message in messages {
        open = match (message, open) {
            (Message::Tool { call_id, .. }, [call, rest @ ..]) if call.id == *call_id => rest,
            (Message::Assistant(reply), []) => &reply.calls,
            (Message::System { .. } | Message::User { .. } | Message::Image(_), []) => &[],
            _ => return false,
        };
    }
    open.is_empty()
}
