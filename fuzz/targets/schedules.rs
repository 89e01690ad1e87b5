//! The times of reminders and jobs, around a change of the clocks.

#![no_main]

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use libfuzzer_sys::fuzz_target;
use tenax_core::schedule::{Rule, show};

fuzz_target!(|when: &str| {
    let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    for now in ["2031-03-30T00:58:30.5Z", "2031-10-26T00:58:30.5Z"] {
        let now: Timestamp = now.parse().unwrap();
        let Ok((rule, mut due)) = Rule::read(when, now, &zone) else { return };
        assert!(due > now, "{}", show(due, &zone));
        for _ in 0..3 {
            let Some(next) = rule.next(due, due, &zone) else { break };
            assert!(next.duration_since(due) >= SignedDuration::from_mins(1), "{due}, and then {next}");
            due = next;
        }
    }
});
