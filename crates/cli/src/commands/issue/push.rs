use anyhow::Result;
use muster_api::BranchQuery;

use super::Target;
use crate::flags::look_up;
use crate::output::{self, TableByDefault};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    author: Author,
    #[command(flatten)]
    output: TableByDefault,
}

#[derive(clap::Args)]
pub struct Author {
    /// Whose branch, if not that of the latest run
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// In which repository, if the agent worked in several
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
}

impl Author {
    pub async fn query(self, session: &Session<'_>) -> Result<BranchQuery> {
        let agent = look_up(self.agent, async |agent| session.agent_id(agent).await).await?;
        Ok(BranchQuery { agent_id: agent.flatten(), repository: self.repo })
    }
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let branch = session.client.push_branch(&args.issue.key, &args.author.query(session).await?).await?;
    let sentence = format!("{} is in {}, at {:.10}.", branch.name, branch.repository_url, branch.commit);
    args.output.show(&branch, async { output::print(sentence) }).await
}
