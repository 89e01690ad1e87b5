//! The trait for service managers, and the running of their commands.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, bail};
use tenax_core::text::headline;

use super::spec::ServiceSpec;

/// The comment by which Tenax recognises a service file as its own.
pub const MARK: &str = "Written by `tenax service install`, which replaces it when it is run again.";
/// The time limit for a call to the service manager. systemd waits 90 seconds for a service to stop.
const CALL_TIMEOUT: Duration = Duration::from_secs(120);

/// A service manager: systemd or launchd.
pub trait Manager {
    fn file(&self) -> Result<PathBuf>;
    fn text(&self, spec: &ServiceSpec) -> Result<String>;
    /// Formats a variable as it appears in the service file.
    fn variable(&self, name: &str, value: &str) -> String;
    /// Returns a call that succeeds only if the manager can be reached.
    fn probe(&self) -> ManagerCommand;
    /// Returns the calls that start the service, or restart it if it runs.
    fn start(&self, file: &Path) -> Vec<ManagerCommand>;
    fn stop(&self) -> Vec<ManagerCommand>;
    fn advice(&self, spec: &ServiceSpec) -> String;
}

/// A run of `systemctl` or `launchctl`.
pub struct ManagerCommand {
    program: &'static str,
    arguments: Vec<String>,
    may_fail: bool,
}

impl ManagerCommand {
    pub fn new<'a>(program: &'static str, arguments: impl IntoIterator<Item = &'a str>) -> Self {
        Self { program, arguments: arguments.into_iter().map(str::to_owned).collect(), may_fail: false }
    }

    pub fn may_fail(self) -> Self {
        Self { may_fail: true, ..self }
    }

    pub async fn run(self) -> Result<()> {
        let line = format!("`{} {}`", self.program, self.arguments.join(" "));
        let mut command = tokio::process::Command::new(self.program);
        let output = command.args(&self.arguments).stdin(Stdio::null()).kill_on_drop(true).output();
        match tokio::time::timeout(CALL_TIMEOUT, output).await {
            Ok(Ok(output)) if output.status.success() || self.may_fail => Ok(()),
            Ok(Ok(output)) => {
                bail!("{line} failed ({})", headline(&String::from_utf8_lossy(&output.stderr), 500))
            }
            Ok(Err(cause)) => bail!("{line} can't be run ({cause})"),
            Err(_) => bail!("{line} did not end"),
        }
    }
}
