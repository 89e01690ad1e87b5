//! Making a gateway and its parts from the settings.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use tenax_adapter::Adapter;
use tenax_checkpoint::Limits;
use tenax_config::{AdapterResult, Config, Installation};
use tenax_gateway::{Clock, Configured, Gateway, LocalChats, Parts, Settings};
use tenax_llm::{Model, Transcriber};
use tenax_store::Store;
use tenax_tools::Tools;

use crate::first_run;
use crate::models::Models;

pub async fn open_store(installation: &Installation) -> Result<Store> {
    Ok(Store::open_at(&installation.database()?).await?)
}

/// Returns the agent's model, the judge's and the reviewer's. On a first run this asks for a model.
pub async fn models(installation: &Installation) -> Result<Models> {
    let models = first_run::models(&installation.home, &installation.config, &installation.variables).await?;
    priced(installation, models)
}

/// Returns `models`, unless one that a goal would use fails [`ensure_priced`].
pub fn priced(installation: &Installation, models: Models) -> Result<Models> {
    let reviewer = installation.config.goals.review.then_some(&models.reviewer);
    ensure_priced(
        installation,
        [&models.main, &models.judge].into_iter().chain(reviewer).chain(&models.delegate),
    )?;
    Ok(models)
}

/// Fails if `goals.max_cost` is set and one of the models has no known price.
pub fn ensure_priced<'a>(
    installation: &Installation,
    models: impl IntoIterator<Item = &'a Arc<dyn Model>>,
) -> Result<()> {
    match models.into_iter().find(|model| !model.is_priced()) {
        Some(unpriced) if installation.config.goals.max_cost.is_some() => bail!(
            "goals.max_cost can't be kept, because the price of {} is not known; give it a `price` in the \
                 config, or use goals.max_tokens instead",
            unpriced.name()
        ),
        _ => Ok(()),
    }
}

/// Makes a gateway. On a first run this asks for a model.
pub async fn gateway(
    installation: &Installation,
    store: Store,
    tools: Tools,
    adapters: Vec<Arc<dyn Adapter>>,
    local_chats: LocalChats,
) -> Result<Gateway> {
    let adapters = adapters.into_iter().map(Ok).collect();
    gateway_with(installation, models(installation).await?, store, tools, adapters, local_chats)
}

pub fn gateway_with(
    installation: &Installation,
    models: Models,
    store: Store,
    tools: Tools,
    platforms: Vec<AdapterResult>,
    local_chats: LocalChats,
) -> Result<Gateway> {
    let configured = configured(installation, models, tools, platforms)?;
    Ok(Gateway::new(Parts { store, configured, local_chats, clock: Clock::default() }))
}

/// Gathers the parts of a gateway that the settings decide.
pub fn configured(
    installation: &Installation,
    Models { main: model, judge, reviewer, delegate }: Models,
    tools: Tools,
    platforms: Vec<AdapterResult>,
) -> Result<Configured> {
    let transcriber = Transcriber::of(&installation.config.auxiliary.transcription, &|name| {
        installation.variables.get(name)
    })
    .with_context(|| format!("{} (auxiliary.transcription)", installation.home.config_file().display()))?;
    let adapters = platforms.iter().flatten().cloned().collect();
    let unusable = platforms.into_iter().filter_map(Result::err).map(|it| (it.platform, it.cause)).collect();
    let settings = settings(&installation.config);
    Ok(Configured { model, judge, reviewer, delegate, transcriber, tools, adapters, unusable, settings })
}

fn settings(config: &Config) -> Settings {
    Settings {
        budget: config.budget(),
        daily_limits: config.daily_limits(),
        judge_timeout: config.goals.judge_timeout,
        review: config.goals.review,
        checkpoint_limits: Limits::default(),
        max_steps: config.agent.max_steps.get(),
        max_concurrent_turns: config.agent.max_concurrent_turns.get(),
        timezone: config.effective_timezone(),
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    #[test]
    fn the_gateways_tests_run_with_the_defaults_that_users_have() {
        let config = Config { timezone: Some(TimeZone::UTC), ..Config::default() };
        assert_eq!(settings(&config), Settings::default());
    }
}
