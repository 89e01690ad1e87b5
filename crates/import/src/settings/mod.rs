//! `config.yaml` and `.env`. Each of Hermes's settings is taken out of its file as it is understood,
//! so what remains at the end is what has to be listed.

mod dotenv;
mod draft;
mod hermes_settings;
mod insert;
mod models;
mod platforms;
mod tools;

use anyhow::Result;
use serde_json::Value;
use tenax_llm::Provider;

use self::draft::Draft;
use self::hermes_settings::{HermesSettings, is_blank};
use crate::chats::Origin;
use crate::hermes::Hermes;
use crate::people::UsersByPlatform;
use crate::report::Report;
use crate::target::Target;

/// The settings that mean the same in both programs, as Hermes's key and Tenax's.
const EQUIVALENT_KEYS: [(&[&str], &[&str]); 4] = [
    (&["goals", "max_turns"], &["goals", "max_turns"]),
    (&["auxiliary", "goal_judge", "timeout"], &["goals", "judge_timeout"]),
    (&["agent", "max_turns"], &["agent", "max_steps"]),
    (&["terminal", "timeout"], &["tools", "timeout"]),
];

/// The allowed users and home channels in Hermes's settings.
#[derive(Default)]
pub struct Audience {
    pub allowed: UsersByPlatform,
    /// The home channels, where each platform gets what is meant for the owner.
    pub homes: Vec<Origin>,
}

pub fn import(hermes: &Hermes, target: &mut Target, report: &mut Report) -> Result<Audience> {
    let theirs = HermesSettings::read(hermes, report);
    let mut translation = Translation { theirs, draft: Draft::new(target, report)? };
    for name in Provider::ALL.into_iter().flat_map(Provider::key_variables) {
        translation.draft.set_variable(name, translation.theirs.variable(name));
    }
    translation.models();
    for (from, to) in EQUIVALENT_KEYS {
        let value = translation.theirs.take(from);
        translation.set(to, value);
    }
    translation.time_zone();
    translation.log_level();
    translation.tools(hermes.root());
    let audience = translation.platforms();

    let Translation { theirs, draft } = translation;
    target.installation = draft.save()?;
    theirs.report_unhandled(report);
    Ok(audience)
}

struct Translation<'a> {
    theirs: HermesSettings,
    draft: Draft<'a>,
}

impl Translation<'_> {
    /// Imports Hermes's time zone. Its variable wins over its setting.
    fn time_zone(&mut self) {
        let written = self.theirs.take(&["timezone"]);
        let zone = self.theirs.variable("HERMES_TIMEZONE").map_or(written, Value::from);
        self.set(&["timezone"], zone);
    }

    fn log_level(&mut self) {
        let Some(written) = self.theirs.take_text(&["logging", "level"]) else { return };
        let level = match written.to_lowercase().as_str() {
            "warning" => "warn".to_owned(),
            "critical" => "error".to_owned(),
            same => same.to_owned(),
        };
        self.set(&["log", "level"], level.into());
    }

    /// Adds a setting unless it is blank, and returns whether Tenax has that value now.
    fn set(&mut self, path: &[&str], value: Value) -> bool {
        let Self { theirs, draft } = self;
        !is_blank(&value)
            && draft.set(path, value, theirs).inspect_err(|reason| draft.skip(path, reason)).is_ok()
    }
}
