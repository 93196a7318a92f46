//! Keeps within a platform's published rate for one chat, as not all of them say how long to wait.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Fault, Result};

/// The wait after a refusal that names none. It doubles with each further one, up to about a minute.
pub const FIRST_WAIT: Duration = Duration::from_secs(1);
const MAX_DOUBLINGS: u32 = 6;
/// No platform counts for longer.
const MEMORY: Duration = Duration::from_hours(1);

/// So many messages in so long.
pub type Rate = (usize, Duration);

#[derive(Default)]
pub struct Pace(Mutex<HashMap<String, Chat>>);

#[derive(Default)]
struct Chat {
    /// Newest first.
    sent: VecDeque<Instant>,
    refusals: u32,
}

impl Pace {
    /// Runs `send`, unless one more message to `chat` would exceed one of `rates`.
    pub async fn keep(
        &self,
        chat: &str,
        rates: &[Rate],
        send: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        self.admit(chat, rates, Instant::now())?;
        let outcome = send.await;
        self.record(chat, outcome, Instant::now())
    }

    fn admit(&self, chat: &str, rates: &[Rate], now: Instant) -> Result<()> {
        let chats = self.chats();
        let free_at = |&(count, span): &Rate| Some(*chats.get(chat)?.sent.get(count - 1)? + span);
        match rates.iter().filter_map(free_at).max() {
            Some(then) if then > now => Err(Fault::RateLimited(then - now)),
            _ => Ok(()),
        }
    }

    fn record(&self, chat: &str, outcome: Result<()>, now: Instant) -> Result<()> {
        let mut chats = self.chats();
        chats.retain(|_, chat| {
            chat.sent.retain(|sent| now - *sent < MEMORY);
            chat.refusals > 0 || !chat.sent.is_empty()
        });
        let chat = chats.entry(chat.to_owned()).or_default();
        let refusals = std::mem::take(&mut chat.refusals);
        match outcome {
            Ok(()) => chat.sent.push_front(now),
            Err(Fault::RateLimited(wait)) => {
                chat.refusals = (refusals + 1).min(MAX_DOUBLINGS);
                return Err(Fault::RateLimited(wait.max(FIRST_WAIT * (1 << refusals))));
            }
            Err(_) => {}
        }
        outcome
    }

    fn chats(&self) -> MutexGuard<'_, HashMap<String, Chat>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::seeded;
    use proptest::prelude::*;

    use super::*;

    fn wait_of(outcome: Result<()>) -> Duration {
        if let Err(Fault::RateLimited(wait)) = outcome { wait } else { Duration::ZERO }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn whoever_waits_as_told_is_admitted_and_exceeds_no_rate(pauses in prop::collection::vec(0..20u64, 1..60)) {
            let rates = [(3, Duration::from_secs(30)), (10, Duration::from_secs(200))];
            let (pace, mut now, mut sent) = (Pace::default(), Instant::now(), Vec::new());
            for pause in pauses {
                now += Duration::from_secs(pause);
                prop_assert!(pace.admit("another", &rates, now).is_ok());
                now += wait_of(pace.admit("chat", &rates, now));
                prop_assert!(pace.admit("chat", &rates, now).is_ok());
                pace.record("chat", Ok(()), now).unwrap();
                sent.push(now);
            }
            for (count, span) in rates {
                prop_assert!(sent.windows(count + 1).all(|run| run[count] - run[0] >= span));
            }
        }
    }

    #[test]
    fn refusals_in_a_row_lengthen_the_wait() {
        let (pace, now) = (Pace::default(), Instant::now());
        let refuse = |seconds| {
            wait_of(pace.record("chat", Err(Fault::RateLimited(Duration::from_secs(seconds))), now)).as_secs()
        };
        assert_eq!([1, 1, 90, 1, 1, 1, 1, 1].map(refuse), [1, 2, 90, 8, 16, 32, 64, 64]);
        pace.record("chat", Ok(()), now).unwrap();
        assert_eq!(refuse(1), 1);
    }
}
