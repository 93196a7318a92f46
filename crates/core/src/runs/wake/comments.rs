//! Gathers what the rules need to know of a comment, and carries out what they decide.

use muster_api::{
    Action, ActorType, AgentId, AnyId, CommentId, CreateComment, Purpose, RunId, RunStatus, SquadId,
    StatusCategory, SubjectType, Wake, WakeOutcome, WakeReason,
};

use super::rules::{self, Addressee, Author, Decision, Doing, Place, Said};
use crate::comments::{self, CommentRow};
use crate::events::Change;
use crate::issues::{self, IssueRow};
use crate::mentions::Mentions;
use crate::runs::triggers::{self, Cause, Trigger};
use crate::runs::{Origin, RunRow, active_for, lead, load};
use crate::{Actor, Db, Error, ErrorKind, Result, Tx, agents, input, squads};

/// How many agents and squads one comment can call on.
const MAX_MENTIONS: usize = 50;

/// Whom the comment would wake, and why.
pub fn preview(db: &mut Db, actor: &Actor, issue: &str, comment: &CreateComment) -> Result<Vec<Wake>> {
    let issue = issues::resolve(db, actor, issue)?;
    let content = input::text("content", comment.content.clone(), input::BODY_CHARS)?;
    let hearing = Hearing::of(db, actor, &issue)?;
    let place = hearing.place(db, comment.parent_id)?;
    let (decisions, unknown) = hearing.decide(db, &content, place, &comment.skip_agent_ids)?;
    hearing.explain(db, decisions, unknown)
}

pub(crate) fn after_comment(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    comment: &CommentRow,
    skipped: &[AgentId],
) -> Result<Vec<Wake>> {
    let hearing = Hearing::of(tx.db, actor, issue)?;
    let place = hearing.place(tx.db, comment.parent_id)?;
    hearing.hold(tx, comment, place, skipped)
}

/// A comment that comes with an edit wakes only those whom it mentions.
pub(crate) fn after_note(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    note: &CommentRow,
) -> Result<Vec<Wake>> {
    Hearing::of(tx.db, actor, issue)?.hold(tx, note, NOWHERE, &[])
}

/// For a run's last message.
pub(in crate::runs) fn after_summary(
    tx: &mut Tx,
    agent: &Actor,
    issue: &IssueRow,
    run: &RunRow,
    summary: &CommentRow,
) -> Result<()> {
    let hearing = Hearing { actor: agent, issue, origin: Origin::after(run), run: Some(run.clone()) };
    hearing.hold(tx, summary, NOWHERE, &[]).map(drop)
}

/// An answer goes to whoever asked, whatever it says.
pub(crate) fn after_answer(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    question: &CommentRow,
    answer: &CommentRow,
) -> Result<()> {
    let hearing = Hearing::of(tx.db, actor, issue)?;
    let asker = hearing.author_of(tx.db, AgentId(question.author_id.0), question.run_id)?;
    agents::load(tx.db, actor, asker.agent)?.require_runnable_by(tx.db, actor)?;
    hearing.fire(tx, answer, &asker, true)
}

const NOWHERE: Place = Place::TopLevel { assignee: None, in_backlog: false };

/// One author speaking on one issue.
struct Hearing<'a> {
    actor: &'a Actor,
    issue: &'a IssueRow,
    origin: Origin,
    /// The run that speaks, unless a person does.
    run: Option<RunRow>,
}

impl<'a> Hearing<'a> {
    fn of(db: &mut Db, actor: &'a Actor, issue: &'a IssueRow) -> Result<Self> {
        let run = actor.run().map(|run| load(db, actor, run.id)).transpose()?;
        Ok(Self { actor, issue, origin: Origin::of(actor)?, run })
    }

    fn hold(
        &self,
        tx: &mut Tx,
        comment: &CommentRow,
        place: Place,
        skipped: &[AgentId],
    ) -> Result<Vec<Wake>> {
        let (decisions, unknown) = self.decide(tx.db, &comment.content, place, skipped)?;
        for Decision { to, reason, .. } in decisions.iter().filter(|decision| decision.outcome.runs()) {
            self.fire(tx, comment, to, *reason != WakeReason::Assignee)?;
        }
        if let Some(run) = self.run.as_ref().filter(|_| decisions.iter().any(|it| it.outcome.runs())) {
            lead::take_up(tx, self.actor, run, self.issue.id)?;
        }
        let wakes = self.explain(tx.db, decisions, unknown)?;
        for wake in
            wakes.iter().filter(|it| (it.reason, it.outcome) == (WakeReason::Mentioned, WakeOutcome::Refused))
        {
            let refusal = Change::new(SubjectType::Issue, self.issue.id, Action::WakeRefused);
            refusal.with("name", &wake.name).with("text", &wake.text).record(tx, self.actor)?;
        }
        Ok(wakes)
    }

    fn fire(&self, tx: &mut Tx, comment: &CommentRow, to: &Addressee, personal: bool) -> Result<()> {
        let trigger = Trigger::new(Cause::said(comment.id, &comment.content, personal), self.origin);
        let trigger = match to.squad {
            Some(squad) => trigger.leading(squad),
            None => trigger,
        };
        let issue = issues::load(tx.db, self.actor, self.issue.id)?;
        let agent = agents::load(tx.db, self.actor, to.agent)?;
        triggers::fire(tx, self.actor, issue, &agent, trigger).map(drop)
    }

    /// Also gives the mentions that name no one agent.
    fn decide(
        &self,
        db: &mut Db,
        content: &str,
        place: Place,
        skipped: &[AgentId],
    ) -> Result<(Vec<Decision>, Vec<Wake>)> {
        let mentions = Mentions::read(db, self.actor, content)?;
        let mut mentions_others = mentions.all || mentions.members().next().is_some();
        let ambiguous = |name: &String| {
            refusal(name, format!("@{name} fits more than one teammate, so it mentions no one."))
        };
        let (mut mentioned, mut unknown) =
            (Vec::new(), Vec::from_iter(mentions.ambiguous.iter().map(ambiguous)));
        let mut called = mentions.named.into_iter().filter(|(kind, _)| *kind != ActorType::Member);
        for (kind, id) in called.by_ref().take(MAX_MENTIONS) {
            match self.addressee(db, kind, id) {
                Err(Error { kind: ErrorKind::NotFound, .. }) => {
                    mentions_others = true;
                    unknown.push(refusal(
                        &id.to_string(),
                        format!("This workspace has no {kind} with the id {id}."),
                    ));
                }
                found => mentioned.push(found?),
            }
        }
        if let more @ 1.. = called.count() {
            let text = format!("A comment can call on {MAX_MENTIONS} agents and squads at most.");
            unknown.push(refusal(&format!("{more} more"), text));
        }
        let author = if mentioned.is_empty() { self.lone_author() } else { self.author(db)? };
        let is_note = rules::is_note(content);
        let said = Said { author, is_note, mentioned, mentions_others, place, skipped: skipped.to_vec() };
        Ok((rules::who(&said), unknown))
    }

    fn lone_author(&self) -> Author {
        self.run.as_ref().map_or(Author::Person, |run| Author::Agent {
            id: run.agent_id,
            leader: None,
            woken: Vec::new(),
        })
    }

    fn author(&self, db: &mut Db) -> Result<Author> {
        let Some(run) = self.run.as_ref().filter(|run| run.issue_id == Some(self.issue.id)) else {
            return Ok(self.lone_author());
        };
        let squad = run.reason.squad.filter(|_| run.reason.awaited);
        let leader = squad.map(|squad| squads::load(db, self.actor, squad)).transpose()?;
        let mut fired =
            if run.status.is_active() { Vec::new() } else { triggers::of_issue(db, self.issue.id)? };
        fired.retain(|trigger| trigger.caused_by == Some(run.id));
        Ok(Author::Agent {
            id: run.agent_id,
            leader: leader.map(|squad| squad.leader_id),
            woken: fired.iter().map(|trigger| trigger.agent_id).collect(),
        })
    }

    fn place(&self, db: &mut Db, parent: Option<CommentId>) -> Result<Place> {
        let Some(parent) = parent else {
            let assignee = self.issue.assignee_type.zip(self.issue.assignee_id);
            let assignee = assignee.filter(|(kind, _)| *kind != ActorType::Member && self.run.is_none());
            return Ok(Place::TopLevel {
                assignee: assignee.map(|(kind, id)| self.addressee(db, kind, id)).transpose()?,
                in_backlog: self.issue.category == StatusCategory::Backlog,
            });
        };
        let thread = comments::thread(db, self.issue, parent)?;
        let by_agent = |voice: &&comments::Voice| voice.author_type == ActorType::Agent;
        let replied_to = thread.iter().find(|voice| voice.id == parent);
        // Replying to a thread's first comment is how one replies to the thread.
        let to_another_person = replied_to.is_some_and(|voice| {
            voice.id != thread[0].id && !by_agent(&voice) && voice.author_id != self.origin.person.into()
        });
        let agent = match replied_to.filter(by_agent).or_else(|| thread.iter().rfind(by_agent)) {
            Some(voice) => Some(self.author_of(db, AgentId(voice.author_id.0), voice.run_id)?),
            None => self.called_into(db, &thread)?,
        };
        Ok(Place::Reply { agent, to_another_person })
    }

    /// The agent that this person has woken in the thread, and that has yet to write there.
    fn called_into(&self, db: &mut Db, thread: &[comments::Voice]) -> Result<Option<Addressee>> {
        let call = triggers::of_issue(db, self.issue.id)?.into_iter().rfind(|trigger| {
            trigger.requested_by == self.origin.person
                && thread.iter().any(|voice| trigger.cause.comment() == Some(voice.id))
        });
        let leading =
            |trigger: &triggers::TriggerRow| trigger.squad_id.filter(|_| trigger.purpose == Purpose::Lead);
        call.map(|trigger| self.agent_or_squad(db, trigger.agent_id, leading(&trigger))).transpose()
    }

    /// What a leader wrote is answered as its squad's.
    fn author_of(&self, db: &mut Db, agent: AgentId, run: Option<RunId>) -> Result<Addressee> {
        let led = run.map(|run| lead::squad_led_in(db, self.issue.id, run)).transpose()?;
        self.agent_or_squad(db, agent, led.flatten())
    }

    fn agent_or_squad(&self, db: &mut Db, agent: AgentId, squad: Option<SquadId>) -> Result<Addressee> {
        match squad.map(|squad| squads::load(db, self.actor, squad)).transpose()? {
            Some(squad) if squad.archived_at.is_none() => {
                self.addressee(db, ActorType::Squad, squad.id.into())
            }
            _ => self.addressee(db, ActorType::Agent, agent.into()),
        }
    }

    fn addressee(&self, db: &mut Db, kind: ActorType, id: AnyId) -> Result<Addressee> {
        let squad =
            (kind == ActorType::Squad).then(|| squads::load(db, self.actor, SquadId(id.0))).transpose()?;
        let agent =
            agents::load(db, self.actor, squad.as_ref().map_or(AgentId(id.0), |squad| squad.leader_id))?;
        let askers = self.run.as_ref().and_then(|run| Some(triggers::askers(db, run.issue_id?, run.id)));
        let askers = askers.transpose()?.unwrap_or_default();
        let it = if squad.is_some() { format!("its leader {}", agent.name) } else { "it".to_owned() };
        let obstacle = if squad.as_ref().is_some_and(|squad| squad.archived_at.is_some()) {
            Some("it is archived".to_owned())
        } else if agent.is_archived() {
            Some(format!("{it} is archived"))
        } else if !triggers::may_wake(db, self.actor, &agent, self.origin)? {
            let asker =
                if self.run.is_some() { "the person whom this run acts for" } else { "the comment's author" };
            Some(format!(
                "{it} is not shared with {asker}. Its owner can allow that with `muster agent update --add-member`"
            ))
        } else if !askers.into_iter().all(|person| agent.may_be_run_by(person)) {
            Some(format!("this run also answers someone who may not run {it}"))
        } else {
            None
        };
        let doing = match active_for(db, self.issue.id, agent.id)?.map(|run| run.status) {
            None => Doing::Nothing,
            Some(RunStatus::Queued) => Doing::Queued,
            Some(_) => Doing::Running,
        };
        let (squad, name) = squad.map_or((None, agent.name), |squad| (Some(squad.id), squad.name));
        Ok(Addressee { agent: agent.id, squad, name, obstacle, doing })
    }

    /// Adds what each run has to wait for.
    fn explain(&self, db: &mut Db, decisions: Vec<Decision>, unknown: Vec<Wake>) -> Result<Vec<Wake>> {
        let mut wakes = Vec::new();
        for Decision { to, reason, outcome, mut text } in decisions {
            if matches!(outcome, WakeOutcome::Starts | WakeOutcome::Joins) {
                let works =
                    to.squad.is_some() || super::duty(db, self.actor, self.issue, to.agent)?.is_some();
                let wait = match issues::blockers::open_keys(self.actor, self.issue.dependencies.as_deref()) {
                    Some(keys) if works => Some(format!("Blocked by {keys}")),
                    _ => agents::get(db, self.actor, to.agent)?.wait.map(|wait| wait.text),
                };
                text.extend(wait.map(|wait| format!(" It has to wait: {}.", wait.trim_end_matches('.'))));
            }
            wakes.push(Wake {
                agent_id: Some(to.agent),
                squad_id: to.squad,
                name: to.name,
                reason,
                outcome,
                text,
            });
        }
        wakes.extend(unknown);
        Ok(wakes)
    }
}

fn refusal(name: &str, text: String) -> Wake {
    Wake {
        agent_id: None,
        squad_id: None,
        name: name.to_owned(),
        reason: WakeReason::Mentioned,
        outcome: WakeOutcome::Refused,
        text,
    }
}
