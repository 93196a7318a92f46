use anyhow::Result;
use clap::Subcommand;
use muster_api::{ActorType, AnyId, SquadMember, SquadMembership};
use serde_json::json;

use super::Target;
use crate::flags::one_of;
use crate::output::{self, JsonByDefault, Table, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List a squad's members, the leader first
    List {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Add an agent or a person
    Add {
        #[command(flatten)]
        who: Who,
        /// What the leader should give it, such as "backend"
        #[arg(long)]
        role: Option<String>,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Change a member's role
    SetRole {
        #[command(flatten)]
        who: Who,
        /// The new role
        #[arg(long)]
        role: String,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Remove a member other than the leader
    Remove {
        #[command(flatten)]
        who: Who,
        #[command(flatten)]
        output: TableByDefault,
    },
}

#[derive(clap::Args)]
pub struct Who {
    #[command(flatten)]
    target: Target,
    /// The agent or person, by name, email address or id
    #[arg(long, visible_alias = "member-id", value_name = "NAME")]
    member: String,
    /// Which of the two it is; found out if absent
    #[arg(long = "type", visible_alias = "member-type", value_parser = one_of::<ActorType>(&["agent", "member"]))]
    kind: Option<ActorType>,
}

impl Who {
    async fn membership(&self, role: Option<String>, session: &Session<'_>) -> Result<SquadMembership> {
        let (member_type, member_id) = match (self.kind, self.member.parse()) {
            (Some(kind), Ok(id)) => (kind, AnyId(id)),
            (Some(ActorType::Agent), _) => (ActorType::Agent, session.agent_id(&self.member).await?.into()),
            (Some(kind), _) => (kind, session.actors().await?.member(&self.member)?.id),
            (None, _) => session.actor(&self.member).await.map(|actor| (actor.kind, actor.id))?,
        };
        Ok(SquadMembership { member_type, member_id, role })
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let (member, output) = match command {
        Command::List { target, output } => {
            let members = client.squad_members(target.id(session).await?).await?;
            output.show(&members, table(&members, session)).await?;
            members.into_iter().filter_map(|member| member.warning).for_each(output::warn);
            return Ok(());
        }
        Command::Add { who, role, output } => {
            let new = who.membership(role, session).await?;
            (client.add_squad_member(who.target.id(session).await?, &new).await?, output)
        }
        Command::SetRole { who, role, output } => {
            let changed = who.membership(Some(role), session).await?;
            (client.set_squad_role(who.target.id(session).await?, &changed).await?, output)
        }
        Command::Remove { who, output } => {
            let (squad, member) = (who.target.id(session).await?, who.membership(None, session).await?);
            client.remove_squad_member(squad, &member).await?;
            let removed = json!({"squad_id": squad, "member_id": member.member_id, "removed": true});
            return output.show(&removed, async { output::print("Removed.") }).await;
        }
    };
    output.show(&member, table(std::slice::from_ref(&member), session)).await?;
    member.warning.into_iter().for_each(output::warn);
    Ok(())
}

async fn table(members: &[SquadMember], session: &Session<'_>) -> Result<()> {
    let actors = session.actors().await?;
    let mut table = Table::new(["NAME", "TYPE", "ROLE"]);
    for member in members {
        table.row([
            actors.name(None, Some(member.member_id)),
            member.member_type.to_string(),
            member.role.clone(),
        ]);
    }
    table.print_or("")
}
