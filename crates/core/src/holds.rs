//! An account that is out of quota, or whose login was rejected, is given no runs for a while.
//! After that one run tries it, and the others follow only once that one gets an answer.

use std::time::Duration;

use diesel::prelude::*;
use muster_api::{Action, Failure, FailureReason, Hold, InboxKind, RunId, SubjectType, Timestamp};
use serde::{Deserialize, Serialize};

use crate::agents::AgentRow;
use crate::events::Change;
use crate::inbox::{self, Alert};
use crate::runtimes::{self, Placed};
use crate::store::schema::{agents, runtimes as table};
use crate::store::{Json, Signal};
use crate::{Actor, Result, Tx};

/// With no stated reset the pause doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_mins(1);
const LONGEST_PAUSE: Duration = Duration::from_hours(1);
/// Weekly limits are the longest that a provider's word is taken for.
const LONGEST_RESET: Duration = Duration::from_hours(8 * 24);
/// How long the run that tries has the account to itself, if it gets no answer.
const TRIAL: Duration = Duration::from_mins(2);
/// Two heartbeats, in which any other run is claimed first.
const HEAD_START: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Held {
    /// As [`AgentRow::account`].
    account: String,
    hold: Hold,
    /// How many times in a row it has refused a run, and when it last did.
    strikes: u32,
    #[serde(serialize_with = "Timestamp::precise")]
    struck_at: Timestamp,
    /// The run that it last refused, for no stated time. The fault may be that run's own, such as its model.
    suspect: Option<RunId>,
    on_trial: bool,
}

/// A run that the provider has turned away.
pub(crate) struct Refusal<'a> {
    pub run: RunId,
    pub dispatched_at: Timestamp,
    pub failure: &'a Failure,
    pub resets_at: Option<Timestamp>,
}

impl Held {
    pub fn reason(&self) -> FailureReason {
        self.hold.reason
    }

    fn keeps_back(&self, run: Option<RunId>, now: Timestamp) -> bool {
        let is_suspect = run.is_some() && run == self.suspect;
        now < self.hold.until + if is_suspect { HEAD_START } else { Duration::ZERO }
    }

    /// Says what a run is waiting for.
    pub fn sentence(&self, cli: &str, machine: &str) -> String {
        let until = jiff::Timestamp::from(self.hold.until).strftime("%Y-%m-%d %H:%M UTC");
        match self.hold.reason {
            _ if self.on_trial => format!("Another run is trying whether {cli} on {machine} works again"),
            FailureReason::LoginRejected => {
                let next_step = self.hold.next_step.trim_end_matches('.');
                format!("The login of {cli} on {machine} was rejected. {next_step}")
            }
            _ => format!(
                "The account that {cli} uses on {machine} has reached its limit; runs go on at {until}"
            ),
        }
    }

    /// A quota that has reset is no news, but a login stays rejected until it has been seen to work.
    pub fn shown(self, now: Timestamp) -> Option<Hold> {
        (now < self.hold.until || self.hold.reason == FailureReason::LoginRejected).then_some(self.hold)
    }

    fn after(earlier: Option<&Self>, account: &str, refusal: &Refusal, now: Timestamp) -> Self {
        let Failure { reason, message, next_step } = refusal.failure.clone();
        let stated =
            refusal.resets_at.filter(|reset| *reset > now).map(|reset| reset.min(now + LONGEST_RESET));
        // Runs that were under way together are all refused for one cause.
        if let Some(known) = earlier.filter(|known| refusal.dispatched_at < known.struck_at) {
            let until = known.hold.until.max(stated.unwrap_or(known.hold.until));
            return Self { hold: Hold { until, ..known.hold.clone() }, ..known.clone() };
        }
        let strikes = earlier.map_or(0, |earlier| earlier.strikes);
        let pause = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(strikes)).min(LONGEST_PAUSE);
        // A reset that is only seconds away each time must not become a storm.
        let least = if strikes == 0 { now } else { now + pause.min(TRIAL) };
        let hold = Hold {
            reason,
            message,
            next_step,
            since: earlier
                .filter(|earlier| earlier.reason() == reason)
                .map_or(now, |earlier| earlier.hold.since),
            until: stated.map_or(now + pause, |stated| stated.max(least)),
            agent_key: !account.is_empty(),
        };
        Self {
            account: account.to_owned(),
            hold,
            strikes: strikes.saturating_add(1),
            struck_at: now,
            suspect: stated.is_none().then_some(refusal.run),
            on_trial: false,
        }
    }

    fn end_by(&mut self, time: Timestamp) {
        (self.hold.until, self.suspect, self.on_trial) = (self.hold.until.min(time), None, false);
    }
}

/// The hold on the account that the agent uses there.
pub(crate) fn on<'a>(placed: &'a Placed, agent: &AgentRow) -> Option<&'a Held> {
    placed.runtime.holds.iter().find(|held| held.account == agent.account)
}

/// The same, unless that run may try the account now.
pub(crate) fn keeping_back<'a>(placed: &'a Placed, agent: &AgentRow, run: Option<RunId>) -> Option<&'a Held> {
    on(placed, agent).filter(|held| held.keeps_back(run, Timestamp::now()))
}

/// Holds the account. True if it was taken to work until now.
pub(crate) fn impose(
    tx: &mut Tx,
    actor: &Actor,
    placed: &Placed,
    agent: &AgentRow,
    refusal: &Refusal,
) -> Result<bool> {
    let earlier = on(placed, agent);
    let held = Held::after(earlier, &agent.account, refusal, tx.now);
    let was_rejected = earlier.is_some_and(|earlier| earlier.reason() == FailureReason::LoginRejected);
    if held.reason() != FailureReason::LoginRejected {
        inbox::alert_over(tx, actor, &topic(placed, &held))?;
    } else if !was_rejected {
        let (cli, machine) = (&placed.runtime.name, &placed.machine.name);
        let (owner, title) = if held.hold.agent_key {
            (agent.owner_id, format!("{}'s API key was rejected", agent.name))
        } else {
            (placed.machine.owner_id, format!("{cli} on {machine} needs you to sign in"))
        };
        let alert = Alert {
            kind: InboxKind::Runtime,
            topic: topic(placed, &held),
            title,
            text: format!("{} Its runs wait until then.", held.hold.next_step),
            link: "machines".to_owned(),
            needs_action: true,
        };
        inbox::alert(tx, actor, owner, alert)?;
    }
    change(tx, actor, placed, |holds| {
        holds.retain(|other| other.account != held.account);
        holds.push(held);
    })?;
    Ok(earlier.is_none())
}

/// For a run that is being sent to an account whose hold has run out.
pub(crate) fn begin_trial(tx: &mut Tx, actor: &Actor, placed: &Placed, agent: &AgentRow) -> Result<()> {
    let until = tx.now + TRIAL;
    change(tx, actor, placed, |holds| {
        for held in holds.iter_mut().filter(|held| held.account == agent.account) {
            (held.hold.until, held.on_trial) = (until, true);
        }
    })
}

/// A run that was sent at `dispatched_at` has had an answer from the agent's account.
pub(crate) fn disprove(
    tx: &mut Tx,
    actor: &Actor,
    placed: &Placed,
    agent: &AgentRow,
    dispatched_at: Timestamp,
) -> Result<()> {
    lift(tx, actor, placed, |held| held.account == agent.account && held.struck_at <= dispatched_at)
}

/// Lets a run try each of the runtime's accounts at once.
pub(crate) fn cut_short(tx: &mut Tx, actor: &Actor, placed: &Placed) -> Result<()> {
    let now = tx.now;
    change(tx, actor, placed, |holds| holds.iter_mut().for_each(|held| held.end_by(now)))
}

/// The holds of a runtime whose daemon has news, which may be that someone has signed in.
pub(crate) fn after_offer(mut holds: Vec<Held>) -> Vec<Held> {
    for held in
        holds.iter_mut().filter(|held| held.reason() == FailureReason::LoginRejected && !held.on_trial)
    {
        // A CLI may itself rewrite a login each time that it is rejected.
        held.end_by(held.struck_at + HEAD_START * held.strikes.saturating_sub(1).min(4));
    }
    holds
}

/// Drops the holds on API keys that no agent has any more.
pub(crate) fn forget_unused(tx: &mut Tx, actor: &Actor) -> Result<()> {
    let in_use: Vec<String> = agents::table
        .filter(agents::workspace_id.eq(actor.workspace()))
        .select(agents::account)
        .load(tx.db)?;
    for placed in runtimes::all(tx.db, actor)? {
        lift(tx, actor, &placed, |held| held.hold.agent_key && !in_use.contains(&held.account))?;
    }
    Ok(())
}

/// For a runtime that has been deleted, or whose machine has been removed.
pub(crate) fn forget(tx: &mut Tx, actor: &Actor, placed: &Placed) -> Result<()> {
    lift(tx, actor, placed, |_| true)
}

fn lift(tx: &mut Tx, actor: &Actor, placed: &Placed, is_over: impl Fn(&Held) -> bool) -> Result<()> {
    for held in placed.runtime.holds.iter().filter(|held| is_over(held)) {
        inbox::alert_over(tx, actor, &topic(placed, held))?;
    }
    change(tx, actor, placed, |holds| holds.retain(|held| !is_over(held)))
}

fn change(tx: &mut Tx, actor: &Actor, placed: &Placed, edit: impl FnOnce(&mut Vec<Held>)) -> Result<()> {
    let mut holds = placed.runtime.holds.to_vec();
    edit(&mut holds);
    let holds = Json::new(holds);
    if holds != placed.runtime.holds {
        diesel::update(table::table.find(placed.runtime.id)).set(table::holds.eq(holds)).execute(tx.db)?;
        tx.signal(Signal::Work(placed.machine.id));
        Change::new(SubjectType::Machine, placed.machine.id, Action::Updated).record(tx, actor)?;
    }
    Ok(())
}

fn topic(placed: &Placed, held: &Held) -> String {
    format!("login/{}/{}", placed.runtime.id, held.account)
}

/// Makes it look as if the holds had been imposed that much earlier.
#[cfg(feature = "fixtures")]
pub(crate) fn age(tx: &mut Tx, actor: &Actor, span: Duration) -> Result<()> {
    for placed in runtimes::all(tx.db, actor)? {
        change(tx, actor, &placed, |holds| {
            holds.iter_mut().for_each(|held| held.hold.until = held.hold.until - span)
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn out_of_quota() -> Failure {
        Failure { reason: FailureReason::QuotaExceeded, message: String::new(), next_step: String::new() }
    }

    impl Held {
        pub(crate) fn sample() -> Self {
            let (now, failure) = (Timestamp::now(), &out_of_quota());
            Self::after(
                None,
                "",
                &Refusal { run: RunId::random(), dispatched_at: now, failure, resets_at: None },
                now,
            )
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_account_that_keeps_refusing_is_tried_ever_more_rarely_and_never_before_its_reset(
            resets in prop::collection::vec(prop::option::of(-100..1_000_000_i64), 1..40),
        ) {
            let failure = out_of_quota();
            let (mut now, mut held) = (Timestamp::now(), None::<Held>);
            for (strike, reset) in resets.into_iter().enumerate() {
                let span = reset.map(|seconds| Duration::from_secs(seconds.unsigned_abs()));
                let resets_at = span.map(|span| if reset > Some(0) { now + span } else { now - span });
                let refusal = Refusal { run: RunId::random(), dispatched_at: now, failure: &failure, resets_at };
                let next = Held::after(held.as_ref(), "", &refusal, now);
                let pause = next.hold.until.since(now);
                match span.filter(|_| reset > Some(0)) {
                    Some(stated) => prop_assert!(pause >= stated.min(LONGEST_RESET) && pause <= LONGEST_RESET),
                    None => prop_assert_eq!(pause.as_secs(), (60_u64 << strike).min(3_600)),
                }
                prop_assert!(strike == 0 || pause >= FIRST_PAUSE);
                prop_assert!(next.keeps_back(None, now) && !next.keeps_back(None, next.hold.until));
                (now, held) = (next.hold.until, Some(next));
            }
        }
    }
}
