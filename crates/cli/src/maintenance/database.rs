//! `tenax db`.

use anyhow::Result;
use clap::Subcommand;
use tenax_config::Installation;
use tenax_core::text::counted;
use tenax_store::Location;

use super::with_spinner;
use crate::command_line::examples;

#[derive(Subcommand)]
pub enum Command {
    /// Copy everything into an empty database. The daemon and its standbys must be stopped
    #[command(override_usage = "tenax db copy [FROM] <TO>", allow_missing_positional = true, after_help = examples::DB_COPY)]
    Copy {
        /// By default, the one that is configured
        from: Option<String>,
        /// postgres://user:password@host/database, or sqlite:FILE, which is relative to Tenax's home
        to: String,
    },
}

impl Command {
    pub async fn run(self, installation: &Installation) -> Result<()> {
        let Self::Copy { from, to } = self;
        installation.home.create()?;
        let locate = |url: &str| Location::parse(url, installation.home.root());
        let (from, to) =
            (from.map_or_else(|| installation.database(), |url| Ok(locate(&url)?))?, locate(&to)?);
        let rows = counted(with_spinner(format!("Copying {from} to {to}"), from.copy_to(&to)).await?, "row");
        println!("Copied {rows} to {to}. To use it, give its address as database.url or DATABASE_URL.");
        Ok(())
    }
}
