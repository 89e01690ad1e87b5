//! Making the platforms' adapters. A platform whose settings can't work is reported and stays off.

use std::sync::Arc;
use std::time::Duration;

use tenax_adapter::{Adapter, Verified};
use tenax_config::{AdapterResult, Installation, PlatformError};
use tenax_core::duration;
use tenax_core::terms::{Outlet, Terms};
use tenax_gateway::CHAT_TOOLS;
use tenax_tools::Tools;

/// The time limit for verifying credentials. It is longer than an adapter's own, whose error says more.
const VERIFY_TIMEOUT: Duration = Duration::from_secs(35);

/// Does as [`wanted`], and logs why each platform that can't run stays off.
pub fn wanted_and_logged(installation: &Installation, tools: &Tools) -> Vec<AdapterResult> {
    let wanted = wanted(installation, tools);
    if wanted.is_empty() {
        tracing::info!(
            "no platform is on; to add one, run `tenax setup telegram`, or set its token, such as TELEGRAM_BOT_TOKEN"
        );
    }
    wanted.iter().filter_map(|made| made.as_ref().err()).for_each(|error| tracing::error!("{error}"));
    wanted
}

/// Makes an adapter for each platform that has its credentials, and checks the terms that it is configured
/// with.
pub fn wanted(installation: &Installation, tools: &Tools) -> Vec<AdapterResult> {
    let made = installation.config.platforms.adapters(&installation.variables, installation.home.root());
    let platforms: Vec<_> = made.iter().flatten().map(|adapter| adapter.platform()).collect();
    let with_sound_terms = |adapter: Arc<dyn Adapter>| {
        let cause = adapter.configured_terms().into_iter().find_map(|(setting, terms)| {
            let fault = format!("{setting} {}", invalid_terms(&terms, &platforms, tools)?);
            (!adapter.switch_off(&setting, &fault)).then_some(fault)
        });
        match cause {
            Some(cause) => Err(PlatformError { platform: adapter.platform(), cause }),
            None => Ok(adapter),
        }
    };
    made.into_iter().map(|made| made.and_then(with_sound_terms)).collect()
}

/// Verifies the adapter's credentials with its service. An error gives the cause and the cure.
pub async fn verify(adapter: &dyn Adapter) -> Result<Verified, String> {
    match tokio::time::timeout(VERIFY_TIMEOUT, adapter.verify()).await {
        Ok(outcome) => outcome.map_err(|error| error.to_string()),
        Err(_) => Err(format!(
            "no answer came in {}; check the network and the platform's address, and try again",
            duration::show(VERIFY_TIMEOUT)
        )),
    }
}

fn invalid_terms(terms: &Terms, platforms: &[&str], tools: &Tools) -> Option<String> {
    if let Outlet::Relay(to) = &terms.outlet
        && !platforms.contains(&to.platform())
    {
        let platform = to.platform();
        return Some(format!("delivers to {to}, and {platform} is not on; set it up, or deliver elsewhere"));
    }
    let builtin = tools.builtin();
    let known = [&builtin.names()[..], &CHAT_TOOLS].concat();
    let is_known = |name: &str| known.contains(&name) || tools.may_be_mcp_tool(name);
    let unknown = terms.tools.iter().flatten().find(|name| !is_known(name))?;
    Some(format!(
        "lists the tool `{unknown}`, and there is none of that name; the tools are {}, and those of mcp_servers",
        known.join(", ")
    ))
}
