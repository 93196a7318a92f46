//! Who follows an issue. Its creator does without a row, so that creating an issue costs no write here.

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AnyId, IssueId, SubjectType, Subscriber, SubscriberChoice, SubscriberReason,
    Subscription, Timestamp, UserId, WorkspaceId,
};

use crate::events::Change;
use crate::issues::{self, IssueRow};
use crate::store::schema::subscribers;
use crate::{Actor, Db, Error, Result, Tx, input, workspaces};

#[derive(Clone, Queryable, Insertable)]
#[diesel(table_name = subscribers)]
pub(crate) struct SubscriberRow {
    pub issue_id: IssueId,
    pub user_id: AnyId,
    pub user_type: ActorType,
    pub workspace_id: WorkspaceId,
    pub reason: SubscriberReason,
    pub subscribed: bool,
    pub created_at: Timestamp,
}

/// Everyone who follows an issue, or has chosen not to.
pub(crate) struct Audience {
    issue: IssueId,
    rows: Vec<SubscriberRow>,
}

impl Audience {
    pub fn of(db: &mut Db, actor: &Actor, issue: &IssueRow) -> Result<Self> {
        let mut rows: Vec<SubscriberRow> =
            subscribers::table.filter(subscribers::issue_id.eq(issue.id)).load(db)?;
        // The two databases give them in different orders.
        rows.sort_by_key(|row| row.user_id.0);
        let (user_type, user_id, created_at) = (issue.creator_type, issue.creator_id, issue.created_at);
        if user_type == ActorType::Member && rows.iter().all(|row| row.user_id != user_id) {
            rows.push(SubscriberRow {
                issue_id: issue.id,
                user_id,
                user_type,
                workspace_id: actor.workspace(),
                reason: SubscriberReason::Creator,
                subscribed: true,
                created_at,
            });
        }
        Ok(Self { issue: issue.id, rows })
    }

    /// Subscribes a member who has a part in the issue, unless they have unsubscribed.
    pub fn include(
        &mut self,
        tx: &mut Tx,
        actor: &Actor,
        user: UserId,
        reason: SubscriberReason,
    ) -> Result<()> {
        if self.rows.iter().all(|row| row.user_id != user.into()) {
            self.store(tx, actor, (ActorType::Member, user.into()), reason, true)?;
        }
        Ok(())
    }

    pub fn members(&self) -> impl Iterator<Item = UserId> {
        let following = self.rows.iter().filter(|row| row.subscribed && row.user_type == ActorType::Member);
        following.map(|row| UserId(row.user_id.0))
    }

    fn store(
        &mut self,
        tx: &mut Tx,
        actor: &Actor,
        (user_type, user_id): (ActorType, AnyId),
        reason: SubscriberReason,
        subscribed: bool,
    ) -> Result<()> {
        let (issue_id, workspace_id) = (self.issue, actor.workspace());
        let row = SubscriberRow {
            issue_id,
            user_id,
            user_type,
            workspace_id,
            reason,
            subscribed,
            created_at: tx.now,
        };
        diesel::insert_into(subscribers::table).values(&row).execute(tx.db)?;
        self.rows.push(row);
        Ok(())
    }
}

/// Oldest first.
pub fn list(db: &mut Db, actor: &Actor, issue: &str) -> Result<Vec<Subscriber>> {
    let issue = issues::resolve(db, actor, issue)?;
    let mut found = Vec::new();
    for row in Audience::of(db, actor, &issue)?.rows.into_iter().filter(|row| row.subscribed) {
        let SubscriberRow { issue_id, user_type, user_id, reason, created_at, .. } = row;
        // A creator who has left had no row to lose.
        if reason != SubscriberReason::Creator || workspaces::is_member(db, actor, UserId(user_id.0))? {
            found.push(Subscriber { issue_id, user_type, user_id, reason, created_at });
        }
    }
    found.sort_by_key(|subscriber| subscriber.created_at);
    Ok(found)
}

pub fn subscribe(tx: &mut Tx, actor: &Actor, issue: &str, who: SubscriberChoice) -> Result<Subscription> {
    choose(tx, actor, issue, who, true)
}

/// It holds through later comments, mentions and assignments.
pub fn unsubscribe(tx: &mut Tx, actor: &Actor, issue: &str, who: SubscriberChoice) -> Result<Subscription> {
    choose(tx, actor, issue, who, false)
}

fn choose(
    tx: &mut Tx,
    actor: &Actor,
    issue: &str,
    who: SubscriberChoice,
    subscribed: bool,
) -> Result<Subscription> {
    let issue = issues::resolve(tx.db, actor, issue)?;
    let who =
        input::pair("user", Some(who.user_type), Some(who.user_id))?.flatten().unwrap_or(actor.signature());
    workspaces::require_teammate(tx.db, actor, "user", who)?;
    let mut audience = Audience::of(tx.db, actor, &issue)?;
    let standing = audience.rows.iter().find(|row| row.user_id == who.1).map(|row| row.subscribed);
    if standing == Some(subscribed) {
        return Ok(Subscription { subscribed });
    }
    if actor.run().is_some() && who != actor.signature() && (standing.is_some() || !subscribed) {
        return Err(Error::forbidden("a run may not unsubscribe anyone else, nor undo their unsubscribing"));
    }
    diesel::delete(subscribers::table.find((issue.id, who.1))).execute(tx.db)?;
    audience.store(tx, actor, who, SubscriberReason::Manual, subscribed)?;
    let action = if subscribed { Action::Created } else { Action::Deleted };
    Change::new(SubjectType::Subscriber, who.1, action).on(issue.id).record(tx, actor)?;
    Ok(Subscription { subscribed })
}

pub(crate) fn forget_issue(tx: &mut Tx, issue: IssueId) -> Result<()> {
    diesel::delete(subscribers::table.filter(subscribers::issue_id.eq(issue))).execute(tx.db)?;
    Ok(())
}

pub(crate) fn forget_member(tx: &mut Tx, actor: &Actor, user: UserId) -> Result<()> {
    let theirs = subscribers::workspace_id.eq(actor.workspace()).and(subscribers::user_id.eq(user));
    diesel::delete(subscribers::table.filter(theirs)).execute(tx.db)?;
    Ok(())
}
