//! The daemon's open files, memory and log, when there is more of each than usual.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tenax_llm::fake::Answer;
use tenax_testkit::soon;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::{Child, ChildStderr, Command};

use crate::site::{HTTP_TOKEN, Site, get, shell};

/// Starts `tenax serve` after the shell commands `setup`, and reads its log up to the line with `words`.
/// It returns the address in that line.
async fn serve_after(site: &Site, setup: &str, words: &str) -> (Child, BufReader<ChildStderr>, String) {
    let plain = site.command(&[]);
    let plain = plain.as_std();
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!("{setup}; exec \"$0\" serve")]).arg(plain.get_program());
    command.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut daemon = command.stdin(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let (mut log, mut line) = (BufReader::new(daemon.stderr.take().unwrap()), String::new());
    while !line.contains(words) {
        line.clear();
        assert_ne!(soon(words, log.read_line(&mut line)).await.unwrap(), 0);
    }
    let url = line[line.find("http://").unwrap()..].split([' ', '"', '\n']).next().unwrap().to_owned();
    (daemon, log, url)
}

#[tokio::test]
async fn under_a_hard_limit_of_1024_files_neither_connections_nor_processes_take_the_room_for_work() {
    let mut site = Site::new(async |call| match call.last_text() {
        "work" => shell("echo limit $(ulimit -Sn)"),
        result if result == "fill" || result.contains("in the background as") => {
            Answer::call("shell", json!({"command": "sleep 600", "background": true}))
        }
        result => Answer::text(result),
    })
    .await;
    site.config["http"]["public_listen"] = "127.0.0.1:0".into();
    let (_daemon, _log, public) = serve_after(&site, "ulimit -n 1024; ulimit -Sn 300", "serving only").await;
    for (chat, refusal) in [("api:a", "16 processes"), ("api:b", "16 processes"), ("api:c", "32 background")]
    {
        let said = site.succeeds(&["send", "--chat", chat, "fill"]).await;
        assert!(said.contains(refusal), "{said}");
    }

    let mut idle = Vec::new();
    for _ in 0..100 {
        idle.push(TcpStream::connect(public.trim_start_matches("http://")).await.unwrap());
    }
    assert_eq!(get(format!("{public}/healthz"), None).await.0, 200);
    for beyond_the_cap in &mut idle[..100 - 64] {
        assert_eq!(soon("it to be closed", beyond_the_cap.read(&mut [0])).await.unwrap(), 0);
    }
    assert!(site.succeeds(&["send", "work"]).await.contains("limit 300"));
}

#[tokio::test]
async fn the_memory_for_checkpoints_of_a_large_file_is_given_back() {
    let site = Site::new(async |call| match call.after_tool() {
        true => Answer::text("Resized."),
        false => shell(&format!("truncate -s {} data", call.last_text())),
    })
    .await;
    let daemon = site.serve().await;
    let private_kb = || daemon.footprint().private_kb;
    site.succeeds(&["send", "1K"]).await;
    let before = private_kb();
    for size in ["18M", "17M", "16M"] {
        assert!(site.succeeds(&["send", size]).await.contains("Resized."));
    }
    assert!(site.succeeds(&["send", "/diff"]).await.contains("data"));
    assert!(private_kb() < before + 10_000, "{before} kB grew to {} kB", private_kb());
}

#[tokio::test]
async fn a_log_that_nobody_reads_stops_nothing_and_keeps_its_count_and_its_last_lines() {
    const TURNS: usize = 200;
    let mut site = Site::new(async |_| Answer::error(400, "no")).await;
    site.config["log"] = json!({"format": "json"});
    let (mut daemon, mut log, url) = serve_after(&site, ":", "listening on").await;
    // The line of a failed turn has its chat's name, so these fill both the pipe and the queue.
    let messages = format!("{url}/api/chats/api:{}/messages", "x".repeat(8000)).parse().unwrap();
    let client = tenax_net::client(&messages).await.unwrap();
    for _ in 0..TURNS {
        let send =
            || client.post(messages.clone()).bearer_auth(HTTP_TOKEN).json(&json!({"text": "hi"})).send();
        soon("room in the queue", async { while !send().await.unwrap().status().is_success() {} }).await;
    }
    let all_failed = format!("tenax_failed_turns_total {TURNS}");
    let metrics = async || get(format!("{url}/metrics"), Some(HTTP_TOKEN)).await.1;
    soon("the turns to fail", async { while !metrics().await.contains(&all_failed) {} }).await;

    kill_process(Pid::from_raw(daemon.id().unwrap().cast_signed()).unwrap(), Signal::TERM).unwrap();
    assert!(soon("the daemon to end", daemon.wait()).await.unwrap().success());
    let mut text = String::new();
    soon("the rest of the log", log.read_to_string(&mut text)).await.unwrap();
    let lines: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
    let dropped: u64 = lines.iter().filter_map(|line| line["dropped"].as_u64()).sum();
    assert!(dropped > 0 && text.matches("a turn failed").count() + dropped as usize >= TURNS);
    assert!(lines.last().unwrap()["message"].as_str().unwrap().starts_with("stopping"));
}
