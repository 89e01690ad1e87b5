//! Finding the services that Tenax itself uses, which commands may not reach.

use tenax_tools::Service;
use url::Url;

use crate::variables::Variables;
use crate::yaml::Node;

/// The sections whose values are meant for commands.
const FOR_COMMANDS: [&str; 3] = ["env", "guests", "local_services"];
/// The variables that stand in for the address of a service in the config.
const ADDRESSES: [&str; 7] = [
    "BLUEBUBBLES_SERVER_URL",
    "DATABASE_URL",
    "MATRIX_HOMESERVER",
    "OLLAMA_HOST",
    "OPENAI_BASE_URL",
    "SEARXNG_URL",
    "SIGNAL_HTTP_URL",
];
/// A service on this port is public, and may share its address with any number of other sites.
const HTTPS: u16 = 443;

/// Lists the services whose URLs stand in the config or in its variables.
pub(crate) fn named_in(root: &Node, variables: &Variables) -> Vec<Service> {
    let in_config = root.texts(&|path| !matches!(path, ["tools", key] if FOR_COMMANDS.contains(key)));
    let in_variables = ADDRESSES.iter().filter_map(|name| variables.get(name));
    in_config.into_iter().chain(in_variables).filter_map(|text| service_at(&text)).collect()
}

fn service_at(text: &str) -> Option<Service> {
    let url = Url::parse(text.trim()).ok()?;
    let port = url.port_or_known_default().or(url.scheme().starts_with("postgres").then_some(5432))?;
    format!("{}:{port}", url.host_str()?).parse().ok().filter(|_| port != HTTPS)
}

#[cfg(test)]
mod tests {
    use crate::{Config, Variables};

    #[test]
    fn private_services_are_found_and_those_meant_for_commands_are_not() {
        let variables =
            Variables::default().with([("SIGNAL_HTTP_URL".into(), "http://signal-cli:8080".into())]);
        let text = "model: {base_url: 'https://api.example.org/v1'}\ndatabase: {url: 'postgres://u:p@db/tenax'}\n\
                    tools: {env: {API: 'http://api:9000'}, web: {searxng_url: 'http://search'}}";
        let services = Config::parse(text, &variables).unwrap().tools.own_services;
        assert_eq!(
            services.iter().map(ToString::to_string).collect::<Vec<_>>(),
            ["db:5432", "search:80", "signal-cli:8080"]
        );
    }
}
