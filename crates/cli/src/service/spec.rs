//! The program and environment of the service, which are the same for every manager.

use std::env;
use std::ffi::OsStr;

use anyhow::{Context, Result};
use tenax_config::Home;

/// The variables that are copied into the service, which starts with almost no environment. They say where
/// the agent's toolchains are, and hold no secret.
pub const INHERITED_VARIABLES: [&str; 9] =
    ["PATH", "HOME", "LANG", "CARGO_HOME", "GOROOT", "JAVA_HOME", "NVM_DIR", "PYENV_ROOT", "RUSTUP_HOME"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    User,
    System,
}

/// The program and the environment that a service runs with. None of its text has a control character.
pub struct ServiceSpec {
    pub program: String,
    pub home: String,
    /// The service's environment, including `TENAX_HOME`.
    pub variables: Vec<(&'static str, String)>,
}

impl ServiceSpec {
    pub fn of(home: &Home) -> Result<Self> {
        let program = env::current_exe().context("the path of this program can't be found")?;
        let (program, home) =
            (plain("the path of this program", program)?, plain("TENAX_HOME", home.root())?);
        let mut variables = vec![("TENAX_HOME", home.clone())];
        for name in INHERITED_VARIABLES {
            if let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) {
                variables.push((name, plain(name, value)?));
            }
        }
        Ok(Self { program, home, variables })
    }
}

fn plain(what: &str, value: impl AsRef<OsStr>) -> Result<String> {
    let text = value.as_ref().to_str().filter(|text| !text.contains(char::is_control)).map(str::to_owned);
    text.with_context(|| {
        format!(
            "{what} has a control character or is not UTF-8, which a service's file can't hold; change it"
        )
    })
}
