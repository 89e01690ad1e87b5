//! Adds the answer to `config.yaml` and `.env`. No line that the user wrote is lost.

use anyhow::{Result, ensure};
use secrecy::ExposeSecret;
use tenax_config::{Config, Home, Variables, env_file, line_end, read_text, write_private};

use super::Answer;

/// The variable that holds the key of a provider which has no variable of its own.
const CUSTOM_KEY: &str = "TENAX_MODEL_API_KEY";
/// The keys of the `model` section that an answer replaces.
const REPLACED: [&str; 5] = ["provider", "default", "model", "base_url", "api_key"];

pub(super) fn save(home: &Home, answer: &Answer, variables: &Variables) -> Result<()> {
    let key_variable = answer.provider.key_variables().first().copied().unwrap_or(CUSTOM_KEY);
    let mut variables = variables.clone();
    if let Some(key) = answer.key.as_ref().map(ExposeSecret::expose_secret) {
        env_file::save(home, &[(key_variable, key)])?;
        variables = variables.with([(key_variable.to_owned(), key.to_owned())]);
    }

    let quoted = |text: &str| serde_json::Value::from(text.replace("${", "$${"));
    let mut settings =
        vec![format!("provider: {}", answer.provider), format!("default: {}", quoted(&answer.model))];
    settings.extend(answer.base_url.as_deref().map(|url| format!("base_url: {}", quoted(url))));
    if answer.key.is_some() && key_variable == CUSTOM_KEY {
        settings.push(format!("api_key: \"${{{CUSTOM_KEY}}}\""));
    }
    let path = home.config_file();
    let edited = with_model(&read_text(&path)?, &settings);
    // The edit goes by lines, which can't serve every layout that YAML allows.
    ensure!(
        Config::parse(&edited, &variables).is_ok_and(|config| config.model.provider == Some(answer.provider)),
        "add this to {}:\nmodel: {{{}}}",
        path.display(),
        settings.join(", ")
    );
    write_private(&path, &edited)
}

/// Returns `config` with `settings` at the top of its `model` section. The lines that they replace become
/// comments.
fn with_model(config: &str, settings: &[String]) -> String {
    let lines: Vec<&str> = config.lines().collect();
    let start = lines.iter().position(|line| key_of(line) == Some("model") && indent_of(line).is_empty());
    let (before, from_start) = lines.split_at(start.unwrap_or(lines.len()));
    let (head, rest) = from_start.split_first().unwrap_or((&"model:", &[]));
    let end = rest.iter().position(|line| key_of(line).is_some() && indent_of(line).is_empty());
    let (section, after) = rest.split_at(end.unwrap_or(rest.len()));
    let indent = section.iter().find(|line| key_of(line).is_some()).map_or("  ", |line| indent_of(line));

    let mut edited = Vec::new();
    match head.split_once(':').map_or("", |(_, value)| value.trim()) {
        value if value.is_empty() || value.starts_with('#') => edited.push((*head).to_owned()),
        _ => edited.extend([format!("# {head}"), "model:".to_owned()]),
    }
    edited.extend(settings.iter().map(|setting| format!("{indent}{setting}")));
    edited.extend(section.iter().map(|line| match key_of(line) {
        Some(key) if REPLACED.contains(&key) => format!("{indent}# {}", line.trim_start()),
        _ => (*line).to_owned(),
    }));
    let lines = before.iter().copied().chain(edited.iter().map(String::as_str)).chain(after.iter().copied());
    let end = line_end(config);
    lines.flat_map(|line| [line, end]).collect()
}

fn key_of(line: &str) -> Option<&str> {
    let key = line.split_once(':')?.0.trim();
    (!key.starts_with('#')).then(|| key.trim_matches(['"', '\'']))
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}
