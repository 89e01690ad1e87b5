//! Reading a document's text in a process of its own, so that a bad file can't crash the daemon or use up its
//! memory.
//!
//! The daemon opens the file inside the sandbox, and starts its own program again with [`COMMAND`] and that
//! file as its input. That process [limits and seals itself](main) before it reads a byte. It writes the text
//! to its output until the daemon has enough, and the reason for a failure to its error output.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, PipeReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::panic;
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tenax_core::duration;
use tenax_core::file::{LARGEST_FILE, megabytes};
use tenax_core::text::headline;
use tenax_documents::DocumentError;
use tenax_sandbox::{seal_process, timeout_while_awake};
use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

/// The first argument with which the program must run [`main`] and nothing else.
pub const COMMAND: &str = "internal-read-document";

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MEMORY_LIMIT: usize = 512 << 20;
const LONGEST_ERROR: usize = 600;

/// The readers that may run at once, which bounds the memory that they take together.
static READERS: Semaphore = Semaphore::const_new(2);

/// Starts a reader for `file`, passes its text to `read_text`, and returns that function's result.
/// `read_text` may stop reading early. The time limit is `timeout` or `TIME_LIMIT`, whichever is shorter.
pub(crate) async fn read(
    file: File,
    timeout: Duration,
    read_text: impl FnOnce(BufReader<PipeReader>) -> io::Result<String> + Send + 'static,
) -> io::Result<String> {
    if file.metadata()?.len() > LARGEST_FILE as u64 {
        return Err(io::Error::other(format!(
            "this file is over {}; use the shell",
            megabytes(LARGEST_FILE)
        )));
    }
    let _permit = READERS.acquire().await.map_err(io::Error::other)?;
    let (text, output) = io::pipe()?;
    let mut reader = Command::new(own_program()?)
        .arg(COMMAND)
        .env_clear()
        .stdin(file)
        .stdout(output)
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let result = spawn_blocking(move || read_text(BufReader::new(text)));
    let finished = async {
        let mut error_text = Vec::new();
        if let Some(stderr) = reader.stderr.take() {
            stderr.take(LONGEST_ERROR as u64).read_to_end(&mut error_text).await?;
        }
        match reader.wait().await? {
            status if status.success() => result.await?,
            status => Err(io::Error::other(explain(status, &String::from_utf8_lossy(&error_text)))),
        }
    };
    let limit = timeout.min(TIME_LIMIT);
    timeout_while_awake(limit, finished).await.unwrap_or_else(|| {
        let limit = duration::show(limit);
        Err(io::Error::other(format!(
            "reading this document took over {limit}, so it was stopped; it is too large, or it loops"
        )))
    })
}

fn own_program() -> io::Result<PathBuf> {
    // This link still leads to the running program after an upgrade has replaced its file.
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

/// Returns the message for a reader that has failed. If it ran out of memory or stack, Rust's runtime has
/// aborted it, and only the runtime's own message tells which it was.
fn explain(status: ExitStatus, error_text: &str) -> String {
    match status.signal() {
        None => headline(error_text, LONGEST_ERROR),
        Some(_) if error_text.contains("memory allocation") => format!(
            "reading this document needs over {} of memory, so it was stopped; it unpacks to far more than its size",
            megabytes(MEMORY_LIMIT)
        ),
        Some(_) if error_text.contains("stack") => {
            "this document is damaged: a part of it contains itself".into()
        }
        Some(signal) => format!("the reader of this document was killed by signal {signal}"),
    }
}

/// Runs the reader's process. Call it before any thread has been started.
pub fn main() -> ExitCode {
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(convert);
    match outcome.unwrap_or_else(|_| Err(DocumentError::Damaged("its parser gave up".into()))) {
        Ok(()) => ExitCode::SUCCESS,
        // The daemon closes the pipe once it has read as much as it needs.
        Err(DocumentError::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            write!(io::stderr(), "{error}").ok();
            ExitCode::FAILURE
        }
    }
}

fn convert() -> Result<(), DocumentError> {
    lower_limit(Resource::Core, 0)?;
    // The daemon enforces the time limit. This limit only ends a reader whose daemon has been killed.
    lower_limit(Resource::Cpu, 2 * TIME_LIMIT.as_secs())?;
    if cfg!(target_os = "linux") {
        lower_limit(Resource::Data, MEMORY_LIMIT as u64)?;
    }
    seal_process()?;
    let (mut content, mut out) = (Vec::new(), BufWriter::new(io::stdout().lock()));
    io::stdin().read_to_end(&mut content)?;
    tenax_documents::write_text(&content, &mut out)?;
    Ok(out.flush()?)
}

fn lower_limit(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).current.map_or(limit, |current| current.min(limit)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}
