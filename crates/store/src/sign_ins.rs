//! The browsers that are signed in to the dashboard.

use futures::FutureExt;
use jiff::Timestamp;

use crate::query::{execute, fetch, to_time};
use crate::{Result, Store};

macro_rules! select_sign_ins {
    ($condition:literal) => {
        concat!(
            "SELECT id, browser, created_at, expires_at FROM sign_ins WHERE expires_at > $1 AND ",
            $condition,
            " ORDER BY created_at DESC, id"
        )
    };
}

/// One browser's sign-in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignIn {
    /// The name by which the owner ends it. It is no secret.
    pub id: String,
    /// A description of the browser, such as "Firefox on Linux".
    pub browser: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

/// The stored sign-ins. Each is kept with a `digest` of its browser's secret, and with its `issuer`,
/// a fingerprint of the HTTP token under which it was made.
#[derive(Clone, Copy)]
pub struct SignIns<'a>(&'a Store);

impl<'a> SignIns<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self(store)
    }

    /// Stores a sign-in, and deletes those that have expired.
    pub async fn add(self, sign_in: SignIn, issuer: String, digest: String) -> Result<()> {
        let added = self.0.write(move |tx| {
            async move {
                execute!(tx, "DELETE FROM sign_ins WHERE expires_at <= $1", sign_in.created_at);
                execute!(
                    tx,
                    "INSERT INTO sign_ins (id, issuer, digest, browser, created_at, expires_at)
                     VALUES ($1, $2, $3, $4, $5, $6)",
                    sign_in.id.as_str(),
                    issuer.as_str(),
                    digest.as_str(),
                    sign_in.browser.as_str(),
                    sign_in.created_at,
                    sign_in.expires_at,
                );
                Ok(())
            }
            .boxed()
        });
        added.await
    }

    /// Finds the sign-in with this digest, unless it has expired.
    pub async fn find(self, digest: &str, now: Timestamp) -> Result<Option<SignIn>> {
        Ok(decode(fetch!(self.0, select_sign_ins!("digest = $2"), now, digest))?.pop())
    }

    /// Lists an issuer's sign-ins that have not expired, newest first.
    pub async fn list(self, issuer: &str, now: Timestamp) -> Result<Vec<SignIn>> {
        decode(fetch!(self.0, select_sign_ins!("issuer = $2"), now, issuer))
    }

    /// Deletes a sign-in, and returns whether there was one.
    pub async fn remove(self, id: String) -> Result<bool> {
        let removed = self.0.write(move |tx| {
            async move { Ok(execute!(tx, "DELETE FROM sign_ins WHERE id = $1", id.as_str()) > 0) }.boxed()
        });
        removed.await
    }

    /// Deletes every sign-in.
    pub async fn remove_all(self) -> Result<()> {
        let removed = self.0.write(|tx| {
            async move {
                execute!(tx, "DELETE FROM sign_ins");
                Ok(())
            }
            .boxed()
        });
        removed.await
    }

    /// Deletes the sign-ins of every issuer but this one.
    pub async fn retain_issuer(self, issuer: String) -> Result<()> {
        let removed = self.0.write(move |tx| {
            async move {
                execute!(tx, "DELETE FROM sign_ins WHERE issuer <> $1", issuer.as_str());
                Ok(())
            }
            .boxed()
        });
        removed.await
    }
}

fn decode(rows: Vec<(String, String, i64, i64)>) -> Result<Vec<SignIn>> {
    let sign_in = |(id, browser, created_at, expires_at)| {
        Ok(SignIn { id, browser, created_at: to_time(created_at)?, expires_at: to_time(expires_at)? })
    };
    rows.into_iter().map(sign_in).collect()
}
