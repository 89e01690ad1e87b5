//! Discord's ids begin with the time at which they were made.

use jiff::Timestamp;
use serenity::all::MessageId;

const EPOCH_MILLISECONDS: i64 = 1_420_070_400_000;
const BITS_BELOW_TIME: u32 = 22;

pub(crate) fn time_of(id: u64) -> Timestamp {
    let milliseconds = EPOCH_MILLISECONDS + (id >> BITS_BELOW_TIME).cast_signed();
    Timestamp::from_millisecond(milliseconds).unwrap_or(Timestamp::MAX)
}

/// Returns the lowest id that a message written at `time` or later can have.
pub(crate) fn first_at(time: Timestamp) -> MessageId {
    let milliseconds = u64::try_from(time.as_millisecond() - EPOCH_MILLISECONDS).unwrap_or(0);
    MessageId::new((milliseconds << BITS_BELOW_TIME).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_in_discords_reference_has_its_time() {
        let id = 175_928_847_299_117_063;
        assert_eq!(time_of(id).to_string(), "2016-04-30T11:18:25.796Z");
        assert_eq!(first_at(time_of(id)).get(), id >> 22 << 22);
    }
}
