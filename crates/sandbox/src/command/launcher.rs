//! The shell that stands between the daemon and a command.
//!
//! It starts the command's own shell, and reports how that exited. On Linux it is a subreaper: a
//! process whose parent exits becomes its child and not init's, even after `setsid` or a double fork.
//! It stays for as long as it has children, so all that a command started can be found below it.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::process::Command;

use super::state::ShellState;
use crate::confine::Purpose;
use crate::grants::TMP;
use crate::guard;
use crate::output::{Capture, Output};
use crate::refusal::Refusals;
use crate::sandbox::Sandbox;
use crate::supervisor::{ProcessTree, Supervisor};
use crate::watchdog::Watch;

/// The launcher's script. Its input is a socket, on which it waits for a line and later answers.
///
/// It has bash run `$1`, or without bash has `sh` run `$3`, with `$2` as the argument. Its answer is
/// the exit status and the children that are left, or `?` where it can't list them. If a signal killed
/// the shell, `sh` itself says so on a line before that.
const LAUNCHER: &str = r#"read -r _ || exit
trap : HUP INT PIPE QUIT TERM USR1 USR2
exec 3>&2 2>&0
(
    exec </dev/null 2>&3 3>&-
    command -v bash >/dev/null && exec bash -c -- "$1" bash "$2"
    exec /bin/sh -c -- "$3" sh "$2"
)
status=$? children='?'
exec >/dev/null 2>&1
read -r children </proc/$$/task/$$/children
echo "$status $children" >&0
exec </dev/null
while children=; read -r children </proc/$$/task/$$/children; [ "$children" ]; do command -p sleep 0.05; done"#;

/// The script of the command's own shell. It runs `$1` with the variables of the last command, and
/// reports its own as it exits. The report's file comes in as stderr, and moves to a descriptor that
/// scripts don't use.
const SHELL: &str = r#"exec {report}>&2 2>&1
trap '{ set +x; printf "%s\0" "$PWD" && /usr/bin/env -0 && printf "\0"; } >&{report} 2>/dev/null' EXIT
eval "$TENAX_VARIABLES" 2>/dev/null
unset TENAX_VARIABLES
tenax_command=$1
shift
eval "$tenax_command""#;

/// The most that is read of a launcher's answer, in bytes.
const LONGEST_ANSWER: u64 = 4096;
/// The number that a shell adds to a signal's to make an exit status of it.
const SIGNAL_BASE: i32 = 128;

/// A launcher that has started its command.
pub struct Launcher {
    pub tree: ProcessTree,
    pub capture: Capture,
    pub socket: UnixStream,
    /// The file to which the shell writes its state as it exits.
    pub report: File,
    pub refusals: Refusals,
    pub watch: Watch,
}

/// A launcher's account of how its command's shell exited.
pub struct Exit {
    pub status: i32,
    /// The signal that killed the shell, if one did.
    pub signal: Option<i32>,
    pub may_have_children: bool,
}

/// Starts `script` in the sandbox.
pub async fn start(sandbox: &Sandbox, state: &ShellState, script: &str) -> io::Result<Launcher> {
    let (capture, output) = Capture::new(Output::saved_in(sandbox.session_dir()))?;
    let (mut socket, theirs) = UnixStream::pair()?;
    let theirs = theirs.into_std()?;
    theirs.set_nonblocking(false)?;
    let report = tempfile::tempfile()?;

    let mut command = Command::new("/bin/sh");
    // A plain `sh`, such as dash, has no descriptor above 9.
    let [for_bash, for_sh] = ["93", "9"].map(|descriptor| SHELL.replace("{report}", descriptor));
    command.args(["-c", LAUNCHER, "sh", &for_bash, script, &for_sh]);
    command.stdin(OwnedFd::from(theirs)).stdout(output).stderr(report.try_clone()?);
    command.env_clear().envs(sandbox.environment()).current_dir(state.folder(sandbox));
    // The saved variables are passed as a script for the shell to run later. As real variables, one such as
    // LD_PRELOAD would take effect before the launcher has been told that it may start.
    command.env("TENAX_VARIABLES", state.script());
    Supervisor::prepare(&mut command);
    #[cfg(target_os = "linux")]
    make_subreaper(&mut command);

    let refusals = Refusals::default();
    let restrict_calls = guard::prepare(sandbox, &refusals)?;
    let root =
        sandbox.confine(Purpose::Command, move || restrict_calls().and_then(|()| command.spawn())).await?;
    let id = root.id().ok_or(io::ErrorKind::NotFound)?;
    let tree = sandbox.supervisor().watch(root, &capture)?;
    let disks = vec![sandbox.folder().into(), sandbox.home().into(), TMP.into()];
    let watch = sandbox.policy.watchdog.watch(id, sandbox.principal(), disks)?;
    // Only now may the script start. The thread that spawned it was in its sandbox, and while that
    // thread lived the script could have signalled the daemon or read its memory through it.
    socket.write_all(b"\n").await?;
    Ok(Launcher { tree, capture, socket, report, refusals, watch })
}

/// Waits for the command's shell to exit. It returns `None` if the launcher was killed first.
pub async fn read_exit(socket: &mut UnixStream) -> Option<Exit> {
    let mut answer = Vec::new();
    socket.take(LONGEST_ANSWER).read_to_end(&mut answer).await.ok()?;
    let answer = String::from_utf8_lossy(&answer);
    let mut lines = answer.lines().rev();
    let (status, children) = lines.next()?.split_once(' ')?;
    let status = status.parse().ok()?;
    let signal = (status > SIGNAL_BASE && lines.next().is_some()).then(|| status - SIGNAL_BASE);
    Some(Exit { status, signal, may_have_children: !children.is_empty() })
}

#[cfg(target_os = "linux")]
fn make_subreaper(command: &mut Command) {
    use rustix::process::{getpid, set_child_subreaper};
    // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
    #[expect(unsafe_code, reason = "only a process itself can ask for this, and a shell can't")]
    unsafe {
        // An emulator such as qemu-user may refuse, and then commands must still run.
        command.pre_exec(|| set_child_subreaper(Some(getpid())).or(Ok(())));
    }
}
