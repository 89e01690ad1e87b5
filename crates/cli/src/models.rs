//! The models that the settings, the environment or a running Ollama provide.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use tenax_config::{Config, Home, Variables};
use tenax_llm::{
    ConfigError, Model, ModelConfig, Provider, connect, ollama_base_url, ollama_models, with_fallbacks,
};
use tenax_login::ChatGptLogin;

#[derive(Clone)]
pub struct Models {
    pub main: Arc<dyn Model>,
    pub judge: Arc<dyn Model>,
    pub reviewer: Arc<dyn Model>,
    pub delegate: Option<Arc<dyn Model>>,
}

impl Models {
    /// Connects the agent's model, the judge, the reviewer, that of child agents and the fallbacks. The reviewer inherits from the
    /// judge what its own settings leave out, and the others from `main`.
    pub fn connect(home: &Home, config: &Config, variables: &Variables, main: &ModelConfig) -> Result<Self> {
        let connect = |section, model: &ModelConfig| connect_section(home, variables, section, model);
        let fallbacks = config
            .fallback_providers
            .iter()
            .map(|it| connect("fallback_providers", &it.clone().inherit(main)));
        let (agent, fallbacks) = (connect("model", main)?, fallbacks.collect::<Result<Vec<_>>>()?);
        let judges = config.auxiliary.goal_judge.clone().inherit(main);
        let judge = with_fallbacks(connect("auxiliary.goal_judge", &judges)?, fallbacks.clone());
        let reviewer = match config.auxiliary.goal_reviewer.clone() {
            Some(own) => {
                with_fallbacks(connect("auxiliary.goal_reviewer", &own.inherit(&judges))?, fallbacks.clone())
            }
            None => judge.clone(),
        };
        let delegate =
            config.auxiliary.delegate.clone().map(|own| connect("auxiliary.delegate", &own.inherit(main)));
        let delegate = delegate.transpose()?.map(|model| with_fallbacks(model, fallbacks.clone()));
        Ok(Self { main: with_fallbacks(agent, fallbacks), judge, reviewer, delegate })
    }
}

/// Connects one model. An error names `section` of the config.
pub fn connect_section(
    home: &Home,
    variables: &Variables,
    section: &str,
    model: &ModelConfig,
) -> Result<Arc<dyn Model>> {
    let model = ModelConfig { login: Some(ChatGptLogin::in_home(home.root())), ..model.clone() };
    connect(&model, &|name| variables.get(name))
        .map_err(|cause| anyhow!("{} ({section}): {cause}", home.config_file().display()))
}

/// Returns the settings of the agent's model, if they can be found without asking.
pub async fn main_model(config: &Config, variables: &Variables) -> Option<ModelConfig> {
    match connect(&config.model, &|name| variables.get(name)) {
        Err(ConfigError::NothingConfigured) => on_ollama(&config.model, variables).await,
        Err(ConfigError::MissingModel(Provider::Ollama)) => {
            on_ollama(&config.model, variables).await.or_else(|| Some(config.model.clone()))
        }
        _ => Some(config.model.clone()),
    }
}

/// Returns `wanted` on a running Ollama, with its best model unless one is named, or `None` if Ollama has no
/// such model.
async fn on_ollama(wanted: &ModelConfig, variables: &Variables) -> Option<ModelConfig> {
    let base_url = wanted.base_url.clone().unwrap_or_else(|| ollama_base_url(&|name| variables.get(name)));
    let fits = |name: &String| {
        wanted
            .default
            .as_deref()
            .is_none_or(|wanted| name == wanted || name.strip_suffix(":latest") == Some(wanted))
    };
    let name = ollama_models(&base_url).await.into_iter().find(fits)?;
    Some(ModelConfig { provider: Some(Provider::Ollama), default: Some(name), ..wanted.clone() })
}
