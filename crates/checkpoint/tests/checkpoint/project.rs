//! A temporary folder with a store beside it.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tenax_checkpoint::{
    Checkpoints, Left, Limits, Plan, Protected, Reason, Restored, Scope, SnapshotId, Span,
};

pub struct Project {
    pub temp: TempDir,
    pub folder: PathBuf,
    pub checkpoints: Checkpoints,
    pub scope: Scope,
}

/// Each path's type and permission bits, with its bytes or its target.
pub type Contents = BTreeMap<PathBuf, (u32, Vec<u8>)>;

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with_limits(Limits::default(), files)
    }

    /// A project in which a file of more than 10 bytes is too large to store.
    pub fn with_small_cap(files: &[(&str, &str)]) -> Self {
        Self::with_limits(Limits { file_size: 10, ..Limits::default() }, files)
    }

    pub fn with_limits(limits: Limits, files: &[(&str, &str)]) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let folder = temp.path().canonicalize().unwrap().join("project");
        fs::create_dir(&folder).unwrap();
        let checkpoints = Checkpoints::new(temp.path().join("store"), limits);
        let project = Self { temp, folder, checkpoints, scope: Scope::default() };
        project.write_all(files);
        project
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    pub fn write_all(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, text)| self.write(path, text));
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).or_else(|_| fs::remove_dir_all(self.path(path))).unwrap();
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        symlink(target, self.path(path)).unwrap();
    }

    pub fn fifo(&self, path: &str) {
        assert!(Command::new("mkfifo").arg(self.path(path)).status().unwrap().success());
    }

    pub fn chmod(&self, path: &str, mode: u32) {
        fs::set_permissions(self.path(path), Permissions::from_mode(mode)).unwrap();
    }

    /// Writes a version 2 index that tracks these paths.
    pub fn track(&self, paths: &[&str]) {
        let mut index = [*b"DIRC", 2_u32.to_be_bytes(), (paths.len() as u32).to_be_bytes()].concat();
        for path in paths {
            let entry = [&[0; 60][..], &(path.len() as u16).to_be_bytes(), path.as_bytes()].concat();
            index.extend(entry.iter().chain(&vec![0; 8 - entry.len() % 8]));
        }
        self.write(".git/index", index);
    }

    pub fn record(&self) -> SnapshotId {
        self.checkpoints.record(&self.folder, &self.scope).unwrap()
    }

    /// Makes later records use the rules as they are now.
    pub fn freeze(&mut self) {
        self.scope.rules_from = Some(self.record());
    }

    pub fn span(&self, call: impl FnOnce(&Self)) -> Span {
        let before = self.record();
        call(self);
        Span { folder: self.folder.clone(), before, after: self.record(), shared: false }
    }

    /// Lists the changes as `+added`, `-removed` and `~changed`, with `!` after an ignored one.
    pub fn changes(&self, spans: &[Span]) -> Vec<String> {
        let changes = self.checkpoints.changes(&self.folder, spans).unwrap().into_iter().map(|change| {
            let sign = match (&change.before, &change.after) {
                (None, _) => '+',
                (_, None) => '-',
                _ => '~',
            };
            format!("{sign}{}{}", change.path.display(), if change.is_ignored() { "!" } else { "" })
        });
        changes.collect()
    }

    pub fn changes_by(&self, call: impl FnOnce(&Self)) -> Vec<String> {
        self.changes(&[self.span(call)])
    }

    /// Plans a rollback, and passes the plan through JSON as a caller that stores it does.
    pub fn plan(&self, spans: &[Span], paths: &[&str]) -> Plan {
        let paths: Vec<_> = paths.iter().map(PathBuf::from).collect();
        let plan = self.checkpoints.plan_rollback(&self.folder, spans, self.record(), &paths).unwrap();
        serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap()
    }

    pub fn restore(&self, plan: &Plan) -> Restored {
        self.checkpoints.restore(&self.folder, plan).unwrap()
    }

    /// Rolls back, and gives all that was left alone or failed.
    pub fn roll_back(&self, spans: &[Span], paths: &[&str]) -> Vec<Left> {
        let plan = self.plan(spans, paths);
        [plan.left(), self.restore(&plan).failed].concat()
    }

    pub fn contents(&self) -> Contents {
        let (mut contents, mut pending) = (Contents::new(), vec![self.folder.clone()]);
        while let Some(path) = pending.pop() {
            let metadata = path.symlink_metadata().unwrap();
            let bytes = if metadata.is_dir() {
                pending.extend(fs::read_dir(&path).unwrap().map(|it| it.unwrap().path()));
                Vec::new()
            } else if metadata.is_symlink() {
                fs::read_link(&path).unwrap().into_os_string().into_encoded_bytes()
            } else {
                fs::read(&path).unwrap()
            };
            contents.insert(
                path.strip_prefix(&self.folder).unwrap().into(),
                (metadata.permissions().mode(), bytes),
            );
        }
        contents
    }
}

impl Drop for Project {
    /// Read-only folders would otherwise outlive the test.
    fn drop(&mut self) {
        Command::new("chmod").args(["-R", "u+rwX"]).arg(self.temp.path()).output().ok();
    }
}

pub fn protect(globs: &[&str]) -> Protected {
    Protected::new(&globs.iter().map(|glob| glob.to_string()).collect::<Vec<_>>()).unwrap()
}

pub fn left(path: &str, reason: Reason) -> Left {
    Left { path: path.into(), reason }
}

/// The expected value of an empty list of changes.
pub const NOTHING: [&str; 0] = [];
