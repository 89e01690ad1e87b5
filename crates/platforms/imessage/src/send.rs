//! Sending a piece once, though the server has no key that makes a repeat safe.
//!
//! `tempGuid` turns a repeat away only while the first attempt runs. So after an attempt whose
//! outcome is unknown, the next one first looks for the text or the file in the chat.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;
use serde_json::value::RawValue;
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{SendError, Sent};
use tenax_core::file::Document;
use tenax_core::ids::PieceId;
use tenax_core::outbound::{Kind, Piece};

use crate::failure::Failure;
use crate::files::converted_name;
use crate::message::Message;
use crate::{IMessage, address};

/// How far a message's date may be behind the Mac's clock, as Tenax knows it.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(30);
/// How long an uncertain send is remembered. By then the gateway has given the piece up.
const UNCERTAIN_RETENTION: Duration = Duration::from_hours(48);
const REMEMBERED_SENDS: usize = 1000;

#[derive(Default)]
pub(crate) struct SendLog {
    uncertain: HashMap<PieceId, UncertainSend>,
    /// The GUIDs of the latest messages, so that one can't pass for another with the same text.
    sent: VecDeque<String>,
}

/// The first attempt that may have arrived.
struct UncertainSend {
    /// The start of the attempt, by the Mac's clock.
    began: Timestamp,
    noted: Instant,
}

impl SendLog {
    fn record(&mut self, piece: PieceId, began: Timestamp, outcome: &Result<Sent, SendError>) {
        self.uncertain.retain(|_, attempt| attempt.noted.elapsed() < UNCERTAIN_RETENTION);
        match outcome {
            Ok(sent) => {
                self.uncertain.remove(&piece);
                self.sent.push_front(sent.id.clone());
                self.sent.truncate(REMEMBERED_SENDS);
            }
            Err(SendError::Uncertain(_)) => {
                self.uncertain.entry(piece).or_insert(UncertainSend { began, noted: Instant::now() });
            }
            Err(_) => {}
        }
    }
}

impl IMessage {
    pub(crate) async fn send_once(
        &self,
        chat: &str,
        piece: &Piece,
        file: Option<Document>,
    ) -> Result<Sent, SendError> {
        let chat = address::chat(chat).ok_or_else(|| {
            SendError::Unreachable(format!(
                "`{chat}` is no iMessage chat; write a phone number, an email address or the chat's GUID"
            ))
        })?;
        let began = self.api.clock.now();
        let attempt = self.find_or_send(&chat, piece, file).await;
        let outcome = attempt.map(|message| Sent { at: message.written_at(), id: message.guid });
        self.send_log.lock().record(piece.id, began, &outcome);
        outcome
    }

    async fn find_or_send(
        &self,
        chat: &str,
        piece: &Piece,
        file: Option<Document>,
    ) -> Result<Message, SendError> {
        let attempt = self.send_log.lock().uncertain.get(&piece.id).map(|attempt| attempt.began);
        if let Some(since) = attempt {
            let found = self.find(chat, piece, since).await;
            if let Some(message) = found.map_err(|failure| SendError::Transient(failure.to_string()))? {
                return Ok(message);
            }
        }
        let key = format!("tenax-{}", piece.id);
        Ok(match file {
            Some(file) => self.post_file(chat, key, file).await?,
            None => {
                let body = json!({ "chatGuid": chat, "tempGuid": key, "message": piece.text });
                self.api
                    .call(Method::POST, &["message", "text"], Some(&body), self.timing.send_timeout)
                    .await?
            }
        })
    }

    async fn post_file(&self, chat: &str, key: String, file: Document) -> Result<Message, Failure> {
        let media_type = file.media_type();
        let part = Part::bytes(file.content).file_name(file.name.clone()).mime_str(media_type)?;
        let form =
            Form::new().text("chatGuid", chat.to_owned()).text("tempGuid", key).text("name", file.name);
        let request = self.api.request(Method::POST, &["message", "attachment"]).await?;
        self.api
            .answer_to(request.multipart(form.part("attachment", part)).timeout(self.timing.file_timeout))
            .await
    }

    async fn find(&self, chat: &str, piece: &Piece, since: Timestamp) -> Result<Option<Message>, Failure> {
        let after = (since - CLOCK_SKEW).as_millisecond();
        let query =
            json!({ "chatGuid": chat, "after": after, "sort": "ASC", "limit": 1000, "with": ["attachment"] });
        let rows: Vec<Box<RawValue>> = match self.api.post(&["message", "query"], &query).await {
            // The chat has no messages yet.
            Err(Failure::Refused { status: 404, .. } | Failure::Transport(BadResponse(404))) => Vec::new(),
            outcome => outcome?,
        };
        let send_log = self.send_log.lock();
        Ok(rows.iter().filter_map(|row| serde_json::from_str::<Message>(row.get()).ok()).find(|message| {
            message.is_from_me
                && !message.has_failed()
                && shows(message, piece)
                && !send_log.sent.contains(&message.guid)
        }))
    }
}

fn shows(message: &Message, piece: &Piece) -> bool {
    if piece.kind == Kind::File {
        let mut names = message.files().iter().filter_map(|file| file.transfer_name.as_deref());
        return names.any(|name| converted_name(name) == converted_name(&piece.text));
    }
    // The server trims a text and changes its line ends.
    message.text.as_deref().is_some_and(|shown| shown.split_whitespace().eq(piece.text.split_whitespace()))
}
