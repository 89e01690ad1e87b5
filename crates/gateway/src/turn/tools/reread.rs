//! The `reread` tool, which shows again what a [trim](tenax_agent::trimming) has dropped.

use std::io;
use std::sync::LazyLock;

use futures::TryStreamExt;
use serde::Deserialize;
use serde_json::json;
use tenax_agent::trimming::REREAD;
use tenax_core::image::Image;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolOutput, ToolSpec};
use tenax_core::transcript::Message;
use tenax_llm::ImageStore;
use tenax_store::history;

use crate::turn::images::SessionImages;
use crate::turn::worker::Worker;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Arguments {
    #[serde(deserialize_with = "tenax_core::arguments::scalar")]
    id: i64,
}

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: REREAD.into(),
    description: "Show a dropped result or image again.".into(),
    parameters: Schema::new(
        &json!({"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}),
    ),
});

pub(super) struct Reread<'a>(pub &'a Worker<'a>);

impl Tool<ToolOutput> for Reread<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, _: Arguments) -> Label {
        Label { icon: "📖", subject: "An earlier result".into() }
    }

    fn concern(&self, _: Arguments) -> Option<Concern> {
        None
    }

    async fn run(&self, Arguments { id }: Arguments) -> ToolOutput {
        self.read(id).await.unwrap_or_else(|error| Err(error.to_string()).into())
    }
}

impl Reread<'_> {
    async fn read(&self, id: i64) -> io::Result<ToolOutput> {
        let services = self.0.services();
        let found =
            history::untrimmed(&services.store, self.0.session(), id).await.map_err(io::Error::other)?;
        let (text, references, at) = match found {
            Some((Message::Tool { text, images, .. }, at)) => (text, images, at),
            Some((Message::Image(image), at)) => (String::new(), vec![image], at),
            _ => {
                return Err(io::Error::other(
                    "Nothing was dropped under that id. Copy it from the line that says so.",
                ));
            }
        };
        let mut images = Vec::new();
        for reference in references {
            let base64 = SessionImages::of(self.0).read(&reference).try_collect().await?;
            images.push(Image { media_type: reference.media_type, base64 });
        }
        // The judge reads this too, and must not take an old run of the tests for a new one. It is shown only
        // the end of a result, so the warning comes last.
        let time = services.settings().timezone.to_datetime(at).strftime("%Y-%m-%d %H:%M").to_string();
        let text = format!("{text}\n[This is a copy from {time}. Things may have changed since.]");
        Ok(ToolOutput { text, images, failed: false })
    }
}
