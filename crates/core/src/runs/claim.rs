//! Leasing queued runs to a machine, with all that it needs to carry them out.

use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::daemon::{Access, Checkout, Lease, Order, Resume, Subject};
use muster_api::{
    Action, AnyId, Attachment, CommentId, Failure, FailureReason, IssueId, Purpose, Receipt, ReceiptStatus,
    RunStatus, TokenKind,
};

use super::candidates::{Candidate, Candidates};
use super::conversation::Conversation;
use super::effects::Statement;
use super::gate::{self, Gate};
use super::prompt::{Brief, News, PLAN_FIRST, Remark, Standing};
use super::triggers;
use super::{Claim, Ending, Leased, RunRow, checkouts, errand, lead, load, proving, settle};
use crate::issues::IssueRow;
use crate::machines::MachineRow;
use crate::proof::Terms;
use crate::runtimes::Placed;
use crate::store::Json;
use crate::store::schema::{events, runs};
use crate::tokens::Grant;
use crate::{
    Actor, Db, ErrorKind, Result, Tx, agents, attachments, comments, holds, issues, mcp, projects, workspaces,
};

/// Takes what the gate sends to this machine, in order of priority, then age. A run of which it still
/// has an attempt, among those `held`, waits for that one's last report.
pub(crate) fn claim(tx: &mut Tx, actor: &Actor, machine: &MachineRow, held: &[Lease]) -> Result<Vec<Order>> {
    if !gate::has_room(tx.db, machine)? {
        return Ok(Vec::new());
    }
    let mut candidates = Candidates::of(tx.db, actor, machine.id)?;
    let mut orders = Vec::new();
    loop {
        let mut page = candidates.next_page(tx.db)?;
        if page.is_empty() {
            return Ok(orders);
        }
        let mut gate = Gate::load(tx.db, actor, &page)?;
        page.retain(|run| held.iter().all(|lease| lease.run_id != run.id));
        orders.extend(take(tx, actor, machine, &mut gate, &page)?);
        candidates.skip(|agent| gate.is_full(machine) || gate.is_shut(agent, machine));
    }
}

fn take(
    tx: &mut Tx,
    actor: &Actor,
    machine: &MachineRow,
    gate: &mut Gate,
    page: &[Candidate],
) -> Result<Vec<Order>> {
    let mut orders = Vec::new();
    for candidate in page {
        if gate.is_full(machine) {
            break;
        }
        let start = gate.admit(candidate, Some(machine.id)).ok();
        let Some(start) = start.filter(|start| start.placed.machine.id == machine.id) else { continue };
        let run = load(tx.db, actor, candidate.id)?;
        match tx.savepoint(|tx| dispatch(tx, actor, gate, run.clone(), start.placed, start.moved)) {
            Ok(order) => {
                let agent = gate.agent(run.agent_id);
                if holds::on(start.placed, agent).is_some() {
                    holds::begin_trial(tx, actor, start.placed, agent)?;
                    gate.reload_runtimes(tx.db, actor)?;
                }
                gate.started(Leased {
                    run: run.id,
                    attempt: order.lease.attempt,
                    agent: run.agent_id,
                    machine: machine.id,
                });
                gate.directories.take(machine.id, &order);
                orders.push(order);
            }
            Err(error) if error.kind == ErrorKind::Internal => return Err(error),
            // One run that cannot be described must not hold up the queue behind it.
            Err(error) => {
                let next_step = error.body.hint.clone().unwrap_or_else(|| "Retry the run.".to_owned());
                let message = format!("The run could not be prepared: {error}.");
                settle(
                    tx,
                    actor,
                    run,
                    Ending::Failed(Failure { reason: FailureReason::ServerError, message, next_step }),
                )?;
            }
        }
    }
    Ok(orders)
}

/// The part of an order that depends on what the run is about.
pub(super) struct Briefing {
    pub subject: Subject,
    pub title: String,
    /// In place of the agent's.
    pub model: Option<String>,
    pub instructions: String,
    pub prompt: String,
    pub resume: Option<Resume>,
    pub checkout: Option<Checkout>,
    pub is_read_only: bool,
    pub other_repositories: Vec<Checkout>,
}

fn dispatch(
    tx: &mut Tx,
    actor: &Actor,
    gate: &Gate,
    mut run: RunRow,
    placed: &Placed,
    moved: Option<String>,
) -> Result<Order> {
    let notices = run.begin_attempt(placed, moved);
    run.statement = None;
    let (
        Briefing {
            subject,
            title,
            model,
            instructions,
            prompt,
            resume,
            checkout,
            is_read_only,
            other_repositories,
        },
        terms,
    ) = match run.issue_id {
        Some(issue) => on_issue(tx, actor, gate, &mut run, issue)?,
        None => (errand::briefing(tx, actor, gate, &run)?, proving::terms_without_issue(tx.db, gate, &run)?),
    };
    let agent = gate.agent(run.agent_id);
    run.status = RunStatus::Dispatched;
    run.dispatched_at = Some(tx.now);
    let demands = terms.demands.clone();
    run.claim = Some(Json::new(Claim {
        terms,
        told_seq: tx.counters(actor.workspace())?.last_event,
        repository_url: checkout.as_ref().map(|checkout| checkout.url.clone()),
        in_place: checkout.as_ref().is_some_and(Checkout::is_in_place),
    }));
    run.save(tx, actor, Action::Updated)?;
    let grant = Grant::new(TokenKind::Run, run.requested_by);
    let token =
        Grant { workspace: Some(actor.workspace()), holder: Some(run.id.into()), ..grant }.issue(tx)?.token;

    let chosen = |setting: &String| (!setting.is_empty()).then(|| setting.clone());
    Ok(Order {
        lease: Lease { run_id: run.id, attempt: run.attempt },
        workspace_id: actor.workspace(),
        subject,
        title,
        agent_id: agent.id,
        agent_name: agent.name.clone(),
        runtime_key: placed.runtime.key.clone(),
        model: model.or_else(|| chosen(&agent.model)),
        effort: chosen(&agent.thinking_level),
        service_tier: chosen(&agent.service_tier),
        custom_args: agent.custom_args.to_vec(),
        mcp_servers: mcp::attached::for_order(tx, agent)?,
        strict_sandbox: agent.strict_sandbox,
        env: agents::env::open(tx.key, agent)?,
        skills: crate::skills::for_order(tx.db, agent.id)?,
        token,
        prompt,
        resume,
        notices,
        checkout,
        is_read_only,
        other_repositories,
        instructions,
        demands,
        allowance: crate::budgets::left_for(tx, actor, run.id, run.agent_id, run.issue_id)?,
    })
}

fn on_issue(
    tx: &mut Tx,
    actor: &Actor,
    gate: &Gate,
    run: &mut RunRow,
    issue: IssueId,
) -> Result<(Briefing, Terms)> {
    let issue = issues::load(tx.db, actor, issue)?;
    let project = issue.project_id.map(|id| projects::load(tx.db, actor, id)).transpose()?;
    let agent = gate.agent(run.agent_id);
    let repository = gate.repository(issue.project_id);
    let conversation = Conversation::prepare(
        tx,
        actor,
        &issue,
        agent,
        run.runtime_id,
        repository.map(|repository| &*repository.url),
    )?;
    let owed = triggers::owed(tx.db, issue.id, run.agent_id)?;
    let terms = proving::terms(tx.db, actor, &issue, (agent, run.purpose), repository, &owed)?;
    let writes = matches!(run.purpose, Purpose::Own | Purpose::Consult) && !terms.demands.is_upkeep;
    let plans = writes && comments::questions::owes_plan(tx.db, issue.id, agent)?;
    run.statement = plans.then(|| Json::new(Statement::Planning));
    let access = if run.purpose == Purpose::Lead { Access::ReadOnly { commit: None } } else { Access::Write };
    let access = if plans {
        Access::ReadOnly { commit: None }
    } else {
        terms.access(agent, run.purpose).unwrap_or(access)
    };
    let is_read_only = access != Access::Write;
    let may_roam = !is_read_only && terms.demands.allowed_paths.is_empty();
    let branch = may_roam.then_some(&*conversation.branch);
    let mut other_repositories = checkouts::others(tx.db, actor, gate, run, project.as_ref(), branch)?;
    terms.show_work(&mut other_repositories);
    let checkout = project.as_ref().zip(repository);
    let checkout =
        checkout.map(|code| checkouts::for_run(tx.db, issue.id, code, &conversation, access)).transpose()?;

    let instructions = Standing {
        agent: &agent.name,
        purpose: run.purpose,
        squad: &run
            .squad_led()
            .map(|squad| lead::briefing(tx.db, actor, squad))
            .transpose()?
            .unwrap_or_default(),
        checkout: checkout.as_ref(),
        is_read_only,
        workspace_context: &workspaces::load(tx.db, actor)?.context,
        instructions: &agent.instructions,
    }
    .text();
    let issue_key = actor.issue_key(issue.number);
    let parent = issue.parent_id.map(|id| issues::load(tx.db, actor, id)).transpose()?;
    let parent = parent.map(|parent| (actor.issue_key(parent.number), parent.title));
    let files = attachments::of_issue(tx.db, issue.id)?;
    let brief = Brief {
        key: &issue_key,
        title: &issue.title,
        description: &with_files(issue.description.clone().unwrap_or_default(), &files, None),
        project: project
            .as_ref()
            .and_then(|project| Some((project.title.as_str(), project.description.as_deref()?))),
        parent: parent.as_ref().map(|(key, title)| (key.as_str(), title.as_str())),
        remarks: &remarks(tx.db, actor, &issue, run, &files)?,
        events: &owed
            .iter()
            .filter_map(|trigger| trigger.cause.text())
            .chain(plans.then_some(PLAN_FIRST))
            .collect::<Vec<_>>(),
    };
    let resume = match conversation.session_id {
        None => None,
        Some(session_id) => {
            let news = News {
                told_seq: conversation.told_seq,
                issue_edited: edited_since(tx.db, &issue, conversation.told_seq)?,
                interrupted: was_interrupted(tx.db, &issue, run)?,
            };
            Some(Resume { session_id, prompt: brief.since(&news) })
        }
    };

    triggers::give_to(tx, issue.id, run)?;
    let briefing = Briefing {
        title: issue.title.clone(),
        model: issue.model.clone(),
        instructions,
        prompt: brief.in_full(),
        resume,
        checkout,
        is_read_only,
        other_repositories,
        subject: Subject::Issue { id: issue.id, key: issue_key },
    };
    Ok((briefing, terms))
}

fn remarks(
    db: &mut Db,
    actor: &Actor,
    issue: &IssueRow,
    run: &RunRow,
    files: &[Attachment],
) -> Result<Vec<Remark>> {
    let mut comments = comments::newest(db, issue)?;
    comments.reverse();
    as_remarks(db, actor, issue, run, files, comments)
}

pub(super) fn as_remarks(
    db: &mut Db,
    actor: &Actor,
    issue: &IssueRow,
    run: &RunRow,
    files: &[Attachment],
    comments: Vec<comments::CommentRow>,
) -> Result<Vec<Remark>> {
    if comments.is_empty() {
        return Ok(Vec::new());
    }
    let people =
        workspaces::members(db, actor)?.into_iter().map(|member| (member.user_id.into(), member.name));
    let agents =
        agents::names(db, actor)?.into_iter().map(|(id, name)| (id.into(), format!("{name} (agent)")));
    let names: HashMap<AnyId, String> = people.chain(agents).collect();
    let owed = triggers::owed(db, issue.id, run.agent_id)?;
    let is_owed = |id| owed.iter().any(|trigger| trigger.cause.comment() == Some(id));
    let was_heard = |it: &Receipt| it.agent_id == run.agent_id && it.status == ReceiptStatus::Delivered;
    let remark = |comment: comments::CommentRow| Remark {
        seq: comment.seq,
        author: names.get(&comment.author_id).map_or("A former member", String::as_str).to_owned(),
        own: comment.author_id == run.agent_id.into(),
        owed: is_owed(comment.id),
        heard: comment.receipts.iter().any(was_heard) && !is_owed(comment.id),
        personal: owed
            .iter()
            .any(|trigger| trigger.cause.is_personal() && trigger.cause.comment() == Some(comment.id)),
        content: with_files(comment.content, files, Some(comment.id)),
    };
    Ok(comments.into_iter().map(remark).collect())
}

/// Adds a link to each file of the comment, or else of the issue itself, that the text does not have.
fn with_files(mut text: String, files: &[Attachment], comment: Option<CommentId>) -> String {
    for file in files.iter().filter(|file| file.comment_id == comment) {
        if !text.contains(&file.id.to_string()) {
            text.extend(["\n", &file.markdown()]);
        }
    }
    text
}

fn edited_since(db: &mut Db, issue: &IssueRow, seq: i64) -> Result<bool> {
    let edits = events::table
        .filter(events::issue_id.eq(issue.id).and(events::seq.gt(seq)))
        .filter(events::subject_id.eq(issue.id))
        .filter(events::action.eq_any([Action::TitleChanged, Action::DescriptionUpdated]));
    Ok(edits.count().get_result::<i64>(db)? > 0)
}

/// Whether the conversation's last turn ended any other way than by completing.
fn was_interrupted(db: &mut Db, issue: &IssueRow, run: &RunRow) -> Result<bool> {
    let last: Option<RunStatus> = runs::table
        .filter(
            runs::issue_id
                .eq(issue.id)
                .and(runs::agent_id.eq(run.agent_id))
                .and(runs::started_at.is_not_null()),
        )
        .order(runs::seq.desc())
        .select(runs::status)
        .first(db)
        .optional()?;
    Ok(last.is_some_and(|status| status != RunStatus::Completed))
}
