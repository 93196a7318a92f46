//! Authors who have no account yet. A stand-in holds their work, and hands it over when they join.

use diesel::prelude::*;
use diesel::sql_types::{Binary, Text};
use muster_api::{
    Action, CreateInvitation, FinishedImport, ImportKind, ImportedPerson, InvitationStatus, Member, Role,
    SubjectType, UserId, WorkspaceId,
};

use super::Replay;
use super::repeat::{Brought, Earlier};
use crate::events::Change;
use crate::issues::trash::trash_of;
use crate::issues::values::Field;
use crate::members::invitations;
use crate::sign_in::Site;
use crate::store::schema::{awaited_people as awaited, former_members, imported, issue_values, subscribers};
use crate::{Actor, Db, ErrorKind, Result, Tx, accounts, input, properties, workspaces};

/// Where a stand-in can be: each table, its columns of ids, and its columns of text that holds ids.
const PLACES: [(&str, &[&str], &[&str]); 15] = [
    ("issues", &["creator_id", "assignee_id"], &["description", "properties"]),
    ("comments", &["author_id", "resolved_by_id"], &["content", "reactions"]),
    ("attachments", &["uploader_id"], &[]),
    ("subscribers", &["user_id"], &[]),
    ("events", &["actor_id"], &["details"]),
    ("runs", &["requested_by"], &[]),
    ("ledger", &["user_id"], &[]),
    ("agents", &["owner_id", "archived_by"], &["invocation_targets", "instructions"]),
    ("squads", &["creator_id"], &["members", "instructions"]),
    ("skills", &["created_by"], &[]),
    ("projects", &["lead_id"], &["description"]),
    ("resources", &["created_by"], &[]),
    ("autopilots", &["created_by", "acts_as"], &["subscribers", "runbook"]),
    ("saved_actions", &["created_by"], &["prompt"]),
    ("views", &[], &["query"]),
];

#[derive(Queryable, Insertable)]
#[diesel(table_name = awaited, treat_none_as_default_value = false)]
struct Awaited {
    user_id: UserId,
    workspace_id: WorkspaceId,
    email: String,
    role: Role,
    invited: bool,
}

pub(super) fn bring(
    tx: &mut Tx,
    replay: &mut Replay,
    person: &ImportedPerson,
    earlier: Option<&Earlier>,
) -> Result<Option<Brought>> {
    let (actor, email) = (&replay.importer.clone(), accounts::email(&person.email)?);
    let mut namesakes = workspaces::members(tx.db, actor)?;
    namesakes.retain(|member| member.email == email);
    namesakes.sort_by_key(|member| !member.email_verified);
    // Anyone can give themselves an address, to get the work and the agents.
    let is_vouched_for = |member: &Member| {
        member.email_verified || person.is_address_chosen || actor.author().1 == Some(member.user_id.into())
    };
    let member = namesakes.into_iter().find(is_vouched_for);
    let mut expected = all(tx.db, actor)?.into_iter();
    let Some(holder) = earlier.map(|earlier| UserId(earlier.local_id.0)) else {
        let known = member.map(|member| member.user_id);
        if let Some(user) = known.or_else(|| Some(expected.find(|row| row.email == email)?.user_id)) {
            return Ok(Some(Brought::as_existing(user)));
        }
        let user = stand_in(tx, actor, &replay.line("name", &person.name, input::NAME_CHARS))?;
        expect(tx, actor, user, email, person.role)?;
        return Ok(Some(Brought::new(user)));
    };

    let row = expected.find(|row| row.user_id == holder);
    let has_joined = !accounts::load(tx.db, holder)?.email.is_empty();
    if has_joined || (row.is_some() && !person.is_address_chosen) {
        return Ok(None);
    }
    if let Some(member) = member {
        hand_over(tx, actor, holder, member.user_id)?;
        return Ok(Some(Brought::again(member.user_id, true)));
    }
    match row {
        Some(row) if row.email == email => return Ok(None),
        Some(_) => diesel::delete(awaited::table.find(holder)).execute(tx.db)?,
        // They were known only by their work, and are a member there now.
        None => diesel::update(former_members::table.find((actor.workspace(), holder)))
            .set(former_members::name.eq(replay.line("name", &person.name, input::NAME_CHARS)))
            .execute(tx.db)?,
    };
    expect(tx, actor, holder, email, person.role)?;
    Change::new(SubjectType::Member, holder, Action::Updated).record(tx, actor)?;
    Ok(Some(Brought::again(holder, true)))
}

fn expect(tx: &mut Tx, actor: &Actor, user_id: UserId, email: String, role: Role) -> Result<()> {
    let row = Awaited { user_id, workspace_id: actor.workspace(), email, role, invited: false };
    diesel::insert_into(awaited::table).values(&row).execute(tx.db)?;
    Ok(())
}

/// It is listed among the former members, which is where names on old work are looked up.
pub(super) fn stand_in(tx: &mut Tx, actor: &Actor, name: &str) -> Result<UserId> {
    let user = accounts::create_without_address(tx, name)?;
    let row = (
        former_members::workspace_id.eq(actor.workspace()),
        former_members::user_id.eq(user),
        former_members::name.eq(name),
    );
    diesel::insert_into(former_members::table).values(row).execute(tx.db)?;
    Change::new(SubjectType::Member, user, Action::Updated).record(tx, actor)?;
    Ok(user)
}

/// An invitation that someone has revoked is not made again.
pub(super) fn invite(tx: &mut Tx, actor: &Actor, site: &Site, by_mail: bool) -> Result<FinishedImport> {
    let site = &Site { sends_mail: site.sends_mail && by_mail, ..site.clone() };
    let (mut finished, open) =
        (FinishedImport { invitations: Vec::new(), remarks: Vec::new() }, invitations::list(tx.db, actor)?);
    let members = workspaces::members(tx.db, actor)?;
    for person in all(tx.db, actor)? {
        if let Some(Member { name, email, .. }) = members.iter().find(|member| member.email == person.email) {
            finished.remarks.push(format!(
                "The member {name} has not proven {email}, so its work waits. If it is theirs, import again \
                 with --person {email}={email}"
            ));
            continue;
        }
        let is_due = match open.iter().find(|invitation| invitation.invitee_email == person.email) {
            Some(invitation) => site.sends_mail || invitation.status == InvitationStatus::Expired,
            None => !person.invited,
        };
        if !is_due {
            continue;
        }
        let new = CreateInvitation { email: person.email.clone(), role: Some(person.role) };
        match tx.savepoint(|tx| invitations::create(tx, actor, site, new)) {
            Ok(invitation) => {
                diesel::update(awaited::table.find(person.user_id))
                    .set(awaited::invited.eq(true))
                    .execute(tx.db)?;
                finished.invitations.push(invitation);
            }
            Err(error) if error.kind == ErrorKind::Internal => return Err(error),
            Err(error) => finished.remarks.push(format!("{} was not invited: {error}", person.email)),
        }
    }
    Ok(finished)
}

/// Gives someone who has joined at this address the work that has waited for them.
pub(crate) fn welcome(tx: &mut Tx, actor: &Actor, address: &str, user: UserId) -> Result<()> {
    let theirs = awaited::workspace_id.eq(actor.workspace()).and(awaited::email.eq(address));
    let stand_ins: Vec<UserId> = awaited::table.filter(theirs).select(awaited::user_id).load(tx.db)?;
    stand_ins.into_iter().try_for_each(|stand_in| hand_over(tx, actor, stand_in, user))
}

/// The stand-ins of those who have yet to join, with their addresses.
pub(crate) fn addresses(db: &mut Db, actor: &Actor) -> Result<Vec<(UserId, String)>> {
    Ok(all(db, actor)?.into_iter().map(|row| (row.user_id, row.email)).collect())
}

fn all(db: &mut Db, actor: &Actor) -> Result<Vec<Awaited>> {
    Ok(awaited::table.filter(awaited::workspace_id.eq(actor.workspace())).order(awaited::email).load(db)?)
}

fn hand_over(tx: &mut Tx, actor: &Actor, stand_in: UserId, user: UserId) -> Result<()> {
    let workspace = actor.workspace();
    // A member's own choice to follow an issue or not stands.
    let own =
        subscribers::table.filter(subscribers::workspace_id.eq(workspace).and(subscribers::user_id.eq(user)));
    for issue in own.select(subscribers::issue_id).load::<muster_api::IssueId>(tx.db)? {
        diesel::delete(subscribers::table.find((issue, stand_in))).execute(tx.db)?;
    }
    for (table, ids, texts) in PLACES {
        let here = "workspace_id IN ($3, $4)";
        for column in ids {
            diesel::sql_query(format!("UPDATE {table} SET {column} = $1 WHERE {column} = $2 AND {here}"))
                .bind::<Binary, _>(user)
                .bind::<Binary, _>(stand_in)
                .bind::<Binary, _>(workspace)
                .bind::<Binary, _>(trash_of(workspace))
                .execute(tx.db)?;
        }
        for column in texts {
            diesel::sql_query(format!(
                "UPDATE {table} SET {column} = replace({column}, $1, $2) WHERE {here} AND {column} LIKE $5"
            ))
            .bind::<Text, _>(stand_in.to_string())
            .bind::<Text, _>(user.to_string())
            .bind::<Binary, _>(workspace)
            .bind::<Binary, _>(trash_of(workspace))
            .bind::<Text, _>(format!("%{stand_in}%"))
            .execute(tx.db)?;
        }
    }
    {
        use crate::store::schema::skill_versions::dsl::{created_by, skill_versions};
        diesel::update(skill_versions.filter(created_by.eq(stand_in)))
            .set(created_by.eq(user))
            .execute(tx.db)?;
    }
    hand_over_values(tx, actor, stand_in, user)?;
    let people = imported::workspace_id.eq(workspace).and(imported::kind.eq(ImportKind::Person));
    diesel::update(imported::table.filter(people.and(imported::local_id.eq(stand_in))))
        .set(imported::local_id.eq(user))
        .execute(tx.db)?;
    diesel::delete(awaited::table.find(stand_in)).execute(tx.db)?;
    diesel::delete(former_members::table.find((workspace, stand_in))).execute(tx.db)?;
    Change::new(SubjectType::Member, user, Action::WorkClaimed).record(tx, actor).map(drop)
}

/// In the index that filters by an actor property read.
fn hand_over_values(tx: &mut Tx, actor: &Actor, stand_in: UserId, user: UserId) -> Result<()> {
    for property in properties::all(tx.db, actor)?.iter().filter(|property| property.kind.names_actors()) {
        let field = Field::Property(property.id);
        let [old, new] = [stand_in, user].map(|person| field.key(&format!("member:{person}").into()));
        let values = issue_values::table.filter(
            issue_values::workspace_id.eq(actor.workspace()).and(issue_values::field.eq(field.name())),
        );
        let has_both = values.clone().filter(issue_values::value.eq(&new)).select(issue_values::number);
        for number in has_both.load::<i64>(tx.db)? {
            diesel::delete(issue_values::table.find((actor.workspace(), field.name(), &old, number)))
                .execute(tx.db)?;
        }
        diesel::update(values.filter(issue_values::value.eq(&old)))
            .set(issue_values::value.eq(&new))
            .execute(tx.db)?;
    }
    Ok(())
}
