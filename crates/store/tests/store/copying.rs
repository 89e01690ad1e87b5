use std::path::Path;

use futures::FutureExt;
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};
use tenax_core::ids::{PersonId, PieceId};
use tenax_store::{Location, OpenError, SignIn, SignIns, memory, outbox};

use crate::{Database, note, notes};

crate::on_both!(
    a_copy_there_and_back_changes_nothing,
    a_copy_never_overwrites_and_never_leaves_a_daemon_behind,
    a_snapshot_is_taken_beside_the_writer_and_restored,
    a_restore_brings_back_no_sign_in,
);

/// A row for every table, with every column filled, and some with none that may be left out.
const SAMPLE: &str = "
    INSERT INTO sessions VALUES (1, 'a:b', 'a', 2, 'Ünï', 'm', 'a:p', 'waiting', TRUE, '[]', 3, 4, 5, '{}', '[]', 6, '{}', 'u', 'r', '{}', 'low', 53),
                                (6, 'a:c', 'a', 7, NULL, NULL, NULL, NULL, FALSE, '[]', NULL, 8, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 56);
    INSERT INTO goals VALUES (40, 1, '{}', 'waiting', 'timer', 'f/', 41, 42, 'a:b', 1, TRUE);
    INSERT INTO lines VALUES ('a:b', '{}', TRUE);
    INSERT INTO goal_requests VALUES (52, '{}');
    INSERT INTO checkpoints VALUES (48, 1, 10, 40, '{}', TRUE, 49);
    INSERT INTO baselines VALUES (40, 1, '{}');
    INSERT INTO rollbacks VALUES (1, 10, '{}');
    INSERT INTO goal_actions VALUES (43, 1, 40, 'a:p', '{}', 44);
    INSERT INTO incidents VALUES (54, 1, 40, '{}', 55);
    INSERT INTO queue VALUES (9, 1, 'p', '', '[]', 'album', TRUE, FALSE, '{}', 'h');
    INSERT INTO turns VALUES (10, 1, '{}', 11, 12, 40);
    INSERT INTO verdicts VALUES (13, 1, '{}', 14, 40);
    INSERT INTO signals VALUES (15, 's', '{}');
    INSERT INTO model_calls VALUES (16, 1, 'agent', 'm', 1, 2, 3, 9007199254740993, TRUE, 17, 40, 4, TRUE);
    INSERT INTO deleted_usage VALUES (31, 'a', 'agent', 'm', 1, 2, 3, 4, 5, 6, TRUE, FALSE);
    INSERT INTO outbox VALUES (18, 'a:b', 't', 'k', TRUE, 'pending', 'e', TRUE, 'p', 19, 20, 1, 40, TRUE, 'g');
    INSERT INTO jobs VALUES (21, 'a:b', '{}', 't', '{}', 22, TRUE, '{}', 47, '{}');
    INSERT INTO memories VALUES (23, 'a:p', 't');
    INSERT INTO reply_windows VALUES ('a:b', 24, TRUE);
    INSERT INTO meters VALUES ('a', 25, 26);
    INSERT INTO seen_events VALUES ('a', 'k', 27);
    INSERT INTO idempotency_keys VALUES ('a:b', 'k', 45);
    INSERT INTO cap_notices VALUES ('a:b', 46);
    INSERT INTO bookmarks VALUES ('m', 'a:b');
    INSERT INTO imports VALUES ('t', 'v');
    INSERT INTO pruning VALUES (1, 't');
    INSERT INTO ballast VALUES ('n');
    INSERT INTO cursors VALUES ('a', 'n', 'v');
    INSERT INTO pairing_requests VALUES ('CODE', 'a', 'u', 'n', 'a:b', 28, TRUE);
    INSERT INTO owners VALUES ('a:p', TRUE);
    INSERT INTO chores VALUES ('c');
    INSERT INTO daily_spending VALUES ('a:p', 'd', 50, 51, TRUE);
    INSERT INTO paired_users VALUES ('a', 'u', 'n', 29);
    INSERT INTO sign_ins VALUES ('id', 'issuer', 'digest', 'b', 31, 32);
    WITH RECURSIVE ids (id) AS (SELECT 100 UNION ALL SELECT id + 1 FROM ids WHERE id < 222)
    INSERT INTO messages SELECT id, 1, 'body ' || id, 'turn', id % 2, 30, 40, 10, 'o', '{}' FROM ids;
    INSERT INTO image_parts VALUES (57, 1, 'k', 0, 58, 'R0lG');
    INSERT INTO trimmed_messages VALUES (101, '{}');
    INSERT INTO search VALUES (100, 'some terms');";

/// Every row of every table, as SQL literals.
async fn dump(file: &Path) -> Vec<String> {
    let mut database = SqliteConnection::connect(file.to_str().unwrap()).await.unwrap();
    let selects = "SELECT 'SELECT ' || group_concat('quote(' || c.name || ')', ' || ') || ' FROM ' || t.name
                   FROM sqlite_schema t, pragma_table_info(t.name) c
                   WHERE t.type = 'table' AND t.name <> '_sqlx_migrations' AND t.name NOT GLOB 'search_index*'
                   GROUP BY t.name";
    let mut all = Vec::new();
    for select in sqlx::query_scalar::<_, String>(selects).fetch_all(&mut database).await.unwrap() {
        let rows: Vec<String> =
            sqlx::query_scalar(AssertSqlSafe(&*select)).fetch_all(&mut database).await.unwrap();
        assert!(!rows.is_empty(), "the sample has nothing for {select}");
        all.extend(rows);
    }
    all
}

async fn a_copy_there_and_back_changes_nothing(there: Database) {
    let (first, back) = (Database::sqlite(), Database::sqlite());
    let store = first.open().await;
    first.run(SAMPLE).await;
    store.write(|tx| outbox::attach(tx, PieceId(18), vec![0, 255, 7]).boxed()).await.unwrap();
    store.close().await;

    let rows = first.location.copy_to(&there.location).await.unwrap();
    assert_eq!(there.location.copy_to(&back.location).await.unwrap(), rows);
    let [before, after] = [&first, &back].map(|it| it.home.path().join("tenax.db"));
    assert_eq!(dump(&before).await.len() as u64, rows);
    assert_eq!(dump(&before).await, dump(&after).await);
}

async fn a_copy_never_overwrites_and_never_leaves_a_daemon_behind(database: Database) {
    let other = Database::sqlite();
    assert!(matches!(database.location.copy_to(&other.location).await, Err(OpenError::Missing(_))));
    let (store, other_store) = (database.open().await, other.open().await);
    note(&store, "mine", "1").await.unwrap();
    store.write(|tx| async { memory::add(tx, &PersonId::owner(), "tea").await }.boxed()).await.unwrap();
    other_store.close().await;
    let in_use = database.location.copy_to(&other.location).await;
    assert!(matches!(in_use, Err(OpenError::InUse(_) | OpenError::Taken(_))));
    store.close().await;
    assert!(matches!(other.location.copy_to(&database.location).await, Err(OpenError::NotEmpty(_))));
    assert_eq!(notes(&database.open().await).await, ["mine"]);
}

async fn a_snapshot_is_taken_beside_the_writer_and_restored(database: Database) {
    let (store, file) = (database.open().await, database.home.path().join("new/backup.db"));
    note(&store, "before", "1").await.unwrap();
    database.location.snapshot(&file).await.unwrap();
    note(&store, "after", "1").await.unwrap();
    store.write(|tx| async { memory::add(tx, &PersonId::owner(), "tea").await }.boxed()).await.unwrap();
    assert!(database.location.restore(&file).await.is_err(), "it is in use");
    store.close().await;

    let kept = database.location.restore(&file).await.unwrap().unwrap();
    assert_eq!(notes(&database.open().await).await, ["before"]);
    assert_eq!(
        notes(&tenax_store::Store::open_at(&Location::sqlite(&kept)).await.unwrap()).await,
        ["after", "before"]
    );
}

async fn a_restore_brings_back_no_sign_in(database: Database) {
    let (store, file) = (database.open().await, database.home.path().join("backup.db"));
    let now = Timestamp::UNIX_EPOCH;
    let expires_at = Timestamp::from_second(60).unwrap();
    let sign_in = SignIn { id: "id".into(), browser: "Firefox".into(), created_at: now, expires_at };
    SignIns::new(&store).add(sign_in.clone(), "issuer".into(), "digest".into()).await.unwrap();
    assert_eq!(SignIns::new(&store).find("digest", now).await.unwrap(), Some(sign_in));
    database.location.snapshot(&file).await.unwrap();
    store.close().await;

    database.location.restore(&file).await.unwrap();
    assert_eq!(SignIns::new(&database.open().await).find("digest", now).await.unwrap(), None);
}
