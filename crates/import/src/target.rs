//! The destination of an import: Tenax's home and store, which a dry run only reads.

use std::collections::HashMap;

use anyhow::Result;
use futures::future::BoxFuture;
use tempfile::TempDir;
use tenax_config::{Home, Installation};
use tenax_store::{Store, Tx, imports};

pub struct Target {
    /// Tenax's home and settings. It includes the imported settings once they are read, even in a dry run.
    pub installation: Installation,
    pub store: Store,
    pub is_dry_run: bool,
    /// A temporary home for trying settings and skills out.
    pub scratch: Home,
    ledger: HashMap<String, String>,
    _scratch_folder: TempDir,
}

impl Target {
    /// Opens the store, read-only for a dry run. It fails while another Tenax holds the database's lock.
    pub async fn open(installation: Installation, is_dry_run: bool) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let scratch = Home::at(&folder.path().join("home"))?;
        scratch.create()?;
        let store = if is_dry_run {
            Store::open_read_only(&installation.database()?).await?
        } else {
            installation.home.create()?;
            Store::open_at(&installation.database()?).await?
        };
        let ledger = imports::all(&store).await?;
        Ok(Self { installation, store, is_dry_run, scratch, ledger, _scratch_folder: folder })
    }

    /// Returns the version in which `thing` was imported, if it was.
    pub fn imported(&self, thing: &str) -> Option<&str> {
        self.ledger.get(thing).map(String::as_str)
    }

    /// Writes `thing` and records it as imported, in one transaction.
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
                imports::record(tx, &thing, &version).await
            })
        });
        Ok(written.await?)
    }
}

/// Returns a checksum that stands for a text in the ledger, which should not keep what a person may have
/// Tenax forget.
pub fn checksum(text: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum()
}
