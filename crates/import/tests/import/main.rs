//! The importer, from a made-up Hermes home into a real home and database.

#![cfg(test)]

mod sample;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use tenax_core::ids::{ChatKey, PersonId};
use tenax_import::Options;
use tenax_import::fake::{OWNER, SECRET, tree};
use tenax_llm::fake::KEY;
use tenax_store::{jobs, memory, sessions};

use self::sample::Sample;

const DRY_RUN: Options = Options { from: None, dry_run: true, verbose: false };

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
    let listed = store.write(|tx| Box::pin(async move { sessions::list(tx, &chat).await })).await.unwrap();
    store.close().await;
    listed.into_iter().map(|session| session.title).collect()
}

#[tokio::test]
async fn the_source_never_changes_and_a_dry_run_only_tells() {
    let sample = Sample::new().await;
    fs::write(sample.home().join("config.yaml"), "# Mine.\n").unwrap();
    let (source, home) = (tree(&sample.hermes.root), tree(&sample.home()));
    assert!(!source[&sample.hermes.root.join("state.db-wal")].is_empty());

    let foretold = sample.import(DRY_RUN).await;
    assert!(tree(&sample.home()) == home, "the dry run wrote");
    let told = sample.import(Options::default()).await;
    assert!(tree(&sample.hermes.root) == source, "the source changed");
    let facts =
        |report: &str| Vec::from_iter(report.lines().filter(|it| it.starts_with(' ')).map(str::to_owned));
    assert_eq!(facts(&foretold), facts(&told));

    sample.hermes.write("memories/MEMORY.md", "Something new.");
    let home = tree(&sample.home());
    assert!(sample.import(DRY_RUN).await.starts_with("Would import:\n  Memories          2\n\n"));
    assert!(tree(&sample.home()) == home, "the dry run wrote to a home that is in use");
}

#[tokio::test]
async fn all_that_stays_behind_is_listed_with_its_reason() {
    let mut sample = Sample::new().await;
    let runs = "WITH RECURSIVE runs(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM runs WHERE n < 30)
                INSERT INTO sessions (id, source, started_at) SELECT 'run' || n, 'cron', n FROM runs";
    sample.hermes.change(runs).await;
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
    assert_skipped(&sample.import(Options::default()).await, &expected);
    assert_skipped(
        &sample.import(Options { verbose: true, ..Options::default() }).await,
        &[("run30", "one run of a job")],
    );
}

#[tokio::test]
async fn a_repeat_brings_only_what_is_new_and_not_what_was_removed() {
    let mut sample = Sample::new().await;
    sample.import(Options::default()).await;
    let files = [sample.ours("config.yaml"), sample.ours(".env")];
    let store = sample.store().await;
    let job = jobs::all(&store).await.unwrap()[0].id;
    store.write(move |tx| Box::pin(jobs::remove(tx, job))).await.unwrap();
    store
        .write(|tx| Box::pin(async { memory::remove(tx, &PersonId::owner(), "Likes green tea.").await }))
        .await
        .unwrap();
    store.close().await;

    let report = sample.import(Options::default()).await;
    assert!(report.starts_with("Imported: nothing\n") && !report.contains("has its own"), "{report}");
    assert_eq!([sample.ours("config.yaml"), sample.ours(".env")], files);
    let store = sample.store().await;
    assert_eq!(jobs::all(&store).await.unwrap(), []);
    assert_eq!(
        store.write(|tx| Box::pin(async { memory::list(tx, &PersonId::owner()).await })).await.unwrap(),
        ["Lives by the sea."]
    );
    store.close().await;

    let later = "INSERT INTO sessions (id, parent_session_id, started_at) VALUES ('sequel', 'trip', 1700000300);
                 INSERT INTO messages (session_id, role, content) VALUES ('sequel', 'user', 'And back?'), ('team', 'user', 'Now?')";
    sample.hermes.change(later).await;
    assert_skipped(&sample.import(Options::default()).await, &[("team", "written after")]);
    assert_eq!(titles(&sample, "telegram:7").await, ["And back?", "The trip", "How many notes are there?"]);
    assert_eq!(titles(&sample, "terminal:workspace").await, ["Hello from a terminal"]);
}

#[tokio::test]
async fn what_tenax_has_is_kept_with_its_comments() {
    let sample = Sample::new().await;
    let home = sample.home();
    let ours =
        include_str!("../../../../config/config.yaml").replace("#max_turns: 20", "max_turns: 5 # Enough.");
    fs::write(home.join("config.yaml"), &ours).unwrap();
    fs::write(home.join(".env"), "# Mine.\nTELEGRAM_ALLOWED_USERS=99").unwrap();
    fs::write(home.join("soul.md"), "Be brief.").unwrap();
    fs::create_dir_all(home.join("skills/shop/release")).unwrap();
    let (store, chat) = (sample.store().await, ChatKey::new("telegram", OWNER));
    let in_chat = chat.clone();
    let begun = store
        .write(|tx| Box::pin(async move { sessions::create(tx, &in_chat, jiff::Timestamp::now()).await }));
    let current = begun.await.unwrap();
    store.close().await;

    let report = sample.import(Options::default()).await;
    let kept = ["goals.max_turns", "TELEGRAM_ALLOWED_USERS", "SOUL.md", "skills/shop/release"];
    assert_skipped(&report, &kept.map(|name| (name, "Tenax has its own")));
    assert_skipped(&report, &[("telegram:7", "the chat stays in the session")]);
    let merged = sample.ours("config.yaml");
    let mut lines = merged.lines();
    assert!(ours.lines().all(|line| lines.any(|it| it == line)), "a line is lost:\n{merged}");
    let config = sample.config();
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
    assert_eq!(
        sample.store().await.records().current_session(&chat).await.unwrap().unwrap().session,
        current
    );
}

#[tokio::test]
async fn other_providers_and_servers_come_with_their_keys_in_the_env_file() {
    let sample = Sample::new().await;
    let theirs = json!({
        "model": {"provider": "anthropic", "default": "anthropic/claude-x-4.5", "base_url": "https://openrouter.ai/api/v1"},
        "custom_providers": [{"name": "Attic Box", "base_url": "http://127.0.0.1:9/v1", "key_env": "ATTIC_KEY"}],
        "fallback_providers": [
            {"provider": "nous", "model": "a"},
            {"provider": "openrouter", "model": "b"},
            {"provider": "deepseek", "model": "c"},
            {"provider": "custom:attic-box", "model": "d"},
        ],
        "terminal": {"cwd": sample.home().parent(), "env_passthrough": ["ATTIC_KEY"]},
        "mcp_servers": {
            "shop-db": {"command": "query", "args": ["--db", "${DATABASE_URL}"], "env": {"PASS": SECRET}},
            "lost": {"command": "query", "args": ["${NOWHERE}"]},
            "odd": {"url": "ftp://127.0.0.1"},
        },
    });
    sample.hermes.write("config.yaml", &theirs.to_string());
    let names = ["ANTHROPIC_API_KEY", "DEEPSEEK_API_KEY", "ATTIC_KEY", "DATABASE_URL"];
    sample.hermes.write(".env", &names.map(|name| format!("{name}={SECRET}-{name}\n")).concat());

    let expected = [
        ("fallback_providers.0", "subscription"),
        ("fallback_providers.1", "needs a key"),
        ("terminal.cwd", "could read the keys"),
        ("mcp_servers.lost", "NOWHERE is not set"),
        ("mcp_servers.odd", "http://"),
    ];
    assert_skipped(&sample.import(Options::default()).await, &expected);
    let config = sample.config();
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
async fn reasoning_output_limits_headers_and_tool_lists_come_over() {
    let sample = Sample::new().await;
    let theirs = json!({
        "model": {"provider": "attic", "default": "m", "max_tokens": 9000, "default_headers": {"X-Team": 7}},
        "providers": {"attic": {"base_url": "http://127.0.0.1:9/v1", "extra_headers": {"X-Pass": SECRET}}},
        "agent": {"reasoning_effort": "ultra"},
        "auxiliary": {"goal_judge": {"model": "small", "reasoning_effort": false}},
        "mcp_servers": {"shop": {"command": "query", "tools": {"exclude": ["erase"]}}},
    });
    sample.hermes.write("config.yaml", &theirs.to_string());
    sample.import(Options::default()).await;
    let config = sample.config();
    let model = &config["model"];
    assert_eq!((&model["reasoning_effort"], &model["max_output_tokens"]), (&json!("max"), &json!(9000)));
    let headers =
        json!({"X-Team": "${TENAX_MODEL_HEADERS_X_TEAM}", "X-Pass": "${TENAX_MODEL_HEADERS_X_PASS}"});
    assert_eq!(model["headers"], headers);
    assert!(sample.ours(".env").contains(&format!("TENAX_MODEL_HEADERS_X_PASS='{SECRET}'")));
    assert_eq!(config["auxiliary"]["goal_judge"]["reasoning_effort"], "none");
    assert_eq!(config["mcp_servers"]["shop"]["tools"], json!({"exclude": ["erase"]}));
}

#[tokio::test]
async fn a_chatgpt_plan_and_servers_with_oauth_come_over_without_their_logins() {
    let sample = Sample::new().await;
    let oauth =
        json!({"client_id": "mine", "client_secret": SECRET, "redirect_port": 8123, "client_name": "Me"});
    let theirs = json!({
        "model": {"provider": "openai-codex", "default": "gpt-5.4", "base_url": "http://127.0.0.1:9/codex", "max_tokens": 9000},
        "delegation": {"model": "small", "reasoning_effort": "low", "max_iterations": 50},
        "timezone": "UTC",
        "logging": {"level": "WARNING"},
        "mcp_servers": {
            "notes": {"url": "http://127.0.0.1:9/mcp", "auth": "oauth"},
            "shop": {"url": "http://127.0.0.1:9/mcp", "auth": "oauth", "oauth": oauth},
        },
    });
    sample.hermes.write("config.yaml", &theirs.to_string());
    sample.hermes.write(".env", "HERMES_TIMEZONE=Asia/Seoul\n");
    sample.hermes.write("mcp-tokens/notes.json", SECRET);

    let report = sample.import(Options::default()).await;
    let expected = [
        ("model.max_tokens", "ChatGPT plan"),
        ("delegation.max_iterations", "no such setting"),
        ("mcp_servers.shop.oauth.client_name", "no such setting"),
        ("mcp-tokens", "Hermes's own"),
    ];
    assert_skipped(&report, &expected);
    for name in ["chatgpt", "notes", "shop"] {
        assert!(report.contains(&format!("Run `tenax login {name}`")), "{report}");
    }
    let config = sample.config();
    assert_eq!(config["model"], json!({"provider": "chatgpt", "default": "gpt-5.4"}));
    assert_eq!(config["auxiliary"]["delegate"], json!({"default": "small", "reasoning_effort": "low"}));
    assert_eq!((&config["timezone"], &config["log"]["level"]), (&json!("Asia/Seoul"), &json!("warn")));
    let secret = "${TENAX_MCP_SERVERS_SHOP_OAUTH_CLIENT_SECRET}";
    let oauth = json!({"client_id": "mine", "client_secret": secret, "redirect_port": 8123});
    assert_eq!(config["mcp_servers"]["shop"]["oauth"], oauth);
    assert!(!sample.home().join("logins").exists());
}

#[tokio::test]
async fn one_bad_thing_costs_only_itself() {
    let mut sample = Sample::new().await;
    sample.hermes.write("config.yaml", &format!("model:\n  api_key: \"{SECRET}\n"));
    sample.hermes.write(".env", &format!("{SECRET}\nTELEGRAM_ALLOWED_USERS=7\n"));
    sample.hermes.write("pairing/slack-approved.json", "{");
    let job = |name, expr| json!({"name": name, "prompt": "Go", "schedule": {"kind": "cron", "expr": expr}});
    sample.hermes.write(
        "cron/jobs.json",
        &json!({"jobs": [3, job("never\u{1b}[2J", "0 0 31 2 *"), job("fine", "0 9 1 1 *")]}).to_string(),
    );
    symlink("../../../.env", sample.hermes.root.join("skills/shop/release/keys")).unwrap();
    symlink("scripts/bump.sh", sample.hermes.root.join("skills/shop/release/bump")).unwrap();
    let damage = "UPDATE state_meta SET value = '{' WHERE key = 'goal:notes';
                  UPDATE sessions SET started_at = 'soon', origin_json = '[' WHERE id = 'team';
                  UPDATE messages SET content = x'4869ff', timestamp = 1e300 WHERE session_id = 'team';
                  UPDATE messages SET tool_calls = '[{' WHERE id = 2";
    sample.hermes.change(damage).await;

    let report = sample.import(Options::default()).await;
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
    let store = sample.store().await;
    assert_eq!(jobs::all(&store).await.unwrap().len(), 1);
    store.close().await;

    let other = sample.home().with_file_name("other");
    fs::create_dir(&other).unwrap();
    fs::write(other.join("state.db"), "This is no database.").unwrap();
    assert_skipped(
        &sample.import(Options { from: Some(other), ..Options::default() }).await,
        &[("state.db", "not a database")],
    );
}
