//! Gitea, and Forgejo, which has the same API.

use std::time::Duration;

use muster_api::hosting::{Remark, Snapshot};
use muster_api::{Mergeability, PullRequestState};

use super::pulls::{self, Pull, Said};
use super::rest::Rest;
use super::{Result, Signed, User};

/// While it looks for conflicts after a push, Gitea answers as if it had found some.
const SECOND_LOOK: Duration = Duration::from_secs(2);

pub async fn read(rest: &Rest, number: &str) -> Result<Option<Signed<Snapshot>>> {
    let mut pull = pulls::get(rest, number).await?;
    if pull.as_ref().is_some_and(|pull| mergeability(pull) == Mergeability::Conflicting) {
        tokio::time::sleep(SECOND_LOOK).await;
        pull = pulls::get(rest, number).await?;
    }
    let Some(pull) = pull else { return Ok(None) };
    let jobs = match pull.head.sha.as_str() {
        "" => Vec::new(),
        commit => pulls::statuses(rest, commit).await?,
    };
    let mergeability = mergeability(&pull);
    Ok(Some(pull.snapshot(mergeability, jobs)))
}

fn mergeability(pull: &Pull) -> Mergeability {
    match (pull.state(), pull.mergeable) {
        (PullRequestState::Draft, _) => Mergeability::Blocked,
        (PullRequestState::Open, Some(true)) => Mergeability::Mergeable,
        (PullRequestState::Open, Some(false)) => Mergeability::Conflicting,
        _ => Mergeability::Unknown,
    }
}

pub async fn remarks(rest: &Rest, number: &str) -> Result<Vec<Signed<Remark>>> {
    let mut remarks = pulls::conversation(rest, number).await?;
    for review in rest.all::<Said>(&["pulls", number, "reviews"], &[]).await? {
        if review.comments_count > 0 && !review.is_unsent() {
            let place = ["pulls", number, "reviews", &review.id.to_string(), "comments"];
            for comment in rest.get::<Vec<Said>>(&place, &[]).await? {
                let line = comment.position;
                remarks.push(comment.on_line(line).remark("line"));
            }
        }
        remarks.extend(review.asks_for_something().then(|| review.remark("review")));
    }
    Ok(remarks)
}

/// Only a repository's admins may ask for someone's rights, but anyone for who can be assigned.
pub async fn may_write(rest: &Rest, user: &User) -> Result<bool> {
    Ok(rest.get::<Vec<User>>(&["assignees"], &[]).await?.iter().any(|writer| writer.id == user.id))
}
