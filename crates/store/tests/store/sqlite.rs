//! Damage to the file.

use std::fs;
use std::path::PathBuf;

use tenax_store::{Location, OpenError, StoreError, ingress};

use crate::{Database, note, notes};

const PAGE: usize = 4096;

async fn used_file(database: &Database) -> PathBuf {
    let store = database.open().await;
    note(&store, "long", &"words ".repeat(50_000)).await.unwrap();
    store.close().await;
    database.home.path().join("tenax.db")
}

#[tokio::test]
async fn a_damaged_file_is_refused_and_left_as_it_is() {
    let harms: [fn(&mut Vec<u8>); 5] = [
        |file| *file = "my notes\n".repeat(100).into(),
        |file| file.clear(),
        |file| file.truncate(file.len() / 2),
        |file| file[PAGE..3 * PAGE].fill(0xAA),
        |file| file.iter_mut().rev().skip(9 * PAGE).take(PAGE).for_each(|byte| *byte = 0),
    ];
    for harm in harms {
        let database = Database::sqlite();
        let path = used_file(&database).await;
        let mut damaged = fs::read(&path).unwrap();
        harm(&mut damaged);
        fs::write(&path, &damaged).unwrap();
        for _ in 0..2 {
            let refusal = database.refusal().await;
            assert!(matches!(refusal, OpenError::Unusable { .. }), "{refusal}");
        }
        assert!(fs::read(&path).unwrap() == damaged);
    }
}

#[tokio::test]
async fn damage_that_is_met_later_ends_all_writing() {
    let database = Database::sqlite();
    let path = used_file(&database).await;
    let store = database.open().await;
    let mut damaged = fs::read(&path).unwrap();
    damaged[PAGE..].fill(0xAA);
    fs::write(&path, &damaged).unwrap();

    assert!(matches!(ingress::cursors(&store, "test").await, Err(StoreError::Damaged(_))));
    assert!(matches!(store.failed().await, StoreError::Damaged(_)));
    assert!(matches!(note(&store, "more", "1").await, Err(StoreError::Damaged(_))));
    store.close().await;
    assert!(matches!(database.refusal().await, OpenError::Unusable { .. }));
}

#[test]
fn another_programs_options_do_not_become_a_files_name() {
    for url in ["sqlite:tenax.db?mode=rwc", "sqlite::memory:"] {
        assert!(matches!(Location::parse(url, "/home".as_ref()), Err(OpenError::BadAddress(_))), "{url}");
    }
}

#[tokio::test]
async fn a_backup_takes_the_place_of_a_damaged_file() {
    let database = Database::sqlite();
    let (path, backup) = (used_file(&database).await, database.home.path().join("backup.db"));
    database.location.snapshot(&backup).await.unwrap();
    fs::write(&path, "rubble").unwrap();
    let kept = database.location.restore(&backup).await.unwrap().unwrap();
    assert_eq!(fs::read_to_string(kept).unwrap(), "rubble");
    assert_eq!(notes(&database.open().await).await, ["long"]);
}

#[tokio::test]
async fn a_log_that_outlived_its_database_is_not_replayed_into_a_backup() {
    let database = Database::sqlite();
    let (path, backup) = (used_file(&database).await, database.home.path().join("backup.db"));
    database.location.snapshot(&backup).await.unwrap();
    let (store, log) = (database.open().await, path.with_extension("db-wal"));
    note(&store, "later", "1").await.unwrap();
    let as_after_a_crash = fs::read(&log).unwrap();
    store.close().await;
    fs::write(&log, as_after_a_crash).unwrap();
    fs::remove_file(&path).unwrap();

    assert_eq!(database.location.restore(&backup).await.unwrap(), None);
    assert_eq!(notes(&database.open().await).await, ["long"]);
}

#[tokio::test]
async fn a_new_or_restored_file_needs_no_journal_that_a_crash_could_leave_behind() {
    let database = Database::sqlite();
    let (journal, backup) =
        (database.home.path().join("tenax.db-journal"), database.home.path().join("backup.db"));
    // To SQLite there is no journal, and it can't make one.
    let forbid_journal = || {
        fs::remove_file(&journal).ok();
        std::os::unix::fs::symlink("missing/journal", &journal).unwrap();
    };
    forbid_journal();
    let path = used_file(&database).await;
    database.location.snapshot(&backup).await.unwrap();
    fs::copy(&backup, &path).unwrap();

    forbid_journal();
    let store = database.open().await;
    note(&store, "more", "1").await.unwrap();
    assert!(path.with_extension("db-wal").exists());
    assert_eq!(notes(&store).await, ["long", "more"]);
}
