//! Taking in the files of a message: each is fetched, saved in the working folder, and made into
//! something that the model can use. The sender hears of any that is not.

use std::time::Duration;

use futures::FutureExt;
use tenax_adapter::FetchError;
use tenax_core::file::{Attachment, Document, LARGEST_FILE, LARGEST_IMAGE, Source, safe_name};
use tenax_core::session::{Phase, Prompt};
use tenax_core::text::{counted, headline};
use tenax_core::transcript::{Image, Message};
use tenax_store::Result;
use tenax_tools::Tools;

use super::worker::{Halt, Worker};
use crate::clock::back_off;
use crate::desk::Desk;
use crate::outbox::Outgoing;

/// An album is whole when no more of it has come for this long.
const ALBUM_GAP: Duration = Duration::from_millis(1500);
const FETCH_ATTEMPTS: u32 = 4;
/// For one message, well within what providers allow a whole request.
const IMAGE_BYTES: usize = 15 << 20;

/// What has come of a message's files.
#[derive(Default)]
struct Haul {
    /// For the model.
    notes: Vec<String>,
    images: Vec<Image>,
    /// For the chat.
    notices: Vec<Outgoing>,
    has_something_to_answer: bool,
}

impl Haul {
    fn fail(&mut self, what: String) {
        self.notes.push(format!("[{what} The user has been told.]"));
        self.notices.push(Outgoing::notice(format!("⚠ {what}")));
    }
}

impl Worker<'_> {
    pub(super) async fn receive(&self, tools: &Tools, mut prompt: Prompt) -> Result<(), Halt> {
        while prompt.album.is_some() {
            self.hub.clock.sleep(ALBUM_GAP).await;
            let Some(longer) = self.step(|desk| desk.gather_album().boxed()).await? else { break };
            prompt = longer;
        }
        let mut haul = Haul::default();
        for attachment in &prompt.files {
            let permits = if attachment.is_voice { &self.hub.recordings } else { &self.hub.transfers };
            let _permit = permits.acquire().await;
            match self.obtain(tools, attachment).await {
                Ok((path, file)) if attachment.is_voice => self.listen(&path, &file, &mut haul).await,
                Ok((path, file)) => look(&path, &file, &mut haul),
                Err(cause) => haul.fail(format!(
                    "{} could not be taken: {}.",
                    safe_name(&attachment.name),
                    cause.trim_end_matches('.')
                )),
            }
        }
        self.step(|desk| desk.finish_receiving(prompt.text, haul).boxed()).await
    }

    /// Its path in the working folder, and itself.
    async fn obtain(&self, tools: &Tools, attachment: &Attachment) -> Result<(String, Document), String> {
        let handle = match &attachment.source {
            Source::Path(path) => return Ok((path.clone(), tools.load_file(path, LARGEST_FILE).await?)),
            Source::Platform(_) if attachment.size > Some(LARGEST_FILE as u64) => {
                return Err(FetchError::TooLarge(LARGEST_FILE).to_string());
            }
            Source::Platform(handle) => handle,
        };
        let content = self.fetch(handle).await.map_err(|error| error.to_string())?;
        let file = Document { name: safe_name(&attachment.name), content };
        let path = tools
            .save_upload(file.clone())
            .await
            .map_err(|cause| format!("it could not be saved ({cause})"))?;
        Ok((path.display().to_string(), file))
    }

    async fn fetch(&self, handle: &str) -> Result<Vec<u8>, FetchError> {
        let files = self.hub.platform_of(&self.chat).and_then(|platform| platform.adapter.files());
        let files = files.ok_or(FetchError::Permanent("files can't be fetched from this platform".into()))?;
        for failures in 1..FETCH_ATTEMPTS {
            match files.fetch(handle).await {
                Err(FetchError::Transient(_)) => {
                    self.hub.clock.sleep(back_off(failures, Duration::MAX)).await
                }
                ended => return ended,
            }
        }
        files.fetch(handle).await
    }

    async fn listen(&self, path: &str, recording: &Document, haul: &mut Haul) {
        let heard = match &self.hub.transcriber {
            Some(transcriber) => transcriber.transcribe(recording).await,
            None => Err("Set auxiliary.transcription in config.yaml, or type the message.".into()),
        };
        match heard {
            Ok(words) if words.is_empty() => {
                haul.fail(format!("No words could be made out in {}.", recording.name))
            }
            Ok(words) => {
                haul.notices.push(Outgoing::notice(format!("🎤 {}", headline(&words, 500))).silent(true));
                haul.notes.push(format!("[A voice note, saved as {path}. It says:]\n{words}"));
                haul.has_something_to_answer = true;
            }
            Err(cause) => {
                haul.fail(format!("The recording is saved as {path}, but was not transcribed. {cause}"))
            }
        }
    }
}

fn look(path: &str, file: &Document, haul: &mut Haul) {
    haul.has_something_to_answer = true;
    haul.notes.push(format!("[A file, saved as {path} ({})]", counted(file.content.len() as u64, "byte")));
    let room = IMAGE_BYTES - haul.images.iter().map(|image| image.base64.len()).sum::<usize>();
    match Image::of(&file.content) {
        Some(image) if image.base64.len() <= room.min(LARGEST_IMAGE) => haul.images.push(image),
        Some(_) => haul.fail(format!("{} is saved, but is too large to show to the model.", file.name)),
        None => {}
    }
}

impl Desk<'_> {
    /// The turn's prompt, if more of its album has come.
    async fn gather_album(&mut self) -> Result<Option<Prompt>> {
        let Some(Phase::Receiving(mut prompt)) = self.session.phase().cloned() else { return Ok(None) };
        let queued = self.session.queued;
        while let Some(part) = self.tx.dequeue(self.session.id, prompt.album.as_deref()).await? {
            self.session.queued -= 1;
            prompt.files.extend(part.files);
            if !prompt.text.contains(part.text.trim()) {
                prompt.text = format!("{}\n{}", prompt.text, part.text);
            }
        }
        self.advance(Phase::Receiving(prompt.clone()));
        Ok((self.session.queued < queued).then_some(prompt))
    }

    async fn finish_receiving(&mut self, text: String, haul: Haul) -> Result<()> {
        for notice in haul.notices {
            self.say(notice).await?;
        }
        // Recorded even so, or `/retry` would take the turn before for this one.
        let noted = format!("{text}\n\n{}", haul.notes.join("\n"));
        self.tx.append_prompt(self.session.id, noted.trim().to_owned(), self.now).await?;
        self.advance(Phase::Running);
        if text.trim().is_empty() && !haul.has_something_to_answer {
            self.end_turn();
        }
        self.append_all(haul.images.into_iter().map(Message::Image)).await
    }
}
