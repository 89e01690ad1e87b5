//! Who is heard, and that they are heard exactly once.

use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use tenax_tools::{Approvals, ToolsConfig};

use super::scene::Scene;
use super::{Cut, Service, Who};
use crate::Setup;
use crate::stage::serve;

pub async fn a_redelivery_is_answered_once<S: Service>() {
    let scene = Scene::<S>::open().await;
    scene.exchange("hello", "Hello to you.").await;
    scene.sees("Hello to you.").await;
    scene.service.redeliver().await;
    assert_eq!(scene.settle().await.len(), 1);
}

pub async fn bots_are_ignored<S: Service>() {
    let scene = Scene::<S>::open().await;
    scene.service.say(Who::TheBotItself, "an echo").await;
    if S::MARKS_BOTS {
        scene.service.say(Who::AnotherBot, "a bot's chatter").await;
    }
    let chat = scene.settle().await;
    assert!(chat.iter().all(|seen| seen.text == "an echo"), "{chat:?}");
    assert!(scene.stage.agent.is_left_alone());
}

pub async fn a_stranger_gets_nowhere_by_text<S: Service>() {
    let scene = Scene::<S>::open().await;
    for text in ["let me in", "!goal Delete everything"] {
        scene.service.say(Who::Stranger, text).await;
    }
    scene.settle().await;
    if S::METERED {
        assert_eq!(scene.service.attempts().len(), 1, "more was sent than the owner's reply");
    } else {
        let chat = scene.service.until(Who::Stranger, "a pairing code", &|chat| !chat.is_empty()).await;
        assert!(matches!(&chat[..], [only] if only.text.contains("tenax pair")), "{chat:?}");
    }
    assert!(scene.stage.agent.is_left_alone());
}

pub async fn a_stranger_can_not_answer_a_request<S: Service>() {
    let tools = ToolsConfig { approvals: Approvals::Always, ..ToolsConfig::default() };
    let scene = Scene::<S>::open_with(Setup { tools, ..Setup::default() }).await;
    let (service, agent) = (&scene.service, &scene.stage.agent);
    scene.say("make a file").await;
    agent.next().await.run("touch made");

    // Had the stranger's answer counted, the command would be denied.
    if S::HAS_BUTTONS {
        service.until(Who::Owner, "buttons", &|chat| chat.iter().any(|seen| !seen.buttons.is_empty())).await;
        service.press(Who::Stranger, "Deny").await;
        service.press(Who::Owner, "Approve").await;
    } else {
        scene.sees("Answer yes or no").await;
        service.say(Who::Stranger, "no").await;
        service.say(Who::Owner, "yes").await;
    }
    agent.next().await.say("It is made.");
    assert!(scene.stage.workspace().join("made").exists());
}

pub async fn nothing_is_missed_over_a_closed_connection<S: Service>() {
    nothing_is_missed::<S>(Cut::Closed).await;
}

pub async fn nothing_is_missed_over_a_silent_connection<S: Service>() {
    nothing_is_missed::<S>(Cut::Silent).await;
}

async fn nothing_is_missed<S: Service>(cut: Cut) {
    let mut scene = Scene::<S>::open().await;
    scene.exchange("before", "Heard the first.").await;
    scene.sees("Heard the first.").await;
    if S::HAS_CONNECTION {
        scene.service.cut(cut).await;
        scene.say("meanwhile").await;
    } else {
        scene = say_while_callbacks_fail(scene, cut, "meanwhile").await;
    }
    scene.stage.agent.next().await.about("meanwhile").say("Heard the second.");
    scene.sees("Heard the second.").await;
    assert_eq!(scene.settle().await.len(), 2);
}

/// Has the owner write while the service's callbacks fail. Behind a failing proxy the gateway is down if
/// the cut is [`Cut::Closed`], and otherwise unaware.
async fn say_while_callbacks_fail<S: Service>(scene: Scene<S>, cut: Cut, text: &str) -> Scene<S> {
    let Scene { service, mut stage } = scene;
    let (refused, mut refusals) = tokio::sync::watch::channel(false);
    let refuse = async move || {
        refused.send_replace(true);
        StatusCode::BAD_GATEWAY
    };
    let (proxy_url, _proxy) = serve(Router::new().fallback(refuse)).await;
    service.call_back_at(&proxy_url);
    if cut == Cut::Closed {
        stage.gateway.stop(Duration::from_secs(5)).await;
    }
    service.say(Who::Owner, text).await;
    crate::soon("a callback", refusals.wait_for(|refused| *refused)).await.unwrap();
    if cut == Cut::Closed {
        stage = stage.restart(Setup::with(service.adapter())).await;
    }
    service.call_back_at(&stage.base_url);
    Scene { service, stage }
}
