//! Phone numbers, as people type them.

use std::fmt;

/// A phone number in the international form, `+15550100001`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PhoneNumber(String);

impl PhoneNumber {
    /// Parses a number as people type it. It must begin with `+`, since the country of `5550100001` is
    /// anyone's guess.
    pub fn parse(typed: &str) -> Option<Self> {
        let is_punctuation = |c: char| c.is_whitespace() || "-.()".contains(c);
        let digits = typed.trim().strip_prefix('+')?.replace("(0)", "").replace(is_punctuation, "");
        let is_number = digits.bytes().all(|byte| byte.is_ascii_digit()) && !digits.starts_with('0');
        (is_number && (7..=15).contains(&digits.len())).then(|| Self(format!("+{digits}")))
    }
}

impl fmt::Display for PhoneNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phone_number_is_read_as_people_type_it_unless_that_takes_a_guess() {
        for typed in ["+442079460001", " +44 (0)20 7946-0001", "+44.20.7946.0001"] {
            assert_eq!(PhoneNumber::parse(typed), Some(PhoneNumber("+442079460001".into())), "{typed}");
        }
        for typed in [
            "5550100001",
            "555-010-0001",
            "02079460001",
            "+1 555",
            "+15550100001 15550100002",
            "+1555010000x",
        ] {
            assert_eq!(PhoneNumber::parse(typed), None, "{typed}");
        }
    }
}
