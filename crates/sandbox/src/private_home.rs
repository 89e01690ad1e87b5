//! The user's settings that are copied into the `HOME` of commands, once per start.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Command;

use crate::config::Credential;

/// The files in which package managers are told of mirrors and proxies.
const REGISTRY_SETTINGS: &[&str] = &[".cargo/config.toml", ".config/pip/pip.conf", ".npmrc", ".pip/pip.conf"];

const GIT_IDENTITY: &str = r"^(user\.(name|email)|init\.defaultbranch)$";
const GIT_LOGINS: &str = r"^(credential|url)\.";

/// The files for the private home, each with its place there. One with no content is removed.
pub struct HomeFiles(Vec<(&'static str, Option<String>)>);

impl HomeFiles {
    /// Reads the user's settings, with only those logins that are listed.
    pub fn gather(user_home: Option<&Path>, logins: &[Credential]) -> Self {
        let with_git = logins.contains(&Credential::Git);
        let mut git = git_settings(GIT_IDENTITY);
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
                .map(|&name| (name, user_home.and_then(|home| without_logins(&home.join(name))))),
        );
        Self(files)
    }

    /// Writes the files into `home`, in place of whatever has their names.
    pub fn write_to(&self, home: &Path) -> io::Result<()> {
        for (name, content) in &self.0 {
            let path = home.join(name);
            // Never opened, since a command may have left a link or a FIFO in its place.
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

/// Returns the text of a settings file, unless anything in it looks like a login.
pub fn without_logins(path: &Path) -> Option<String> {
    let looks_like_login = |line: &str| {
        let named = ["auth", "key", "password", "secret", "token"].iter().any(|word| line.contains(word));
        named || line.split_once("://").is_some_and(|(_, address)| address.contains('@'))
    };
    fs::read_to_string(path).ok().filter(|text| !text.to_lowercase().lines().any(looks_like_login))
}

/// Returns the user's global git settings whose keys match `pattern`, as the text of a config file.
fn git_settings(pattern: &str) -> String {
    // Asked from `/`, where no repository adds its own.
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
