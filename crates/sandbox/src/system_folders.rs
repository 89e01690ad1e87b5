//! The system's folders, which every command can read, apart from the private places in them.

use std::fs::{self, DirEntry};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::grants::{Access, Grant};
use crate::paths::{holds_any, real_paths};

#[rustfmt::skip]
const SYSTEM_FOLDERS: &[&str] = &[
    "/bin", "/etc", "/gnu", "/lib", "/lib32", "/lib64", "/nix", "/opt", "/proc", "/sbin", "/snap", "/sys", "/usr",
    "/var/cache/fontconfig", "/var/lib/dpkg", "/var/lib/rpm",
    // Often a link into /run.
    "/etc/resolv.conf",
];

/// The folder in which a system keeps its secrets, such as password hashes and host keys.
const SETTINGS: &str = "/etc";

/// The system's folders, and the places that are left out of them.
#[derive(Debug, Default)]
pub struct SystemFolders {
    private: Vec<PathBuf>,
    /// What only root may read in `/etc`. It is empty for other users, whom the files' modes keep out.
    secrets: Vec<PathBuf>,
    /// Whether the folders of processes are left out of `/proc`. They show every command line.
    hides_processes: bool,
}

impl SystemFolders {
    pub fn new(private: Vec<PathBuf>, hides_processes: bool) -> Self {
        let is_root = rustix::process::geteuid().is_root();
        Self {
            private,
            hides_processes,
            secrets: if is_root { secrets_in(Path::new(SETTINGS)) } else { Vec::new() },
        }
    }

    /// Lists the grants. They are worked out for each command, so that it finds what was installed since the last.
    pub fn grants(&self) -> Vec<Grant> {
        let grants = |folder: PathBuf| match self.hides_processes && folder == Path::new("/proc") {
            true => without_processes(folder),
            false => self.around(folder),
        };
        real_paths(SYSTEM_FOLDERS).into_iter().flat_map(grants).collect()
    }

    /// Returns the fewest grants that cover `path` but nothing private, for a home such as `/opt/tenax`.
    fn around(&self, path: PathBuf) -> Vec<Grant> {
        let (holds_private, holds_secrets) =
            (holds_any(&path, &self.private), holds_any(&path, &self.secrets));
        if self.private.contains(&path) {
            return Vec::new();
        }
        if !holds_private && !holds_secrets {
            return vec![Grant { path, access: Access::Read }];
        }
        let open = entries(&path).filter(|entry| !is_link(entry) && (!holds_secrets || is_public(entry)));
        let mut grants: Vec<_> = open.flat_map(|entry| self.around(entry.path())).collect();
        if !holds_private {
            grants.push(Grant { path, access: Access::List });
        }
        grants
    }
}

fn without_processes(proc: PathBuf) -> Vec<Grant> {
    let is_process = |entry: &DirEntry| entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit);
    let general = entries(&proc).filter(|entry| !is_process(entry) && !is_link(entry));
    let general = general.map(|entry| Grant { path: entry.path(), access: Access::Read });
    general.chain([Grant { path: proc, access: Access::List }]).collect()
}

/// A link needs no grant, since the kernel judges what it leads to.
fn is_link(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_symlink())
}

/// Lists what lies beneath `folder` and is closed to ordinary users.
fn secrets_in(folder: &Path) -> Vec<PathBuf> {
    let secrets = |entry: DirEntry| match entry.file_type() {
        _ if !is_public(&entry) => vec![entry.path()],
        Ok(kind) if kind.is_dir() => secrets_in(&entry.path()),
        _ => Vec::new(),
    };
    entries(folder).flat_map(secrets).collect()
}

fn is_public(entry: &DirEntry) -> bool {
    entry.metadata().is_ok_and(|it| it.mode() & 0o004 != 0)
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn readable(folders: &SystemFolders, root: &Path) -> Vec<PathBuf> {
        let grants = folders.around(root.into()).into_iter().filter(|it| it.access == Access::Read);
        let mut paths: Vec<_> = grants.map(|it| it.path.strip_prefix(root).unwrap().to_owned()).collect();
        paths.sort();
        paths
    }

    #[test]
    fn a_system_folder_that_holds_the_home_is_granted_around_it() {
        let opt = tempfile::tempdir().unwrap();
        for folder in ["java", "apps/other", "apps/tenax/workspace"] {
            fs::create_dir_all(opt.path().join(folder)).unwrap();
        }
        let folders =
            SystemFolders { private: vec![opt.path().join("apps/tenax")], ..SystemFolders::default() };
        assert_eq!(readable(&folders, opt.path()), ["apps/other", "java"].map(PathBuf::from));
    }

    #[test]
    fn what_ordinary_users_cannot_read_is_left_out_even_if_it_is_new() {
        let etc = tempfile::tempdir().unwrap();
        let set_mode =
            |name, mode| fs::set_permissions(etc.path().join(name), fs::Permissions::from_mode(mode));
        let add = |name, mode| fs::write(etc.path().join(name), "").and_then(|()| set_mode(name, mode));
        fs::create_dir(etc.path().join("ssh")).and_then(|()| set_mode("ssh", 0o755)).unwrap();
        add("ssh/key", 0o600).and(add("ssh/key.pub", 0o644)).unwrap();
        let folders = SystemFolders { secrets: secrets_in(etc.path()), ..SystemFolders::default() };
        add("shadow-", 0o640).and(add("hosts", 0o644)).unwrap();
        assert_eq!(readable(&folders, etc.path()), ["hosts", "ssh/key.pub"].map(PathBuf::from));
    }
}
