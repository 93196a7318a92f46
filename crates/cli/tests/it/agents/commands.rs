use serde_json::json;

use crate::flow::Shop;

#[tokio::test]
async fn an_agent_starts_from_a_template_and_is_copied_without_its_secrets() {
    let shop = Shop::with_script("true").await;
    let original = shop
        .asked(
            r#"agent create --template reviewer --runtime builder --model big --custom-args '["-v"]'
               --visibility workspace --custom-env '{"KEY": "hidden-value"}'
               --mcp-config '{"mcpServers": {"db": {"command": "db-mcp"}}}'"#,
        )
        .await;
    assert!(original["instructions"].as_str().unwrap().starts_with("Review"));

    let copy = shop.asked("agent copy Reviewer --description Second").await;
    for same in ["instructions", "model", "custom_args", "runtime_id"] {
        assert_eq!(copy[same], original[same]);
    }
    let own = ["name", "description", "visibility", "has_custom_env", "mcp_config"].map(|field| &copy[field]);
    assert_eq!(json!(own), json!(["Reviewer (copy)", "Second", "private", false, null]));

    assert_eq!(shop.asked("agent update Reviewer --mcp-config null").await["mcp_config_count"], 0);
    assert_eq!(shop.refused("agent update Reviewer --status idle").await.0, 5);
    let (code, message) =
        shop.refused(r#"agent update Reviewer --mcp-config '{"mcpServers": "hidden-value"}'"#).await;
    assert!(code == 1 && message.contains("wrong shape") && !message.contains("hidden-value"), "{message}");
}

#[tokio::test]
async fn an_avatar_is_an_uploaded_picture() {
    let shop = Shop::with_script("true").await;
    for name in ["face.png", "notes.txt"] {
        muster_testkit::write(&shop.computer.home.path().join(name), "bytes");
    }
    let set = shop.asked("agent avatar Builder --file face.png").await;
    assert!(shop.refused("agent avatar Builder --file notes.txt").await.1.contains("is not a PNG"));
    let url = shop.asked("agent get Builder").await["avatar_url"].take();
    assert!(url.as_str().unwrap().contains(set["id"].as_str().unwrap()));
}

#[tokio::test]
async fn mcp_servers_are_added_attached_and_removed_by_name() {
    let shop = Shop::with_script("true").await;
    let added = shop.asked(r#"workspace mcp add docs --server-config '{"url": "https://docs.test"}'"#).await;
    shop.asked("workspace mcp update docs --name manuals").await;
    shop.asked("agent mcp add Builder manuals").await;
    assert_eq!(
        shop.asked("agent mcp disable Builder manuals").await,
        json!([{"id": added[0]["id"], "name": "manuals", "transport": "http", "enabled": false}])
    );
    assert_eq!(shop.asked("agent mcp remove Builder manuals").await, json!([]));
    shop.computer.run(&["workspace", "mcp", "remove", "manuals"]).await;
    assert_eq!(shop.asked("workspace mcp list").await, json!([]));
}

#[tokio::test]
async fn runtimes_and_profiles_are_managed() {
    let shop = Shop::with_script("true").await;
    shop.team.completed(&shop.assign("Fix").await, 1).await;
    assert_eq!(shop.asked("runtime activity builder").await[0]["count"], 1);
    assert!(
        shop.computer.try_run(&["runtime", "usage", "builder"]).await.stderr.contains("No run has reported")
    );

    shop.asked("runtime profile create --display-name Mine --protocol-family acp --command-name mine").await;
    assert_eq!(shop.asked("runtime profile update Mine --enabled=false").await["enabled"], false);
    shop.computer.run(&["runtime", "profile", "delete", "Mine"]).await;
    assert_eq!(shop.asked("runtime profile list").await, json!([]));

    let delete = format!("runtime delete {}", shop.builder.runtime_id);
    let (code, message) = shop.refused(&delete).await;
    assert!(code == 1 && message.contains("Builder") && message.contains("--cascade"), "{message}");
    let deleted = shop.asked(&format!("{delete} --cascade")).await;
    assert_eq!(json!([deleted["deleted"], deleted["agents_unbound"]]), json!([true, 1]));
}
