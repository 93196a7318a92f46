use anyhow::Result;
use clap::Subcommand;
use muster_api::{Runtime, RuntimeVisibility, UpdateRuntime};

use crate::output::{IdStyle, Table, TableByDefault};
use crate::resolve::runtime_name;
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// List the runtimes
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Give a runtime a name of your own
    Rename {
        #[command(flatten)]
        target: Target,
        /// The new name; an empty one restores the original
        name: String,
        /// Rename every runtime of its machine
        #[arg(long)]
        machine: bool,
    },
    /// Let the workspace's members put their agents on your runtime
    Share {
        #[command(flatten)]
        target: Target,
        /// Make it yours alone again
        #[arg(long)]
        private: bool,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// Its key, name or id
    runtime: String,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let (target, changes) = match command {
        Command::List { ids, output } => {
            let runtimes = session.client.runtimes().await?;
            return output.show(&runtimes, table(&runtimes, ids)).await;
        }
        Command::Rename { target, name, machine } => {
            (target, UpdateRuntime { custom_name: Some(name), apply_to_machine: machine, visibility: None })
        }
        Command::Share { target, private } => {
            let visibility = if private { RuntimeVisibility::Private } else { RuntimeVisibility::Public };
            (target, UpdateRuntime { visibility: Some(visibility), ..UpdateRuntime::default() })
        }
    };
    let runtime = session.client.update_runtime(session.runtime_id(&target.runtime).await?, &changes).await?;
    target.output.show(&runtime, table(std::slice::from_ref(&runtime), IdStyle::default())).await
}

async fn table(runtimes: &[Runtime], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "KEY", "NAME", "VERSION", "STATUS", "VISIBILITY"]);
    for runtime in runtimes {
        table.row([
            ids.of(runtime.id),
            runtime.key.clone(),
            runtime_name(runtime).to_owned(),
            runtime.metadata.version.clone(),
            runtime.status.to_string(),
            runtime.visibility.to_string(),
        ]);
    }
    table.print_or(
        "No runtimes yet. Install an agent CLI on a machine of `muster machine list`, or add one with \
         `muster machine add`.",
    )
}
