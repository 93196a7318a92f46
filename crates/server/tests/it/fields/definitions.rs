use muster_api::StatusCategory::*;
use muster_api::*;
use reqwest::Method;
use serde_json::{Value, json};

use super::*;
use crate::world::*;

on_both_databases!(
    a_deleted_label_leaves_its_issues_but_not_their_history,
    an_issue_whose_labels_are_all_deleted_has_none,
    each_type_of_property_takes_only_its_own_values,
    options_keep_their_ids_and_stay_while_held,
    metadata_holds_only_small_scalars,
    a_custom_status_behaves_as_its_category,
    views_are_private_until_shared,
    only_admins_define_and_a_run_only_applies,
    definitions_have_limits,
);

async fn an_issue_whose_labels_are_all_deleted_has_none(world: World) {
    let (bug, docs) = (label(&world, "Bug").await, label(&world, "Docs").await);
    for (title, labels) in [("A", vec![bug]), ("B", vec![bug, docs]), ("C", vec![docs])] {
        world.owner.create_issue(&from(json!({ "title": title, "label_ids": labels }))).await.unwrap();
    }
    for (deleted, bare) in [(bug, &[1][..]), (docs, &[3, 2, 1])] {
        world.owner.delete_label(deleted).await.unwrap();
        assert_eq!(numbers(&world, json!({ "label_id": "none" })).await, bare);
    }
}

async fn a_deleted_label_leaves_its_issues_but_not_their_history(world: World) {
    let (bug, docs) = (label(&world, "Bug").await, label(&world, "文档").await);
    assert_refused(world.owner.create_label(&from(json!({ "name": " bUG" }))).await, 409, "\"Bug\"");
    assert_refused(
        world.owner.create_label(&from(json!({ "name": "x", "color": "red" }))).await,
        400,
        "color",
    );
    world.owner.create_issue(&from(json!({ "title": "A", "label_ids": [docs] }))).await.unwrap();
    for _ in 0..2 {
        let (_, reply) =
            world.send(Method::POST, "/api/issues/MUS-1/labels", json!({ "label_id": bug })).await;
        let labels = from::<LabelList>(reply).labels;
        assert_eq!(
            Vec::from_iter(labels.iter().map(|it| (&*it.name, it.usage_count))),
            [("Bug", 1), ("文档", 1)]
        );
    }
    let unknown = from(json!({ "add_label_ids": [LabelId::random()] }));
    assert_refused(world.owner.update_issue("MUS-1", &unknown).await, 400, "not found");

    world.owner.delete_label(bug).await.unwrap();
    assert_eq!(world.owner.issue("MUS-1").await.unwrap().labels.len(), 1);
    assert_eq!(numbers(&world, json!({ "label_id": bug })).await, [0; 0]);
    let added = told(&world, "MUS-1", "label_added").await;
    assert_eq!(added, [json!({ "label_id": bug, "name": "Bug", "color": "#6b7280" })]);
    world.send(Method::DELETE, &format!("/api/issues/MUS-1/labels/{docs}"), "").await;
    assert_eq!(numbers(&world, json!({ "label_id": "none" })).await, [1]);
    assert_eq!(world.owner.labels().await.unwrap()[0].usage_count, 0);
}

async fn each_type_of_property_takes_only_its_own_values(world: World) {
    let me = format!("member:{}", world.issue("A").await.creator_id);
    let stranger = format!("member:{}", UserId::random());
    for (kind, good, shown, bad) in [
        (
            "text",
            json!("舍入 ".repeat(600)),
            &*"舍入 ".repeat(600),
            json!([1, "a\0b", " ", "x".repeat(2_001)]),
        ),
        ("number", json!(-1.5), "-1.5", json!(["1", true, [1]])),
        ("select", json!("b"), "B", json!(["C", ["A"], OptionId::random()])),
        ("multi_select", json!(["B", "A", "b"]), "B, A", json!([["A", "C"], [["A"]], vec!["A"; 101]])),
        ("date", json!("2030-1-5"), "2030-01-05", json!(["2030-02-30", 20300105])),
        ("checkbox", json!(false), "false", json!(["true", 0])),
        ("url", json!("https://a.test/b"), "https://a.test/b", json!(["javascript:alert(1)", "a.test"])),
        ("actor", json!(me), "Owner", json!([stranger, "Owner", [me]])),
        ("multi_actor", json!([me, me]), "Owner", json!([[me, stranger], { "a": 1 }])),
    ] {
        let options: &[_] = if kind.ends_with("select") { &["A", "B"] } else { &[] };
        let id = property(&world, kind, kind, options).await.id;
        let path = format!("/api/issues/MUS-1/properties/{id}");
        let (_, set) = world.send(Method::PUT, &path, json!({ "value": good })).await;
        assert_eq!(told(&world, "MUS-1", "property_changed").await.last().unwrap()["to_name"], shown);
        for value in from::<Vec<Value>>(bad) {
            let (status, reply) = world.send(Method::PUT, &path, json!({ "value": value })).await;
            assert_eq!(status, 400, "{kind} took {value}: {reply}");
        }
        assert_eq!(json!(world.owner.issue("MUS-1").await.unwrap().properties), set["properties"]);
        let holders = json!({ "properties": json!({ id.to_string(): good }).to_string() });
        assert_eq!(numbers(&world, holders.clone()).await, [1], "{kind}");
        assert_eq!(world.send(Method::DELETE, &path, "").await.1, json!({ "properties": {} }));
        assert_eq!(numbers(&world, holders).await, [0; 0], "{kind}");
    }
}

async fn options_keep_their_ids_and_stay_while_held(world: World) {
    let Property { id, config, .. } = property(&world, "Size", "select", &["S", "M", "L"]).await;
    let [small, medium, _] = &config.options[..] else { panic!() };
    world.issue("A").await;
    edit(&world, "MUS-1", json!({ "properties": { id.to_string(): "M" } })).await;
    let change = async |changes| world.owner.update_property(id, &from(changes)).await;

    assert_refused(change(json!({ "config": { "options": [{ "name": "S" }] } })).await, 409, "\"M\"");
    let options = json!([{ "id": medium.id, "name": "Medium" }, { "name": "s", "color": "#FF0000" }]);
    let changed = change(json!({ "config": { "options": options }, "archived": true })).await.unwrap();
    let options: Vec<_> = changed.config.options.iter().map(|it| (it.id, &*it.color)).collect();
    assert_eq!((options, changed.usage_count), (vec![(medium.id, "#6b7280"), (small.id, "#ff0000")], 1));

    assert!(world.owner.properties(&PropertyQuery::default()).await.unwrap().is_empty());
    let another = from(json!({ "properties": { id.to_string(): "S" } }));
    assert_refused(world.owner.update_issue("MUS-1", &another).await, 400, "archived");
    assert!(
        edit(&world, "MUS-1", json!({ "properties": { id.to_string(): null } })).await.properties.is_empty()
    );
}

async fn metadata_holds_only_small_scalars(world: World) {
    world.issue("A").await;
    let metadata = json!({ "ci.run-id": 9_007_199_254_740_993_i64, "log": "é".repeat(8_000), "ok": true });
    assert_eq!(json!(edit(&world, "MUS-1", json!({ "metadata": metadata })).await.metadata), metadata);
    for (wanted, found) in [
        (json!({ "ci.run-id": 9_007_199_254_740_993_i64, "ok": true }), 1),
        (json!({ "ci.run-id": 9_007_199_254_740_992_i64 }), 0),
        (json!({ "ok": "true" }), 0),
        (json!({ "log": metadata["log"].as_str().unwrap()[..600] }), 0),
    ] {
        assert_eq!(numbers(&world, json!({ "metadata": wanted.to_string() })).await.len(), found, "{wanted}");
    }
    let many: JsonObject = (0..48).map(|key| (format!("k{key}"), json!(1))).collect();
    for (bad, named) in [
        (json!({ "1st": 1 }), "metadata key"),
        (json!({ "k".repeat(65): 1 }), "up to 64"),
        (json!({ "k": [1] }), "a string, a number or a boolean"),
        (json!({ "k": "a\0" }), "NUL"),
        (json!({ "k": "x".repeat(8_001) }), "limit of 8000"),
        (json!(many), "at most 50"),
    ] {
        assert_refused(
            world.owner.update_issue("MUS-1", &from(json!({ "metadata": bad }))).await,
            400,
            named,
        );
    }
    world.send(Method::DELETE, "/api/issues/MUS-1/metadata/ok", "").await;
    let last = told(&world, "MUS-1", "metadata_changed").await.pop();
    assert_eq!(last, Some(json!({ "key": "ok", "from": true, "to": null })));
}

async fn a_custom_status_behaves_as_its_category(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let project = world.owner.create_project(&from(json!({ "title": "Shop" }))).await.unwrap().id;
    let keys = [status(&world, "Ice box", "backlog").await, status(&world, "就绪", "todo").await];
    assert_eq!(keys, ["ice_box", "就绪"]);
    status(&world, "Shipped", "done").await;
    let taken = from(json!({ "name": "in Review", "category": "todo" }));
    assert_refused(world.owner.create_status(&taken).await, 409, "In review");

    let frozen =
        CreateIssue { status: Some("Ice Box".into()), project_id: Some(project), ..for_agent("A", &agent) };
    world.owner.create_issue(&frozen).await.unwrap();
    assert!(world.runs("MUS-1").await.is_empty());
    world.set_status("MUS-1", "就绪").await;
    assert_eq!(numbers(&world, json!({ "status_category": "todo" })).await, [1]);
    assert_eq!(numbers(&world, json!({ "status": "todo" })).await, [0; 0]);
    let order = daemon.begin().await;
    assert_refused(
        world.client(&order.token).update_issue("MUS-1", &status_change("shipped")).await,
        403,
        "person",
    );
    daemon.complete(&order, "Done.").await;
    assert_eq!(world.standing("MUS-1").await.0, InReview);
    world.set_status("MUS-1", "shipped").await;
    assert_eq!(world.owner.project(project).await.unwrap().done_count, 1);

    let elsewhere = StatusRemoval { move_to: Some("todo".into()) };
    assert_refused(world.owner.delete_status("shipped", &elsewhere).await, 400, "category done");
    assert_refused(world.owner.delete_status("done", &StatusRemoval::default()).await, 400, "built in");
    world.owner.delete_status("shipped", &StatusRemoval::default()).await.unwrap();
    let moved = told(&world, "MUS-1", "status_changed").await.pop();
    assert_eq!(moved, Some(json!({ "from": "shipped", "to": "done", "from_name": "Shipped" })));

    // The key comes back with another meaning.
    status(&world, "Shipped", "blocked").await;
    assert_eq!(world.set_status("MUS-1", "shipped").await.status_category, Blocked);
    assert_eq!(world.owner.project(project).await.unwrap().done_count, 0);
    assert_eq!(world.runs("MUS-1").await.len(), 1);
}

async fn views_are_private_until_shared(world: World) {
    let ada = world.client(&world.person("ada", Some(Role::Member)).await);
    let bob = world.client(&world.person("bob", Some(Role::Member)).await);
    let filter = json!({ "assignee_id": "me", "due_date": "..today-1", "sort": "priority" });
    let new = json!({ "name": "Overdue", "filter": filter, "display": { "layout": "list" } });
    let view = ada.create_view(&from(new)).await.unwrap();
    assert_eq!((&view.filter, &view.display["layout"]), (&from(filter), &json!("list")));
    assert!(world.owner.views().await.unwrap().is_empty());
    assert_eq!(refusal(world.owner.delete_view(view.id).await), 404);

    ada.update_view(view.id, &from(json!({ "shared": true }))).await.unwrap();
    assert_eq!(bob.views().await.unwrap()[0].name, "Overdue");
    assert_eq!(refusal(bob.delete_view(view.id).await), 403);
    assert_refused(
        ada.update_view(view.id, &from(json!({ "filter": { "status": "nope" } }))).await,
        400,
        "nope",
    );
    let large = from(json!({ "display": { "a": "x".repeat(16_384) } }));
    assert_refused(ada.update_view(view.id, &large).await, 400, "display");
    world.owner.delete_view(view.id).await.unwrap();
}

async fn only_admins_define_and_a_run_only_applies(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let member = world.client(&world.person("ada", Some(Role::Member)).await);
    let bug = member.create_label(&from(json!({ "name": "Bug" }))).await.unwrap().id;
    assert_eq!(refusal(member.delete_label(bug).await), 403);
    assert_eq!(refusal(member.create_property(&from(json!({ "name": "A", "type": "url" }))).await), 403);
    assert_eq!(refusal(member.create_status(&from(json!({ "name": "A", "category": "todo" }))).await), 403);

    let key = world.assign("A", &agent).await;
    assert_eq!(refusal(member.update_issue(&key, &from(json!({ "model": "dearest" }))).await), 403);
    let run = world.client(&daemon.begin().await.token);
    assert_eq!(refusal(run.create_label(&from(json!({ "name": "Mine" }))).await), 403);
    assert_eq!(refusal(run.delete_issues(&from(json!({ "issue_ids": [key] }))).await), 403);
    assert_eq!(
        run.update_issue(&key, &from(json!({ "add_label_ids": [bug] }))).await.unwrap().labels.len(),
        1
    );

    let other = world.owner.create_workspace(&from(json!({ "name": "Other" }))).await.unwrap().id;
    let other = world.owner.clone().in_workspace(other);
    assert_refused(
        other.create_issue(&from(json!({ "title": "B", "label_ids": [bug] }))).await,
        400,
        "not found",
    );
    other.create_issue(&from(json!({ "title": "B" }))).await.unwrap();
    let foreign = from(json!({ "id": world.owner.issue(&key).await.unwrap().id }));
    assert_eq!(other.issues(&foreign).await.unwrap().total, 0);
}

async fn definitions_have_limits(world: World) {
    for (path, limit, more) in [
        ("/api/labels", 1_000, json!({})),
        ("/api/properties", 200, json!({ "type": "text" })),
        ("/api/issue-statuses", 50, json!({ "category": "todo" })),
        ("/api/views", 200, json!({})),
    ] {
        for number in 0..=limit {
            let mut new = more.clone();
            new["name"] = json!(format!("n{number}"));
            assert_eq!(
                world.send(Method::POST, path, new).await.0,
                if number < limit { 201 } else { 400 },
                "{path}"
            );
        }
    }
    let labels: Vec<_> = world.owner.labels().await.unwrap().iter().map(|label| label.id).collect();
    world.owner.create_issue(&from(json!({ "title": "A", "label_ids": labels[..50] }))).await.unwrap();
    let one_more = from(json!({ "add_label_ids": [labels[50]] }));
    assert_refused(world.owner.update_issue("MUS-1", &one_more).await, 400, "at most 50");
}
