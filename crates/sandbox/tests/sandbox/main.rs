//! The sandbox, with real commands and the real kernel.

#![allow(clippy::unwrap_used)]

#[cfg(target_os = "linux")]
mod background;
#[cfg(target_os = "linux")]
mod confinement;
#[cfg(target_os = "linux")]
mod folders;
#[cfg(target_os = "linux")]
mod local_services;
#[cfg(target_os = "linux")]
mod other_hosts;
mod paths;
#[cfg(target_os = "linux")]
mod people;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod real_work;
#[cfg(target_os = "linux")]
mod resources;
mod site;
#[cfg(target_os = "linux")]
mod user_home;
