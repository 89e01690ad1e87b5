//! `tenax import hermes` and the daemon after it. The importer's own tests are in its crate.

use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::Signal;
use serde_json::json;
use tenax_import::fake::{OWNER, PAIRED};
use tenax_testkit::Postgres;

use crate::import_sample::Sample;

#[tokio::test]
async fn a_chat_and_its_goal_go_on_where_hermes_left_them() {
    goes_on(Sample::new().await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn they_go_on_in_postgres_too() {
    let (mut sample, postgres) = (Sample::new().await, Postgres::start().await);
    sample.site.config["database"] = json!({"url": postgres.url()});
    goes_on(sample).await;
}

async fn goes_on(mut sample: Sample) {
    sample.import().await;
    assert!(sample.import().await.starts_with("Imported: nothing"));
    let server = &sample.site.config["platforms"]["telegram"]["api_url"];
    assert!(server.as_str().unwrap().contains("127.0.0.1"), "the daemon would call the real Telegram");
    let _daemon = sample.site.serve().await;
    let owner = sample.telegram.person(OWNER);

    owner.say("/goal status");
    let status = owner.sees("Write four notes").await.text;
    for words in
        ["paused", "3/12", "1. Each has a date", "One of four exists.", "Verification: touch checked"]
    {
        assert!(status.contains(words), "{words} is not in {status}");
    }
    assert_eq!(
        (owner.shown().len(), sample.site.provider.calls().len()),
        (1, 0),
        "something began by itself"
    );

    owner.say("Where were we?");
    owner.sees("I remember.").await;
    let call = sample.site.provider.calls().remove(0);
    let [system, history @ ..] = call.messages() else { panic!("no messages") };
    for words in ["Speak like a sailor.", "Likes green tea.", "Lives by the sea.", "Cut a release"] {
        assert!(system["content"].as_str().unwrap().contains(words), "{words} is not in {system}");
    }
    let roles: Vec<_> = history.iter().map(|message| &message["role"]).collect();
    assert_eq!(roles, ["user", "assistant", "tool", "assistant", "user", "assistant", "tool", "user"]);
    let shell = json!({"name": "shell", "arguments": r#"{"command":"ls"}"#});
    assert_eq!(history[1]["tool_calls"][0]["function"], shell);
    let said = [2, 4].map(|place| tenax_llm::fake::undated(history[place]["content"].as_str().unwrap()));
    assert_eq!(said, ["note_1.txt", "Write another"]);

    owner.say("/goal resume");
    owner.sees("I wrote the rest.").await;
    assert!(owner.sees("✓ Goal achieved").await.text.contains("No check was set"));
    assert!(!sample.site.home().join("workspace/ran-again").exists());
    for (command, words) in [("/schedule", "then every 24h: Check the build"), ("/resume trip", "Resumed")] {
        owner.say(command);
        owner.sees(words).await;
    }

    let teammate = sample.telegram.person(PAIRED);
    teammate.say("/memory");
    teammate.sees("Nothing is remembered").await;
    teammate.in_group(-1005).say("/sessions");
    assert!(teammate.in_group(-1005).sees("Who is on call?").await.text.contains("current"));
}

#[tokio::test]
async fn a_dry_run_does_not_create_the_database_that_is_named() {
    let sample = Sample::new().await;
    let mut dry_run = sample.site.command(&["import", "hermes", "--dry-run"]);
    assert!(dry_run.env("DATABASE_URL", "sqlite:new.db").output().await.unwrap().status.success());
    assert!(!sample.site.home().join("new.db").exists());
}

#[tokio::test]
async fn it_refuses_a_running_daemon_a_wrong_folder_and_a_link_into_the_source() {
    let mut sample = Sample::new().await;
    sample.site.config["model"] = json!({"base_url": sample.site.provider.base_url(), "default": "agent"});
    let site = &sample.site;
    let daemon = site.serve().await;
    assert!(site.fails(&["import", "hermes"]).await.contains("nothing was imported: another Tenax"));
    assert!(!site.home().join(".env").exists());
    daemon.end(Signal::TERM).await;

    assert!(site.fails(&["import", "hermes", "--from", "."]).await.contains("--from"));
    let elsewhere =
        site.command(&["import", "hermes"]).env("HERMES_HOME", "~/nowhere").output().await.unwrap();
    assert!(String::from_utf8_lossy(&elsewhere.stderr).contains("nowhere can't be read"));
    sample.hermes.write(".env", "A=1\n");
    symlink(sample.hermes.root.join(".env"), site.home().join(".env")).unwrap();
    assert!(site.fails(&["import", "hermes"]).await.contains("never written to"));
    assert_eq!(fs::read_to_string(site.home().join(".env")).unwrap(), "A=1\n");
}
