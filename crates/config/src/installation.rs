//! One home together with its settings.

use anyhow::{Context, Result};
use secrecy::{ExposeSecret, SecretString};
use tenax_store::Location;
use tenax_tools::Tools;

use crate::home::Home;
use crate::settings::Config;
use crate::variables::Variables;

/// A home, with the variables and the config that were read for it.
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
        Self::load(home, variables)
    }

    /// Reads the config of `home` with these variables.
    pub fn load(home: Home, variables: Variables) -> Result<Self> {
        Ok(Self { config: Config::load(&home, &variables)?, home, variables })
    }

    /// Returns the API's token: the configured one, or else the home's, which is generated on first use.
    pub fn http_token(&self) -> Result<SecretString> {
        match &self.config.http.token {
            Some(token) if !token.expose_secret().trim().is_empty() => {
                Ok(token.expose_secret().trim().into())
            }
            _ => self.home.http_token(),
        }
    }

    /// Makes the configured tools, and their folders in the home.
    pub fn tools(&self) -> Result<Tools> {
        let Config { tools, mcp_servers, .. } = &self.config;
        Ok(Tools::new(tools, self.home.root())?.with_mcp_servers(mcp_servers, &tools.guests.mcp_servers)?)
    }

    /// Returns the location of the database, without connecting to it.
    pub fn database(&self) -> Result<Location> {
        let Some(url) = &self.config.database.url else {
            return Ok(Location::sqlite(&self.home.database_file()));
        };
        Location::parse(url.expose_secret(), self.home.root())
            .context("database.url, or the variable DATABASE_URL")
    }
}
