//! What people and models are told about the sandbox.

use crate::command::Outcome;
use crate::config::Network;
use crate::grants::TMP;
use crate::paths::{holds_any, real_paths};
use crate::sandbox::Sandbox;

// The versions of Landlock that brought the rules that we warn about.
const SIGNALS_SINCE: u8 = 6;
const SOCKET_FILES_SINCE: u8 = 9;
const UDP_SINCE: u8 = 10;

const DENIED: &[&str] = &["permission denied", "permissiondenied", "eacces", "operation not permitted"];
const OFFLINE: &[&str] = &["connect", "resolv", "resolution", "network", "socket", "eai_again"];
const NO_LOGIN: &[&str] =
    &["could not read username", "(publickey", "host key verification", "gh auth login"];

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
        let mut warnings = Vec::new();
        if real_paths([TMP]).iter().any(|tmp| holds_any(tmp, &self.policy.paths.own_files)) {
            warnings.push(
                "Tenax's home is under /tmp, so commands can't use /tmp itself. They have another folder in \
                 TMPDIR."
                    .into(),
            );
        }
        if version < SIGNALS_SINCE {
            warnings.push(format!(
                "This kernel's Landlock (v{version}) lets commands signal your other processes, Tenax \
                 included. Linux 6.12 or later stops that."
            ));
        }
        if self.policy.config.network == Network::Off && version < UDP_SINCE {
            let open = if version < SOCKET_FILES_SINCE { "UDP or Unix socket files" } else { "UDP" };
            warnings.push(format!(
                "On this kernel tools.network: off stops TCP, but not {open}. Linux 7.2 or later does."
            ));
        }
        warnings
    }

    /// Names the settings that could lift a denial in the output of a command that failed. The kernel
    /// doesn't tell us what it refused, so this goes by what programs usually print.
    pub fn denial_hints(&self, outcome: &Outcome) -> Vec<String> {
        let output = outcome.output.to_lowercase();
        let mentions = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
        let denied = self.is_enforced() && mentions(DENIED);
        if self.is_for_review() {
            return denied
                .then_some(
                    "a reviewer can write only $TMPDIR, and has no network; that is no finding".to_owned(),
                )
                .into_iter()
                .collect();
        }
        let offline = self.policy.config.network == Network::Off && (denied || mentions(OFFLINE));
        let hints = [
            (
                denied,
                "the sandbox may have denied this; the user can allow a path in tools.read_paths or tools.write_paths",
            ),
            (
                denied && self.folder() != self.workspace(),
                "outside the working folder, the workspace can only be read; the user can choose another folder",
            ),
            (offline, "the network is off; the user can turn it on with tools.network"),
            (mentions(NO_LOGIN), "commands have only the logins that the user lists in tools.credentials"),
        ];
        hints.into_iter().filter_map(|(applies, hint)| applies.then(|| hint.to_owned())).collect()
    }
}
