//! What one person has asked for, and whether what they are sent fits it. It keeps no history.

use rand::random_range;

/// So that sessions come and go too.
const BURSTS_IN_A_SESSION: u64 = 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub replies: u64,
    pub failed_turns: u64,
    pub achieved: u64,
    pub paused: u64,
    pub repeats: u64,
    /// The notices that a turn waits for the provider.
    pub waits: u64,
}

#[derive(Debug, Default)]
pub struct Ledger {
    sets_goals: bool,
    bursts: u64,
    /// Messages and goals are numbered from 1.
    asked: u64,
    answered: u64,
    /// Notices of a failed turn since the last reply. Each stands in for one answer.
    excuses: u64,
    goal: Option<Pursuit>,
    last: String,
    /// Each start of the daemon has a higher number.
    last_sender: u64,
    straggler: Option<u64>,
    /// The daemon may not have learnt that the last message arrived, or has taken it back as a draft.
    pub last_is_in_doubt: bool,
}

#[derive(Debug, Default)]
struct Pursuit {
    judged: u64,
    replies: u64,
}

impl Ledger {
    pub fn new(sets_goals: bool) -> Self {
        Self { sets_goals, ..Self::default() }
    }

    pub fn is_settled(&self) -> bool {
        self.answered + self.excuses >= self.asked
    }

    /// Several at once, so that some wait in the queue.
    pub fn next_messages(&mut self, person: usize) -> Vec<String> {
        self.bursts += 1;
        let fresh = self.bursts.is_multiple_of(BURSTS_IN_A_SESSION).then(|| "/new".to_owned());
        let (count, first) = (if self.sets_goals { 1 } else { random_range(1..=3) }, self.asked + 1);
        self.asked += count;
        let write = |number| match self.sets_goals {
            true => format!(
                "/goal goal-{number} of {person}\nbudget: 5 turns{}",
                ["", "\ncheck: true"][usize::from(number % 8 == 0)]
            ),
            false => format!("message-{number} of {person}"),
        };
        fresh.into_iter().chain((first..=self.asked).map(write)).collect()
    }

    pub fn receive(&mut self, text: &str, sender: u64, tally: &mut Tally) -> Result<(), &'static str> {
        let require = |holds: bool, fault| holds.then_some(()).ok_or(fault);
        let number_after = |mark| {
            let digits = text.split_once(mark)?.1.split(|c: char| !c.is_ascii_digit()).next()?;
            digits.parse::<u64>().ok()
        };
        let is_failure = text.starts_with("⚠ The turn failed");
        tally.waits += u64::from(text.starts_with("⏳ The turn waits"));
        let blames_provider = (is_failure || text.starts_with('⏸')) && text.contains(" at 127.0.0.1");
        require(!blames_provider, "work was given up for a cause that passes")?;
        // Lines about tools and drafts are previews, which promise nothing.
        if !(is_failure || text.starts_with("reply-") || text.starts_with(['⊙', '↻', '✓', '⏸', '⛔']))
        {
            return Ok(());
        }
        if sender < self.last_sender {
            tally.repeats += 1;
            return require(
                self.straggler.replace(sender) != Some(sender),
                "only one send can have been in flight",
            );
        }
        let is_new_daemon = std::mem::replace(&mut self.last_sender, sender) != sender;
        let may_repeat = std::mem::take(&mut self.last_is_in_doubt) || is_new_daemon;
        if std::mem::replace(&mut self.last, text.to_owned()) == text && !is_failure {
            tally.repeats += 1;
            return require(may_repeat, "it was repeated though the first had plainly arrived");
        }

        if is_failure {
            tally.failed_turns += 1;
            self.excuses += 1;
        } else if let Some(number) = number_after("reply-to-message-") {
            tally.replies += 1;
            require(number > self.answered, "it is out of order, or a second answer")?;
            require(number - self.answered - 1 <= self.excuses, "an earlier message was never answered")?;
            (self.answered, self.excuses) = (number, 0);
        } else if text.starts_with('⊙') {
            require(number_after("goal-") == Some(self.answered + 1), "it is not the goal that was set")?;
            require(self.goal.replace(Pursuit::default()).is_none(), "the goal before it never ended")?;
        } else {
            let goal = self.goal.as_mut().ok_or("no goal is under way")?;
            if text.starts_with("reply-") {
                tally.replies += 1;
                goal.replies += 1;
                return require(goal.replies == goal.judged + 1, "the turn before it was never judged");
            }
            goal.judged += 1;
            require(text.starts_with('⏸') || goal.replies == goal.judged, "it is a verdict on no reply")?;
            if text.starts_with('↻') {
                return require(number_after("(") == Some(goal.judged), "the turns were miscounted");
            }
            *(if text.starts_with('✓') { &mut tally.achieved } else { &mut tally.paused }) += 1;
            (self.goal, self.answered) = (None, self.answered + 1);
        }
        Ok(())
    }
}

#[test]
fn the_ledger_finds_each_kind_of_broken_promise() {
    let fault = |sets_goals, texts: &[&str]| {
        let mut ledger = Ledger::new(sets_goals);
        texts.iter().try_for_each(|text| ledger.receive(text, 1, &mut Tally::default())).unwrap_err()
    };
    assert!(fault(false, &["reply-to-message-1-a", "reply-to-message-3-a"]).contains("never answered"));
    assert!(fault(false, &["reply-to-message-1-a", "reply-to-message-1-b"]).contains("second answer"));
    assert!(fault(false, &["reply-to-message-1-a", "reply-to-message-1-a"]).contains("repeated"));
    assert!(fault(true, &["⊙ goal-1", "reply-a", "reply-b"]).contains("never judged"));
    assert!(fault(true, &["⊙ goal-1", "reply-a", "↻ (2/5)"]).contains("miscounted"));
    assert!(fault(true, &["⊙ goal-1", "✓"]).contains("no reply"));
    assert!(fault(true, &["⊙ goal-1", "⏸ Goal paused — m at 127.0.0.1:9 is unavailable"]).contains("passes"));
}
