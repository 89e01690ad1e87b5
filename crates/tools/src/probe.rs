//! A sandbox to try out, beside the one that a daemon may be using.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use crate::command::{self, Ending, ShellState};
use crate::sandbox::Sandbox;
use crate::{ToolsConfig, ToolsError};

/// Like the agent's sandbox, but with a `HOME` of its own, because a first command furnishes that anew.
pub struct SandboxProbe {
    sandbox: Arc<Sandbox>,
    _private_home: TempDir,
}

impl SandboxProbe {
    /// `home` is Tenax's home.
    pub fn new(config: &ToolsConfig, home: &Path) -> Result<Self, ToolsError> {
        let private_home = TempDir::with_prefix_in("trial-", home).map_err(|cause| ToolsError::Unusable {
            setting: "TENAX_HOME",
            path: home.into(),
            cause,
        })?;
        let sandbox = Arc::new(Sandbox::with_private_home(config, home, private_home.path())?);
        Ok(Self { sandbox, _private_home: private_home })
    }

    /// What the script printed, and after a failure how it ended too.
    pub async fn run(&self, script: &str, limit: Duration) -> Result<String, String> {
        let outcome = command::run(&self.sandbox, &ShellState::default(), script, limit).await;
        let outcome = outcome.map_err(|cause| format!("it could not be started: {cause}"))?;
        match (outcome.ending, outcome.output.trim()) {
            (Ending::SUCCESS, output) => Ok(output.to_owned()),
            (ending, "") => Err(ending.to_string()),
            (ending, output) => Err(format!("{ending}: {output}")),
        }
    }

    /// Whether a command can open the file or folder.
    pub async fn can_read(&self, path: &Path, limit: Duration) -> Result<bool, String> {
        let path =
            path.to_str().and_then(|path| shlex::try_quote(path).ok()).ok_or("its path is not UTF-8")?;
        let script = format!("if (: <{path}) 2>/dev/null; then echo open; fi");
        Ok(self.run(&script, limit).await?.ends_with("open"))
    }

    /// Whether commands are meant to find Tenax's home shut. If not, one of the warnings says why.
    pub fn guards_home(&self) -> bool {
        self.sandbox.guards_home()
    }

    pub fn summary(&self) -> String {
        self.sandbox.summary()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.sandbox.warnings()
    }
}
