mod secret;

use anyhow::Result;
use clap::Subcommand;
use muster_api::{CreateToken, Machine, Presence, UpdateMachine};

use crate::output::{self, IdStyle, Table, TableByDefault, human};
use crate::resolve::pick_exactly;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the machines
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Print the command that joins another computer to the workspace
    Add {
        /// Let any number of computers join with it, until `muster token revoke NAME`
        #[arg(long, value_name = "NAME")]
        reusable: Option<String>,
        /// How long a reusable one works; 90 days if not given
        #[arg(long, value_name = "DAYS", requires = "reusable")]
        expires_in_days: Option<u32>,
        /// Print only the token, for a file or a Secret
        #[arg(long)]
        token_only: bool,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Let a machine finish its runs and take no new ones
    Drain {
        /// Its id or whole name
        machine: String,
        /// Let it take runs again
        #[arg(long)]
        undo: bool,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Take a machine out of the workspace and revoke its credential
    Remove {
        /// Its id or whole name
        machine: String,
    },
    /// Secrets that stay on this computer, which an agent's settings name as ${machine:NAME}
    #[command(subcommand)]
    Secret(secret::Command),
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { ids, output } => {
            let machines = client.machines().await?;
            output.show(&machines, table(&machines, ids, session)).await
        }
        Command::Secret(command) => secret::run(command, session).await,
        Command::Add { reusable, expires_in_days, token_only, output } => {
            let (join, uses) = match reusable {
                Some(name) => {
                    let token = CreateToken { name, expires_in_days };
                    (client.create_reusable_join_token(&token).await?, "any number of times")
                }
                None => (client.create_join_token().await?, "once"),
            };
            if token_only {
                return output::print(join.token.expose());
            }
            let expiry = join.expires_at.map(|time| format!(" and expires {}", human::when(time)));
            output::note(format!(
                "Run this on the other computer. It works {uses}{}.",
                expiry.unwrap_or_default()
            ));
            if join.command.expose().contains("//127.0.0.1") {
                output::warn(
                    "only this computer can reach that address; start the server with --listen and --public-url",
                );
            }
            output.show(&join, async { output::print(join.command.expose()) }).await
        }
        Command::Drain { machine, undo, output } => {
            let id = pick_exactly(&machine, client.machines().await?)?.id;
            let machine = client.update_machine(id, UpdateMachine { draining: !undo }).await?;
            output.show(&machine, table(std::slice::from_ref(&machine), IdStyle::default(), session)).await
        }
        Command::Remove { machine } => {
            let machine = pick_exactly(&machine, client.machines().await?)?;
            client.remove_machine(machine.id).await?;
            output::note(format!("Removed {}.", machine.name));
            Ok(())
        }
    }
}

async fn table(machines: &[Machine], ids: IdStyle, session: &Session<'_>) -> Result<()> {
    let actors = session.names(machines.iter().map(|machine| machine.owner_id)).await?;
    let here = session.this_computer();
    let mut table = Table::new(["ID", "NAME", "STATUS", "OWNER", "SYSTEM", "SLOTS", "SEEN"]);
    for machine in machines {
        let seen = machine.last_seen_at.map_or("never".to_owned(), human::when);
        table.row([
            ids.of(machine.id),
            format!("{}{}", machine.name, if Some(machine.daemon_id) == here { " (this one)" } else { "" }),
            format!("{}{}", machine.status, if machine.draining { ", draining" } else { "" }),
            actors.name(None, Some(machine.owner_id.into())),
            machine.device_info.clone(),
            machine.max_concurrent_tasks.to_string(),
            if machine.status == Presence::Online { "now".to_owned() } else { seen },
        ]);
    }
    table.print_or("No machines yet. Add one with `muster machine add`.")?;
    for machine in machines {
        if let Some(hold) = &machine.hold {
            output::warn(format!("{} takes no runs: {hold}", machine.name));
        }
    }
    Ok(())
}
