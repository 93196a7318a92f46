use anyhow::Result;
use clap::Subcommand;
use muster_api::{AcceptInvitation, Invitation};
use muster_client::Client;

use super::Target;
use crate::output::{self, IdStyle, Table, TableByDefault, human};
use crate::resolve::pick_exactly;
use crate::settings::Settings;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the invitations that nobody has accepted
    List {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Stop an invitation's links from working
    Revoke {
        /// Its email address or id
        invitation: String,
        #[command(flatten)]
        target: Target,
    },
    /// Join a workspace with the account that you are signed in as
    Accept {
        /// The invitation's link
        link: String,
    },
}

pub async fn run(command: Command, client: &Client, settings: &Settings) -> Result<()> {
    match command {
        Command::List { target, ids, output } => {
            let invitations = client.invitations(target.id(client, settings).await?).await?;
            return output.show(&invitations, table(&invitations, ids)).await;
        }
        Command::Revoke { invitation, target } => {
            let workspace = target.id(client, settings).await?;
            let invitation = pick_exactly(&invitation, client.invitations(workspace).await?)?;
            client.revoke_invitation(workspace, invitation.id).await?;
            output::note(format!("Revoked the invitation of {}.", invitation.invitee_email));
        }
        Command::Accept { link } => {
            let code = link.trim().rsplit('#').next().unwrap_or_default();
            let joined = client.accept_invitation(&AcceptInvitation::Code(code.into())).await?;
            output::note(format!(
                "Joined {}. To work in it, run `muster workspace switch {}`.",
                joined.name, joined.slug
            ));
        }
    }
    Ok(())
}

async fn table(invitations: &[Invitation], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "EMAIL", "ROLE", "STATUS", "EXPIRES"]);
    for Invitation { id, invitee_email, role, status, expires_at, .. } in invitations {
        table.row([
            ids.of(*id),
            invitee_email.clone(),
            role.to_string(),
            status.to_string(),
            human::when(*expires_at),
        ]);
    }
    table.print_or("There are no open invitations.")
}
