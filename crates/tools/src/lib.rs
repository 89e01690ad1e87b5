//! The agent's shell, file, web and MCP tools. It depends only on `tenax-core`, `tenax-disk`,
//! `tenax-documents`, `tenax-login`, `tenax-net` and `tenax-sandbox`.
//!
//! `shell`, `process`, `files`, `web` and `mcp` hold the tools, each of which implements
//! [`Tool`](tenax_core::tool::Tool). A new tool is one file, and one line in [`Tools::builtin`].

mod approval;
mod background;
mod check;
mod config;
mod context;
mod destructive;
pub mod document_reader;
mod error;
mod files;
mod front_matter;
mod gate;
mod mcp;
mod probe;
mod process;
mod process_record;
mod prompt_file;
mod regular_file;
mod review;
mod shell;
mod skill_proposal;
mod skills;
mod surroundings;
mod text_file;
mod tools;
mod web;

pub use tenax_sandbox::{Credential, FolderError, GUEST_FOLDERS, Network, SandboxError, Service};

pub use crate::config::{Approvals, GuestsConfig, ToolsConfig, WebConfig};
pub use crate::error::ToolsError;
pub use crate::files::READ_FILE;
pub use crate::mcp::{McpAttempt, McpConfig, McpLogin};
pub use crate::probe::SandboxProbe;
pub use crate::process_record::ProcessRecord;
pub use crate::review::ReviewTools;
pub use crate::shell::NAME as SHELL;
pub use crate::skill_proposal::{SkillDraft, SkillProposal};
pub use crate::skills::files as skill_files;
pub use crate::tools::Tools;
