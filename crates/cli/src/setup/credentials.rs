//! Asking for credentials until the service accepts them. Only then are they saved.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use tenax_adapter::{Adapter, AllowedUsers, Guide, OwnerQuestion, Question, Verified};
use tenax_config::{Config, Installation, env_file, read_text};

use super::dialogue::{ask, ask_secret, confirm, is_interactive, list, say};
use crate::adapters;

/// A platform whose credentials are good.
pub struct VerifiedPlatform {
    /// The installation with those credentials.
    pub installation: Installation,
    pub adapter: Arc<dyn Adapter>,
    pub directions: Vec<String>,
}

struct Draft<'a> {
    before: Installation,
    platform: &'a str,
    /// The platform's section of the config as it is written, with its `${NAME}`s.
    section: Value,
    /// The answers, by variable name.
    answers: BTreeMap<String, String>,
}

pub async fn obtain(before: Installation, platform: &str, guide: &Guide) -> Result<VerifiedPlatform> {
    let written: Value = serde_saphyr::from_str(&read_text(&before.home.config_file())?).unwrap_or_default();
    let section = written["platforms"][platform].clone();
    let mut draft = Draft { before, platform, section, answers: BTreeMap::new() };

    let mut keeps = draft.confirm_existing().await?;
    if !keeps {
        list(guide.steps);
    }
    loop {
        for question in guide.questions {
            draft.keep(question);
            if !keeps {
                draft.ask(question)?;
            }
        }
        guide.owner.iter().try_for_each(|question| draft.ask_owner(question))?;
        match draft.verify_answers().await {
            Ok(working) => return draft.save().map(|()| working),
            Err(cause) if is_interactive() => {
                say(format_args!("That did not work: {cause}\nTry again, or press Esc to leave.\n"))
            }
            Err(cause) => bail!("{cause}\nNothing was saved."),
        }
        keeps = false;
    }
}

impl Draft<'_> {
    async fn confirm_existing(&self) -> Result<bool> {
        let Ok(adapter) = adapter_of(&self.before, self.platform) else { return Ok(false) };
        match adapters::verify(&*adapter).await {
            Ok(Verified { account, .. }) => {
                say(format_args!("There are credentials already, for {account}."));
                confirm("Keep them?", true)
            }
            Err(cause) => {
                say(format_args!("The credentials that are set don't work: {cause}"));
                Ok(false)
            }
        }
    }

    /// Returns the variable in which the platform looks for the answer, or `None` if the config gives the
    /// value itself.
    fn variable_for(&self, question: &Question) -> Option<String> {
        let name = match &self.section[question.key] {
            Value::Null => question.variable,
            Value::String(blank) if blank.trim().is_empty() => question.variable,
            written => {
                written.as_str()?.strip_prefix("${")?.strip_suffix('}').filter(|name| !name.contains('}'))?
            }
        };
        Some(name.to_owned())
    }

    /// Keeps the present value as the answer. A value that is only exported is saved too, since a service
    /// would not have it.
    fn keep(&mut self, question: &Question) {
        if let Some(variable) = self.variable_for(question)
            && let Some(value) = self.before.variables.get(&variable)
        {
            self.answers.entry(variable).or_insert(value);
        }
    }

    fn ask(&mut self, question: &Question) -> Result<()> {
        let Some(variable) = self.variable_for(question) else {
            let (key, file) = (question.key, self.before.home.config_file());
            println!(
                "platforms.{}.{key} is set in {}. To change it, edit or remove it there.",
                self.platform,
                file.display()
            );
            return Ok(());
        };
        let help = match self.answers.contains_key(&variable) {
            true => Some("Enter keeps the present one"),
            false => question.is_optional.then_some("Enter for none"),
        };
        let ask = if question.is_secret { ask_secret } else { ask };
        if let Some(answer) = ask_until_answered(&variable, help.is_some(), || ask(question.label, help))? {
            self.answers.insert(variable, answer);
        }
        Ok(())
    }

    /// Asks for the owner's id, and adds it to those that are listed already.
    fn ask_owner(&mut self, &OwnerQuestion { label, variable }: &OwnerQuestion) -> Result<()> {
        let listed = self.before.variables.get(variable);
        let has_some = listed.is_some()
            || self.answers.contains_key(variable)
            || adapter_of(&self.before, self.platform)
                .is_ok_and(|it| it.allowed_users().ids().next().is_some());
        let help = has_some.then_some("Enter if you have given it already");
        let answer = ask_until_answered(variable, has_some, || ask(label, help))?;
        answer.iter().for_each(|id| self.name_as_owner(id));
        let list = match (listed, answer) {
            (Some(listed), Some(id)) if !AllowedUsers::parse(&listed).contains(&id) => {
                format!("{listed},{id}")
            }
            (Some(listed), None) if !self.answers.contains_key(variable) => listed,
            (Some(list), Some(_)) | (None, Some(list)) => list,
            (_, None) => return Ok(()),
        };
        self.answers.insert(variable.to_owned(), list);
        Ok(())
    }

    /// Names `id` among the owners if it joins other people, who would otherwise all be members. A sole entry stays an owner.
    fn name_as_owner(&mut self, id: &str) {
        let variables = self.before.variables.clone().with(self.answers.clone());
        let Ok(adapter) = adapter_of(&Installation { variables, ..self.before.clone() }, self.platform)
        else {
            return;
        };
        let listed = adapter.allowed_users();
        if listed.ids().next().is_some() && !listed.contains(id) {
            let mut owners: Vec<_> = listed.ids().filter(|it| listed.is_owner(it)).chain([id]).collect();
            owners.sort_unstable();
            self.answers.insert(format!("{}_OWNERS", self.platform.to_uppercase()), owners.join(","));
        }
    }

    async fn verify_answers(&self) -> Result<VerifiedPlatform> {
        let (home, variables) =
            (self.before.home.clone(), self.before.variables.clone().with(self.answers.clone()));
        let installation = Installation { config: Config::load(&home, &variables)?, home, variables };
        let adapter = adapter_of(&installation, self.platform)?;
        let Verified { account, directions, warnings } =
            adapters::verify(&*adapter).await.map_err(anyhow::Error::msg)?;
        say(format_args!("It works: {account}."));
        warnings.iter().for_each(|warning| say(format_args!("But {warning}.")));
        Ok(VerifiedPlatform { installation, adapter, directions })
    }

    fn save(&self) -> Result<()> {
        let answers: Vec<_> =
            self.answers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        env_file::save(&self.before.home, &answers)?;
        if !answers.is_empty() {
            println!("It is saved in {}.", self.before.home.env_file().display());
        }
        for (name, value) in answers {
            if std::env::var(name).is_ok_and(|exported| !exported.trim().is_empty() && exported != value) {
                println!("Your shell exports another {name}, which wins over that file. Run `unset {name}`.");
            }
        }
        Ok(())
    }
}

/// Asks until there is an answer, unless it may be left out.
fn ask_until_answered(
    variable: &str,
    may_be_empty: bool,
    ask: impl Fn() -> Result<Option<String>>,
) -> Result<Option<String>> {
    loop {
        let answer = ask()?.filter(|answer| !answer.is_empty());
        if answer.is_some() || may_be_empty {
            return Ok(answer);
        }
        ensure!(
            is_interactive(),
            "that needs an answer. Run this in a terminal, give one answer on each line of standard input, or set {variable}"
        );
    }
}

fn adapter_of(
    Installation { home, config, variables }: &Installation,
    platform: &str,
) -> Result<Arc<dyn Adapter>> {
    let made = config.platforms.adapters(variables, home.root()).into_iter().find(|made| {
        platform == made.as_ref().map_or_else(|error| error.platform, |adapter| adapter.platform())
    });
    made.context("its credentials are missing")?.map_err(|error| anyhow!(error.cause))
}
