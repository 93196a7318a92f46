use muster_testkit::eventually;
use serde_json::json;

use super::{Cli, STAMPED, has, id, is};

with_each_cli!(squads, leading);

async fn squads(cli: Cli) {
    let (lead, api) = (cli.agent("Lead", "quick").await, cli.agent("Backend", "quick").await);
    let made = cli.printed("squad create --name Web --description Pages --leader lea").await;
    has(&made, &[STAMPED, "instructions avatar_url creator_id archived_at archived_by"]);
    is(
        &made,
        json!({"name": "Web", "description": "Pages", "leader_id": lead, "member_count": 1, "member_preview": [{"role": "leader"}]}),
    );
    let squad = id(&made);
    is(
        &cli.printed(&format!("squad update {squad} --name Site --instructions Route")).await,
        json!({"name": "Site", "instructions": "Route"}),
    );
    is(&cli.json(&format!("squad get {squad}")).await, json!({"id": squad, "description": "Pages"}));
    assert!(cli.run("squad list").await.contains("Site"));

    let added = cli.printed(&format!("squad member add {squad} --member-id {api}")).await;
    has(&added, &["id created_at"]);
    is(&added, json!({"squad_id": squad, "member_type": "agent", "member_id": api, "role": "member"}));
    let me = id(&cli.json("user profile get").await);
    is(
        &cli.printed(&format!("squad member add {squad} --member-id {me} --type member --role design")).await,
        json!({"member_type": "member", "role": "design"}),
    );
    is(
        &cli.printed(&format!(
            "squad member set-role {squad} --member-id {api} --member-type agent --role backend"
        ))
        .await,
        json!({"role": "backend"}),
    );
    is(
        &cli.json(&format!("squad member remove {squad} --member-id {me} --type member")).await,
        json!({"squad_id": squad, "member_id": me, "removed": true}),
    );
    is(
        &cli.json(&format!("squad member list {squad}")).await,
        json!([{"member_id": lead, "role": "leader"}, {"member_id": api, "role": "backend"}]),
    );
    cli.fails(&format!("squad member remove {squad} --member-id {lead} --type agent"), 5).await;

    let issue = cli.printed("issue create --title Export --assignee site --status backlog").await;
    is(&issue, json!({"assignee_type": "squad", "assignee_id": squad}));
    is(&cli.json("issue list --assignee Site").await, json!({"total": 1}));
    cli.fails("squad activity MUS-1 action --reason Mine", 3).await;
    is(&cli.json(&format!("squad delete {squad}")).await, json!({"id": squad, "deleted": true}));
    is(&cli.json("squad list").await, json!([]));
    is(&cli.printed("issue get MUS-1").await, json!({"assignee_type": "agent", "assignee_id": lead}));
}

/// A leader that was written for Multica: a comment with a mention, `squad activity`, then the status.
async fn leading(cli: Cli) {
    let api = cli.agent("Backend", "quick").await;
    cli.computer.add_script(
        "quick",
        &format!(
            r#"[ "$MULTICA_AGENT_NAME" = Lead ] || exec echo Built.
            if [ "$(./cli issue runs MUS-1 --output json | grep -c '"agent_id"')" = 1 ]; then
                ./cli issue comment add MUS-1 --content '[@Backend](mention://agent/{api}) build it' >/dev/null
                ./cli squad activity MUS-1 action --reason Backend --output json
            else
                ./cli issue status MUS-1 in_review
            fi"#
        )
        .replace("./cli", &format!("'{}'", cli.reachable_from_runs().await)),
    );
    let lead = cli.agent("Lead", "quick").await;
    let squad = cli.make(&format!("squad create --name Web --leader {lead}")).await;
    cli.run(&format!("issue create --title Export --assignee-id {squad}")).await;
    let team = cli.computer.team();
    let first = team.completed("MUS-1", 1).await;
    let activity = first.result.unwrap().output.parse().unwrap();
    has(&activity, &["id created_at"]);
    is(&activity, json!({"action": "squad_leader_evaluated"}));
    team.completed("MUS-1", 3).await;
    eventually("review", async || (team.issue("MUS-1").await.status == "in_review").then_some(())).await;
    is(
        &cli.json("issue runs MUS-1").await,
        json!([{"is_leader_task": true}, {"agent_id": api, "kind": "comment"}, {"is_leader_task": true}]),
    );
}

impl Cli {
    /// The program under test, as a run can start it.
    async fn reachable_from_runs(&self) -> &str {
        if self.program.is_symlink() {
            return "multica";
        }
        let stock = self.program.to_str().unwrap();
        self.computer.run(&["sandbox", "grant", "read", stock]).await;
        stock
    }
}
