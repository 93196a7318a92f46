//! What each project lets Muster do beyond reading.

use diesel::prelude::*;
use muster_api::{Action, ProjectId, PullRequestSettings, SubjectType, UpdatePullRequestSettings};

use crate::events::Change;
use crate::store::Json;
use crate::store::schema::pull_request_settings::dsl::{project_id, pull_request_settings, settings};
use crate::{Actor, Db, Result, Tx, projects};

pub fn get(db: &mut Db, actor: &Actor, project: ProjectId) -> Result<PullRequestSettings> {
    projects::load(db, actor, project)?;
    of(db, Some(project))
}

/// The connection's rights are an admin's to lend.
pub fn update(
    tx: &mut Tx,
    actor: &Actor,
    project: ProjectId,
    changes: UpdatePullRequestSettings,
) -> Result<PullRequestSettings> {
    let old = get(tx.db, actor, project)?;
    actor.require_admin("change what Muster does with pull requests")?;
    let new = PullRequestSettings {
        open: changes.open.unwrap_or(old.open),
        relay_ci_failures: changes.relay_ci_failures.unwrap_or(old.relay_ci_failures),
        relay_comments: changes.relay_comments.unwrap_or(old.relay_comments),
    };
    if new != old {
        diesel::delete(pull_request_settings.find(project)).execute(tx.db)?;
        let row = (project_id.eq(project), settings.eq(Json::new(new)));
        diesel::insert_into(pull_request_settings).values(row).execute(tx.db)?;
        Change::new(SubjectType::Project, project, Action::Updated)
            .with("pull_requests", new)
            .record(tx, actor)?;
    }
    Ok(new)
}

pub(super) fn of(db: &mut Db, project: Option<ProjectId>) -> Result<PullRequestSettings> {
    let Some(project) = project else { return Ok(PullRequestSettings::default()) };
    let stored = pull_request_settings.find(project).select(settings).get_result(db).optional()?;
    Ok(stored.map(Json::into_inner).unwrap_or_default())
}
