use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};
use tenax_llm::fake::Answer;
use tenax_telegram::fake::{FakeTelegram, TOKEN};
use tenax_testkit::Postgres;

use crate::site::{Site, shell};

/// It says how many messages it was sent.
async fn counting_site() -> Site {
    Site::new(async |call| Answer::text(&format!("{} messages", call.messages().len()))).await
}

async fn a_backup_of_a_running_daemon_brings_it_back_in_a_new_home(databases: [Value; 2]) {
    let (mut old, mut new) = (counting_site().await, counting_site().await);
    [old.config["database"]["url"], new.config["database"]["url"]] = databases;
    fs::create_dir_all(old.home().join("skills/tea")).unwrap();
    for file in [".env", "Soul.md", "skills/tea/SKILL.md"] {
        fs::write(old.home().join(file), "KEPT=1").unwrap();
    }
    let _daemon = old.serve().await;
    old.succeeds(&["send", "before"]).await;
    let backup = old.succeeds(&["backup"]).await;
    let backup = backup.trim();
    old.succeeds(&["send", "after"]).await;
    assert_eq!(fs::metadata(backup).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(old.fails(&["restore", backup]).await.contains("stop it first"));
    assert!(old.fails(&["backup", backup]).await.contains("exists already"));

    assert!(new.succeeds(&["restore", backup]).await.contains("config.yaml as it is"));
    for file in [".env", "Soul.md", "skills/tea/SKILL.md"] {
        assert_eq!(fs::read_to_string(new.home().join(file)).unwrap(), "KEPT=1");
    }
    let _daemon = new.serve().await;
    assert_eq!(new.succeeds(&["send", "again"]).await, "4 messages\n");
}

#[tokio::test]
async fn sqlite_is_backed_up_and_restored() {
    a_backup_of_a_running_daemon_brings_it_back_in_a_new_home([Value::Null, Value::Null]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn postgres_is_backed_up_and_restored() {
    let server = Postgres::start().await;
    a_backup_of_a_running_daemon_brings_it_back_in_a_new_home([
        server.url().into(),
        server.another_url().await.into(),
    ])
    .await;
}

#[tokio::test]
async fn a_backup_that_is_cut_short_or_is_none_changes_nothing() {
    let site = counting_site().await;
    let daemon = site.serve().await;
    site.succeeds(&["send", "hello"]).await;
    daemon.end(Signal::TERM).await;
    let whole = fs::read(site.succeeds(&["backup", "."]).await.trim()).unwrap();
    let database = fs::read(site.home().join("tenax.db")).unwrap();
    for (name, content) in
        [("a.tar.gz", &whole[..whole.len() - 4]), ("b", b"notes"), ("c.db", b"notes"), ("d.db", b"")]
    {
        fs::write(site.folder().join(name), content).unwrap();
        let said = site.fails(&["restore", name]).await;
        assert!(said.contains("nothing was restored") && said.contains(name), "{said}");
    }
    assert!(fs::read(site.home().join("tenax.db")).unwrap() == database);
}

#[tokio::test]
async fn a_restore_can_be_undone_even_after_a_crash() {
    let site = counting_site().await;
    let daemon = site.serve().await;
    let backup = site.succeeds(&["backup"]).await;
    site.succeeds(&["send", "hello"]).await;
    daemon.end(Signal::KILL).await;
    let said = site.succeeds(&["restore", backup.trim()]).await;
    assert_eq!(site.succeeds(&["sessions", "list"]).await, "");
    site.succeeds(&["restore", said.split_once("kept in ").unwrap().1.trim_end_matches(['.', '\n'])]).await;
    assert!(site.succeeds(&["sessions", "list"]).await.contains("hello"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_conversation_goes_on_after_a_move_to_postgres_and_back() {
    let (mut site, server) = (counting_site().await, Postgres::start().await);
    for (reply, next) in [
        ("2 messages", server.url()),
        ("4 messages", "sqlite:back.db".into()),
        ("6 messages", "sqlite:last.db".into()),
    ] {
        let daemon = site.serve().await;
        assert_eq!(site.succeeds(&["send", "hello"]).await.trim(), reply);
        assert!(site.fails(&["db", "copy", &next]).await.contains("another Tenax"));
        daemon.end(Signal::TERM).await;
        site.succeeds(&["db", "copy", &next]).await;
        site.config["database"]["url"] = next.into();
    }
}

#[tokio::test]
async fn a_session_is_exported_and_deleted_whether_or_not_the_daemon_runs() {
    let mut site = Site::new(
        async |call| if call.after_tool() { Answer::text("Noted.") } else { shell("export KEPT=1") },
    )
    .await;
    let daemon = site.serve().await;
    for chat in ["api:one", "api:two"] {
        site.succeeds(&["send", "--chat", chat, "my-little-secret \x7fELF"]).await;
    }
    let listed = site.succeeds(&["sessions", "list"]).await;
    let ids: Vec<_> = listed.lines().map(|line| line.split('\t').next().unwrap()).collect();
    let export: Value = site.succeeds(&["sessions", "export", ids[0]]).await.parse().unwrap();
    let kinds: Vec<_> = export["history"].as_array().unwrap().iter().map(|entry| &entry["type"]).collect();
    assert_eq!(kinds, ["system", "user", "assistant", "tool", "assistant"]);
    assert_eq!(export["session"]["chat"], "api:one");
    assert_eq!(export["history"][1]["text"], "my-little-secret \x7fELF");
    site.succeeds(&["sessions", "delete", ids[0]]).await;
    assert_eq!(fs::read(site.home().join("tenax.db-wal")).unwrap(), b"");
    daemon.end(Signal::TERM).await;

    site.config["model"].take();
    assert!(site.fails(&["sessions", "export", ids[0]]).await.contains("There is no session"));
    site.succeeds(&["sessions", "delete", ids[1]]).await;
    assert_eq!(site.succeeds(&["sessions", "list"]).await, "");
    let database = fs::read(site.home().join("tenax.db")).unwrap();
    assert!(!String::from_utf8_lossy(&database).contains("my-little-secret"));
    assert_eq!(fs::read_dir(site.home().join("sessions")).unwrap().count(), 0);
}

#[tokio::test]
async fn a_paired_person_is_listed_and_revoked_and_their_goal_stops() {
    let (mut site, telegram) = (Site::new(|_| std::future::pending()).await, FakeTelegram::start().await);
    site.config["platforms"]["telegram"] = json!({"token": TOKEN, "api_url": telegram.api_url()});
    let (daemon, guest) = (site.serve().await, telegram.person(8));
    guest.say("hi");
    let offer = guest.sees("tenax pair").await.text;
    site.succeeds(&["pair", &offer.split_once("tenax pair ").unwrap().1[..8]]).await;
    guest.say("/goal Work");
    guest.sees("⊙").await;
    assert!(site.succeeds(&["people", "list"]).await.starts_with("telegram:8\t"));
    daemon.end(Signal::TERM).await;

    assert!(site.fails(&["people", "revoke", "8"]).await.contains("as in telegram:12345"));
    site.succeeds(&["people", "revoke", "Telegram:8"]).await;
    assert!(site.fails(&["people", "revoke", "telegram:8"]).await.contains("Nobody with that id"));
    let _daemon = site.serve().await;
    guest.say("/goal resume");
    guest
        .until("a second code", |chat| {
            chat.iter().filter(|it| it.text.contains("tenax pair")).nth(1).cloned()
        })
        .await;
    let status: Value = site.succeeds(&["status", "--json"]).await.parse().unwrap();
    assert_eq!([&status["goals"]["paused"], &status["open_turns"]], [1, 0]);
}

#[tokio::test]
async fn people_are_paired_declined_and_given_roles_whether_or_not_the_daemon_runs() {
    let (mut site, telegram) = (Site::polite().await, FakeTelegram::start().await);
    site.config["platforms"]["telegram"] =
        json!({"token": TOKEN, "api_url": telegram.api_url(), "owners": 7});
    let (daemon, mut codes) = (site.serve().await, Vec::new());
    for stranger in [8, 9].map(|id| telegram.person(id)) {
        stranger.say("hi");
        codes.push(
            stranger.sees("tenax pair").await.text.split_once("tenax pair ").unwrap().1[..8].to_owned(),
        );
    }
    site.succeeds(&["people", "decline", &codes[1]]).await;
    assert!(site.fails(&["people", "decline", &codes[1]]).await.contains("No open request"));
    daemon.end(Signal::TERM).await;

    assert!(site.fails(&["pair", &codes[1]]).await.contains("unknown"));
    let said = site.succeeds(&["pair", &codes[0]]).await;
    assert!(said.contains("They are a member") && said.contains("$20.00"), "{said}");
    let roles = async || {
        let listed = site.succeeds(&["people", "list"]).await;
        listed.lines().map(|line| line.rsplit('\t').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(roles().await, ["owner", "member"]);
    site.succeeds(&["people", "role", "telegram:8", "Owner"]).await;
    assert_eq!(roles().await, ["owner", "owner"]);
    assert!(site.fails(&["people", "role", "telegram:7", "member"]).await.contains("The config makes them"));
    assert!(site.fails(&["people", "role", "telegram:9", "owner"]).await.contains("Nobody with that id"));
}

#[tokio::test]
async fn a_backup_says_what_it_left_out_and_can_take_the_folders_of_work() {
    let (old, new) = (counting_site().await, counting_site().await);
    old.serve().await.end(Signal::TERM).await;
    fs::create_dir_all(old.home().join("people/a.b/workspace")).unwrap();
    for file in ["workspace/notes", "people/a.b/workspace/notes"] {
        fs::write(old.home().join(file), file).unwrap();
    }
    std::os::unix::fs::symlink("../../../config.yaml", old.home().join("people/a.b/workspace/link")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(old.home().join("workspace/s")).unwrap();
    let said = String::from_utf8(old.run(&["backup", "plain.tar.gz"]).await.stderr).unwrap();
    assert!(
        said.contains("Left out: the workspace (--workspace takes it), the folders of members"),
        "{said}"
    );

    let backup = old.succeeds(&["backup", "--workspace", "--members"]).await;
    new.succeeds(&["restore", backup.trim()]).await;
    for file in ["workspace/notes", "people/a.b/workspace/notes"] {
        assert_eq!(fs::read_to_string(new.home().join(file)).unwrap(), file);
    }
    assert!(new.home().join("people/a.b/workspace/link").is_symlink());
    fs::write(new.home().join("workspace/notes"), "newer").unwrap();
    assert!(new.succeeds(&["restore", backup.trim()]).await.contains("workspace-restored-"));
    assert_eq!(fs::read_to_string(new.home().join("workspace/notes")).unwrap(), "newer");
}
