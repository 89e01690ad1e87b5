//! Just enough shell grammar to tell the commands in a script from the text that it quotes.

use std::iter::Peekable;
use std::mem::{replace, take};
use std::str::Chars;

/// One program with its arguments, unquoted but not expanded. A substitution leaves a `$` in its word.
pub struct SimpleCommand {
    pub words: Vec<String>,
    /// The text of its here-documents.
    pub input: String,
}

/// Lists every simple command in `script`, those in substitutions and subshells included.
pub fn split(script: &str) -> Vec<SimpleCommand> {
    let mut splitter = Splitter {
        chars: script.chars().peekable(),
        level: Level::default(),
        outer: Vec::new(),
        heredocs: Vec::new(),
        commands: Vec::new(),
    };
    while let Some(next) = splitter.chars.next() {
        splitter.read(next);
    }
    splitter.end_command();
    splitter.commands
}

struct Splitter<'a> {
    chars: Peekable<Chars<'a>>,
    level: Level,
    /// The levels that an open `(`, `$(` or backtick has interrupted.
    outer: Vec<Level>,
    /// The here-documents that start on the next line: the index of its command, and its last line.
    heredocs: Vec<(usize, String)>,
    commands: Vec<SimpleCommand>,
}

/// The state of the parse within one pair of parentheses or backticks, or outside them all.
#[derive(Default)]
struct Level {
    closer: Option<char>,
    in_double_quotes: bool,
    /// Whether this is within `((…))`, where `<<` is a shift.
    in_arithmetic: bool,
    word: String,
    role: Role,
    words: Vec<String>,
    delimiters: Vec<String>,
}

/// What the word that is being read is for.
#[derive(Default)]
enum Role {
    #[default]
    Argument,
    /// It is the last line of a here-document.
    Delimiter,
    /// It is the file or the descriptor of a redirection.
    Redirection,
}

impl Splitter<'_> {
    fn read(&mut self, next: char) {
        match next {
            '\\' => self.level.word.extend(self.chars.next().filter(|&escaped| escaped != '\n')),
            '"' => self.level.in_double_quotes ^= true,
            '`' if self.level.closer == Some('`') => self.close(),
            '`' => self.substitute('`'),
            '$' if self.skip('(') => self.substitute(')'),
            _ if self.level.in_double_quotes => self.level.word.push(next),
            '\'' => self.level.word.extend(self.chars.by_ref().take_while(|&quoted| quoted != '\'')),
            '(' if self.skip(')') => self.end_command(),
            // An extended glob, as in `!(src)`, is as little known as a substitution.
            '(' if self.level.word.ends_with(['!', '@', '+', '*', '?']) => self.substitute(')'),
            '(' => self.open(')'),
            ')' if self.level.closer == Some(')') => self.close(),
            ';' | '&' | '|' | ')' => self.end_command(),
            '#' if self.level.word.is_empty() => while self.chars.next_if(|&next| next != '\n').is_some() {},
            '\n' => {
                self.end_command();
                self.read_heredocs();
            }
            '<' | '>' => {
                if self.level.word.bytes().all(|byte| byte.is_ascii_digit()) {
                    self.level.word.clear();
                }
                self.end_word();
                let is_doubled = next == '<' && self.skip('<');
                self.level.role = match is_doubled {
                    true if self.skip('<') || self.level.in_arithmetic => Role::Argument,
                    true => Role::Delimiter,
                    false => Role::Redirection,
                };
                self.skip(if is_doubled { '-' } else { '&' });
            }
            _ if next.is_whitespace() => self.end_word(),
            _ => self.level.word.push(next),
        }
    }

    fn skip(&mut self, expected: char) -> bool {
        self.chars.next_if_eq(&expected).is_some()
    }

    fn substitute(&mut self, closer: char) {
        self.level.word.push('$');
        self.open(closer);
    }

    fn open(&mut self, closer: char) {
        let in_arithmetic = self.level.in_arithmetic || self.chars.peek() == Some(&'(');
        let inner = Level { closer: Some(closer), in_arithmetic, ..Level::default() };
        self.outer.push(replace(&mut self.level, inner));
    }

    fn close(&mut self) {
        self.end_command();
        self.level = self.outer.pop().unwrap_or_default();
    }

    fn end_word(&mut self) {
        let level = &mut self.level;
        if !level.word.is_empty() {
            match (take(&mut level.role), take(&mut level.word)) {
                (Role::Argument, word) => level.words.push(word),
                (Role::Delimiter, word) => level.delimiters.push(word),
                (Role::Redirection, _) => {}
            }
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.level.role = Role::Argument;
        let index = self.commands.len();
        self.heredocs.extend(self.level.delimiters.drain(..).map(|delimiter| (index, delimiter)));
        self.commands.push(SimpleCommand { words: take(&mut self.level.words), input: String::new() });
    }

    fn read_heredocs(&mut self) {
        for (index, delimiter) in take(&mut self.heredocs) {
            while self.chars.peek().is_some() {
                let line: String = self.chars.by_ref().take_while(|&next| next != '\n').collect();
                if line.trim() == delimiter {
                    break;
                }
                self.commands[index].input.extend([&line, "\n"]);
            }
        }
    }
}
