//! Speech to text, through OpenAI's `/audio/transcriptions` or a server that imitates it.

use std::time::Duration;

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::Value;
use tenax_core::file::Document;

use crate::cause::Cause;
use crate::client::refused;
use crate::endpoint::Endpoint;
use crate::failure::Failure;
use crate::retry::{Retries, Timeouts};
use crate::{ConfigError, ModelConfig, Provider};

const OPENAI_MODEL: &str = "gpt-transcribe";
/// The name that the servers which imitate OpenAI answer to.
const COMPATIBLE_MODEL: &str = "whisper-1";
/// The most bytes in a transcript, which is enough for many hours of speech.
const LARGEST_ANSWER: usize = 1 << 20;
/// The time that a transcription may spend between its attempts.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Transcriber(Endpoint);

impl Transcriber {
    /// Returns a transcriber, or `None` unless `config` names a server, so that no recording is sent anywhere
    /// unasked.
    pub fn of(
        config: &ModelConfig,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ConfigError> {
        if config.provider.is_none() && config.base_url.is_none() {
            return Ok(None);
        }
        if config.provider == Some(Provider::ChatGpt) {
            return Err(ConfigError::NotOnPlan("transcription"));
        }
        let default = config.default.clone().or(Some(COMPATIBLE_MODEL.into()));
        let mut endpoint = Endpoint::resolve(&ModelConfig { default, ..config.clone() }, variable)?;
        if config.default.is_none() && endpoint.provider == Provider::OpenAi {
            endpoint.model = OPENAI_MODEL.into();
        }
        Ok(Some(Self(endpoint)))
    }

    /// Returns the text of a recording. An error is worded for users.
    pub async fn transcribe(&self, recording: &Document) -> Result<String, String> {
        let timeouts = Timeouts::for_provider(self.0.provider);
        let mut retries = Retries::new(timeouts, PATIENCE);
        loop {
            let failure = match self.attempt(recording, timeouts.silence).await {
                Ok(text) => return Ok(text),
                Err(failure) => failure,
            };
            tokio::time::sleep(retries.after(&failure).ok_or_else(|| failure.explain(&self.0))?).await;
        }
    }

    async fn attempt(&self, recording: &Document, timeout: Duration) -> Result<String, Failure> {
        let file = Part::bytes(recording.content.clone()).file_name(upload_name(&recording.name));
        let form = Form::new()
            .text("model", self.0.model.clone())
            .part("file", file.mime_str(recording.media_type())?);
        let request = self.0.request(Method::POST, "/audio/transcriptions").await?;
        let response = request.multipart(form).timeout(timeout).send().await?;
        if !response.status().is_success() {
            return Err(refused(response).await);
        }
        let (body, _) = tenax_net::read_at_most(response, LARGEST_ANSWER).await?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        Ok(answer["text"].as_str().ok_or(Cause::NotUnderstood)?.trim().to_owned())
    }
}

/// Returns the name under which a recording is sent. OpenAI goes by the extension, and takes Opus only as
/// `.ogg`.
fn upload_name(name: &str) -> String {
    match name.rsplit_once('.') {
        Some((stem, extension)) if extension.eq_ignore_ascii_case("opus") => format!("{stem}.ogg"),
        _ => name.to_owned(),
    }
}
