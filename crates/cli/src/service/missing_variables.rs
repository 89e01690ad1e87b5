//! Warnings about variables that this shell has and a service would lack, since it has only `.env`.

use std::collections::BTreeSet;

use anyhow::Result;
use tenax_config::{Installation, Variables, read_text};
use tenax_llm::{ConfigError, Provider, connect};

/// The network variables that are read only from the environment. They may hold a password, so they are not
/// copied.
const NETWORK: [&str; 5] = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy", "SSL_CERT_FILE"];

pub fn warnings(installation: &Installation) -> Result<Vec<String>> {
    let Installation { home, config, variables } = installation;
    let (saved, env_file) = (Variables::from_file(home)?, home.env_file());
    let mut warnings = Vec::new();

    let unsaved =
        names_in_use(installation)?.into_iter().filter(|name| variables.get(name) != saved.get(name));
    warnings.extend(unsaved.map(|name| {
        format!(
            "the service won't see your shell's {name}. Put it in {}, and run this again.",
            env_file.display()
        )
    }));
    let network = NETWORK.into_iter().filter(|name| std::env::var_os(name).is_some_and(|it| !it.is_empty()));
    warnings.extend(network.map(|name| {
        format!("the service won't see your shell's {name}. If it needs that, set it with `systemctl edit` or `launchctl setenv`.")
    }));
    if let Err(ConfigError::NothingConfigured) = connect(&config.model, &|name| variables.get(name)) {
        warnings.push("no model is configured, so the service starts only if it finds an Ollama. Run `tenax` to choose one.".to_owned());
    }
    Ok(warnings)
}

fn names_in_use(Installation { home, config, variables }: &Installation) -> Result<BTreeSet<String>> {
    let keys = Provider::ALL.iter().flat_map(|provider| provider.key_variables()).copied();
    let text = read_text(&home.config_file())?;
    let settings = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let in_config =
        settings.flat_map(|line| line.split("${").skip(1)).filter_map(|rest| Some(rest.split_once('}')?.0));
    // The service is given these.
    let in_config =
        in_config.filter(|name| *name != "TENAX_HOME" && !super::spec::INHERITED_VARIABLES.contains(name));
    let names = keys.chain(["DATABASE_URL", "OLLAMA_HOST"]).chain(in_config).map(str::to_owned);
    let of_platforms = config.platforms.variables_read(variables, home.root());
    Ok(names.chain(of_platforms.into_iter().map(|(_, name)| name)).collect())
}
