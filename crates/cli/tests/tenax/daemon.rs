use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::Signal;
use serde_json::{Value, json};
use tenax_llm::fake::Answer;
use tenax_telegram::fake::{FakeTelegram, TOKEN};
use tenax_testkit::{BotAction, BotApi, Weather, soon};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use crate::site::{HTTP_TOKEN, Site, get, shell, verdict};

pub const OWNER: i64 = 7;

pub async fn add_telegram(site: &mut Site) -> FakeTelegram {
    let telegram = FakeTelegram::start().await;
    site.config["platforms"]["telegram"] =
        json!({"token": TOKEN, "api_url": telegram.api_url(), "allowed_users": [OWNER]});
    telegram
}

#[tokio::test]
async fn a_kill_ends_the_command_and_loses_neither_the_goal_nor_the_queue() {
    static VERDICTS: AtomicU32 = AtomicU32::new(0);
    let mut site = Site::new(async |call| match (call.model(), call.last_text()) {
        ("judge", _) => verdict(VERDICTS.fetch_add(1, Ordering::Relaxed) == 2, "So it is."),
        (_, goal) if goal.starts_with("Do the long job\n") => shell("exec > fifo; printf x; sleep 600"),
        (_, "and a question") => Answer::text("An answer."),
        (_, text) if text.contains("unknown") => Answer::text("I was cut off."),
        _ => Answer::text("Finished."),
    })
    .await;
    let telegram = add_telegram(&mut site).await;
    let (owner, daemon) = (telegram.person(OWNER), site.serve().await);
    let fifo = site.home().join("workspace/fifo");
    assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let mut held = pipe::OpenOptions::new().open_receiver(fifo).unwrap();

    owner.say("/goal Do the long job");
    soon("the command to begin", held.read_u8()).await.unwrap();
    owner.say("and a question");
    telegram.all_confirmed().await;
    daemon.end(Signal::KILL).await;
    soon("the command to die with the daemon", held.read_to_end(&mut Vec::new())).await.unwrap();

    let _daemon = site.serve().await;
    for words in ["I was cut off.", "An answer.", "Finished.", "✓ Goal achieved"] {
        owner.sees(words).await;
    }
}

#[tokio::test]
async fn it_stops_cleanly_in_the_middle_of_a_turn() {
    for signal in [Signal::TERM, Signal::INT] {
        let mut site = Site::new(|_| std::future::pending()).await;
        let telegram = add_telegram(&mut site).await;
        let daemon = site.serve().await;
        telegram.person(OWNER).say("/goal Think");
        telegram.person(OWNER).sees("⊙ Goal set").await;
        assert!(daemon.end(signal).await.success());
    }
}

#[tokio::test]
async fn a_code_lets_a_stranger_in_whether_or_not_the_daemon_runs() {
    let mut site = Site::polite().await;
    let telegram = add_telegram(&mut site).await;
    let daemon = site.serve().await;
    let mut codes = Vec::new();
    for stranger in [8, 9] {
        telegram.person(stranger).say("hi");
        let offer = telegram.person(stranger).sees("tenax pair").await.text;
        codes.push(offer.split_once("tenax pair ").unwrap().1[..8].to_owned());
    }
    assert!(site.fails(&["pair", "AAAAAAAA"]).await.contains("unknown"));
    assert!(site.succeeds(&["pair", &codes[0]]).await.contains("(8) may now use Tenax on telegram"));
    daemon.end(Signal::TERM).await;
    assert!(site.succeeds(&["pair", &codes[1]]).await.contains("(9)"));

    let _daemon = site.serve().await;
    for member in [8, 9] {
        telegram.person(member).say("hi again");
        telegram.person(member).sees("Hello.").await;
    }
}

#[tokio::test]
async fn only_health_is_open_and_the_public_listener_has_nothing_else() {
    let mut site = Site::polite().await;
    site.config["http"]["public_listen"] = "127.0.0.1:0".into();
    let mut daemon = site.serve().await;
    let line = daemon.logs("serving only").await;
    let (public, private) = (&line[line.find("http://").unwrap()..], &daemon.url);
    for (base, route, token, status) in [
        (private.as_str(), "healthz", None, 200),
        (private, "readyz", None, 200),
        (private, "metrics", None, 401),
        (private, "metrics", Some("a-token-for-test"), 401),
        (private, "metrics", Some(HTTP_TOKEN), 200),
        (public, "healthz", None, 200),
        (public, "metrics", Some(HTTP_TOKEN), 404),
    ] {
        assert_eq!(get(format!("{base}/{route}"), token).await.0, status, "{base}/{route}");
    }
}

#[tokio::test]
async fn metrics_count_what_happened_and_logs_can_be_json() {
    let mut site = Site::new(async |call| match call.model() {
        "judge" => verdict(true, "Yes."),
        _ => Answer::text("Done."),
    })
    .await;
    site.config["log"] = json!({"format": "json"});
    let telegram = add_telegram(&mut site).await;
    let mut daemon = site.serve().await;
    telegram.person(OWNER).say("/goal Work");
    telegram.person(OWNER).sees("✓").await;

    let (_, metrics) = get(format!("{}/metrics", daemon.url), Some(HTTP_TOKEN)).await;
    for line in [
        r#"tenax_platform_up{platform="telegram"} 1"#,
        r#"tenax_goals{state="achieved"} 1"#,
        r#"tenax_tokens_total{direction="input"} 1800"#,
        "tenax_turns_total 1",
        "tenax_open_turns 0",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line} is not in:\n{metrics}");
    }
    assert_eq!(daemon.logs("connected").await.parse::<Value>().unwrap()["platform"], "telegram");
}

#[tokio::test]
async fn a_call_that_a_stop_or_a_shutdown_cancels_is_counted_by_estimate() {
    let (began, mut calls) = tokio::sync::mpsc::unbounded_channel();
    let mut site = Site::new(move |_| {
        began.send(()).ok();
        std::future::pending()
    })
    .await;
    let telegram = add_telegram(&mut site).await;
    let (owner, daemon) = (telegram.person(OWNER), site.serve().await);
    owner.say("/goal Think");
    soon("the call", calls.recv()).await;
    owner.say("/stop");
    owner.say("/goal log");
    assert!(owner.sees("It was stopped").await.text.contains("tokens (estimated)"));
    owner.say("/goal resume");
    soon("the second call", calls.recv()).await;
    daemon.end(Signal::TERM).await;

    let _daemon = site.serve().await;
    owner.say("/usage");
    owner.sees("agent (agent): 2 calls").await;
}

#[tokio::test]
async fn stop_drops_the_rest_of_a_runaway_reply_for_good() {
    let mut site = Site::new(async |call| match call.last_text() {
        "go" => Answer::deltas([json!({"content": "I am sorry. ".repeat(100_000)})], "stop"),
        _ => Answer::text("Hello."),
    })
    .await;
    let (sent, mut texts) = tokio::sync::mpsc::unbounded_channel();
    let telegram = BotApi::start(Weather::default(), move |action, people| {
        if let BotAction::Wrote { text, .. } = action {
            sent.send(text.to_owned()).ok();
            if text.contains("Stopped") {
                people.say(1, "hello");
            }
        }
    })
    .await;
    site.config["platforms"]["telegram"] =
        json!({"token": "1:a", "api_url": telegram.url, "allowed_users": [1]});
    let _daemon = site.serve().await;
    let mut next = async || soon("a message", texts.recv()).await.unwrap();
    telegram.people.say(1, "go");
    for _ in 0..3 {
        next().await;
    }
    telegram.people.say(1, "/stop");
    while !next().await.contains("Stopped. The rest of the reply") {}
    assert_eq!(next().await, "The conversation had grown long, so it was summarised.");
    assert_eq!(next().await, "Hello.");
}
