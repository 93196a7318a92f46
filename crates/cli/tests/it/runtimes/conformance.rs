//! Each real CLI from an assignment to a follow-up, in the sandbox.

use muster_api::{AgentSettings, SandboxMode, SkillSettings};
use muster_testkit::{AgentCli, Computer, MCP_KEY, Model, Step, for_each_cli, write};
use serde_json::json;

use crate::flow::{MUSTER, Shop, branch};

const RULES: &str = "Money is in whole cents.";
/// Of [`RULES`].
const RULES_SHA256: &str = "0a7bf835e81cf752d8f7f187c5ed98278bcaf164c9746f66814ae291ec171a0d";

for_each_cli!(it_works_in_the_sandbox_with_its_rules_skills_and_servers);

async fn it_works_in_the_sandbox_with_its_rules_skills_and_servers(cli: AgentCli) {
    let (mut computer, model) = (Computer::new(MUSTER), Model::start());
    computer.home.install(cli, &model);
    let (diary, shelf) = (computer.home.path().join("diary"), computer.home.root().join("bin/shelf"));
    write(&diary, "Private.");
    model.write_mcp_program("stock", &shelf);
    if cli == AgentCli::OpenClaw {
        computer.run(&["sandbox", "grant", "write", ".openclaw"]).await;
    }
    if [AgentCli::OpenClaw, AgentCli::Reasonix].contains(&cli) {
        computer.run(&["sandbox", "grant", "tmp"]).await;
    }
    let shop = Shop::open(computer, cli.name(), &[]).await;
    let (team, client, builder) = (&shop.team, &shop.team.client, shop.builder.id);
    shop.repo.commit("Add rules", &[("AGENTS.md", RULES)]);
    let servers = json!({"mcpServers": {"shelf": {"command": shelf, "env": {MCP_KEY: "the-shelfs-key"}}}});
    let settings = AgentSettings {
        custom_args: Some(cli.custom_args()),
        mcp_config: Some(serde_json::from_value(servers).unwrap()),
        ..Default::default()
    };
    client.update_agent(builder, &settings).await.unwrap();
    let skill = SkillSettings {
        name: Some("pricing".into()),
        description: Some("How the shop sets its prices.".into()),
        content: Some("Round up.".into()),
        ..Default::default()
    };
    client
        .set_agent_skills(builder, vec![client.create_skill(&skill).await.unwrap().summary.id])
        .await
        .unwrap();

    let work = format!(
        "muster auth status && ! cat {} && echo 2 > price && git commit -qam 'By the agent'",
        diary.display()
    );
    model.script("Change the price", [Step::shell(work), Step::say("Changed.")]);
    model.script("Once more", [Step::say("Again.")]);
    let key = shop.assign("Change the price").await;
    let first = team.completed(&key, 1).await;

    println!("{:?}", team.steps(&first).await);
    assert_eq!(shop.repo.git(&["log", "-1", "--format=%s", &branch(&key)]), "By the agent");
    assert_eq!(first.sandbox.unwrap().mode, SandboxMode::Standard);
    let turns = model.turns();
    assert!(turns[0].contains(RULES) && turns[0].contains("How the shop sets its prices."));
    assert_eq!(model.mcp_key("stock").as_deref(), (cli != AgentCli::OpenClaw).then_some("the-shelfs-key"));
    assert_eq!(first.usage.first().map(|row| row.tokens), cli.reported_tokens(2));
    let given = first.given.unwrap();
    let ([file], [skill]) = (&given.instruction_files[..], &given.skill_paths[..]) else {
        panic!("{given:?}")
    };
    assert_eq!((&file.path[..], &file.sha256[..]), ("AGENTS.md", RULES_SHA256));
    assert!(std::fs::read_to_string(format!("{skill}/SKILL.md")).unwrap().contains("Round up."));

    team.comment(&key, "Once more").await;
    let second = team.completed(&key, 2).await;
    let resumes = ![AgentCli::QwenPaw, AgentCli::OpenClaw].contains(&cli);
    let session = second.result.unwrap().session_id.filter(|_| resumes);
    assert_eq!(session, first.result.unwrap().session_id.filter(|_| resumes));
    assert_eq!(model.turns().pop().unwrap().count(RULES), 1);
}
