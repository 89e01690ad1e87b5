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
use crate::paths::Paths;
use crate::private_home::HomeFiles;
use crate::supervisor::Supervisor;
use crate::watchdog::Watchdog;
use crate::{guard, kernel};

// The versions of Landlock that brought each of these.
pub const RENAMES_SINCE: u8 = 2;
pub const TRUNCATION_SINCE: u8 = 3;
const TCP_SINCE: u8 = 4;
pub const SIGNALS_SINCE: u8 = 6;

#[derive(Debug)]
pub(crate) struct Policy {
    /// The version of Landlock that the kernel offers, if any.
    pub landlock: Option<u8>,
    /// The reason why commands can have no guard here, if there is one.
    pub guard_obstacle: Option<&'static str>,
    pub config: SandboxConfig,
    pub paths: Paths,
    pub supervisor: Supervisor,
    pub watchdog: Watchdog,
    accounts: Mutex<HashMap<Principal, Arc<Account>>>,
}

impl Policy {
    pub fn new(config: &SandboxConfig, home: &Path, private_home: &Path) -> Result<Self, SandboxError> {
        let landlock = kernel::landlock_version();
        let can_cut_network = landlock.is_some() && kernel::CAN_FILTER || landlock >= Some(TCP_SINCE);
        if config.network == Network::Off && !can_cut_network {
            return Err(SandboxError::NetworkUnenforceable);
        }
        Ok(Self {
            landlock,
            guard_obstacle: guard::obstacle(),
            config: config.clone(),
            paths: Paths::new(config, home, private_home)?,
            supervisor: Supervisor::default(),
            watchdog: Watchdog::new(config),
            accounts: Mutex::default(),
        })
    }

    /// Returns whether commands have a guard, which judges their connections.
    pub fn is_guarded(&self) -> bool {
        self.landlock.is_some() && self.guard_obstacle.is_none()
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
        StandingGrants::new(self, account, &files)
    }
}
