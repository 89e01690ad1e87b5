//! The folder that holds all of Tenax's state, and the names of what is in it.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rand::distr::{Alphanumeric, SampleString};
use secrecy::SecretString;
use tempfile::NamedTempFile;

/// The length of a generated token, which gives about 256 bits.
const TOKEN_LENGTH: usize = 43;

#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    /// Names the home at `$TENAX_HOME`, or else at `~/.tenax`.
    pub fn from_environment() -> Result<Self> {
        let named = std::env::var_os("TENAX_HOME").filter(|path| !path.is_empty());
        Self::at(&locate(named.map(PathBuf::from), std::env::home_dir())?)
    }

    /// Names the home at `path`, which need not exist yet.
    pub fn at(path: &Path) -> Result<Self> {
        let root = std::path::absolute(path).and_then(|path| real_folder(&path));
        Ok(Self { root: root.map_err(|cause| unusable(path, &cause))? })
    }

    /// Makes the folder, for its owner alone, if it is not there.
    pub fn create(&self) -> Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.root)
            .map_err(|cause| unusable(&self.root, &cause))
    }

    /// Returns the folder's path, which is absolute and free of symbolic links.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config_file(&self) -> PathBuf {
        self.root.join("config.yaml")
    }

    pub fn env_file(&self) -> PathBuf {
        self.root.join(".env")
    }

    pub fn database_file(&self) -> PathBuf {
        self.root.join("tenax.db")
    }

    pub fn address_file(&self) -> PathBuf {
        self.root.join("address")
    }

    pub fn history_file(&self) -> PathBuf {
        self.root.join("history")
    }

    pub fn http_token_file(&self) -> PathBuf {
        self.root.join("http-token")
    }

    /// Returns the token that is used when the config sets none. It is generated on first use.
    pub fn http_token(&self) -> Result<SecretString> {
        let path = self.http_token_file();
        let token = read_or_make_token(&path).with_context(|| format!("{} can't be used", path.display()))?;
        ensure!(!token.trim().is_empty(), "{} is empty; delete it to get a new token", path.display());
        Ok(token.trim().into())
    }
}

/// Makes a random token for the HTTP API.
pub fn new_token() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), TOKEN_LENGTH)
}

/// Resolves the symbolic links in as much of an absolute path as exists.
fn real_folder(path: &Path) -> io::Result<PathBuf> {
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Err(cause), Some((parent, name))) if cause.kind() == ErrorKind::NotFound => {
            Ok(real_folder(parent)?.join(name))
        }
        (Ok(real), _) if !real.is_dir() => Err(ErrorKind::NotADirectory.into()),
        (real, _) => real,
    }
}

fn unusable(path: &Path, cause: &io::Error) -> anyhow::Error {
    anyhow::anyhow!(
        "{} can't be Tenax's home: {cause}; set TENAX_HOME to a folder of your own",
        path.display()
    )
}

fn locate(named: Option<PathBuf>, user_home: Option<PathBuf>) -> Result<PathBuf> {
    let path = named.unwrap_or_else(|| "~/.tenax".into());
    // A unit file or a Compose file hands the tilde over as it stands.
    let Ok(below) = path.strip_prefix("~") else { return Ok(path) };
    Ok(user_home.context("this user has no home folder; set TENAX_HOME to a folder for Tenax")?.join(below))
}

fn read_or_make_token(path: &Path) -> io::Result<String> {
    if !path.try_exists()? {
        let token = new_token();
        // Of two processes that start at once, the later takes the earlier one's token.
        match tenax_disk::persist_new(write_temporary(path, &format!("{token}\n"))?, path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
    }
    fs::read_to_string(path)
}

/// Replaces a file in one step, with mode 0600. A symbolic link to it stays a link.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let written = write_temporary(&target, text).and_then(|file| tenax_disk::persist(file, &target));
    written.with_context(|| format!("{} can't be written", path.display()))
}

/// Writes `text` to a temporary file beside `path`, with mode 0600.
fn write_temporary(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use secrecy::ExposeSecret;

    use super::*;

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn the_home_is_the_named_folder_or_else_below_the_users_own() {
        let find = |named: Option<&str>| locate(named.map(PathBuf::from), Some("/u".into())).unwrap();
        assert_eq!(find(None), Path::new("/u/.tenax"));
        assert_eq!(find(Some("~/state")), Path::new("/u/state"));
        assert_eq!(find(Some("/srv/tenax")), Path::new("/srv/tenax"));
        assert!(locate(None, None).unwrap_err().to_string().contains("set TENAX_HOME"));
    }

    #[test]
    fn the_folder_and_its_token_are_private_and_the_token_lasts() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(&folder.path().join("new/home")).unwrap();
        assert!(!folder.path().join("new").exists());
        home.create().unwrap();
        let token = home.http_token().unwrap();
        assert_eq!(token.expose_secret().len(), TOKEN_LENGTH);
        assert_eq!(home.http_token().unwrap().expose_secret(), token.expose_secret());
        assert_eq!((mode(home.root()), mode(&home.http_token_file())), (0o700, 0o600));
    }

    #[test]
    fn an_empty_token_is_never_used() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        fs::write(home.http_token_file(), "\n").unwrap();
        assert!(home.http_token().unwrap_err().to_string().contains("delete it"));
    }

    #[test]
    fn a_linked_file_is_written_through_its_link() {
        let folder = tempfile::tempdir().unwrap();
        let (link, target) = (folder.path().join("link"), folder.path().join("target"));
        fs::write(&target, "old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        write_private(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!((fs::read_to_string(&target).unwrap().as_str(), mode(&target)), ("new", 0o600));
    }
}
