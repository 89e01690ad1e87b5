//! The stage that takes in the files of a message. Each is fetched, saved in the working folder, and
//! made into something that the model can use. The sender hears of any that is not.

use std::time::Duration;

use futures::FutureExt;
use tenax_adapter::FetchError;
use tenax_agent::prompt;
use tenax_core::file::{Attachment, Document, LARGEST_FILE, Source, image_format, safe_name};
use tenax_core::image::{Image, ImageRef};
use tenax_core::text::headline;
use tenax_core::turn::{Event, Prompt};
use tenax_llm::Transcriber;
use tenax_store::Result;
use tenax_tools::Tools;
use tokio::task::spawn_blocking;

use super::images;
use super::worker::{Halt, Worker};
use crate::outbox::Outgoing;
use crate::runtime::back_off;
use crate::session::effects::tell_turn;
use crate::session::{SessionTx, queue};

/// An album is whole when no more of it has come for this long.
const ALBUM_GAP: Duration = Duration::from_millis(1500);
const FETCH_ATTEMPTS: u32 = 4;

pub(super) async fn run(worker: &Worker<'_>, tools: &Tools, mut prompt: Prompt) -> Result<(), Halt> {
    let services = worker.services();
    while prompt.album.is_some() {
        services.clock.sleep(ALBUM_GAP).await;
        let so_far = prompt.clone();
        let Some(longer) = worker.step(|tx| gather_album(tx, so_far).boxed()).await? else { break };
        prompt = longer;
    }
    let mut received = ReceivedFiles::default();
    for attachment in &prompt.files {
        services.transfers.run(take_file(worker, tools, attachment, &mut received)).await?;
    }
    worker.step(|tx| finish(tx, prompt.text, received).boxed()).await
}

async fn take_file(
    worker: &Worker<'_>,
    tools: &Tools,
    attachment: &Attachment,
    received: &mut ReceivedFiles,
) -> Result<(), Halt> {
    match obtain(worker, tools, attachment).await {
        Ok((path, file)) if attachment.is_voice => {
            received.add_recording(worker.models().transcriber(), &path, &file).await
        }
        Ok((path, file)) => received.add_file(worker, &path, file).await?,
        Err(cause) => {
            let (name, cause) = (safe_name(&attachment.name), cause.trim_end_matches('.'));
            received.add_failure(format!("{name} could not be taken: {cause}."))
        }
    }
    Ok(())
}

/// Returns the file with its path in the working folder.
async fn obtain(
    worker: &Worker<'_>,
    tools: &Tools,
    attachment: &Attachment,
) -> Result<(String, Document), String> {
    let handle = match &attachment.source {
        Source::Path(path) => return Ok((path.clone(), tools.load_file(path, LARGEST_FILE).await?)),
        Source::Platform(_) if attachment.size > Some(LARGEST_FILE as u64) => {
            return Err(FetchError::TooLarge(LARGEST_FILE).to_string());
        }
        Source::Platform(handle) => handle,
    };
    let content = fetch(worker, handle).await.map_err(|error| error.to_string())?;
    let file = Document { name: safe_name(&attachment.name), content };
    let path =
        tools.save_upload(file.clone()).await.map_err(|cause| format!("it could not be saved ({cause})"))?;
    Ok((path.display().to_string(), file))
}

async fn fetch(worker: &Worker<'_>, handle: &str) -> Result<Vec<u8>, FetchError> {
    let services = worker.services();
    let adapter = services.platforms.of(worker.chat()).map(|platform| platform.adapter());
    let files = adapter.as_ref().and_then(|adapter| adapter.files());
    let files = files.ok_or(FetchError::Permanent("files can't be fetched from this platform".into()))?;
    for failures in 1..FETCH_ATTEMPTS {
        match files.fetch(handle).await {
            Err(FetchError::Transient(_)) => services.clock.sleep(back_off(failures, Duration::MAX)).await,
            ended => return ended,
        }
    }
    files.fetch(handle).await
}

/// Adds the queued parts of the prompt's album to it, and returns it if there were any.
async fn gather_album(tx: &mut SessionTx<'_>, mut prompt: Prompt) -> Result<Option<Prompt>> {
    let mut has_grown = false;
    while let Some(part) = queue::pop(tx, prompt.album.as_deref()).await? {
        has_grown = true;
        prompt.files.extend(part.files);
        if !prompt.text.contains(part.text.trim()) {
            prompt.text = format!("{}\n{}", prompt.text, part.text);
        }
    }
    tell_turn(tx, Event::AlbumGrew(prompt.clone())).await?;
    Ok(has_grown.then_some(prompt))
}

async fn finish(tx: &mut SessionTx<'_>, text: String, received: ReceivedFiles) -> Result<()> {
    for notice in received.notices {
        tx.say(notice).await?;
    }
    let needs_answer = !text.trim().is_empty() || received.needs_answer;
    let text = format!("{text}\n\n{}", received.notes.join("\n")).trim().to_owned();
    tell_turn(tx, Event::Received { text, images: received.images, needs_answer }).await
}

/// What has come of a message's files.
#[derive(Default)]
struct ReceivedFiles {
    /// What the model is told about them.
    notes: Vec<String>,
    images: Vec<ImageRef>,
    /// What the chat is told about them.
    notices: Vec<Outgoing>,
    /// At least one of them gave the model something to answer.
    needs_answer: bool,
}

impl ReceivedFiles {
    fn add_failure(&mut self, what: String) {
        self.notes.push(format!("[{what} The user has been told.]"));
        self.notices.push(Outgoing::warning(what));
    }

    async fn add_file(&mut self, worker: &Worker<'_>, path: &str, file: Document) -> Result<(), Halt> {
        self.needs_answer = true;
        let Document { name, content } = file;
        self.notes.push(prompt::saved_file(path, content.len()));
        if image_format(&content).is_none() {
            return Ok(());
        }
        let _lock = worker.services().transfers.lock_images().await;
        // Encoding a photo takes milliseconds, for which the other chats must not wait.
        match spawn_blocking(move || Image::of(&content)).await.ok().flatten() {
            Some(image) if image.fits_beside(self.images.iter().map(|it| it.size).sum()) => {
                self.images.push(images::store(worker, image).await?)
            }
            Some(_) => self.add_failure(format!("{name} is saved, but is too large to show to the model.")),
            None => {}
        }
        Ok(())
    }

    async fn add_recording(&mut self, transcriber: Option<&Transcriber>, path: &str, recording: &Document) {
        let heard = match transcriber {
            Some(transcriber) => transcriber.transcribe(recording).await,
            None => Err("Set auxiliary.transcription in config.yaml, or type the message.".into()),
        };
        match heard {
            Ok(words) if words.is_empty() => {
                self.add_failure(format!("No words could be made out in {}.", recording.name))
            }
            Ok(words) => {
                self.notices.push(Outgoing::info(format!("🎤 {}", headline(&words, 500))).silent(true));
                self.notes.push(format!("[A voice note, saved as {path}. It says:]\n{words}"));
                self.needs_answer = true;
            }
            Err(cause) => self
                .add_failure(format!("The recording is saved as {path}, but was not transcribed. {cause}")),
        }
    }
}
