//! A unit for systemd.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::process::getuid;

use super::manager::{MARK, Manager, ManagerCommand};
use super::spec::{Scope, ServiceSpec};

const UNIT: &str = "tenax.service";

pub struct Systemd(pub Scope);

impl Systemd {
    fn systemctl(&self, arguments: &[&str]) -> ManagerCommand {
        let scope = (self.0 == Scope::User).then_some("--user");
        ManagerCommand::new("systemctl", scope.into_iter().chain(arguments.iter().copied()))
    }
}

impl Manager for Systemd {
    fn file(&self) -> Result<PathBuf> {
        if self.0 == Scope::System {
            return Ok(Path::new("/etc/systemd/system").join(UNIT));
        }
        let named = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let settings = named.or_else(|| Some(env::home_dir()?.join(".config")));
        Ok(settings.context("this user has no home folder; set HOME")?.join("systemd/user").join(UNIT))
    }

    fn text(&self, ServiceSpec { program, variables, .. }: &ServiceSpec) -> Result<String> {
        ensure!(
            !program.contains(['"', '\'', '\\']),
            "systemd runs no program whose path has a quote or a backslash; move {program}, as to /usr/local/bin"
        );
        let program = quoted(program);
        let variables: String = variables.iter().map(|(name, value)| self.variable(name, value)).collect();
        // A user's own manager knows nothing of the network. Tenax keeps trying until it is there.
        let (network, user, target) = match self.0 {
            Scope::User => ("", String::new(), "default.target"),
            Scope::System => (
                "After=network-online.target\nWants=network-online.target\n",
                format!("User={}\n", getuid().as_raw()),
                "multi-user.target",
            ),
        };
        Ok(format!(
            "# {MARK}
# Keep changes of your own apart, with `systemctl edit`.
[Unit]
Description=Tenax
{network}
[Service]
Type=exec
ExecStart={program} serve
ExecReload=/bin/sh -c 'kill -s HUP $MAINPID'
{user}{variables}Restart=on-failure
RestartSec=5
# Tenax gets the signal first, so that it does not record its commands' deaths as their results.
KillMode=mixed
# One greedy command must not take the daemon with it.
OOMPolicy=continue

[Install]
WantedBy={target}
"
        ))
    }

    fn variable(&self, name: &str, value: &str) -> String {
        format!("Environment={}\n", quoted(&format!("{name}={value}")))
    }

    fn probe(&self) -> ManagerCommand {
        self.systemctl(&["show", "--property=Version"])
    }

    fn start(&self, _file: &Path) -> Vec<ManagerCommand> {
        [&["daemon-reload"][..], &["enable", UNIT], &["restart", UNIT]].map(|it| self.systemctl(it)).into()
    }

    fn stop(&self) -> Vec<ManagerCommand> {
        vec![self.systemctl(&["disable", "--now", UNIT])]
    }

    fn advice(&self, _plan: &ServiceSpec) -> String {
        match self.0 {
            Scope::User => {
                "Its log: journalctl --user -u tenax\n\
                 To keep it running when you are logged out, and start it at boot: loginctl enable-linger"
            }
            Scope::System => {
                "Its log: journalctl -u tenax\n\
                 It runs as you, and so do the agent's commands. deploy/tenax.service in Tenax's source gives it \
                 an account of its own."
            }
        }
        .to_owned()
    }
}

/// Quotes a text as one word in which systemd sees no specifier. It expands no `$` in the places where this
/// is used.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}
