//! Whom a comment wakes. Pure: posting a comment and previewing it both call [`who`].

use muster_api::{AgentId, SquadId, WakeOutcome, WakeReason};

/// An agent that a comment could be for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Addressee {
    pub agent: AgentId,
    /// It is addressed as this squad's leader.
    pub squad: Option<SquadId>,
    pub name: String,
    /// Why it cannot be run for this author.
    pub obstacle: Option<String>,
    pub doing: Doing,
}

/// What an agent is doing on the issue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Doing {
    Nothing,
    Queued,
    Running,
}

#[derive(Debug, Clone)]
pub(super) enum Author {
    Person,
    Agent {
        id: AgentId,
        /// The leader that will hear from it anyway, once it has ended.
        leader: Option<AgentId>,
        /// Whom its last message need not wake, as its run has done so already.
        woken: Vec<AgentId>,
    },
}

/// Where a comment stands, and who listens there.
#[derive(Debug, Clone)]
pub(super) enum Place {
    TopLevel {
        assignee: Option<Addressee>,
        in_backlog: bool,
    },
    /// `agent` wrote the comment that is replied to, or else was the last in its thread.
    Reply {
        agent: Option<Addressee>,
        to_another_person: bool,
    },
}

#[derive(Debug, Clone)]
pub(super) struct Said {
    pub author: Author,
    pub is_note: bool,
    pub mentioned: Vec<Addressee>,
    /// A member, everyone, or an agent that does not exist.
    pub mentions_others: bool,
    pub place: Place,
    pub skipped: Vec<AgentId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Decision {
    pub to: Addressee,
    pub reason: WakeReason,
    pub outcome: WakeOutcome,
    pub text: String,
}

pub(super) fn is_note(content: &str) -> bool {
    let first = content.trim_start_matches('\u{feff}').split_whitespace().next().unwrap_or_default();
    first.trim_end_matches(':').eq_ignore_ascii_case("/note")
}

/// One decision for each agent that the comment concerns.
pub(super) fn who(said: &Said) -> Vec<Decision> {
    let mut decisions: Vec<Decision> = Vec::new();
    let mentioned = said.mentioned.iter().map(|to| (to, WakeReason::Mentioned));
    for (to, reason) in mentioned.chain(listener(said)) {
        match decisions.iter_mut().find(|earlier| earlier.to.agent == to.agent) {
            None => decisions.push(decide(said, to, reason)),
            Some(earlier) if to.squad.is_some() && to.obstacle.is_none() => {
                *earlier = decide(said, to, reason)
            }
            Some(_) => {}
        }
    }
    decisions
}

/// Whom a person's comment goes to when it names no one.
fn listener(said: &Said) -> Option<(&Addressee, WakeReason)> {
    if matches!(said.author, Author::Agent { .. })
        || said.is_note
        || said.mentions_others
        || !said.mentioned.is_empty()
    {
        return None;
    }
    match &said.place {
        Place::TopLevel { assignee, .. } => Some((assignee.as_ref()?, WakeReason::Assignee)),
        Place::Reply { agent, to_another_person } => {
            Some((agent.as_ref().filter(|_| !to_another_person)?, WakeReason::Thread))
        }
    }
}

fn decide(said: &Said, to: &Addressee, reason: WakeReason) -> Decision {
    let name = &to.name;
    let (outcome, text) = if let Some(why) = excuse(said, to, reason) {
        (WakeOutcome::Skipped, format!("{name} is not woken: {why}."))
    } else if let Some(obstacle) = &to.obstacle {
        (WakeOutcome::Refused, format!("{name} cannot run: {obstacle}."))
    } else {
        let why = match reason {
            WakeReason::Mentioned => "is mentioned",
            WakeReason::Thread => "is in this thread",
            WakeReason::Assignee => "has this issue",
        };
        let (outcome, how) = match to.doing {
            Doing::Nothing => (WakeOutcome::Starts, "runs on the comment"),
            Doing::Queued => (WakeOutcome::Joins, "reads the comment when its queued run starts"),
            Doing::Running => (WakeOutcome::Follows, "gets the comment during or after its present run"),
        };
        (outcome, format!("{name} {why}, and {how}."))
    };
    Decision { to: to.clone(), reason, outcome, text }
}

/// Why the agent is left alone although nothing is wrong.
fn excuse(said: &Said, to: &Addressee, reason: WakeReason) -> Option<&'static str> {
    Some(match (&said.author, &said.place) {
        _ if said.is_note => "a /note wakes nobody",
        _ if said.skipped.contains(&to.agent) => "it was skipped",
        (Author::Agent { id, .. }, _) if *id == to.agent => "an agent never wakes itself",
        (Author::Agent { leader, .. }, _) if *leader == Some(to.agent) => {
            "it hears when its delegates have ended"
        }
        (Author::Agent { woken, .. }, _) if woken.contains(&to.agent) => "this run has woken it already",
        (_, Place::TopLevel { in_backlog: true, .. }) if reason == WakeReason::Assignee => {
            "the issue is in the backlog"
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::option;
    use proptest::prelude::*;
    use proptest::sample::select;
    use uuid::Uuid;

    use super::*;

    fn agents() -> impl Strategy<Value = AgentId> {
        (0..4_u128).prop_map(|number| AgentId(Uuid::from_u128(number)))
    }

    fn addressees() -> impl Strategy<Value = Addressee> {
        let doing = select(vec![Doing::Nothing, Doing::Queued, Doing::Running]);
        (agents(), any::<bool>(), prop::bool::weighted(0.2), doing).prop_map(
            |(agent, leads, barred, doing)| Addressee {
                agent,
                squad: leads.then_some(SquadId(Uuid::nil())),
                name: "Builder".into(),
                obstacle: barred.then(|| "it is archived".into()),
                doing,
            },
        )
    }

    fn comments() -> impl Strategy<Value = Said> {
        let few = || prop::collection::vec(agents(), 0..2);
        let agent = (agents(), option::of(agents()), few()).prop_map(|(id, leader, woken)| Author::Agent {
            id,
            leader,
            woken,
        });
        let place =
            (any::<bool>(), option::of(addressees()), any::<bool>()).prop_map(|(is_reply, agent, flag)| {
                if is_reply {
                    Place::Reply { agent, to_another_person: flag }
                } else {
                    Place::TopLevel { assignee: agent, in_backlog: flag }
                }
            });
        let rarely = || prop::bool::weighted(0.2);
        (
            prop_oneof![Just(Author::Person), agent],
            rarely(),
            prop::collection::vec(addressees(), 0..3),
            rarely(),
            place,
            few(),
        )
            .prop_map(|(author, is_note, mentioned, mentions_others, place, skipped)| Said {
                author,
                is_note,
                mentioned,
                mentions_others,
                place,
                skipped,
            })
    }

    #[test]
    fn a_note_is_marked_by_its_first_word() {
        assert!(["/note", " /NOTE hi", "\u{feff}/note\r\nhi", "/note: hi"].into_iter().all(is_note));
        assert!(!["/notes", "see /note", "`/note`", ""].into_iter().any(is_note));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_mention_is_accounted_for_once_and_nobody_is_woken_unasked(said in comments()) {
            let decisions = who(&said);
            let concerned: HashSet<_> = decisions.iter().map(|it| it.to.agent).collect();
            prop_assert_eq!(concerned.len(), decisions.len());
            prop_assert!(said.mentioned.iter().all(|to| concerned.contains(&to.agent)));
            for Decision { to, reason, .. } in decisions.iter().filter(|it| it.outcome.runs()) {
                prop_assert!(!said.is_note && !said.skipped.contains(&to.agent) && to.obstacle.is_none());
                match &said.author {
                    Author::Agent { id, .. } => prop_assert!(*id != to.agent && *reason == WakeReason::Mentioned),
                    Author::Person if *reason == WakeReason::Mentioned => prop_assert!(said.mentioned.contains(to)),
                    Author::Person => prop_assert!(said.mentioned.is_empty() && !said.mentions_others),
                }
            }
        }

        #[test]
        fn a_persons_comment_that_names_no_one_goes_to_whoever_listens_there(said in comments()) {
            let said = Said { author: Author::Person, is_note: false, mentioned: Vec::new(), mentions_others: false, skipped: Vec::new(), ..said };
            let expected = match &said.place {
                Place::TopLevel { assignee: agent, in_backlog: false } | Place::Reply { agent, to_another_person: false } => agent.clone(),
                _ => None,
            };
            let woken: Vec<_> = who(&said).into_iter().filter(|it| it.outcome.runs()).map(|it| it.to).collect();
            prop_assert_eq!(woken, Vec::from_iter(expected.filter(|to| to.obstacle.is_none())));
        }
    }
}
