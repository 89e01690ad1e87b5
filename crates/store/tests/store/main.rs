//! One suite for both databases, and what is particular to each. The queries themselves are covered
//! by the gateway's and the API's tests, which CI runs on both too.

#![cfg(test)]

mod copying;
mod listing;
mod postgres;
mod pruning;
mod read_only;
mod search;
mod spending;
mod sqlite;
mod writing;

use futures::FutureExt;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tempfile::TempDir;
use tenax_store::{Location, OpenError, Store, ingress};
use tenax_testkit::Postgres;

/// Makes a test for each database out of each `async fn(Database)`.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod on_sqlite {$(
            #[tokio::test]
            async fn $test() {
                super::$test(crate::Database::sqlite()).await;
            }
        )*}

        mod on_postgres {$(
            #[tokio::test]
            #[ignore = "needs PostgreSQL"]
            async fn $test() {
                super::$test(crate::Database::postgres().await).await;
            }
        )*}
    };
}
use on_both;

struct Database {
    location: Location,
    server: Option<Postgres>,
    home: TempDir,
}

impl Database {
    fn sqlite() -> Self {
        Self::on(None)
    }

    async fn postgres() -> Self {
        Self::on(Some(Postgres::start().await))
    }

    fn on(server: Option<Postgres>) -> Self {
        let home = tempfile::tempdir().unwrap();
        let url = server.as_ref().map_or("sqlite:tenax.db".to_owned(), Postgres::url);
        Self { location: Location::parse(&url, home.path()).unwrap(), server, home }
    }

    async fn open(&self) -> Store {
        Store::take_over(&self.location).await.unwrap()
    }

    async fn refusal(&self) -> OpenError {
        Store::take_over(&self.location).await.err().expect("it was opened")
    }

    /// Behind the store's back.
    async fn run(&self, sql: &str) {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        match &self.server {
            Some(server) => {
                _ = sql.execute(&mut PgConnection::connect(&server.url()).await.unwrap()).await.unwrap()
            }
            None => {
                let mut file =
                    SqliteConnection::connect(&format!("{}?mode=rwc", self.location)).await.unwrap();
                sql.execute(&mut file).await.unwrap();
                file.close().await.unwrap();
            }
        }
    }
}

async fn note(store: &Store, name: &'static str, value: &str) -> tenax_store::Result<()> {
    let value = value.to_owned();
    store.write(move |tx| async move { ingress::set_cursor(tx, "test", name, &value).await }.boxed()).await
}

async fn notes(store: &Store) -> Vec<String> {
    let mut names: Vec<_> = ingress::cursors(store, "test").await.unwrap().into_keys().collect();
    names.sort();
    names
}
