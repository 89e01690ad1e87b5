//! Tenax's side: its home and its store, which a dry run only reads.

use std::collections::HashMap;

use anyhow::Result;
use futures::future::BoxFuture;
use tempfile::TempDir;
use tenax_store::{Store, Tx};

use crate::home::Home;
use crate::installation::Installation;

/// What has been imported is kept as the cursors of this platform, since cursors are never pruned.
const LEDGER: &str = "import hermes";

pub struct Target {
    /// Once the settings are imported, it has them, even in a dry run.
    pub installation: Installation,
    pub store: Store,
    pub is_dry_run: bool,
    /// A home to try things in.
    pub scratch: Home,
    ledger: HashMap<String, String>,
    _scratch_folder: TempDir,
}

impl Target {
    /// Fails while another Tenax has the database.
    pub async fn open(installation: Installation, is_dry_run: bool) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let scratch = Home::at(&folder.path().join("home"))?;
        scratch.create()?;
        let store = if is_dry_run {
            Store::open_read_only(&installation.database()?).await?
        } else {
            installation.home.create()?;
            installation.open_store().await?
        };
        let ledger = store.cursors(LEDGER).await?;
        Ok(Self { installation, store, is_dry_run, scratch, ledger, _scratch_folder: folder })
    }

    /// The version in which `thing` was imported, if it was.
    pub fn imported(&self, thing: &str) -> Option<&str> {
        self.ledger.get(thing).map(String::as_str)
    }

    /// Writes `thing`, and that it has been imported, in one transaction. `version` is not empty.
    pub async fn write<F>(&mut self, thing: String, version: &str, operation: F) -> Result<()>
    where
        F: for<'a> FnOnce(&'a mut Tx) -> BoxFuture<'a, tenax_store::Result<()>> + Send + 'static,
    {
        let version = version.to_owned();
        self.ledger.insert(thing.clone(), version.clone());
        if self.is_dry_run {
            return Ok(());
        }
        let written = self.store.write(|tx| {
            Box::pin(async move {
                operation(tx).await?;
                tx.set_cursor(LEDGER, &thing, &version).await
            })
        });
        Ok(written.await?)
    }
}

/// Stands for a text in the ledger, which should not keep what a person may have Tenax forget.
pub fn checksum(text: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum()
}
