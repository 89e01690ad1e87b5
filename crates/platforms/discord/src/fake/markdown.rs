//! Reading a message as Discord's apps do: at each position, the first rule that matches wins.

/// Paired markers, in the order in which they are tried.
const EMPHASIS: [&str; 7] = ["***", "**", "__", "~~", "||", "*", "_"];
const LINE_MARKERS: [&str; 7] = ["### ", "## ", "# ", "-# ", "- ", "* ", ">>> "];

/// What a reader sees.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rendered {
    /// The text, without markers and zero-width spaces. A mention, an emoji or a time shows as `␦`.
    pub text: String,
    pub links: Vec<String>,
}

impl Rendered {
    pub fn from_markdown(content: &str) -> Self {
        let mut rendered = Self::default();
        rendered.read(content.trim(), true);
        rendered.text.retain(|c| c != '\u{200b}');
        rendered
    }

    fn read(&mut self, mut source: &str, may_quote: bool) {
        let mut at_line_start = true;
        while let Some(c) = source.chars().next() {
            let block = if at_line_start { self.block(source, may_quote) } else { None };
            let rest = block.or_else(|| self.inline(source)).unwrap_or_else(|| {
                self.text.push(c);
                &source[c.len_utf8()..]
            });
            at_line_start =
                source[..source.len() - rest.len()].ends_with('\n') || (at_line_start && c == ' ');
            source = rest;
        }
    }

    /// Tries the rules for blocks. Like every rule, it returns the rest of the source if it matches.
    fn block<'a>(&mut self, source: &'a str, may_quote: bool) -> Option<&'a str> {
        let quoted: Vec<_> = source.split_inclusive('\n').map_while(|line| line.strip_prefix("> ")).collect();
        if may_quote && !quoted.is_empty() {
            self.read(&quoted.concat(), false);
            return Some(&source[quoted.iter().map(|line| line.len() + 2).sum::<usize>()..]);
        }
        let after_number = source.trim_start_matches(|c: char| c.is_ascii_digit());
        let item = after_number.strip_prefix(". ").filter(|_| after_number.len() < source.len());
        item.or_else(|| LINE_MARKERS.iter().find_map(|marker| source.strip_prefix(marker)))
    }

    fn inline<'a>(&mut self, source: &'a str) -> Option<&'a str> {
        match source.chars().next()? {
            '\\' => {
                let escaped = source[1..].chars().next().filter(char::is_ascii_punctuation)?;
                self.text.push(escaped);
                Some(&source[2..])
            }
            '`' => self.code(source),
            '[' => self.masked_link(source),
            '<' => self.tag(source),
            'h' if is_address(source) => {
                let end = source.find(|c: char| c.is_whitespace() || c == '<').unwrap_or(source.len());
                self.link(&source[..end]);
                Some(&source[end..])
            }
            _ => EMPHASIS.iter().find_map(|marker| self.emphasis(source, marker)),
        }
    }

    fn code<'a>(&mut self, source: &'a str) -> Option<&'a str> {
        if let Some((block, rest)) = source.strip_prefix("```").and_then(|rest| rest.split_once("```")) {
            let is_language =
                |line: &str| line.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_.".contains(c));
            let code =
                block.split_once('\n').filter(|(first, _)| is_language(first)).map_or(block, |it| it.1);
            self.text += code.trim_matches('\n');
            return Some(rest);
        }
        let fence = if source.starts_with("``") { "``" } else { "`" };
        let (code, rest) = source[fence.len()..].split_once(fence)?;
        let code = if code.starts_with(" `") { &code[1..] } else { code };
        self.text += if code.ends_with("` ") { &code[..code.len() - 1] } else { code };
        Some(rest)
    }

    fn masked_link<'a>(&mut self, source: &'a str) -> Option<&'a str> {
        let (label, rest) = source[1..].split_once("](")?;
        let (target, rest) = rest.split_once(')')?;
        let address = Some(target.trim_matches(['<', '>'])).filter(|address| is_address(address))?;
        self.text += label;
        self.links.push(address.to_owned());
        Some(rest)
    }

    fn tag<'a>(&mut self, source: &'a str) -> Option<&'a str> {
        let (inside, rest) = source[1..].split_once('>').filter(|it| !it.0.contains(char::is_whitespace))?;
        if is_address(inside) {
            self.link(inside);
        } else {
            ["@", "#", ":", "a:", "t:", "/"].iter().find(|sign| inside.starts_with(**sign))?;
            self.text.push('␦');
        }
        Some(rest)
    }

    fn link(&mut self, address: &str) {
        self.text += address;
        self.links.push(address.to_owned());
    }

    fn emphasis<'a>(&mut self, source: &'a str, marker: &str) -> Option<&'a str> {
        let inside = source.strip_prefix(marker).filter(|inside| !inside.starts_with(' '))?;
        let mut is_escaped = false;
        let (end, _) = inside.char_indices().find(|&(at, c)| {
            let was_escaped = is_escaped;
            is_escaped = c == '\\' && !was_escaped;
            // Of a longer run of stars, the last ones close.
            let closes = inside[at..]
                .strip_prefix(marker)
                .is_some_and(|rest| !(marker.starts_with('*') && rest.starts_with('*')));
            at > 0 && !was_escaped && closes
        })?;
        self.read(&inside[..end], false);
        Some(&inside[end + marker.len()..])
    }
}

fn is_address(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}
