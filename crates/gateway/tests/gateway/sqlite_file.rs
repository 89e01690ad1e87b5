//! Rows that can't be read or written. These tests change SQLite's file behind the gateway's back.

use sqlx::{AssertSqlSafe, Connection};
use tenax_core::ids::ChatKey;
use tenax_gateway::{Page, Selection};
use tenax_testkit::{Setup, Stage};

use crate::platform::Platform;
use crate::{set_goal, start};

async fn change_sqlite(stage: &Stage, sql: &str) {
    let file = stage.home().join("tenax.db");
    let mut database = sqlx::SqliteConnection::connect(file.to_str().unwrap()).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut database).await.unwrap();
}

#[tokio::test]
async fn a_session_that_cannot_be_read_is_set_aside_and_can_be_listed_and_deleted() {
    for damage in
        ["UPDATE goals SET body = '{'", "UPDATE turns SET state = '7'", "UPDATE sessions SET approved = ''"]
    {
        let (stage, platform) = Platform::start().await;
        platform.say("dm", "/goal Work").await;
        platform.takes("⊙").await;
        let working = stage.agent.next().await;
        platform.say("dm", "queued").await;
        let id = stage.gateway.session(&ChatKey::new("test", "dm")).await.unwrap().unwrap().id;
        change_sqlite(&stage, damage).await;
        let listed = stage.gateway.records().sessions(Selection::All, Page::newest(9)).await.unwrap();
        assert!(listed[0].session.damage.is_some(), "{damage}");

        platform.say("dm", "hello").await;
        platform.takes(&format!("session {id} can't be read")).await;
        working.abandoned().await;
        stage.agent.next().await.about("queued").say("One.");
        stage.agent.next().await.about("hello").say("Two.");
        platform.takes("One.").await;
        platform.takes("Two.").await;
        stage.gateway.delete_session(id).await.unwrap();
    }
}

#[tokio::test]
async fn a_start_names_a_damaged_session_and_skips_other_rows_that_cannot_be_read() {
    let (stage, platform) = Platform::start().await;
    platform.say("dm", "/goal Work").await;
    let _held = (platform.attempt("⊙").await, stage.agent.next().await);
    let damage = "UPDATE goals SET body = '{'; UPDATE outbox SET kind = '?';
                  INSERT INTO jobs (id, chat, task, text, rule) VALUES (1, 'test:dm', '?', '', '?')";
    change_sqlite(&stage, damage).await;
    let platform = Platform::new();
    let _stage = stage.restart(Setup::with(platform.clone())).await;
    platform.takes("can't be read, so it is set aside").await;
}

#[tokio::test]
async fn an_event_that_can_never_be_stored_is_skipped_and_its_sender_is_told() {
    let (stage, platform) = Platform::start().await;
    platform.say("dm", "/usage").await;
    platform.takes("no tokens").await;
    change_sqlite(&stage, "UPDATE sessions SET title = x'ff'").await;
    platform.say("dm", "hello").await;
    platform.takes("That message could not be taken").await;
}

#[tokio::test]
async fn a_reply_that_cannot_be_stored_is_not_paid_for_without_end() {
    let (stage, mut chat) = start().await;
    let no_room = "CREATE TRIGGER no_room BEFORE INSERT ON messages WHEN NEW.body LIKE '%unsavable%'
                   BEGIN SELECT RAISE(ABORT, 'disk full'); END";
    change_sqlite(&stage, no_room).await;
    set_goal(&stage, &mut chat, "Work").await.say("unsavable");
    let mut calls = 1;
    let play = async {
        loop {
            if let Some(call) = stage.agent.next_if_any() {
                calls += 1;
                call.say("unsavable");
            }
            stage.clock.skip(std::time::Duration::from_secs(300));
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        () = play => {}
        _ = chat.sees("⏸ Goal paused — The database failed 10 times") => {}
    }
    assert_eq!(calls, 10);
}
