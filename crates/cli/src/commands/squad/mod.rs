mod lead;
mod member;

use anyhow::Result;
use clap::Subcommand;
use muster_api::{Squad, SquadId, SquadQuery, SquadSettings};
use serde_json::json;

use super::ensure_changes;
use crate::output::{self, Details, IdStyle, JsonByDefault, Table, TableByDefault, human};
use crate::resolve::pick_exactly;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the squads
    List {
        /// Also the archived ones
        #[arg(long)]
        include_archived: bool,
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Show a squad
    Get {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Make a squad
    Create {
        /// Its name
        #[arg(long)]
        name: String,
        /// The agent that hands its work out, by name or id
        #[arg(long, value_name = "AGENT")]
        leader: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change a squad
    Update {
        #[command(flatten)]
        target: Target,
        /// Its new name
        #[arg(long)]
        name: Option<String>,
        /// Its new leader; the former one stays as a member
        #[arg(long, value_name = "AGENT")]
        leader: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Archive a squad, and hand its issues to its leader
    #[command(visible_alias = "archive")]
    Delete {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// A squad's agents and people, and their roles
    #[command(subcommand)]
    Member(member::Command),
    /// In a leader's run: say who does what and why, then end your turn
    Delegate(lead::DelegateArgs),
    /// In a leader's run: send the issue to review, then end your turn
    Finish(lead::FinishArgs),
    /// In a leader's run: put your reasoning on the timeline
    Activity(lead::ActivityArgs),
}

#[derive(clap::Args)]
pub struct Target {
    /// The squad, by name or id
    squad: String,
}

impl Target {
    async fn id(&self, session: &Session<'_>) -> Result<SquadId> {
        session.squad_id(&self.squad).await
    }
}

#[derive(clap::Args)]
pub struct Fields {
    /// What it is for
    #[arg(long)]
    description: Option<String>,
    /// How to route work; only the leader is given them
    #[arg(long, allow_hyphen_values = true)]
    instructions: Option<String>,
    /// The address of an uploaded picture
    #[arg(long, value_name = "URL")]
    avatar_url: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

impl Fields {
    async fn settings(
        &self,
        name: Option<String>,
        leader: Option<String>,
        session: &Session<'_>,
    ) -> Result<SquadSettings> {
        let leader_id = match leader {
            Some(leader) => Some(session.agent_id(&leader).await?),
            None => None,
        };
        Ok(SquadSettings {
            name,
            leader_id,
            description: self.description.clone(),
            instructions: self.instructions.clone(),
            avatar_url: self.avatar_url.clone(),
        })
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { include_archived, ids, output } => {
            let squads = client.squads(&SquadQuery { include_archived: Some(include_archived) }).await?;
            output.show(&squads, table(&squads, ids, session)).await
        }
        Command::Get { target, output } => {
            let squad = client.squad(target.id(session).await?).await?;
            output.show(&squad, details(&squad, session)).await
        }
        Command::Create { name, leader, fields } => {
            let squad =
                client.create_squad(&fields.settings(Some(name), Some(leader), session).await?).await?;
            fields.output.show(&squad, details(&squad, session)).await
        }
        Command::Update { target, name, leader, fields } => {
            let changes = fields.settings(name, leader, session).await?;
            ensure_changes(&changes)?;
            let squad = client.update_squad(target.id(session).await?, &changes).await?;
            fields.output.show(&squad, details(&squad, session)).await
        }
        Command::Delete { target, output } => {
            let Squad { id, name, .. } =
                pick_exactly(&target.squad, client.squads(&SquadQuery::default()).await?)?;
            client.archive_squad(id).await?;
            let sentence =
                async { output::print(format!("Archived {name}. Its issues are now its leader's.")) };
            output.show(&json!({"id": id, "deleted": true}), sentence).await
        }
        Command::Member(command) => member::run(command, session).await,
        Command::Delegate(args) => lead::delegate(args, session).await,
        Command::Finish(args) => lead::finish(args, session).await,
        Command::Activity(args) => lead::activity(args, session).await,
    }
}

async fn table(squads: &[Squad], ids: IdStyle, session: &Session<'_>) -> Result<()> {
    let actors = session.actors().await?;
    let mut table = Table::new(["ID", "NAME", "LEADER", "MEMBERS", "DESCRIPTION"]);
    for squad in squads {
        let archived = if squad.archived_at.is_some() { " (archived)" } else { "" };
        table.row([
            ids.of(squad.id),
            format!("{}{archived}", squad.name),
            actors.name(None, Some(squad.leader_id.into())),
            squad.member_count.to_string(),
            squad.description.clone(),
        ]);
    }
    table.print_or("No squads. Make one with `muster squad create`.")
}

async fn details(squad: &Squad, session: &Session<'_>) -> Result<()> {
    let (actors, members) = (session.actors().await?, session.client.squad_members(squad.id).await?);
    let line = |member: &muster_api::SquadMember| {
        format!("{} ({})", actors.name(None, Some(member.member_id)), member.role)
    };
    Details::default()
        .field("Name", &squad.name)
        .field("ID", squad.id)
        .field("Description", &squad.description)
        .field("Members", members.iter().map(line).collect::<Vec<_>>().join("\n"))
        .field("Instructions", &squad.instructions)
        .optional("Archived", squad.archived_at.map(human::when))
        .print()
}
