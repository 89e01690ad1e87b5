//! `.env` as Hermes reads it, which is laxer than Tenax.

use tenax_core::text::is_variable_name;

/// Parses each assignment into a name and a value, or into the number of a line that can't be read.
pub fn assignments(text: &str) -> Vec<Result<(String, String), usize>> {
    let (mut found, mut lines) = (Vec::new(), text.lines().zip(1..));
    while let Some((line, number)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let assignment = line.strip_prefix("export ").unwrap_or(line).split_once('=');
        let read =
            assignment.filter(|(name, _)| is_variable_name(name.trim())).and_then(|(name, written)| {
                let value = match written.trim_start().split_at_checked(1) {
                    Some((quote @ ("'" | "\""), rest)) => {
                        let mut ahead = lines.clone();
                        let value = quoted(quote, rest, ahead.by_ref().map(|(line, _)| line))?;
                        lines = ahead;
                        value
                    }
                    _ => written.replace("\t#", " #").split(" #").next()?.trim().to_owned(),
                };
                Some((name.trim().to_owned(), value))
            });
        found.push(read.ok_or(number));
    }
    found
}

/// Reads a quoted value, which may go on over further lines. It returns `None` if the value does not end
/// properly.
fn quoted<'a>(quote: &str, first: &'a str, further: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut value = String::new();
    for line in [first].into_iter().chain(further) {
        let mut chars = line.chars();
        while let Some(c) = chars.next() {
            if quote.starts_with(c) {
                let rest = chars.as_str().trim_start();
                return (rest.is_empty() || rest.starts_with('#')).then_some(value);
            }
            let escaped = match (c, chars.clone().next(), quote) {
                ('\\', Some(next @ ('\\' | '\'')), _) | ('\\', Some(next @ '"'), "\"") => Some(next),
                ('\\', Some('n'), "\"") => Some('\n'),
                _ => None,
            };
            value.push(escaped.inspect(|_| _ = chars.next()).unwrap_or(c));
        }
        value.push('\n');
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_line_costs_only_itself() {
        let text = "# keys\nexport A = one two # note\nB='open\nno sign\nC=\"x\\\"y\nz\" # note\nD='d#1'";
        let pair = |name: &str, value: &str| Ok((name.to_owned(), value.to_owned()));
        assert_eq!(
            assignments(text),
            [pair("A", "one two"), Err(3), Err(4), pair("C", "x\"y\nz"), pair("D", "d#1")]
        );
    }
}
