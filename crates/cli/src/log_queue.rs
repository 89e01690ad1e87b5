//! The queue between the log and standard error, so that a reader that stalls holds nobody up.
//!
//! A thread of its own does the writing. When the queue is full its oldest lines are dropped, and the
//! log says how many where they would have been.

use std::collections::VecDeque;
use std::io::{self, Seek, Write};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;
use std::{mem, thread};

use parking_lot::{Condvar, Mutex, MutexGuard};

/// The most bytes that wait to be written.
const MOST_BYTES: usize = 1 << 20;
/// The most bytes in one write. A pipe takes this much whole or not at all, so it is known what is left.
const CHUNK_BYTES: usize = 512;
/// The time that an exit waits for the reader to take the last lines.
const WAIT_AT_EXIT: Duration = Duration::from_secs(1);

static QUEUE: OnceLock<Queue> = OnceLock::new();

/// A function that words the line which says how many lines were dropped.
pub type DropNotice = fn(u64) -> String;

struct Queue {
    backlog: Mutex<Backlog>,
    changed: Condvar,
    notice: DropNotice,
}

#[derive(Default)]
struct Backlog {
    /// What is left of the text that the thread is writing now.
    writing: VecDeque<u8>,
    /// The number of lines that were dropped just before `lines`.
    dropped: u64,
    lines: VecDeque<Vec<u8>>,
    bytes: usize,
}

impl Backlog {
    fn push(&mut self, line: Vec<u8>) {
        while self.bytes + line.len() > MOST_BYTES
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= oldest.len();
            self.dropped += 1;
        }
        self.bytes += line.len();
        self.lines.push_back(line);
    }

    /// Takes the next text to write, and returns it with the number of lines that it stands for.
    fn pop(&mut self, notice: DropNotice) -> Option<(Vec<u8>, u64)> {
        let line = self.lines.pop_front()?;
        self.bytes -= line.len();
        Some(match mem::take(&mut self.dropped) {
            0 => (line, 1),
            dropped => ([notice(dropped).into_bytes(), line].concat(), dropped + 1),
        })
    }
}

/// Starts the thread that writes. Until then, [`Writer`] writes straight to standard error.
pub fn start(notice: DropNotice) -> io::Result<()> {
    let (backlog, changed) = Default::default();
    thread::Builder::new().name("log".into()).spawn(|| QUEUE.wait().write_for_ever())?;
    QUEUE.get_or_init(|| Queue { backlog, changed, notice });
    Ok(())
}

impl Queue {
    fn write_for_ever(&self) {
        let mut backlog = self.backlog.lock();
        loop {
            let Some((text, lines)) = backlog.pop(self.notice) else {
                self.changed.notify_all();
                self.changed.wait(&mut backlog);
                continue;
            };
            backlog.writing = text.into();
            while !backlog.writing.is_empty() {
                let chunk: Vec<u8> = backlog.writing.iter().take(CHUNK_BYTES).copied().collect();
                if MutexGuard::unlocked(&mut backlog, || io::stderr().write_all(&chunk)).is_err() {
                    backlog.writing.clear();
                    backlog.dropped += lines;
                }
                let written = chunk.len().min(backlog.writing.len());
                backlog.writing.drain(..written);
            }
        }
    }

    /// Waits for the backlog to be written. If the reader has stalled, the rest is left with a `cat`
    /// that outlives us, so the daemon can exit and the reader still gets it.
    fn flush(&self) -> io::Result<()> {
        let mut backlog = self.backlog.lock();
        let is_unwritten = |backlog: &mut Backlog| !backlog.writing.is_empty() || !backlog.lines.is_empty();
        if !self.changed.wait_while_for(&mut backlog, is_unwritten, WAIT_AT_EXIT).timed_out() {
            return Ok(());
        }
        let mut rest = tempfile::tempfile()?;
        io::copy(&mut backlog.writing, &mut rest)?;
        while let Some((text, _)) = backlog.pop(self.notice) {
            rest.write_all(&text)?;
        }
        rest.rewind()?;
        let mut cat = Command::new("/bin/sh");
        cat.args(["-c", "command -p cat"]).env_clear().stdin(rest).stdout(io::stderr()).stderr(Stdio::null());
        cat.spawn().map(drop)
    }
}

/// A writer to standard error that never waits once the queue has started. Each write is one line.
pub struct Writer;

impl Write for Writer {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let Some(queue) = QUEUE.get() else { return io::stderr().write(line) };
        queue.backlog.lock().push(line.to_vec());
        queue.changed.notify_all();
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A guard whose drop sees the last lines out. Drop it just before the process exits.
pub struct FlushOnDrop;

impl Drop for FlushOnDrop {
    fn drop(&mut self) {
        // There is nowhere left to report a failure.
        QUEUE.get().map(Queue::flush);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_lines_are_dropped_and_counted_in_their_place() {
        let mut backlog = Backlog::default();
        for letter in *b"abcde" {
            backlog.push(vec![letter; MOST_BYTES / 2]);
        }
        let mut next =
            || backlog.pop(|count| format!("[{count}]")).map(|(text, lines)| (text[..4].to_vec(), lines));
        assert_eq!(
            [next(), next(), next()],
            [Some((b"[3]d".to_vec(), 4)), Some((b"eeee".to_vec(), 1)), None]
        );
    }
}
