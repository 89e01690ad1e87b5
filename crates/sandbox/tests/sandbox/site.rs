use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use tenax_core::ids::{PersonId, SessionId};
use tenax_core::principal::Principal;
use tenax_core::terms::Workspace;
use tenax_sandbox::command::{self, Ending, Outcome, ShellState};
use tenax_sandbox::{Sandbox, SandboxConfig, SandboxError};

/// A folder with a Tenax home in `tenax`, and a file that nothing grants in `outside/note`.
pub struct Site(TempDir);

impl Site {
    pub fn new() -> Self {
        // Not under /tmp, which commands can write, nor in the checkout, which may be under /tmp.
        let site = Self(tempfile::tempdir_in(Path::new("/var/tmp").canonicalize().unwrap()).unwrap());
        site.write("tenax/.env", "KEY=hidden");
        site.write("tenax/config.yaml", "# hidden");
        site.write("tenax/tenax.db", "hidden");
        site.write("outside/note", "hidden");
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn try_sandbox(&self, config: SandboxConfig) -> Result<Sandbox, SandboxError> {
        Sandbox::new(&config, &self.path("tenax"))
    }

    pub fn sandbox_with(&self, config: SandboxConfig) -> Sandbox {
        self.try_sandbox(config).unwrap()
    }

    pub fn sandbox(&self) -> Sandbox {
        self.sandbox_with(SandboxConfig::default())
    }
}

pub fn reading(path: impl Into<PathBuf>) -> SandboxConfig {
    SandboxConfig { read_paths: vec![path.into()], ..SandboxConfig::default() }
}

pub fn writing(path: impl Into<PathBuf>) -> SandboxConfig {
    SandboxConfig { write_paths: vec![path.into()], ..SandboxConfig::default() }
}

pub fn member(name: &str) -> Principal {
    Principal::Member(PersonId::new("chat", name))
}

pub fn of_member(sandbox: &Sandbox, name: &str) -> Sandbox {
    sandbox.for_session(SessionId(1), &member(name), &Workspace::Shared).unwrap()
}

/// Returns a script that runs Python's `code`, which has no single quote.
pub fn python(code: &str) -> String {
    format!("python3 -c 'import os, signal; from socket import *\n{code}'")
}

pub async fn run_within(sandbox: &Sandbox, script: &str, limit: Duration) -> Outcome {
    command::run(sandbox, &ShellState::default(), script, limit).await.unwrap()
}

pub async fn run(sandbox: &Sandbox, script: &str) -> Outcome {
    run_within(sandbox, script, Duration::from_secs(600)).await
}

/// Returns the output of a command that has to succeed.
pub async fn printed(sandbox: &Sandbox, script: &str) -> String {
    let Outcome { ending, output, .. } = run(sandbox, script).await;
    assert_eq!(ending, Ending::SUCCESS, "{script}: {output}");
    output.trim_end().to_owned()
}

/// Asserts that a command fails, and that its output or a hint about it has the words `naming`.
pub async fn assert_fails(sandbox: &Sandbox, script: &str, naming: &str) {
    let outcome = run(sandbox, script).await;
    let text = format!("{} {:?}", outcome.output, sandbox.denial_hints(&outcome));
    assert!(
        outcome.ending != Ending::SUCCESS && text.contains(naming),
        "{script}: expected `{naming}` in {text}"
    );
}

/// Tests that need a process of their own run themselves again, as the daemon.
#[cfg(target_os = "linux")]
pub mod daemon {
    use std::process::Command;
    use std::{env, thread};

    use super::*;

    const SITE: &str = "TENAX_TEST_SITE";

    pub fn command(site: &Site) -> Command {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([thread::current().name().unwrap(), "--exact", "--include-ignored"]);
        command.env(SITE, site.path(""));
        command
    }

    /// Returns the daemon's sandbox in the second run, and `None` in the first.
    pub fn sandbox(config: SandboxConfig) -> Option<Sandbox> {
        let home = PathBuf::from(env::var_os(SITE)?).join("tenax");
        Some(Sandbox::new(&config, &home).unwrap())
    }

    #[track_caller]
    pub fn assert_passes(command: &mut Command) {
        let output = command.output().unwrap();
        let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
}
