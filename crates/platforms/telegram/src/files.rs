//! Files in both directions. A handle is Telegram's `file_id`, which is of no use without the token.

use async_trait::async_trait;
use reqwest::Body;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;
use serde_json::Value;
use teloxide_core::payloads::GetFile;
use teloxide_core::types::FileId;
use tenax_adapter::{FetchError, Files, SendError, Sent, json};
use tenax_core::file::{Attachment, Document, image_format};
use tenax_core::outbound::Piece;
use tokio_util::bytes::Bytes;

use crate::address::Address;
use crate::failure::Failure;
use crate::send::Receipt;
use crate::{Telegram, send};

const LARGEST_DOWNLOAD: usize = 20 << 20;
const LARGEST_UPLOAD: usize = 50_000_000;
const LARGEST_PHOTO: usize = 10 << 20;
/// The handle of what has no file that could be read.
const UNREADABLE: &str = "";
/// The fields for files that tell their own name or type.
const NAMED_FILES: [&str; 5] = ["animation", "audio", "video", "document", "live_photo"];

#[derive(Deserialize)]
struct Location {
    file_path: String,
}

/// Returns the file of a message or of a rich message's block, if it has one.
pub(crate) fn attachment(holder: &Value) -> Option<Attachment> {
    let sizes = json::items(holder.get("photo").unwrap_or(&holder["live_photo"]["photo"]));
    if let Some(largest) = sizes.iter().max_by_key(|size| (size["width"].as_u64(), size["height"].as_u64())) {
        return stored(largest, Some("photo.jpg"), None);
    }
    let sticker = &holder["sticker"];
    let is_still = sticker["is_animated"] != true && sticker["is_video"] != true;
    let recording =
        ["voice", "voice_note"].iter().find_map(|kind| stored(&holder[kind], None, Some("audio/ogg")));
    recording
        .map(|recording| Attachment { is_voice: true, ..recording })
        .or_else(|| stored(sticker, Some("sticker.webp"), None).filter(|_| is_still))
        .or_else(|| stored(&holder["video_note"], Some("video.mp4"), None))
        .or_else(|| NAMED_FILES.iter().find_map(|kind| stored(&holder[kind], None, None)))
}

/// Returns a stand-in for content that can't be had, by which its sender is told so.
pub(crate) fn unreadable(what: &str) -> Attachment {
    Attachment::on_platform(UNREADABLE, Some(what), None)
}

/// Describes a stored file. `name` and `media_type` stand in for those that Telegram does not give.
fn stored(file: &Value, name: Option<&str>, media_type: Option<&str>) -> Option<Attachment> {
    let (name, media_type) = (file["file_name"].as_str().or(name), file["mime_type"].as_str().or(media_type));
    let named = Attachment::on_platform(file["file_id"].as_str()?, name, media_type);
    Some(Attachment { size: file["file_size"].as_u64(), ..named })
}

/// A method that sends a file, and the name of its field for the file.
type Method = (&'static str, &'static str);

/// Returns the method by which a file would show as a picture, if there is one.
fn picture_method(content: &[u8]) -> Option<Method> {
    match image_format(content)? {
        "gif" => Some(("sendAnimation", "animation")),
        _ => (content.len() <= LARGEST_PHOTO).then_some(("sendPhoto", "photo")),
    }
}

#[async_trait]
impl Files for Telegram {
    async fn fetch(&self, handle: &str) -> Result<Vec<u8>, FetchError> {
        if handle == UNREADABLE {
            return Err(FetchError::Permanent(
                "Tenax can't read this kind of message; send a text or a file".into(),
            ));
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

    /// Sends an image as a picture, unless Telegram refuses that, and any other file as a document.
    async fn send_file(&self, chat: &str, piece: &Piece, file: Document) -> Result<Sent, SendError> {
        let content = Bytes::from(file.content);
        let upload = |(method, field): Method, to: Address| {
            let mut form = Form::new()
                .text("chat_id", to.chat.to_string())
                .text("disable_notification", piece.silent.to_string());
            if let Some(topic) = to.topic {
                form = form.text("message_thread_id", topic.to_string());
            }
            let part = Part::stream(Body::from(content.clone())).file_name(file.name.clone());
            let upload = self.api.upload(method, form.part(field, part));
            // A file is never edited, so it needs no id, and any result means that it must not be sent again.
            async { upload.await.map(|result: Value| Receipt::deserialize(result).unwrap_or_default()) }
        };
        let to = chat.parse()?;
        if let Some(method) = picture_method(&content) {
            match send::deliver(to, |to| upload(method, to)).await {
                // It may be too long and narrow, or the group may allow files but no photos.
                Err(Failure::Refused { code: 400 | 413, .. }) => {}
                outcome => return Ok(outcome?),
            }
        }
        send::deliver(to, |to| upload(("sendDocument", "document"), to)).await.map_err(|failure| {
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
