//! No process outlives its call. The test listens on a FIFO that a grandchild holds open: its
//! first line says that the grandchild runs, and its end that the grandchild is dead.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use tenax_sandbox::SandboxConfig;
use tenax_sandbox::command::Ending;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::time::timeout;

use crate::site::{Site, daemon, printed, run, run_within};

const GRANDCHILD: &str = "(sh -c 'trap \"\" TERM HUP; echo up; touch up; exec sleep 600' >pulse &)";
const PATIENCE: Duration = Duration::from_secs(60);

struct Pulse(BufReader<pipe::Receiver>);

impl Pulse {
    fn new(folder: &Path) -> Self {
        mkfifoat(CWD, folder.join("pulse"), Mode::RWXU).unwrap();
        Self(BufReader::new(pipe::OpenOptions::new().open_receiver(folder.join("pulse")).unwrap()))
    }

    async fn expect(&mut self, expected: &str) {
        let mut line = String::new();
        timeout(PATIENCE, self.0.read_line(&mut line)).await.unwrap().unwrap();
        assert_eq!(line, expected);
    }

    async fn started(&mut self) {
        self.expect("up\n").await;
    }

    async fn ended(&mut self) {
        self.expect("").await;
    }
}

#[tokio::test]
async fn dropping_the_call_kills_grandchildren() {
    let site = Site::new();
    let sandbox = site.sandbox();
    let mut pulse = Pulse::new(sandbox.folder());
    let command = format!("{GRANDCHILD}; sleep 600");
    tokio::select! {
        output = run(&sandbox, &command) => panic!("{output:?}"),
        () = pulse.started() => {}
    }
    pulse.ended().await;
}

#[tokio::test]
async fn dropping_the_call_kills_a_child_that_has_started_its_own_group() {
    for ending in ["", "; true"] {
        let site = Site::new();
        let sandbox = site.sandbox();
        let mut pulse = Pulse::new(sandbox.folder());
        let command = format!("timeout 90 sh -c 'exec >pulse; echo up; exec sleep 90'{ending}");
        tokio::select! {
            output = run(&sandbox, &command) => panic!("{output:?}"),
            () = pulse.started() => {}
        }
        pulse.ended().await;
    }
}

#[tokio::test]
async fn a_time_out_kills_grandchildren_and_keeps_the_output() {
    let site = Site::new();
    let sandbox = site.sandbox();
    let mut pulse = Pulse::new(sandbox.folder());
    let limit = Duration::from_secs(2);
    let outcome = run_within(&sandbox, &format!("echo so far; {GRANDCHILD}; sleep 600"), limit).await;
    assert_eq!((outcome.output.lines().next(), outcome.ending), (Some("so far"), Ending::TimedOut(limit)));
    pulse.started().await;
    pulse.ended().await;
}

#[tokio::test]
async fn a_background_child_that_holds_the_output_is_ended_and_mentioned() {
    let site = Site::new();
    let sandbox = site.sandbox();
    let mut pulse = Pulse::new(sandbox.folder());
    let outcome = run(&sandbox, &format!("{GRANDCHILD}; until [ -e up ]; do :; done; echo done")).await;
    assert_eq!((outcome.output.as_str(), outcome.left_processes), ("done\n", true));
    pulse.started().await;
    pulse.ended().await;
}

#[tokio::test]
async fn killing_the_daemon_kills_grandchildren() {
    if let Some(sandbox) = daemon::sandbox(SandboxConfig::default()) {
        run(&sandbox, &format!("{GRANDCHILD}; sleep 600")).await;
        return;
    }
    let site = Site::new();
    let mut pulse = Pulse::new(site.sandbox().folder());
    let mut daemon = daemon::command(&site).stdout(Stdio::null()).spawn().unwrap();
    pulse.started().await;
    daemon.kill().unwrap();
    daemon.wait().unwrap();
    pulse.ended().await;
}

#[tokio::test]
async fn calls_leave_no_zombies_whenever_they_are_dropped() {
    let Some(sandbox) = daemon::sandbox(SandboxConfig::default()) else {
        return daemon::assert_passes(&mut daemon::command(&Site::new()));
    };
    printed(&sandbox, "true").await;
    for millis in 0..20 {
        timeout(Duration::from_millis(millis), run(&sandbox, "sleep 600")).await.unwrap_err();
    }
    let no_children = async {
        use rustix::process::{WaitId, WaitIdOptions as Options, waitid};
        while waitid(WaitId::All, Options::EXITED | Options::NOHANG | Options::NOWAIT).is_ok() {
            tokio::task::yield_now().await;
        }
    };
    timeout(PATIENCE, no_children).await.unwrap();
}
