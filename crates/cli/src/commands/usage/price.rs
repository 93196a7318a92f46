use anyhow::Result;
use clap::Subcommand;
use muster_api::{Price, Rates, SetPrice};

use crate::output::{self, Table, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the prices, in US dollars for a million tokens
    List {
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Set a model's price, which also prices its past usage of unknown cost
    Set {
        /// Its name, or the start of several and *
        model: String,
        /// Dollars for a million input tokens
        #[arg(long, value_name = "DOLLARS")]
        input: f64,
        /// Dollars for a million output tokens
        #[arg(long, value_name = "DOLLARS")]
        output: f64,
        /// Dollars for a million tokens read from the cache; as --input if not given
        #[arg(long, value_name = "DOLLARS")]
        cache_read: Option<f64>,
        /// Dollars for a million tokens written to the cache; as --input if not given
        #[arg(long, value_name = "DOLLARS")]
        cache_write: Option<f64>,
        /// Also replace the estimates of past runs
        #[arg(long)]
        reprice: bool,
    },
    /// Remove a price that the workspace has set; past estimates stay
    Delete {
        /// As it is listed
        model: String,
    },
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { output } => {
            let prices = client.prices().await?;
            output.show(&prices, async { table(&prices) }).await
        }
        Command::Set { model, input, output, cache_read, cache_write, reprice } => table(&[client
            .set_price(&SetPrice { model, input, output, cache_read, cache_write, reprice })
            .await?]),
        Command::Delete { model } => {
            client.delete_price(&model).await?;
            output::note(format!("Removed the workspace's price for {model}."));
            Ok(())
        }
    }
}

fn table(prices: &[Price]) -> Result<()> {
    let mut table = Table::new(["MODEL", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "SOURCE"]);
    for price in prices {
        let Rates { input, output, cache_read, cache_write } = price.rates;
        let rates = [input, output, cache_read, cache_write].map(|rate| format!("${rate}"));
        let source = if price.built_in { "built in" } else { "workspace" };
        table.row([price.model.clone()].into_iter().chain(rates).chain([source.to_owned()]));
    }
    table.print_or("No prices.")
}
