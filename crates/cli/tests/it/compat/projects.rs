use serde_json::json;

use super::{Cli, STAMPED, has, id, is};

with_each_cli!(projects, resources, local_directories, labels, properties);

/// Nothing listens on this port, so linking it fails at once.
const REPOSITORY: &str = "git://127.0.0.1:1/shop.git";

async fn projects(cli: Cli) {
    let me = cli.json("user profile get").await;
    let project = cli
        .printed(&format!(
            "project create --title Shop --description Storefront --status in_progress --icon 🛒 --lead {} \
             --start-date 2030-01-01 --due-date 2030-02-01 --repo {REPOSITORY}",
            me["email"]
        ))
        .await;
    has(&project, &[STAMPED, "priority"]);
    is(
        &project,
        json!({
            "title": "Shop", "description": "Storefront", "status": "in_progress", "icon": "🛒",
            "lead_type": "member", "lead_id": me["id"], "start_date": "2030-01-01", "due_date": "2030-02-01",
            "resource_count": 1, "resources": [{"resource_type": "github_repo", "resource_ref": {"url": REPOSITORY}}],
        }),
    );
    let short = &id(&project)[..8];
    cli.run(&format!("issue create --title Open --project {short}")).await;
    cli.run(&format!("issue create --title Finished --status done --project {short}")).await;
    is(&cli.printed(&format!("project get {short}")).await, json!({"issue_count": 2, "done_count": 1}));

    is(
        &cli.printed(&format!("project update {short} --title Store --due-date ''")).await,
        json!({"title": "Store", "due_date": null, "start_date": "2030-01-01"}),
    );
    is(&cli.json(&format!("project status {short} paused")).await, json!({"status": "paused"}));
    is(&cli.json("project list --status paused").await, json!([{"title": "Store"}]));
    is(&cli.json("project list --status planned").await, json!([]));
    assert_eq!(cli.run(&format!("project delete {short}")).await, "");
    cli.fails(&format!("project get {}", id(&project)), 4).await;
}

async fn resources(cli: Cli) {
    let project = cli.make("project create --title Shop").await;
    let resource = cli
        .printed(&format!(
            "project resource add {project} --type github_repo --url {REPOSITORY} --ref release \
             --default-branch-hint main --label Code"
        ))
        .await;
    has(&resource, &["id created_at workspace_id position created_by"]);
    let place = json!({"url": REPOSITORY, "ref": "release", "default_branch_hint": "main"});
    is(
        &resource,
        json!({"project_id": project, "resource_type": "github_repo", "resource_ref": place, "label": "Code"}),
    );

    let both = format!("{project} {}", &id(&resource)[..8]);
    is(
        &cli.printed(&format!("project resource update {both} --clear-label --position 4")).await,
        json!({"label": null, "position": 4, "resource_ref": place}),
    );
    is(&cli.json(&format!("project resource list {project}")).await, json!([{"id": resource["id"]}]));
    assert_eq!(cli.run(&format!("project resource remove {both} --output json")).await, "");
    is(&cli.json(&format!("project resource list {project}")).await, json!([]));
}

async fn local_directories(cli: Cli) {
    let (project, repo) =
        (cli.make("project create --title Shop").await, muster_testkit::Repo::with_files(&[]));
    let daemon = cli.computer.json::<serde_json::Value>(&["daemon", "status"]).await["daemon_id"].clone();
    cli.computer.run(&["daemon", "allow", repo.location()]).await;
    let add = format!("project resource add {project} --type local_directory --daemon-id {daemon}");
    let resource = cli.printed(&format!("{add} --local-path {} --ref-label Laptop", repo.location())).await;
    let place = json!({"local_path": repo.location(), "daemon_id": daemon, "label": "Laptop"});
    is(&resource, json!({"resource_type": "local_directory", "resource_ref": place}));

    let changed = cli
        .printed(&format!("project resource update {project} {} --execution-mode worktree", id(&resource)))
        .await;
    is(&changed["resource_ref"], place);
    is(&changed["resource_ref"], json!({"execution_mode": "worktree"}));
    assert_ne!(cli.try_run(&format!("{add} --local-path /etc")).await.code, Some(0));
}

async fn labels(cli: Cli) {
    let label = cli.printed("label create --name bug --color '#ff0000'").await;
    has(&label, &[STAMPED, "description"]);
    is(&label, json!({"name": "bug", "color": "#ff0000", "resource_type": "issue", "usage_count": 0}));
    cli.fails("label create --name BUG --color '#00ff00'", 1).await;
    let (short, issue) = (&id(&label)[..8], cli.make("issue create --title Crash").await);

    is(&cli.json(&format!("issue label add {issue} {short}")).await, json!([{"name": "bug"}]));
    is(
        &cli.json(&format!("issue label list {issue}")).await,
        json!([{"id": label["id"], "color": "#ff0000"}]),
    );
    is(&cli.printed(&format!("issue get {issue}")).await, json!({"labels": [{"name": "bug"}]}));
    is(&cli.json("label list").await, json!([{"name": "bug", "usage_count": 1}]));
    is(&cli.json(&format!("issue label remove {issue} {short}")).await, json!([]));

    cli.run(&format!("label update {short} --name fault --color '#0000ff'")).await;
    is(&cli.printed(&format!("label get {short}")).await, json!({"name": "fault", "color": "#0000ff"}));
    is(&cli.printed(&format!("label delete {short}")).await, json!({"id": label["id"], "deleted": true}));
    is(&cli.json("label list").await, json!([]));
}

async fn properties(cli: Cli) {
    let size = cli
        .json("property create --name Size --type select --description Effort --option 'Small:#00ff00' --option Large")
        .await;
    has(&size, &["id created_at updated_at icon position"]);
    let options = json!([{"name": "Small", "color": "#00ff00"}, {"name": "Large"}]);
    is(
        &size,
        json!({"name": "Size", "type": "select", "description": "Effort", "config": {"options": options}, "archived": false, "usage_count": 0}),
    );
    let large = &size["config"]["options"][1]["id"];

    let (me, issue) = (cli.json("user profile get").await, cli.make("issue create --title Crash").await);
    let set = cli.json(&format!("issue property set {issue} --name size --value Large")).await;
    is(
        &set,
        json!([{"property_id": size["id"], "name": "Size", "type": "select", "value": large, "display": "Large"}]),
    );
    is(&cli.json(&format!("issue property list {issue}")).await, set);

    let changed = cli.json("property update size --name Effort --option Large --option Huge").await;
    is(&changed, json!({"name": "Effort", "config": {"options": [{"id": large}, {"name": "Huge"}]}}));
    is(&cli.json("property get effort").await, json!({"id": size["id"], "usage_count": 1}));
    is(&cli.json(&format!("issue property unset {issue} --name Effort")).await, json!({"deleted": true}));

    is(&cli.json("property archive Effort").await, json!({"archived": true}));
    is(&cli.json("property list").await, json!([]));
    is(&cli.json("property list --include-archived").await, json!([{"name": "Effort"}]));
    is(&cli.json("property unarchive Effort").await, json!({"archived": false}));

    let (email, person) = (me["email"].to_string(), format!("member:{}", id(&me)));
    for (kind, typed, stored) in [
        ("text", "'Some words'", json!("Some words")),
        ("number", "2.5", json!(2.5)),
        ("date", "2030-01-31", json!("2030-01-31")),
        ("checkbox", "true", json!(true)),
        ("url", "https://example.com/a", json!("https://example.com/a")),
        ("actor", &email, json!(person)),
        ("multi_actor", &email, json!([person])),
    ] {
        let property = cli.make(&format!("property create --name my-{kind} --type {kind}")).await;
        cli.run(&format!("issue property set {issue} --name my-{kind} --value {typed}")).await;
        is(&cli.printed(&format!("issue get {issue}")).await["properties"][&property], stored);
    }
    let areas = cli.json("property create --name Areas --type multi_select --option Web --option API").await;
    cli.run(&format!("issue property set {issue} --name Areas --value Web,API")).await;
    let options = &areas["config"]["options"];
    is(
        &cli.printed(&format!("issue get {issue}")).await["properties"][&id(&areas)],
        json!([options[0]["id"], options[1]["id"]]),
    );
}
