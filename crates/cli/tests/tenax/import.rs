#[path = "import_sample.rs"]
pub mod sample;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rustix::process::Signal;
use serde_json::json;
use tenax_core::ids::ChatKey;
use tenax_llm::fake::KEY;
use tenax_testkit::Postgres;

use self::sample::{OWNER, PAIRED, SECRET, Sample, tree};

/// Each name must be listed under a reason that has those words.
#[track_caller]
fn assert_skipped(report: &str, expected: &[(&str, &str)]) {
    let lines: Vec<_> = report.lines().collect();
    for (name, reason) in expected {
        let is_listed = lines.windows(2).any(|pair| pair[0].contains(reason) && pair[1].contains(name));
        assert!(is_listed, "{name} is not skipped for {reason:?}:\n{report}");
    }
}

async fn titles(sample: &Sample, chat: &str) -> Vec<String> {
    let (store, chat) = (sample.store().await, ChatKey::try_from(chat.to_owned()).unwrap());
    let listed = store.write(|tx| Box::pin(async move { tx.list_sessions(&chat).await })).await.unwrap();
    store.close().await;
    listed.into_iter().map(|session| session.title).collect()
}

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
    sample.import(&[]).await;
    assert!(sample.import(&[]).await.starts_with("Imported: nothing"));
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
    assert_eq!([&history[2]["content"], &history[4]["content"]], ["note_1.txt", "Write another"]);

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
async fn the_source_never_changes_and_a_dry_run_only_tells() {
    let mut sample = Sample::new().await;
    fs::write(sample.site.home().join("config.yaml"), "# Mine.\n").unwrap();
    let (source, home) = (tree(&sample.source()), tree(&sample.site.home()));
    assert!(!source[&sample.source().join("state.db-wal")].is_empty());

    let foretold = sample.import(&["--dry-run"]).await;
    assert!(tree(&sample.site.home()) == home, "the dry run wrote");
    let told = sample.import(&[]).await;
    assert!(tree(&sample.source()) == source, "the source changed");
    let facts =
        |report: &str| Vec::from_iter(report.lines().filter(|it| it.starts_with(' ')).map(str::to_owned));
    assert_eq!(facts(&foretold), facts(&told));

    sample.write("memories/MEMORY.md", "Something new.");
    let home = tree(&sample.site.home());
    assert!(sample.import(&["--dry-run"]).await.starts_with("Would import:\n  Memories          2\n\n"));
    assert!(tree(&sample.site.home()) == home, "the dry run wrote to a home that is in use");
}

#[tokio::test]
async fn a_dry_run_does_not_create_the_database_that_is_named() {
    let sample = Sample::new().await;
    let mut dry_run = sample.site.command(&["import", "hermes", "--dry-run"]);
    assert!(dry_run.env("DATABASE_URL", "sqlite:new.db").output().await.unwrap().status.success());
    assert!(!sample.site.home().join("new.db").exists());
}

#[tokio::test]
async fn all_that_stays_behind_is_listed_with_its_reason() {
    let mut sample = Sample::new().await;
    let runs = "WITH RECURSIVE runs(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM runs WHERE n < 30)
                INSERT INTO sessions (id, source, started_at) SELECT 'run' || n, 'cron', n FROM runs";
    sample.change(runs).await;
    let expected = [
        ("agent.verbose", "no such setting"),
        ("display", "no such setting"),
        ("PAINT_API_KEY", "does not read it"),
        ("DISCORD_BOT_TOKEN", "switched off"),
        ("@somebody", "only by their ids"),
        ("linked", "QR code"),
        ("run5 and 25 more", "one run of a job"),
        ("1 of notes", "undone"),
        ("trip", "achieved"),
        ("dormant", "switched off"),
        ("bygone", "has passed"),
        ("auth.json", "subscription"),
    ];
    assert_skipped(&sample.import(&[]).await, &expected);
    assert_skipped(&sample.import(&["--verbose"]).await, &[("run30", "one run of a job")]);
}

#[tokio::test]
async fn a_repeat_brings_only_what_is_new_and_not_what_was_removed() {
    let mut sample = Sample::new().await;
    sample.import(&[]).await;
    let files = [sample.ours("config.yaml"), sample.ours(".env")];
    let store = sample.store().await;
    let job = store.jobs().await.unwrap()[0].id;
    store.write(move |tx| Box::pin(tx.remove_job(job))).await.unwrap();
    store.write(|tx| Box::pin(tx.forget("owner", "Likes green tea."))).await.unwrap();
    store.close().await;

    let report = sample.import(&[]).await;
    assert!(report.starts_with("Imported: nothing\n") && !report.contains("has its own"), "{report}");
    assert_eq!([sample.ours("config.yaml"), sample.ours(".env")], files);
    let store = sample.store().await;
    assert_eq!(store.jobs().await.unwrap(), []);
    assert_eq!(store.write(|tx| Box::pin(tx.memories("owner"))).await.unwrap(), ["Lives by the sea."]);
    store.close().await;

    let later = "INSERT INTO sessions (id, parent_session_id, started_at) VALUES ('sequel', 'trip', 1700000300);
                 INSERT INTO messages (session_id, role, content) VALUES ('sequel', 'user', 'And back?'), ('team', 'user', 'Now?')";
    sample.change(later).await;
    assert_skipped(&sample.import(&[]).await, &[("team", "written after")]);
    assert_eq!(titles(&sample, "telegram:7").await, ["And back?", "The trip", "How many notes are there?"]);
    assert_eq!(titles(&sample, "terminal:workspace").await, ["Hello from a terminal"]);
}

#[tokio::test]
async fn what_tenax_has_is_kept_with_its_comments() {
    let mut sample = Sample::new().await;
    let home = sample.site.home();
    let ours =
        include_str!("../../../../config/config.yaml").replace("#max_turns: 20", "max_turns: 5 # Enough.");
    fs::write(home.join("config.yaml"), &ours).unwrap();
    fs::write(home.join(".env"), "# Mine.\nTELEGRAM_ALLOWED_USERS=99").unwrap();
    fs::write(home.join("soul.md"), "Be brief.").unwrap();
    fs::create_dir_all(home.join("skills/shop/release")).unwrap();
    let (store, chat) = (sample.store().await, ChatKey::new("telegram", OWNER));
    let in_chat = chat.clone();
    let begun =
        store.write(|tx| Box::pin(async move { tx.create_session(&in_chat, jiff::Timestamp::now()).await }));
    let current = begun.await.unwrap();
    store.close().await;

    let report = sample.import(&[]).await;
    let kept = ["goals.max_turns", "TELEGRAM_ALLOWED_USERS", "SOUL.md", "skills/shop/release"];
    assert_skipped(&report, &kept.map(|name| (name, "Tenax has its own")));
    assert_skipped(&report, &[("telegram:7", "the chat stays in the session")]);
    let merged = sample.ours("config.yaml");
    let mut lines = merged.lines();
    assert!(ours.lines().all(|line| lines.any(|it| it == line)), "a line is lost:\n{merged}");
    let config = &sample.site.config;
    assert_eq!([&config["goals"]["max_turns"], &config["agent"]["max_steps"]], [5, 40]);
    assert_eq!(
        [&config["model"]["api_key"], &config["tools"]["approvals"]],
        ["${TENAX_MODEL_API_KEY}", "never"]
    );
    let env = sample.ours(".env");
    assert!(
        env.starts_with("# Mine.\nTELEGRAM_ALLOWED_USERS=99\n") && env.contains(KEY) && !env.contains(SECRET)
    );
    assert_eq!(home.join(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(sample.store().await.current_session(&chat).await.unwrap(), Some(current));
}

#[tokio::test]
async fn other_providers_and_servers_come_with_their_keys_in_the_env_file() {
    let mut sample = Sample::new().await;
    let theirs = json!({
        "model": {"provider": "anthropic", "default": "anthropic/claude-x-4.5", "base_url": "https://openrouter.ai/api/v1"},
        "custom_providers": [{"name": "Attic Box", "base_url": "http://127.0.0.1:9/v1", "key_env": "ATTIC_KEY"}],
        "fallback_providers": [
            {"provider": "nous", "model": "a"},
            {"provider": "openrouter", "model": "b"},
            {"provider": "deepseek", "model": "c"},
            {"provider": "custom:attic-box", "model": "d"},
        ],
        "terminal": {"cwd": "~", "env_passthrough": ["ATTIC_KEY"]},
        "mcp_servers": {
            "shop-db": {"command": "query", "args": ["--db", "${DATABASE_URL}"], "env": {"PASS": SECRET}},
            "lost": {"command": "query", "args": ["${NOWHERE}"]},
            "odd": {"url": "ftp://127.0.0.1"},
        },
    });
    sample.write("config.yaml", &theirs.to_string());
    let names = ["ANTHROPIC_API_KEY", "DEEPSEEK_API_KEY", "ATTIC_KEY", "DATABASE_URL"];
    sample.write(".env", &names.map(|name| format!("{name}={SECRET}-{name}\n")).concat());

    let expected = [
        ("fallback_providers.0", "subscription"),
        ("fallback_providers.1", "needs a key"),
        ("terminal.cwd", "could read the keys"),
        ("mcp_servers.lost", "NOWHERE is not set"),
        ("mcp_servers.odd", "http://"),
    ];
    assert_skipped(&sample.import(&[]).await, &expected);
    let config = &sample.site.config;
    assert_eq!(config["model"], json!({"provider": "anthropic", "default": "claude-x-4-5"}));
    let addresses: Vec<_> =
        config["fallback_providers"].as_array().unwrap().iter().map(|it| &it["base_url"]).collect();
    assert_eq!(addresses, ["https://api.deepseek.com/v1", "http://127.0.0.1:9/v1"]);
    assert_eq!(
        config["mcp_servers"]["shop-db"]["args"],
        json!(["--db", "${TENAX_MCP_SERVERS_SHOP_DB_ARGS_2}"])
    );
    assert!(!sample.ours("config.yaml").contains(SECRET));
    let env = sample.ours(".env");
    assert!(env.contains(&format!("TENAX_FALLBACK_PROVIDERS_2_API_KEY='{SECRET}-ATTIC_KEY'")), "{env}");
    assert!(!env.contains("\nDATABASE_URL="), "Tenax would take the server's database for its own");
}

#[tokio::test]
async fn one_bad_thing_costs_only_itself() {
    let mut sample = Sample::new().await;
    sample.write("config.yaml", &format!("model:\n  api_key: \"{SECRET}\n"));
    sample.write(".env", &format!("{SECRET}\nTELEGRAM_ALLOWED_USERS=7\n"));
    sample.write("pairing/slack-approved.json", "{");
    let job = |name, expr| json!({"name": name, "prompt": "Go", "schedule": {"kind": "cron", "expr": expr}});
    sample.write(
        "cron/jobs.json",
        &json!({"jobs": [3, job("never\u{1b}[2J", "0 0 31 2 *"), job("fine", "0 9 1 1 *")]}).to_string(),
    );
    symlink("../../../.env", sample.source().join("skills/shop/release/keys")).unwrap();
    symlink("scripts/bump.sh", sample.source().join("skills/shop/release/bump")).unwrap();
    let damage = "UPDATE state_meta SET value = '{' WHERE key = 'goal:notes';
                  UPDATE sessions SET started_at = 'soon', origin_json = '[' WHERE id = 'team';
                  UPDATE messages SET content = x'4869ff', timestamp = 1e300 WHERE session_id = 'team';
                  UPDATE messages SET tool_calls = '[{' WHERE id = 2";
    sample.change(damage).await;

    let report = sample.import(&[]).await;
    let expected = [
        ("config.yaml", "YAML can't be read at line"),
        ("line 1 of .env", "can't be read"),
        ("slack-approved.json", "not JSON"),
        ("job 1", "no prompt"),
        ("never␛[2J", "names no time"),
        ("release/keys", "link within its skill"),
        ("notes", "Goals: it can't be read"),
        ("1 of notes", "tool calls can't be read"),
    ];
    assert_skipped(&report, &expected);
    assert_eq!(titles(&sample, "telegram:-1005").await, ["Hi\u{fffd}"]);
    assert_eq!(sample.ours("skills/shop/release/bump"), "echo bumped\n");
    assert_eq!(sample.ours(".env"), "TELEGRAM_ALLOWED_USERS='7'\n");
    assert_eq!(sample.store().await.jobs().await.unwrap().len(), 1);

    let other = sample.site.folder();
    fs::write(other.join("state.db"), "This is no database.").unwrap();
    assert_skipped(&sample.import(&["--from", "."]).await, &[("state.db", "not a database")]);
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
    sample.write(".env", "A=1\n");
    symlink(sample.source().join(".env"), site.home().join(".env")).unwrap();
    assert!(site.fails(&["import", "hermes"]).await.contains("never written to"));
    assert_eq!(sample.ours(".env"), "A=1\n");
}
