//! One chat's trouble hurts no other chat and is not passed over in silence.

use std::time::Duration;

use serde_json::json;
use tenax_core::file::Attachment;
use tenax_core::inbound::{Event, Post};
use tenax_core::outbound::Progress;
use tenax_core::transcript::Message;
use tenax_testkit::Setup;

use crate::platform::{OWNER, Platform, STALLS, post, unique};
use crate::{restart, start};

#[tokio::test]
async fn an_adapter_that_panics_costs_one_piece_and_status_says_so() {
    let (stage, platform) = Platform::start().await;
    platform.say("dm", "/help").await;
    platform.say("dm", "/usage").await;
    for _ in 0..2 {
        platform.attempt("/subgoal").await.panic();
        platform.say("other", "/sessions").await;
        platform.takes("no sessions").await;
        stage.clock.skip(Duration::from_secs(10));
    }
    platform.attempt("/subgoal").await.panic();
    platform.takes("no tokens").await;
    platform.say("dm", "/status").await;
    platform.takes("1 failed, 0 being retried. The last error: the adapter hit a bug").await;
}

#[tokio::test]
async fn stalled_downloads_make_way_for_another_chats_file() {
    let (stage, platform) = Platform::start().await;
    for (chat, handle) in [("a", STALLS), ("b", STALLS), ("c", STALLS), ("d", STALLS), ("e", "content")] {
        let files = vec![Attachment::on_platform(handle, Some("a.txt"), None)];
        platform.deliver(chat, &unique(), Event::Message(Post { files, ..post(OWNER, "Look") })).await;
    }
    let _call = stage.agent.next().await.about("a.txt (7 bytes)");
}

#[tokio::test]
async fn a_process_that_a_restart_ended_is_mentioned_once_to_the_chat_and_the_model() {
    let (stage, mut chat) = start().await;
    chat.say("serve it").await;
    stage.agent.next().await.call("shell", json!({"command": "tail -f /dev/null", "background": true}));
    stage.agent.next().await.run("sleep 600");
    chat.progress(|it| matches!(it, Progress::ToolBegan { label } if label.contains("sleep"))).await;

    let (stage, mut chat) = restart(stage, Setup::default()).await;
    assert!(chat.sees("ended these background processes").await.contains("tail -f"));
    let call = stage.agent.next().await.about("tail -f");
    assert!(matches!(call.messages[..], [.., Message::Tool { .. }, Message::User { .. }]));
    let (stage, _) = restart(stage, Setup::default()).await;
    assert_eq!(stage.agent.next().await.messages, call.messages);
}
