//! Rich messages, which have a tree of blocks in place of a text. They are written as simple Markdown.
//!
//! serde_json bounds the depth of the tree, and so that of the recursion here.

use serde_json::Value;
use teloxide_core::types::User;
use tenax_adapter::body::{self, Body};
use tenax_adapter::json::{items, text};
use tenax_core::command::Command;
use tenax_core::file::Attachment;
use tenax_core::markdown::code_block;

use crate::{content, entities, files};

struct Writer<'a> {
    me: Option<&'a User>,
    names_bot: bool,
    files: Vec<Attachment>,
}

/// Returns a rich message without its mentions of `me`, and whether it had any.
pub(crate) fn read(message: &Value, me: Option<&User>) -> (Body, bool) {
    let mut writer = Writer { me, names_bot: false, files: Vec::new() };
    let written = writer.blocks(&message["blocks"]);
    let Writer { names_bot, files, .. } = writer;
    let words = if names_bot { written.trim_start_matches([',', ':', ' ']) } else { &written }.trim();
    // A command is typed in a paragraph. Any other block only looks like one once it is flattened.
    let body = if message["blocks"][0]["type"] != "paragraph" && Command::parse(words).is_some() {
        Body { extras: vec![words.to_owned()], ..Body::default() }
    } else {
        Body::of_words(words)
    };
    (Body { files, ..body }, names_bot)
}

impl Writer<'_> {
    fn blocks(&mut self, blocks: &Value) -> String {
        body::lines(items(blocks).iter().map(|block| self.block(block)))
    }

    fn block(&mut self, block: &Value) -> String {
        let words = body::lines([
            self.span(&block["summary"]),
            self.span(&block["text"]),
            text(&block["expression"]).to_owned(),
            self.blocks(&block["blocks"]),
        ]);
        let file = files::attachment(block);
        let content = match text(&block["type"]) {
            "paragraph" | "anchor" => words,
            "heading" => format!("# {words}"),
            "pre" => code_block(text(&block["language"]), &words),
            "divider" => "---".to_owned(),
            "blockquote" | "pullquote" => body::block_quote(&words),
            "list" => body::lines(items(&block["items"]).iter().map(|item| self.item(item))),
            "table" => body::lines(items(&block["cells"]).iter().map(|row| self.row(row))),
            "map" => content::location(block),
            kind => match &file {
                Some(file) => body::file(&file.name),
                None if words.is_empty() => body::described("A part that can't be read", [kind]),
                None => words,
            },
        };
        self.files.extend(file);
        let caption = &block["caption"];
        body::lines([content, self.span(caption), self.span(&caption["credit"]), self.span(&block["credit"])])
    }

    fn item(&mut self, item: &Value) -> String {
        let label = Some(text(&item["label"])).filter(|label| !label.is_empty()).unwrap_or("-");
        let checkbox = match (item["has_checkbox"] == true, item["is_checked"] == true) {
            (false, _) => "",
            (true, false) => "[ ] ",
            (true, true) => "[x] ",
        };
        format!("{label} {checkbox}{}", self.blocks(&item["blocks"]).replace('\n', "\n  "))
    }

    fn row(&mut self, row: &Value) -> String {
        body::table_row(items(row).iter().map(|cell| self.span(&cell["text"])))
    }

    /// Writes a rich text, which is a string, a list of rich texts, or an object around one.
    fn span(&mut self, span: &Value) -> String {
        match span {
            Value::String(words) => words.clone(),
            Value::Array(spans) => spans.iter().map(|span| self.span(span)).collect(),
            Value::Object(_) => {
                let label =
                    self.span(&span["text"]) + text(&span["alternative_text"]) + text(&span["expression"]);
                if self.me.is_some_and(|me| entities::is_mention_of(me, span, &label)) {
                    self.names_bot = true;
                    return String::new();
                }
                let target = ["url", "email_address", "phone_number"].iter().find_map(|it| span[it].as_str());
                body::link(&label, target.unwrap_or_default())
            }
            _ => String::new(),
        }
    }
}
