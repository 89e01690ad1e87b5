//! Syntax highlighting, by a file's extension.

use synoptic::TokOpt;

/// A longer line, in bytes, is left plain. Highlighting it would take long and help nobody.
const LONGEST_LINE: usize = 400;

pub(super) struct Highlighter(Option<synoptic::Highlighter>);

#[derive(Debug, PartialEq)]
pub(super) struct Token {
    /// Its class in the style sheet.
    pub class: Option<&'static str>,
    pub text: String,
}

impl Token {
    pub fn plain(text: String) -> Self {
        Self { class: None, text }
    }
}

impl Highlighter {
    pub fn of(path: &str) -> Self {
        let extension = match path.rsplit('.').next().unwrap_or_default() {
            "jsx" | "mjs" | "cjs" => "js",
            other => other,
        };
        Self(synoptic::from_extension(extension, 4))
    }

    /// Splits each of `lines`, which follow each other and have no tabs, into tokens.
    pub fn run(&mut self, lines: Vec<String>) -> Vec<Vec<Token>> {
        let Some(inner) = &mut self.0 else {
            return lines.into_iter().map(|line| vec![Token::plain(line)]).collect();
        };
        let is_short = |line: &str| line.len() <= LONGEST_LINE;
        inner.run(&Vec::from_iter(
            lines.iter().map(|line| if is_short(line) { line.clone() } else { String::new() }),
        ));
        let tokens = |(at, line): (usize, String)| match is_short(&line) {
            true => inner.line(at, &line).into_iter().map(Token::from).collect(),
            false => vec![Token::plain(line)],
        };
        lines.into_iter().enumerate().map(tokens).collect()
    }
}

impl From<TokOpt> for Token {
    fn from(token: TokOpt) -> Self {
        match token {
            TokOpt::None(text) => Self::plain(text),
            TokOpt::Some(text, kind) => Self { class: class_of(&kind), text },
        }
    }
}

fn class_of(kind: &str) -> Option<&'static str> {
    match kind {
        "keyword" | "tag" | "heading" | "header" => Some("keyword"),
        "string" | "character" | "link" => Some("string"),
        "comment" => Some("comment"),
        "digit" | "boolean" | "attribute" | "key" => Some("constant"),
        "function" | "macro" | "struct" | "type" | "namespace" | "table" => Some("name"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;

    use super::*;

    #[test]
    fn keywords_and_strings_are_found() {
        let tokens = Highlighter::of("src/a.py").run(vec!["return 'é'".into()]).remove(0);
        assert_eq!(Vec::from_iter(tokens.iter().filter_map(|token| token.class)), ["keyword", "string"]);
    }

    #[test]
    fn no_text_is_lost_or_changed() {
        let parts = [
            "\"",
            "'",
            "`",
            "\\",
            "/*",
            "*/",
            "#",
            "f\"",
            "${",
            "{",
            "}",
            "<!--",
            "-->",
            "**",
            "é",
            "日本",
            "👩‍💻",
            " ",
            "if",
            "a(",
            "1",
            "$(",
        ];
        let mut random = StdRng::seed_from_u64(1);
        for extension in ["rs", "py", "js", "ts", "rb", "sh", "html", "md", "yaml", "kt", "php", "txt"] {
            let mut highlighter = Highlighter::of(extension);
            for _ in 0..30 {
                let mut line = || (0..8).map(|_| *parts.choose(&mut random).unwrap()).collect::<String>();
                let lines = vec![line(), line(), String::new(), line().repeat(60), line()];
                let joined =
                    |tokens: Vec<Token>| tokens.into_iter().map(|token| token.text).collect::<String>();
                assert_eq!(
                    Vec::from_iter(highlighter.run(lines.clone()).into_iter().map(joined)),
                    lines,
                    "{extension}"
                );
            }
        }
    }
}
