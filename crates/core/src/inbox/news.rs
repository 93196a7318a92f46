//! Who is told of what. Each function here runs in the transaction that caused the news.

use std::collections::{BTreeMap, BTreeSet};

use diesel::prelude::*;
use muster_api::{
    ActorType, CommentId, CommentType, InboxKind, NoticeKind, Role, RunId, StatusCategory, SubscriberReason,
    UserId,
};

use super::{EntryRow, entries_of, preferences};
use crate::comments::CommentRow;
use crate::issues::IssueRow;
use crate::mentions::Mentions;
use crate::store::schema::{inbox_entries, members};
use crate::subscribers::Audience;
use crate::{Actor, Result, Tx, attachments, workspaces};

/// One act on an issue, and what it means to each person who hears of it.
struct News<'a> {
    actor: &'a Actor,
    issue: &'a IssueRow,
    audience: Audience,
    comment: Option<CommentId>,
    run: Option<RunId>,
    kinds: BTreeMap<UserId, Vec<InboxKind>>,
}

/// After an issue was saved. `before` is `None` for a new one.
pub(crate) fn issue_changed(
    tx: &mut Tx,
    actor: &Actor,
    before: Option<&IssueRow>,
    issue: &IssueRow,
) -> Result<()> {
    let earlier_text = before.and_then(|before| before.description.as_deref()).unwrap_or_default();
    let text = issue.description.as_deref().filter(|text| *text != earlier_text).unwrap_or_default();
    attachments::adopt(tx, actor, text, Some(issue.id), None)?;
    let mentioned = newly_mentioned(tx, actor, earlier_text, text)?;
    let assignee = issue.assignee_id.filter(|id| {
        issue.assignee_type == Some(ActorType::Member)
            && before.and_then(|before| before.assignee_id) != Some(*id)
    });
    let delegator = actor.run().filter(|_| before.is_none()).map(|run| run.on_behalf_of);
    let need = need_of(issue);
    let need_changed = before.is_some_and(|before| need_of(before) != need);
    // That a run has started is no news to those who asked for it.
    let moved = before.is_some_and(|before| before.status != issue.status) && actor.person().is_some();
    if !(moved || need_changed) && assignee.is_none() && delegator.is_none() && mentioned.is_empty() {
        return Ok(());
    }

    let mut news = News::on(tx, actor, issue)?;
    if let Some(person) = delegator {
        news.audience.include(tx, actor, person, SubscriberReason::Delegated)?;
    }
    if let Some(assignee) = assignee.map(|id| UserId(id.0)) {
        news.audience.include(tx, actor, assignee, SubscriberReason::Assignee)?;
        news.tell([assignee], InboxKind::Assigned);
    }
    news.mention(tx, mentioned)?;
    if need_changed {
        news.run = issue.notice.as_ref().and_then(|notice| notice.task_id);
        for entry in entries_of(tx.db, issue.id)? {
            EntryRow { need, ..entry }.save(tx, actor)?;
        }
        // A question, a blocker and a failure have been told of already, as they happened.
        if let Some(need @ (InboxKind::Review | InboxKind::ChainStopped)) = need {
            news.tell_subscribers(need);
        }
    }
    if moved {
        news.tell_subscribers(InboxKind::StatusChanged);
    }
    news.deliver(tx)
}

pub(crate) fn commented(tx: &mut Tx, actor: &Actor, issue: &IssueRow, comment: &CommentRow) -> Result<()> {
    let mut news = News { comment: Some(comment.id), run: comment.run_id, ..News::on(tx, actor, issue)? };
    if let Ok(author) = actor.require_person() {
        news.audience.include(tx, actor, author, SubscriberReason::Commenter)?;
    }
    let mentioned = newly_mentioned(tx, actor, "", &comment.content)?;
    news.mention(tx, mentioned)?;
    news.tell_subscribers(match comment.kind {
        CommentType::Comment | CommentType::Delegation => InboxKind::Comment,
        CommentType::Plan => InboxKind::Plan,
        CommentType::Question => InboxKind::Question,
        CommentType::Blocker => InboxKind::Blocked,
    });
    news.deliver(tx)
}

pub(crate) fn comment_edited(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    before: &str,
    comment: &CommentRow,
) -> Result<()> {
    let mut news = News { comment: Some(comment.id), ..News::on(tx, actor, issue)? };
    let mentioned = newly_mentioned(tx, actor, before, &comment.content)?;
    news.mention(tx, mentioned)?;
    news.deliver(tx)
}

/// Whoever sets an agent to work hears how it went.
pub(crate) fn run_requested(tx: &mut Tx, actor: &Actor, issue: &IssueRow, by: UserId) -> Result<()> {
    Audience::of(tx.db, actor, issue)?.include(tx, actor, by, SubscriberReason::Delegated)
}

pub(crate) fn run_failed(tx: &mut Tx, agent: &Actor, issue: &IssueRow, run: RunId) -> Result<()> {
    tell(tx, agent, issue, InboxKind::RunFailed, Some(run))
}

/// Tells the issue's subscribers.
pub(crate) fn tell(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    kind: InboxKind,
    run: Option<RunId>,
) -> Result<()> {
    let mut news = News { run, ..News::on(tx, actor, issue)? };
    news.tell_subscribers(kind);
    news.deliver(tx)
}

/// Tells one member, whether or not they follow the issue.
pub(crate) fn tell_one(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    person: UserId,
    kind: InboxKind,
) -> Result<()> {
    let mut news = News::on(tx, actor, issue)?;
    news.tell([person], kind);
    news.deliver(tx)
}

/// If no member follows the issue any more, the workspace's owners are told.
pub(crate) fn stranded(tx: &mut Tx, agent: &Actor, issue: &IssueRow) -> Result<()> {
    let mut news = News::on(tx, agent, issue)?;
    let members = workspaces::members(tx.db, agent)?;
    if news.audience.members().any(|follower| members.iter().any(|member| member.user_id == follower)) {
        news.tell_subscribers(InboxKind::Blocked);
    } else {
        let owners = members.iter().filter(|member| member.role == Role::Owner);
        news.tell(owners.map(|owner| owner.user_id), InboxKind::Blocked);
    }
    news.deliver(tx)
}

/// What an agent's issue waits for from a person.
fn need_of(issue: &IssueRow) -> Option<InboxKind> {
    match issue.notice.as_ref().map(|notice| notice.kind) {
        Some(NoticeKind::Question) => Some(InboxKind::Question),
        Some(NoticeKind::Plan) => Some(InboxKind::Plan),
        Some(NoticeKind::ChainStopped) => Some(InboxKind::ChainStopped),
        _ if !issue.is_with_agents() => None,
        Some(NoticeKind::Blocked) => Some(InboxKind::Blocked),
        Some(NoticeKind::Failed) => Some(InboxKind::RunFailed),
        _ => (issue.category == StatusCategory::InReview).then_some(InboxKind::Review),
    }
}

/// Members whom `text` mentions and `before` did not.
#[derive(Default)]
struct Mentioned {
    by_name: BTreeSet<UserId>,
    as_all: Vec<UserId>,
}

impl Mentioned {
    fn is_empty(&self) -> bool {
        self.by_name.is_empty() && self.as_all.is_empty()
    }
}

fn newly_mentioned(tx: &mut Tx, actor: &Actor, before: &str, text: &str) -> Result<Mentioned> {
    let now = Mentions::read(tx.db, actor, text)?;
    if !now.all && now.members().next().is_none() {
        return Ok(Mentioned::default());
    }
    let before = Mentions::read(tx.db, actor, before)?;
    let everyone: Vec<UserId> = members::table
        .filter(members::workspace_id.eq(actor.workspace()))
        .select(members::user_id)
        .load(tx.db)?;
    let is_new =
        |member: &UserId| now.members().any(|it| it == *member) && before.members().all(|it| it != *member);
    Ok(Mentioned {
        by_name: everyone.iter().copied().filter(is_new).collect(),
        as_all: if now.all && !before.all { everyone } else { Vec::new() },
    })
}

/// An unread entry goes on showing the weightiest thing that has happened.
fn weight(kind: InboxKind) -> u8 {
    match kind {
        InboxKind::StatusChanged => 0,
        InboxKind::Comment => 1,
        _ => PERSONAL,
    }
}

/// News of this weight asks something of the reader, and so ends a snooze.
const PERSONAL: u8 = 2;

impl<'a> News<'a> {
    fn on(tx: &mut Tx, actor: &'a Actor, issue: &'a IssueRow) -> Result<Self> {
        let audience = Audience::of(tx.db, actor, issue)?;
        Ok(Self { actor, issue, audience, comment: None, run: None, kinds: BTreeMap::new() })
    }

    fn tell(&mut self, people: impl IntoIterator<Item = UserId>, kind: InboxKind) {
        let author = self.actor.author().1;
        for person in people.into_iter().filter(|person| author != Some((*person).into())) {
            self.kinds.entry(person).or_default().push(kind);
        }
    }

    fn tell_subscribers(&mut self, kind: InboxKind) {
        self.tell(self.audience.members().collect::<Vec<_>>(), kind);
    }

    /// `@all` subscribes no one.
    fn mention(&mut self, tx: &mut Tx, mentioned: Mentioned) -> Result<()> {
        for &member in &mentioned.by_name {
            self.audience.include(tx, self.actor, member, SubscriberReason::Mentioned)?;
        }
        self.tell(mentioned.by_name.into_iter().chain(mentioned.as_all), InboxKind::Mentioned);
        Ok(())
    }

    fn deliver(self, tx: &mut Tx) -> Result<()> {
        for (&person, kinds) in &self.kinds {
            // An issue's creator may have left.
            if !workspaces::is_member(tx.db, self.actor, person)? {
                continue;
            }
            let wishes = preferences::of(tx.db, self.actor, person)?;
            let wanted = kinds.iter().copied().filter(|kind| !wishes.muted.contains(kind));
            let mailed = wanted.clone().any(|kind| wishes.emailed.contains(&kind));
            if let Some(kind) = wanted.rev().max_by_key(|kind| weight(*kind)) {
                self.enter(tx, person, kind, mailed)?;
            }
        }
        Ok(())
    }

    fn enter(&self, tx: &mut Tx, person: UserId, kind: InboxKind, mailed: bool) -> Result<()> {
        let mut entry = EntryRow {
            issue_id: Some(self.issue.id),
            need: need_of(self.issue),
            comment_id: self.comment,
            run_id: self.run,
            ..EntryRow::unread(tx, self.actor, person, kind, mailed)
        };
        let theirs = inbox_entries::issue_id.eq(self.issue.id).and(inbox_entries::user_id.eq(person));
        let Some(old) = inbox_entries::table.filter(theirs).get_result::<EntryRow>(tx.db).optional()? else {
            diesel::insert_into(inbox_entries::table).values(&entry).execute(tx.db)?;
            return entry.announce(tx, self.actor, muster_api::Action::Created);
        };
        (entry.id, entry.created_at, entry.mail_at) = (old.id, old.created_at, old.mail_at.or(entry.mail_at));
        entry.snoozed_until = old.snoozed_until.filter(|_| weight(kind) < PERSONAL);
        // What someone else has answered, reviewed or retried no longer outweighs anything.
        let still_holds = matches!(old.kind, InboxKind::Assigned | InboxKind::Mentioned | InboxKind::Comment)
            || entry.need == Some(old.kind)
            || (old.run_id.is_some() && old.run_id == self.run);
        if old.unread && still_holds && weight(old.kind) > weight(kind) {
            (entry.kind, entry.actor_type, entry.actor_id) = (old.kind, old.actor_type, old.actor_id);
            (entry.comment_id, entry.run_id) = (old.comment_id, old.run_id);
        } else if kind == InboxKind::Review && old.unread && old.actor_id == entry.actor_id {
            // The result to review is the summary that the agent has just posted.
            entry.comment_id = old.comment_id;
        }
        entry.store(tx)?;
        entry.announce(tx, self.actor, muster_api::Action::Created)
    }
}
