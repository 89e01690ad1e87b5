use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use futures::future::join_all;
use serde_json::json;
use tenax_llm::fake::Answer;
use tenax_login::parameter;

use super::fake_openai::FakeOpenAi;
use super::{SignIn, edit_login};
use crate::site::{Site, get, shell, verdict};

/// Returns a site whose agent runs a message as a command if it has `cat` in it, and otherwise greets.
async fn on_a_plan() -> (Site, FakeOpenAi) {
    let mut site = Site::new(async |call| match (call.model(), call.last_text().find("cat /")) {
        ("judge", _) => verdict(true, "Greeted."),
        _ if call.after_tool() => Answer::text(call.last_text()),
        (_, Some(start)) => shell(call.last_text()[start..].lines().next().unwrap()),
        _ => Answer::text("Hello."),
    })
    .await;
    let openai = FakeOpenAi::start(site.provider.base_url()).await;
    site.config["model"] =
        json!({"provider": "chatgpt", "base_url": format!("{}/v1", openai.url), "default": "agent"});
    (site, openai)
}

async fn begin(site: &Site, openai: &FakeOpenAi) -> SignIn {
    SignIn::begin(site, &["chatgpt", "--issuer", &openai.url]).await
}

/// Returns all that `tenax send` prints.
async fn send(site: &Site, text: &str) -> String {
    let output = site.run(&["send", text]).await;
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[tokio::test]
async fn a_running_daemon_works_on_the_plan_from_the_login_to_the_logout() {
    let (site, openai) = on_a_plan().await;
    assert!(site.fails(&["doctor"]).await.contains("Run `tenax login chatgpt`"));
    let _daemon = site.serve().await;
    assert!(send(&site, "Hi").await.contains("Run `tenax login chatgpt`"));

    let mut first = begin(&site, &openai).await;
    let host = parameter(&first.address, "ext_agent_host_id");
    first.paste(first.address.as_str()).await;
    first.paste("http://127.0.0.1:1/auth/callback?code=a-code&state=an-old-one").await;
    let said = first.by_pasting().await.unwrap();
    assert_eq!(said.matches("not the answer to this sign-in").count(), 2, "{said}");
    assert!(said.contains("as owner@example.org") && said.contains("Its models are agent."), "{said}");
    let file = site.home().join("logins/chatgpt.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(send(&site, "/goal Greet").await.contains("Goal achieved"));
    if cfg!(target_os = "linux") {
        let said = send(&site, &format!("cat {}", file.display())).await;
        assert!(said.contains("Permission denied") && !said.contains("refresh-1"), "{said}");
    }

    let backup = File::open(site.succeeds(&["backup"]).await.trim()).unwrap();
    let mut backup = tar::Archive::new(flate2::read::GzDecoder::new(backup));
    assert!(backup.entries().unwrap().all(|entry| !entry.unwrap().path().unwrap().starts_with("logins")));

    assert!(site.succeeds(&["logout", "chatgpt"]).await.contains("are revoked"));
    assert!(!openai.account.lock().is_signed_in && !fs::read_to_string(&file).unwrap().contains("refresh-1"));
    assert!(send(&site, "Hi").await.contains("Run `tenax login chatgpt`"));

    // This time the browser is on the same machine.
    let second = begin(&site, &openai).await;
    assert_eq!(parameter(&second.address, "ext_agent_host_id"), host);
    let redirect = second.allow().await;
    assert_eq!(get(redirect.replace("state=", "state=x"), None).await.0, 400);
    assert_eq!(get(redirect, None).await.0, 200);
    second.end().await.unwrap();
    assert_eq!(openai.account.lock().registrations, 1);
    assert!(send(&site, "Hi").await.contains("Hello."));
}

#[tokio::test]
async fn processes_renew_a_login_once_and_only_openai_ends_it() {
    let (site, openai) = on_a_plan().await;
    begin(&site, &openai).await.by_pasting().await.unwrap();
    let _daemon = site.serve().await;

    edit_login(&site, "chatgpt", "/tokens/expires_at", 0);
    let mut commands =
        [&["doctor"][..], &["doctor"], &["send", "Hi"]].map(|arguments| site.command(arguments));
    for output in join_all(commands.iter_mut().map(|command| command.output())).await {
        let said = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(said.contains("Hello."), "{said}");
    }
    assert_eq!(openai.account.lock().generation, 2);

    openai.account.lock().refuses_access_token = true;
    assert!(send(&site, "Hi").await.contains("Hello."));
    assert_eq!(openai.account.lock().generation, 3);

    edit_login(&site, "chatgpt", "/tokens/expires_at", 0);
    openai.account.lock().is_down = true;
    let login = tenax_login::ChatGptLogin::in_home(&site.home());
    let failed = login.access_token(&openai.url.parse().unwrap(), None).await.unwrap_err();
    assert!(failed.to_string().contains("503"), "{failed}");
    openai.account.lock().is_down = false;
    assert!(send(&site, "Hi").await.contains("Hello."));

    openai.account.lock().is_signed_in = false;
    assert!(send(&site, "Hi").await.contains("Run `tenax login chatgpt`"));
    assert_eq!(site.succeeds(&["login"]).await, "chatgpt: not signed in\n");
}

#[tokio::test]
async fn a_used_up_plan_and_a_wrong_setting_name_their_cures() {
    let (mut site, openai) = on_a_plan().await;
    begin(&site, &openai).await.by_pasting().await.unwrap();
    openai.account.lock().is_at_limit = true;
    assert!(site.fails(&["doctor"]).await.contains("https://chatgpt.com/settings/usage"));

    site.config["model"]["base_url"] = site.provider.base_url().into();
    assert!(site.fails(&["doctor"]).await.contains("remove `base_url`"));
    assert!(site.provider.calls().is_empty());
    site.config["model"]["max_output_tokens"] = 9000.into();
    assert!(site.fails(&["doctor"]).await.contains("does not allow `max_output_tokens`"));
}

#[tokio::test]
async fn a_sign_in_that_is_refused_or_does_not_hold_up_stores_no_token() {
    let (site, openai) = on_a_plan().await;
    let fails_with = async |words: &str| {
        let said = begin(&site, &openai).await.by_pasting().await.unwrap_err();
        assert!(said.contains(words), "{said}");
        assert_eq!(site.succeeds(&["login"]).await, "chatgpt: not signed in\n");
    };
    let mut denied = begin(&site, &openai).await;
    denied
        .paste(&format!(
            "127.0.0.1/?error=access_denied&state={}",
            parameter(&denied.address, "state").unwrap()
        ))
        .await;
    assert!(denied.end().await.unwrap_err().contains("refused: access_denied"));

    openai.account.lock().withholds_plan = true;
    fails_with("did not let Tenax use its plan").await;
    assert_eq!(parameter(&begin(&site, &openai).await.address, "prompt").unwrap(), "consent");
    openai.account.lock().withholds_plan = false;
    for (claims, words) in [
        (json!({"nonce": "another"}), "another sign-in"),
        (json!({"aud": "another"}), "another sign-in"),
        (json!({"iss": "another"}), "another sign-in"),
        (json!({"exp": 1}), "has expired"),
    ] {
        openai.account.lock().false_claims = claims;
        fails_with(words).await;
    }
    openai.account.lock().false_claims = json!({});
    openai.account.lock().forges_signature = true;
    fails_with("no valid signature").await;
    openai.account.lock().forges_signature = false;

    begin(&site, &openai).await.by_pasting().await.unwrap();
    let as_another = ["login", "chatgpt", "--issuer", &openai.url, "--new-account"];
    assert!(site.fails(&as_another).await.contains("`tenax logout chatgpt` first"));
    site.succeeds(&["logout", "chatgpt"]).await;
    openai.account.lock().false_claims = json!({"sub": "two"});
    fails_with("add --new-account").await;
    assert_eq!(openai.account.lock().registrations, 1);
    SignIn::begin(&site, &as_another[1..]).await.by_pasting().await.unwrap();
    assert_eq!(openai.account.lock().registrations, 2);
}
