//! The reasoning that comes beside a reply, kept to be sent back under the name that it came with.

use serde_json::{Map, Value};

use super::wire::Piece;

type Block = Map<String, Value>;

#[derive(Default)]
pub(super) struct Reasoning {
    /// The reasoning blocks that OpenRouter sends.
    details: Vec<Block>,
    /// The reasoning text that DeepSeek and llama.cpp send.
    content: String,
    /// The reasoning text that Ollama and vLLM send.
    plain: String,
}

impl Reasoning {
    /// Takes the reasoning out of `piece`, and returns its size in bytes.
    pub fn push(&mut self, piece: &mut Piece) -> usize {
        let content = piece.reasoning_content.as_deref().unwrap_or_default();
        let plain = piece.reasoning.as_ref().and_then(Value::as_str).unwrap_or_default();
        self.content.push_str(content);
        self.plain.push_str(plain);
        let details = piece.reasoning_details.take().into_iter().flatten();
        let detail_bytes = details.map(|block| self.push_detail(block)).sum();
        // A server that fills several of the fields says the same in each.
        content.len().max(plain.len()).max(detail_bytes)
    }

    fn push_detail(&mut self, piece: Block) -> usize {
        let Some(block) = self.details.last_mut().filter(|block| continues(block, &piece)) else {
            let bytes = Value::Object(piece.clone()).to_string().len();
            self.details.push(piece);
            return bytes;
        };
        let mut bytes = 0;
        for (field, value) in piece {
            match (block.get_mut(&field), value) {
                (Some(Value::String(text)), Value::String(more)) if field == "text" || field == "summary" => {
                    bytes += more.len();
                    text.push_str(&more);
                }
                (Some(known), _) if is_set(known) => {}
                (Some(known), value) if *known == value => {}
                (_, value) => {
                    bytes += field.len() + value.to_string().len();
                    block.insert(field, value);
                }
            }
        }
        bytes
    }

    /// Returns the fields to put on the assistant's message.
    pub fn finish(self) -> Map<String, Value> {
        let field = match self {
            Self { details, .. } if !details.is_empty() => ("reasoning_details", details.into()),
            Self { content, .. } if !content.is_empty() => ("reasoning_content", content.into()),
            Self { plain, .. } if !plain.is_empty() => ("reasoning", plain.into()),
            _ => return Map::new(),
        };
        Map::from_iter([(field.0.to_owned(), field.1)])
    }
}

/// Returns whether `piece` continues `block`. Text and summaries stream in pieces until a signature ends
/// them, and encrypted blocks come whole.
fn continues(block: &Block, piece: &Block) -> bool {
    let kind = piece.get("type").and_then(Value::as_str);
    let is_sealed = block.get("signature").is_some_and(is_set) && piece.get("text").is_some_and(is_set);
    matches!(kind, Some("reasoning.text" | "reasoning.summary"))
        && ["type", "index"].into_iter().all(|field| block.get(field) == piece.get(field))
        && !is_sealed
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value != ""
}
