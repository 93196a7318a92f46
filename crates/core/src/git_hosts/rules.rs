//! What is believed of a pull request, and when that closes an issue. Pure.

use muster_api::{PullRequestState, Timestamp};

#[derive(Debug, Clone, Copy)]
pub(super) struct Sighting {
    pub state: PullRequestState,
    pub updated_at: Timestamp,
}

/// A host's replicas can lag, so a later answer is not always the newer. A merge is for good.
pub(super) fn is_believed(known: Sighting, seen: Sighting) -> bool {
    match (known.state, seen.state) {
        (PullRequestState::Merged, _) => false,
        (_, PullRequestState::Merged) => true,
        _ => seen.updated_at >= known.updated_at,
    }
}

/// One of an issue's pull requests.
#[derive(Debug, Clone, Copy)]
pub(super) struct Linked {
    pub state: PullRequestState,
    pub outside: bool,
    pub owed: bool,
}

/// Asked once, when the merge is first seen: what is written into a pull request afterwards closes nothing.
pub(super) fn owes_closing(state: PullRequestState, closes: bool, outside: bool) -> bool {
    state == PullRequestState::Merged && closes && !outside
}

pub(super) fn closes_issue(linked: &[Linked]) -> bool {
    linked.iter().any(|it| it.owed) && linked.iter().all(|it| it.outside || it.state.is_settled())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    /// The states that a pull request goes through, and an order in which they are heard of, some twice.
    fn histories() -> impl Strategy<Value = (Vec<PullRequestState>, Vec<usize>)> {
        vec(select(PullRequestState::ALL), 1..6).prop_flat_map(|mut states| {
            states.truncate(
                states.iter().position(|it| *it == PullRequestState::Merged).map_or(6, |at| at + 1),
            );
            let count = states.len();
            let heard =
                vec(0..count, 0..6).prop_map(move |repeats| (0..count).chain(repeats).collect::<Vec<_>>());
            (Just(states), heard.prop_shuffle())
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn news_in_any_order_never_goes_back_and_closes_only_on_a_keyword_once_all_have_settled(
            pulls in vec((histories(), any::<bool>(), prop::bool::weighted(0.2)), 1..4),
        ) {
            let (start, mut linked) = (Timestamp::now(), Vec::new());
            for ((states, heard), closes, outside) in &pulls {
                let sighting = |at: usize| Sighting { state: states[at], updated_at: start + Duration::from_secs(at as u64) };
                let mut known = heard[0];
                let mut owings = i32::from(owes_closing(states[known], *closes, *outside));
                for &seen in &heard[1..] {
                    if is_believed(sighting(known), sighting(seen)) {
                        prop_assert!(seen >= known);
                        known = seen;
                        owings += i32::from(owes_closing(states[seen], *closes, *outside));
                    }
                }
                prop_assert_eq!(known, states.len() - 1);
                prop_assert!(owings <= 1);
                linked.push(Linked { state: states[known], outside: *outside, owed: owings == 1 });
            }
            let ends = || pulls.iter().filter(|it| !it.2).map(|((states, _), closes, _)| (states[states.len() - 1], *closes));
            let expected = ends().any(|end| end == (PullRequestState::Merged, true))
                && !ends().any(|(state, _)| matches!(state, PullRequestState::Open | PullRequestState::Draft));
            prop_assert_eq!(closes_issue(&linked), expected);
        }
    }
}
