//! What the model gets of an MCP tool's result: its text and its images, and a line for anything else.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use tenax_core::image::Image;
use tenax_core::tool::ToolOutput;

const MAX_IMAGES: usize = 20;

pub fn read(CallToolResult { content, structured_content, is_error, .. }: CallToolResult) -> ToolOutput {
    let mut images = Vec::new();
    let text_of = |block| match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::Image(image) => take_image(&image.data, &mut images).into(),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            ResourceContents::BlobResourceContents { blob, .. } => take_image(&blob, &mut images).into(),
            _ => "[a resource, left out]".into(),
        },
        ContentBlock::ResourceLink(link) => link.uri,
        _ => "[a recording, left out]".into(),
    };
    let mut text = content.into_iter().map(text_of).collect::<Vec<_>>().join("\n");
    if text.trim().is_empty() {
        text = structured_content.map_or("[no output]".into(), |value| value.to_string());
    }
    ToolOutput { text, images, failed: is_error == Some(true) }
}

/// Adds an image to `images` if a model can take it, and returns the line that stands in its place. The media
/// type that the server gave is not used, since a provider refuses one that is wrong.
fn take_image(base64: &str, images: &mut Vec<Image>) -> &'static str {
    let content = BASE64_STANDARD.decode(base64.split_ascii_whitespace().collect::<String>());
    match content.ok().and_then(|content| Image::of(&content)) {
        None => "[binary content, left out because it is no JPEG, PNG, GIF or WebP image]",
        Some(image)
            if images.len() < MAX_IMAGES
                && image.fits_beside(images.iter().map(|it| it.base64.len()).sum()) =>
        {
            images.push(image);
            "[an image]"
        }
        Some(_) => "[an image, left out because it is too large or one too many; ask for less]",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn image(content: &[u8]) -> Value {
        json!({"type": "image", "mimeType": "image/png", "data": BASE64_STANDARD.encode(content)})
    }

    fn output(content: Vec<Value>) -> ToolOutput {
        read(serde_json::from_value(json!({ "content": content })).unwrap())
    }

    #[test]
    fn an_image_is_known_by_its_content_also_in_a_resource() {
        let resource = json!({"type": "resource", "resource": {"uri": "shot:1", "blob": "R0lG\r\nODlh"}});
        let output = output(vec![image(b"GIF89a"), resource]);
        assert_eq!(output.text, "[an image]\n[an image]");
        assert_eq!(output.images, [b"GIF89a"; 2].map(|content| Image::of(content).unwrap()));
    }

    #[test]
    fn each_image_that_is_left_out_leaves_a_line() {
        let large = [&b"GIF89a"[..], &vec![0; 4 << 20]].concat();
        let output = output([vec![image(b"<svg/>"), image(&large)], vec![image(b"GIF89a"); 21]].concat());
        assert_eq!((output.images.len(), output.text.matches("left out").count()), (20, 3));
    }
}
