//! `tenax login` and `tenax logout`. They change only the login's file, which a running daemon reads.

mod redirect;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use tenax_config::Installation;
use tenax_llm::{ModelConfig, Provider};
use tenax_login::{CHATGPT_ISSUER, ChatGptLogin, SignedOut};
use tenax_terminal::printable;
use tenax_tools::McpLogin;
use url::Url;

use self::redirect::Redirect;
use crate::models::connect_section;

const CHATGPT: &str = "chatgpt";

#[derive(Args)]
pub struct Arguments {
    /// `chatgpt`, or the name of one of mcp_servers. Without it, the logins are listed
    name: Option<String>,
    /// For chatgpt: use another account or workspace than the last time
    #[arg(long, requires = "name")]
    new_account: bool,
    /// For chatgpt: the sign-in service, for which tests have a stand-in
    #[arg(long, hide = true, default_value = CHATGPT_ISSUER)]
    issuer: Url,
}

pub async fn sign_in(installation: &Installation, arguments: Arguments) -> Result<()> {
    let Some(name) = &arguments.name else { return list(installation) };
    let signed_in = if name.eq_ignore_ascii_case(CHATGPT) {
        to_chatgpt(installation, &arguments).await
    } else {
        ensure!(!arguments.new_account, "--new-account is only for chatgpt; leave it out");
        to_server(installation, name).await
    };
    // The cause may quote a server.
    signed_in.or_else(|cause| bail!("not signed in to {name}: {}", printable(&format!("{cause:#}"))))
}

fn list(Installation { home, config, .. }: &Installation) -> Result<()> {
    let account = ChatGptLogin::in_home(home.root()).account()?;
    let state = account.map_or("not signed in".into(), |name| format!("signed in as {}", printable(&name)));
    println!("{CHATGPT}: {state}");
    for (name, server) in &config.mcp_servers {
        if let Some(login) = server.login(name, home.root())? {
            println!("{name}: {}", if login.id().is_some() { "signed in" } else { "not signed in" });
        }
    }
    Ok(())
}

async fn to_server(Installation { home, config, .. }: &Installation, name: &str) -> Result<()> {
    let server = config
        .mcp_servers
        .get(name)
        .context("mcp_servers has none of that name; `tenax login` lists the names")?;
    let login = server
        .login(name, home.root())?
        .context("only a server with a `url`, and with no Authorization in its `headers`, has a login")?;
    let redirect = Redirect::listen(login.redirect_port(), "/callback").await?;
    let attempt = login.begin(redirect.uri.as_str()).await?;
    let answer = redirect.after_visit(&attempt.address).await?;
    attempt.finish(&answer).await?;
    println!("Signed in to {name}. A running daemon needs no restart.");
    Ok(())
}

async fn to_chatgpt(installation: &Installation, arguments: &Arguments) -> Result<()> {
    let Installation { home, config, variables } = installation;
    // OpenAI lets the port vary between sign-ins, but not the path.
    let redirect = Redirect::listen(0, "/auth/callback").await?;
    let login = ChatGptLogin::in_home(home.root());
    let attempt = login.begin(&arguments.issuer, redirect.uri.as_str(), arguments.new_account).await?;
    println!("Continue with ChatGPT.");
    let answer = redirect.after_visit(&attempt.address).await?;
    println!("Signed in to ChatGPT as {}.", printable(&attempt.finish(&answer).await?));
    println!("You can see and limit what Tenax uses of the plan at https://chatgpt.com/settings/usage.");

    let on_plan = ModelConfig { provider: Some(Provider::ChatGpt), ..ModelConfig::default() };
    let is_used = config.model.provider == on_plan.provider;
    let model = connect_section(home, variables, "model", if is_used { &config.model } else { &on_plan });
    if let Ok(model) = model
        && let Some(names) = model.listed_models().await
    {
        println!("Its models are {}.", printable(&names.join(", ")));
    }
    if !is_used {
        println!("To use it, write in {}:\nmodel: {{provider: chatgpt}}", home.config_file().display());
    }
    Ok(())
}

pub async fn sign_out(Installation { home, config, .. }: &Installation, name: &str) -> Result<()> {
    let signed_out = if name.eq_ignore_ascii_case(CHATGPT) {
        ChatGptLogin::in_home(home.root()).sign_out().await?
    } else {
        // A fault in the server's settings must not keep its tokens on this machine.
        let configured =
            config.mcp_servers.get(name).and_then(|server| server.login(name, home.root()).ok().flatten());
        McpLogin::sign_out(home.root(), name, configured.as_ref()).await?
    };
    match signed_out {
        SignedOut::WasNotSignedIn => bail!("there is no login for {name}; `tenax login` lists the logins"),
        SignedOut::Revoked => println!("Signed out of {name}, and its tokens are revoked."),
        SignedOut::NotRevoked(cause) => println!(
            "Signed out of {name} on this machine. Its tokens could not be revoked ({}), so remove Tenax in \
             that account's settings.",
            printable(&cause.to_string())
        ),
    }
    Ok(())
}
