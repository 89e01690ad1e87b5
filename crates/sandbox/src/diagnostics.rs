//! What people are told about the sandbox, and about what this system can't enforce.

use crate::config::Network;
use crate::grants::TMP;
use crate::kernel::CAN_FILTER;
use crate::paths::{holds_any, real_paths};
use crate::policy::{RENAMES_SINCE, SIGNALS_SINCE, TRUNCATION_SINCE};
use crate::sandbox::Sandbox;

impl Sandbox {
    /// Describes the sandbox in one line.
    pub fn summary(&self) -> String {
        let folder = self.folder().display();
        let network = if self.policy.config.network == Network::On { "on" } else { "off" };
        match self.policy.landlock {
            Some(version) => format!("Landlock v{version}, network {network}, working in {folder}"),
            None => format!("none on this system, working in {folder}"),
        }
    }

    /// Says in plain sentences what can't be enforced here. The list is empty if all can.
    pub fn limitations(&self) -> Vec<String> {
        let Some(version) = self.policy.landlock else {
            return vec![
                "There is no sandbox on this system (it takes Linux with Landlock), so the agent's tools can \
                 reach all that you can. Unless tools.approvals is never, every call asks first."
                    .into(),
            ];
        };
        let is_home_in_tmp = real_paths([TMP]).iter().any(|tmp| holds_any(tmp, &self.policy.paths.own_files));
        let limitations = [
            (
                is_home_in_tmp,
                "Tenax's home, or a file of it, is under /tmp, so commands can't use /tmp itself. They have another folder in TMPDIR.",
            ),
            (
                version < RENAMES_SINCE,
                "On this kernel a command can't rename or link a file into another folder, so git mv and Rust \
                 builds fail. Linux 5.19 or later allows it.",
            ),
            (
                version < TRUNCATION_SINCE && !CAN_FILTER,
                "On this kernel and processor a command can empty any file of yours. Linux 6.2 or later stops that.",
            ),
            (
                version < SIGNALS_SINCE,
                "On this kernel a command can signal your other processes, and so end Tenax or other people's \
                 commands. Linux 6.12 or later stops that.",
            ),
            (
                self.policy.config.network == Network::Off && !CAN_FILTER,
                "On this processor tools.network: off stops TCP, but UDP only from Linux 7.2 on.",
            ),
        ];
        let unguarded = self.policy.guard_obstacle.map(|obstacle| {
            format!(
                "Commands can reach the services on this machine, and members can see other people's command \
                 lines, because {obstacle}."
            )
        });
        let limitations = limitations.into_iter().filter(|(applies, _)| *applies);
        unguarded.into_iter().chain(limitations.map(|(_, sentence)| sentence.to_owned())).collect()
    }
}
