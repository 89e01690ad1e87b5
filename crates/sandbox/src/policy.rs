//! The part of a sandbox that is the same for every session and folder.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use tenax_core::principal::Principal;

use crate::account::Account;
use crate::config::{Network, SandboxConfig};
use crate::error::SandboxError;
use crate::grants::{Access, Grant, StandingGrants};
use crate::kernel;
use crate::paths::Paths;
use crate::private_home::HomeFiles;
use crate::supervisor::Supervisor;

/// The version of Landlock that brought rules for TCP.
const TCP_SINCE: u8 = 4;

#[derive(Debug)]
pub(crate) struct Policy {
    /// The version of Landlock that the kernel offers, if any.
    pub landlock: Option<u8>,
    pub config: SandboxConfig,
    pub paths: Paths,
    pub supervisor: Supervisor,
    accounts: Mutex<HashMap<Principal, Arc<Account>>>,
}

impl Policy {
    pub fn new(config: &SandboxConfig, home: &Path, private_home: &Path) -> Result<Self, SandboxError> {
        let landlock = kernel::landlock_version();
        if config.network == Network::Off && landlock < Some(TCP_SINCE) {
            return Err(SandboxError::NetworkUnenforceable);
        }
        Ok(Self {
            landlock,
            config: config.clone(),
            paths: Paths::new(config, home, private_home)?,
            supervisor: Supervisor::default(),
            accounts: Mutex::default(),
        })
    }

    pub fn account(&self, principal: &Principal) -> Arc<Account> {
        let new = || Arc::new(Account::new(principal, &self.paths));
        self.accounts.lock().entry(principal.clone()).or_insert_with(new).clone()
    }

    /// Fills the `HOME` of an account, and returns its grants.
    pub fn prepare(&self, account: &Account) -> StandingGrants {
        // Commands can plant symlinks in their home, so we too write there from the inside.
        let files = HomeFiles::gather(self.paths.user_home.as_deref(), account);
        let home = Grant { path: account.home.clone(), access: Access::Write };
        if let Err(error) = kernel::confine([&home], self.config.network, || files.write_to(&account.home)) {
            tracing::warn!(%error, "commands will lack a git identity or your registry settings");
        }
        StandingGrants::new(&self.config, &self.paths, account)
    }
}
