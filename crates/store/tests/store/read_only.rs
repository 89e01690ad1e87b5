use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use sqlx::migrate::Migrator;
use sqlx::{Connection, PgConnection, SqliteConnection};
use tenax_store::{OpenError, Store};

use crate::{Database, note, notes};

crate::on_both!(
    a_missing_database_reads_as_empty_and_is_not_created,
    a_current_database_is_read_and_takes_no_write,
    an_older_database_is_read_and_copied_but_not_migrated,
);

/// Returns what is in the database's folder.
fn files(database: &Database) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(database.home.path()).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

/// Reads the notes through a read-only store, and checks that no file changed.
async fn read_notes(database: &Database) -> Vec<String> {
    let before = files(database);
    let store = Store::open_read_only(&database.location).await.unwrap();
    assert!(note(&store, "refused", "1").await.is_err());
    let read = notes(&store).await;
    store.close().await;
    assert!(files(database) == before, "{:?}", files(database).keys());
    read
}

async fn a_missing_database_reads_as_empty_and_is_not_created(database: Database) {
    assert!(read_notes(&database).await.is_empty());
    assert!(matches!(database.location.verify().await, Err(OpenError::Missing(_))));
}

async fn a_current_database_is_read_and_takes_no_write(database: Database) {
    let store = database.open().await;
    note(&store, "kept", "1").await.unwrap();
    store.close().await;
    assert_eq!(read_notes(&database).await, ["kept"]);
}

async fn an_older_database_is_read_and_copied_but_not_migrated(database: Database) {
    let first_of = |all: Migrator| Migrator::with_migrations(all.iter().take(1).cloned().collect());
    match &database.server {
        Some(server) => {
            let mut connection = PgConnection::connect(&server.url()).await.unwrap();
            first_of(sqlx::migrate!("../../migrations/postgres")).run(&mut connection).await.unwrap();
        }
        None => {
            let mut file =
                SqliteConnection::connect(&format!("{}?mode=rwc", database.location)).await.unwrap();
            first_of(sqlx::migrate!("../../migrations/sqlite")).run(&mut file).await.unwrap();
            file.close().await.unwrap();
        }
    }
    database.run("INSERT INTO cursors VALUES ('test', 'old', '1')").await;
    assert_eq!(read_notes(&database).await, ["old"]);
    let copy = Database::sqlite();
    database.location.copy_to(&copy.location).await.unwrap();
    assert_eq!(notes(&copy.open().await).await, ["old"]);

    let backups = database.home.path().join("backups");
    assert!(!backups.exists());
    assert_eq!(notes(&database.open().await).await, ["old"]);
    assert!(backups.exists(), "it had been migrated before");
}

#[tokio::test]
async fn what_a_crash_left_in_the_log_is_read_and_a_file_in_use_is_refused() {
    let (running, crashed) = (Database::sqlite(), Database::sqlite());
    let store = running.open().await;
    note(&store, "logged", "1").await.unwrap();
    assert!(matches!(Store::open_read_only(&running.location).await, Err(OpenError::InUse(_))));
    for name in ["tenax.db", "tenax.db-wal"] {
        fs::copy(running.home.path().join(name), crashed.home.path().join(name)).unwrap();
    }
    assert_eq!(read_notes(&crashed).await, ["logged"]);
}
