use anyhow::Result;

use super::Filter;
use crate::output::CsvFile;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    file: CsvFile,
    #[command(flatten)]
    filter: Filter,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let query = args.filter.query(session).await?;
    args.file.save("issues.csv", session.client.export_issues(&query)).await
}
