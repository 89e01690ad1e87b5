//! Tenax's home folder, and the `config.yaml` and `.env` in it, read into typed settings.
//!
//! Every setting has a default. Each part of Tenax owns the type of its own section, so this crate may
//! depend on `core`, `disk`, `llm`, `tools`, `store`, `adapter` and the platforms. It is the only one that
//! names the platforms, each behind a feature. It must not depend on `gateway` or on anything that does.

pub mod env_file;
mod file;
mod home;
mod installation;
mod log;
mod outline;
mod own_services;
mod platforms;
mod settings;
#[cfg(test)]
mod tests;
mod values;
mod variables;
mod yaml;

pub use file::{FileError, MAX_FILE_BYTES, ParseError, line_end, read_text};
pub use home::{Home, new_token, write_private};
pub use installation::Installation;
pub use log::{LogConfig, LogFormat, LogLevel};
pub use outline::Outline;
pub use platforms::{AdapterResult, PLATFORM_GUIDES, PlatformError, Platforms};
pub use settings::{Agent, Auxiliary, Config, Database, Goals, Http};
pub use variables::Variables;
