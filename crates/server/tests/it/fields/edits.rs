use futures_util::future::join_all;
use muster_api::*;
use rand::prelude::*;
use serde_json::json;

use super::*;
use crate::world::*;

on_both_databases!(
    only_a_change_to_the_same_text_is_a_conflict,
    a_batch_changes_all_or_nothing,
    a_hand_off_carries_its_note_and_its_model,
    long_and_simultaneous_cycles_are_refused,
    the_order_survives_thousands_of_moves_into_one_gap,
    random_moves_land_where_they_were_aimed,
);

async fn issues(world: &World, count: usize) -> Vec<Issue> {
    let titles: Vec<_> = (0..count).map(|number| format!("Issue {number}")).collect();
    let mut issues = Vec::new();
    for titles in titles.chunks(20) {
        issues.extend(join_all(titles.iter().map(|title| world.issue(title))).await);
    }
    issues.sort_by_key(|issue| issue.number);
    issues
}

async fn order(world: &World) -> Vec<i64> {
    let mut all = Vec::new();
    loop {
        match numbers(world, json!({ "offset": all.len() })).await {
            page if page.is_empty() => return all,
            page => all.extend(page),
        }
    }
}

async fn only_a_change_to_the_same_text_is_a_conflict(world: World) {
    let base = world.issue("A").await.revision;
    edit(&world, "MUS-1", json!({ "status": "in_progress", "title": "B" })).await;
    let write = async |text: String| {
        world.owner.update_issue("MUS-1", &from(json!({ "description": text, "base_revision": base }))).await
    };
    let attempts = join_all((0..8).map(|editor| write(format!("By {editor}")))).await;
    let (won, lost): (Vec<_>, Vec<_>) = attempts.into_iter().partition(Result::is_ok);
    let [Ok(winner)] = &won[..] else { panic!("{won:?}") };
    assert_eq!(world.owner.issue("MUS-1").await.unwrap().description, winner.description);
    lost.into_iter().for_each(|attempt| assert_refused(attempt, 409, "the description of MUS-1"));

    write(winner.description.clone().unwrap()).await.expect("repeating a change overwrites nothing");
    let retitle = from(json!({ "title": "C", "base_revision": base }));
    assert_refused(world.owner.update_issue("MUS-1", &retitle).await, 409, "the title of");
    edit(&world, "MUS-1", json!({ "priority": "low" })).await;
    edit(&world, "MUS-1", json!({ "description": "Merged", "base_revision": winner.revision })).await;
}

async fn a_batch_changes_all_or_nothing(world: World) {
    let (issues, bug) = (issues(&world, 4).await, label(&world, "Bug").await);
    let batch = async |keys: Value, updates| {
        world.owner.update_issues(&from(json!({ "issue_ids": keys, "updates": updates }))).await
    };
    let changes =
        json!({ "add_label_ids": [bug], "status": "done", "parent_issue_id": issues[2].id, "stage": 1 });
    assert_refused(
        batch(json!(["MUS-1", "MUS-2", "MUS-3"]), changes.clone()).await,
        400,
        "MUS-3: parent_issue_id",
    );
    assert_refused(batch(json!(["MUS-1", "MUS-9"]), changes.clone()).await, 404, "MUS-9");
    assert_refused(batch(json!(vec!["MUS-1"; 201]), changes.clone()).await, 400, "200");
    assert_eq!(world.owner.labels().await.unwrap()[0].usage_count, 0);
    assert_eq!(world.owner.issues(&from(json!({ "status": "todo" }))).await.unwrap().total, 4);

    assert_eq!(batch(json!(["MUS-1", issues[1].id, "mus-1"]), changes).await.unwrap().total, 2);
    assert_eq!(numbers(&world, json!({ "label_id": bug, "status": "done", "stage": "1" })).await, [2, 1]);
    assert_eq!(told(&world, "MUS-1", "parent_changed").await[0]["to_name"], "MUS-3");
    batch(json!(["MUS-1", "MUS-2"]), json!({ "move_after": issues[3].id })).await.unwrap();
    assert_eq!(order(&world).await, [4, 1, 2, 3]);
}

async fn a_hand_off_carries_its_note_and_its_model(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    world.issue("A").await;
    let mut hand_off =
        json!({ "assignee_type": "agent", "assignee_id": agent.id, "model": "large", "note": "a\0" });
    assert_refused(world.owner.update_issue("MUS-1", &from(hand_off.clone())).await, 400, "note");
    assert!(world.runs("MUS-1").await.is_empty());

    hand_off["note"] = json!("Start with the tax table.");
    edit(&world, "MUS-1", hand_off).await;
    let order = daemon.begin().await;
    assert!(order.prompt.contains("Start with the tax table."), "{}", order.prompt);
    assert_eq!(order.model.as_deref(), Some("large"));
    assert_eq!(numbers(&world, json!({ "working": true })).await, [1]);
    daemon.complete(&order, "Done.").await;
    assert_eq!(
        numbers(&world, json!({ "working": false, "needs_person": true, "model": "large" })).await,
        [1]
    );
    assert_eq!(world.runs("MUS-1").await.len(), 1);
}

async fn long_and_simultaneous_cycles_are_refused(world: World) {
    let ring = issues(&world, 300).await;
    let link = async |child: usize| {
        let under = from(json!({ "parent_issue_id": ring[(child + 1) % ring.len()].id }));
        world.owner.update_issue(&ring[child].identifier, &under).await
    };
    for child in 0..290 {
        link(child).await.unwrap();
    }
    let mut refused: Vec<_> =
        join_all((290..300).map(link)).await.into_iter().filter(Result::is_err).collect();
    assert_eq!(refused.len(), 1);
    assert_refused(refused.remove(0), 400, "its own ancestor");
}

async fn the_order_survives_thousands_of_moves_into_one_gap(world: World) {
    let issues = issues(&world, 1_002).await;
    let (anchor, movers) = (&issues[500], [&issues[..500], &issues[501..]].concat());
    for _ in 0..3 {
        for movers in movers.chunks(200) {
            let keys: Vec<_> = movers.iter().map(|issue| issue.id).collect();
            let batch = from(json!({ "issue_ids": keys, "updates": { "move_before": anchor.id } }));
            world.owner.update_issues(&batch).await.unwrap();
        }
        assert_eq!(
            order(&world).await,
            Vec::from_iter(movers.iter().chain([anchor]).map(|issue| issue.number))
        );
    }

    for movers in movers[..1_000].chunks(200) {
        let keys: Vec<_> = movers.iter().map(|issue| issue.id).collect();
        let batch = from(json!({ "issue_ids": keys, "updates": { "parent_issue_id": anchor.id } }));
        world.owner.update_issues(&batch).await.unwrap();
    }
    let one_more = from(json!({ "title": "One more", "parent_issue_id": anchor.id }));
    assert_refused(world.owner.create_issue(&one_more).await, 400, "at most 1000 sub-issues");
}

/// Half of the moves work the position out as a client would, and most go into one gap.
async fn random_moves_land_where_they_were_aimed(world: World) {
    issues(&world, 12).await;
    let mut random = StdRng::seed_from_u64(5);
    for issue in ["MUS-5", "MUS-6", "MUS-7"] {
        edit(&world, issue, json!({ "position": -4 })).await;
    }
    let mut column = world.owner.issues(&IssueQuery::default()).await.unwrap().issues;
    for _ in 0..300 {
        let moved = column.remove(random.random_range(1..column.len()));
        let index = if random.random_bool(0.9) { 1 } else { random.random_range(1..column.len()) };
        let (above, below) = (&column[index - 1], &column[index]);
        let place = match random.random_range(0..4) {
            0 => json!({ "move_after": above.id }),
            1 => json!({ "move_before": below.id }),
            _ => json!({ "position": above.position.midpoint(below.position) }),
        };
        column.insert(index, edit(&world, &moved.identifier, place).await);
        let wanted: Vec<_> = column.iter().map(|issue| issue.number).collect();
        column = world.owner.issues(&IssueQuery::default()).await.unwrap().issues;
        assert_eq!(Vec::from_iter(column.iter().map(|issue| issue.number)), wanted);
    }
}
