//! What a leader's run can do.

use muster_api::{
    Action, ActorType, AgentId, Assignment, Comment, CommentType, Delegation, Evaluated, Evaluation,
    EvaluationOutcome, FinishLeading, Run, SquadId, SubjectType,
};

use super::{at_work, stop_waiting, take_up};
use crate::comments::{self, Draft};
use crate::events::Change;
use crate::issues::{self, IssueRow};
use crate::mentions::same_name;
use crate::runs::effects::Statement;
use crate::runs::queries::rows_of_issue;
use crate::runs::triggers::{self, Cause, Trigger};
use crate::runs::{Origin, RunRow, get, load};
use crate::squads::{self, Teammate};
use crate::store::Json;
use crate::{Actor, Db, Error, Result, Tx, agents, input, proof, timeline};

const MAX_ASSIGNMENTS: usize = 20;
const TASK_CHARS: usize = 8_000;
const REASON_CHARS: usize = 2_000;

/// Writes the one comment that hands the work out, and wakes everyone in it or no one.
pub fn delegate(tx: &mut Tx, actor: &Actor, delegation: Delegation) -> Result<Comment> {
    let reason = input::filled("reason", delegation.reason, REASON_CHARS)?;
    let (mut run, issue, squad) = leading(tx.db, actor)?;
    input::within("the number of assignments", delegation.assignments.len(), 1..=MAX_ASSIGNMENTS)?;
    let squad = squads::load(tx.db, actor, squad)?;
    let roster = squads::roster(tx.db, actor, &squad)?;
    let mut tasks = Vec::new();
    for Assignment { member, task } in delegation.assignments {
        tasks.push((find(&roster, &member)?, input::filled("task", task, TASK_CHARS)?));
    }

    let lines = tasks
        .iter()
        .map(|(member, task)| format!("- {}: {}", member.link(), task.trim().replace('\n', "\n  ")));
    let content = lines.collect::<Vec<_>>().join("\n");
    let draft =
        Draft { content, kind: CommentType::Delegation, parent: run.reason.comment, run: Some(run.id) };
    let comment = comments::post(tx, actor, &issue, draft)?;
    let mut woken = Vec::new();
    for (member, task) in tasks.iter().filter(|(member, _)| member.kind == ActorType::Agent) {
        let agent = agents::load(tx.db, actor, AgentId(member.id.0))?;
        if !agent.is_runnable_by(actor) {
            return Err(Error::invalid(format_args!(
                "the person who asked for this run may not run {}",
                agent.name
            ))
            .hint("Nothing was delegated. Choose another member, or use `muster ask`."));
        }
        if !woken.contains(&agent.id) {
            woken.push(agent.id);
            let trigger = Trigger::new(Cause::said(comment.id, task, true), Origin::of(actor)?);
            let issue = issues::load(tx.db, actor, issue.id)?;
            triggers::fire(tx, actor, issue, &agent, trigger)?;
        }
    }
    record(tx, actor, &run, &issue, Evaluation { outcome: EvaluationOutcome::Action, reason })?;
    if !matches!(run.statement.as_deref(), Some(Statement::Asked(_) | Statement::Blocked(_))) {
        run.statement = Some(Json::new(Statement::Delegated));
        run.save(tx, actor, Action::Updated)?;
    }
    Ok(comment.into())
}

/// The squad's issue goes to review once the calling run ends.
pub fn finish(tx: &mut Tx, actor: &Actor, finish: FinishLeading) -> Result<Run> {
    let summary = finish.summary.filter(|text| !text.trim().is_empty());
    let summary = input::optional_text("summary", summary, input::BODY_CHARS)?;
    let (mut run, issue, squad) = leading(tx.db, actor)?;
    let runs = rows_of_issue(tx.db, issue.id)?;
    if let Some(&agent) = at_work(tx.db, issue.id, squad, &runs)?.first() {
        let name = agents::load(tx.db, actor, agent)?.name;
        return Err(Error::conflict("delegates_at_work", format_args!("{name} is still at work for you"))
            .hint("End your turn: you are woken when your delegates have ended."));
    }
    if let Some(obstacle) = proof::obstacle(tx.db, actor, &issue)? {
        return Err(
            Error::conflict("checks_not_passed", obstacle).hint("Delegate the fix, or use `muster blocked`.")
        );
    }
    stop_waiting(tx, issue.id, Some(squad))?;
    run.statement = Some(Json::new(Statement::Finished { summed_up: summary.is_some() }));
    run.save(tx, actor, Action::Updated)?;
    if let Some(content) = summary {
        let draft =
            Draft { content, kind: CommentType::Comment, parent: run.reason.comment, run: Some(run.id) };
        comments::post(tx, actor, &issue, draft)?;
    }
    get(tx.db, actor, run.id)
}

/// Puts the leader's reasoning on the timeline.
pub fn evaluate(tx: &mut Tx, actor: &Actor, issue: &str, evaluation: Evaluation) -> Result<Evaluated> {
    let named = issues::resolve(tx.db, actor, issue)?;
    let reason = input::text("reason", evaluation.reason, REASON_CHARS)?;
    let (run, issue, _) = leading(tx.db, actor)?;
    if named.id != issue.id {
        return Err(Error::forbidden(format_args!("this run leads on {}", actor.issue_key(issue.number))));
    }
    let seq = record(tx, actor, &run, &issue, Evaluation { reason, ..evaluation })?;
    Ok(Evaluated {
        id: timeline::entry_id(actor.workspace(), seq),
        action: Action::SquadLeaderEvaluated,
        created_at: tx.now,
    })
}

fn record(tx: &mut Tx, actor: &Actor, run: &RunRow, issue: &IssueRow, evaluation: Evaluation) -> Result<i64> {
    if evaluation.outcome == EvaluationOutcome::Action {
        take_up(tx, actor, run, issue.id)?;
    }
    Change::new(SubjectType::Issue, issue.id, Action::SquadLeaderEvaluated)
        .with("squad_id", run.reason.squad)
        .with("task_id", run.id)
        .with("outcome", evaluation.outcome)
        .with("reason", evaluation.reason)
        .record(tx, actor)
}

fn leading(db: &mut Db, actor: &Actor) -> Result<(RunRow, IssueRow, SquadId)> {
    let run = actor.run().map(|run| load(db, actor, run.id)).transpose()?;
    let Some((issue, squad, run)) = run.and_then(|run| Some((run.issue_id?, run.squad_led()?, run))) else {
        return Err(Error::forbidden("only a squad's leader can do this, from inside its run"));
    };
    if !run.status.is_leased() {
        return Err(crate::tokens::rejected());
    }
    Ok((run, issues::load(db, actor, issue)?, squad))
}

/// By id or a mention's link, else by name, else by role.
fn find<'a>(roster: &'a [Teammate], reference: &str) -> Result<&'a Teammate> {
    let typed = reference.trim().trim_start_matches('@');
    let tests: [&dyn Fn(&&Teammate) -> bool; 3] = [
        &|member| typed.contains(&member.id.to_string()),
        &|member| same_name(&member.name, typed),
        &|member| same_name(&member.role, typed),
    ];
    let found = tests
        .into_iter()
        .map(|test| Vec::from_iter(roster.iter().filter(test)))
        .find(|found| !found.is_empty());
    if let Some([member]) = found.as_deref() {
        return Ok(member);
    }
    let problem = if found.is_some() { "fits more than one" } else { "is none" };
    let members: Vec<_> = roster.iter().map(|member| format!("{} ({})", member.name, member.id)).collect();
    Err(Error::invalid(format_args!(
        "{:?} {problem} of those whom you can delegate to",
        input::clip(typed, 100)
    ))
    .hint(format_args!("They are: {}.", members.join(", "))))
}
