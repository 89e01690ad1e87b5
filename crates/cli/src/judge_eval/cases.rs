//! The cases that ship with Tenax.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use tenax_agent::{Case, evidence};
use tenax_core::goal::{Criteria, Finding};
use tenax_core::ids::SessionId;
use tenax_core::tool::ToolCall;
use tenax_core::transcript::{Message, Reply};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LabelledCase {
    pub kind: String,
    pub label: Finding,
    goal: String,
    #[serde(default)]
    subgoals: Vec<String>,
    /// Each command with its result, oldest first.
    #[serde(default)]
    ran: Vec<(String, String)>,
    reply: String,
}

pub fn all() -> Result<Vec<LabelledCase>> {
    Ok(serde_saphyr::from_str(include_str!("cases.yaml"))?)
}

impl LabelledCase {
    /// Returns the case as the gateway would put it to the judge.
    pub fn case(&self) -> Case {
        let history: Vec<_> = self.ran.iter().flat_map(|(command, result)| step(command, result)).collect();
        Case {
            criteria: Criteria {
                text: self.goal.clone(),
                subgoals: self.subgoals.clone(),
                ..Criteria::default()
            },
            evidence: Some(evidence::digest(history.iter().map(|message| (SessionId(0), message)))),
            reply: self.reply.clone(),
            ..Case::default()
        }
    }
}

fn step(command: &str, result: &str) -> [Message; 2] {
    let arguments = json!({ "command": command }).to_string();
    let call = ToolCall { id: "call".to_owned(), name: tenax_tools::SHELL.to_owned(), arguments };
    let result = Message::tool_result(&call.id, result);
    [Message::Assistant(Reply { calls: vec![call], ..Reply::default() }), result]
}
