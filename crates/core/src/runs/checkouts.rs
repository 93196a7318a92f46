//! The code that a run is given to work on.

use muster_api::daemon::{Access, Checkout};
use muster_api::{IssueId, Publish, ResourceRef};

use super::branches;
use super::conversation::Conversation;
use crate::projects::ProjectRow;
use crate::{Db, Result};

pub(super) fn for_run(
    db: &mut Db,
    issue: IssueId,
    (project, repository): (&ProjectRow, &ResourceRef),
    conversation: &Conversation,
    access: Access,
) -> Result<Checkout> {
    let branches = branches::of_issue(db, issue)?.into_iter().map(|located| located.branch);
    Ok(Checkout {
        url: repository.url.clone(),
        base: repository.base.clone(),
        branch: conversation.branch.clone(),
        branch_is_new: !conversation.branch_used,
        setup_command: project.setup_command.clone().filter(|_| access == Access::Write),
        publish: project.publish == Publish::AfterRun,
        branches: branches.filter(|branch| branch.repository_url == repository.url).collect(),
        access,
    })
}

/// For the standing instructions.
pub(super) fn describe(checkout: Option<&Checkout>) -> &'static str {
    match checkout {
        None => "Files that you leave in this directory are handed over.",
        Some(Checkout { access: Access::ReadOnly { .. }, .. }) => "This checkout is read-only.",
        Some(_) => {
            "This checkout and its branch are yours; Muster commits what you leave. Do not push or switch branch."
        }
    }
}
