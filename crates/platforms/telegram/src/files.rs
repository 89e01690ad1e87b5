//! Files in both directions. A handle is Telegram's `file_id`, which is of no use without the token.

use async_trait::async_trait;
use reqwest::Body;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;
use serde_json::Value;
use teloxide::payloads::GetFile;
use teloxide::types::{FileId, FileMeta, MediaAnimation, MediaAudio, MediaDocument, MediaKind, MediaVideo};
use tenax_adapter::{FetchError, Files, SendError, Sent};
use tenax_core::file::{Attachment, Document};
use tenax_core::outbound::Piece;
use tokio_util::bytes::Bytes;

use crate::address::Address;
use crate::send::Receipt;
use crate::{Telegram, send};

const LARGEST_DOWNLOAD: usize = 20 << 20;
const LARGEST_UPLOAD: usize = 50_000_000;
/// The handle of what has no file that could be read.
const UNREADABLE: &str = "";

#[derive(Deserialize)]
struct Location {
    file_path: String,
}

/// Returns a message's file, or `None` for a text.
pub(crate) fn attachment(media: &MediaKind) -> Option<Attachment> {
    let unreadable = |what| Attachment::on_platform(UNREADABLE, Some(what), None);
    Some(match media {
        MediaKind::Text(_) => return None,
        MediaKind::Photo(sizes) => {
            let largest =
                sizes.photo.iter().max_by_key(|size| u64::from(size.width) * u64::from(size.height));
            largest.map_or_else(|| unreadable("photo"), |it| stored(&it.file, Some("photo.jpg"), None))
        }
        MediaKind::Voice(note) => {
            let media_type = note.voice.mime_type.as_ref().map_or("audio/ogg", AsRef::as_ref);
            Attachment { is_voice: true, ..stored(&note.voice.file, None, Some(media_type)) }
        }
        MediaKind::Document(MediaDocument { document: it, .. }) => {
            stored(&it.file, it.file_name.as_deref(), it.mime_type.as_ref().map(AsRef::as_ref))
        }
        MediaKind::Audio(MediaAudio { audio: it, .. }) => {
            stored(&it.file, it.file_name.as_deref(), it.mime_type.as_ref().map(AsRef::as_ref))
        }
        MediaKind::Video(MediaVideo { video: it, .. }) => {
            stored(&it.file, it.file_name.as_deref(), it.mime_type.as_ref().map(AsRef::as_ref))
        }
        MediaKind::Animation(MediaAnimation { animation: it, .. }) => {
            stored(&it.file, it.file_name.as_deref(), it.mime_type.as_ref().map(AsRef::as_ref))
        }
        MediaKind::VideoNote(note) => stored(&note.video_note.file, Some("video.mp4"), None),
        MediaKind::Sticker(_) => unreadable("Sticker"),
        MediaKind::Location(_) | MediaKind::Venue(_) => unreadable("Location"),
        MediaKind::Contact(_) => unreadable("Contact"),
        MediaKind::Poll(_) => unreadable("Poll"),
        _ => unreadable("Attachment"),
    })
}

fn stored(file: &FileMeta, name: Option<&str>, media_type: Option<&str>) -> Attachment {
    // teloxide's stand-in for a size that was not given.
    let size = (file.size != u32::MAX).then_some(file.size.into());
    Attachment { size, ..Attachment::on_platform(&file.id.0, name, media_type) }
}

#[async_trait]
impl Files for Telegram {
    async fn fetch(&self, handle: &str) -> Result<Vec<u8>, FetchError> {
        if handle == UNREADABLE {
            return Err(FetchError::Permanent("only text, photos, recordings and files can be read".into()));
        }
        match self.api.call(&GetFile::new(FileId(handle.to_owned()))).await {
            Ok(Location { file_path }) => self.api.download(&file_path).await,
            Err(failure) if failure.has_phrase(&["file is too big"]) => {
                Err(FetchError::TooLarge(LARGEST_DOWNLOAD))
            }
            Err(failure) => Err(failure.into()),
        }
    }

    fn largest_sent(&self) -> Option<usize> {
        Some(LARGEST_UPLOAD)
    }

    /// Sends a file, always as a document, since Telegram would compress a photo.
    async fn send_file(&self, chat: &str, piece: &Piece, file: Document) -> Result<Sent, SendError> {
        let content = Bytes::from(file.content);
        let upload = |to: Address| {
            let mut form = Form::new()
                .text("chat_id", to.chat.to_string())
                .text("disable_notification", piece.silent.to_string());
            if let Some(topic) = to.topic {
                form = form.text("message_thread_id", topic.to_string());
            }
            let document = Part::stream(Body::from(content.clone())).file_name(file.name.clone());
            let upload = self.api.upload("sendDocument", form.part("document", document));
            // A file is never edited, so it needs no id, and any result means that it must not be sent again.
            async { upload.await.map(|result: Value| Receipt::deserialize(result).unwrap_or_default()) }
        };
        send::deliver(chat.parse()?, upload).await.map_err(|failure| {
            // The chat may still take text.
            if failure.has_phrase(&["rights to send"]) {
                SendError::Permanent(
                    "the bot may not send files there; in the group's permissions, allow sending files"
                        .into(),
                )
            } else {
                failure.into()
            }
        })
    }
}
