use anyhow::Result;
use clap::Subcommand;
use muster_api::{CreateView, IssueQuery, UpdateView, View};

use super::ensure_changes;
use super::issue::Filter;
use crate::output::{self, IdStyle, JsonByDefault, Table, TableByDefault};
use crate::resolve::{pick, pick_exactly};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List your views and the shared ones; `muster issue list --view NAME` lists a view's issues
    List {
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Show a view
    Get {
        /// Its name or id
        view: String,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Save a filter and an order
    Create {
        /// Its name
        #[arg(long)]
        name: String,
        /// Let every member see it
        #[arg(long)]
        shared: bool,
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Change a view; any filter flags replace its whole filter
    Update {
        /// Its name or id
        #[arg(value_name = "VIEW")]
        reference: String,
        /// Its new name
        #[arg(long)]
        name: Option<String>,
        /// Whether every member sees it
        #[arg(long, num_args = 0..=1, default_missing_value = "true", require_equals = true)]
        shared: Option<bool>,
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Delete a view
    Delete {
        /// Its whole name or id
        view: String,
    },
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let (view, output) = match command {
        Command::List { output } => {
            let views = client.views().await?;
            return output.show(&views, table(&views, session)).await;
        }
        Command::Get { view, output } => (pick(&view, client.views().await?)?, output),
        Command::Create { name, shared, filter, output } => {
            let filter = Some(filter.query(session).await?);
            (
                client.create_view(&CreateView { name, shared: Some(shared), filter, display: None }).await?,
                output,
            )
        }
        Command::Update { reference, name, shared, filter, output } => {
            let filter = Some(filter.query(session).await?).filter(|query| *query != IssueQuery::default());
            let changes = UpdateView { name, shared, filter, display: None };
            ensure_changes(&changes)?;
            (client.update_view(pick(&reference, client.views().await?)?.id, &changes).await?, output)
        }
        Command::Delete { view } => {
            let view = pick_exactly(&view, client.views().await?)?;
            client.delete_view(view.id).await?;
            output::note(format!("Deleted {}.", view.name));
            return Ok(());
        }
    };
    output.show(&view, table(std::slice::from_ref(&view), session)).await
}

async fn table(views: &[View], session: &Session<'_>) -> Result<()> {
    let actors = session.names(views.iter().map(|view| view.owner_id)).await?;
    let mut table = Table::new(["ID", "NAME", "OWNER", "SEEN BY"]);
    for view in views {
        let audience = if view.shared { "everyone" } else { "you" };
        let owner = actors.name(None, Some(view.owner_id.into()));
        table.row([IdStyle::default().of(view.id), view.name.clone(), owner, audience.to_owned()]);
    }
    table.print_or("No views. Save one with `muster view create --name NAME` and the flags of `issue list`.")
}
