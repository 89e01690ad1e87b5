use std::sync::mpsc;

use futures::FutureExt;
use jiff::Timestamp;
use tenax_core::ids::{ChatKey, SessionId};
use tenax_core::turn::Prompt;
use tenax_store::{OpenError, Store, StoreError, ingress, queue, sessions};

use crate::{Database, notes};

crate::on_both!(
    an_operation_that_fails_or_panics_leaves_no_trace_and_spares_its_neighbours,
    a_hook_that_panics_spares_the_other_hooks_and_the_writer,
    a_bad_statement_fails_its_own_operation_wherever_it_stands,
    an_operation_outlives_its_caller_and_a_close,
    a_database_has_one_user_at_a_time,
    a_newer_database_is_refused,
    another_programs_database_is_refused,
    only_threads_are_within_a_chat,
);

async fn an_operation_that_fails_or_panics_leaves_no_trace_and_spares_its_neighbours(database: Database) {
    let store = database.open().await;
    let (hook, hooks) = mpsc::channel();
    let write = |name: &'static str| {
        let hook = hook.clone();
        store.write(move |tx| {
            async move {
                ingress::set_cursor(tx, "test", name, "1").await?;
                tx.after_commit(move || hook.send(name).unwrap());
                assert_ne!(name, "panics");
                match name {
                    "fails" => queue::push(tx, SessionId(0), "", &Prompt::default(), false).await,
                    _ => Ok(()),
                }
            }
            .boxed()
        })
    };
    // On one thread all four are queued before the writer runs, so they share a commit.
    let ended = tokio::join!(write("first"), write("fails"), write("panics"), write("last"));
    assert!(matches!(ended, (Ok(()), Err(StoreError::Database(_)), Err(StoreError::Panicked), Ok(()))));
    assert_eq!(hooks.try_iter().collect::<Vec<_>>(), ["first", "last"]);
    assert_eq!(notes(&store).await, ["first", "last"]);
}

async fn a_hook_that_panics_spares_the_other_hooks_and_the_writer(database: Database) {
    let (store, (hook, hooks)) = (database.open().await, mpsc::channel());
    let written = store.write(move |tx| {
        tx.after_commit(|| panic!("a bug"));
        tx.after_commit(move || hook.send("later").unwrap());
        async { Ok(()) }.boxed()
    });
    written.await.unwrap();
    store.write(|tx| ingress::set_cursor(tx, "test", "next", "1").boxed()).await.unwrap();
    assert_eq!((hooks.try_recv(), notes(&store).await), (Ok("later"), vec!["next".to_owned()]));
}

async fn a_bad_statement_fails_its_own_operation_wherever_it_stands(database: Database) {
    const STATEMENTS: usize = 20;
    let store = database.open().await;
    let write = |name: String, bad: Option<usize>| {
        store.write(move |tx| {
            async move {
                for place in 0..STATEMENTS {
                    match bad == Some(place) {
                        true => queue::push(tx, SessionId(0), "", &Prompt::default(), false).await?,
                        false => ingress::set_cursor(tx, "test", &format!("{name} {place}"), "1").await?,
                    }
                }
                Ok(())
            }
            .boxed()
        })
    };
    for place in 0..STATEMENTS {
        let bad = || write("bad".into(), Some(place));
        let ended = tokio::join!(bad(), write(format!("good {place}"), None), bad());
        assert!(
            matches!(ended, (Err(StoreError::Database(_)), Ok(()), Err(StoreError::Database(_)))),
            "{ended:?}"
        );
    }
    let notes = notes(&store).await;
    assert!(notes.len() == STATEMENTS * STATEMENTS && notes.iter().all(|name| name.starts_with("good")));
}

async fn an_operation_outlives_its_caller_and_a_close(database: Database) {
    let store = database.open().await;
    assert!(
        store.write(|tx| ingress::set_cursor(tx, "test", "kept", "a\0b").boxed()).now_or_never().is_none()
    );
    store.close().await;
    assert_eq!(ingress::cursors(&database.open().await, "test").await.unwrap()["kept"], "a\u{FFFD}b");
}

async fn a_database_has_one_user_at_a_time(database: Database) {
    let _first = database.open().await;
    assert!(matches!(
        Store::open_at(&database.location).await,
        Err(OpenError::InUse(_) | OpenError::Taken(_))
    ));
    assert!(database.location.examine().await.unwrap().contains("is sound, with 0 sessions"));
}

async fn a_newer_database_is_refused(database: Database) {
    database.open().await.close().await;
    let from_the_future =
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                           SELECT 9999, '', TRUE, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
    database.run(from_the_future).await;
    assert!(matches!(database.refusal().await, OpenError::TooNew(_)));
}

async fn another_programs_database_is_refused(database: Database) {
    database.run("CREATE TABLE invoices (id BIGINT)").await;
    assert!(matches!(database.refusal().await, OpenError::Foreign(_)));
    database.run("CREATE TABLE sessions (id BIGINT)").await;
}

/// A language's collation passes over punctuation, and would mix these up.
async fn only_threads_are_within_a_chat(database: Database) {
    let backlog = database
        .open()
        .await
        .write(|tx| {
            async {
                for address in ["C1", "C1/7", "C1/z", "c1/7", "C1-7", "C1+7", "C10"] {
                    let session =
                        sessions::create(tx, &ChatKey::new("slack", address), Timestamp::now()).await?;
                    queue::push(tx, session.id, "", &Prompt::default(), false).await?;
                }
                queue::backlog(tx, &ChatKey::new("slack", "C1")).await
            }
            .boxed()
        })
        .await;
    assert_eq!(backlog.unwrap(), 3);
}
