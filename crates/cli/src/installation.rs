//! One home with its settings, and the parts of a gateway that are made from them.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use secrecy::{ExposeSecret, SecretString};
use tenax_adapter::Adapter;
use tenax_gateway::{Clock, Gateway, LocalChats, Parts};
use tenax_llm::{Model, Transcriber};
use tenax_store::{Location, Store};
use tenax_tools::Tools;

use crate::config::{Config, Variables};
use crate::first_run;
use crate::home::Home;
use crate::models::Models;

#[derive(Clone)]
pub struct Installation {
    pub home: Home,
    pub variables: Variables,
    pub config: Config,
}

impl Installation {
    /// Reads the settings, and makes the home if it is missing.
    pub fn find_or_create() -> Result<Self> {
        let installation = Self::find()?;
        installation.home.create()?;
        Ok(installation)
    }

    /// Reads the settings, and changes nothing.
    pub fn find() -> Result<Self> {
        let home = Home::from_environment()?;
        let variables = Variables::load(&home)?;
        Ok(Self { config: Config::load(&home, &variables)?, home, variables })
    }

    pub fn http_token(&self) -> Result<SecretString> {
        match &self.config.http.token {
            Some(token) if !token.expose_secret().trim().is_empty() => {
                Ok(token.expose_secret().trim().into())
            }
            _ => self.home.http_token(),
        }
    }

    pub fn tools(&self) -> Result<Tools> {
        Ok(Tools::new(&self.config.tools, self.home.root())?.with_mcp_servers(&self.config.mcp_servers)?)
    }

    pub async fn open_store(&self) -> Result<Store> {
        Ok(Store::open_at(&self.database()?).await?)
    }

    pub fn database(&self) -> Result<Location> {
        let Some(url) = &self.config.database.url else {
            return Ok(Location::sqlite(&self.home.database_file()));
        };
        Location::parse(url.expose_secret(), self.home.root())
            .context("database.url, or the variable DATABASE_URL")
    }

    /// Returns the agent's model and the judge's. On a first run this asks for a model.
    pub async fn models(&self) -> Result<Models> {
        let models = first_run::models(&self.home, &self.config, &self.variables).await?;
        self.ensure_priced([&models.main, &models.judge])?;
        Ok(models)
    }

    /// Fails if `goals.max_cost` is set and one of the models has no known price.
    pub fn ensure_priced<'a>(&self, models: impl IntoIterator<Item = &'a Arc<dyn Model>>) -> Result<()> {
        match models.into_iter().find(|model| !model.is_priced()) {
            Some(unpriced) if self.config.goals.max_cost.is_some() => bail!(
                "goals.max_cost can't be kept, because the price of {} is not known; give it a `price` in the \
                 config, or use goals.max_tokens instead",
                unpriced.name()
            ),
            _ => Ok(()),
        }
    }

    pub async fn gateway(
        &self,
        store: Store,
        tools: Tools,
        adapters: Vec<Arc<dyn Adapter>>,
        local_chats: LocalChats,
    ) -> Result<Gateway> {
        self.gateway_with(self.models().await?, store, tools, adapters, local_chats)
    }

    pub fn gateway_with(
        &self,
        Models { main: model, judge }: Models,
        store: Store,
        tools: Tools,
        adapters: Vec<Arc<dyn Adapter>>,
        local_chats: LocalChats,
    ) -> Result<Gateway> {
        let transcriber =
            Transcriber::of(&self.config.auxiliary.transcription, &|name| self.variables.get(name))
                .with_context(|| {
                    format!("{} (auxiliary.transcription)", self.home.config_file().display())
                })?;
        let (settings, clock) = (self.config.settings(), Clock::default());
        Ok(Gateway::new(Parts {
            store,
            model,
            judge,
            transcriber,
            tools,
            adapters,
            local_chats,
            settings,
            clock,
        }))
    }
}
