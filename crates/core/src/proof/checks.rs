//! The lists of checks. Only people edit them.

use std::collections::BTreeSet;

use diesel::prelude::*;
use muster_api::{
    Action, Check, CheckId, CheckSettings, IssueId, OrderedCheck, ProjectId, SubjectType, Timestamp, UserId,
    WorkspaceId,
};

use super::{branch, way};
use crate::agents::AgentRow;
use crate::error::Found;
use crate::events::Change;
use crate::input::{self, set};
use crate::issues::IssueRow;
use crate::store::schema::checks;
use crate::{Actor, Db, Error, Result, Tx, issues, projects, repositories, runs};

const PER_LIST: usize = 20;
const COMMAND_CHARS: usize = 10_000;
pub(crate) const DEFAULT_SECONDS: i32 = 30 * 60;
const MAX_SECONDS: i32 = 4 * 60 * 60;

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = checks, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(super) struct CheckRow {
    pub id: CheckId,
    workspace_id: WorkspaceId,
    project_id: Option<ProjectId>,
    issue_id: Option<IssueId>,
    pub name: String,
    pub command: String,
    timeout_seconds: i32,
    repository_url: Option<String>,
    pub author_id: UserId,
    seq: i64,
    pub created_at: Timestamp,
}

impl CheckRow {
    /// A project's checks run wherever its set-up command does. An issue's are an instruction to one
    /// computer, which only someone who may run the agent there can give.
    pub fn may_run_for(&self, agent: &AgentRow) -> bool {
        self.issue_id.is_none() || agent.admits(self.author_id)
    }

    pub fn covers(&self, url: &str) -> bool {
        self.repository_url.as_ref().is_none_or(|own| own == url)
    }

    pub fn ordered(&self) -> OrderedCheck {
        let Self { id, name, command, timeout_seconds, repository_url, .. } = self.clone();
        OrderedCheck { id, name, command, timeout_seconds, repository_url }
    }

    fn change(&self, action: Action) -> Change {
        let change = Change::new(SubjectType::Check, self.id, action).on(self.issue_id);
        change.with("project_id", self.project_id).with("name", &self.name)
    }
}

impl From<CheckRow> for Check {
    fn from(row: CheckRow) -> Self {
        Self {
            id: row.id,
            project_id: row.project_id,
            issue_id: row.issue_id,
            name: row.name,
            command: row.command,
            timeout_seconds: row.timeout_seconds,
            repository_url: row.repository_url,
            author_id: row.author_id,
            created_at: row.created_at,
        }
    }
}

pub fn of_project(db: &mut Db, actor: &Actor, project: ProjectId) -> Result<Vec<Check>> {
    projects::require(db, actor, project)?;
    Ok(rows(db, Some(project), None)?.into_iter().map(Check::from).collect())
}

pub fn of_issue(db: &mut Db, actor: &Actor, issue: &str) -> Result<Vec<Check>> {
    let issue = issues::resolve(db, actor, issue)?;
    Ok(applying_to(db, &issue)?.into_iter().map(Check::from).collect())
}

pub fn add_to_project(tx: &mut Tx, actor: &Actor, project: ProjectId, new: CheckSettings) -> Result<Check> {
    projects::require(tx.db, actor, project)?;
    add(tx, actor, Some(project), None, new)
}

pub fn add_to_issue(tx: &mut Tx, actor: &Actor, issue: &str, new: CheckSettings) -> Result<Check> {
    let issue = issues::resolve(tx.db, actor, issue)?;
    add(tx, actor, None, Some(issue.id), new)
}

pub(crate) fn add(
    tx: &mut Tx,
    actor: &Actor,
    project_id: Option<ProjectId>,
    issue_id: Option<IssueId>,
    mut new: CheckSettings,
) -> Result<Check> {
    let author_id = actor.require_person()?;
    let command = new.command.as_deref().ok_or_else(|| Error::invalid("command is required"))?;
    let siblings = rows(tx.db, project_id, issue_id)?;
    input::at_most("checks in one list", siblings.len() + 1, PER_LIST)?;
    new.name.get_or_insert_with(|| name_for(command, &siblings));
    let mut row = CheckRow {
        id: CheckId::random(),
        workspace_id: actor.workspace(),
        project_id,
        issue_id,
        name: String::new(),
        command: String::new(),
        timeout_seconds: DEFAULT_SECONDS,
        repository_url: None,
        author_id,
        seq: 0,
        created_at: tx.now,
    };
    apply(tx.db, actor, &mut row, new)?;
    row.seq = row.change(Action::Created).record(tx, actor)?;
    diesel::insert_into(checks::table).values(&row).execute(tx.db)?;
    list_changed(tx, actor, &row, Action::CheckAdded)?;
    Ok(row.into())
}

pub fn update(tx: &mut Tx, actor: &Actor, id: CheckId, changes: CheckSettings) -> Result<Check> {
    let mut row = load(tx.db, actor, id)?;
    apply(tx.db, actor, &mut row, changes)?;
    diesel::update(checks::table.find(id)).set(&row).execute(tx.db)?;
    row.change(Action::Updated).record(tx, actor)?;
    list_changed(tx, actor, &row, Action::CheckChanged)?;
    Ok(row.into())
}

pub fn remove(tx: &mut Tx, actor: &Actor, id: CheckId) -> Result<()> {
    actor.require_person()?;
    let row = load(tx.db, actor, id)?;
    diesel::delete(checks::table.find(id)).execute(tx.db)?;
    row.change(Action::Deleted).record(tx, actor)?;
    list_changed(tx, actor, &row, Action::CheckRemoved)
}

/// The project's, then the issue's own.
pub(super) fn applying_to(db: &mut Db, issue: &IssueRow) -> Result<Vec<CheckRow>> {
    rows(db, issue.project_id, Some(issue.id))
}

pub(super) fn rows(db: &mut Db, project: Option<ProjectId>, issue: Option<IssueId>) -> Result<Vec<CheckRow>> {
    let listed = checks::project_id.eq(project).or(checks::issue_id.eq(issue));
    let mut rows: Vec<CheckRow> = checks::table.filter(listed).load(db)?;
    rows.sort_by_key(|row| (row.issue_id.is_some(), row.seq));
    Ok(rows)
}

fn load(db: &mut Db, actor: &Actor, id: CheckId) -> Result<CheckRow> {
    let own = checks::table.find(id).filter(checks::workspace_id.eq(actor.workspace()));
    own.get_result(db).or_not_found("check")
}

fn apply(db: &mut Db, actor: &Actor, row: &mut CheckRow, changes: CheckSettings) -> Result<()> {
    let person = actor.require_person()?;
    if let Some(command) = changes.command {
        // A shell would take a pasted carriage return as part of the last word.
        let command = command.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
        (row.command, row.author_id) = (input::filled("command", command, COMMAND_CHARS)?, person);
        if let Some(issue) = row.issue_id {
            let issue = issues::load(db, actor, issue)?;
            if let Some(agent) = runs::wake::responsible(db, actor, &issue)?.filter(|it| !it.admits(person)) {
                let sentence = format!("a check runs on {}'s computer, and you may not run it", agent.name);
                return Err(Error::forbidden(sentence).hint("Ask its owner for access, or to add the check."));
            }
        }
    }
    if let Some(typed) = changes.repository_url {
        row.repository_url = repository(db, actor, row, &typed)?;
    }
    let (id, siblings) = (row.id, rows(db, row.project_id, row.issue_id)?);
    let taken = siblings.iter().filter(|other| other.id != id).map(|other| other.name.as_str());
    set(&mut row.name, changes.name, |name| input::unused_name("check", &name, taken))?;
    set(&mut row.timeout_seconds, changes.timeout_seconds, |seconds| {
        input::within("timeout_seconds", seconds, 1..=MAX_SECONDS)
    })
}

/// A check for a misspelt repository would never run.
fn repository(db: &mut Db, actor: &Actor, row: &CheckRow, typed: &str) -> Result<Option<String>> {
    if typed.trim().is_empty() {
        return Ok(None);
    }
    let typed = input::line("repository_url", typed, input::URL_CHARS)?;
    let issue = row.issue_id.map(|issue| issues::load(db, actor, issue)).transpose()?;
    let project = row.project_id.or(issue.and_then(|issue| issue.project_id));
    let known = Vec::from_iter(repositories::within_reach(db, actor, project)?.into_iter().map(|it| it.url));
    // `apply` makes a project before anyone can link its repositories.
    if known.is_empty() || known.contains(&typed) || row.repository_url.as_ref() == Some(&typed) {
        return Ok(Some(typed));
    }
    Err(Error::invalid("repository_url is none of the project's or the workspace's repositories")
        .hint(format_args!("They are: {}", known.join(", "))))
}

/// The start of the command, numbered if another check starts alike.
fn name_for(command: &str, siblings: &[CheckRow]) -> String {
    let start = input::clip(
        command.trim_start_matches('\u{feff}').trim().split(['\r', '\n']).next().unwrap_or_default().trim(),
        60,
    );
    let is_taken = |name: &String| siblings.iter().any(|it| it.name.to_lowercase() == name.to_lowercase());
    let numbered = (2..).map(|number| format!("{start} ({number})"));
    [start.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

fn list_changed(tx: &mut Tx, actor: &Actor, row: &CheckRow, action: Action) -> Result<()> {
    if let Some(issue) = row.issue_id {
        Change::new(SubjectType::Issue, issue, action).with("name", &row.name).record(tx, actor)?;
        way::reconsider(tx, actor, issue)?;
    }
    let Some(project) = row.project_id else { return Ok(()) };
    let issues: BTreeSet<_> = branch::live_in(tx.db, actor, project)?.iter().map(|it| it.issue_id).collect();
    issues.into_iter().try_for_each(|issue| way::reconsider(tx, actor, issue))
}
