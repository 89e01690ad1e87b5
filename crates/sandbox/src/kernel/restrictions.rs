//! What a command's seccomp filter has to do, which depends on the sandbox and on what Landlock can't.

use super::bpf;
use crate::config::Network;
use crate::grants::SHARED_MEMORY;
use crate::policy::TRUNCATION_SINCE;
use crate::sandbox::Sandbox;

/// Whether there is a seccomp filter for this processor.
pub const CAN_FILTER: bool = bpf::CONVENTION.is_some();

#[derive(Clone, Copy, Default)]
pub struct Restrictions {
    pub no_sockets: bool,
    pub no_network: bool,
    /// Whether the filter has to keep files that can't be written from being truncated.
    pub no_truncation: bool,
    /// Whether a guard judges connections.
    pub guarded: bool,
    /// Whether the guard also hands out the command's own part of `/proc`, `/dev/shm` and `/dev/pts`.
    pub stand_ins: bool,
}

impl Sandbox {
    /// Returns what the filter of its commands has to do, or `None` if they have no filter.
    pub(crate) fn restrictions(&self) -> Option<Restrictions> {
        let guarded = self.policy.is_guarded();
        (self.is_enforced() && CAN_FILTER || self.is_for_review()).then(|| Restrictions {
            no_sockets: self.is_for_review(),
            no_network: self.policy.config.network == Network::Off,
            no_truncation: self.policy.landlock < Some(TRUNCATION_SINCE),
            guarded,
            stand_ins: guarded && !self.opens_scratch(SHARED_MEMORY),
        })
    }
}
