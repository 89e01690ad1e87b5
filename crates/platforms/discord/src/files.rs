//! Files in both directions. A file's address is signed and expires, so a handle is
//! `<channel>/<message>/<file>`, and the message is read again for a fresh address.

use async_trait::async_trait;
use reqwest::multipart::{Form, Part};
use serde_json::json;
use tenax_adapter::{FetchError, Files, SendError, Sent, download};
use tenax_core::file::{Attachment, Document};
use tenax_core::outbound::Piece;

use crate::Discord;
use crate::address::Address;
use crate::failure::MISSING_PERMISSIONS;
use crate::route::Route;
use crate::send::{Receipt, message_options};
use crate::wire::{File, Message};

/// The size of the largest upload in a DM, and in a server without boosts.
const LARGEST_UPLOAD: usize = 10 << 20;
/// The handle of a message whose content Discord kept from the bot.
const HIDDEN: &str = "hidden";

/// Describes one of the [files](Message::files) of `message`.
pub(crate) fn attachment(file: &File, message: &Message) -> Attachment {
    let handle = format!("{}/{}/{}", message.channel_id, message.id, file.id);
    let named = Attachment::on_platform(handle, file.filename.as_deref(), file.content_type.as_deref());
    Attachment { size: file.size, is_voice: file.waveform.is_some(), ..named }
}

/// Returns a stand-in for a message that came blank, by which its sender is told so.
pub(crate) fn hidden() -> Attachment {
    Attachment::on_platform(HIDDEN, Some("message"), None)
}

/// Parses a handle into the route to its message and the file's id.
fn read_handle(handle: &str) -> Option<(Route<'static>, &str)> {
    let mut ids = handle.splitn(3, '/');
    let (channel_id, message_id) = (ids.next()?.parse().ok()?, ids.next()?.parse().ok()?);
    Some((Route::ChannelMessage { channel_id, message_id }, ids.next()?))
}

#[async_trait]
impl Files for Discord {
    async fn fetch(&self, handle: &str) -> Result<Vec<u8>, FetchError> {
        let lasting = |why: &str| FetchError::Permanent(why.to_owned());
        let hidden = "Discord gave the bot none of its content; in a server, mention the bot and not its role, \
                      or turn on its Message Content Intent";
        let (route, id) = read_handle(handle).ok_or_else(|| lasting(hidden))?;
        let message: Message = self.api.get_once(route).await?;
        let file = message.files().find(|file| file.id == id);
        let file = file.ok_or_else(|| lasting("it was removed from its message; send it again"))?;
        let url = file.url.parse().ok().filter(|url| self.api.serves_files_at(url));
        let url = url.ok_or_else(|| lasting("it is not stored on Discord; upload the file itself"))?;
        // The signature admits, so the token stays out of it.
        download(tenax_net::client(&url).await?.get(url)).await
    }

    fn largest_sent(&self) -> Option<usize> {
        Some(LARGEST_UPLOAD)
    }

    async fn send_file(&self, chat: &str, piece: &Piece, file: Document) -> Result<Sent, SendError> {
        let route = Route::ChannelMessages { channel_id: chat.parse::<Address>()?.channel };
        let mut message = json!(message_options(piece));
        message["attachments"] = json!([{ "id": 0, "filename": file.name }]);
        let form = Form::new()
            .text("payload_json", message.to_string())
            .part("files[0]", Part::bytes(file.content).file_name(file.name));
        match self.api.upload::<Receipt>(route, form).await {
            // The chat may still take text.
            Err(failure) if failure.has_code(MISSING_PERMISSIONS) => Err(SendError::Permanent(
                "the bot may not send files there; under Edit Channel > Permissions, allow it Attach Files"
                    .into(),
            )),
            outcome => Ok(outcome?.into()),
        }
    }
}
