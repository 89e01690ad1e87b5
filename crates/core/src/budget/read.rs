//! Budgets as people type them: `40 turns, 2M tokens, $5, 1h 30m`.

use std::str::FromStr;
use std::time::Duration;

use super::BudgetChange;
use crate::duration;
use crate::text::headline;
use crate::usage::Money;

const LONGEST_TEXT: usize = 200;
/// A million million tokens or millionths of a dollar: beyond any bill, and exact in an `f64`.
const LARGEST: f64 = 1e12;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("I can't read \"{text}\" as a budget: {fault}. Write it like: 40 turns, 2M tokens, $5, 1h 30m")]
pub struct BadBudget {
    text: String,
    fault: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Number(f64),
    Word(&'a str),
}

impl FromStr for BudgetChange {
    type Err = BadBudget;

    fn from_str(text: &str) -> Result<Self, BadBudget> {
        read(text).map_err(|fault| BadBudget { text: headline(text, 60), fault })
    }
}

/// Reads a setting that takes only tokens, in which `2M` and `500000` need no unit.
pub fn read_tokens(text: &str) -> Option<u64> {
    let amount = text.trim().to_lowercase();
    let change = read(&format!("{} tokens", amount.trim_end_matches("tokens"))).ok()?;
    change.tokens.filter(|_| change == BudgetChange { tokens: change.tokens, ..BudgetChange::default() })
}

/// Reads a setting that takes only money, in which `5` needs no unit.
pub fn read_cost(text: &str) -> Option<Money> {
    let change = read(text).or_else(|_| read(&format!("${text}"))).ok()?;
    change.cost.filter(|_| change == BudgetChange { cost: change.cost, ..BudgetChange::default() })
}

fn read(text: &str) -> Result<BudgetChange, &'static str> {
    use Token::{Number, Word};
    if text.len() > LONGEST_TEXT {
        return Err("it is too long");
    }
    // The one place where case matters: `2M` is millions to some and minutes to others.
    let lowered: String = text.chars().map(|c| if c == 'M' { c } else { c.to_ascii_lowercase() }).collect();
    let tokens = tokenize(&lowered)?;
    let (mut change, mut rest, mut last_unit) = (BudgetChange::default(), &tokens[..], None);
    while !rest.is_empty() {
        let larger_unit = last_unit.take();
        rest = match *rest {
            [Word("$"), Number(dollars), Word("usd"), ref rest @ ..]
            | [Word("$" | "us$" | "usd"), Number(dollars), ref rest @ ..]
            | [Number(dollars), Word("$" | "usd" | "dollar" | "dollars"), ref rest @ ..] => {
                set(&mut change.cost, Money(whole((dollars * 1e6).round())?))?;
                rest
            }
            [Number(count), Word("turn" | "turns"), ref rest @ ..] => {
                set(&mut change.turns, whole(count)?.try_into().map_err(|_| "a number is too large")?)?;
                rest
            }
            [Number(count), Word("token" | "tokens"), ref rest @ ..] => {
                set(&mut change.tokens, whole(count)?)?;
                rest
            }
            [Number(count), Word(scale), Word("token" | "tokens"), ref rest @ ..]
            | [Number(count), Word(scale @ ("k" | "thousand" | "million" | "Million")), ref rest @ ..] => {
                set(&mut change.tokens, whole((count * factor(scale)?).round())?)?;
                rest
            }
            [Number(_), Word("M"), ..] if larger_unit.is_none() => {
                return Err("M could mean million tokens or minutes, so write `M tokens` or `min`");
            }
            [Number(count), Word(name), ref rest @ ..] => {
                let unit =
                    duration::parse(&format!("1{name}")).map_err(|_| "it has a unit that I don't know")?;
                // `1h 30m` is one time, and `1h, 2h` is two.
                let so_far = change.time.take_if(|_| larger_unit > Some(unit)).unwrap_or_default();
                let total = Duration::try_from_secs_f64(unit.as_secs_f64() * count)
                    .ok()
                    .filter(|length| !length.is_zero())
                    .map(|length| length.saturating_add(so_far))
                    .filter(|total| *total <= duration::LONGEST);
                set(&mut change.time, total.ok_or("a time must be above zero and under ten years")?)?;
                last_unit = Some(unit);
                rest
            }
            [Number(_), ..] => return Err("a number has no unit"),
            _ => return Err("each part must be an amount"),
        };
    }
    if change == BudgetChange::default() { Err("it is empty") } else { Ok(change) }
}

fn tokenize(text: &str) -> Result<Vec<Token<'_>>, &'static str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_end().trim_end_matches('.');
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ',' | ';'));
        let Some(first) = rest.chars().next() else { return Ok(tokens) };
        let token;
        if first.is_ascii_digit() || first == '.' {
            (token, rest) = rest.split_at(number_length(rest));
            tokens.push(Token::Number(
                token.replace([',', '_'], "").parse().map_err(|_| "a number is garbled")?,
            ));
        } else {
            let length = rest.find(|c: char| !(c.is_ascii_alphabetic() || c == '$')).unwrap_or(rest.len());
            (token, rest) = rest.split_at(length.max(first.len_utf8()));
            tokens.extend((token != "and").then_some(Token::Word(token)));
        }
    }
}

/// Returns the length of the number that opens `text`. A comma belongs to it only in front of exactly three digits.
fn number_length(text: &str) -> usize {
    let groups = |at: usize| text[at + 1..].bytes().take_while(u8::is_ascii_digit).count() == 3;
    let belongs =
        |&(at, c): &(usize, char)| c.is_ascii_digit() || matches!(c, '.' | '_') || (c == ',' && groups(at));
    text.char_indices().take_while(belongs).count()
}

fn factor(scale: &str) -> Result<f64, &'static str> {
    match scale.to_lowercase().as_str() {
        "k" | "thousand" => Ok(1e3),
        "m" | "million" => Ok(1e6),
        "b" | "billion" => Ok(1e9),
        _ => Err("tokens are counted in k, M or B"),
    }
}

fn whole(number: f64) -> Result<u64, &'static str> {
    match number {
        ..1.0 => Err("each amount must be above zero"),
        _ if number > LARGEST => Err("a number is too large"),
        _ if number.fract() != 0.0 => Err("turns and tokens are whole numbers"),
        _ => Ok(number as u64),
    }
}

fn set<T>(part: &mut Option<T>, value: T) -> Result<(), &'static str> {
    part.replace(value).map_or(Ok(()), |_| Err("it limits one thing twice"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;

    #[test]
    fn reads_what_people_type() {
        for (typed, meant) in [
            ("40 turns, 2M tokens, $5, 3h", "40 turns, 2,000,000 tokens, $5.00, 3h"),
            ("500k", "20 turns, 500,000 tokens"),
            ("1.5m Tokens; 5 USD", "20 turns, 1,500,000 tokens, $5.00"),
            ("1,000,000 tokens,90m", "20 turns, 1,000,000 tokens, 1h 30m"),
            ("1H 30M and 1 TURN.", "1 turn, 1h 30m"),
            ("2 Million tokens 1h30m 0.5$", "20 turns, 2,000,000 tokens, $0.50, 1h 30m"),
            ("$.25 USD, 1.5 days", "20 turns, $0.25, 36h"),
            ("US$1,000, 45 MIN", "20 turns, $1000.00, 45m"),
        ] {
            assert_eq!(Budget::of_turns(20).with(typed.parse().unwrap()).to_string(), meant, "{typed}");
        }
    }

    #[test]
    fn refuses_the_rest_with_the_cause_and_an_example() {
        for (typed, cause) in [
            ("", "empty"),
            ("lots", "must be an amount"),
            ("40", "no unit"),
            ("1,5M tokens", "no unit"),
            ("2M", "million tokens or minutes"),
            ("5 euros", "unit that I don't know"),
            ("€5", "must be an amount"),
            ("-5 turns", "must be an amount"),
            ("0 turns", "above zero"),
            ("$0", "above zero"),
            ("0m", "above zero"),
            ("2.5 turns", "whole"),
            ("1.2.3h", "garbled"),
            ("5 turns, 6 turns", "twice"),
            ("1h, 2h", "twice"),
            ("99999999999 turns", "too large"),
            ("99999999999999999999999 weeks", "ten years"),
            ("500w 500d", "ten years"),
        ] {
            let refusal = typed.parse::<BudgetChange>().unwrap_err().to_string();
            assert!(refusal.contains(cause) && refusal.contains("2M tokens, $5"), "{typed}: {refusal}");
        }
    }

    #[test]
    fn a_setting_needs_no_unit_and_takes_no_other() {
        assert_eq!(["2M", "2000000", "2m Tokens"].map(read_tokens), [Some(2_000_000); 3]);
        assert_eq!(["5", "$5", "5.00 usd"].map(read_cost), [Some(Money(5_000_000)); 3]);
        assert_eq!((read_tokens("$5 2M"), read_cost("3h")), (None, None));
    }
}
