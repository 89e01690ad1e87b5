//! Files arrive whole in both directions, and one that can't is never met with silence.

use std::fs;

use serde_json::json;
use tenax_core::file::Document;
use tenax_core::image::Image;
use tenax_core::transcript::Message;
use tenax_llm::fake::{Answer, FakeProvider};

use super::Service;
use super::scene::Scene;
use crate::Setup;

/// Returns a file with every byte value, which is larger than the frameworks' default limits let through.
fn file(name: &str, start: &[u8]) -> Document {
    Document {
        name: name.to_owned(),
        content: start.iter().copied().chain((0..=255).cycle().take(3 << 20)).collect(),
    }
}

fn photo(number: u8) -> Document {
    Document { name: "photo.jpg".to_owned(), content: vec![0xff, 0xd8, 0xff, number] }
}

pub async fn an_upload_lands_in_the_workspace_under_a_safe_name<S: Service>() {
    let (scene, report) = (Scene::<S>::open().await, file("../a report #1.pdf", b"%PDF"));
    scene.service.share("read this", vec![report.clone()]).await;
    let call = scene.stage.agent.next().await.about("read this");

    let saved =
        fs::read_dir(scene.stage.workspace().join("uploads")).unwrap().next().unwrap().unwrap().path();
    assert!(saved.ends_with("a_report__1.pdf") || saved.ends_with("file.pdf"), "{saved:?}");
    assert!(fs::read(&saved).unwrap() == report.content);
    let _call = call.about(saved.file_name().unwrap().to_str().unwrap());
}

pub async fn an_album_is_one_message_and_the_model_sees_it<S: Service>() {
    let (scene, photos) = (Scene::<S>::open().await, [1, 2, 3].map(photo));
    scene.say("wait").await;
    let busy = scene.stage.agent.next().await;
    scene.service.share("which is best?", photos.to_vec()).await;
    scene.say("!goal status").await;
    scene.sees("No active goal").await;
    busy.say("Ready.");

    let call = scene.stage.agent.next().await.about("which is best?");
    assert!(
        call.messages
            .ends_with(&photos.map(|it| Message::Image(Image::of(&it.content).unwrap().reference())))
    );
    call.say("The second.");
    scene.settle().await;
}

pub async fn a_voice_note_is_transcribed<S: Service>() {
    let provider = FakeProvider::start(async |_| Answer::text("")).await;
    let scene =
        Scene::<S>::open_with(Setup { transcription: provider.config("ears"), ..Setup::default() }).await;
    scene.service.speak(b"buy some milk".to_vec()).await;
    let _call = scene.stage.agent.next().await.about("buy some milk");
}

pub async fn a_file_that_can_not_be_had_is_answered<S: Service>() {
    let scene = Scene::<S>::open().await;
    scene.service.withhold_files();
    scene.service.share("", vec![photo(1)]).await;
    scene.sees("could not be taken").await;
    scene.settle().await;
}

pub async fn the_agent_sends_a_file<S: Service>() {
    let (scene, report) = (Scene::<S>::open().await, file("Bericht_März.pdf", b"%PDF"));
    fs::write(scene.stage.workspace().join(&report.name), &report.content).unwrap();
    scene.say("send me the report").await;
    let call = scene.stage.agent.next().await;
    assert_eq!(call.tools.iter().any(|tool| tool == "send_file"), S::SENDS_FILES);
    if S::SENDS_FILES {
        call.call("send_file", json!({ "path": report.name }));
        assert_eq!(scene.service.file_received().await, report);
    }
}
