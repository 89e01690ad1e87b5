//! Enforcing the grants with Landlock, and the rest with seccomp.

mod bpf;
mod filter;
mod listener;
mod restrictions;

use std::os::fd::OwnedFd;
use std::path::Path;
use std::{io, thread};

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, LandlockStatus, PathBeneath, RestrictSelf, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{Mode, OFlags, open, openat};
use rustix::thread::{CapabilitySet, capabilities, gettid, set_capabilities};

pub use self::filter::restrict_calls;
pub use self::listener::{Answer, Call, Listener};
pub use self::restrictions::{CAN_FILTER, Restrictions};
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
        LandlockStatus::Available { effective_abi, .. } => Some((effective_abi as u8).min(newest() as u8)),
        LandlockStatus::NotEnabled | LandlockStatus::NotImplemented => None,
    }
}

/// Returns the newest version of Landlock that is asked for.
fn newest() -> ABI {
    #[cfg(feature = "cap-landlock")]
    if let Some(cap) = std::env::var("TENAX_TEST_LANDLOCK").ok().and_then(|it| it.parse::<i32>().ok()) {
        return cap.into();
    }
    TESTED
}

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

/// Takes every file and socket from this process for good, except those that it has open. It must have only one
/// thread. Where there is no sandbox, it does nothing.
pub fn seal_process() -> io::Result<()> {
    if landlock_version().is_none() {
        return Ok(());
    }
    restrict_this_thread(ruleset([], Network::Off).map_err(io::Error::other)?)?;
    if CAN_FILTER {
        restrict_calls(Restrictions { no_sockets: true, no_truncation: true, ..Restrictions::default() })?;
    }
    Ok(())
}

fn ruleset<'a>(
    grants: impl IntoIterator<Item = &'a Grant>,
    network: Network,
) -> Result<RulesetCreated, RulesetError> {
    let abi = newest();
    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
    if !Scope::from_all(abi).is_empty() {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    if network == Network::Off && !AccessNet::from_all(abi).is_empty() {
        ruleset = ruleset.handle_access(AccessNet::from_all(abi))?;
    }
    // A link in a granted path has been put there since it was checked, so that grant lapses.
    let rules = grants.into_iter().filter_map(|Grant { path, access }| {
        let rights = Some(rights(*access) & AccessFs::from_all(abi)).filter(|it| !it.is_empty())?;
        Some(Ok(PathBeneath::new(open_following_no_link(path).ok()?, rights)))
    });
    ruleset.create()?.add_rules(rules)
}

/// Opens a path one name at a time. It avoids `openat2`, which systemd's `RestrictSUIDSGID` refuses.
pub fn open_following_no_link(path: &Path) -> rustix::io::Result<OwnedFd> {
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
