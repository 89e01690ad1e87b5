//! OpenAI's Chat Completions format, and the ways in which "compatible" servers depart from it.

mod calls;
mod reader;
mod reasoning;
mod request;
mod wire;

use crate::config::OutputCapName;
use crate::endpoint::Endpoint;
use crate::format::{Format, Reader};
use crate::model::Request;
use crate::provider::Provider;

/// The keys of [`Replay::data`](tenax_core::transcript::Replay::data): fields to put back on the
/// message, and the `extra_content` of each call by its id. They are stored, so they cannot change.
const REPLAY_MESSAGE: &str = "message";
const REPLAY_CALLS: &str = "calls";

/// The variations of Chat Completions that one model at one server needs.
pub(crate) struct Dialect {
    model: String,
    /// The tag on the replay data that this model wrote.
    origin: String,
    /// Whether the level of reasoning goes into a `reasoning` object, as at OpenRouter.
    nests_effort: bool,
    /// Whether to ask for caching. Claude caches only when asked.
    marks_cache: bool,
    /// Whether the model reasons unless told not to. GPT-5.6 and later then refuse tools in this format.
    reasons_by_default: bool,
    /// Whether every assistant message needs `reasoning_content`, as at DeepSeek.
    needs_reasoning_content: bool,
    /// Whether every call needs a thought signature, as at Gemini, even one that another model made.
    needs_signatures: bool,
    /// Whether call ids must be rewritten. OpenAI and Claude refuse some of those that other models write.
    needs_portable_ids: bool,
}

impl Dialect {
    pub fn of(endpoint: &Endpoint) -> Self {
        let Endpoint { provider, model, .. } = endpoint;
        let name = model.to_lowercase();
        let is_openai = *provider == Provider::OpenAi;
        Self {
            model: model.clone(),
            origin: endpoint.origin(),
            nests_effort: *provider == Provider::OpenRouter,
            marks_cache: *provider == Provider::OpenRouter && name.contains("claude"),
            reasons_by_default: is_openai && gpt_version(&name).is_some_and(|version| version >= (5, 6)),
            needs_reasoning_content: *provider == Provider::Custom && name.starts_with("deepseek"),
            needs_signatures: *provider == Provider::Gemini,
            needs_portable_ids: is_openai || name.contains("gpt-") || name.contains("claude"),
        }
    }
}

impl Format for Dialect {
    fn path(&self) -> &'static str {
        "/chat/completions"
    }

    fn body(&self, request: Request<'_>, cap_name: OutputCapName) -> String {
        self.write(request, cap_name)
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        Box::new(reader::Chunks::new(&self.origin))
    }
}

fn gpt_version(model: &str) -> Option<(u32, u32)> {
    let version = model.strip_prefix("gpt-")?.split('-').next()?;
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    Some((major.parse().ok()?, minor.parse().ok()?))
}
