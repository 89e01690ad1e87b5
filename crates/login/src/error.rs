//! The ways in which a login fails. No text holds a token.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    /// Nobody has signed in, or the service has ended the login.
    #[error("there is no login, or it has ended")]
    SignedOut,
    /// The service did not answer, or is out of order. The login may work again later.
    #[error("{0}")]
    Unreachable(String),
    /// The service refused, with an OAuth error code.
    #[error("the service refused with `{0}`")]
    Refused(String),
    /// The service's answer, or what was asked of it, is of no use.
    #[error("{0}")]
    Unusable(String),
    #[error("{} can't be used ({cause})", path.display())]
    File { path: PathBuf, cause: String },
}

impl From<reqwest::Error> for LoginError {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(format!("the sign-in service can't be reached: {}", tenax_net::root_cause(error)))
    }
}
