//! Turning what Slack delivers back into what the person typed.

/// Returns `text` without Slack's escapes and link syntax, and without its mentions of the user `me`.
pub(crate) fn as_typed(text: &str, me: &str) -> String {
    let mut typed = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, token, after)) = next_token(rest) {
        typed += before;
        rest = after;
        let (target, label) = token.split_once('|').unwrap_or((token, ""));
        if target.strip_prefix('@') != Some(me) {
            typed += &spell(target, label).unwrap_or_else(|| format!("<{token}>"));
        } else if typed.is_empty() {
            rest = rest.trim_start_matches([',', ':']).trim_start();
        } else if typed.ends_with(char::is_whitespace) {
            rest = rest.strip_prefix(' ').unwrap_or(rest);
        }
    }
    typed += rest;
    typed.trim().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

pub(crate) fn mentions(text: &str, user: &str) -> bool {
    text.split("<@")
        .skip(1)
        .any(|rest| rest.strip_prefix(user).is_some_and(|end| end.starts_with(['>', '|'])))
}

pub(crate) fn opens_with_a_mention(text: &str) -> bool {
    text.trim_start().starts_with("<@")
}

fn next_token(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('<')?;
    let (token, after) = rest.split_once('>')?;
    Some((before, token, after))
}

/// Returns a mention or a link as plain text, or `None` for anything else.
fn spell(target: &str, label: &str) -> Option<String> {
    Some(match (target.split_at_checked(1)?, label) {
        (("@" | "#", _), "") => target.to_owned(),
        ((sign @ ("@" | "#"), _), name) => format!("{sign}{name}"),
        (("!", everyone), "") => format!("@{everyone}"),
        (("!", _), label) => label.to_owned(),
        _ if !target.contains(':') => return None,
        (_, "") => target.to_owned(),
        // Slack makes a link of whatever looks like an address, even of `main.rs`.
        _ if is_bare_form(label, target) => label.to_owned(),
        _ => format!("{label} ({target})"),
    })
}

fn is_bare_form(label: &str, address: &str) -> bool {
    matches!(address.strip_suffix(label), Some("" | "http://" | "https://" | "mailto:" | "tel:"))
}
