//! Files. The server turns Apple's own formats into common ones as it gives them out.

use async_trait::async_trait;
use reqwest::{Method, StatusCode};
use tenax_adapter::{FetchError, Files, SendError, Sent, read_file, start_download};
use tenax_core::file::{Attachment, Document, LARGEST_FILE};
use tenax_core::outbound::Piece;

use crate::IMessage;
use crate::failure::Failure;
use crate::message::Message;

/// The formats that the server converts, as old and new extensions.
const CONVERSIONS: [(&str, &str); 4] = [("caf", "mp3"), ("heic", "jpeg"), ("heif", "jpeg"), ("tiff", "jpeg")];
/// The handle of something that only Messages can show.
const UNREADABLE: &str = "";

/// Returns a message's files. The handle of each is its GUID.
pub(crate) fn attachments(message: &Message) -> Vec<Attachment> {
    if message.is_only_for_an_app() {
        return vec![Attachment::on_platform(UNREADABLE, Some("message"), None)];
    }
    let files = message.files().iter().map(|file| {
        let (handle, name) = (file.guid.as_deref(), file.transfer_name.as_deref().map(converted_name));
        Attachment {
            size: file.total_bytes.and_then(|size| size.try_into().ok()),
            is_voice: message.is_audio_message == Some(true),
            ..Attachment::on_platform(
                handle.unwrap_or(UNREADABLE),
                name.as_deref(),
                file.mime_type.as_deref(),
            )
        }
    });
    files.collect()
}

/// Returns a file's name after the server's conversion. A row has the old name or the new, depending on
/// whether the file has reached the Mac yet.
pub(crate) fn converted_name(name: &str) -> String {
    let converted = name.rsplit_once('.').and_then(|(stem, extension)| {
        let (_, new) = CONVERSIONS.iter().find(|(old, _)| extension.eq_ignore_ascii_case(old))?;
        Some(format!("{stem}.{new}"))
    });
    converted.unwrap_or_else(|| name.to_owned())
}

#[async_trait]
impl Files for IMessage {
    async fn fetch(&self, guid: &str) -> Result<Vec<u8>, FetchError> {
        if guid == UNREADABLE {
            return Err(FetchError::Permanent("only Messages can show it; send a text or a file".into()));
        }
        let request = self.api.request(Method::GET, &["attachment", guid, "download"]).await?;
        let response = start_download(request).await?;
        match response.status() {
            StatusCode::UNAUTHORIZED => Err(FetchError::Permanent(Failure::WrongPassword.to_string())),
            // A message enters the history before its files are there.
            StatusCode::INTERNAL_SERVER_ERROR => {
                Err(FetchError::Transient("it has not reached the Mac; send it again".to_owned()))
            }
            _ => read_file(response).await,
        }
    }

    /// Returns Tenax's own limit, since iMessage takes more.
    fn largest_sent(&self) -> Option<usize> {
        Some(LARGEST_FILE)
    }

    async fn send_file(&self, chat: &str, piece: &Piece, file: Document) -> Result<Sent, SendError> {
        self.send_once(chat, piece, Some(file)).await
    }
}
