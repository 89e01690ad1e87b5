//! `tenax doctor`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::json;
use tenax_llm::fake::{Answer, Call, KEY};
use tenax_matrix::fake::{BOT, PASSWORD};
use tenax_telegram::fake::{FakeTelegram, TOKEN};
use tenax_testkit::soon;
use tokio::process::Command;

use crate::matrix_synapse::Synapse;
use crate::site::{Site, verdict};

struct Report {
    code: Option<i32>,
    text: String,
}

impl Report {
    async fn of(mut command: Command) -> Self {
        let output = soon("the doctor", command.output()).await.unwrap();
        Self {
            code: output.status.code(),
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        }
    }

    #[track_caller]
    fn has(&self, grade: &str, subject: &str, words: &str) -> &Self {
        let start = format!("{grade:5}  {subject:13}  ");
        let found = self.text.lines().any(|line| line.starts_with(&start) && line.contains(words));
        assert!(found, "no `{start}…{words}` in:\n{}", self.text);
        self
    }

    #[track_caller]
    fn exits_with(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.text);
        self
    }
}

/// The models `chatty` and `judge` never call a tool, and `gone` is not there.
async fn site() -> Site {
    Site::new(async |call: Call| match call.model() {
        "gone" => Answer::error(404, "The model `gone` does not exist"),
        "chatty" => Answer::text("I would rather \u{1b}[2J talk."),
        "judge" => verdict(true, "It is four."),
        _ if call.body["tools"][0]["function"]["name"] == "ping" => {
            Answer::call("ping", json!({"word": "hello"}))
        }
        _ => Answer::text("Hello."),
    })
    .await
}

/// A `PATH` with only these of the machine's programs, and those that every machine has. It has no bash.
fn path_with(site: &Site, programs: &[&str]) -> PathBuf {
    let (folder, path) = (site.folder().join("programs"), std::env::var_os("PATH").unwrap());
    fs::create_dir_all(&folder).unwrap();
    for program in ["mktemp", "rm"].iter().chain(programs) {
        let real = std::env::split_paths(&path).map(|it| it.join(program)).find(|it| it.exists());
        symlink(real.unwrap(), folder.join(program)).ok();
    }
    folder
}

fn doctor(site: &Site) -> Command {
    let mut command = site.command(&["doctor"]);
    command.env("PATH", path_with(site, &[]));
    command
}

fn script(path: &Path, body: &str) {
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[tokio::test]
async fn a_sound_installation_passes_beside_its_daemon_and_leaves_it_alone() {
    let (mut site, telegram) = (site().await, FakeTelegram::start().await);
    site.config["fallback_providers"] = json!([{"model": "spare"}]);
    site.config["auxiliary"]["transcription"] = json!({"base_url": site.provider.base_url(), "api_key": KEY});
    site.config["platforms"] = json!({
        "telegram": {"token": TOKEN, "api_url": telegram.api_url(), "allowed_users": [42]},
        "webhook": {"routes": {"issues": {"verify": "github", "secret": "a-long-enough-secret", "prompt": "Look."}}},
    });
    let daemon = site.serve().await;
    telegram.called("getUpdates", 2).await;
    // The daemon fills the commands' home when it tries its workspace, and takes a reload only after that.
    site.succeeds(&["reload"]).await;
    let logins = site.home().join("sandbox-home/.git-credentials");
    fs::write(&logins, "the daemon's").unwrap();

    let report = Report::of(doctor(&site)).await;
    report.exits_with(0).has("ok", "config", "is valid").has("ok", "database", "");
    report.has("ok", "daemon", &daemon.url).has("ok", "workspace", "can write");
    report.has("ok", "telegram", "@fake_bot").has("ok", "webhook", "/webhooks/issues");
    report.has("ok", "model", "agent made a tool call").has("ok", "fallback 1", "spare made a tool call");
    report.has("ok", "judge", "gave a verdict").has("ok", "transcription", "").has(
        "warn",
        "git",
        "install it",
    );
    assert!(!report.text.contains(TOKEN) && !report.text.contains(KEY));

    assert!(logins.exists());
    assert_eq!(site.home().join("workspace").read_dir().unwrap().count(), 0);
    telegram.person(42).say("still there?");
    telegram.person(42).sees("Hello.").await;
}

#[tokio::test]
async fn every_fault_is_found_in_one_run_and_has_its_cure() {
    let (mut site, telegram) = (site().await, FakeTelegram::start().await);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    site.config["http"]["listen"] = json!(taken.local_addr().unwrap());
    site.config["model"]["default"] = json!("chatty");
    site.config["fallback_providers"] = json!([{"model": "spare"}, {"model": "gone"}]);
    site.config["auxiliary"] = json!({
        "goal_judge": {"model": "agent"},
        "transcription": {"base_url": site.provider.base_url(), "api_key": "sk-hush"},
    });
    site.config["goals"] = json!({"max_cost": "$5"});
    site.config["platforms"] = json!({
        "telegram": {"token": "1:hush", "api_url": telegram.api_url()},
        "discord": {"token": "hush"},
        "webhook": {"routes": {"ci": {"verify": "github", "secret": "a-long-enough-hush", "prompt": "Look.", "deliver": "slack:C1"}}},
    });
    fs::write(
        site.home().join("tenax.db"),
        "not a database, though long enough to be read as one".repeat(20),
    )
    .unwrap();

    let report = Report::of(doctor(&site)).await;
    report.exits_with(1).has("FAULT", "database", "tenax.db").has("FAULT", "daemon", "http.listen");
    report.has("FAULT", "telegram", "@BotFather").has("FAULT", "discord", "Reset Token");
    report.has("FAULT", "webhook", "slack is not on").has("FAULT", "budget", "give it a `price`");
    report.has("FAULT", "model", "choose a model that can call tools").has("ok", "fallback 1", "spare");
    report.has("FAULT", "fallback 2", "gone").has("FAULT", "judge", "held no verdict");
    report.has("FAULT", "transcription", "key");
    assert!(
        report.text.contains("10 faults") && !report.text.contains("hush") && !report.text.contains('\u{1b}'),
        "{}",
        report.text
    );
}

#[tokio::test]
async fn a_broken_config_is_a_fault_and_the_sandbox_is_still_tried() {
    let mut site = site().await;
    site.config["gaols"] = json!({});
    let report = Report::of(doctor(&site)).await;
    report.exits_with(1).has("FAULT", "config", "goals").has("warn", "not tested", "models").has(
        "ok",
        "workspace",
        "",
    );
    assert!(site.provider.calls().is_empty());
}

#[tokio::test]
async fn without_a_model_it_says_how_to_get_one() {
    let mut site = site().await;
    site.config = json!({"http": site.config["http"]});
    Report::of(doctor(&site)).await.exits_with(1).has("FAULT", "model", "OPENROUTER_API_KEY");
}

#[tokio::test]
async fn what_only_the_daemon_can_see_is_reported_too() {
    let (mut site, telegram) = (site().await, FakeTelegram::start().await);
    site.config["platforms"] = json!({"telegram": {"token": TOKEN, "api_url": telegram.api_url()}});
    telegram.set_webhook(true);
    let mut daemon = site.serve().await;
    daemon.logs("keeps trying").await;
    Report::of(doctor(&site)).await.exits_with(1).has("FAULT", "daemon", "not connected to telegram");
}

#[tokio::test]
async fn a_daemon_that_stands_by_is_no_stranger_on_the_port() {
    let mut site = site().await;
    let main = tenax_http::Listener::bind(([127, 0, 0, 1], 0).into(), "http.listen").await.unwrap();
    site.config["http"]["listen"] = json!(main.address());
    let standby = tenax_http::Listeners { main, public: None };
    tokio::spawn(async move { standby.stand_by(std::future::pending::<()>()).await });
    Report::of(doctor(&site)).await.exits_with(0).has("ok", "daemon", "standing by");
}

#[tokio::test]
#[ignore = "needs git"]
async fn git_commits_in_the_sandbox_and_a_missing_identity_has_its_cure() {
    let site = site().await;
    path_with(&site, &["git"]);
    let examine = || Report::of(doctor(&site));
    examine().await.exits_with(0).has("ok", "git", "git version").has(
        "warn",
        "git identity",
        "git config --global",
    );
    fs::write(site.home().with_file_name(".gitconfig"), "[user]\nname = Owner\nemail = owner@example.org\n")
        .unwrap();
    examine().await.has("ok", "git identity", "Owner <owner@example.org>");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn the_sandbox_is_tried_for_real() {
    // Commands can read all of /tmp.
    let (mut site, apart) = (site().await, tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let [home, runtime] = ["it's home", "runtime"].map(|name| apart.path().join(name));
    [&home, &runtime].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    script(&runtime.join("node"), "echo v99");
    script(&path_with(&site, &[]).join("node"), &format!("exec '{}/node'", runtime.display()));
    script(&path_with(&site, &[]).join("ruby"), "echo no such version; exit 1");
    let examine = |site: &Site| {
        let mut command = doctor(site);
        fs::copy(site.home().join("config.yaml"), home.join("config.yaml")).unwrap();
        command.env("TENAX_HOME", &home);
        Report::of(command)
    };

    let report = examine(&site).await;
    report.exits_with(1).has("ok", "secrets", "can't read").has("FAULT", "node", "tools.read_paths");
    report.has("warn", "ruby", "no such version");

    site.config["tools"]["read_paths"] = json!([runtime]);
    examine(&site).await.exits_with(0).has("ok", "node", "v99");

    fs::write(site.folder().join("keys"), "").unwrap();
    symlink(site.folder().join("keys"), home.join(".env")).unwrap();
    examine(&site).await.has("ok", "secrets", "can't read").has("warn", "sandbox", "under /tmp");
}

#[tokio::test]
#[ignore = "needs Synapse, which .ci/synapse installs"]
async fn a_matrix_password_is_tried_at_a_real_homeserver() {
    let (mut site, synapse) = (site().await, Synapse::start().await);
    synapse.register(BOT).await;
    site.config["platforms"] =
        json!({"matrix": {"homeserver": synapse.url, "user_id": BOT, "password": "wrong"}});
    Report::of(doctor(&site)).await.exits_with(1).has("FAULT", "matrix", "MATRIX_PASSWORD");
    site.config["platforms"]["matrix"]["password"] = json!(PASSWORD);
    Report::of(doctor(&site)).await.exits_with(0).has("ok", "matrix", BOT);
    assert!(!site.home().join("matrix").exists());
}
