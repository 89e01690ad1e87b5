//! What a command may reach, and running one. It depends only on `tenax-core`.
//!
//! A [`Sandbox`] works out which paths and variables a command gets, and has the kernel enforce
//! that. [`command`] runs a shell command inside it, and keeps its [`Output`] and its shell's state.

pub mod command;
mod config;
mod diagnostics;
mod environment;
mod error;
mod grants;
#[cfg_attr(target_os = "linux", path = "kernel/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "kernel/other.rs")]
mod kernel;
mod output;
mod paths;
mod private_home;
mod sandbox;
mod session_dir;
mod toolchains;

pub use crate::config::{Credential, Network, SandboxConfig};
pub use crate::error::SandboxError;
pub use crate::output::{Capture, Output};
pub use crate::sandbox::{Purpose, Sandbox};
pub use crate::session_dir::SessionDir;
