//! The events that may leave, and their names. What is not listed here is never sent.

use muster_api::Action::*;
use muster_api::{Action, SubjectType, WebhookEventType};

use crate::{Error, Result, input};

const MAX_FILTERS: usize = 100;
const LIFE: &[Action] = &[Created, Updated, Deleted];

const SENT: &[(SubjectType, &[Action])] = &[
    (
        SubjectType::Issue,
        &[
            Created,
            Updated,
            Deleted,
            Restored,
            StatusChanged,
            AssigneeChanged,
            PriorityChanged,
            TitleChanged,
            DescriptionUpdated,
            StartDateChanged,
            DueDateChanged,
            ProjectChanged,
            ParentChanged,
            StageChanged,
            StageFinished,
            ModelChanged,
            LabelAdded,
            LabelRemoved,
            PropertyChanged,
            MetadataChanged,
            BlockerAdded,
            BlockerRemoved,
            ChecksPassed,
            ChecksFailed,
            Approved,
            ChangesRequested,
            BranchPushed,
            Merged,
            PullRequestLinked,
            PullRequestMerged,
            PullRequestClosed,
        ],
    ),
    (SubjectType::Comment, &[Created, Updated, Deleted, Resolved, Unresolved]),
    (SubjectType::Task, &[Created, Updated, TaskCompleted, TaskFailed, TaskCancelled]),
    (SubjectType::Project, LIFE),
    (SubjectType::Agent, &[Created, Updated]),
    (SubjectType::Squad, &[Created, Updated, Archived]),
    (SubjectType::Skill, LIFE),
    (SubjectType::Autopilot, &[Created, Updated]),
    (SubjectType::Label, LIFE),
    (SubjectType::Member, LIFE),
];

pub(super) fn all() -> impl Iterator<Item = WebhookEventType> {
    SENT.iter().flat_map(|&(subject, actions)| {
        actions.iter().map(move |&action| WebhookEventType {
            name: spelled(subject, action),
            subject: subject.to_string(),
        })
    })
}

/// The event's type, if it is one that the filters let through.
pub(super) fn wanted(filters: &[String], subject: SubjectType, action: Action) -> Option<String> {
    SENT.iter().find(|(listed, actions)| *listed == subject && actions.contains(&action))?;
    let name = spelled(subject, action);
    (filters.is_empty() || filters.iter().any(|filter| matches(filter, &name))).then_some(name)
}

/// Each in its one spelling. A filter that no event could pass is a slip.
pub(super) fn checked(typed: &[String]) -> Result<Vec<String>> {
    input::at_most("events", typed.len(), MAX_FILTERS)?;
    let mut filters = Vec::new();
    for typed in typed {
        let filter = typed.trim().to_lowercase().replace('-', "_");
        if filter == "*" {
            filters.push(filter);
            continue;
        }
        let (subject, action) = filter.split_once(['.', ':']).unwrap_or((&filter, "*"));
        // People say "run" where the wire says `task`.
        let filter = format!("{}.{action}", if subject == "run" { "task" } else { subject });
        if !all().any(|known| matches(&filter, &known.name)) {
            return Err(Error::invalid(format_args!(
                "events: {:?} is no event's type",
                input::clip(typed, 60)
            ))
            .hint("`muster webhook events` lists them."));
        }
        if !filters.contains(&filter) {
            filters.push(filter);
        }
    }
    Ok(if filters.iter().any(|filter| filter == "*") { Vec::new() } else { filters })
}

fn matches(filter: &str, name: &str) -> bool {
    filter
        .strip_suffix('*')
        .filter(|start| start.ends_with('.'))
        .map_or(filter == name, |start| name.starts_with(start))
}

fn spelled(subject: SubjectType, action: Action) -> String {
    format!("{subject}.{}", action.as_str().trim_start_matches("task_"))
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated;
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};

    use super::*;

    #[test]
    fn filters_are_read_as_people_type_them() {
        let typed = [" Issue.Status-Changed", "run.failed", "comment", "task:failed"].map(String::from);
        assert_eq!(checked(&typed).unwrap(), ["issue.status_changed", "task.failed", "comment.*"]);
        assert!(checked(&["issue.created".into(), "*".into()]).unwrap().is_empty());
        for slip in
            ["", "issue.", "issue.creat*", "issues.*", "chat.*", "inbox.created", "agent.secrets_read"]
        {
            assert!(checked(&[slip.into()]).is_err(), "{slip}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_filter_passes_the_types_that_it_names_and_no_other(
            names in subsequence(Vec::from_iter(all().map(|it| it.name)), 1..20),
            whole in select(SENT),
            subject in select(SubjectType::ALL),
            action in select(Action::ALL),
        ) {
            let filters = checked(&[&names[..], &[format!("{}.*", whole.0)]].concat()).unwrap();
            let is_named = names.contains(&spelled(subject, action)) || (subject == whole.0 && whole.1.contains(&action));
            prop_assert_eq!(wanted(&filters, subject, action).is_some(), is_named);
        }

        #[test]
        fn a_stored_filter_reads_as_itself(typed in mutated(&["Issue.Status-Changed", "run:*", "comment", "*"])) {
            if let Ok(stored) = checked(&[typed]) {
                prop_assert_eq!(&checked(&stored).unwrap(), &stored);
            }
        }
    }
}
