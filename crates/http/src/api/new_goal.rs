//! A goal as the API takes it. A refusal names the field that is at fault.

use serde::Deserialize;
use tenax_core::budget::{BudgetChange, read_cost, read_tokens};
use tenax_core::command::{Brief, Fields};
use tenax_core::duration;
use tenax_core::text::headline;
use utoipa::ToSchema;

use super::control::within_limit;
use crate::error::{ApiError, Result};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewGoal {
    /// What is to be done. Its labels, such as `check:`, count, as they do in a chat.
    #[schema(min_length = 1)]
    text: String,
    /// Commands that must succeed before it counts as achieved.
    #[serde(default)]
    checks: Vec<String>,
    #[schema(example = "40 turns, 2M tokens, $5, 3h")]
    budget: Option<String>,
    /// One part of the budget, as a person types it. It goes before `budget`, and so do the next three.
    #[schema(example = "40")]
    max_turns: Option<String>,
    #[schema(example = "2M")]
    max_tokens: Option<String>,
    #[schema(example = "$5")]
    max_cost: Option<String>,
    #[schema(example = "3h")]
    max_time: Option<String>,
    /// The folder of the workspace in which it works. By default it is the chat's.
    folder: Option<String>,
    /// Globs of the files that must end as they began.
    #[serde(default)]
    protect: Vec<String>,
}

impl NewGoal {
    pub fn brief(&self) -> Result<Brief> {
        let Self { text, checks, budget, folder, protect, .. } = self;
        within_limit(
            text.len() + checks.iter().chain(folder).chain(protect).map(String::len).sum::<usize>(),
        )?;
        let fields =
            Fields { checks, budget: budget.as_deref(), folder: folder.as_deref(), protected: protect };
        let brief = Brief::from_form(text, fields)
            .map_err(|fault| ApiError::conflict(fault).in_field(faulty_field(text, fields)))?;

        let read_turns = |typed: &str| typed.trim().parse().ok().filter(|turns| *turns > 0);
        let read_time = |typed: &str| duration::parse(typed).ok();
        let budget = BudgetChange {
            turns: part("max_turns", &self.max_turns, read_turns, "a number of turns, such as 40")?
                .or(brief.budget.turns),
            tokens: part(
                "max_tokens",
                &self.max_tokens,
                read_tokens,
                "a number of tokens, such as 500k or 2M",
            )?
            .or(brief.budget.tokens),
            cost: part("max_cost", &self.max_cost, read_cost, "an amount of dollars, such as 5 or 0.50")?
                .or(brief.budget.cost),
            time: part("max_time", &self.max_time, read_time, "a length of time, such as 45m or 3h")?
                .or(brief.budget.time),
        };
        Ok(Brief { budget, ..brief })
    }
}

/// Returns the first field that can't be read together with the text.
fn faulty_field(text: &str, Fields { checks, budget, folder, protected }: Fields) -> &'static str {
    let none = Fields::default();
    let alone = [
        ("text", none),
        ("checks", Fields { checks, ..none }),
        ("budget", Fields { budget, ..none }),
        ("folder", Fields { folder, ..none }),
        ("protect", Fields { protected, ..none }),
    ];
    alone
        .into_iter()
        .find(|(_, fields)| Brief::from_form(text, *fields).is_err())
        .map_or("text", |(name, _)| name)
}

fn part<T>(
    field: &'static str,
    typed: &Option<String>,
    read: fn(&str) -> Option<T>,
    wanted: &str,
) -> Result<Option<T>> {
    let refusal = |typed| {
        ApiError::conflict(format!("I can't read \"{}\" as {wanted}.", headline(typed, 60))).in_field(field)
    };
    typed.as_deref().map(|typed| read(typed).ok_or_else(|| refusal(typed))).transpose()
}
