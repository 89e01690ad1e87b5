//! The settings that the gateway itself reads.

use std::num::NonZeroU32;
use std::time::Duration;

use jiff::tz::TimeZone;
use tenax_checkpoint::Limits;
use tenax_core::budget::Budget;
use tenax_core::daily_limit::DailyLimits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The default budget, which supplies the parts that a new goal does not name.
    pub budget: Budget,
    pub daily_limits: DailyLimits,
    pub judge_timeout: Duration,
    /// Whether a reviewer looks at changed files before a goal is achieved.
    pub review: bool,
    pub checkpoint_limits: Limits,
    /// The most model calls in one turn.
    pub max_steps: u32,
    pub max_concurrent_turns: u32,
    pub timezone: TimeZone,
}

impl Settings {
    pub const DEFAULT_TURNS: NonZeroU32 = NonZeroU32::new(20).unwrap();
    pub const DEFAULT_STEPS: NonZeroU32 = NonZeroU32::new(90).unwrap();
    pub const DEFAULT_CONCURRENT_TURNS: NonZeroU32 = NonZeroU32::new(64).unwrap();
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: Budget::of_turns(Self::DEFAULT_TURNS.get()),
            daily_limits: DailyLimits::default(),
            judge_timeout: Duration::from_secs(30),
            review: true,
            checkpoint_limits: Limits::default(),
            max_steps: Self::DEFAULT_STEPS.get(),
            max_concurrent_turns: Self::DEFAULT_CONCURRENT_TURNS.get(),
            timezone: TimeZone::UTC,
        }
    }
}
