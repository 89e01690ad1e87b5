//! What release 0.1.0 stored opens, whole, and goes on.
//!
//! The files in `tests/format-1` were written by that release's binary (commit 295a1b5) and must never
//! be changed. It was killed with a chat in each of the states that these tests take up. Its clock was
//! set to 2096, so that no wait or request for approval in them runs out.

use std::fs::{self, File};
use std::io::read_to_string;
use std::path::PathBuf;

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tenax_llm::fake::{Answer, Call};
use tenax_telegram::fake::{FakeTelegram, TOKEN};
use tenax_testkit::Postgres;

use crate::site::{Daemon, HTTP_TOKEN, Site, get, verdict};

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/format-1", name].iter().collect()
}

fn unzipped(name: &str) -> GzDecoder<File> {
    GzDecoder::new(File::open(fixture(name)).unwrap())
}

async fn site() -> Site {
    Site::new(async |call: Call| match call.model() {
        "judge" => verdict(true, "It is so."),
        _ => {
            // The workspace is not where it was when the fixture was written, and the model is told so.
            let texts = call.messages().iter().map(|message| message["content"].as_str().unwrap_or_default());
            let texts: Vec<_> = texts
                .filter(|text| !text.starts_with("[The folder in which you work has changed."))
                .collect();
            Answer::text(&format!(
                "After {} messages: {}",
                texts.len(),
                tenax_llm::fake::undated(texts[texts.len() - 1])
            ))
        }
    })
    .await
}

async fn read(daemon: &Daemon, path: &str) -> Value {
    let (status, body) = get(format!("{}{path}", daemon.url), Some(HTTP_TOKEN)).await;
    assert_eq!(status, 200, "{path}: {body}");
    body.parse().unwrap()
}

async fn post(daemon: &Daemon, path: &str, body: Value) -> Value {
    let url = format!("{}{path}", daemon.url);
    let request = tenax_net::client(&url.parse().unwrap()).await.unwrap().post(url).bearer_auth(HTTP_TOKEN);
    request.header("Idempotency-Key", "key-1").json(&body).send().await.unwrap().json().await.unwrap()
}

async fn everything_is_there_and_goes_on(mut site: Site) -> Site {
    let telegram = FakeTelegram::start().await;
    let people: Vec<_> = (1001..=1012).collect();
    site.config["platforms"]["telegram"] =
        json!({"token": TOKEN, "api_url": telegram.api_url(), "allowed_users": people});
    let people: Vec<_> = people.into_iter().map(|id| telegram.person(id)).collect();
    let [
        achieved,
        paused,
        blocked,
        waiting,
        asking,
        in_tool,
        judged,
        checked,
        unsent,
        planner,
        thinking,
        spent,
    ] = &people[..]
    else {
        unreachable!()
    };
    fs::create_dir_all(site.home().join("workspace/old-builds")).unwrap();
    fs::write(site.home().join("workspace/go"), "").unwrap();
    let daemon = site.serve().await;

    // Whatever was under way goes on, with nobody typing.
    unsent.sees("Reply to: Lost on the way").await;
    in_tool.sees("After 4 messages: The outcome of this call is unknown").await;
    in_tool.sees("After 6 messages: First queued").await;
    in_tool.sees("After 8 messages: Second queued").await;
    judged.sees("✓ Goal achieved: It is so.").await;
    checked.sees("Check passed: test -f go").await;
    thinking.sees("Used: 1 turn").await;

    for (person, typed, answer) in [
        (achieved, "/goal status", "State: achieved"),
        (achieved, "/goal log", "Check passed: test -f note.txt"),
        (achieved, "/usage", "3,000 tokens"),
        (paused, "/goal status", "Keep the \"good\" rake \\ 熊手"),
        (paused, "/budget", "7 turns, 2,000,000 tokens"),
        (paused, "/sessions", "2. An older session"),
        (paused, "/goal resume", "✓ Goal achieved"),
        (blocked, "/goal status", "Only the owner has the key."),
        (blocked, "Here it is", "✓ Goal achieved"),
        (waiting, "/goal status", "State: waiting"),
        (waiting, "/goal resume", "✓ Goal achieved"),
        (asking, "/approve", "✓ Goal achieved"),
        (planner, "/memory", "Likes green tea."),
        (planner, "/schedule", "Water the fern"),
        (spent, "/goal status", "2/2 turns used"),
    ] {
        person.say(typed);
        person.sees(answer).await;
    }
    assert!(!site.home().join("workspace/old-builds").exists());

    let people = read(&daemon, "/api/people").await;
    assert!(people.as_array().unwrap().iter().all(|person| person["role"] == "owner"), "{people}");

    let session = read(&daemon, "/api/sessions?chat=telegram:1001").await["items"][0].take();
    let history = read(&daemon, &format!("/api/goals/{}/history", session["goal"]["id"])).await;
    let kinds: Vec<_> = history["items"].as_array().unwrap().iter().rev().map(|it| &it["type"]).collect();
    assert_eq!(kinds, ["user", "assistant", "tool", "assistant", "verdict"]);

    let again = post(&daemon, "/api/chats/api:script/messages", json!({"text": "Sent once"})).await;
    assert_eq!(again["repeat"], true);
    let said = [("user", "From a client"), ("assistant", "Reply to: From a client"), ("user", "More")];
    let messages = said.map(|(role, content)| json!({"role": role, "content": content}));
    post(&daemon, "/v1/chat/completions", json!({"model": "tenax", "messages": messages})).await;
    let clients = read(&daemon, "/api/sessions?platform=openai").await;
    assert_eq!(
        clients["items"].as_array().unwrap().len(),
        1,
        "the conversation did not go on in its session"
    );
    site
}

#[tokio::test]
async fn a_sqlite_database_is_upgraded_and_a_copy_is_kept() {
    let site = site().await;
    tar::Archive::new(unzipped("sqlite.tar.gz")).unpack(site.home()).unwrap();
    let site = everything_is_there_and_goes_on(site).await;
    assert_eq!(fs::read_dir(site.home().join("backups")).unwrap().count(), 1);
}

#[tokio::test]
async fn a_backup_is_restored_into_sqlite() {
    let site = site().await;
    site.succeeds(&["restore", fixture("backup.tar.gz").to_str().unwrap()]).await;
    assert_eq!(fs::read_to_string(site.home().join("SOUL.md")).unwrap(), "Be brief.\n");
    everything_is_there_and_goes_on(site).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_postgres_database_is_upgraded() {
    let (mut site, server) = (site().await, Postgres::start().await);
    let mut connection = PgConnection::connect(&server.url()).await.unwrap();
    let dump = read_to_string(unzipped("postgres.sql.gz")).unwrap();
    sqlx::raw_sql(AssertSqlSafe(dump)).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
    site.config["database"]["url"] = server.url().into();
    everything_is_there_and_goes_on(site).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_backup_is_restored_into_postgres() {
    let (mut site, server) = (site().await, Postgres::start().await);
    site.config["database"]["url"] = server.url().into();
    site.succeeds(&["restore", fixture("backup.tar.gz").to_str().unwrap()]).await;
    everything_is_there_and_goes_on(site).await;
}

/// A photo as that release stored it, at the end of one chat. The fixtures have none.
const ADD_PHOTO: &str = r#"
    INSERT INTO messages (id, session_id, body, created_at)
    SELECT (SELECT MAX(id) + 1000 FROM messages), id, '{"role":"image","media_type":"image/gif","base64":"R0lGODlhIQ=="}', 1
    FROM sessions WHERE chat = 'telegram:1010' AND left_at IS NULL"#;

async fn the_photo_reaches_the_model(mut site: Site) {
    let telegram = FakeTelegram::start().await;
    site.config["platforms"]["telegram"] =
        json!({"token": TOKEN, "api_url": telegram.api_url(), "allowed_users": [1010]});
    let (person, _daemon) = (telegram.person(1010), site.serve().await);
    person.say("What is on it?");
    person.sees("After ").await;
    let url = r#""data:image/gif;base64,R0lGODlhIQ==""#;
    assert!(
        site.provider
            .calls()
            .iter()
            .any(|call| call.raw.contains("What is on it?") && call.raw.contains(url))
    );
}

#[tokio::test]
async fn a_photo_in_sqlite_is_upgraded() {
    let site = site().await;
    tar::Archive::new(unzipped("sqlite.tar.gz")).unpack(site.home()).unwrap();
    let mut connection =
        SqliteConnection::connect(site.home().join("tenax.db").to_str().unwrap()).await.unwrap();
    sqlx::raw_sql(ADD_PHOTO).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
    the_photo_reaches_the_model(site).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_photo_in_postgres_is_upgraded() {
    let (mut site, server) = (site().await, Postgres::start().await);
    for script in [read_to_string(unzipped("postgres.sql.gz")).unwrap(), ADD_PHOTO.to_owned()] {
        let mut connection = PgConnection::connect(&server.url()).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    }
    site.config["database"]["url"] = server.url().into();
    the_photo_reaches_the_model(site).await;
}
