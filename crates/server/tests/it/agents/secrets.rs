use std::fs;

use muster_api::daemon::Order;
use muster_api::*;
use serde_json::{Value, json};

use super::{colleague, complaint, from};
use crate::world::{World, refusal};

on_both_databases!(
    variables_are_counted_in_lists_and_read_on_record,
    only_its_owner_sees_an_agents_own_mcp_servers,
    the_library_is_kept_by_admins_and_attached_per_agent,
    mcp_settings_that_could_not_work_are_refused,
    a_new_key_opens_every_secret,
);

fn servers(order: &Order) -> Value {
    order.mcp_servers.iter().map(|server| (server.name.clone(), json!(server.transport))).collect()
}

async fn add_docs(world: &World) -> LibraryServer {
    let config = json!({"url": "https://docs.test/mcp", "headers": {"Authorization": "Bearer in-library"}});
    world
        .owner
        .create_mcp_server(world.workspace, &from(json!({"name": "docs", "config": config})))
        .await
        .unwrap()
}

async fn variables_are_counted_in_lists_and_read_on_record(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let set = async |env| world.owner.set_agent_env(agent.id, &from(json!({"custom_env": env}))).await;
    set(json!({"KEPT": "first-value", "DROPPED": "x"})).await.unwrap();
    set(json!({"KEPT": "****", "NEW": "y"})).await.unwrap();
    for name in
        ["PATH", "HOME", "USER", "SHELL", "TERM", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "MUSTER_X", "MULTICA_X"]
    {
        assert!(complaint(set(json!({name: "x"})).await).contains("cannot be overridden"));
    }
    assert!(complaint(set(json!({"DROPPED": "****"})).await).contains("no DROPPED"));
    let listed = json!(world.owner.agents(&AgentQuery::default()).await.unwrap());
    assert!(listed[0]["custom_env_key_count"] == 2 && !listed.to_string().contains("first-value"));

    world.assign("Fix", &agent).await;
    let order = daemon.order().await;
    assert_eq!(json!(order)["env"], json!({"KEPT": "first-value", "NEW": "y"}));
    assert_eq!(refusal(world.client(&order.token).agent_env(agent.id).await), 403);

    let before = world.owner.events(&EventQuery::default()).await.unwrap().seq;
    assert_eq!(world.owner.agent_env(agent.id).await.unwrap().custom_env["KEPT"].expose(), "first-value");
    let events = world.owner.events(&EventQuery { after: Some(before) }).await.unwrap().events;
    assert_eq!(Vec::from_iter(events.iter().map(|event| event.action)), [Action::SecretsRead]);
}

async fn only_its_owner_sees_an_agents_own_mcp_servers(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let (admin, _) = colleague(&world, "ada", Role::Admin).await;
    let own =
        |key| json!({"mcpServers": {"db": {"type": "stdio", "command": "db-mcp", "env": {"KEY": key}}}});
    for key in ["its-own", "****"] {
        world.owner.update_agent(agent.id, &from(json!({"mcp_config": own(key)}))).await.unwrap();
    }
    world.assign("Fix", &agent).await;
    let order = daemon.order().await;
    assert_eq!(servers(&order)["db"]["stdio"]["env"], json!({"KEY": "its-own"}));

    assert_eq!(json!(world.owner.agent(agent.id).await.unwrap().mcp_config), own("****"));
    for seen in [
        admin.agent(agent.id).await.unwrap(),
        admin.update_agent(agent.id, &from(json!({"description": "Builds"}))).await.unwrap(),
        world.client(&order.token).agent(agent.id).await.unwrap(),
        world.owner.agents(&AgentQuery::default()).await.unwrap().remove(0),
    ] {
        assert!(seen.mcp_config.is_none() && seen.mcp_config_redacted && seen.mcp_config_count == 1);
    }
    assert!(
        !json!(world.owner.events(&EventQuery { after: Some(0) }).await.unwrap())
            .to_string()
            .contains("db-mcp")
    );
    let cleared = world.owner.update_agent(agent.id, &from(json!({"mcp_config": null}))).await.unwrap();
    assert!(!cleared.mcp_config_redacted);
}

async fn the_library_is_kept_by_admins_and_attached_per_agent(world: World) {
    let (ada, _) = colleague(&world, "ada", Role::Member).await;
    let mut daemon = crate::daemon::Daemon::join(&ada, 20).await;
    let hers = json!({"name": "Hers", "runtime_id": daemon.runtime, "visibility": "workspace"});
    let (agent, docs) = (ada.create_agent(&from(hers)).await.unwrap(), add_docs(&world).await);
    let mut next_servers = async |title| {
        world.assign(title, &agent).await;
        servers(&daemon.order().await)
    };
    assert_eq!(refusal(ada.attach_mcp_server(agent.id, docs.id).await), 403);
    assert_eq!(refusal(ada.mcp_config(world.workspace, docs.id).await), 403);
    assert_eq!(
        refusal(ada.update_mcp_server(world.workspace, docs.id, &from(json!({"shared": true}))).await),
        403
    );
    assert_eq!(refusal(ada.delete_mcp_server(world.workspace, docs.id).await), 403);
    assert_eq!(next_servers("Without").await, json!({}));

    let config = world.owner.mcp_config(world.workspace, docs.id).await.unwrap();
    assert_eq!(config.headers["Authorization"].expose(), "****");
    let sent_back = from(json!({"shared": true, "config": config}));
    world.owner.update_mcp_server(world.workspace, docs.id, &sent_back).await.unwrap();
    ada.attach_mcp_server(agent.id, docs.id).await.unwrap();
    assert_eq!(next_servers("With").await["docs"]["http"]["headers"]["Authorization"], "Bearer in-library");
    let listed = json!(ada.mcp_servers(world.workspace).await.unwrap());
    assert!(listed[0]["agent_count"] == 1 && !listed.to_string().contains("docs.test"));

    assert!(!ada.enable_mcp_server(agent.id, docs.id, false).await.unwrap()[0].enabled);
    assert_eq!(next_servers("Disabled").await, json!({}));
    world.owner.delete_mcp_server(world.workspace, docs.id).await.unwrap();
    assert!(ada.agent_mcp_servers(agent.id).await.unwrap().is_empty());
}

async fn mcp_settings_that_could_not_work_are_refused(world: World) {
    let add = async |name: &str, config| {
        world.owner.create_mcp_server(world.workspace, &from(json!({"name": name, "config": config}))).await
    };
    for (name, config, cause) in [
        ("a.b", json!({"command": "x"}), "letters, digits"),
        ("a", json!({}), "either a command"),
        ("a", json!({"command": "x", "url": "https://a.test"}), "either a command"),
        ("a", json!({"type": "http", "command": "x"}), "either a command"),
        ("a", json!({"url": "file:///mcp"}), "http or https"),
        ("a", json!({"url": "https://a.test", "headers": {"Key": "a\r\nb: c"}}), "one line"),
        ("a", json!({"command": "x", "env": {"A=B": "c"}}), "not a variable's name"),
        ("a", json!({"command": "x", "env": {"KEY": "****"}}), "no KEY"),
        ("a", json!({"command": "x", "args": ["${machine:KEY}"]}), "put the secret in env"),
    ] {
        let complaint = complaint(add(name, config).await);
        assert!(complaint.contains(cause), "{complaint}");
    }
    for number in 0..200 {
        add(&format!("server-{number}"), json!({"command": "x"})).await.unwrap();
        if number == 0 {
            assert_eq!(refusal(add("SERVER-0", json!({"command": "x"})).await), 409);
        }
    }
    assert!(complaint(add("one-more", json!({"command": "x"})).await).contains("from 0 to 200"));

    let (_daemon, agent) = world.staffed().await;
    let library = world.owner.mcp_servers(world.workspace).await.unwrap();
    for server in &library[..50] {
        world.owner.attach_mcp_server(agent.id, server.id).await.unwrap();
    }
    assert!(
        complaint(world.owner.attach_mcp_server(agent.id, library[50].id).await).contains("from 0 to 50")
    );
}

async fn a_new_key_opens_every_secret(world: World) {
    let (daemon, agent) = world.staffed().await;
    let own = json!({"mcp_config": {"mcpServers": {"db": {"command": "db-mcp"}}}});
    world.owner.update_agent(agent.id, &from(own)).await.unwrap();
    world.owner.set_agent_env(agent.id, &from(json!({"custom_env": {"KEY": "sealed"}}))).await.unwrap();
    world.owner.attach_mcp_server(agent.id, add_docs(&world).await.id).await.unwrap();

    // As a rotation leaves the file if it is killed before the database has changed.
    let file = world.home.path().join("secret.key");
    let old = fs::read_to_string(&file).unwrap();
    fs::write(&file, format!("{}\r\n{old}\r\n", muster_core::Key::generate().expose())).unwrap();
    let mut config = None;
    let halfway = world.with(|used| config = Some(used.clone())).await;
    assert_eq!(halfway.owner.agent_env(agent.id).await.unwrap().custom_env["KEY"].expose(), "sealed");

    let rotate = move || muster_server::rotate_key(&config.unwrap());
    let rotation = tokio::task::spawn_blocking(rotate).await.unwrap().unwrap();
    assert!(fs::read_to_string(rotation.retired_key_file).unwrap().contains(&old));
    assert_eq!(fs::read_to_string(&file).unwrap().len(), 64);
    assert_eq!(refusal(world.owner.agent_env(agent.id).await), 409, "the old key still opens it");

    let restarted = world.replica().await;
    let mut daemon = daemon.reconnect(&restarted.owner, Vec::new()).await;
    restarted.assign("Fix", &agent).await;
    let order = daemon.order().await;
    assert_eq!((order.env["KEY"].expose(), order.mcp_servers.len()), ("sealed", 2));
}
