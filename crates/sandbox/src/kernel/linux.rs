//! Enforcing the grants with Landlock.

#[path = "no_sockets.rs"]
mod no_sockets;

use std::os::fd::OwnedFd;
use std::path::Path;
use std::{io, thread};

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, LandlockStatus, PathBeneath, RestrictSelf, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{Mode, OFlags, open, openat};
use rustix::thread::{CapabilitySet, capabilities, gettid, set_capabilities};

use crate::config::Network;
use crate::grants::{Access, Grant};

/// The newest Landlock version that we have tested. An older kernel enforces the part that it knows.
const TESTED: ABI = ABI::V10;

/// The capabilities that root keeps, which are enough to work on files that others own. Some of the
/// rest lead around Landlock, as `CAP_PERFMON` does to the daemon's environment.
const KEPT_BY_ROOT: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::NET_BIND_SERVICE)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID);

/// Returns the version of Landlock that the kernel offers, if it offers any.
pub fn landlock_version() -> Option<u8> {
    // With no flag set this restricts nothing, and only reports.
    match RestrictSelf::default().no_new_privs(false).apply().ok()?.landlock {
        LandlockStatus::Available { effective_abi, .. } => Some(effective_abi as u8),
        LandlockStatus::NotEnabled | LandlockStatus::NotImplemented => None,
    }
}

/// Leaves this thread, and all that it starts, no way to make a socket.
pub use no_sockets::restrict_this_thread as forbid_sockets;

/// Runs `work` on a thread that can reach only `grants`, and waits until that thread is gone.
pub fn confine<'a, T: Send>(
    grants: impl IntoIterator<Item = &'a Grant>,
    network: Network,
    work: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    let ruleset = ruleset(grants, network).map_err(io::Error::other)?;
    let confined = || (gettid(), restrict_this_thread(ruleset).and_then(|()| work()));
    let joined = thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, confined).map(|thread| thread.join())
    });
    let (id, result) = joined?.map_err(|_| io::Error::other("the sandbox's thread panicked"))?;
    // A join returns a moment before the kernel has finished with the thread.
    while Path::new(&format!("/proc/self/task/{id}")).exists() {
        thread::yield_now();
    }
    result
}

fn ruleset<'a>(
    grants: impl IntoIterator<Item = &'a Grant>,
    network: Network,
) -> Result<RulesetCreated, RulesetError> {
    let mut ruleset =
        Ruleset::default().handle_access(AccessFs::from_all(TESTED))?.scope(Scope::from_all(TESTED))?;
    if network == Network::Off {
        ruleset = ruleset.handle_access(AccessNet::from_all(TESTED))?;
    }
    // A link in a granted path has been put there since it was checked, so that grant lapses.
    let rules = grants.into_iter().filter_map(|Grant { path, access }| {
        Some(Ok(PathBeneath::new(open_following_no_link(path).ok()?, rights(*access))))
    });
    ruleset.create()?.add_rules(rules)
}

/// Opens a path one name at a time. It avoids `openat2`, which systemd's `RestrictSUIDSGID` refuses.
fn open_following_no_link(path: &Path) -> rustix::io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let start = open("/", flags, Mode::empty())?;
    path.iter().try_fold(start, |folder, name| openat(folder, name, flags, Mode::empty()))
}

fn rights(access: Access) -> BitFlags<AccessFs> {
    match access {
        Access::List => AccessFs::ReadDir.into(),
        Access::Read => AccessFs::from_read(TESTED),
        Access::Write => {
            AccessFs::from_all(TESTED) & !(AccessFs::ResolveUnix | AccessFs::MakeBlock | AccessFs::MakeChar)
        }
        Access::Connect => AccessFs::ResolveUnix.into(),
    }
}

/// Drops capabilities and applies the ruleset. That also sets `no_new_privs`, so no `exec` brings
/// back a capability, and `sudo` can't work.
fn restrict_this_thread(ruleset: RulesetCreated) -> io::Result<()> {
    let mut held = capabilities(None)?;
    if !KEPT_BY_ROOT.contains(held.permitted) {
        for set in [&mut held.effective, &mut held.permitted, &mut held.inheritable] {
            *set &= KEPT_BY_ROOT;
        }
        set_capabilities(None, held)?;
    }
    ruleset.restrict_self().map(drop).map_err(io::Error::other)
}
