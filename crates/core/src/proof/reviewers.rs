//! Who reviews a project's work, and calling them once there is some.

use std::fmt::Write;

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AgentId, CheckState, InboxKind, ProjectId, ReviewSettings, Reviewer, StatusCategory,
    SubjectType, SubscriberReason, UpdateReviewSettings, UserId, Verdict,
};

use super::standing::Standing;
use super::{branch, patches, reviews};
use crate::events::Change;
use crate::issues::IssueRow;
use crate::runs::{self, Cause, Origin, Trigger};
use crate::store::Json;
use crate::store::schema::review_settings;
use crate::subscribers::Audience;
use crate::{Actor, Db, Result, Tx, agents, inbox, input, projects, workspaces};

const PER_PROJECT: usize = 10;
const FLAGS_IN_PROMPT: usize = 30;

pub fn settings(db: &mut Db, actor: &Actor, project: ProjectId) -> Result<ReviewSettings> {
    projects::require(db, actor, project)?;
    of_project(db, Some(project))
}

pub fn update_settings(
    tx: &mut Tx,
    actor: &Actor,
    project: ProjectId,
    changes: UpdateReviewSettings,
) -> Result<ReviewSettings> {
    actor.require_person()?;
    let before = settings(tx.db, actor, project)?;
    let reviewers =
        changes.reviewers.map(|named| checked(tx.db, actor, &before.reviewers, named)).transpose()?;
    let after = ReviewSettings {
        reviewers: reviewers.unwrap_or(before.reviewers),
        store_patches: changes.store_patches.unwrap_or(before.store_patches),
    };
    if after.store_patches && !before.store_patches {
        actor.require_admin("have the server store code")?;
    }
    diesel::delete(review_settings::table.find(project)).execute(tx.db)?;
    diesel::insert_into(review_settings::table)
        .values((
            review_settings::project_id.eq(project),
            review_settings::reviewers.eq(Json::new(after.reviewers.clone())),
            review_settings::store_patches.eq(after.store_patches),
        ))
        .execute(tx.db)?;
    if after.store_patches != before.store_patches {
        branch::live_in(tx.db, actor, project)?.iter().try_for_each(|branch| patches::renew(tx, branch))?;
    }
    Change::new(SubjectType::Project, project, Action::Updated).record(tx, actor)?;
    Ok(after)
}

fn checked(db: &mut Db, actor: &Actor, present: &[Reviewer], named: Vec<Reviewer>) -> Result<Vec<Reviewer>> {
    input::at_most("reviewers", named.len(), PER_PROJECT)?;
    let mut reviewers = Vec::new();
    for reviewer @ Reviewer { reviewer_type, reviewer_id } in named {
        if !present.contains(&reviewer) {
            match reviewer_type {
                ActorType::Agent | ActorType::Member => {}
                _ => return Err(crate::Error::invalid("reviewer_type must be member or agent")),
            }
            workspaces::require_teammate(db, actor, "reviewer", (reviewer_type, reviewer_id))?;
            if reviewer_type == ActorType::Agent {
                agents::load(db, actor, AgentId(reviewer_id.0))?.require_runnable_by(db, actor)?;
            }
        }
        if !reviewers.contains(&reviewer) {
            reviewers.push(reviewer);
        }
    }
    Ok(reviewers)
}

pub(super) fn of_project(db: &mut Db, project: Option<ProjectId>) -> Result<ReviewSettings> {
    let Some(project) = project else { return Ok(ReviewSettings::default()) };
    let columns = (review_settings::reviewers, review_settings::store_patches);
    let stored = review_settings::table.find(project).select(columns).get_result(db).optional()?;
    let settings = |(reviewers, store_patches): (Json<Vec<Reviewer>>, bool)| ReviewSettings {
        reviewers: reviewers.into_inner(),
        store_patches,
    };
    Ok(stored.map(settings).unwrap_or_default())
}

/// Calls those who have yet to approve, if the issue is in review with its checks clear and no agent is
/// still changing it. Gives the issue as it now is.
pub(crate) fn call(tx: &mut Tx, actor: &Actor, mut issue: IssueRow, origin: Origin) -> Result<IssueRow> {
    if issue.category != StatusCategory::InReview || issue.proof.is_none() {
        return Ok(issue);
    }
    let reviewers = of_project(tx.db, issue.project_id)?.reviewers;
    if reviewers.is_empty() {
        return Ok(issue);
    }
    let standing = Standing::load(tx.db, actor, &issue)?;
    let at_work = runs::at_work_on(tx.db, issue.id)?;
    let is_changing = standing.open().any(|branch| at_work.contains(&branch.agent.id));
    if is_changing || standing.open().next().is_none() || standing.obstacle().is_some() {
        return Ok(issue);
    }
    let (reviews, open) =
        (reviews::of_issue(tx.db, issue.id)?, Vec::from_iter(standing.open().map(|it| &it.row)));
    let responsible = runs::wake::responsible(tx.db, actor, &issue)?.map(|agent| agent.id);
    for Reviewer { reviewer_type, reviewer_id } in reviewers {
        let theirs = reviews.iter().filter(|review| review.reviewer_id == reviewer_id);
        if reviews::verdict(theirs, &open) == Some(Verdict::Approved) {
            continue;
        }
        let (person, agent) = (UserId(reviewer_id.0), AgentId(reviewer_id.0));
        if reviewer_type == ActorType::Member {
            if workspaces::is_member(tx.db, actor, person)? {
                Audience::of(tx.db, actor, &issue)?.include(tx, actor, person, SubscriberReason::Reviewer)?;
                inbox::tell_one(tx, actor, &issue, person, InboxKind::Review)?;
            }
        } else if responsible != Some(agent) && !standing.is_author(agent) {
            issue = wake(tx, actor, issue, agent, &standing, origin)?;
        }
    }
    Ok(issue)
}

fn wake(
    tx: &mut Tx,
    actor: &Actor,
    issue: IssueRow,
    agent: AgentId,
    standing: &Standing,
    origin: Origin,
) -> Result<IssueRow> {
    let heads: Vec<_> = standing.open().map(|branch| branch.row.reviewed()).collect();
    if runs::active_terms(tx.db, issue.id, agent)?.is_some_and(|terms| terms.reviewed == heads) {
        return Ok(issue);
    }
    let agent = agents::load(tx.db, actor, agent)?;
    let cause = Cause::event("Review", request(&actor.issue_key(issue.number), standing));
    let trigger = Trigger::new(cause, origin).reviewing();
    match tx.savepoint(|tx| runs::fire(tx, actor, issue.clone(), &agent, trigger)) {
        Err(refusal) if refusal.kind == crate::ErrorKind::Forbidden => {
            let change =
                Change::new(SubjectType::Issue, issue.id, Action::WakeRefused).with("name", &agent.name);
            change
                .with("text", format!("{} cannot review this: {refusal}.", agent.name))
                .record(tx, actor)?;
            Ok(issue)
        }
        fired => Ok(fired?.1),
    }
}

fn request(key: &str, standing: &Standing) -> String {
    let checks = match standing.state() {
        CheckState::Passed => "Its checks have passed.",
        _ if standing.checks.is_empty() => "It has no checks.",
        _ => "Not all of it has checks.",
    };
    let place = match &Vec::from_iter(standing.repositories())[..] {
        [_] => format!("which your checkout holds; `muster issue diff {key} --combined` shows it"),
        urls => format!(
            "which your checkouts hold; `muster issue diff {key} --combined --repo URL` shows it for each of {}",
            urls.join(", ")
        ),
    };
    let mut text = format!(
        "Review the work on {key}, {place}. {checks} Give your verdict with `muster issue approve {key}` or \
         `muster issue request-changes {key} --body \"what to change\"`."
    );
    for flag in standing.open().flat_map(|branch| branch.row.flags.iter()).take(FLAGS_IN_PROMPT) {
        let _ = write!(text, "\n- Look at {:?}: the work {}.", flag.path, flag.text);
    }
    text
}
