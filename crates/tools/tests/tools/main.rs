//! The tools, driven through `Toolbox` with real processes and files.

#![allow(clippy::unwrap_used)]

mod background;
mod calls;
mod config;
mod files;
mod mcp;
#[cfg(target_os = "linux")]
mod sandbox;
mod search;
mod shell;
mod shell_state;
mod site;
mod surroundings;
mod web;
