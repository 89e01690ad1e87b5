//! The log of the test process, for the tests that look into it.

use std::io::{self, Write};
use std::sync::OnceLock;

use tokio::sync::watch;

use crate::soon;

/// What all tests of the process have logged since the first call of [`Log::capture`]. A subscriber
/// for one test alone would miss the lines that other threads write.
#[derive(Clone, Default)]
pub struct Log(watch::Sender<String>);

impl Log {
    pub fn capture() -> &'static Self {
        static LOG: OnceLock<Log> = OnceLock::new();
        LOG.get_or_init(|| {
            let log = Self::default();
            let writer = log.clone();
            tracing_subscriber::fmt().with_ansi(false).with_writer(move || writer.clone()).init();
            log
        })
    }

    pub fn text(&self) -> String {
        self.0.borrow().clone()
    }

    /// Waits for a line that holds all of `words`.
    pub async fn until_line_with(&self, words: &[&str]) {
        let has_line = |log: &String| log.lines().any(|line| words.iter().all(|word| line.contains(word)));
        soon(&format!("a line in the log with {words:?}"), self.0.subscribe().wait_for(has_line))
            .await
            .unwrap();
    }
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send_modify(|log| log.push_str(&String::from_utf8_lossy(bytes)));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
