//! The commands that only look leave the home as they found it.

use std::fs;
use std::path::Path;

use sqlx::migrate::Migrator;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{ConnectOptions, Connection};
use tenax_import::fake::tree;

use crate::import_sample::Sample;
use crate::site::Site;

/// Each command, with words that it prints on the database of the first release.
const LOOKING: [(&[&str], &str); 6] = [
    (&["import", "hermes", "--dry-run"], "Would import"),
    (&["sessions", "list"], "An old session"),
    (&["sessions", "export", "1"], "An old session"),
    (&["people", "list"], "telegram:8"),
    (&["status"], "no daemon is running"),
    (&["service", "install", "--print"], "serve"),
];

async fn write_first_format(file: &Path) {
    let options = SqliteConnectOptions::new().filename(file).create_if_missing(true);
    let mut database = options.journal_mode(SqliteJournalMode::Wal).connect().await.unwrap();
    let first = sqlx::migrate!("../../migrations/sqlite").iter().take(1).cloned().collect();
    Migrator::with_migrations(first).run(&mut database).await.unwrap();
    let rows = "INSERT INTO sessions (id, chat, platform, revision, title, asks, approved, created_at)
                VALUES (1, 'api:a', 'api', 1, 'An old session', FALSE, '[]', 1);
                INSERT INTO paired_users VALUES ('telegram', '8', 'A teammate', 1)";
    sqlx::raw_sql(rows).execute(&mut database).await.unwrap();
    database.close().await.unwrap();
}

#[tokio::test]
async fn an_older_database_is_read_and_nothing_in_the_home_changes() {
    let sample = Sample::new().await;
    write_first_format(&sample.site.home().join("tenax.db")).await;
    for (arguments, words) in LOOKING {
        let mut command = sample.site.command(arguments);
        let before = tree(&sample.site.home());
        let output = command.output().await.unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains(words), "{arguments:?}: {said}");
        let after = tree(&sample.site.home());
        assert!(after == before, "{arguments:?} left {:?}", after.keys());
    }
}

#[tokio::test]
async fn a_missing_home_is_not_made() {
    let sample = Sample::new().await;
    let home = sample.site.folder().join("new/home");
    for (arguments, _) in LOOKING {
        let output = sample.site.command(arguments).env("TENAX_HOME", &home).output().await.unwrap();
        let has_nothing_to_show = arguments.contains(&"export") || arguments == ["status"];
        assert_eq!(output.status.success(), !has_nothing_to_show, "{output:?}");
        assert!(!sample.site.folder().join("new").exists(), "{arguments:?}");
    }
}

#[tokio::test]
async fn the_doctor_and_a_backup_leave_an_older_database_as_it_is() {
    let site = Site::polite().await;
    let file = site.home().join("tenax.db");
    write_first_format(&file).await;
    let before = fs::read(&file).unwrap();
    assert!(String::from_utf8(site.run(&["doctor"]).await.stdout).unwrap().contains("sound, with 1 session"));
    site.succeeds(&["backup", "."]).await;
    assert!(fs::read(&file).unwrap() == before);
    for name in ["backups", "tenax.db.lock"] {
        assert!(!site.home().join(name).exists(), "{name}");
    }
}
