//! The `goal` tool.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tenax_core::duration;
use tenax_core::goal::{Cause, Event, Goal, Notice};
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};
use tenax_core::transcript::Origin;
use tenax_core::turn::Turn;
use tenax_core::wait::{Awaited, WaitRequest};
use tenax_tools::Tools;

use super::step;
use crate::goal::by_agent;
use crate::goal::wait::Sleep;
use crate::refusal::{Outcome, Refusal};
use crate::session::{SessionTx, effects};
use crate::turn::worker::Worker;
use crate::{goal, line};

pub const NAME: &str = "goal";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Action {
    Wait(WaitRequest),
    Pause,
    /// The text, with its labels, joins the chat's line.
    Set(String),
}

/// The arguments of a call. An empty one counts as left out, since some models fill in every one.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Arguments {
    action: String,
    text: String,
    duration: String,
    webhook: String,
    fields: Vec<String>,
    process: String,
}

static SPEC_WITHOUT_ROUTES: LazyLock<ToolSpec> = LazyLock::new(|| spec(&[]));

/// Builds the tool's spec. `routes` are the webhooks that a goal can wait for.
fn spec(routes: &[String]) -> ToolSpec {
    let mut properties = json!({
        "action": {"type": "string", "enum": ["wait", "pause", "set"]},
        "text": {"type": "string", "description": "The whole goal. It may have `check: <command>` and `folder:` lines"},
        "duration": {"type": "string", "description": "Such as 20m. With an event, the longest wait (24h)"},
        "process": {"type": "string", "description": "Wake when this background process ends"},
    });
    if !routes.is_empty() {
        let fields = "Values that the webhook's payload must have, each as path=value";
        properties["webhook"] =
            json!({"type": "string", "enum": routes, "description": "Wake when it comes"});
        properties["fields"] = json!({"type": "array", "items": {"type": "string"}, "description": fields});
    }
    ToolSpec {
        name: NAME.into(),
        description: "Control the standing goal. wait: sleep at no cost instead of polling; end your turn \
                      afterwards, and you will be woken. pause: only if the user has just asked for it. set: if they ask for \
                      a goal, or for work until something is done. Goals start in order, after this turn."
            .into(),
        parameters: Schema::new(&json!({"type": "object", "properties": properties, "required": ["action"]})),
    }
}

/// The tool with which the agent makes its goal wait, pauses it, or sets another.
pub(super) struct GoalTool<'a> {
    worker: &'a Worker<'a>,
    tools: &'a Tools,
    spec: Cow<'static, ToolSpec>,
}

impl<'a> GoalTool<'a> {
    pub fn new(worker: &'a Worker<'a>, tools: &'a Tools) -> Self {
        let spec = match &worker.services().platforms.signal_sources()[..] {
            [] => Cow::Borrowed(&*SPEC_WITHOUT_ROUTES),
            routes => Cow::Owned(spec(routes)),
        };
        Self { worker, tools, spec }
    }
}

impl Tool for GoalTool<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn label(&self, _: Arguments) -> Label {
        Label::naming(NAME)
    }

    fn concern(&self, arguments: Arguments) -> Option<Concern> {
        let Action::Set(text) = arguments.action().ok()? else { return None };
        by_agent::concern_about(self.tools, &by_agent::checks_in(&text))
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        match arguments.action()? {
            Action::Wait(request) => step::commit(self.worker, |tx| wait(tx, request).boxed()).await?,
            Action::Pause => step::commit(self.worker, |tx| pause(tx).boxed()).await?,
            Action::Set(text) => step::commit(self.worker, |tx| set(tx, text).boxed()).await,
        }
    }
}

impl Arguments {
    fn action(&self) -> Result<Action, String> {
        match self.action.trim().to_lowercase().as_str() {
            "pause" => Ok(Action::Pause),
            "wait" => self.wait().map(Action::Wait),
            "set" | "queue" => Ok(Action::Set(self.text.clone())),
            _ => Err("The action is wait, pause or set.".into()),
        }
    }

    fn wait(&self) -> Result<WaitRequest, String> {
        let longest = Some(self.duration.trim()).filter(|text| !text.is_empty()).map(duration::parse);
        let longest = longest.transpose().map_err(|fault| fault.to_string())?;
        let awaited = match (self.webhook.trim(), self.process.trim(), longest) {
            ("", "", Some(_)) => Awaited::Timer,
            ("", "", None) => return Err("Say what to wait for: a duration, a process or a webhook.".into()),
            ("", id, _) => Awaited::Process { id: id.to_owned() },
            (route, "", _) => Awaited::Webhook { route: route.to_owned(), fields: self.fields()? },
            _ => return Err("Wait for a process or for a webhook, not for both.".into()),
        };
        Ok(WaitRequest { awaited, longest })
    }

    fn fields(&self) -> Result<BTreeMap<String, String>, String> {
        let pair = |field: &String| match field.split_once('=') {
            Some((path, value)) => Ok((path.trim().to_owned(), value.trim().to_owned())),
            None => Err("Write each field as path=value, such as conclusion=success.".to_owned()),
        };
        self.fields.iter().map(pair).collect()
    }
}

async fn wait(tx: &mut SessionTx<'_>, request: WaitRequest) -> Outcome<ToolResult> {
    // A new wait would replace news that the agent has yet to hear.
    if tx.session().active_goal().is_some_and(|goal| goal.wake().is_some()) {
        return Ok(Err(
            "The last wait is over already. End your turn, and you will be told how it ended.".into()
        ));
    }
    Ok(match goal::wait::begin(tx, request, true).await? {
        Sleep::Begun => Ok("The goal is waiting. End your turn now, and you will be woken.".into()),
        Sleep::Paused => Err("The goal has no turn left to wake for, so it is paused.".into()),
    })
}

async fn set(tx: &mut SessionTx<'_>, text: String) -> Outcome<String> {
    // Otherwise a goal or a job could spend without end, by setting the next one.
    if !tx.session().turn.as_ref().is_some_and(Turn::is_for_person) {
        return Err(Refusal::GoalWithoutPerson.into());
    }
    let number = line::add::add(tx, by_agent::read(tx, &text, Origin::Note)?, None).await?;
    let start = match tx.session().is_line_held() {
        true => "The line is held until the user sends /goal resume or /goal clear",
        false => "It starts by itself after this turn and any goals before it",
    };
    Ok(format!("It is goal {number}, and the user has been told. {start}, so don't work on it now."))
}

async fn pause(tx: &mut SessionTx<'_>) -> Outcome<ToolResult> {
    // Otherwise an agent could give up without the judge's say.
    if tx.session().turn.as_ref().is_some_and(Turn::is_for_goal) {
        return Ok(Err(
            "The user has not asked for a pause. If you can't go on, say why in your reply.".into()
        ));
    }
    if !tx.session().goal.as_ref().is_some_and(Goal::is_running) {
        return Ok(Err("No goal is running, so there is nothing to pause.".into()));
    }
    effects::command_goal(tx, Event::Pause(Cause::Asked)).await?;
    effects::announce(tx, &Notice::Paused(Cause::Asked)).await?;
    Ok(Ok("The goal is paused until the user sends /goal resume.".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(arguments: serde_json::Value) -> Result<Action, String> {
        tenax_core::arguments::parse::<Arguments>(NAME, &arguments.to_string())?.action()
    }

    #[test]
    fn a_wait_means_what_the_command_means() {
        let same_as = |typed: &str| Ok(Action::Wait(typed.parse().unwrap()));
        assert_eq!(
            read(json!({"action": "Wait", "duration": "20m", "process": "", "fields": null})),
            same_as("20m")
        );
        assert_eq!(
            read(json!({"action": "wait", "webhook": "ci", "fields": ["a = 1"]})),
            same_as("webhook ci a=1")
        );
    }

    #[test]
    fn what_is_unclear_is_explained() {
        for (arguments, cause) in [
            (json!({"action": "done"}), "wait, pause or set"),
            (json!({"action": "wait"}), "what to wait for"),
            (json!({"action": "wait", "duration": "soon"}), "like 30s"),
            (json!({"action": "wait", "webhook": "ci", "process": "p1"}), "not for both"),
            (json!({"action": "wait", "webhook": "ci", "fields": ["green"]}), "path=value"),
        ] {
            assert!(read(arguments).unwrap_err().contains(cause), "{cause}");
        }
    }
}
