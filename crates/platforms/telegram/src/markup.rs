//! Telegram's HTML, in which tags and escapes don't count toward the limit.

use tenax_adapter::markup::html::{self, Element};
use tenax_adapter::markup::{Dialect, Excerpt};
use tenax_adapter::{LengthUnit, Markup, TextFormat};

/// The markup and the length limit of Telegram's messages.
pub const FORMAT: TextFormat = TextFormat {
    markup: Markup::Dialect(Dialect { write: html::write, fullness }),
    limit: 4096,
    unit: LengthUnit::Utf16,
};

/// The most entities in a message. Telegram shows whatever follows them without its style or its link.
const MAX_ENTITIES: usize = 100;
/// The bytes of an address that count as one more entity, since Telegram also caps their total size.
const ADDRESS_BYTES_PER_ENTITY: usize = 64;

fn fullness(format: &TextFormat, piece: Excerpt<'_>, _html: &str) -> f64 {
    let mut entities = 0;
    html::for_each_element(piece, |element| match element {
        Element::Link(address) => entities += 1 + address.len() / ADDRESS_BYTES_PER_ENTITY,
        _ => entities += 1,
    });
    format.share(piece.text(), 0).max(entities as f64 / MAX_ENTITIES as f64)
}

#[cfg(test)]
mod tests {
    use tenax_core::outbound::Text;

    use super::*;

    fn markdown(source: &str) -> Vec<String> {
        FORMAT.render(&Text::Markdown(source.to_owned()))
    }

    #[test]
    fn tags_and_escapes_take_no_room() {
        assert_eq!(markdown(&format!("**{}**", "<".repeat(4096))).len(), 1);
    }

    #[test]
    fn a_message_has_at_most_a_hundred_entities() {
        let pieces = markdown(&"`a` ".repeat(250));
        assert_eq!(
            pieces.iter().map(|piece| piece.matches("<code>").count()).collect::<Vec<_>>(),
            [100, 100, 50]
        );
    }

    #[test]
    fn long_addresses_are_spread_over_messages() {
        let pieces = markdown(&format!("[a](https://x.org/{}) ", "p".repeat(1000)).repeat(50));
        assert!(pieces.iter().all(|piece| piece.len() < 8000));
        assert_eq!(pieces.iter().map(|piece| piece.matches(">a<").count()).sum::<usize>(), 50);
    }
}
