//! What a run's start and end do to its issue. Pure.

use muster_api::{NoticeKind, Purpose, StatusCategory};
use serde::{Deserialize, Serialize};

/// What is known of an agent's own situation when it ends its turn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Statement {
    Asked(String),
    Blocked(String),
    /// Its last message is a plan for a person to approve.
    Planning,
    Delegated,
    /// A leader's squad is done.
    Finished {
        summed_up: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Result {
    Finished { changed_something: bool },
    Stated(Statement),
    Failed(String),
    Cancelled,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Situation {
    pub purpose: Purpose,
    pub status: StatusCategory,
    /// The run's agent, or the squad that it leads, is still the assignee.
    pub assigned: bool,
    /// No one has set the status or the assignee since the run was claimed.
    pub untouched: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Effects {
    pub status: Option<StatusCategory>,
    pub notice: Option<(NoticeKind, String)>,
}

impl Situation {
    fn owns_issue(self) -> bool {
        matches!(self.purpose, Purpose::Own | Purpose::Lead) && self.assigned && !is_parked(self.status)
    }

    fn may_move_issue(self) -> bool {
        self.owns_issue() && self.untouched
    }
}

/// No assignment starts work on an issue here, and no run takes one out.
pub(super) fn is_parked(status: StatusCategory) -> bool {
    status.is_closed() || status == StatusCategory::Backlog
}

/// An agent's issue here must have a run, a named wait or a notice.
pub(super) fn looks_active(status: StatusCategory) -> bool {
    matches!(status, StatusCategory::Todo | StatusCategory::InProgress)
}

pub(super) fn on_start(situation: Situation) -> Option<StatusCategory> {
    // A leader may only be answering a question, so it takes an issue out of review by delegating.
    let stays = situation.purpose == Purpose::Lead && situation.status == StatusCategory::InReview;
    (situation.may_move_issue() && !stays && situation.status != StatusCategory::InProgress)
        .then_some(StatusCategory::InProgress)
}

/// For a run that no other follows at once; otherwise the issue is left to the next.
pub(super) fn on_end(situation: Situation, result: Result) -> Effects {
    if !situation.owns_issue() {
        return Effects::default();
    }
    let (wanted, notice) = match result {
        // A leader's issue goes on with its delegates, and `standstill` says so if there are none.
        Result::Stated(Statement::Delegated) => return Effects::default(),
        Result::Finished { .. } if situation.purpose == Purpose::Lead => return Effects::default(),
        Result::Stated(Statement::Finished { .. }) => (Some(StatusCategory::InReview), None),
        Result::Stated(Statement::Planning) => {
            (None, Some((NoticeKind::Plan, "A plan waits for approval".to_owned())))
        }
        Result::Finished { changed_something } => (
            Some(StatusCategory::InReview),
            (!changed_something).then(|| (NoticeKind::NoChanges, "No changes".to_owned())),
        ),
        Result::Stated(Statement::Asked(question)) => (None, Some((NoticeKind::Question, question))),
        Result::Stated(Statement::Blocked(reason)) => {
            (Some(StatusCategory::Blocked), Some((NoticeKind::Blocked, reason)))
        }
        Result::Failed(message) => (Some(StatusCategory::Todo), Some((NoticeKind::Failed, message))),
        Result::Cancelled if looks_active(situation.status) => {
            (Some(StatusCategory::Todo), Some((NoticeKind::Stopped, "The run was stopped".to_owned())))
        }
        Result::Cancelled => (None, None),
    };
    let status = wanted.filter(|wanted| situation.may_move_issue() && *wanted != situation.status);
    let stranded = looks_active(status.unwrap_or(situation.status));
    let left_alone = || {
        (NoticeKind::Stopped, "The run finished; the status was set meanwhile and is unchanged".to_owned())
    };
    Effects { status, notice: notice.or_else(|| stranded.then(left_alone)) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    fn situations() -> impl Strategy<Value = Situation> {
        (select(Purpose::ALL), select(StatusCategory::ALL), any::<bool>(), any::<bool>()).prop_map(
            |(purpose, status, assigned, untouched)| Situation { purpose, status, assigned, untouched },
        )
    }

    fn results() -> impl Strategy<Value = Result> {
        select(vec![
            Result::Finished { changed_something: true },
            Result::Finished { changed_something: false },
            Result::Stated(Statement::Asked("Which?".into())),
            Result::Stated(Statement::Blocked("No key".into())),
            Result::Stated(Statement::Planning),
            Result::Stated(Statement::Finished { summed_up: false }),
            Result::Failed("It broke".into()),
            Result::Cancelled,
        ])
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_the_assignees_undisturbed_run_moves_an_open_issue(situation in situations(), result in results()) {
            for status in [on_start(situation), on_end(situation, result).status].into_iter().flatten() {
                prop_assert!(matches!(situation.purpose, Purpose::Own | Purpose::Lead) && situation.assigned && situation.untouched);
                prop_assert!(!situation.status.is_closed() && situation.status != StatusCategory::Backlog);
                prop_assert!(!status.is_closed());
            }
        }

        #[test]
        fn an_issue_never_looks_active_without_a_notice(situation in situations(), result in results()) {
            let situation = Situation { purpose: Purpose::Own, assigned: true, ..situation };
            let effects = on_end(situation, result);
            prop_assert!(!looks_active(effects.status.unwrap_or(situation.status)) || effects.notice.is_some());
        }
    }
}
