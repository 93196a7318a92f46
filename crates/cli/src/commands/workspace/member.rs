use anyhow::Result;
use clap::Subcommand;
use muster_api::{AnyId, CreateInvitation, Member, Role, WorkspaceId};
use muster_client::Client;

use super::Target;
use crate::flags::one_of;
use crate::output::{self, Table, TableByDefault, human};
use crate::profile::Profile;
use crate::resolve::{Named, pick_exactly};
use crate::settings::Settings;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the members
    List {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Invite someone, and print a link to pass on to them
    Invite {
        /// Their email address
        email: String,
        #[command(flatten)]
        target: Target,
        /// What they will be
        #[arg(long, value_parser = one_of::<Role>(Role::NAMES), default_value = "member")]
        role: Role,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Change a member's role
    SetRole {
        /// Their email address, whole name or user id
        member: String,
        /// What they will be
        #[arg(value_parser = one_of::<Role>(Role::NAMES))]
        role: Role,
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Remove a member, which ends their machines and runs and archives their agents
    Remove {
        /// Their email address, whole name or user id
        member: String,
        #[command(flatten)]
        target: Target,
    },
}

pub async fn run(command: Command, client: &Client, settings: &Settings) -> Result<()> {
    match command {
        Command::List { target, output } => {
            let members = client.members(target.id(client, settings).await?).await?;
            output.show(&members, table(&members)).await
        }
        Command::Invite { email, target, role, output } => {
            let new = CreateInvitation { email, role: Some(role) };
            let issued = client.invite(target.id(client, settings).await?, &new).await?;
            let for_people = async {
                let how = if issued.emailed { "They get an email. You can also pass on" } else { "Pass on" };
                let email = &issued.invitation.invitee_email;
                output::note(format!("Invited {email} as {role}. {how} this link, which works for 7 days:"));
                output::print(issued.url.expose())
            };
            output.show(&issued, for_people).await
        }
        Command::SetRole { member, role, target, output } => {
            let member = find(&member, target.id(client, settings).await?, client).await?;
            let member = [client.set_role(member.workspace_id, member.id, role).await?];
            output.show(&member[0], table(&member)).await
        }
        Command::Remove { member, target } => {
            let member = find(&member, target.id(client, settings).await?, client).await?;
            client.remove_member(member.workspace_id, member.id).await?;
            output::note(format!("Removed {} <{}>.", member.name, member.email));
            Ok(())
        }
    }
}

pub async fn leave(reference: &str, client: &Client, settings: &Settings) -> Result<()> {
    let workspace = pick_exactly(reference, client.workspaces().await?)?;
    client.leave_workspace(workspace.id).await?;
    let profile = settings.profile()?;
    if profile.workspace_id == Some(workspace.id) {
        settings.save_profile(&Profile { workspace_id: None, ..profile })?;
    }
    output::note(format!("You have left {}.", workspace.name));
    Ok(())
}

impl Named for Member {
    const KIND: &str = "member";
    const LIST: &str = "`muster workspace member list`";
    const SHORTEST_ID: usize = 8;

    fn id(&self) -> AnyId {
        self.user_id.into()
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn handle(&self) -> Option<&str> {
        Some(&self.email)
    }
}

async fn find(reference: &str, workspace: WorkspaceId, client: &Client) -> Result<Member> {
    pick_exactly(reference, client.members(workspace).await?)
}

async fn table(members: &[Member]) -> Result<()> {
    let mut table = Table::new(["USER ID", "NAME", "EMAIL", "ROLE", "JOINED"]);
    for Member { user_id, name, email, role, created_at, .. } in members {
        table.row([user_id.short(), name.clone(), email.clone(), role.to_string(), human::when(*created_at)]);
    }
    table.print_or("The workspace has no members.")
}
