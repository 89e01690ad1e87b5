//! Ending a process and all its descendants: first with SIGTERM, and after a grace with SIGKILL.
//!
//! The signals are not sent by the daemon but by a watcher, a small shell that runs beside each
//! process tree and outside the sandbox. It waits on a pipe to which nothing is ever written. So it
//! acts in the same way when the tree is dropped and when the daemon dies, even by `kill -9`.

use std::io::{self, PipeWriter};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Resource, setrlimit};
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::awake::timeout_while_awake;
use crate::open_files;
use crate::output::Capture;

/// The time that processes get to clean up between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// The time between a watcher's looks at its tree, during the grace.
const POLL: Duration = Duration::from_millis(50);
/// The longest wait for a tree to end. Even SIGKILL can't end a process that is stuck in the kernel.
const LONGEST_END: Duration = Duration::from_secs(5);

/// The watcher's script. `$1` is the root, which leads its process group, and the grace is `$2` polls
/// of `$3` seconds.
///
/// `scan` follows `/proc` from every process that it has seen before, so one whose parent has died
/// is not lost. It lists the `alive` other than the root, and the `strays` that have left the group.
/// A process that `/proc` hides, as `hidepid` does `ssh-agent`, counts as both. Without `/proc` both
/// are empty, and only the group is signalled. `finish` is a trap so that it also runs if the shell
/// gives up, as it does when it can't fork.
const WATCHER: &str = r#"trap '' HUP INT QUIT TERM
root=$1 polls=$2 poll=$3 tree=$1
scan() {
    set -- $tree
    tree= alive= strays=
    while [ $# -gt 0 ]; do
        pid=$1
        shift
        case "$tree " in *" $pid "*) continue; esac
        stat='? ? ?'
        read -r stat </proc/$pid/stat || { [ $pid != $root ] && kill -s 0 $pid; } || continue
        tree="$tree $pid" stat=${stat##*) }
        [ "${stat%% *}" = Z ] || [ $pid = $root ] || alive="$alive $pid"
        stat=${stat#* * }
        [ "${stat%% *}" = $root ] || strays="$strays $pid"
        for list in /proc/$pid/task/*/children; do
            children=
            read -r children <"$list"
            set -- "$@" $children
        done
    done
}
is_running() {
    scan
    [ "$alive" ] || kill -s 0 -- -$root
}
finish() {
    kill -s STOP -- -$root
    rounds=50
    while scan; [ "$alive" ] && [ $((rounds -= 1)) -gt 0 ]; do kill -s KILL $alive; done
    kill -s KILL -- -$root $strays
}
read -r _
is_running || exit
trap finish EXIT
kill -s TERM -- -$root $strays
kill -s CONT -- -$root $strays
while is_running; do
    [ $((polls -= 1)) -ge 0 ] || exit
    command -p sleep $poll
done
trap - EXIT"#;

/// The owner of all the watchers, which starts them and can wait for them. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Supervisor {
    watchers: TaskTracker,
}

impl Supervisor {
    /// Makes `command` fit to be [watched](Self::watch): it gets a process group of its own, and the
    /// limit on open files with which the daemon was started.
    pub fn prepare(command: &mut Command) {
        let limit = open_files::original_limit();
        command.process_group(0);
        // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
        #[expect(unsafe_code, reason = "there is no other way to set a child's limit before it starts")]
        unsafe {
            // It fails only if the hard limit has been lowered since, and then that one holds.
            command.pre_exec(move || setrlimit(Resource::Nofile, limit).or(Ok(())));
        }
    }

    /// Starts a watcher for `root`, which was spawned from a [prepared](Self::prepare) command.
    ///
    /// The watcher holds the pipe of `output` open. Otherwise a process that prints something as it
    /// cleans up would die of SIGPIPE once the daemon has stopped reading.
    pub fn watch(&self, mut root: Child, output: &Capture) -> io::Result<ProcessTree> {
        let started =
            root.id().ok_or(io::ErrorKind::NotFound.into()).and_then(|id| spawn_watcher(id, output));
        let (mut watcher, lifeline) = started.inspect_err(|_| drop(root.start_kill()))?;
        let gone = CancellationToken::new();
        let report_gone = gone.clone().drop_guard();
        self.watchers.spawn(async move { drop((watcher.wait().await, report_gone)) });
        Ok(ProcessTree { root, lifeline, gone })
    }

    /// Waits until every tree has ended. Drop them first.
    pub async fn wait_for_all(&self) {
        self.watchers.close();
        timeout_while_awake(LONGEST_END, self.watchers.wait()).await;
    }
}

fn spawn_watcher(root: u32, output: &Capture) -> io::Result<(Child, PipeWriter)> {
    let (input, lifeline) = io::pipe()?;
    let polls = GRACE.as_millis() / POLL.as_millis();
    let watcher = Command::new("/bin/sh")
        .args(["-c", WATCHER, "sh", &root.to_string(), &polls.to_string(), &POLL.as_secs_f32().to_string()])
        .env_clear()
        .process_group(0)
        .stdin(input)
        .stdout(output.duplicate_reader()?)
        .stderr(Stdio::null())
        .spawn()?;
    Ok((watcher, lifeline))
}

/// A process with all its descendants. Dropping it has them ended, without waiting for that.
pub struct ProcessTree {
    root: Child,
    /// The pipe whose closing tells the watcher to act.
    lifeline: PipeWriter,
    /// This token fires when the watcher has finished.
    gone: CancellationToken,
}

impl ProcessTree {
    /// Waits for the root to exit.
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.root.wait().await
    }

    /// Returns a future that ends when the tree has been ended, even if that is by dropping it.
    pub(crate) fn gone(&self) -> impl Future<Output = ()> + use<> {
        self.gone.clone().cancelled_owned()
    }

    /// Ends every process in the tree, and waits until they are gone.
    pub(crate) async fn end(self) {
        let Self { mut root, lifeline, gone } = self;
        drop(lifeline);
        // The root is reaped meanwhile, since the watcher would take its zombie for a running group.
        timeout_while_awake(LONGEST_END, async { tokio::join!(root.wait(), gone.cancelled()) }).await;
    }
}
