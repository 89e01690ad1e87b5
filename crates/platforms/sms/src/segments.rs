//! How many segments a text is billed as.

/// The GSM 03.38 alphabet, whose characters take one septet each.
const BASIC: &str = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./:;<=>?¡ÄÖÑÜ§¿äöñüà";
/// The extension of the GSM alphabet. Each of its characters takes the room of two.
const EXTENDED: &str = "\u{c}^{}\\[~]|€";

pub(crate) fn count(text: &str) -> u64 {
    match text.chars().map(septets).collect() {
        Some(widths) => pack(widths, 160, 153),
        None => pack(text.chars().map(char::len_utf16).collect(), 70, 67),
    }
}

fn septets(c: char) -> Option<usize> {
    if c.is_ascii_alphanumeric() || BASIC.contains(c) { Some(1) } else { EXTENDED.contains(c).then_some(2) }
}

/// Counts the segments that characters of these widths need. Segments that are joined lose room to a
/// header, and no character is split between two.
fn pack(widths: Vec<usize>, room_alone: usize, room_joined: usize) -> u64 {
    if widths.iter().sum::<usize>() <= room_alone {
        return 1;
    }
    let add = |(segments, used), width| {
        if used + width > room_joined { (segments + 1, width) } else { (segments, used + width) }
    };
    widths.into_iter().fold((1, 0), add).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_steps_at_the_published_lengths() {
        for (c, length, segments) in [
            ("é", 160, 1),
            ("a", 161, 2),
            ("a", 306, 2),
            ("a", 307, 3),
            ("€", 80, 1),
            ("字", 70, 1),
            ("字", 135, 3),
        ] {
            assert_eq!(count(&c.repeat(length)), segments, "{length} of {c}");
        }
    }

    #[test]
    fn one_foreign_character_makes_the_whole_text_wide_and_a_pair_stays_together() {
        assert_eq!(count(&format!("{}`", "a".repeat(150))), 3);
        assert_eq!(count(&"😀".repeat(67)), 3);
        assert_eq!(count(&"€".repeat(153)), 3);
    }
}
