//! Creating and changing an issue, as a person or a run.

use diesel::prelude::*;
use muster_api::{Action, CreateIssue, Issue, IssueId, Priority, StatusCategory, SubjectType, UpdateIssue};

use super::{IssueRow, counts, load, resolve, save};
use crate::events::Change;
use crate::input::{self, set};
use crate::runs::wake;
use crate::store::schema::issues;
use crate::{Actor, Db, Error, Result, Tx, agents, projects, workspaces};

pub fn create(tx: &mut Tx, actor: &Actor, new: CreateIssue) -> Result<Issue> {
    let counters = tx.counters(actor.workspace())?;
    counters.last_issue += 1;
    let blank = blank(actor, counters.last_issue, tx.now);
    let inherited_project = match (new.project_id, new.parent_issue_id) {
        (None, Some(parent)) => {
            load(tx.db, actor, parent).map_err(|e| e.in_field("parent_issue_id"))?.project_id
        }
        _ => None,
    };
    let fields = UpdateIssue {
        title: Some(new.title),
        description: Some(new.description),
        status: new.status,
        priority: new.priority,
        assignee_type: Some(new.assignee_type),
        assignee_id: Some(new.assignee_id),
        parent_issue_id: Some(new.parent_issue_id),
        project_id: Some(new.project_id.or(inherited_project)),
        stage: Some(new.stage),
        start_date: Some(new.start_date),
        due_date: Some(new.due_date),
        ..UpdateIssue::default()
    };
    let issue = apply(tx.db, actor, &blank, fields)?;
    if !new.allow_duplicate {
        refuse_duplicate(tx.db, actor, &issue)?;
    }
    diesel::insert_into(issues::table).values(&issue).execute(tx.db)?;
    counts::add(tx, &issue, 1)?;
    Change::new(SubjectType::Issue, issue.id, Action::Created).record(tx, actor)?;
    Ok(wake::after_edit(tx, actor, &blank, issue, new.suppress_run)?.view(actor))
}

pub fn update(tx: &mut Tx, actor: &Actor, issue: &str, changes: UpdateIssue) -> Result<Issue> {
    let before = resolve(tx.db, actor, issue)?;
    if changes.expected_revision.is_some_and(|expected| expected != before.revision) {
        let sentence = format!("{} has changed since you read it", actor.issue_key(before.number));
        let conflict =
            Error::conflict("revision_conflict", sentence).hint("Read it again, then repeat your change.");
        return Err(conflict.about(before.view(actor)));
    }
    let suppress_run = changes.suppress_run;
    let mut after = apply(tx.db, actor, &before, changes)?;
    if (&after.status, after.assignee_id) != (&before.status, before.assignee_id) {
        after.notice = None;
    }
    let after = save(tx, actor, &before, after)?;
    Ok(wake::after_edit(tx, actor, &before, after, suppress_run)?.view(actor))
}

fn blank(actor: &Actor, number: i64, now: muster_api::Timestamp) -> IssueRow {
    let (creator_type, creator_id) = actor.signature();
    IssueRow {
        id: IssueId::random(),
        workspace_id: actor.workspace(),
        number,
        status: StatusCategory::Todo.as_str().to_owned(),
        category: StatusCategory::Todo,
        priority: Priority::None.rank(),
        assignee_type: None,
        assignee_id: None,
        creator_type,
        creator_id,
        parent_id: None,
        project_id: None,
        // The newest issue tops its column.
        position: -(number as f64),
        stage: None,
        start_date: None,
        due_date: None,
        revision: 1,
        cost_ticks: None,
        last_activity_at: now,
        created_at: now,
        updated_at: now,
        notice: None,
        title: String::new(),
        title_key: String::new(),
        description: None,
    }
}

/// The issue with `changes` checked and made.
fn apply(db: &mut Db, actor: &Actor, before: &IssueRow, changes: UpdateIssue) -> Result<IssueRow> {
    let mut issue = before.clone();
    if let Some(title) = changes.title {
        issue.title = input::line("title", &title, input::TITLE_CHARS)?;
        issue.title_key = issue.title.to_lowercase();
    }
    set(&mut issue.description, changes.description, |text| {
        input::optional_text("description", text, input::BODY_CHARS)
    })?;
    set(&mut issue.priority, changes.priority, |priority| Ok(priority.rank()))?;
    set(&mut issue.position, changes.position, |position| input::within("position", position, -1e15..=1e15))?;
    set(&mut issue.stage, changes.stage, |stage| {
        stage.map(|stage| input::within("stage", stage, 1..=1_000)).transpose()
    })?;
    set(&mut issue.start_date, changes.start_date, |date| input::date("start_date", date))?;
    set(&mut issue.due_date, changes.due_date, |date| input::date("due_date", date))?;
    set(&mut issue.project_id, changes.project_id, |project| {
        project
            .map(|id| projects::require(db, actor, id).map_err(|error| error.in_field("project_id")))
            .transpose()
    })?;
    set(&mut issue.parent_id, changes.parent_issue_id, |parent| {
        parent.map(|parent| acceptable_parent(db, actor, before.id, parent)).transpose()
    })?;
    if let Some(status) = changes.status {
        issue.move_to(input::keyword("status", &status, StatusCategory::NAMES)?);
    }
    if let Some(assignee) = input::pair("assignee", changes.assignee_type, changes.assignee_id)? {
        assignee.map(|assignee| workspaces::require_teammate(db, actor, "assignee", assignee)).transpose()?;
        (issue.assignee_type, issue.assignee_id) = assignee.unzip();
    }

    if let Some(agent) = issue.assigned_agent().filter(|_| issue.assignee_id != before.assignee_id) {
        agents::load(db, actor, agent)?.require_runnable_by(actor)?;
    }
    let closed_by_run =
        actor.run().is_some() && issue.category.is_closed() && issue.category != before.category;
    if closed_by_run && !workspaces::load(db, actor)?.settings.agents_may_close_issues {
        return Err(Error::forbidden("in this workspace only a person closes an issue")
            .hint("End your turn: the issue goes to review by itself."));
    }
    Ok(issue)
}

fn acceptable_parent(db: &mut Db, actor: &Actor, child: IssueId, parent: IssueId) -> Result<IssueId> {
    let mut ancestor = Some(parent);
    while let Some(id) = ancestor {
        if id == child {
            return Err(Error::invalid("parent_issue_id would make the issue its own ancestor"));
        }
        ancestor = load(db, actor, id).map_err(|error| error.in_field("parent_issue_id"))?.parent_id;
    }
    Ok(parent)
}

fn refuse_duplicate(db: &mut Db, actor: &Actor, issue: &IssueRow) -> Result<()> {
    let namesakes: Vec<IssueRow> = issues::table
        .filter(issues::workspace_id.eq(actor.workspace()).and(issues::title_key.eq(&issue.title_key)))
        .filter(issues::category.ne(StatusCategory::Done).and(issues::category.ne(StatusCategory::Cancelled)))
        .load(db)?;
    let same_place =
        |other: &IssueRow| (other.project_id, other.parent_id) == (issue.project_id, issue.parent_id);
    let Some(twin) = namesakes.into_iter().find(same_place) else { return Ok(()) };
    let sentence = format!("{} is open and has the same title", actor.issue_key(twin.number));
    Err(Error::conflict("active_duplicate_issue", sentence)
        .hint("Use that issue, or create this one with --allow-duplicate.")
        .about(twin.view(actor)))
}
