use std::path::PathBuf;

use anyhow::{Result, ensure};
use muster_api::AgentSettings;
use serde_json::json;

use super::Target;
use crate::commands::attachment;
use crate::output;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// A PNG, JPEG, GIF, WebP or AVIF picture
    #[arg(long)]
    file: PathBuf,
}

pub async fn run(Args { target, file }: Args, session: &Session<'_>) -> Result<()> {
    let agent = session.agent_id(&target.agent).await?;
    let upload = attachment::upload(&session.client, &file, None).await?;
    ensure!(upload.is_picture(), "{} is not a PNG, JPEG, GIF, WebP or AVIF picture", file.display());
    let settings = AgentSettings { avatar_url: Some(upload.url), ..AgentSettings::default() };
    let agent = session.client.update_agent(agent, &settings).await?;
    let shown = json!({ "id": upload.id, "agent_id": agent.id, "avatar_url": agent.avatar_url });
    target.output.show(&shown, async { output::print(format!("{} has a new avatar.", agent.name)) }).await
}
