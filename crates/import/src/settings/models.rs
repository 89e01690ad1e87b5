//! The agent's model, its stand-ins, the judge, that of child agents and the model for voice notes.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tenax_core::effort::Effort;
use tenax_llm::{ModelConfig, Provider, connect};

use super::Translation;
use super::hermes_settings::is_blank;
use crate::values::{is_off, items, text};

/// Providers that Hermes knows by name and Tenax by address, with the variables for their keys.
const BY_ADDRESS: [(&str, &str, &[&str]); 9] = [
    ("alibaba", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", &["DASHSCOPE_API_KEY"]),
    ("deepseek", "https://api.deepseek.com/v1", &["DEEPSEEK_API_KEY"]),
    ("huggingface", "https://router.huggingface.co/v1", &["HF_TOKEN"]),
    ("kimi-coding", "https://api.moonshot.ai/v1", &["KIMI_API_KEY", "KIMI_CODING_API_KEY"]),
    ("lmstudio", "http://127.0.0.1:1234/v1", &["LM_API_KEY"]),
    ("nvidia", "https://integrate.api.nvidia.com/v1", &["NVIDIA_API_KEY"]),
    ("ollama-cloud", "https://ollama.com/v1", &["OLLAMA_API_KEY"]),
    ("xai", "https://api.x.ai/v1", &["XAI_API_KEY"]),
    ("zai", "https://api.z.ai/api/paas/v4", &["GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"]),
];
const SUBSCRIPTIONS: [&str; 3] = ["nous", "copilot", "copilot-acp"];
const JUDGE: &[&str] = &["auxiliary", "goal_judge"];
const FALLBACKS: &[&str] = &["fallback_providers"];

/// A model's settings as Hermes has them.
#[derive(Default)]
struct Model {
    provider: Option<String>,
    name: Option<String>,
    base_url: Option<String>,
    api_key: Option<String>,
    api_mode: Option<String>,
    headers: Map<String, Value>,
    context_length: Option<String>,
    max_output_tokens: Option<String>,
    effort: Option<Effort>,
}

impl Translation<'_> {
    pub(super) fn models(&mut self) {
        let main = self.model(&["model"], None);
        let has_main = self.set(&["model"], main) || is_blank(self.theirs.as_written(&["model"]));
        let judge = self.model(JUDGE, Some(has_main));
        self.set(JUDGE, judge);
        let delegate = self.model(&["delegation"], Some(has_main));
        self.set(&["auxiliary", "delegate"], delegate);

        let mut fallbacks = Vec::new();
        for key in ["fallback_providers", "fallback_model"] {
            let written = self.theirs.as_written(&[key]).clone();
            for position in 0..items(&written).len() {
                let path = [key, &position.to_string()];
                fallbacks
                    .push(self.model(if written.is_array() { &path } else { &path[..1] }, Some(has_main)));
            }
        }
        self.set(FALLBACKS, fallbacks.into_iter().filter(|model| !is_blank(model)).collect());
        self.transcription();
    }

    /// Returns Tenax's section for the model at `path`, or null if there is none or Tenax could not start
    /// with it. For a secondary model, `has_main` says whether Hermes's main model is Tenax's too.
    fn model(&mut self, path: &[&str], has_main: Option<bool>) -> Value {
        let section_with_effort = if has_main.is_some() { path } else { &["agent"] };
        let mut model = Model { effort: self.take_effort(section_with_effort), ..self.take_model(path) };
        if model.provider.as_deref() == Some("openai-codex") {
            model = self.on_chatgpt_plan(path, model);
        }
        let section = self.section(model).and_then(|section| {
            if is_blank(&section) {
                return Ok(Value::Null);
            }
            let stands_alone = section.get("provider").or(section.get("base_url")).is_some();
            ensure!(
                stands_alone || has_main != Some(false),
                "it goes with Hermes's model, which Tenax does not use"
            );
            let installation = &self.draft.installation;
            let mut config = ModelConfig::deserialize(&section)?;
            if has_main.is_some() {
                config = config.inherit(&installation.config.model);
            }
            connect(&config, &|name| installation.variables.get(name))?;
            Ok(section)
        });
        section.inspect_err(|reason| self.draft.skip(path, reason)).unwrap_or_default()
    }

    /// Moves a model from Hermes's way into a ChatGPT plan to Tenax's, which has its own address and login.
    fn on_chatgpt_plan(&mut self, path: &[&str], model: Model) -> Model {
        let unused =
            [("max_tokens", model.max_output_tokens.is_some()), ("headers", !model.headers.is_empty())];
        for (key, _) in unused.into_iter().filter(|(_, is_set)| *is_set) {
            self.draft.skip(&[path, &[key]].concat(), "Tenax does not send it to a ChatGPT plan");
        }
        let provider = Provider::ChatGpt.name();
        self.draft.advise_login(provider);
        let Model { name, context_length, effort, .. } = model;
        let name = name.map(|name| native_name(&name, Provider::OpenAi));
        Model { provider: Some(provider.into()), name, context_length, effort, ..Model::default() }
    }

    fn take_model(&mut self, path: &[&str]) -> Model {
        if self.theirs.as_written(path).is_string() {
            return Model { name: self.theirs.take_text(path), ..Model::default() };
        }
        let headers = self.take_headers(path);
        let mut first_of = |keys: &[&str]| {
            let found: Vec<_> =
                keys.iter().filter_map(|key| self.theirs.take_text(&[path, &[key]].concat())).collect();
            found.into_iter().next()
        };
        let mut model = Model {
            provider: first_of(&["provider"]).map(|name| name.to_lowercase()),
            name: first_of(&["default", "model", "default_model"]),
            base_url: first_of(&["base_url", "api", "url"]),
            api_key: first_of(&["api_key"]),
            api_mode: first_of(&["api_mode", "transport"]),
            context_length: first_of(&["context_length"]),
            max_output_tokens: first_of(&["max_output_tokens", "max_tokens"]),
            headers,
            effort: None,
        };
        let key_variable = first_of(&["key_env", "api_key_env"]);
        model.api_key = model.api_key.or_else(|| self.theirs.variable(&key_variable?));
        model
    }

    fn take_headers(&mut self, path: &[&str]) -> Map<String, Value> {
        let sections =
            ["default_headers", "extra_headers"].map(|key| self.theirs.take(&[path, &[key]].concat()));
        let headers = sections.iter().filter_map(Value::as_object).flatten();
        let as_text = |value: &Value| text(value).or(value.as_bool().map(|flag| flag.to_string()));
        headers.filter_map(|(name, value)| Some((name.clone(), as_text(value)?.into()))).collect()
    }

    fn take_effort(&mut self, section: &[&str]) -> Option<Effort> {
        let path = [section, &["reasoning_effort"]].concat();
        let written = self.theirs.take(&path);
        if is_off(&written) {
            return Some(Effort::None);
        }
        match text(&written)?.to_lowercase().as_str() {
            "disabled" => Some(Effort::None),
            "ultra" => Some(Effort::Max),
            name => name.parse::<Effort>().inspect_err(|reason| self.draft.skip(&path, reason)).ok(),
        }
    }

    /// Finds a server by its name under `providers` or `custom_providers`.
    fn named_server(&mut self, name: &str) -> Option<Model> {
        let is_it = |written: &str| written.to_lowercase().replace(' ', "-") == name.replace(' ', "-");
        let keys = self.theirs.as_written(&["providers"]).as_object().into_iter().flat_map(Map::keys);
        let keyed = keys.into_iter().find(|key| is_it(key)).map(|key| ("providers", key.clone()));
        let (section, key) = keyed.or_else(|| {
            let mut listed = items(self.theirs.as_written(&["custom_providers"])).iter();
            let position = listed.position(|entry| text(&entry["name"]).is_some_and(|it| is_it(&it)))?;
            Some(("custom_providers", position.to_string()))
        })?;
        self.theirs.take(&[section, &key, "name"]);
        Some(self.take_model(&[section, &key])).filter(|server| server.base_url.is_some())
    }

    fn section(&mut self, mut model: Model) -> Result<Value> {
        let named = model.provider.take().filter(|name| !["auto", "main"].contains(&name.as_str()));
        let provider = match named.as_deref() {
            None => None,
            Some("openai-api") => Some(Provider::OpenAi),
            Some("google") => Some(Provider::Gemini),
            Some(name) if let Ok(provider) = name.parse() => Some(provider),
            Some(name) => {
                model = self.at_address(name, model)?;
                Some(Provider::Custom)
            }
        };
        if let Some(provider) = provider.filter(|provider| !provider.key_variables().is_empty()) {
            model.base_url.take_if(|url| is_left_over(url, provider));
            let keys: Vec<_> = provider.key_variables().iter().map(|it| self.theirs.variable(it)).collect();
            model.api_key.take_if(|key| model.base_url.is_none() && keys.contains(&Some(key.clone())));
            model.name = model.name.map(|name| native_name(&name, provider));
        }
        let Model {
            name,
            base_url,
            api_key,
            api_mode,
            headers,
            context_length,
            max_output_tokens,
            effort,
            ..
        } = model;
        let number = |written: String| written.parse::<u64>().map_or(json!(written), Value::from);
        let mut section = json!({
            "provider": provider.map(Provider::name),
            "default": name,
            "base_url": base_url,
            "api_key": api_key,
            "api_mode": api_mode,
            "headers": (!headers.is_empty()).then_some(headers),
            "context_length": context_length.map(number),
            "max_output_tokens": max_output_tokens.map(number),
            "reasoning_effort": effort,
        });
        section.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
        Ok(section)
    }

    fn at_address(&mut self, provider: &str, mut model: Model) -> Result<Model> {
        model.base_url.take_if(|url| is_left_over(url, Provider::Custom));
        if let Some(server) = self.named_server(provider.trim_start_matches("custom:")) {
            return Ok(Model {
                name: model.name.or(server.name),
                api_key: server.api_key.or(model.api_key),
                api_mode: server.api_mode.or(model.api_mode),
                context_length: model.context_length.or(server.context_length),
                max_output_tokens: model.max_output_tokens.or(server.max_output_tokens),
                headers: model.headers.into_iter().chain(server.headers).collect(),
                effort: model.effort,
                ..server
            });
        }
        let is_subscription = SUBSCRIPTIONS.contains(&provider) || provider.ends_with("-oauth");
        ensure!(!is_subscription, "Tenax has no login for a subscription to {provider}");
        if let Some((_, address, keys)) = BY_ADDRESS.iter().find(|(name, ..)| *name == provider) {
            model.base_url.get_or_insert_with(|| (*address).to_owned());
            model.api_key = model.api_key.or_else(|| keys.iter().find_map(|name| self.theirs.variable(name)));
            return Ok(model);
        }
        let cure = "if it is compatible with OpenAI, set its base_url and api_key by hand";
        let is_complete = model.base_url.is_some() && model.api_key.is_some();
        is_complete
            .then_some(model)
            .with_context(|| format!("Tenax does not know the provider {provider}; {cure}"))
    }

    fn transcription(&mut self) {
        if is_off(&self.theirs.take(&["stt", "enabled"])) {
            return;
        }
        let Some(provider) = self.theirs.take_text(&["stt", "provider"]) else { return };
        let (address, usual_model, keys) = match provider.to_lowercase().as_str() {
            "openai" => (
                "https://api.openai.com/v1",
                "gpt-transcribe",
                ["VOICE_TOOLS_OPENAI_KEY", "OPENAI_API_KEY"].as_slice(),
            ),
            "groq" => {
                ("https://api.groq.com/openai/v1", "whisper-large-v3-turbo", ["GROQ_API_KEY"].as_slice())
            }
            _ => {
                return self
                    .draft
                    .skip(&["stt", "provider"], "Tenax transcribes only through a server like OpenAI's");
            }
        };
        let Model { name, base_url, api_key, .. } = self.take_model(&["stt", &provider]);
        let Some(key) = api_key.or_else(|| keys.iter().find_map(|name| self.theirs.variable(name))) else {
            return self.draft.skip(&["stt", "provider"], "it has no key");
        };
        let (base_url, model) = (base_url.unwrap_or(address.into()), name.unwrap_or(usual_model.into()));
        self.set(
            &["auxiliary", "transcription"],
            json!({"base_url": base_url, "model": model, "api_key": key}),
        );
    }
}

/// Returns whether `url` is left over from another provider, which must not be sent the key of this one.
fn is_left_over(url: &str, provider: Provider) -> bool {
    let others = Provider::ALL.into_iter().filter(|other| {
        other.default_base_url() != provider.default_base_url() && *other != Provider::Ollama
    });
    others.filter_map(Provider::default_base_url).any(|usual| usual == url.trim_end_matches('/'))
}

/// Returns the provider's own name for a model. Hermes accepts OpenRouter's names at any provider.
fn native_name(name: &str, provider: Provider) -> String {
    match provider {
        Provider::Anthropic if name.contains("claude") => {
            name.trim_start_matches("anthropic/").replace('.', "-")
        }
        Provider::OpenAi => name.trim_start_matches("openai/").to_owned(),
        Provider::Gemini => name.trim_start_matches("google/").to_owned(),
        _ => name.to_owned(),
    }
}
