//! The errors of setting up a sandbox.

use std::io;
use std::path::PathBuf;

/// A reason why a sandbox can't be set up as asked. `setting` names where the path came from.
#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error(
        "{setting}: {path} would give commands Tenax's own config, keys or database (in {home}); \
         choose a folder that doesn't hold them"
    )]
    HoldsHome { setting: &'static str, path: PathBuf, home: PathBuf },

    #[error("{setting}: can't use {path}: {cause}; create it, fix its permissions or choose another")]
    Unusable { setting: &'static str, path: PathBuf, cause: io::Error },

    #[error(
        "tools.network is off, but this system can't enforce that (it takes Linux with Landlock); \
         remove the setting or upgrade"
    )]
    NetworkUnenforceable,
}
