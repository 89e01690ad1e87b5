//! The text of an iMessage, which has no styles.

use tenax_adapter::markup::{Dialect, plain};
use tenax_adapter::{LengthUnit, Markup, TextFormat};

/// The markup and the length limit of iMessages. Apple states no limit, so this one is a safe guess.
pub const FORMAT: TextFormat = TextFormat {
    markup: Markup::Dialect(Dialect {
        write: plain::write,
        fullness: |format, _, written| format.share(written, 0),
    }),
    limit: 4000,
    unit: LengthUnit::Utf16,
};

#[cfg(test)]
mod tests {
    use tenax_core::outbound::Text;

    use super::*;

    #[test]
    fn styles_go_and_quotations_and_addresses_stay() {
        let reply = "> **Run** `a*b`\n> twice\n\n[the docs](https://x.org/a)";
        assert_eq!(
            FORMAT.render(&Text::Markdown(reply.into())),
            ["> Run a*b\n> twice\n\nthe docs (https://x.org/a)"]
        );
    }
}
