use serde_json::json;

use super::{Cli, has, id, is};

with_each_cli!(workspaces, members, repositories, the_user, mcp_servers);

const WORKSPACE: &str =
    "id created_at updated_at name slug description context issue_prefix settings repos avatar_url";

async fn workspaces(cli: Cli) {
    let made = cli
        .printed(r"workspace create --name Shop --slug shop --issue-prefix SHP --description 'Sells\nthings' --context Rust")
        .await;
    has(&made, &[WORKSPACE]);
    is(
        &made,
        json!({"name": "Shop", "slug": "shop", "issue_prefix": "SHP", "description": "Sells\nthings", "context": "Rust"}),
    );
    cli.fails("workspace create --name Again --slug shop", 1).await;

    let listed = cli.json("workspace list").await;
    let shop = listed.as_array().unwrap().iter().find(|it| it["slug"] == "shop").unwrap();
    is(shop, json!({"id": id(&made), "name": "Shop"}));
    assert!(cli.run("workspace list --full-id").await.contains(&id(&made)));
    for reference in ["shop", &id(&made), &id(&made)[..8]] {
        is(&cli.printed(&format!("workspace get {reference}")).await, json!({"name": "Shop"}));
    }
    is(&cli.printed("workspace get").await, json!({"id": cli.computer.profile().workspace_id}));
    is(
        &cli.printed("workspace update shop --name Store --issue-prefix STO --context Go").await,
        json!({"name": "Store", "slug": "shop", "issue_prefix": "STO", "context": "Go"}),
    );
    cli.run("workspace switch shop").await;
    assert!(cli.run("config show").await.contains(&id(&made)));
}

async fn members(cli: Cli) {
    let members = cli.json("workspace member list").await;
    is(&members, json!([{"role": "owner"}]));
    has(&members[0], &["id created_at workspace_id user_id role name email avatar_url"]);

    let invitation = cli.json("workspace member invite colleague@example.com --role admin").await;
    has(&invitation, &[super::STAMPED, "invitee_user_id expires_at"]);
    is(
        &invitation,
        json!({"invitee_email": "colleague@example.com", "role": "admin", "status": "pending", "inviter_id": members[0]["user_id"]}),
    );
}

async fn repositories(cli: Cli) {
    let (shop, docs) = ("https://example.com/shop.git", "git@example.com:team/docs.git");
    let added = cli.printed(&format!("repo add {shop} --description Storefront")).await;
    has(&added, &["workspace_id added repos"]);
    cli.run(&format!("repo add --url {docs}")).await;
    is(&cli.json("repo list").await, json!([{"url": shop, "description": "Storefront"}, {"url": docs}]));

    let removed = cli.printed(&format!("repo remove {shop}")).await;
    has(&removed, &["workspace_id removed"]);
    is(&removed, json!({"repos": [{"url": docs}]}));
    cli.run(&format!("repo rm {docs}")).await;
    is(&cli.json("repo list").await, json!([]));
}

async fn the_user(cli: Cli) {
    let user = cli.json("user profile get").await;
    has(&user, &["id created_at updated_at name email avatar_url profile_description language timezone"]);
    cli.file("about.md", "Reviews \\n payments\n");
    for (flags, description) in [
        (r"--description 'A\tB'", "A\tB"),
        ("--description-file about.md", r"Reviews \n payments"),
        ("--clear", ""),
    ] {
        is(
            &cli.json(&format!("user profile update {flags}")).await,
            json!({"profile_description": description}),
        );
    }
}

async fn mcp_servers(cli: Cli) {
    let added = cli
        .printed(r#"workspace mcp add docs --server-config '{"command": "serve-docs", "env": {"KEY": "hush-hush"}}'"#)
        .await;
    is(&added, json!([{"name": "docs", "transport": "stdio"}]));
    let server = id(&added[0]);
    cli.file("server.json", r#"{"type": "http", "url": "https://example.com/mcp"}"#);
    is(
        &cli.printed(&format!(
            "workspace mcp update {server} --name manual --server-config-file server.json"
        ))
        .await,
        json!([{"id": server, "name": "manual", "transport": "http"}]),
    );
    let listed = cli.printed("workspace mcp list").await;
    is(&listed, json!([{"id": server}]));
    assert!(!format!("{added}{listed}").contains("hush-hush"));

    let agent = cli.agent("Builder", "quick").await;
    for (verb, enabled) in [("add", true), ("disable", false), ("enable", true)] {
        let attached = json!([{"id": server, "name": "manual", "transport": "http", "enabled": enabled}]);
        is(&cli.json(&format!("agent mcp {verb} {agent} {server}")).await, attached.clone());
        is(&cli.json(&format!("agent mcp list {agent}")).await, attached);
    }
    is(&cli.json(&format!("agent mcp remove {agent} {server}")).await, json!([]));
    cli.run(&format!("workspace mcp remove {server}")).await;
    is(&cli.printed("workspace mcp list").await, json!([]));
}
