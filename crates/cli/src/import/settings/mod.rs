//! `config.yaml` and `.env`. Each of Hermes's settings is taken out of its file as it is understood,
//! so what remains at the end is what has to be listed.

mod dotenv;
mod draft;
mod insert;
mod models;
mod platforms;
mod theirs;
mod tools;

use anyhow::Result;
use serde_json::Value;
use tenax_llm::Provider;

use self::draft::Draft;
use self::theirs::{Theirs, is_blank};
use super::chats::Origin;
use super::hermes::Hermes;
use super::people::Admitted;
use super::report::Report;
use super::target::Target;

/// The settings that mean the same in both programs, as Hermes's key and Tenax's.
const ALIKE: [(&[&str], &[&str]); 5] = [
    (&["timezone"], &["timezone"]),
    (&["goals", "max_turns"], &["goals", "max_turns"]),
    (&["auxiliary", "goal_judge", "timeout"], &["goals", "judge_timeout"]),
    (&["agent", "max_turns"], &["agent", "max_steps"]),
    (&["terminal", "timeout"], &["tools", "timeout"]),
];

/// The allowed users and home channels in Hermes's settings.
#[derive(Default)]
pub struct Circle {
    pub allowed: Admitted,
    /// The home channels, where each platform gets what is meant for the owner.
    pub homes: Vec<Origin>,
}

pub fn import(hermes: &Hermes, target: &mut Target, report: &mut Report) -> Result<Circle> {
    let theirs = Theirs::read(hermes, report);
    let mut translation = Translation { theirs, draft: Draft::new(target, report)? };
    for name in Provider::ALL.into_iter().flat_map(Provider::key_variables) {
        translation.draft.set_variable(name, translation.theirs.variable(name));
    }
    translation.models();
    for (from, to) in ALIKE {
        let value = translation.theirs.take(from);
        translation.set(to, value);
    }
    translation.tools(hermes.root());
    let circle = translation.platforms();

    let Translation { theirs, draft } = translation;
    target.installation = draft.save()?;
    theirs.list_the_rest(report);
    Ok(circle)
}

struct Translation<'a> {
    theirs: Theirs,
    draft: Draft<'a>,
}

impl Translation<'_> {
    /// Adds a setting unless it is blank, and returns whether Tenax has that value now.
    fn set(&mut self, path: &[&str], value: Value) -> bool {
        let Self { theirs, draft } = self;
        !is_blank(&value)
            && draft.set(path, value, theirs).inspect_err(|reason| draft.skip(path, reason)).is_ok()
    }
}
