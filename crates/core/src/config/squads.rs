use muster_api::{
    ActorType, AgentId, ConfigItem, ConfigKind, SeatSpec, Squad, SquadId, SquadMember, SquadMembership,
    SquadQuery, SquadSettings, SquadSpec, plain_prose,
};

use super::names::{addresses, fold};
use super::{Item, Job, Stored, given, within};
use crate::mentions::Name;
use crate::squads::members::MEMBER;
use crate::squads::{self, members};
use crate::{Db, Error, Result, Tx, agents, workspaces};

impl Item for SquadSpec {
    const KIND: ConfigKind = ConfigKind::Squad;
    type Id = SquadId;

    fn name(&self) -> String {
        self.name.clone()
    }

    fn into_item(self) -> ConfigItem {
        ConfigItem::Squad(self)
    }

    fn stored(db: &mut Db, job: &Job, only: Option<&SquadId>) -> Result<Vec<Stored<Self>>> {
        let mut all = squads::list(db, job.actor, &SquadQuery::default())?;
        all.retain(|squad| only.is_none_or(|id| *id == squad.id));
        all.sort_by_cached_key(|squad| fold(&squad.name));
        let (agents, people) = (agents::mentionable(db, job.actor)?, workspaces::members(db, job.actor)?);
        let name = |id| agents.iter().find(|agent| agent.id == id);
        let stored = |squad: Squad| {
            let seat = |seat: SquadMember| SeatSpec {
                agent: name(seat.member_id).map(|agent| agent.text.clone()),
                person: addresses(&people, [seat.member_id]).pop(),
                role: Some(seat.role).filter(|role| role != MEMBER),
            };
            let leader =
                name(squad.leader_id.into()).ok_or_else(|| Error::internal("a squad has no leader"))?;
            let spec = Self {
                members: seats(db, job, &squad, &agents)?.into_iter().map(seat).collect(),
                name: squad.name,
                description: given(squad.description),
                leader: leader.text.clone(),
                instructions: plain_prose(&squad.instructions),
            };
            Ok(Stored { id: squad.id, spec, is_dangling: leader.is_retired })
        };
        all.into_iter().map(stored).collect()
    }

    fn put(&self, tx: &mut Tx, job: &mut Job, old: Option<&Stored<Self>>) -> Result<SquadId> {
        let agents = agents::mentionable(tx.db, job.actor)?;
        let keeps_leader = !job.prunes && old.is_some_and(|old| fold(&old.spec.leader) == fold(&self.leader));
        let leader = (!keeps_leader).then(|| job.teammate(ConfigKind::Agent, &self.leader, &agents));
        let keeps_instructions = old.is_some_and(|old| old.spec.instructions == self.instructions);
        let settings = SquadSettings {
            name: Some(self.name.clone()),
            leader_id: leader.transpose().map_err(within("leader"))?.map(|id| AgentId(id.0)),
            description: Some(self.description.clone().unwrap_or_default()),
            instructions: (!keeps_instructions).then(|| self.instructions.clone().unwrap_or_default()),
            avatar_url: None,
        };
        let squad = match old {
            Some(old) => squads::update(tx, job.actor, old.id, settings)?,
            None => squads::create(tx, job.actor, settings)?,
        };

        let mut wanted = Vec::new();
        for (index, seat) in self.members.iter().enumerate() {
            let field = format!("members[{index}]");
            let found = membership(tx, job, &field, seat, &agents)?;
            wanted.extend(found.filter(|it| it.member_id != squad.leader_id.into()).map(|it| (field, it)));
        }
        let had = seats(tx.db, job, &squad, &agents)?;
        for seat in had.iter().filter(|seat| wanted.iter().all(|(_, it)| it.member_id != seat.member_id)) {
            let who =
                SquadMembership { member_type: seat.member_type, member_id: seat.member_id, role: None };
            members::remove(tx, job.actor, squad.id, &who)?;
        }
        for (field, who) in wanted {
            match had.iter().find(|seat| seat.member_id == who.member_id) {
                Some(seat) if seat.role == who.role.as_deref().unwrap_or(MEMBER) => continue,
                Some(_) => members::set_role(tx, job.actor, squad.id, who),
                None => members::add(tx, job.actor, squad.id, who),
            }
            .map_err(within(field))?;
        }
        Ok(squad.id)
    }

    fn remove(tx: &mut Tx, job: &Job, id: SquadId) -> Result<()> {
        squads::archive(tx, job.actor, id)
    }
}

/// Without the leader's, and those of archived agents, which a configuration does not have.
fn seats(db: &mut Db, job: &Job, squad: &Squad, agents: &[Name]) -> Result<Vec<SquadMember>> {
    let mut seats = members::list(db, job.actor, squad.id)?;
    let is_archived = |seat: &SquadMember| agents.iter().any(|it| it.is_retired && it.id == seat.member_id);
    seats.retain(|seat| seat.member_id != squad.leader_id.into() && !is_archived(seat));
    Ok(seats)
}

/// `None` for a person who is not a member.
fn membership(
    tx: &mut Tx,
    job: &mut Job,
    field: &str,
    seat: &SeatSpec,
    agents: &[Name],
) -> Result<Option<SquadMembership>> {
    let who = match (&seat.agent, &seat.person) {
        (Some(name), None) => {
            Some((ActorType::Agent, job.teammate(ConfigKind::Agent, name, agents).map_err(within(field))?))
        }
        (None, Some(address)) => job
            .people(tx.db, field, std::slice::from_ref(address))?
            .pop()
            .map(|id| (ActorType::Member, id.into())),
        _ => return Err(Error::invalid(format_args!("{field} needs either an agent or a person"))),
    };
    Ok(who.map(|(member_type, member_id)| SquadMembership {
        member_type,
        member_id,
        role: seat.role.clone(),
    }))
}
