//! One firing: starting the work, or recording why it did not start.

use std::collections::HashMap;

use diesel::prelude::*;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use muster_api::daemon::Subject;
use muster_api::{
    AgentId, AutopilotId, AutopilotTriggerId, CreateIssue, ExecutionMode, FireQuery, Firing, FiringId,
    FiringSource, FiringStatus, IssueId, RunId, SubscriberReason, Timestamp, WorkspaceId,
};

use super::outcome::{self, Outcome};
use super::{AutopilotRow, history, load, wording};
use crate::agents::AgentRow;
use crate::issues::IssueRow;
use crate::runs::errand::{self, Errand, Job};
use crate::runs::prompt::{explain_files, paragraph};
use crate::runs::{self, Cause, Origin, Trigger};
use crate::store::schema::{autopilot_triggers, firings};
use crate::subscribers::Audience;
use crate::{Actor, Db, Error, ErrorKind, Result, Tx, issues, projects, workspaces};

const ROLE: &str = "carrying out a Muster autopilot's runbook unattended, with no issue and nobody to ask. \
                    Your last message is the result that its owner reads.";

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = firings, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(super) struct FiringRow {
    pub id: FiringId,
    pub workspace_id: WorkspaceId,
    pub autopilot_id: AutopilotId,
    pub trigger_id: Option<AutopilotTriggerId>,
    occurrence: Option<String>,
    pub source: FiringSource,
    pub status: FiringStatus,
    pub issue_id: Option<IssueId>,
    created_issue: bool,
    pub run_id: Option<RunId>,
    pub agent_id: Option<AgentId>,
    pub seq: i64,
    pub triggered_at: Timestamp,
    pub completed_at: Option<Timestamp>,
    pub reason: Option<String>,
    pub output: Option<String>,
    prompt: Option<String>,
    pub payload: Option<String>,
}

impl FiringRow {
    pub fn save(&self, tx: &mut Tx) -> Result<()> {
        diesel::update(firings::table.find(self.id)).set(self).execute(tx.db)?;
        Ok(())
    }
}

/// Why an autopilot fires.
#[derive(Debug)]
pub(super) struct Occasion {
    pub source: FiringSource,
    pub trigger: Option<AutopilotTriggerId>,
    /// A trigger fires once for each.
    pub occurrence: Option<String>,
    /// For an issue's title; today in UTC if absent.
    pub date: Option<Date>,
    /// The issue that caused it, and what happened to that.
    pub issue: Option<(IssueId, String)>,
    /// The run that caused it, whose chain it joins.
    pub cause: Option<RunId>,
    pub payload: Option<String>,
    /// Why it is only to be recorded.
    pub skip: Option<String>,
}

impl Occasion {
    pub fn new(source: FiringSource, trigger: Option<AutopilotTriggerId>) -> Self {
        Self {
            source,
            trigger,
            occurrence: None,
            date: None,
            issue: None,
            cause: None,
            payload: None,
            skip: None,
        }
    }
}

/// Anyone who may run its agent can fire it. It still acts as whoever last edited it.
pub fn by_hand(tx: &mut Tx, actor: &Actor, id: AutopilotId, query: &FireQuery) -> Result<Firing> {
    actor.require_person()?;
    let autopilot = load(tx.db, actor, id)?;
    autopilot.agent(tx.db, actor)?.require_runnable_by(tx.db, actor)?;
    autopilot.require_active()?;
    let issue = query.issue.as_deref().map(|issue| issues::resolve(tx.db, actor, issue)).transpose()?;
    if autopilot.mode == ExecutionMode::OnIssue && issue.is_none() {
        return Err(Error::invalid("this autopilot acts on an issue").hint("Name one with --issue."));
    }
    let issue = issue.map(|issue| (issue.id, "was chosen by hand".to_owned()));
    let firing =
        fire(tx, actor, &autopilot, Occasion { issue, ..Occasion::new(FiringSource::Manual, None) })?;
    history::view(tx.db, actor, firing)
}

/// Work that cannot start is the firing's failure, and no error.
pub(super) fn fire(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: &AutopilotRow,
    occasion: Occasion,
) -> Result<FiringRow> {
    let mut firing = FiringRow {
        id: FiringId::random(),
        workspace_id: autopilot.workspace_id,
        autopilot_id: autopilot.id,
        trigger_id: occasion.trigger,
        occurrence: occasion.occurrence.clone(),
        source: occasion.source,
        status: FiringStatus::Running,
        issue_id: None,
        created_issue: false,
        run_id: None,
        agent_id: None,
        seq: autopilot.announce(tx, actor)?,
        triggered_at: tx.now,
        completed_at: None,
        reason: None,
        output: None,
        prompt: None,
        payload: occasion.payload.clone(),
    };
    diesel::insert_into(firings::table).values(&firing).execute(tx.db)?;
    history::forget_oldest(tx, autopilot.id)?;
    let ending = match occasion.skip.clone() {
        Some(reason) => Outcome::Skipped(reason),
        None => {
            if let Some(trigger) = occasion.trigger {
                let fired = autopilot_triggers::last_fired_at.eq(tx.now);
                diesel::update(autopilot_triggers::table.find(trigger)).set(fired).execute(tx.db)?;
            }
            match tx.savepoint(|tx| start(tx, actor, autopilot, firing.clone(), &occasion)) {
                Ok(started) => return started.save(tx).map(|()| started),
                Err(error) if error.kind == ErrorKind::Internal => return Err(error),
                Err(error) => Outcome::Failed(format!("It could not start: {error}.")),
            }
        }
    };
    outcome::record(tx, actor, &mut firing, ending, tx.now)?;
    Ok(firing)
}

/// The firing for this occurrence, if there has been one.
pub(super) fn of_occurrence(
    db: &mut Db,
    trigger: AutopilotTriggerId,
    occurrence: &str,
) -> Result<Option<FiringId>> {
    let same = firings::trigger_id.eq(trigger).and(firings::occurrence.eq(occurrence));
    Ok(firings::table.filter(same).select(firings::id).first(db).optional()?)
}

/// The autopilot of each run that has no issue, while its firing lasts.
pub(crate) fn of_jobs(db: &mut Db, actor: &Actor) -> Result<HashMap<RunId, AutopilotId>> {
    let jobs = firings::table
        .filter(firings::workspace_id.eq(actor.workspace()).and(firings::completed_at.is_null()))
        .filter(firings::issue_id.is_null().and(firings::run_id.is_not_null()))
        .select((firings::run_id.assume_not_null(), firings::autopilot_id));
    Ok(jobs.load::<(RunId, AutopilotId)>(db)?.into_iter().collect())
}

/// For a run that is being claimed.
pub(crate) fn errand(db: &mut Db, actor: &Actor, id: FiringId) -> Result<Errand> {
    let firing: FiringRow = firings::table.find(id).first(db)?;
    Ok(Errand {
        subject: Subject::Autopilot { id: firing.autopilot_id, firing: id },
        title: load(db, actor, firing.autopilot_id)?.title,
        role: ROLE.to_owned(),
        prompt: explain_files(firing.prompt.unwrap_or_default()),
        resume: None,
        branch: Some(format!("agent/autopilot/{}", id.short())),
    })
}

fn start(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: &AutopilotRow,
    mut firing: FiringRow,
    occasion: &Occasion,
) -> Result<FiringRow> {
    let agent = autopilot.agent(tx.db, actor)?;
    let origin = Origin { person: autopilot.acts_as, run: occasion.cause };
    if let Some((why, _)) = agent.retirement(tx.db, actor)? {
        return Err(Error::invalid(why));
    }
    if !runs::may_wake(tx.db, actor, &agent, origin)? {
        return Err(Error::forbidden(format_args!(
            "whoever last edited it may no longer run {}",
            agent.name
        )));
    }
    let causing = occasion.issue.as_ref().map(|(id, _)| issues::load(tx.db, actor, *id)).transpose()?;
    let mut text = String::new();
    paragraph(&mut text, autopilot.runbook.as_deref().unwrap_or_default());
    if let Some((issue, (_, what))) = causing.as_ref().zip(occasion.issue.as_ref()) {
        let key = actor.issue_key(issue.number);
        paragraph(&mut text, &format!("This is because [{key}](mention://issue/{}) {what}.", issue.id));
    }
    if let Some(body) = &occasion.payload {
        paragraph(&mut text, &wording::payload(autopilot.id, firing.id, body));
    }
    firing.agent_id = autopilot.squad().is_none().then_some(agent.id);

    let (issue, cause) = match autopilot.mode {
        ExecutionMode::RunOnly => {
            firing.prompt = Some(format!("# {}\n\n{text}", autopilot.title));
            firing.run_id = Some(run_only(tx, actor, autopilot, &agent, firing.id, origin)?);
            return Ok(firing);
        }
        ExecutionMode::OnIssue => (
            causing.ok_or_else(|| Error::invalid("it was given no issue to act on"))?,
            Cause::event(&autopilot.title, format!("## Do this now: {}\n{text}", autopilot.title)),
        ),
        ExecutionMode::CreateIssue => {
            (firing.status, firing.created_issue) = (FiringStatus::IssueCreated, true);
            let date = occasion.date.unwrap_or_else(|| TimeZone::UTC.to_datetime(tx.now.into()).date());
            (create_issue(tx, actor, autopilot, date, text)?, Cause::Assigned)
        }
    };
    let mut audience = Audience::of(tx.db, actor, &issue)?;
    for person in autopilot.audience() {
        if workspaces::is_member(tx.db, actor, person)? {
            audience.include(tx, actor, person, SubscriberReason::Autopilot)?;
        }
    }
    let trigger = Trigger::new(cause, origin);
    let trigger = match autopilot.squad() {
        Some(squad) => trigger.leading(squad),
        None => trigger,
    };
    let (run, issue) = runs::fire(tx, actor, issue, &agent, trigger)?;
    (firing.issue_id, firing.run_id) = (Some(issue.id), Some(run));
    Ok(firing)
}

/// It is assigned apart from being made, so that its run can join the chain that caused it.
fn create_issue(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: &AutopilotRow,
    date: Date,
    text: String,
) -> Result<IssueRow> {
    let editor = &actor.in_the_name_of(autopilot.acts_as);
    let new = CreateIssue {
        title: wording::issue_title(
            autopilot.issue_title_template.as_ref().unwrap_or(&autopilot.title),
            date,
        ),
        description: Some(text),
        priority: Some(autopilot.priority),
        project_id: autopilot.project_id,
        allow_duplicate: true,
        ..CreateIssue::default()
    };
    let id = issues::create(tx, editor, new)?.id;
    let issue = issues::load(tx.db, editor, id)?;
    let mut assigned = issue.clone();
    (assigned.assignee_type, assigned.assignee_id) =
        (Some(autopilot.assignee_type), Some(autopilot.assignee_id));
    issues::save(tx, editor, &issue, assigned)
}

fn run_only(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: &AutopilotRow,
    agent: &AgentRow,
    firing: FiringId,
    origin: Origin,
) -> Result<RunId> {
    let project = autopilot.project_id.map(|id| projects::require(tx.db, actor, id)).transpose()?;
    let job = Job { firing, title: &autopilot.title, priority: autopilot.priority, project, origin };
    let run = errand::queue_job(tx, actor, agent, &job)?;
    if errand::is_past_limit(tx.db, actor, run)? {
        outcome::held(tx, actor, autopilot, run)?;
    }
    Ok(run)
}
