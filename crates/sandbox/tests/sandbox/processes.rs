//! No process outlives its command, and each may clean up first. A test listens on a FIFO that a
//! grandchild holds open: its first line says that the grandchild runs, and its end that it is dead.

use std::future::pending;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};
use tenax_sandbox::command::{Ending, Running, ShellState};
use tenax_sandbox::{Sandbox, SandboxConfig, open_files};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::time::timeout;

use crate::site::{Site, daemon, printed, run, run_within};

/// A grandchild that only SIGKILL ends.
const STUBBORN: &str = "sh -c 'trap \"\" TERM HUP; echo up; touch up; exec sleep 600' >pulse";
/// A grandchild that takes a moment to clean up at SIGTERM, and writes to the command's output as it does.
const TIDY: &str = "sh -c 'trap \"sleep 0.2; echo bye >&2; echo tidied; exit\" TERM; echo up; touch up; \
                    while :; do sleep 0.1; done' >pulse";
/// The ways to start a grandchild `{}`: as an orphan, in a group of its own, and as a daemon.
const WAYS: [&str; 3] = ["({} &)", "(set -m; {} &)", "(setsid env -i PATH=\"$PATH\" {} &)"];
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

    /// Waits for the death of `grandchild`, which must have cleaned up if it is one that does.
    async fn ended(&mut self, grandchild: &str) {
        if grandchild == TIDY {
            self.expect("tidied\n").await;
        }
        self.expect("").await;
    }
}

/// Runs `test` for each kind of grandchild and each way to start it, all at once. It is given a new
/// site, the grandchild, and a script that returns once the grandchild runs.
async fn for_each_grandchild<F>(test: impl Fn(Site, &'static str, String) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let mut tests = tokio::task::JoinSet::new();
    for (grandchild, way) in WAYS.iter().flat_map(|way| [(STUBBORN, way), (TIDY, way)]) {
        let script = format!("{}; until [ -e up ]; do sleep 0.01; done", way.replace("{}", grandchild));
        tests.spawn(test(Site::new(), grandchild, script));
    }
    tests.join_all().await;
}

async fn start(sandbox: &Sandbox, script: &str) -> Running {
    Running::start(sandbox, &ShellState::default(), script).await.unwrap()
}

fn signal(daemon: &Child, signal: Signal) {
    kill_process(Pid::from_child(daemon), signal).unwrap();
}

#[tokio::test]
async fn dropping_a_command_ends_all_that_it_started() {
    for_each_grandchild(async |site, grandchild, script| {
        let sandbox = site.sandbox();
        let mut pulse = Pulse::new(sandbox.folder());
        let running = start(&sandbox, &format!("{script}; sleep 600")).await;
        pulse.started().await;
        drop(running);
        pulse.ended(grandchild).await;
    })
    .await;
}

#[tokio::test]
async fn a_time_out_ends_all_that_it_started_and_keeps_the_output() {
    for_each_grandchild(async |site, grandchild, script| {
        let (sandbox, limit) = (site.sandbox(), Duration::from_millis(1));
        let mut pulse = Pulse::new(sandbox.folder());
        let running = start(&sandbox, &format!("echo so far; {script}; sleep 600")).await;
        pulse.started().await;
        let outcome = running.finish(limit, pending()).await.unwrap();
        assert_eq!((outcome.ending, outcome.state), (Ending::TimedOut(limit), None));
        assert!(outcome.output.starts_with("so far\n"), "{}", outcome.output);
        assert_eq!(outcome.output.contains("bye\n"), grandchild == TIDY, "{}", outcome.output);
        pulse.ended(grandchild).await;
    })
    .await;
}

#[tokio::test]
async fn what_a_command_leaves_behind_is_ended_and_mentioned() {
    for_each_grandchild(async |site, grandchild, script| {
        let sandbox = site.sandbox();
        let mut pulse = Pulse::new(sandbox.folder());
        let outcome = run(&sandbox, &script).await;
        assert_eq!((outcome.ending, outcome.left_processes), (Ending::SUCCESS, true));
        pulse.started().await;
        pulse.ended(grandchild).await;
    })
    .await;
}

#[tokio::test]
async fn killing_the_daemon_ends_all_that_its_commands_started() {
    if let Some(sandbox) = daemon::sandbox(SandboxConfig::default()) {
        run(&sandbox, ". ./script; sleep 600").await;
        return;
    }
    for_each_grandchild(|site, grandchild, script| {
        let mut command = daemon::command(&site);
        async move {
            site.write("tenax/workspace/script", script);
            let mut pulse = Pulse::new(&site.path("tenax/workspace"));
            let mut daemon = command.stdout(Stdio::null()).spawn().unwrap();
            pulse.started().await;
            daemon.kill().unwrap();
            daemon.wait().unwrap();
            pulse.ended(grandchild).await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_shutdown_waits_until_a_dropped_command_has_cleaned_up() {
    let site = Site::new();
    let sandbox = site.sandbox();
    let mut pulse = Pulse::new(sandbox.folder());
    let running =
        start(&sandbox, "trap 'sleep 0.2; touch tidied' TERM; (echo up; exec sleep 600) >pulse").await;
    pulse.started().await;
    drop(running);
    sandbox.supervisor().wait_for_all().await;
    assert!(sandbox.folder().join("tidied").exists());
}

#[tokio::test]
async fn a_command_that_signals_its_own_group_still_has_its_exit_status() {
    let site = Site::new();
    let outcome = run(&site.sandbox(), "trap '' TERM; kill 0; exit 137").await;
    assert_eq!((outcome.ending, outcome.left_processes), (Ending::Exited(137), false));
    assert_eq!(run(&site.sandbox(), "kill -9 0").await.ending, Ending::Signalled(9));
}

#[tokio::test]
async fn a_command_that_ends_while_the_daemon_is_frozen_has_not_timed_out() {
    const LIMIT: Duration = Duration::from_secs(3);
    if let Some(sandbox) = daemon::sandbox(SandboxConfig::default()) {
        // The second fills its pipe, and so can end only after the daemon has woken.
        let scripts =
            ["true", "head -c 1000000 /dev/zero"].map(|end| format!("echo up >pulse; sleep 1; {end}"));
        let (first, second) =
            tokio::join!(run_within(&sandbox, &scripts[0], LIMIT), run_within(&sandbox, &scripts[1], LIMIT));
        return assert_eq!([first.ending, second.ending], [Ending::SUCCESS; 2]);
    }
    let site = Site::new();
    let mut pulse = Pulse::new(site.sandbox().folder());
    let _kept_open = pipe::OpenOptions::new().open_sender(site.path("tenax/workspace/pulse")).unwrap();
    let daemon = daemon::command(&site).stdout(Stdio::piped()).spawn().unwrap();
    pulse.started().await;
    pulse.started().await;
    signal(&daemon, Signal::STOP);
    // The passing of the limit is the event under test.
    tokio::time::sleep(LIMIT).await;
    signal(&daemon, Signal::CONT);
    let report = String::from_utf8(daemon.wait_with_output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[tokio::test]
async fn commands_get_the_limit_on_open_files_from_before_it_was_raised() {
    let Some(sandbox) = daemon::sandbox(SandboxConfig::default()) else {
        return daemon::assert_passes(&mut daemon::command(&Site::new()));
    };
    setrlimit(Resource::Nofile, Rlimit { current: Some(256), maximum: Some(1024) }).unwrap();
    open_files::raise_limit().unwrap();
    assert_eq!(getrlimit(Resource::Nofile).current, Some(1024));
    assert_eq!(printed(&sandbox, "ulimit -Sn; ulimit -Hn").await, "256\n1024");
}

#[tokio::test]
async fn commands_leave_no_zombies_and_no_open_files_whenever_they_are_dropped() {
    let Some(sandbox) = daemon::sandbox(SandboxConfig::default()) else {
        return daemon::assert_passes(&mut daemon::command(&Site::new()));
    };
    let open_files = || Path::new("/proc/self/fd").read_dir().unwrap().count();
    printed(&sandbox, "true").await;
    let before = open_files();
    for millis in 0..20 {
        timeout(Duration::from_millis(millis), run(&sandbox, "sleep 600")).await.unwrap_err();
    }
    let long = start(&sandbox, "seq 100000").await;
    let _kept_output = long.output();
    long.finish(PATIENCE, pending()).await.unwrap();
    let all_gone = async {
        use rustix::process::{WaitId, WaitIdOptions as Options, waitid};
        while waitid(WaitId::All, Options::EXITED | Options::NOHANG | Options::NOWAIT).is_ok()
            || open_files() > before
        {
            tokio::task::yield_now().await;
        }
    };
    timeout(PATIENCE, all_gone).await.unwrap();
}
