use serde_json::json;
use tenax_adapter::Adapter;
use tenax_core::ids::ChatKey;
use tenax_core::terms::{Detail, Outlet, Terms, Workspace};
use tenax_webhook::{Webhook, WebhookConfig};

use crate::{SECRET, load, route, webhook};

#[test]
fn without_routes_the_platform_is_off() {
    assert!(load(json!({})).unwrap().is_none());
}

#[test]
fn a_route_that_can_not_work_is_named_with_its_cure() {
    let callback = |url, secret| json!({ "url": url, "secret": secret });
    for (keys, words) in [
        (json!({}), "`prompt` is missing"),
        (json!({ "prompt": "x", "secret": " " }), "`secret` is missing"),
        (json!({ "prompt": "x", "verify": "standard", "secret": "whsec_SESAME!" }), "base64"),
        (json!({ "prompt": "{{ a" }), "`prompt` is not a valid template"),
        (json!({ "prompt": "x", "session": "{% if %}" }), "`session` is not a valid template"),
        (json!({ "prompt": "x", "commands": true }), "remove one"),
        (json!({ "prompt": "x", "wake_only": true, "deliver": "telegram:1" }), "`deliver` has no effect"),
        (json!({ "prompt": "x", "deliver": "https://example.com/SESAME" }), "use `callback`"),
        (json!({ "prompt": "x", "deliver": "webhook:hook/1" }), "takes a chat"),
        (json!({ "prompt": "x", "deliver": "a:1", "callback": callback("http://a", SECRET) }), "remove one"),
        (json!({ "prompt": "x", "callback": callback("example.com/SESAME", SECRET) }), "`callback.url`"),
        (json!({ "prompt": "x", "callback": callback("http://a", "SESAME!") }), "`callback.secret`"),
        (json!({ "prompt": "/stop" }), "`commands: true`"),
        (json!({ "prompt": "/goal Go\nbudget: lots" }), "2M tokens"),
        (json!({ "prompt": "/goal Go\ncheck: make" }), "tools: [shell]"),
        (json!({ "prompt": "/goal Go\ncheck: make {{ target }}", "tools": ["shell"] }), "template syntax"),
        (json!({ "prompt": "/goal Go\nbudget: {{ n }} turns" }), "template syntax"),
        (json!({ "prompt": "/goal Go\n{% if a %}check: make{% endif %}" }), "template syntax"),
        (json!({ "prompt": "/goal Go\n{% if a %}\ncheck: make\n{% endif %}" }), "move it outside"),
    ] {
        let error = load(json!({ "hook": route(keys) })).unwrap_err();
        assert!(error.starts_with("platforms.webhook.routes.hook: ") && error.contains(words), "{error}");
        assert!(!error.contains("SESAME") && !error.contains(SECRET), "{error}");
    }
}

#[test]
fn a_key_that_is_unknown_or_misshapen_is_refused() {
    for (keys, words) in [
        (json!({ "promt": "x" }), "promt"),
        (json!({ "verify": "none" }), "github"),
        (json!({ "when": { "issue": { "state": "open" } } }), "issue.state"),
        (json!({ "events": [] }), "a list"),
    ] {
        let error = load(json!({ "hook": route(keys) })).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_name_must_fit_a_url_and_be_free() {
    for (name, words) in [("a/b", "letters"), ("", "letters"), ("telegram", "platform"), ("SMS", "platform")]
    {
        let error = load(json!({ name: route(json!({ "prompt": "x" })) })).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_variable_stands_in_for_a_secret() {
    let config = json!({ "routes": { "hook": { "verify": "github", "prompt": "x" } } });
    let variable = |name: &str| (name == "WEBHOOK_SECRET").then(|| SECRET.to_owned());
    assert!(Webhook::from_config(serde_json::from_value(config).unwrap(), &variable).unwrap().is_some());
}

#[test]
fn no_secret_is_printed() {
    let keys =
        json!({ "prompt": "x", "callback": { "url": format!("http://a/{SECRET}"), "secret": SECRET } });
    let config: WebhookConfig =
        serde_json::from_value(json!({ "routes": { "hook": route(keys.clone()) } })).unwrap();
    assert!(!format!("{config:?} {:?}", webhook(keys)).contains(SECRET));
}

#[test]
fn a_chat_has_its_routes_terms_and_none_once_the_route_is_gone() {
    let webhook = webhook(json!({ "prompt": "x", "tools": ["read_file"], "deliver": "telegram:1" }));
    let chat = ChatKey::new("telegram", 1);
    let (setting, terms) = webhook.configured_terms().remove(0);
    assert_eq!(
        (setting.as_str(), terms.outlet),
        ("platforms.webhook.routes.hook", Outlet::Relay(chat.clone()))
    );
    let terms = Terms {
        unattended: true,
        tools: Some(vec!["read_file".into()]),
        workspace: Workspace::Private,
        detail: Detail::Results,
        outlet: Outlet::Relay(chat),
    };
    assert_eq!(webhook.terms("hook/a/b"), terms);
    assert_eq!(webhook.terms("gone/a"), Terms { tools: Some(Vec::new()), outlet: Outlet::Nowhere, ..terms });
}
