//! Asking for a model, when none can be found.

mod questions;
mod save;
#[cfg(test)]
mod tests;

use std::io::{self, IsTerminal};
use std::time::Duration;

use anyhow::{Result, bail};
use secrecy::SecretString;
use tenax_config::{Config, Home, Variables};
use tenax_core::transcript::Message;
use tenax_llm::{ModelConfig, Provider, Request, connect};

use crate::models::{Models, main_model};

/// The time limit for the test call. It is long enough for a local server to load a model.
pub const TEST_TIMEOUT: Duration = Duration::from_secs(120);

/// The model that the user chose.
#[derive(Clone)]
struct Answer {
    provider: Provider,
    base_url: Option<String>,
    key: Option<SecretString>,
    model: String,
}

/// Returns the agent's model and the judge's, and asks for one if none is configured. It blocks while it
/// asks, so call it before handling signals.
pub async fn models(home: &Home, config: &Config, variables: &Variables) -> Result<Models> {
    let on_terminal = io::stdin().is_terminal() && io::stderr().is_terminal();
    find(home, config, variables, on_terminal.then_some(questions::ask)).await
}

/// Finds the models, and calls `ask` until an answer works. `ask` is given the answer that failed last, if
/// one did.
async fn find(
    home: &Home,
    config: &Config,
    variables: &Variables,
    ask: Option<impl FnMut(Option<&Answer>) -> Result<Answer>>,
) -> Result<Models> {
    let main = match (main_model(config, variables).await, ask) {
        (Some(model), _) => model,
        (None, Some(ask)) => set_up(home, &config.model, variables, ask).await?,
        (None, None) => bail!(what_to_set(home)),
    };
    Models::connect(home, config, variables, &main)
}

async fn set_up(
    home: &Home,
    written: &ModelConfig,
    variables: &Variables,
    mut ask: impl FnMut(Option<&Answer>) -> Result<Answer>,
) -> Result<ModelConfig> {
    eprintln!(
        "Tenax needs a model to work with. For a ChatGPT plan, press Esc and run `tenax login chatgpt`."
    );
    let mut failed = None;
    loop {
        let answer = ask(failed.as_ref())?;
        let model = ModelConfig {
            provider: Some(answer.provider),
            default: Some(answer.model.clone()),
            base_url: answer.base_url.clone(),
            api_key: answer.key.clone(),
            ..written.clone()
        };
        eprintln!("Trying {}…", answer.model);
        if let Err(cause) = test(&model, variables).await {
            eprintln!("That did not work: {cause}\nTry again, or press Esc to leave.\n");
            failed = Some(answer);
            continue;
        }
        match save::save(home, &answer, variables) {
            Ok(()) => eprintln!("It works, and is saved in {}.\n", home.root().display()),
            Err(cause) => eprintln!("It works, but is not saved for next time: {cause:#}\n"),
        }
        return Ok(model);
    }
}

async fn test(model: &ModelConfig, variables: &Variables) -> Result<()> {
    let model = connect(model, &|name| variables.get(name))?;
    let messages = [Message::User { text: "Reply with the word OK.".to_owned() }];
    let call = model.complete(Request::of(&messages), &|_| ());
    match tokio::time::timeout(TEST_TIMEOUT, call).await {
        Ok(completion) => Ok(completion.map(drop)?),
        Err(_) => bail!("no answer came in {} seconds", TEST_TIMEOUT.as_secs()),
    }
}

pub fn what_to_set(home: &Home) -> String {
    let keys = Provider::ALL.iter().filter_map(|provider| provider.key_variables().first().copied());
    format!(
        "no model is configured. Do one of these:\n\
         - run `tenax` in a terminal, and it will ask\n\
         - set one of {keys}, in the environment or in {env}\n\
         - for a ChatGPT plan, run `tenax login chatgpt`\n\
         - start Ollama and pull a model (set OLLAMA_HOST if it runs elsewhere)\n\
         - for any OpenAI-compatible server, write in {config}:\n    \
         model: {{provider: custom, base_url: \"http://localhost:8080/v1\", default: MODEL_NAME}}",
        keys = keys.collect::<Vec<_>>().join(", "),
        env = home.env_file().display(),
        config = home.config_file().display(),
    )
}
