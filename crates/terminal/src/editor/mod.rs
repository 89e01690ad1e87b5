//! The line editor, with the transcript scrolling above it.
//!
//! reedline blocks, so it has a thread of its own, and only that thread writes to the terminal. The
//! chat changes the shared [`Screen`]; the thread looks at it between keys. Finished lines are printed
//! above the prompt, and what is still changing is drawn as part of the prompt.

mod completion;
mod history;
mod prompt;

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossterm::{cursor, event, execute, terminal};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use reedline::{
    EditCommand, Emacs, KeyCode, KeyModifiers, Keybindings, Reedline, ReedlineEvent, Signal,
    default_emacs_keybindings,
};
use tokio::sync::mpsc;

use self::prompt::{Feed, Prompt};
use crate::chat::{Options, means_leave};
use crate::look::Look;
use crate::transcript::{Activity, Transcript};

/// The longest that an update waits to be shown.
const POLL: Duration = Duration::from_millis(50);
/// How long leaving waits for the thread, which a terminal that takes no output can hold up for ever.
const PATIENCE: Duration = Duration::from_secs(1);
const CTRL_C: &str = "interrupt";
const CTRL_D: &str = "end of input";

pub(crate) enum Input {
    Line(String),
    Interrupt,
    Leave,
}

struct Screen {
    transcript: Transcript,
    /// The transcript may have changed since the prompt was drawn.
    stale: bool,
    /// The prompt is to be wiped, and the thread to end.
    closing: bool,
}

pub(crate) struct Editor {
    screen: Arc<Mutex<Screen>>,
    inputs: mpsc::UnboundedReceiver<io::Result<Input>>,
    /// Makes `read_line` return.
    wake: Arc<AtomicBool>,
    /// Disconnects when the thread ends.
    ended: Mutex<std::sync::mpsc::Receiver<()>>,
}

impl Editor {
    pub fn open(look: Look, options: &Options) -> Self {
        let mut transcript = Transcript::new(look);
        transcript.remark(&options.greeting);
        let history = history::open(&options.history).unwrap_or_else(|error| {
            let path = options.history.display();
            transcript
                .remark(&format!("What you type won't be remembered, as {path} can't be used: {error}"));
            Default::default()
        });
        let screen = Arc::new(Mutex::new(Screen { transcript, stale: false, closing: false }));
        let wake = Arc::new(AtomicBool::new(false));

        let mut reedline = completion::add_to(Reedline::create())
            .with_history(Box::new(history))
            .with_edit_mode(Box::new(Emacs::new(keys())))
            .with_transient_prompt(Box::new(Prompt::settled()))
            .with_ansi_colors(look.styled)
            .use_bracketed_paste(true)
            .with_break_signal(wake.clone())
            .with_poll_interval(POLL);
        let feed = Feed::new(screen.clone(), reedline.repaint_signal());
        let reader = Reader { reedline: reedline.with_external_printer(feed), screen: screen.clone() };

        let (sender, inputs) = mpsc::unbounded_channel();
        let (running, ended) = std::sync::mpsc::channel();
        let thread_wake = wake.clone();
        std::thread::spawn(move || {
            if let Err(error) = reader.run(&sender, &thread_wake) {
                let _ = sender.send(Err(error));
            }
            drop(running);
        });
        Self { screen, inputs, wake, ended: Mutex::new(ended) }
    }

    pub async fn input(&mut self) -> io::Result<Input> {
        self.inputs.recv().await.unwrap_or(Ok(Input::Leave))
    }

    pub fn transcript(&self) -> MappedMutexGuard<'_, Transcript> {
        MutexGuard::map(self.screen.lock(), |screen| {
            screen.stale = true;
            &mut screen.transcript
        })
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.screen.lock().closing = true;
        self.wake.store(true, Ordering::Relaxed);
        let _ = self.ended.get_mut().recv_timeout(PATIENCE);
        let _ = terminal::disable_raw_mode();
    }
}

/// The editor's thread.
struct Reader {
    reedline: Reedline,
    screen: Arc<Mutex<Screen>>,
}

impl Reader {
    fn run(mut self, inputs: &mpsc::UnboundedSender<io::Result<Input>>, wake: &AtomicBool) -> io::Result<()> {
        let prompt = Prompt::live(self.screen.clone());
        while !self.screen.lock().closing {
            let signal = self.reedline.read_line(&prompt)?;
            match self.interpret(signal) {
                Some(Input::Leave) => break,
                Some(input) => drop(inputs.send(Ok(input))),
                None => {}
            }
        }

        // One more read, which returns at once, draws an empty prompt over the live one.
        self.screen.lock().closing = true;
        wake.store(true, Ordering::Relaxed);
        self.reedline.run_edit_commands(&[EditCommand::Clear]);
        self.reedline.read_line(&prompt)?;
        let last_lines = {
            let transcript = &mut self.screen.lock().transcript;
            transcript.end_draft();
            transcript.take_finished()
        };
        last_lines.iter().try_for_each(|line| writeln!(io::stdout(), "{line}"))
    }

    fn interpret(&mut self, signal: Signal) -> Option<Input> {
        let empty = self.reedline.current_buffer_contents().is_empty();
        let idle = self.screen.lock().transcript.activity() == Activity::Idle;
        let edit = match signal {
            Signal::Success(line) => {
                self.screen.lock().transcript.typed();
                // Written at once, to outlive a kill. A full disk is no reason to refuse the message.
                let _ = self.reedline.sync_history();
                return match line.trim() {
                    "" => None,
                    text if means_leave(text) => Some(Input::Leave),
                    _ => Some(Input::Line(line)),
                };
            }
            Signal::HostCommand(key) => match key.as_str() {
                CTRL_C if empty || !idle => return Some(Input::Interrupt),
                CTRL_C => EditCommand::Clear,
                _ if empty => return Some(Input::Leave),
                _ => EditCommand::Delete,
            },
            _ => return None,
        };
        self.reedline.run_edit_commands(&[edit]);
        None
    }
}

impl Drop for Reader {
    /// Restores the terminal. reedline does the same when a read returns, but not when it panics.
    fn drop(&mut self) {
        let _ = execute!(io::stdout(), event::DisableBracketedPaste, cursor::Show);
    }
}

fn keys() -> Keybindings {
    let mut keys = default_emacs_keybindings();
    // reedline's own answer to these two would leave the spinner behind in the scrollback.
    for (key, name) in [('c', CTRL_C), ('d', CTRL_D)] {
        keys.add_binding(
            KeyModifiers::CONTROL,
            KeyCode::Char(key),
            ReedlineEvent::ExecuteHostCommand(name.into()),
        );
    }
    completion::bind(&mut keys);
    keys
}
