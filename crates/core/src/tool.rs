//! The contract between the turn loop and the tools.

use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;

use async_trait::async_trait;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::arguments;
use crate::image::Image;
use crate::text::headline;

const LABEL_CHARS: usize = 120;

/// A tool as a model is told of it.
#[derive(Clone, Debug)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Schema,
}

/// A JSON Schema of a tool's arguments. It is kept as text, since it goes unchanged into every request.
#[derive(Clone, Debug, Serialize)]
pub struct Schema(Box<RawValue>);

impl Schema {
    pub fn new(schema: &Value) -> Self {
        Self(to_raw_value(schema).expect("every key in a `Value` is a string"))
    }

    pub fn as_json(&self) -> &str {
        self.0.get()
    }
}

/// A model's request to run one tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The arguments as the model wrote them, which may not be valid JSON.
    pub arguments: String,
}

impl ToolCall {
    /// Returns whether its arguments are no JSON object, so that no tool could take them.
    pub fn is_malformed(&self) -> bool {
        self.parse_arguments::<IgnoredAny>().is_err()
    }

    pub fn parse_arguments<T: DeserializeOwned>(&self) -> Result<T, String> {
        arguments::parse(&self.name, &self.arguments)
    }
}

/// The text that a tool gives the model, after a success or after a failure.
pub type ToolResult = Result<String, String>;

/// What the model reads after a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolOutput {
    /// Never empty, and bounded in size.
    pub text: String,
    pub images: Vec<Image>,
    pub failed: bool,
}

impl From<ToolResult> for ToolOutput {
    fn from(result: ToolResult) -> Self {
        Self { failed: result.is_err(), text: result.unwrap_or_else(|text| text), images: Vec::new() }
    }
}

/// Why a person has to agree before a call runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Concern {
    /// Completes "This needs your approval because …". `/approve always` covers every later call
    /// in the session that has the same reason.
    pub reason: String,
    /// The whole of what would be done.
    pub action: String,
    /// The absolute globs of what the call deletes, if that is all that is wrong with it and every one
    /// of them is known. It needs no approval if a checkpoint can bring them back.
    pub deletes: Option<Vec<PathBuf>>,
    /// Only an owner can approve the call, and their approval covers no other.
    pub needs_owner: bool,
}

impl Concern {
    /// Makes a concern that the turn's author can settle, and that no checkpoint removes.
    pub fn new(reason: String, action: String) -> Self {
        Self { reason, action, deletes: None, needs_owner: false }
    }
}

/// The line that a chat is shown for a call, such as `💻 cargo test`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub icon: &'static str,
    /// What the call acts on. It may be of any length, since it is shortened to one line.
    pub subject: String,
}

impl Label {
    /// Returns the label that only names the tool.
    pub fn naming(tool: &str) -> Self {
        Self { icon: "🔧", subject: tool.to_owned() }
    }
}

/// Writes it as one short line.
impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.icon, headline(&self.subject, LABEL_CHARS))
    }
}

/// One tool that a model can call. It holds, or borrows, whatever it works on.
///
/// For each call a [`Toolbox`] asks for the [`concern`](Self::concern), then for the
/// [`label`](Self::label), and then [runs](Self::run) it. A call whose arguments can't be parsed
/// reaches none of the three.
///
/// Most tools answer with text. One that can show images has [`ToolOutput`] as its `Answer`.
pub trait Tool<Answer = ToolResult>: Send + Sync {
    /// The arguments of one call.
    type Arguments: DeserializeOwned + Send;

    /// Whether a call can change files, so that the folder is recorded before and after it.
    const WRITES: bool = false;

    /// Returns what the model is told of the tool. It must be the same in every turn, or the
    /// provider's prompt cache is lost.
    fn spec(&self) -> &ToolSpec;

    /// Returns what the chat is shown while the call runs.
    fn label(&self, arguments: Self::Arguments) -> Label;

    /// Returns why a person must approve the call, or `None` if it may run unasked.
    fn concern(&self, arguments: Self::Arguments) -> Option<Concern>;

    /// Returns whether the call waits for something, as `sleep` does, so that repeating it is no loop.
    fn waits(&self, _arguments: Self::Arguments) -> bool {
        false
    }

    /// Carries the call out. Dropping the future ends the call and every process that it started.
    fn run(&self, arguments: Self::Arguments) -> impl Future<Output = Answer> + Send;
}

/// A [`Tool`] that parses its own arguments, so that tools of different types fit in one list.
#[async_trait]
trait DynTool: Send + Sync {
    fn spec(&self) -> &ToolSpec;
    fn label(&self, call: &ToolCall) -> Option<Label>;
    fn concern(&self, call: &ToolCall) -> Option<Concern>;
    fn waits(&self, call: &ToolCall) -> bool;
    fn writes(&self) -> bool;
    async fn run(&self, call: &ToolCall) -> ToolOutput;
}

/// A tool together with the type of its answer.
struct Answering<T, Answer>(T, PhantomData<fn() -> Answer>);

#[async_trait]
impl<T: Tool<Answer>, Answer: Into<ToolOutput>> DynTool for Answering<T, Answer> {
    fn spec(&self) -> &ToolSpec {
        self.0.spec()
    }

    fn label(&self, call: &ToolCall) -> Option<Label> {
        Some(self.0.label(call.parse_arguments().ok()?))
    }

    fn concern(&self, call: &ToolCall) -> Option<Concern> {
        self.0.concern(call.parse_arguments().ok()?)
    }

    fn waits(&self, call: &ToolCall) -> bool {
        call.parse_arguments().is_ok_and(|arguments| self.0.waits(arguments))
    }

    fn writes(&self) -> bool {
        T::WRITES
    }

    async fn run(&self, call: &ToolCall) -> ToolOutput {
        let arguments = match call.parse_arguments() {
            Ok(arguments) => arguments,
            Err(fault) => return Err(fault).into(),
        };
        self.0.run(arguments).await.into()
    }
}

/// The tools of one turn, in the order in which the model is told of them.
#[derive(Default)]
pub struct Toolbox<'a>(Vec<Box<dyn DynTool + 'a>>);

impl<'a> Toolbox<'a> {
    /// Adds a tool at the end.
    pub fn add<Answer: Into<ToolOutput> + 'a>(&mut self, tool: impl Tool<Answer> + 'a) {
        self.0.push(Box::new(Answering(tool, PhantomData)));
    }

    /// Keeps only the tools whose names pass `is_allowed`.
    pub fn retain(&mut self, is_allowed: impl Fn(&str) -> bool) {
        self.0.retain(|tool| is_allowed(&tool.spec().name));
    }

    pub fn specs(&self) -> Vec<&ToolSpec> {
        self.0.iter().map(|tool| tool.spec()).collect()
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|tool| tool.spec().name.as_str()).collect()
    }

    /// Returns the call's [`Label`] as one short line.
    pub fn label(&self, call: &ToolCall) -> String {
        let label = self.find(call).and_then(|tool| tool.label(call));
        label.unwrap_or_else(|| Label::naming(&call.name)).to_string()
    }

    /// Returns why a person must approve the call. A call with an unknown name or bad arguments
    /// does nothing, so it needs no approval.
    pub fn concern(&self, call: &ToolCall) -> Option<Concern> {
        self.find(call)?.concern(call)
    }

    /// Returns whether the call [waits](Tool::waits) for something.
    pub fn waits(&self, call: &ToolCall) -> bool {
        self.find(call).is_some_and(|tool| tool.waits(call))
    }

    /// Returns whether the call [can change files](Tool::WRITES).
    pub fn writes(&self, call: &ToolCall) -> bool {
        self.find(call).is_some_and(DynTool::writes)
    }

    /// Carries the call out. An unknown name, bad arguments and a failure are all outputs that the
    /// model can read.
    pub async fn run(&self, call: &ToolCall) -> ToolOutput {
        match self.find(call) {
            Some(tool) => tool.run(call).await,
            None => Err(self.no_such_tool(call)).into(),
        }
    }

    fn find(&self, call: &ToolCall) -> Option<&(dyn DynTool + 'a)> {
        self.0.iter().map(Box::as_ref).find(|tool| tool.spec().name == call.name)
    }

    fn no_such_tool(&self, call: &ToolCall) -> String {
        let names = if self.0.is_empty() { "none".to_owned() } else { self.names().join(", ") };
        format!("There is no tool named `{}`. The tools here are: {names}.", headline(&call.name, 64))
    }
}
