//! Carrying out the requests to reload, one at a time.

use std::convert::Infallible;

use anyhow::{Context, Result, bail};
use tenax_config::{AdapterResult, Installation};
use tenax_gateway::{Gateway, NotReloaded, ReloadRequest, Reloaded};
use tenax_tools::Tools;
use tokio::sync::mpsc::UnboundedReceiver;

use super::faults::Faults;
use super::reading::{Changes, Reading};
use crate::models::{Models, main_model};
use crate::{adapters, wiring};

/// Whether the process runs the configured platforms. A terminal without a daemon runs none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platforms {
    All,
    None,
}

/// The settings that are in force in this process.
pub struct Reloader {
    /// The settings at the start. Those that need a restart still have these values.
    first: Reading,
    /// The settings at the last reload that succeeded, or else at the start.
    last: Reading,
    models: Models,
    platforms: Platforms,
    /// The faults of the platforms' settings that are in force.
    faults: Faults,
}

impl Reloader {
    pub fn new(installation: &Installation, models: Models, platforms: Platforms) -> Result<Self> {
        let first = Reading::of(installation.clone())?;
        Ok(Self { last: first.clone(), first, models, platforms, faults: Faults::default() })
    }

    pub fn installation(&self) -> &Installation {
        &self.last.installation
    }

    pub fn models(&self) -> Models {
        self.models.clone()
    }

    /// Records the faults of the platforms that a gateway starts with. A reload is refused for an unusable platform
    /// only if that platform was not unusable before.
    pub fn note_faults(&mut self, made: &[AdapterResult]) {
        self.faults = Faults::of(made);
    }

    /// Answers the `requests` of a gateway that has started, for as long as it is polled.
    pub async fn serve(
        &mut self,
        gateway: &Gateway,
        mut requests: UnboundedReceiver<ReloadRequest>,
    ) -> Infallible {
        while let Some(request) = requests.recv().await {
            let outcome =
                self.reload(gateway).await.map_err(|error| NotReloaded::Refused(format!("{error:#}")));
            match &outcome {
                Ok(reloaded) => tracing::info!("{}", reloaded.to_string().replace('\n', " ")),
                Err(refusal) => tracing::error!("{refusal}"),
            }
            request.send(outcome).ok();
        }
        std::future::pending().await
    }

    /// Reads the settings and puts them in force. After an error the gateway is as it was.
    async fn reload(&mut self, gateway: &Gateway) -> Result<Reloaded> {
        let next = Reading::load(&self.installation().home)?;
        let (changes, installation) = (next.since(&self.last), &next.installation);
        let (config, old_tools) = (&installation.config, gateway.tools());
        installation.database()?;
        let models = self.next_models(installation, &changes).await?;
        let tools =
            old_tools.reconfigured(&config.tools, &config.mcp_servers, |it| !changes.touch_mcp_server(it));
        let tools = tools?;
        tools.try_workspace().await;
        let made = self.next_platforms(installation, &tools)?;
        let faults = Faults::of(&made);

        let known = old_tools.limitations();
        let mut warnings: Vec<_> = tools.limitations().into_iter().filter(|it| !known.contains(it)).collect();
        warnings.extend(made.iter().filter_map(|made| Some(made.as_ref().err()?.to_string())));
        warnings.extend(faults.since(&self.faults));
        warnings.extend(changes.overridden.iter().map(|name| {
            format!(
                "{name} has changed in .env, but the environment that Tenax was started with overrides it."
            )
        }));
        let configured = wiring::configured(installation, models.clone(), tools, made)?;

        let needs_restart = next.since(&self.first).needing_restart();
        let old_faults = std::mem::replace(&mut self.faults, faults);
        (self.last, self.models) = (next, models);
        let has_changed = |platform: &str| {
            changes.touch_platform(platform) || self.faults.differ_for(platform, &old_faults)
        };
        let mut notes = gateway.reconfigure(configured, has_changed).await;
        notes.extend(warnings);
        Ok(Reloaded { changed: changes.reloadable(), needs_restart, notes })
    }

    /// Returns the models for the new settings. The present ones are kept unless their settings may have changed,
    /// since they remember what they have learnt about their providers.
    async fn next_models(&self, installation: &Installation, changes: &Changes) -> Result<Models> {
        let Installation { home, config, variables } = installation;
        if !changes.touch_models() {
            return wiring::priced(installation, self.models());
        }
        let main = main_model(config, variables).await;
        let main =
            main.context("No model is configured; set `model` in the config, or a provider's key in .env")?;
        wiring::priced(installation, Models::connect(home, config, variables, &main)?)
    }

    /// Makes the adapters. It fails if a mistake in the settings would turn a platform off, since the owner may
    /// have no other way to reach Tenax.
    fn next_platforms(&self, installation: &Installation, tools: &Tools) -> Result<Vec<AdapterResult>> {
        if self.platforms == Platforms::None {
            return Ok(Vec::new());
        }
        let made = adapters::wanted(installation, tools);
        let mut errors = made.iter().filter_map(|made| made.as_ref().err());
        if let Some(error) = errors.find(|error| !self.faults.is_unusable(error.platform)) {
            bail!("The settings of {} can't work: {}", error.platform, error.cause);
        }
        Ok(made)
    }
}
