//! Settings without a restart.

use std::fs;
use std::path::Path;

use futures::future::join_all;
use hmac::{Hmac, KeyInit, Mac};
use rustix::process::Signal;
use serde_json::{Value, json};
use sha2::Sha256;
use tenax_llm::fake::{Answer, Call};
use tenax_telegram::fake::{FakeTelegram, TOKEN};
use tenax_testkit::soon;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::sync::{mpsc, oneshot};

use crate::daemon::{OWNER, add_telegram};
use crate::site::{Daemon, HTTP_TOKEN, Site, get, shell};

const MEMBER: i64 = 8;

/// The model's calls, which the test answers one by one.
struct Calls(mpsc::UnboundedReceiver<(Call, oneshot::Sender<Answer>)>);

impl Calls {
    async fn site() -> (Site, Self) {
        let (sender, calls) = mpsc::unbounded_channel();
        let site = Site::new(move |call| {
            let (answer, answered) = oneshot::channel();
            sender.send((call, answer)).ok();
            async { answered.await.unwrap_or_else(|_| Answer::text("Unanswered.")) }
        });
        (site.await, Self(calls))
    }

    async fn next(&mut self) -> (Call, oneshot::Sender<Answer>) {
        soon("a model call", self.0.recv()).await.unwrap()
    }

    async fn answer(&mut self, answer: Answer) -> Call {
        let (call, reply) = self.next().await;
        assert!(reply.send(answer).is_ok());
        call
    }
}

/// Makes a named pipe. It ends when the last process that writes to it has.
fn fifo(path: &Path) -> pipe::Receiver {
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
    pipe::OpenOptions::new().open_receiver(path).unwrap()
}

async fn deliver(daemon: &Daemon, route: &str, secret: &str) -> u16 {
    let (url, body) =
        (format!("{}/webhooks/{route}", daemon.url).parse().unwrap(), json!({ "title": secret }).to_string());
    let signature = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(&body).finalize();
    let request = tenax_net::client(&url).await.unwrap().post(url).header("content-type", "application/json");
    let request =
        request.header("x-hub-signature-256", format!("sha256={}", hex::encode(signature.into_bytes())));
    let request = request.header("x-github-event", "issues").header("x-github-delivery", secret);
    request.body(body).send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_turn_and_its_process_go_on_and_the_next_turn_has_the_new_settings() {
    let (mut site, mut calls) = Calls::site().await;
    let telegram = add_telegram(&mut site).await;
    let (owner, daemon) = (telegram.person(OWNER), site.serve().await);
    let mut process = fifo(&site.home().join("workspace/fifo"));
    owner.say("Start the server");
    let start = json!({"command": "exec > fifo; printf x; sleep 600", "background": true});
    calls.answer(Answer::call("shell", start)).await;
    soon("the process to begin", process.read_u8()).await.unwrap();
    let (_, under_way) = calls.next().await;

    fs::write(site.home().join(".env"), "\u{feff}COLOUR=teal\r\n").unwrap();
    site.config["model"]["default"] = json!("successor");
    site.config["tools"]["env"] = json!({"COLOUR": "${COLOUR}"});
    site.config["log"] = json!({"level": "debug"});
    assert_eq!(
        site.succeeds(&["reload"]).await,
        "Reloaded. Changed: model.default, tools.env, COLOUR.\nStill needs a restart: log.level.\n"
    );
    assert!(under_way.send(shell("echo \"[$COLOUR]\"")).is_ok());
    let kept = calls.answer(Answer::text("It runs.")).await;
    assert!(kept.model() == "agent" && kept.last_text().contains("[]"), "{}", kept.last_text());
    owner.sees("It runs.").await;

    owner.say("Which colour?");
    assert_eq!(calls.answer(shell("echo \"[$COLOUR]\"")).await.model(), "successor");
    assert!(calls.answer(Answer::text("Teal.")).await.last_text().contains("[teal]"));
    owner.sees("Teal.").await;
    owner.say("/usage");
    owner.sees("agent (agent): 3 calls").await;
    assert_eq!(telegram.calls("getMe").len(), 1, "an unchanged platform keeps its connection");
    assert_eq!(site.succeeds(&["reload"]).await, "Reloaded.\nStill needs a restart: log.level.\n");

    assert!(process.try_read(&mut [0]).is_err(), "the process still has the pipe open");
    owner.say("/stop");
    soon("/stop to end the process", process.read_to_end(&mut Vec::new())).await.unwrap();
    assert!(daemon.end(Signal::TERM).await.success());
}

#[tokio::test]
async fn settings_that_do_not_load_are_refused_and_the_old_ones_stay() {
    let mut site = Site::polite().await;
    let telegram = add_telegram(&mut site).await;
    let (owner, mut daemon) = (telegram.person(OWNER), site.serve().await);
    fs::write(site.home().join("config.yaml"), "goals:\n  max_turn: 3\n").unwrap();
    daemon.signal(Signal::HUP);
    assert!(daemon.logs("Nothing was reloaded").await.contains("line 2"));
    owner.say("/reload");
    assert!(
        owner.sees("the old settings stay").await.text.contains("line 2 (goals): unknown key `max_turn`")
    );

    site.config["model"]["default"] = json!("successor");
    let sound = site.config.clone();
    for (section, slip, words) in [
        ("goals", json!({"max_turn": 3}), "did you mean `max_turns`"),
        ("tools", json!({"read_paths": ["missing"]}), "tools.read_paths"),
        ("mcp_servers", json!({"empty": {"trusted": true}}), "mcp_servers.empty"),
        ("platforms", json!({"telegram": {"token": "no token"}}), "The settings of telegram can't work"),
        ("http", json!({"token": "another-token-for-tests"}), "http.token needs a restart"),
    ] {
        site.config = sound.clone();
        site.config[section] = slip;
        let said = site.fails(&["reload"]).await;
        assert!(said.contains("Nothing was reloaded") && said.contains(words), "{said}");
    }
    owner.say("hi");
    owner.sees("Hello.").await;
    assert_eq!(site.provider.calls()[0].model(), "agent");

    site.config = sound;
    site.write_config();
    daemon.signal(Signal::HUP);
    daemon.logs("Reloaded. Changed: model.default.").await;
}

#[tokio::test]
async fn of_several_reloads_at_once_one_finds_the_change() {
    let mut site = Site::polite().await;
    let _daemon = site.serve().await;
    let telegram = add_telegram(&mut site).await;
    let mut commands = [(); 4].map(|()| site.command(&["reload"]));
    let outputs = soon("the reloads", join_all(commands.iter_mut().map(|command| command.output()))).await;
    let mut answers: Vec<_> =
        outputs.into_iter().map(|it| String::from_utf8(it.unwrap().stdout).unwrap()).collect();
    answers.sort();
    assert!(answers[0].ends_with("telegram is now on.\n"), "{answers:?}");
    assert_eq!(answers[1..], ["Reloaded. No setting has changed.\n"; 3]);
    telegram.person(OWNER).say("hi");
    telegram.person(OWNER).sees("Hello.").await;
    assert_eq!(telegram.calls("getMe").len(), 1);
}

#[tokio::test]
async fn a_platforms_work_waits_while_it_is_off_whether_or_not_tenax_restarts_meanwhile() {
    let (mut site, mut calls) = Calls::site().await;
    let telegram = add_telegram(&mut site).await;
    let (owner, mut daemon) = (telegram.person(OWNER), site.serve().await);
    for restarts in [false, true] {
        owner.say("A question");
        let _interrupted = calls.next().await;
        let platforms = site.config["platforms"].take();
        assert!(site.succeeds(&["reload"]).await.contains("telegram is off"));
        assert_eq!(get(format!("{}/api/platforms", daemon.url), Some(HTTP_TOKEN)).await.1, "[]");
        if restarts {
            daemon.end(Signal::TERM).await;
            daemon = site.serve().await;
        }
        site.config["platforms"] = platforms;
        assert!(site.succeeds(&["reload"]).await.contains("telegram is now on"));
        let reply = format!("An answer, {restarts}.");
        assert!(calls.answer(Answer::text(&reply)).await.last_text().contains("A question"));
        owner.sees(&reply).await;
    }
}

#[tokio::test]
async fn what_could_not_be_sent_goes_out_once_the_platform_is_mended() {
    let mut site = Site::polite().await;
    let telegram = add_telegram(&mut site).await;
    let (sound, chat) = (site.config["platforms"].clone(), format!("telegram:{OWNER}"));
    let owner = telegram.person(OWNER);
    let mut daemon = site.serve().await;
    owner.say("hi");
    owner.sees("Hello.").await;
    // A port that is bound and does not listen refuses every connection.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    for (command, answer, restarts) in [("/sessions", "hi", false), ("/help", "/reload", true)] {
        site.config["platforms"]["telegram"]["api_url"] =
            json!(format!("http://{}", closed.local_addr().unwrap()));
        assert!(site.succeeds(&["reload"]).await.contains("telegram was restarted"));
        site.succeeds(&["send", "--chat", &chat, command]).await;
        daemon.logs("will be tried again").await;
        daemon.log.clear();
        if restarts {
            daemon.end(Signal::TERM).await;
            site.config["platforms"] = Value::Null;
            daemon = site.serve().await;
        }
        site.config["platforms"] = sound.clone();
        site.succeeds(&["reload"]).await;
        owner.sees(answer).await;
    }
}

#[tokio::test]
async fn a_platform_follows_its_variables_and_one_that_has_failed_is_tried_again() {
    let mut site = Site::polite().await;
    let telegram = FakeTelegram::start().await;
    site.config["platforms"]["telegram"] = json!({"api_url": telegram.api_url(), "allowed_users": [OWNER]});
    let (env_file, revoked) = (site.home().join(".env"), format!("{TOKEN}x"));
    fs::write(&env_file, format!("TELEGRAM_BOT_TOKEN={revoked}\n")).unwrap();
    let mut daemon = site.serve().await;
    daemon.logs("wrong or revoked").await;
    assert_eq!(
        site.succeeds(&["reload"]).await,
        "Reloaded. No setting has changed.\ntelegram was restarted.\n"
    );

    fs::write(&env_file, format!("TELEGRAM_BOT_TOKEN={TOKEN}\nOLLAMA_HOST=elsewhere\n")).unwrap();
    let said = site.succeeds(&["reload"]).await;
    assert!(said.starts_with("Reloaded. Changed: TELEGRAM_BOT_TOKEN.\ntelegram was restarted.\n"), "{said}");
    assert!(said.contains("OLLAMA_HOST has changed in .env, but") && !said.contains(TOKEN), "{said}");
    telegram.person(OWNER).say("hi");
    telegram.person(OWNER).sees("Hello.").await;
}

#[tokio::test]
async fn routes_come_change_and_go() {
    let mut site = Site::polite().await;
    let telegram = add_telegram(&mut site).await;
    let daemon = site.serve().await;
    assert_eq!(deliver(&daemon, "issues", "first").await, 404);
    let route = json!({"verify": "github", "secret": "first", "prompt": "Triage {{ title }}", "deliver": "telegram:7"});
    site.config["platforms"]["webhook"] = json!({"routes": {"issues": route}});
    assert!(site.succeeds(&["reload"]).await.contains("platforms.webhook.routes.issues"));
    assert_eq!(deliver(&daemon, "issues", "first").await, 202);
    telegram.person(OWNER).sees("Hello.").await;

    site.config["platforms"]["webhook"]["routes"]["issues"]["secret"] = json!("second");
    site.succeeds(&["reload"]).await;
    assert_eq!(deliver(&daemon, "issues", "first").await, 401);
    assert_eq!(deliver(&daemon, "issues", "second").await, 202);
    site.config["platforms"]["webhook"].take();
    site.succeeds(&["reload"]).await;
    assert_eq!(deliver(&daemon, "issues", "second").await, 404);
}

#[tokio::test]
async fn only_an_owner_reloads_and_somebody_who_is_taken_off_the_list_loses_their_work() {
    let (mut site, mut calls) = Calls::site().await;
    let telegram = add_telegram(&mut site).await;
    site.config["platforms"]["telegram"]["owners"] = json!([OWNER]);
    site.config["platforms"]["telegram"]["allowed_users"] = json!([MEMBER]);
    let (owner, member, _daemon) = (telegram.person(OWNER), telegram.person(MEMBER), site.serve().await);
    member.say("/reload");
    member.sees("Only an owner can reload").await;
    member.say("A long job");
    let _under_way = calls.next().await;

    site.config["platforms"]["telegram"]["allowed_users"].take();
    site.write_config();
    owner.say("/reload");
    let answer = owner.sees("Reloaded").await.text;
    assert!(
        answer.contains("telegram was restarted.\ntelegram:8 is no longer admitted as a member."),
        "{answer}"
    );
    member.sees("Ended, because").await;
    member.say("Are you there?");
    member.sees("tenax pair").await;
}

#[tokio::test]
async fn a_raised_daily_limit_lets_the_turn_go_on() {
    let mut site =
        Site::new(async |call| Answer::text(&format!("Reply {}.", call.messages().len() / 2))).await;
    let telegram = add_telegram(&mut site).await;
    site.config["limits"] = json!({"owner": "1 tokens"});
    let (owner, _daemon) = (telegram.person(OWNER), site.serve().await);
    owner.say("one");
    owner.sees("Reply 1.").await;
    owner.say("two");
    owner.sees("raises limits.owner and reloads").await;
    site.config["limits"] = json!({"owner": "1M tokens"});
    site.succeeds(&["reload"]).await;
    owner.sees("Reply 2.").await;
}

#[tokio::test]
async fn an_mcp_server_is_restarted_only_if_its_settings_have_changed() {
    let mut site = Site::polite().await;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/tests/tools/mcp_strict_server.sh");
    let folder = site.folder();
    let server = |pipe: &str| {
        let start = r#"exec 3> "$1"; printf x >&3; exec sh "$0" server/discover"#;
        json!({"command": "sh", "args": ["-c", start, script, folder.join(pipe)]})
    };
    let [mut kept, mut old, mut new] = ["kept", "old", "new"].map(|name| fifo(&folder.join(name)));
    site.config["mcp_servers"] = json!({"kept": server("kept"), "changed": server("old")});
    let _daemon = site.serve().await;
    site.succeeds(&["send", "hi"]).await;
    soon("the first server", kept.read_u8()).await.unwrap();
    soon("the second server", old.read_u8()).await.unwrap();
    while kept.try_read(&mut [0]).is_ok_and(|bytes| bytes > 0) {}

    site.config["mcp_servers"]["changed"] = server("new");
    site.config["mcp_servers"]["changed"]["tools"] = json!({"exclude": ["erase"]});
    assert_eq!(site.succeeds(&["reload"]).await, "Reloaded. Changed: mcp_servers.changed.\n");
    soon("the new server to start", new.read_u8()).await.unwrap();
    soon("the old server to end", old.read_to_end(&mut Vec::new())).await.unwrap();
    site.succeeds(&["send", "hi"]).await;
    let offered = site.provider.calls().remove(1).raw;
    assert!(offered.contains("kept__erase") && offered.contains("changed__get_row"), "{offered}");
    assert!(!offered.contains("changed__erase"));
    assert!(kept.try_read(&mut [0]).is_err(), "the unchanged server neither ended nor started again");
}

#[tokio::test]
async fn a_newly_linked_skill_is_taken_up() {
    let site = Site::polite().await;
    let _daemon = site.serve().await;
    let folder = site.folder().canonicalize().unwrap();
    fs::write(folder.join("SKILL.md"), "---\ndescription: Brew green tea\n---\nBoil water.").unwrap();
    std::os::unix::fs::symlink(folder, site.home().join("skills/tea")).unwrap();
    assert_eq!(site.succeeds(&["reload"]).await, "Reloaded. Changed: skills/tea.\n");
    site.succeeds(&["send", "hi"]).await;
    assert!(site.provider.calls()[0].messages()[0].to_string().contains("Brew green tea"));
}
