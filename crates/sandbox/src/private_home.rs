//! The user's settings that are copied into the `HOME` of commands, once per start.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Command;

use crate::account::{Account, guest_folder};
use crate::addresses;
use crate::config::Credential;

/// The files in which package managers are told of mirrors and proxies.
const REGISTRY_SETTINGS: &[&str] = &[".cargo/config.toml", ".config/pip/pip.conf", ".npmrc", ".pip/pip.conf"];

const GIT_IDENTITY: &str = r"^(user\.(name|email)|init\.defaultbranch)$";
const GIT_LOGINS: &str = r"^(credential|url)\.";

/// The files for the private home.
pub struct HomeFiles {
    /// The content of each, by its place there. One with no content is removed.
    files: Vec<(&'static str, Option<String>)>,
    /// Whether a password was taken out of an address.
    pub lacks_password: bool,
}

impl HomeFiles {
    /// Reads the user's settings, with only those logins that are listed.
    pub fn gather(user_home: Option<&Path>, account: &Account) -> Self {
        let with_git = account.has(Credential::Git);
        let mut git = match guest_folder(&account.principal) {
            None => git_settings(GIT_IDENTITY),
            // Git makes no commit without an identity.
            Some((_, name)) => format!("[user]\n\tname = {name}\n\temail = {name}@tenax.invalid\n"),
        };
        if with_git {
            git += &git_settings(GIT_LOGINS);
        }
        let stored = user_home
            .filter(|_| with_git)
            .and_then(|home| fs::read_to_string(home.join(".git-credentials")).ok());
        let mut files = vec![(".git-credentials", stored), (".gitconfig", Some(git))];
        files.extend(
            REGISTRY_SETTINGS
                .iter()
                .map(|&name| (name, user_home.and_then(|home| passable_text(&home.join(name), account)))),
        );
        let has_password = |text: String| addresses::without_passwords(&text) != text;
        let mut originals =
            REGISTRY_SETTINGS.iter().filter_map(|name| fs::read_to_string(user_home?.join(name)).ok());
        Self { files, lacks_password: !account.has(Credential::Proxy) && originals.any(has_password) }
    }

    /// Lists the texts in which package managers are told of mirrors and proxies.
    pub fn registry_settings(&self) -> impl Iterator<Item = &str> {
        let settings = self.files.iter().filter(|(name, _)| REGISTRY_SETTINGS.contains(name));
        settings.filter_map(|(_, text)| text.as_deref())
    }

    /// Writes the files into `home`, in place of whatever has their names.
    pub fn write_to(&self, home: &Path) -> io::Result<()> {
        for (name, content) in &self.files {
            let path = home.join(name);
            // The old entry is removed without being opened, since a command may have left a link or a FIFO
            // there.
            if path.symlink_metadata().is_ok() {
                fs::remove_file(&path)?;
            }
            if let Some(content) = content {
                fs::create_dir_all(path.parent().unwrap_or(home))?;
                let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
                file.write_all(content.as_bytes())?;
            }
        }
        Ok(())
    }
}

/// Returns what `account` may have of a settings file. That is nothing if the file looks as if it holds a
/// login other than the password in an address.
pub fn passable_text(path: &Path, account: &Account) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let stripped = addresses::without_passwords(&text);
    let lowercase = stripped.to_lowercase();
    let has_login = ["auth", "key", "password", "secret", "token"].iter().any(|word| lowercase.contains(word))
        // A password with a slash in it is not recognised as part of its address.
        || lowercase.lines().any(|line| line.split_once("://").is_some_and(|(_, rest)| rest.contains('@')));
    (!has_login).then_some(if account.has(Credential::Proxy) { text } else { stripped })
}

/// Returns the user's global git settings whose keys match `pattern`, as the text of a config file.
fn git_settings(pattern: &str) -> String {
    // Git runs in `/`, so that no repository's own settings are included.
    let listing =
        Command::new("git").args(["config", "--null", "--get-regexp", pattern]).current_dir("/").output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing).split_terminator('\0').filter_map(git_setting).collect()
}

/// Turns `section.subsection.name\nvalue` back into a section of its own.
fn git_setting(entry: &str) -> Option<String> {
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"));
    let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
    let (section, name) = key.rsplit_once('.')?;
    let header = match section.split_once('.') {
        Some((section, subsection)) => format!("{section} {}", quoted(subsection)),
        None => section.to_owned(),
    };
    Some(format!("[{header}]\n\t{name} = {}\n", quoted(value)))
}
