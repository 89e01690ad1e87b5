//! The questions of the first run.

use anyhow::{Result, anyhow};
use inquire::error::InquireResult;
use inquire::validator::Validation;
use inquire::{InquireError, Password, PasswordDisplayMode, Select, Text};
use secrecy::SecretString;
use tenax_llm::Provider;

use super::Answer;

pub(super) fn ask(failed: Option<&Answer>) -> Result<Answer> {
    prompts(failed).map_err(|error| match error {
        InquireError::OperationCanceled | InquireError::OperationInterrupted => {
            anyhow!("no model was chosen; run `tenax` again when you have one")
        }
        other => other.into(),
    })
}

fn prompts(failed: Option<&Answer>) -> InquireResult<Answer> {
    // A ChatGPT plan has a command of its own.
    let providers: Vec<_> = Provider::ALL.into_iter().filter(|&it| it != Provider::ChatGpt).collect();
    let cursor = providers.iter().position(|&provider| failed.is_some_and(|last| last.provider == provider));
    let provider = Select::new("Provider:", providers)
        .with_starting_cursor(cursor.unwrap_or(0))
        .with_help_message("↑↓ and Enter; custom is any OpenAI-compatible server")
        .prompt()?;
    let last = failed.filter(|last| last.provider == provider);

    let base_url = match provider {
        Provider::Ollama | Provider::Custom => {
            let default = last.and_then(|last| last.base_url.as_deref()).or(provider.default_base_url());
            Some(text(Text::new("Base URL:").with_help_message("such as http://localhost:8080/v1"), default)?)
        }
        _ => None,
    };
    let key = match provider {
        Provider::Ollama => None,
        _ => key(provider, last.and_then(|last| last.key.clone()))?,
    };
    let model = text(Text::new("Model:"), last.map(|last| last.model.as_str()).or(provider.default_model()))?;
    Ok(Answer { provider, base_url, key, model })
}

fn text<'a>(question: Text<'a, '_>, default: Option<&'a str>) -> InquireResult<String> {
    let answer = Text { default, ..question }.with_validator(required).prompt()?;
    Ok(answer.trim().to_owned())
}

fn key(provider: Provider, last: Option<SecretString>) -> InquireResult<Option<SecretString>> {
    let question =
        Password::new("API key:").without_confirmation().with_display_mode(PasswordDisplayMode::Masked);
    let question = match (&last, provider) {
        (Some(_), _) => question.with_help_message("Enter keeps the one that you gave"),
        (None, Provider::Custom) => question.with_help_message("Enter if the server needs none"),
        (None, _) => question.with_validator(required),
    };
    Ok(match question.prompt()?.trim() {
        "" => last,
        key => Some(key.into()),
    })
}

fn required(answer: &str) -> Result<Validation, inquire::CustomUserError> {
    Ok(if answer.trim().is_empty() {
        Validation::Invalid("This is needed.".into())
    } else {
        Validation::Valid
    })
}
