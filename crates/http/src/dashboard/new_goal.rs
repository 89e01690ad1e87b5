//! The form for a new goal.

use std::collections::BTreeMap;

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use tenax_core::budget::Budget;
use tenax_core::duration;
use tenax_core::ids::ChatKey;
use tenax_core::text::{grouped, headline};
use tenax_gateway::{Gateway, Page, Selection};

use super::card::origin;
use super::page::{Rendered, render};
use crate::extract::Query;

/// The most chats of each kind in whose lines the form offers to put the goal.
const CHATS_OFFERED: i64 = 12;

#[derive(Deserialize)]
pub(super) struct Choice {
    chat: Option<ChatKey>,
}

#[derive(Template)]
#[template(path = "new_goal.html")]
struct Form {
    /// The chats that have work, each with the words by which it is offered.
    chats: BTreeMap<ChatKey, String>,
    chosen: Option<ChatKey>,
    workspace: String,
    budget: Budget,
}

pub(super) async fn show(
    State(gateway): State<Gateway>,
    Query(Choice { chat: chosen }): Query<Choice>,
) -> Rendered {
    let mut busy = Vec::new();
    for selection in
        [Selection::WithLiveGoal("active"), Selection::WithLiveGoal("waiting"), Selection::WithLine]
    {
        busy.extend(gateway.records().sessions(selection, Page::newest(CHATS_OFFERED)).await?);
    }
    let mut chats: BTreeMap<_, _> = chosen.iter().map(|chat| (chat.clone(), offer(chat, None))).collect();
    for session in busy.into_iter().map(|listed| listed.session) {
        let ahead = session.unfinished_goal().map(|goal| goal.criteria().text.as_str());
        chats.insert(session.chat.clone(), offer(&session.chat, ahead));
    }
    render(Form { chats, chosen, workspace: gateway.workspace(), budget: gateway.default_budget() })
}

fn offer(chat: &ChatKey, ahead: Option<&str>) -> String {
    let ((place, name), ahead) =
        (origin(chat), ahead.map(|text| format!(", after “{}”", headline(text, 50))));
    format!("In line in {place} {}{}", headline(name, 30), ahead.unwrap_or_default())
}

impl Form {
    fn is_chosen(&self, chat: &ChatKey) -> bool {
        self.chosen.as_ref() == Some(chat)
    }

    /// Returns the name, the label and the default of each part of the budget.
    fn limits(&self) -> [(&'static str, &'static str, String); 4] {
        let (Budget { turns, tokens, cost, time }, none) = (self.budget, || "No limit".to_owned());
        [
            ("max_turns", "Turns", turns.to_string()),
            ("max_tokens", "Tokens", tokens.map_or_else(none, grouped)),
            ("max_cost", "Dollars", cost.map_or_else(none, |cost| cost.to_string())),
            ("max_time", "Working time", time.map_or_else(none, duration::show)),
        ]
    }
}
