//! The server, and the lock on it.

use std::path::Path;

use tenax_store::{Location, OpenError, Store, StoreError};
use tenax_testkit::soon;

use crate::{Database, note, notes};

#[test]
fn a_password_is_never_shown() {
    let parse = |url| Location::parse(url, Path::new("/home"));
    assert_eq!(parse(" PostgreSQL://ada:secret@db/bot ").unwrap().to_string(), "postgres://ada@db:5432/bot");
    for url in ["postgres://ada:sec/ret@db/bot", "mysql://ada:secret@db/bot", "postgres://db?sslmode=secret"]
    {
        let refusal = parse(url).err().unwrap().to_string();
        assert!(refusal.contains("percent-encoded") && !refusal.contains("sec"), "{refusal}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn whoever_has_lost_the_lock_can_write_nothing() {
    let database = Database::postgres().await;
    let old = database.open().await;
    let end_it = database.run("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
    let (new, ()) = tokio::join!(database.open(), end_it);
    assert!(matches!(old.confirm().await, Err(StoreError::Lost(_))));
    assert!(matches!(note(&old, "stale", "1").await, Err(StoreError::Lost(_))));
    note(&new, "fresh", "1").await.unwrap();
    assert_eq!(notes(&new).await, ["fresh"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_crash_of_the_server_is_noticed_and_loses_nothing_even_if_it_is_set_to_be_careless() {
    let database = Database::postgres().await;
    database.run("ALTER ROLE tenax SET synchronous_commit = off").await;
    let (store, server) = (database.open().await, database.server.as_ref().unwrap());
    note(&store, "kept", "1").await.unwrap();
    server.crash();
    assert!(matches!(soon("the loss", store.failed()).await, StoreError::Lost(_)));
    assert!(matches!(database.refusal().await, OpenError::Unreachable { .. }));
    server.resume();
    assert_eq!(notes(&database.open().await).await, ["kept"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn each_schema_is_a_database_of_its_own_and_a_wrong_name_is_refused() {
    let database = Database::postgres().await;
    let server = database.server.as_ref().unwrap();
    let open =
        async |url: String| Store::open_at(&Location::parse(&url, database.home.path()).unwrap()).await;
    let (first, second) = (database.open().await, open(server.another_url().await).await.unwrap());
    note(&first, "mine", "1").await.unwrap();
    assert!(notes(&second).await.is_empty());
    for wrong in ["_typo", "?options[search_path]=nowhere"] {
        assert!(matches!(open(server.url() + wrong).await, Err(OpenError::Refused { .. })), "{wrong}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_server_that_has_become_read_only_is_as_good_as_lost() {
    let database = Database::postgres().await;
    let store = database.open().await;
    database.run("ALTER SYSTEM SET default_transaction_read_only = on").await;
    database.run("SELECT pg_reload_conf()").await;
    soon("the setting to take effect", async { while store.confirm().await.is_ok() {} }).await;
    assert!(database.refusal().await.to_string().contains("read-only"));
}
