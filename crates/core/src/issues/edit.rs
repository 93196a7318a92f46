//! Creating and changing an issue, as a person or a run.

use std::collections::BTreeSet;

use diesel::prelude::*;
use muster_api::{
    Action, CommentType, CreateIssue, Issue, IssueId, IssueList, JsonObject, Priority, StatusCategory,
    SubjectType, UpdateIssue, UpdateIssues,
};

use super::filter::{Choice, Filter, Test};
use super::position::{self, Placement};
use super::{IssueRow, blockers, counts, history, load, metadata, resolve, save, selection, values, views};
use crate::comments::{self, Draft};
use crate::error::Found;
use crate::events::Change;
use crate::input::{self, set};
use crate::runs::{Origin, wake};
use crate::store::Json;
use crate::store::schema::issues;
use crate::{
    Actor, Db, Error, Result, Tx, agents, attachments, inbox, labels, projects, proof, properties, statuses,
    workspaces,
};

const SUB_ISSUES: usize = 1_000;
/// A bulk change goes through each list once for every issue.
const LISTED_IDS: usize = 1_000;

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
        model: Some(new.model),
        label_ids: new.label_ids,
        properties: new.properties,
        metadata: new.metadata,
        blocked_by: new.blocked_by,
        ..UpdateIssue::default()
    };
    let issue = apply(tx.db, actor, &blank, fields)?;
    if !new.allow_duplicate {
        refuse_duplicate(tx.db, actor, &issue)?;
    }
    diesel::insert_into(issues::table).values(&issue).execute(tx.db)?;
    counts::add(tx, &issue, 1)?;
    values::added(tx, &issue)?;
    Change::new(SubjectType::Issue, issue.id, Action::Created).record(tx, actor)?;
    for check in new.checks {
        proof::checks::add(tx, actor, None, Some(issue.id), check)?;
    }
    blockers::relink(tx, actor, &blank, &issue)?;
    let files = new.attachment_ids.unwrap_or_default();
    attachments::attach(tx, actor, &files, issue.id, None)?;
    inbox::issue_changed(tx, actor, None, &issue)?;
    let attachments = (!files.is_empty()).then(|| attachments::of_issue(tx.db, issue.id)).transpose()?;
    Ok(Issue {
        attachments,
        ..wake::after_edit(
            tx,
            actor,
            &blank,
            issue,
            wake::Asked { not_to_start: new.suppress_run, to_stop: false },
        )?
        .view(tx.db, actor)?
    })
}

pub fn update(tx: &mut Tx, actor: &Actor, issue: &str, changes: UpdateIssue) -> Result<Issue> {
    let before = resolve(tx.db, actor, issue)?;
    change(tx, actor, before, changes)?.view(tx.db, actor)
}

/// Issues that are placed together keep the order in which they are named.
pub fn update_many(tx: &mut Tx, actor: &Actor, batch: UpdateIssues) -> Result<IssueList> {
    let UpdateIssues { issue_ids, mut updates } = batch;
    if updates.description.is_some() || updates.expected_revision.or(updates.base_revision).is_some() {
        return Err(Error::invalid("a description or a revision belongs to one issue, not to a batch"));
    }
    let mut numbers = Vec::new();
    for IssueRow { id, number, .. } in selection(tx.db, actor, actor.workspace(), &issue_ids)? {
        // Read again, as placing an earlier one can have moved it.
        let before = load(tx.db, actor, id)?;
        change(tx, actor, before, updates.clone()).map_err(|mut error| {
            error.body.error = format!("{}: {error}", actor.issue_key(number));
            error
        })?;
        updates.move_after = updates.move_after.and(Some(id));
        numbers.push(number);
    }
    let rows = super::numbered(tx.db, actor, &numbers)?;
    let seq = tx.counters(actor.workspace())?.last_event;
    Ok(IssueList { total: rows.len() as i64, issues: views(tx.db, actor, rows)?, seq })
}

fn change(tx: &mut Tx, actor: &Actor, before: IssueRow, mut changes: UpdateIssue) -> Result<IssueRow> {
    if let Some(what) = overtaken(tx.db, &before, &changes)? {
        let sentence = format!("{what}{} has changed since you read it", actor.issue_key(before.number));
        return Err(Error::conflict("revision_conflict", sentence)
            .hint("Read it again, then repeat your change.")
            .about(before.view(tx.db, actor)?));
    }
    let (suppress_run, placement) = (changes.suppress_run, Placement::of(&changes)?);
    let asked = wake::Asked { not_to_start: suppress_run, to_stop: changes.stop_running };
    if asked.to_stop {
        actor.require_person()?;
    }
    let note = changes.note.take().filter(|note| !note.trim().is_empty());
    attachments::attach(tx, actor, changes.attachment_ids.as_deref().unwrap_or_default(), before.id, None)?;
    let mut after = apply(tx.db, actor, &before, changes)?;
    proof::guard(tx.db, actor, &before, &after)?;
    if let Some(placement) = placement {
        after.position = position::find(tx, actor, &before, placement)?;
    }
    if (&after.status, after.assignee_id) != (&before.status, before.assignee_id) {
        after.notice = None;
    }
    let mut after = save(tx, actor, &before, after)?;
    if after.category != before.category
        && !suppress_run
        && let Ok(origin) = Origin::of(actor)
    {
        after = proof::reviewers::call(tx, actor, after, origin)?;
    }
    let Some(note) = note else { return wake::after_edit(tx, actor, &before, after, asked) };
    let (content, run) = (input::text("note", note, input::BODY_CHARS)?, actor.run().map(|run| run.id));
    let note =
        comments::post(tx, actor, &after, Draft { content, kind: CommentType::Comment, parent: None, run })?;
    let after = wake::after_edit(tx, actor, &before, after, asked)?;
    if wake::after_note(tx, actor, &after, &note)?.is_empty() {
        Ok(after)
    } else {
        load(tx.db, actor, after.id)
    }
}

/// What the caller would overwrite without having seen it, as the start of a sentence.
fn overtaken(db: &mut Db, issue: &IssueRow, changes: &UpdateIssue) -> Result<Option<&'static str>> {
    if changes.expected_revision.is_some_and(|expected| expected != issue.revision) {
        return Ok(Some(""));
    }
    let Some(base) = changes.base_revision.filter(|base| *base != issue.revision) else { return Ok(None) };
    input::within("base_revision", base, 1..=issue.revision)?;
    let retitles = changes.title.as_ref().is_some_and(|title| *title != issue.title);
    let rewrites = changes.description.as_ref().is_some_and(|text| *text != issue.description);
    for (writes, action, what) in [
        (retitles, Action::TitleChanged, "the title of "),
        (rewrites, Action::DescriptionUpdated, "the description of "),
    ] {
        if writes && history::revision_of_last(db, issue, action)? > base {
            return Ok(Some(what));
        }
    }
    Ok(None)
}

pub(super) fn blank(actor: &Actor, number: i64, now: muster_api::Timestamp) -> IssueRow {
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
        proof: None,
        badges: None,
        model: None,
        dependencies: None,
        labels: Json::new(BTreeSet::new()),
        properties: Json::new(JsonObject::new()),
        metadata: Json::new(JsonObject::new()),
        title: String::new(),
        title_key: String::new(),
        description: None,
    }
}

/// The issue with `changes` checked and made.
pub(super) fn apply(db: &mut Db, actor: &Actor, before: &IssueRow, changes: UpdateIssue) -> Result<IssueRow> {
    require_short_lists(&changes)?;
    let mut issue = before.clone();
    if let Some(title) = changes.title {
        issue.title = input::line("title", &title, input::TITLE_CHARS)?;
        issue.title_key = issue.title.to_lowercase();
    }
    set(&mut issue.description, changes.description, |text| {
        input::optional_text("description", text, input::BODY_CHARS)
    })?;
    set(&mut issue.priority, changes.priority, |priority| Ok(priority.rank()))?;
    set(&mut issue.model, changes.model, |model| {
        let model = model.map(|model| agents::cli_option("model", model)).transpose()?;
        Ok(model.filter(|model| !model.is_empty()))
    })?;
    set(&mut issue.metadata, changes.metadata, |changes| {
        metadata::merged(&before.metadata, changes).map(Json::new)
    })?;
    set(&mut issue.properties, changes.properties, |changes| {
        properties::merged(db, actor, &before.properties, changes).map(Json::new)
    })?;
    let (replacement, added, removed) = (changes.label_ids, changes.add_label_ids, changes.remove_label_ids);
    if replacement.is_some() || added.is_some() || removed.is_some() {
        let kept = if replacement.is_some() { &BTreeSet::new() } else { &*before.labels };
        let added = replacement.into_iter().chain(added).flatten().collect();
        issue.labels = Json::new(labels::merged(db, actor, kept, &added, &removed.unwrap_or_default())?);
    }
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
        parent.map(|parent| acceptable_parent(db, actor, before, parent)).transpose()
    })?;
    if let Some(status) = changes.status {
        (issue.status, issue.category) = statuses::resolve(db, actor, &status)?;
    }
    if let Some(assignee) = input::pair("assignee", changes.assignee_type, changes.assignee_id)? {
        assignee.map(|assignee| workspaces::require_teammate(db, actor, "assignee", assignee)).transpose()?;
        (issue.assignee_type, issue.assignee_id) = assignee.unzip();
    }

    let directs_agent = (issue.assignee_id, &issue.model) != (before.assignee_id, &before.model);
    if let Some(agent) = issue.assigned_agent().filter(|_| directs_agent) {
        agents::load(db, actor, agent)?.require_runnable_by(db, actor)?;
    }
    if let Some(squad) = issue.assigned_squad().filter(|_| directs_agent) {
        crate::squads::load(db, actor, squad)?.require_runnable_by(db, actor)?;
    }
    let (added, removed) =
        (changes.add_blocked_by.unwrap_or_default(), changes.remove_blocked_by.unwrap_or_default());
    let issue = blockers::changed(db, actor, issue, changes.blocked_by, added, &removed)?;
    let closed_by_run =
        actor.run().is_some() && issue.category.is_closed() && issue.category != before.category;
    if closed_by_run && !workspaces::load(db, actor)?.settings.agents_may_close_issues {
        return Err(Error::forbidden("in this workspace only a person closes an issue")
            .hint("End your turn: the issue goes to review by itself."));
    }
    Ok(issue)
}

fn require_short_lists(changes: &UpdateIssue) -> Result<()> {
    let lengths = [
        ("label_ids", changes.label_ids.as_ref().map(Vec::len)),
        ("add_label_ids", changes.add_label_ids.as_ref().map(Vec::len)),
        ("remove_label_ids", changes.remove_label_ids.as_ref().map(Vec::len)),
        ("blocked_by", changes.blocked_by.as_ref().map(Vec::len)),
        ("add_blocked_by", changes.add_blocked_by.as_ref().map(Vec::len)),
        ("remove_blocked_by", changes.remove_blocked_by.as_ref().map(Vec::len)),
    ];
    lengths.into_iter().try_for_each(|(field, length)| {
        input::at_most(&format!("ids in {field}"), length.unwrap_or(0), LISTED_IDS)
    })
}

fn acceptable_parent(db: &mut Db, actor: &Actor, child: &IssueRow, parent: IssueId) -> Result<IssueId> {
    if child.parent_id == Some(parent) {
        return Ok(parent);
    }
    if descends_from(db, actor, parent, child.id).map_err(|error| error.in_field("parent_issue_id"))? {
        return Err(Error::invalid("parent_issue_id would make the issue its own ancestor"));
    }
    let siblings = Filter::everything(actor).and(Test::Parent(Choice::of(parent))).count(db)?;
    input::at_most("sub-issues of one issue", siblings as usize + 1, SUB_ISSUES)?;
    Ok(parent)
}

/// An issue counts as descending from itself.
pub(super) fn descends_from(db: &mut Db, actor: &Actor, issue: IssueId, ancestor: IssueId) -> Result<bool> {
    let mut next = Some(issue);
    while let Some(id) = next.filter(|id| *id != ancestor) {
        let row = issues::table.find(id).filter(issues::workspace_id.eq(actor.workspace()));
        next = row.select(issues::parent_id).get_result(db).or_not_found("issue")?;
    }
    Ok(next.is_some())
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
        .about(twin.view(db, actor)?))
}
