//! What one principal has in every session: a `HOME`, temporary files, variables and granted paths.

use std::path::PathBuf;
use std::sync::OnceLock;

use sha2::{Digest, Sha256};
use tenax_core::principal::Principal;

use crate::config::{Allowance, Credential};
use crate::environment::Environment;
use crate::grants::StandingGrants;
use crate::paths::Paths;

const PEOPLE: &str = "people";
const ROUTES: &str = "routes";
/// The folders of Tenax's home that hold the files of members and routes. Each of those has one folder
/// there, with `workspace`, `home`, `tmp` and `shm` in it.
pub const GUEST_FOLDERS: [&str; 2] = [PEOPLE, ROUTES];

/// The length of the longest name that a folder takes over unchanged. Paths must stay short, since that of
/// a Unix socket may have only 107 bytes.
const LONGEST_PLAIN_NAME: usize = 32;

/// The places and rights of one principal. A guest is a member or a route.
#[derive(Debug)]
pub(crate) struct Account {
    pub principal: Principal,
    /// The folder that `Workspace::Shared` stands for.
    pub workspace: PathBuf,
    /// The `HOME` of its commands.
    pub home: PathBuf,
    /// The folder for temporary files, which is used where the real `/tmp` is closed.
    pub temp: PathBuf,
    /// The folder that stands in for `/dev/shm` where that is closed. Only the guard opens files in it.
    pub shared_memory: PathBuf,
    pub allowance: Allowance,
    pub environment: Environment,
    /// The grants, which are worked out when the account is first used.
    pub grants: OnceLock<StandingGrants>,
}

impl Account {
    pub fn new(principal: &Principal, paths: &Paths) -> Self {
        let (folder, workspace, home, allowance) = match guest_folder(principal) {
            None => (paths.home.clone(), paths.workspace.clone(), paths.private_home.clone(), &paths.owners),
            Some((kind, name)) => {
                let folder = paths.home.join(kind).join(name);
                (folder.clone(), folder.join("workspace"), folder.join("home"), &paths.guests)
            }
        };
        let (temp, shared_memory) = (folder.join("tmp"), folder.join("shm"));
        let environment = Environment::new(principal, allowance, &home, paths.user_home.as_deref());
        let (principal, allowance) = (principal.clone(), allowance.clone());
        Self {
            principal,
            workspace,
            home,
            temp,
            shared_memory,
            allowance,
            environment,
            grants: OnceLock::new(),
        }
    }

    pub fn is_owner(&self) -> bool {
        self.principal == Principal::Owner
    }

    pub fn has(&self, credential: Credential) -> bool {
        self.allowance.credentials.contains(&credential)
    }
}

/// Returns the one of [`GUEST_FOLDERS`] that holds a guest's folder, and that folder's name.
pub fn guest_folder(principal: &Principal) -> Option<(&'static str, String)> {
    match principal {
        Principal::Owner => None,
        Principal::Member(person) => Some((PEOPLE, folder_name(person.as_str()))),
        Principal::Route(name) => Some((ROUTES, folder_name(name))),
    }
}

/// Turns any text into a file name that no other text gets, even where letter case is ignored.
fn folder_name(text: &str) -> String {
    let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || "-_:".contains(it);
    let begins_well = text.starts_with(|it: char| it.is_ascii_alphanumeric());
    if begins_well && text.len() <= LONGEST_PLAIN_NAME && text.chars().all(is_plain) {
        return text.replace(':', ".");
    }
    let readable: String = text.chars().filter(char::is_ascii_alphanumeric).take(12).collect();
    format!("{readable}+{}", hex::encode(&Sha256::digest(text)[..10]))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_name_gets_a_short_folder_of_its_own() {
        assert_eq!(folder_name("telegram:123"), "telegram.123");
        let long = "a".repeat(999);
        let texts = ["", ":", "::", "..", "a/b", "a:b", "a.b", "A:b", "matrix:@é:x", "a\0", &long];
        let names: HashSet<_> = texts.iter().map(|text| folder_name(text).to_lowercase()).collect();
        assert_eq!(names.len(), texts.len());
        for name in names {
            assert!(name.len() < 40 && !name.starts_with('.') && !name.contains(['/', '\0', ':']), "{name}");
        }
    }
}
