//! The agent's tools and their sandbox. It depends only on `tenax-core` and `tenax-net`.
//!
//! `shell`, `process`, `files`, `web` and `mcp` hold the tools, each of which implements
//! [`Tool`](tenax_core::tool::Tool). A new tool is one file, and one line in [`Tools::builtin`].

mod approval;
mod background;
mod check;
mod command;
mod config;
mod context;
mod destructive;
mod error;
mod files;
mod mcp;
mod probe;
mod process;
mod sandbox;
mod session_dir;
mod shell;
mod skills;
mod surroundings;
mod tools;
mod web;

pub use crate::config::{Approvals, Credential, Network, ToolsConfig, WebConfig};
pub use crate::error::ToolsError;
pub use crate::files::READ_FILE;
pub use crate::mcp::McpConfig;
pub use crate::probe::SandboxProbe;
pub use crate::shell::NAME as SHELL;
pub use crate::tools::Tools;
