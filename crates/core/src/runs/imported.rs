//! Runs that an import brings. They have ended, so they are only history.

use diesel::prelude::*;
use muster_api::{
    Action, AnyId, CommentId, Failure, FailureReason, ImportKind, ImportedRun, ImportedStep, MachineId,
    RunId, RunKind, RunStatus, Timestamp,
};

use super::recovery::Course;
use super::{Reason, RunRow, Site, usage};
use crate::imports::repeat::Brought;
use crate::imports::{self, Replay};
use crate::store::Json;
use crate::store::schema::{messages, runs};
use crate::{Actor, Error, Result, Tx, inbox, input, issues, ledger};

/// A run whose rows are yet to be written.
pub(crate) struct PastRun {
    row: RunRow,
    transcript: Vec<ImportedStep>,
    spending: Option<(ledger::Entry, Timestamp)>,
}

pub(crate) fn run(tx: &mut Tx, replay: &mut Replay, given: ImportedRun) -> Result<Option<Brought>> {
    let ending = match given.status {
        RunStatus::Completed => Action::TaskCompleted,
        RunStatus::Failed => Action::TaskFailed,
        RunStatus::Cancelled => Action::TaskCancelled,
        _ => return Err(Error::invalid("it has not ended")),
    };
    let (issue, errand_id) = match (given.kind, given.issue_id, given.firing_id) {
        (RunKind::Chat, ..) => return Err(Error::invalid("a chat's turn is private")),
        (_, Some(issue), _) => {
            let Some(issue) = replay.issue(tx.db, issue)? else { return Ok(None) };
            (Some(issue), None)
        }
        (RunKind::Autopilot, None, Some(firing)) => {
            (None, Some(AnyId(replay.required(tx.db, ImportKind::Firing, firing)?)))
        }
        _ => return Err(Error::invalid("it has neither an issue nor a firing")),
    };
    let (id, importer) = (RunId(replay.own_id(ImportKind::Run)), &replay.importer.clone());
    let (agent_id, requested_by) = (replay.agent(tx.db, given.agent_id)?, replay.owner().require_person()?);
    let runtime_id = replay.learnt.absent_runtime.map_or_else(|| imports::absent_runtime(tx, replay), Ok)?;
    replay.learnt.absent_runtime = Some(runtime_id);
    let path = |text: Option<String>| text.map(|text| input::clip(&text, input::URL_CHARS));
    let failure = (given.status == RunStatus::Failed).then(|| Failure {
        reason: given.failure_reason.unwrap_or(FailureReason::AgentError),
        message: input::clip(&given.error.unwrap_or_default(), 10_000),
        next_step: "This run was imported. Run the agent again to go on.".to_owned(),
    });
    let output = given.output.filter(|_| given.status == RunStatus::Completed);
    let mut run = RunRow {
        id,
        workspace_id: importer.workspace(),
        issue_id: issue.as_ref().map(|issue| issue.id),
        errand_id,
        project_id: None,
        agent_id,
        runtime_id,
        machine_id: MachineId(runtime_id.0),
        status: given.status,
        kind: given.kind,
        purpose: given.purpose,
        priority: given.priority.rank(),
        attempt: given.attempt.clamp(1, 1_000),
        max_attempts: given.max_attempts.clamp(1, 1_000),
        course: Json::new(Course::default()),
        requested_by,
        chain_id: id,
        chain_depth: 0,
        reason: Json::new(Reason {
            summary: inbox::excerpt(&input::clip(&given.trigger_summary, 2_000)),
            comment: given.trigger_comment_id.map(|id| CommentId(replay.foreseen(ImportKind::Comment, id))),
            ..Reason::default()
        }),
        moves_issue: false,
        claim: None,
        statement: None,
        site: Json::new(Site {
            work_dir: path(given.work_dir),
            branch: path(given.branch_name),
            ..Site::default()
        }),
        failure: failure.map(Json::new),
        seq: 0,
        created_at: tx.now,
        dispatched_at: given.dispatched_at,
        started_at: given.started_at,
        completed_at: Some(given.completed_at),
        summary: output.map(|text| replay.text("result", &text, input::BODY_CHARS)),
        work: None,
    };
    let spending =
        usage::past_entry(tx, importer, &run, issue.and_then(|issue| issue.project_id), given.usage)?;
    tx.now = given.completed_at;
    let event = run.change(ending).numbered(tx, &importer.keeping_books_for(agent_id))?;
    run.seq = event.seq;
    replay.unwritten.events.push(event);
    replay.unwritten.runs.push(PastRun { row: run, transcript: given.transcript, spending });
    Ok(Some(Brought::new(id)))
}

pub(crate) fn write(tx: &mut Tx, importer: &Actor, past: Vec<PastRun>) -> Result<()> {
    let (mut rows, mut steps, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for PastRun { row, transcript, spending } in past {
        steps.extend((1_i64..).zip(transcript).map(|(seq, ImportedStep { step, created_at })| {
            (
                messages::run_id.eq(row.id),
                messages::seq.eq(seq),
                messages::attempt.eq(row.attempt),
                messages::number.eq(seq),
                messages::created_at.eq(created_at),
                messages::step.eq(Json::new(step)),
            )
        }));
        entries.extend(spending);
        rows.push(row);
    }
    insert_all!(tx.db, runs::table, rows)?;
    insert_all!(tx.db, messages::table, steps)?;
    ledger::insert_past(tx, entries)?;
    let worked_on = Vec::from_iter(rows.iter().filter_map(|run| run.issue_id.map(AnyId::from)));
    if worked_on.is_empty() {
        return Ok(());
    }
    let costed = ledger::all_costed(tx.db, importer, &worked_on)?;
    costed.iter().try_for_each(|(before, after)| issues::save_quietly(tx, importer, before, after))
}
