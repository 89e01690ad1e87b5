//! The sandbox, with real commands and the real kernel.

#![allow(clippy::unwrap_used)]

#[cfg(target_os = "linux")]
mod confinement;
#[cfg(target_os = "linux")]
mod folders;
mod paths;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod real_work;
mod site;
#[cfg(target_os = "linux")]
mod user_home;
