//! What a command may reach, and running one. It depends only on `tenax-core`.
//!
//! A [`Sandbox`] works out which paths and variables a command gets, and has the kernel enforce
//! that. [`command`] runs a shell command inside it, and keeps its [`Output`] and its shell's state.
//! The [`Supervisor`] sees to it that no process outlives its owner. Beside the commands, a guard judges
//! their connections, and a watchdog ends one that takes too much. `docs/sandbox.md` is the manual.

mod account;
mod addresses;
mod awake;
pub mod command;
mod config;
mod confine;
mod diagnostics;
mod environment;
mod error;
mod folder;
mod grants;
#[cfg_attr(not(target_os = "linux"), path = "guard/other.rs")]
mod guard;
mod hints;
#[cfg_attr(target_os = "linux", path = "kernel/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "kernel/other.rs")]
mod kernel;
pub mod open_files;
mod output;
mod paths;
mod policy;
mod private_home;
mod processes;
mod refusal;
mod removal;
mod review;
mod sandbox;
mod service;
mod session_dir;
mod supervisor;
mod system_folders;
mod toolchains;
mod trial;
mod watchdog;

pub use crate::account::GUEST_FOLDERS;
pub use crate::awake::timeout_while_awake;
pub use crate::config::{Allowance, Credential, Network, SandboxConfig};
pub use crate::confine::Purpose;
pub use crate::error::SandboxError;
pub use crate::folder::FolderError;
pub use crate::kernel::seal_process;
pub use crate::output::{Capture, Output};
pub use crate::refusal::Refusal;
pub use crate::sandbox::Sandbox;
pub use crate::service::{BadService, Service};
pub use crate::session_dir::SessionDir;
pub use crate::supervisor::{ProcessTree, Supervisor};
pub use crate::watchdog::Excess;
