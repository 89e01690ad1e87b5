//! OAuth logins: the files that hold them, and the login for a ChatGPT plan. Those for MCP servers are made in
//! `tenax-tools`, which has the MCP library.
//!
//! A refresh token works once. So whoever renews a login holds the lock of its [`LoginFile`] from reading the
//! old token until the new one is on the disk, and uses the new access token only then.
//!
//! It depends only on `tenax-core`, `tenax-disk` and `tenax-net`.

mod chatgpt;
mod error;
mod file;
mod request;
mod revocation;

pub use chatgpt::{CHATGPT_ISSUER, ChatGptAttempt, ChatGptLogin};
pub use error::LoginError;
pub use file::{LoginFile, LoginLock};
pub use revocation::{Revocation, SignedOut};

/// Returns the value of a parameter in the query of `url`.
pub fn parameter(url: &url::Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
