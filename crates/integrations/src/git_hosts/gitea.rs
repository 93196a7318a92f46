//! Gitea, and Forgejo, which has the same API.

use std::time::Duration;

use muster_api::hosting::{Remark, Snapshot, Trouble, TroubleKind};
use muster_api::{Mergeability, PullRequestState};
use serde::Deserialize;
use serde_json::Value;

use super::pulls::{self, Pull, Said};
use super::rest::{Rest, unless};
use super::{Ignored, Result, Signed, User};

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

/// Anyone may ask who can be assigned, which is the writers and also the teams that may only read. Asking
/// for someone's rights takes an admin, and leaves out those that they have through a team.
pub async fn may_write(rest: &Rest, user: &User) -> Result<bool> {
    if rest.get::<Vec<User>>(&["assignees"], &[]).await?.iter().all(|other| other.id != user.id) {
        return Ok(false);
    }
    let teams = unless(&[TroubleKind::NotFound], rest.get::<Vec<Team>>(&["teams"], &[]).await)?;
    let (writing, reading): (Vec<_>, Vec<_>) = teams.into_iter().flatten().partition(Team::may_push);
    let (mut is_reader, mut hidden) = (false, None);
    for team in &reading {
        match team.has(rest, user).await? {
            Some(is_member) => is_reader |= is_member,
            None => hidden = Some(&team.name),
        }
    }
    if !is_reader && hidden.is_none() {
        return Ok(true);
    }
    for team in &writing {
        if team.has(rest, user).await? == Some(true) {
            return Ok(true);
        }
    }
    match hidden {
        None => Ok(false),
        Some(team) => Err(Trouble::new(
            TroubleKind::Forbidden,
            format_args!(
                "the team {team} may not push, and the host does not say who is in it; add the connection's \
                 account to the repository's teams, and give its token read:organization"
            ),
        )),
    }
}

#[derive(Deserialize)]
struct Team {
    id: i64,
    name: String,
    permission: String,
    #[serde(default)]
    units_map: Value,
}

impl Team {
    fn may_push(&self) -> bool {
        matches!(&*self.permission, "admin" | "owner") || self.units_map["repo.code"] == "write"
    }

    /// `None` unless the account is in the team itself, or owns the organization.
    async fn has(&self, rest: &Rest, user: &User) -> Result<Option<bool>> {
        let team = rest.at_root().below(&["teams", &self.id.to_string()]);
        if unless(&[TroubleKind::NotFound, TroubleKind::Forbidden], team.get::<Ignored>(&[], &[]).await)?
            .is_none()
        {
            return Ok(None);
        }
        let member = team.get::<Ignored>(&["members", &user.name()], &[]).await;
        Ok(Some(unless(&[TroubleKind::NotFound], member)?.is_some()))
    }
}
