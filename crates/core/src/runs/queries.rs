use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::{
    AgentId, AnyId, IssueId, ProjectId, Purpose, Run, RunId, RunQuery, RunResult, RunStatus, WaitReason,
    WorkspaceId,
};

use super::candidates::Candidate;
use super::gate::Gate;
use super::{RunRow, load, transcript, usage, visible_to};
use crate::store::Json;
use crate::store::schema::{self, runs};
use crate::{Actor, Bounded, Db, Result, agents, input, issues};

const PAGE: u32 = 1_000;

pub fn get(db: &mut Db, actor: &Actor, id: RunId) -> Result<Run> {
    let row = load(db, actor, id)?;
    Ok(views(db, actor, vec![row])?.remove(0))
}

/// Newest first, as are the other lists.
pub fn list(db: &mut Db, actor: &Actor, query: &RunQuery) -> Result<Bounded<Run>> {
    let mut statuses = input::keywords("status", query.status.as_deref(), RunStatus::NAMES)?;
    if statuses.is_empty() {
        statuses = RunStatus::ACTIVE.to_vec();
    }
    // It is stored as queued, and asking for those gives it too.
    let only_waiting =
        statuses.contains(&RunStatus::WaitingLocalDirectory) && !statuses.contains(&RunStatus::Queued);
    statuses.extend(only_waiting.then_some(RunStatus::Queued));
    let limit = i64::from(query.limit.unwrap_or(PAGE).min(PAGE));
    let rows =
        runs::table.filter(runs::workspace_id.eq(actor.workspace())).filter(visible_to(actor)).into_boxed();
    let rows = any_of!(rows, runs::status, statuses).order(runs::seq.desc()).limit(limit + 1).load(db)?;
    let mut runs = Bounded::cut(views(db, actor, rows)?, limit);
    runs.items.retain(|run| !only_waiting || run.status != RunStatus::Queued);
    Ok(runs)
}

pub fn of_issue(db: &mut Db, actor: &Actor, issue: &str) -> Result<Vec<Run>> {
    let issue = issues::resolve(db, actor, issue)?;
    let rows = rows_of_issue(db, issue.id)?;
    views(db, actor, rows)
}

pub fn of_agent(db: &mut Db, actor: &Actor, agent: AgentId) -> Result<Bounded<Run>> {
    agents::load(db, actor, agent)?;
    let own = runs::agent_id.eq(agent).and(runs::workspace_id.eq(actor.workspace()));
    let rows = runs::table
        .filter(own)
        .filter(visible_to(actor))
        .order(runs::seq.desc())
        .limit(i64::from(PAGE) + 1)
        .load(db)?;
    Ok(Bounded::cut(views(db, actor, rows)?, PAGE.into()))
}

pub(super) fn rows_of_issue(db: &mut Db, issue: IssueId) -> Result<Vec<RunRow>> {
    Ok(runs::table.filter(runs::issue_id.eq(issue)).order(runs::seq.desc()).load(db)?)
}

pub(crate) fn many(db: &mut Db, actor: &Actor, ids: &[AnyId]) -> Result<Vec<Run>> {
    let mut rows: Vec<RunRow> =
        runs::table.filter(runs::id.eq_any(ids)).filter(visible_to(actor)).load(db)?;
    rows.retain(|row| row.workspace_id == actor.workspace());
    views(db, actor, rows)
}

#[derive(Queryable)]
struct IssueHeading {
    number: i64,
    title: String,
    project: Option<ProjectId>,
}

/// The workspace is told apart afterwards, as the planner would otherwise walk it instead of the ids.
fn headings(db: &mut Db, actor: &Actor, rows: &[RunRow]) -> Result<HashMap<IssueId, IssueHeading>> {
    use schema::issues::dsl::*;
    let wanted: Vec<IssueId> = rows.iter().filter_map(|row| row.issue_id).collect();
    let found: Vec<(IssueId, WorkspaceId, IssueHeading)> =
        issues.filter(id.eq_any(wanted)).select((id, workspace_id, (number, title, project_id))).load(db)?;
    let own = found.into_iter().filter(|(_, workspace, _)| *workspace == actor.workspace());
    Ok(own.map(|(issue, _, heading)| (issue, heading)).collect())
}

pub(super) fn views(db: &mut Db, actor: &Actor, rows: Vec<RunRow>) -> Result<Vec<Run>> {
    let issues = headings(db, actor, &rows)?;
    let agent_names = agents::names(db, actor)?;
    let mut usage = usage::by_run(db, rows.iter().map(|row| row.id).collect())?;
    let running = rows.iter().filter(|row| row.status == RunStatus::Running);
    let mut steps = transcript::headlines(db, actor, running.map(|row| row.id).collect())?;
    let candidate = |row: &RunRow| {
        let issue = row.issue_id.and_then(|id| issues.get(&id));
        (row.status == RunStatus::Queued).then(|| Candidate {
            id: row.id,
            errand: row.errand_id,
            course: row.course.clone(),
            created_at: row.created_at,
            agent: row.agent_id,
            requested_by: row.requested_by,
            chain_depth: row.chain_depth,
            purpose: row.purpose,
            issue: row.issue_id,
            project: issue.and_then(|issue| issue.project).or(row.project_id),
        })
    };
    let waiting: Vec<Candidate> = rows.iter().filter_map(candidate).collect();
    let gate = (!waiting.is_empty()).then(|| Gate::load(db, actor, &waiting)).transpose()?;

    let view = |row: RunRow| {
        let issue = row.issue_id.and_then(|id| issues.get(&id));
        let wait = gate.as_ref().zip(candidate(&row)).and_then(|(gate, run)| gate.admit(&run, None).err());
        let (attempt, is_queued) = (row.next_attempt(), row.status == RunStatus::Queued);
        let (chat_session_id, autopilot_run_id) = (row.chat(), row.firing());
        let failure = row.failure.map(Json::into_inner);
        let site = row.site.into_inner();
        let awaits_directory = wait.as_ref().is_some_and(|wait| wait.reason == WaitReason::LocalDirectory);
        Run {
            wait,
            step: steps.remove(&row.id),
            awaits_person: row.statement.is_some(),
            id: row.id,
            workspace_id: row.workspace_id,
            agent_id: row.agent_id,
            agent_name: agent_names.get(&row.agent_id).cloned().unwrap_or_default(),
            runtime_id: row.runtime_id,
            issue_id: row.issue_id,
            issue_identifier: issue.map(|issue| actor.issue_key(issue.number)),
            issue_title: issue.map(|issue| issue.title.clone()),
            chat_session_id,
            autopilot_run_id,
            status: if awaits_directory { RunStatus::WaitingLocalDirectory } else { row.status },
            kind: row.kind,
            purpose: row.purpose,
            squad_id: row.reason.squad,
            is_leader_task: row.purpose == Purpose::Lead,
            priority: row.priority,
            attempt,
            max_attempts: row.max_attempts,
            setbacks: row.course.setbacks.clone(),
            retry_at: row.course.retry_at.filter(|_| is_queued),
            moved: row.course.moved.clone(),
            requested_by: row.requested_by,
            caused_by_task_id: row.reason.caused_by,
            chain_depth: row.chain_depth,
            trigger_comment_id: row.reason.comment,
            trigger_summary: row.reason.into_inner().summary,
            result: row.summary.map(|output| RunResult {
                output,
                session_id: site.session_id,
                work_dir: site.work_dir.clone(),
                pr_url: None,
            }),
            failure_reason: failure.as_ref().map(|failure| failure.reason),
            next_step: failure.as_ref().map(|failure| failure.next_step.clone()),
            error: failure.map(|failure| failure.message),
            work_dir: site.work_dir,
            branch_name: site.branch,
            work: row.work.map(Json::into_inner),
            given: site.given,
            sandbox: site.sandbox,
            usage: usage.remove(&row.id).unwrap_or_default(),
            dispatched_at: row.dispatched_at.filter(|_| !is_queued),
            started_at: row.started_at,
            completed_at: row.completed_at,
            created_at: row.created_at,
        }
    };
    Ok(rows.into_iter().map(view).collect())
}
