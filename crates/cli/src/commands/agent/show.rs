use anyhow::Result;
use muster_api::{Agent, AgentQuery, PermissionMode, Runtime, TargetType};

use crate::commands::run_view;
use crate::output::{self, Details, IdStyle, Table, TableByDefault, human};
use crate::resolve::runtime_name;
use crate::session::Session;

#[derive(clap::Args)]
pub struct ListArgs {
    /// List archived agents too
    #[arg(long)]
    include_archived: bool,
    #[command(flatten)]
    ids: IdStyle,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn list(args: ListArgs, session: &Session<'_>) -> Result<()> {
    let agents = session.client.agents(&AgentQuery { include_archived: Some(args.include_archived) }).await?;
    if args.output.is_json() {
        return output::print_json(&agents);
    }
    let runtimes = session.client.runtimes().await?;
    let mut table = Table::new(["ID", "NAME", "STATUS", "RUNTIME", "MODEL", "DESCRIPTION"]);
    for agent in agents {
        let (status, runtime) = (status(&agent), runtime(&agent, &runtimes));
        table.row([args.ids.of(agent.id), agent.name, status, runtime, agent.model, agent.description]);
    }
    table.print_or("No agents. Make one with `muster agent create --name NAME --runtime claude`.")
}

pub async fn templates(output: TableByDefault, session: &Session<'_>) -> Result<()> {
    let templates = session.client.agent_templates().await?;
    let mut table = Table::new(["KEY", "DESCRIPTION"]);
    for template in &templates {
        table.row([template.key.clone(), template.description.clone()]);
    }
    output.show(&templates, async { table.print_or("No templates.") }).await
}

pub async fn runs(agent: &str, output: TableByDefault, session: &Session<'_>) -> Result<()> {
    let runs = session.client.agent_runs(session.agent_id(agent).await?).await?;
    output.show(&runs.items, run_view::table(&runs.items, IdStyle::default())).await?;
    if runs.truncated {
        let shown = human::count(runs.items.len(), "run");
        output::note(format!("These are the newest {shown}. `muster issue runs KEY` has all of an issue's."));
    }
    Ok(())
}

pub async fn details(agent: &Agent, session: &Session<'_>) -> Result<()> {
    let (runtimes, actors) = (session.client.runtimes().await?, session.names([agent.owner_id]).await?);
    let mut users = vec![actors.name(None, Some(agent.owner_id.into())) + " (owner)"];
    if agent.permission_mode == PermissionMode::PublicTo {
        users.extend(agent.invocation_targets.iter().map(|target| match target.target_type {
            TargetType::Workspace => "the whole workspace".to_owned(),
            TargetType::Member => actors.name(None, target.target_id),
        }));
    }
    Details::default()
        .field("Name", &agent.name)
        .field("ID", agent.id)
        .field("Status", status(agent))
        .optional("Work would wait", agent.wait.as_ref().map(|wait| &wait.text))
        .field("Runtime", runtime(agent, &runtimes))
        .field("Model", &agent.model)
        .field("Thinking", &agent.thinking_level)
        .field("Service tier", &agent.service_tier)
        .field("Arguments", shlex::try_join(agent.custom_args.iter().map(String::as_str))?)
        .field("Runs at once", agent.max_concurrent_tasks)
        .optional("Sandbox", agent.strict_sandbox.then_some("strict"))
        .field(
            "May change",
            if agent.read_only { "nothing".to_owned() } else { agent.allowed_paths.join(", ") },
        )
        .optional("Plans", agent.requires_plan_approval.then_some("need approval"))
        .field("Used by", users.join(", "))
        .optional(
            "Environment",
            agent.has_custom_env.then(|| human::count(agent.custom_env_key_count, "variable")),
        )
        .optional("Own MCP servers", agent.mcp_config_redacted.then_some(agent.mcp_config_count))
        .field("Skills", agent.skills.iter().map(|skill| &*skill.name).collect::<Vec<_>>().join(", "))
        .field("Description", &agent.description)
        .field("Instructions", &agent.instructions)
        .print()
}

fn status(agent: &Agent) -> String {
    if agent.archived_at.is_some() { "archived" } else { agent.status.as_str() }.to_owned()
}

fn runtime(agent: &Agent, runtimes: &[Runtime]) -> String {
    let name = |id| runtimes.iter().find(|runtime| runtime.id == id).map_or("none", runtime_name);
    if agent.on_requesters_runtime {
        return format!("the requester's own, like {}", name(agent.runtime_id));
    }
    let listed = [agent.runtime_id].into_iter().chain(agent.other_runtime_ids.iter().copied());
    listed.map(name).collect::<Vec<_>>().join(", ")
}
