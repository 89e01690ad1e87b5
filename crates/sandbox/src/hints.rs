//! What the model is told about a command that failed: the settings that could lift a denial.

use crate::command::{Ending, Outcome};
use crate::config::Network;
use crate::grants::TMP;
use crate::policy::RENAMES_SINCE;
use crate::refusal::Refusal;
use crate::sandbox::Sandbox;

const DENIED: &[&str] = &["permission denied", "permissiondenied", "eacces", "operation not permitted"];
const OFFLINE: &[&str] = &["connect", "resolv", "resolution", "network", "socket", "eai_again"];
const NO_LOGIN: &[&str] =
    &["could not read username", "(publickey", "host key verification", "gh auth login"];
const NO_PASSWORD: &[&str] = &["401", "403", "407", "authenticat", "unauthorized", "user for "];
const NO_RENAME: &[&str] = &["cross-device", "exdev", "crossesdevices"];

impl Sandbox {
    /// Names the settings that could lift a denial. Refused connections are known exactly. Landlock doesn't
    /// tell us what it refused, so the rest goes by what programs usually print, and only if the command failed.
    pub fn denial_hints(&self, outcome: &Outcome) -> Vec<String> {
        // A pipe can hide the failure, as in `psql | head`. Programs try Unix sockets that they can do without.
        if outcome.ending == Ending::SUCCESS {
            let is_service = |it: &&Refusal| matches!(it, Refusal::LocalService(_) | Refusal::OwnService(_));
            return outcome.refusals.iter().filter(is_service).map(Refusal::to_string).collect();
        }
        let output = outcome.output.to_lowercase();
        let mentions = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
        let denied = self.is_enforced() && mentions(DENIED);
        if self.is_for_review() {
            let hint = "a reviewer can write only $TMPDIR, and has no network; that is no finding";
            return denied.then(|| hint.to_owned()).into_iter().collect();
        }
        let is_owner = self.account.is_owner();
        // Programs try sockets such as the system log's in passing, so only an address explains a denial.
        let is_address = |it: &Refusal| {
            matches!(it, Refusal::LocalService(_) | Refusal::LinkLocal(_) | Refusal::OwnService(_))
        };
        let is_explained = outcome.refusals.iter().any(is_address);
        let path_denied = denied && !is_explained;
        let lacks_password = self.account.grants.get().is_some_and(|it| it.lacks_password);
        let guesses = [
            (
                path_denied && is_owner,
                "the sandbox may have denied this; the user can allow a path in tools.read_paths or tools.write_paths",
            ),
            (
                path_denied && !is_owner,
                "the sandbox may have denied this; you have only your own folder, and those that an owner gives this \
                 chat with /share",
            ),
            (
                path_denied && self.folder() != self.workspace(),
                "outside the working folder, the workspace can only be read; the user can choose another folder",
            ),
            (path_denied && mentions(&[TMP]) && !self.opens_scratch(TMP), "/tmp is closed here; use $TMPDIR"),
            (
                self.policy.config.network == Network::Off && (denied || mentions(OFFLINE)),
                "the network is off; the user can turn it on with tools.network",
            ),
            (
                mentions(NO_LOGIN) && is_owner,
                "commands have only the logins that the user lists in tools.credentials",
            ),
            (
                mentions(NO_LOGIN) && !is_owner,
                "your commands have only the logins that an owner lists in tools.guests.credentials",
            ),
            (
                lacks_password && mentions(NO_PASSWORD) && is_owner,
                "the password in a proxy's or mirror's address was left out; the user can add proxy to tools.credentials",
            ),
            (
                lacks_password && mentions(NO_PASSWORD) && !is_owner,
                "the password in a proxy's or mirror's address was left out; an owner can add proxy to \
                 tools.guests.credentials",
            ),
            (
                self.is_enforced() && self.policy.landlock < Some(RENAMES_SINCE) && mentions(NO_RENAME),
                "on this kernel the sandbox can't let a file be renamed or linked into another folder; copy it and \
                 delete the original, as mv does, or ask the user for Linux 5.19 or later",
            ),
        ];
        let guesses = guesses.into_iter().filter(|(applies, _)| *applies).map(|(_, hint)| hint.to_owned());
        outcome.refusals.iter().map(Refusal::to_string).chain(guesses).collect()
    }
}
