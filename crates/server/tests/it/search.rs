use muster_api::*;
use muster_client::Client;
use reqwest::Method;
use serde_json::json;

use crate::world::{World, refusal};

on_both_databases!(
    titles_come_before_descriptions_and_comments,
    chinese_text_identifiers_and_keys_are_found,
    results_follow_each_change_at_once,
    an_index_is_built_past_what_has_been_purged,
    pages_add_up_to_the_total,
    a_query_is_only_ever_text,
    another_workspace_finds_nothing,
);

fn query(text: &str) -> SearchQuery {
    SearchQuery { q: text.into(), ..Default::default() }
}

async fn numbers(client: &Client, query: &SearchQuery) -> Vec<i64> {
    client.search_issues(query).await.unwrap().issues.iter().map(|hit| hit.issue.number).collect()
}

async fn describe(world: &World, title: &str, description: &str) -> Issue {
    let issue =
        CreateIssue { title: title.into(), description: Some(description.into()), ..Default::default() };
    world.owner.create_issue(&issue).await.unwrap()
}

async fn titles_come_before_descriptions_and_comments(world: World) {
    world.issue("Refunds are rounded").await;
    describe(&world, "Totals", "Check that a\nrefund is exact.").await;
    let discussed = world.issue("Invoices").await;
    let comment = world.comment(&discussed.identifier, "Is this about REFUNDS?").await;
    world.issue("Unrelated").await;

    let found = world.owner.search_issues(&query("refund")).await.unwrap();
    let passages: Vec<_> = found.issues.iter().map(|hit| (hit.match_source, &*hit.matched_snippet)).collect();
    assert_eq!(
        passages,
        [
            (MatchSource::Title, "Refunds are rounded"),
            (MatchSource::Description, "Check that a refund is exact."),
            (MatchSource::Comment, "Is this about REFUNDS?"),
        ]
    );
    assert_eq!((found.total, found.issues[2].matched_comment_id), (3, Some(comment.id)));
    assert_eq!(numbers(&world.owner, &query("exact totals")).await, [2]);
}

async fn chinese_text_identifiers_and_keys_are_found(world: World) {
    let first = describe(&world, "导出订单时失败", "Thrown by parseOrderRow in order_export.rs").await;
    for number in 2..=12 {
        world.issue(&format!("Filler {}", "x".repeat(number))).await;
    }
    for text in ["订单", "出", "OrderRow", "export", "parse_order", "#1"] {
        assert_eq!(numbers(&world.owner, &query(text)).await, [1], "{text}");
    }
    world.set_status(&first.identifier, "done").await;
    assert_eq!(numbers(&world.owner, &query(&first.identifier.to_lowercase())).await, [1, 12, 11, 10]);

    // The most distinct terms that a description can hold.
    let han = |index: u32| char::from_u32(0x20000 + index).unwrap();
    let long: String = (0..99_990).flat_map(|index| [han(index % 400), han(400 + index / 400)]).collect();
    describe(&world, "Long", &format!("{long} ending")).await;
    assert_eq!(numbers(&world.owner, &query("ending")).await, [13]);
}

async fn results_follow_each_change_at_once(world: World) {
    let key = describe(&world, "Apple", "Banana").await.identifier;
    let found = async |text| !numbers(&world.owner, &query(text)).await.is_empty();
    let comment = world.comment(&key, "Cherry").await;
    assert!(found("apple").await && found("banana").await && found("cherry").await);

    let path = format!("/api/issues/{key}");
    world.send(Method::PUT, &path, json!({"title": "Damson", "description": null})).await;
    assert!(found("damson").await && !found("apple").await && !found("banana").await);

    world.set_status(&key, "cancelled").await;
    assert!(!found("damson").await && !found("cherry").await);
    assert_eq!(
        numbers(&world.owner, &SearchQuery { include_closed: Some(true), ..query("cherry") }).await,
        [1]
    );
    world.set_status(&key, "todo").await;
    assert!(found("cherry").await);

    world.owner.delete_comment(comment.id).await.unwrap();
    assert!(!found("cherry").await && found("damson").await);
}

/// As after a restore, the index starts from the first event. The purge leaves more than one step's gap.
async fn an_index_is_built_past_what_has_been_purged(world: World) {
    use muster_core::issues::trash;

    use crate::imports::{Import, comment, issue};
    let import = Import::start(&world).await;
    import.send([issue(1, None)]).await;
    for _ in 0..2 {
        import.send((0..150).map(|_| comment(1, "Noted"))).await;
    }
    assert_eq!(world.send(Method::DELETE, "/api/issues/OLD-1", "").await.0, 204);
    let later = world.issue("Refunds").await;
    let workspace = world.workspace;
    let purge = move |tx: &mut muster_core::Tx| {
        trash::age(tx, std::time::Duration::from_hours(31 * 24))?;
        trash::purge(tx, workspace)?;
        muster_core::fixtures::empty_search_index(tx)
    };
    world.behind_its_back(purge).await;
    assert_eq!(numbers(&world.owner, &query("refunds")).await, [later.number]);
}

async fn pages_add_up_to_the_total(world: World) {
    let titles: Vec<_> = (0..300).map(|number| format!("Crash {number}")).collect();
    futures_util::future::join_all(titles.iter().map(|title| world.issue(title))).await;
    let mut all = Vec::new();
    for offset in (0..=300).step_by(50) {
        let page = SearchQuery { limit: Some(500), offset: Some(offset), ..query("crash") };
        assert_eq!(world.owner.search_issues(&page).await.unwrap().total, 300);
        all.extend(numbers(&world.owner, &page).await);
    }
    assert_eq!(all, Vec::from_iter((1..=300).rev()));
}

async fn a_query_is_only_ever_text(world: World) {
    world.issue("Near or not, it's 100% terms").await;
    for text in ["NEAR(or not)", "\"it's", "100%", "terms:* & !not", "or\\"] {
        assert_eq!(numbers(&world.owner, &query(text)).await, [1], "{text}");
    }
    for text in ["", "%", "a\0b", &"long ".repeat(101)] {
        assert_eq!(refusal(world.owner.search_issues(&query(text)).await), 400, "{text:?}");
    }
}

async fn another_workspace_finds_nothing(world: World) {
    world.issue("Confidential").await;
    assert_eq!(numbers(&world.owner, &query("confidential")).await, [1]);
    let (_, other) =
        world.send(Method::POST, "/api/workspaces", json!({"name": "Other", "slug": "other"})).await;
    let there = world.owner.clone().in_workspace(other["id"].as_str().unwrap().parse().unwrap());
    assert_eq!(there.search_issues(&query("confidential")).await.unwrap().total, 0);
}
