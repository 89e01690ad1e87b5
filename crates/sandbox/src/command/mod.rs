//! Running one command in the sandbox, from its start to its outcome.
//!
//! A command lives in a process group of its own, which is killed when the command exits, when its
//! time is up, when the future is dropped and when the daemon dies.

mod group;
mod state;

use std::fmt;
use std::fs::File;
use std::io::{self, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use tenax_core::duration;
use tokio::net::unix::pipe;
use tokio::process::Command;
use tokio::time::timeout;

pub use self::group::{Group, Job};
pub use self::state::ShellState;
use crate::output::{Capture, Output};
use crate::sandbox::{Purpose, Sandbox};

/// The length of the longest command, in bytes. It is under the 128 KiB that Linux allows one argument.
pub const LONGEST_COMMAND: usize = 120_000;

/// How long to wait for output that trails the shell's exit, as that of `> >(tee log)` does.
const LINGER: Duration = Duration::from_millis(250);

/// Waits for a line, then becomes the shell that runs `$1`, or without bash `$3`, with `$2` as its argument.
const LAUNCHER: &str = r#"read -r _ || exit
exec </dev/null
command -v bash >/dev/null && exec bash -c -- "$1" bash "$2"
exec /bin/sh -c -- "$3" sh "$2""#;

/// Runs `$1` with the variables of the last command, and reports its own as it exits. The report's
/// file comes in as stderr, and moves to a descriptor that scripts don't use.
const KEEPER: &str = r#"exec {report}>&2 2>&1
trap '{ set +x; printf "%s\0" "$PWD" && /usr/bin/env -0 && printf "\0"; } >&{report} 2>/dev/null' EXIT
eval "$TENAX_VARIABLES" 2>/dev/null
unset TENAX_VARIABLES
tenax_command=$1
shift
eval "$tenax_command""#;

/// The result of a command that has ended.
#[derive(Debug)]
pub struct Outcome {
    /// Stdout and stderr as they were written, without the middle if they were long.
    pub output: String,
    pub ending: Ending,
    /// The shell exited while processes that it had started still held its output open.
    pub left_processes: bool,
    pub state: Option<ShellState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut(Duration),
}

impl Ending {
    pub const SUCCESS: Self = Self::Exited(0);
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(status) => write!(f, "exit status {status}"),
            Self::Signalled(signal) => write!(f, "killed by signal {signal}"),
            Self::TimedOut(limit) => write!(f, "timed out after {} and was killed", duration::show(limit)),
        }
    }
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or_else(|| Self::Signalled(status.signal().unwrap_or_default()), Self::Exited)
    }
}

pub async fn run(
    sandbox: &Sandbox,
    state: &ShellState,
    script: &str,
    limit: Duration,
) -> io::Result<Outcome> {
    Running::start(sandbox, state, script).await?.finish(limit).await
}

/// Dropping it kills the command.
pub struct Running {
    job: Job,
    capture: Capture<pipe::Receiver>,
    report: File,
    sandbox: Sandbox,
}

impl Running {
    pub async fn start(sandbox: &Sandbox, state: &ShellState, script: &str) -> io::Result<Self> {
        if script.len() > LONGEST_COMMAND {
            return Err(io::Error::other(format!(
                "it is over {LONGEST_COMMAND} bytes long; put it in a file"
            )));
        }
        let (reader, writer) = io::pipe()?;
        let reader = pipe::Receiver::from_owned_fd(reader.into())?;
        let capture = Capture::new(reader, Output::saved_in(sandbox.session_dir()));
        let report = tempfile::tempfile()?;
        let job = spawn(sandbox, state, script, writer, report.try_clone()?).await?;
        Ok(Self { job, capture, report, sandbox: sandbox.clone() })
    }

    /// It fills while [`finish`](Self::finish) is awaited.
    pub fn output(&self) -> Output {
        self.capture.output.clone()
    }

    pub async fn finish(self, limit: Duration) -> io::Result<Outcome> {
        let Self { mut job, mut capture, report, sandbox } = self;
        let exit = async {
            tokio::select! {
                status = job.shell.wait() => status,
                () = capture.until_closed() => job.shell.wait().await,
            }
        };
        let (ending, left_processes) = match timeout(limit, exit).await {
            Ok(status) => (status?.into(), timeout(LINGER, capture.until_closed()).await.is_err()),
            Err(_) => (Ending::TimedOut(limit), false),
        };
        drop(job);
        // Bounded, because a process that has left the group may hold the pipe for ever.
        timeout(LINGER, capture.until_closed()).await.ok();
        let state = ShellState::from_report(report, &sandbox);
        Ok(Outcome { output: capture.output.text(), ending, left_processes, state })
    }
}

async fn spawn(
    sandbox: &Sandbox,
    state: &ShellState,
    script: &str,
    output: PipeWriter,
    report: File,
) -> io::Result<Job> {
    let group = Group::new()?;
    let (gate, mut opener) = io::pipe()?;
    let mut launcher = Command::new("/bin/sh");
    // A plain `sh`, such as dash, has no descriptor above 9.
    let [for_bash, for_sh] = ["93", "9"].map(|descriptor| KEEPER.replace("{report}", descriptor));
    launcher
        .args(["-c", LAUNCHER, "sh", &for_bash, script, &for_sh])
        .process_group(group.id())
        .kill_on_drop(true);
    launcher.stdin(gate).stdout(output).stderr(report);
    launcher.env_clear().envs(sandbox.environment()).current_dir(state.folder(sandbox));
    // Not as variables yet: one such as LD_PRELOAD would act before the gate opens.
    launcher.env("TENAX_VARIABLES", state.script());
    let shell = sandbox.confine(Purpose::Command, move || launcher.spawn()).await?;
    // Only now may the script start. The thread that spawned it was in its sandbox, and while that
    // thread lived the script could have signalled the daemon or read its memory through it.
    opener.write_all(b"\n")?;
    Ok(Job::new(shell, group))
}
