//! A property list for launchd.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::process::getuid;

use super::manager::{MARK, Manager, ManagerCommand};
use super::spec::{Scope, ServiceSpec};

const LABEL: &str = "local.tenax";

pub struct Launchd(pub Scope);

impl Launchd {
    fn domain(&self) -> String {
        match self.0 {
            Scope::User => format!("gui/{}", getuid().as_raw()),
            Scope::System => "system".to_owned(),
        }
    }

    fn on_service(&self, verb: &str) -> ManagerCommand {
        ManagerCommand::new("launchctl", [verb, &format!("{}/{LABEL}", self.domain())])
    }
}

impl Manager for Launchd {
    fn file(&self) -> Result<PathBuf> {
        let folder = match self.0 {
            Scope::User => std::env::home_dir()
                .context("this user has no home folder; set HOME")?
                .join("Library/LaunchAgents"),
            Scope::System => "/Library/LaunchDaemons".into(),
        };
        Ok(folder.join(format!("{LABEL}.plist")))
    }

    fn text(&self, spec: &ServiceSpec) -> Result<String> {
        ensure!(
            self.0 == Scope::User || getuid().is_root(),
            "a system service of launchd would run as root; leave out --system"
        );
        let (program, log) = (escaped(&spec.program), escaped(&log_file(spec)));
        let variables: String =
            spec.variables.iter().map(|(name, value)| self.variable(name, value)).collect();
        Ok(format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array><string>{program}</string><string>serve</string></array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>StandardErrorPath</key><string>{log}</string>
</dict>
</plist>
"#
        ))
    }

    fn variable(&self, name: &str, value: &str) -> String {
        format!("    <key>{name}</key><string>{}</string>\n", escaped(value))
    }

    fn probe(&self) -> ManagerCommand {
        ManagerCommand::new("launchctl", ["print", &self.domain()])
    }

    fn start(&self, file: &Path) -> Vec<ManagerCommand> {
        let load = ManagerCommand::new("launchctl", ["bootstrap", &self.domain(), &file.to_string_lossy()]);
        self.stop().into_iter().chain([self.on_service("enable"), load]).collect()
    }

    /// Returns the calls that stop the service. launchctl reports a failure if the service is not loaded.
    fn stop(&self) -> Vec<ManagerCommand> {
        vec![self.on_service("bootout").may_fail()]
    }

    fn advice(&self, spec: &ServiceSpec) -> String {
        let when = if self.0 == Scope::User { "while you are logged in" } else { "from boot, as root" };
        format!("Its log: {}\nIt runs {when}.", log_file(spec))
    }
}

fn log_file(spec: &ServiceSpec) -> String {
    format!("{}/tenax.log", spec.home)
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
