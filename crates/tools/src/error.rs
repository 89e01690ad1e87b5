//! The errors of setting up the tools.

use tenax_sandbox::{FolderError, SandboxError};

/// A reason why the tools can't be set up as the config asks.
#[derive(Debug, thiserror::Error)]
pub enum ToolsError {
    #[error(transparent)]
    Sandbox(#[from] SandboxError),

    #[error(transparent)]
    Folder(#[from] FolderError),

    /// A setting of the web tools or of an MCP server can't work. The text names it, and the cure.
    #[error("{0}")]
    Setting(String),
}
