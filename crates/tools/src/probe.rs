//! A sandbox to try out, beside the one that a daemon may be using.

use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;
use tenax_sandbox::command::{self, Ending, ShellState};
use tenax_sandbox::{Sandbox, SandboxError};

use crate::config::ToolsConfig;
use crate::error::ToolsError;

/// A sandbox for `tenax doctor` to try. It is like the agent's, but has a `HOME` of its own, because
/// a sandbox's first command rewrites the files there.
pub struct SandboxProbe {
    sandbox: Sandbox,
    _private_home: TempDir,
}

impl SandboxProbe {
    /// Builds the sandbox that `config` describes. `home` is Tenax's home.
    pub fn new(config: &ToolsConfig, home: &Path) -> Result<Self, ToolsError> {
        let private_home = TempDir::with_prefix_in("trial-", home)
            .map_err(|cause| SandboxError::Unusable { setting: "TENAX_HOME", path: home.into(), cause })?;
        let sandbox = Sandbox::with_private_home(&config.sandbox(), home, private_home.path())?;
        Ok(Self { sandbox, _private_home: private_home })
    }

    /// Runs a script, and returns what it printed. After a failure it also says how the script ended.
    pub async fn run(&self, script: &str, limit: Duration) -> Result<String, String> {
        let outcome = command::run(&self.sandbox, &ShellState::default(), script, limit).await;
        let outcome = outcome.map_err(|cause| format!("it could not be started: {cause}"))?;
        match (outcome.ending, outcome.output.trim()) {
            (Ending::SUCCESS, output) => Ok(output.to_owned()),
            (ending, "") => Err(ending.to_string()),
            (ending, output) => Err(format!("{ending}: {output}")),
        }
    }

    /// Returns whether a command can open the file or folder.
    pub async fn can_read(&self, path: &Path, limit: Duration) -> Result<bool, String> {
        let path =
            path.to_str().and_then(|path| shlex::try_quote(path).ok()).ok_or("its path is not UTF-8")?;
        let script = format!("if (: <{path}) 2>/dev/null; then echo open; fi");
        Ok(self.run(&script, limit).await?.ends_with("open"))
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }
}
