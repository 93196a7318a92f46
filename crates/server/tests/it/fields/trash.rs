use std::time::Duration;

use muster_api::*;
use muster_core::issues::trash;
use reqwest::Method;
use serde_json::json;

use super::*;
use crate::world::*;

on_both_databases!(
    a_deleted_issue_comes_back_whole,
    it_comes_back_without_what_has_gone,
    after_thirty_days_it_is_purged,
);

fn selection(keys: &[&str]) -> IssueSelection {
    from(json!({ "issue_ids": keys }))
}

async fn a_deleted_issue_comes_back_whole(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let bug = label(&world, "Bug").await;
    world.assign("Parent", &agent).await;
    let order = daemon.begin().await;
    let parent = edit(&world, "MUS-1", json!({ "label_ids": [bug], "metadata": { "a": 1 } })).await.id;
    world.comment("MUS-1", "Owed to the next run").await;
    for title in ["Goes too", "Stays"] {
        world.owner.create_issue(&from(json!({ "title": title, "parent_issue_id": parent }))).await.unwrap();
    }
    assert_refused(world.owner.delete_issues(&selection(&["MUS-1", "MUS-9"])).await, 404, "MUS-9");
    world.owner.delete_issues(&selection(&["MUS-1", "MUS-2"])).await.unwrap();

    assert_eq!(daemon.cancellation().await, order.lease);
    assert!(daemon.orders().await.is_empty());
    for path in ["", "/comments", "/timeline", "/task-runs"] {
        assert_eq!(world.send(Method::GET, &format!("/api/issues/{parent}{path}"), "").await.0, 404);
    }
    let left = world.owner.issues(&IssueQuery::default()).await.unwrap();
    assert_eq!((left.total, left.issues.len(), left.issues[0].parent_issue_id), (1, 1, None));
    assert_eq!(world.owner.labels().await.unwrap()[0].usage_count, 0);
    let trash = world.owner.trash(&TrashQuery::default()).await.unwrap();
    assert_eq!((trash.total, trash.issues[0].issue.workspace_id), (2, world.workspace));

    world.owner.restore_issues(&selection(&["MUS-2", "MUS-1"])).await.unwrap();
    assert_eq!(numbers(&world, json!({ "parent_issue_id": parent })).await, [3, 2]);
    assert_eq!(numbers(&world, json!({ "label_id": bug, "metadata": r#"{"a":1}"# })).await, [1]);
    assert_eq!(world.owner.comments("MUS-1").await.unwrap().items.len(), 1);
    assert!(world.standing("MUS-1").await.1.is_some(), "an agent's issue has a run or a notice");
    assert_eq!(world.runs("MUS-1").await.len(), 1);
    assert_eq!(refusal(world.owner.restore_issues(&selection(&["MUS-1"])).await), 404);
}

async fn it_comes_back_without_what_has_gone(world: World) {
    let (bug, size) =
        (label(&world, "Bug").await, property(&world, "Size", "multi_select", &["S", "M"]).await);
    let project = world.owner.create_project(&from(json!({ "title": "Shop" }))).await.unwrap().id;
    let (top, values) = (world.issue("Top").await.id, json!({ size.id.to_string(): ["S", "M"] }));
    let middle = json!({
        "title": "Middle", "status": status(&world, "QA", "in_review").await, "project_id": project,
        "label_ids": [bug], "properties": values, "parent_issue_id": top,
    });
    let middle = world.owner.create_issue(&from(middle)).await.unwrap().id;
    let bottom = json!({ "title": "Bottom", "parent_issue_id": middle });
    let bottom = world.owner.create_issue(&from(bottom)).await.unwrap().id;
    assert_eq!(world.send(Method::DELETE, "/api/issues/MUS-2", "").await.0, 204);

    world.owner.delete_label(bug).await.unwrap();
    world.owner.delete_project(project).await.unwrap();
    world.owner.delete_status("qa", &StatusRemoval::default()).await.unwrap();
    let fewer = from(json!({ "config": { "options": [{ "name": "M" }] } }));
    world.owner.update_property(size.id, &fewer).await.unwrap();
    edit(&world, "MUS-1", json!({ "parent_issue_id": bottom })).await;

    let issue: Issue = from(world.send(Method::POST, "/api/issues/MUS-2/restore", "").await.1);
    assert_eq!((&*issue.status, issue.project_id, issue.labels.len()), ("in_review", None, 0));
    assert_eq!(issue.properties[&size.id.to_string()], json!([size.config.options[1].id]));
    assert_eq!(issue.parent_issue_id, Some(top));
    assert_eq!(world.owner.issue("MUS-3").await.unwrap().parent_issue_id, None, "that would be a cycle");
}

async fn after_thirty_days_it_is_purged(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("A", &agent).await;
    let order = daemon.begin().await;
    daemon.complete(&order, "Done.").await;
    world.owner.delete_issues(&selection(&[&key])).await.unwrap();
    for (days, left) in [(29, 1), (31, 0)] {
        let workspace = world.workspace;
        let passing = move |tx: &mut muster_core::Tx| {
            trash::age(tx, Duration::from_hours(days * 24))?;
            trash::purge(tx, workspace)
        };
        world.behind_its_back(passing).await;
        assert_eq!(world.owner.trash(&TrashQuery::default()).await.unwrap().total, left);
    }
    assert_eq!(refusal(world.owner.restore_issues(&selection(&[&key])).await), 404);
    assert_eq!(refusal(world.owner.run(order.lease.run_id).await), 404);
    assert_eq!(world.issue("B").await.number, 2);
}
