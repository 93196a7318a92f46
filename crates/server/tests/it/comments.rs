use muster_api::*;

use crate::world::*;

on_both_databases!(
    a_discussion_can_be_read_in_parts,
    resolving_folds_until_someone_replies,
    a_deleted_comment_is_owed_to_no_one
);

async fn reply(world: &World, parent: &Comment, content: &str) -> Comment {
    world
        .owner
        .add_comment(
            "MUS-1",
            &CreateComment { content: content.into(), parent_id: Some(parent.id), ..Default::default() },
        )
        .await
        .unwrap()
}

/// The threads `A` with replies `1`, `2` and `3`, then `B`, then `C`; `A` is the last to be active.
async fn discussion(world: &World) -> (Comment, Comment) {
    world.issue("Talk").await;
    let root = world.comment("MUS-1", "A").await;
    let first = reply(world, &root, "1").await;
    let second = reply(world, &first, "2").await;
    world.comment("MUS-1", "B").await;
    world.comment("MUS-1", "C").await;
    reply(world, &root, "3").await;
    (root, second)
}

async fn read(world: &World, query: &CommentQuery) -> (String, CommentPage) {
    let page = world.owner.comments_where("MUS-1", query).await.unwrap();
    (page.items.iter().map(|comment| comment.content.as_str()).collect(), page)
}

async fn a_discussion_can_be_read_in_parts(world: World) {
    let (_, second) = discussion(&world).await;
    let all = CommentQuery::default();
    let thread = CommentQuery { thread: Some(second.id), ..all.clone() };
    for (mut query, expected) in [
        (all.clone(), vec!["A12BC3"]),
        (thread.clone(), vec!["A123"]),
        (CommentQuery { tail: Some(2), ..thread }, vec!["A23", "A1"]),
        (CommentQuery { recent: Some(2), ..all.clone() }, vec!["A12C3", "B"]),
        (CommentQuery { since: Some("2999-01-01T00:00:00+02:00".into()), ..all.clone() }, vec![""]),
    ] {
        let mut pages = Vec::new();
        while pages.is_empty() || query.before.is_some() {
            let (text, page) = read(&world, &query).await;
            pages.push(text);
            (query.before, query.before_id) = page.earlier.unzip();
        }
        assert_eq!(pages, expected);
    }
    let (roots, page) = read(&world, &CommentQuery { roots_only: Some(true), ..all.clone() }).await;
    assert_eq!((roots.as_str(), page.items[0].digest.reply_count), ("ABC", Some(3)));

    world.comment("MUS-1", &"长".repeat(201)).await;
    let last =
        read(&world, &CommentQuery { summary: Some(true), ..all.clone() }).await.1.items.pop().unwrap();
    assert_eq!((last.content.chars().count(), last.digest.content_truncated), (200, Some(true)));
    for query in [
        CommentQuery { tail: Some(1), ..all.clone() },
        CommentQuery { since: Some("yesterday".into()), ..all },
    ] {
        assert_eq!(refusal(world.owner.comments_where("MUS-1", &query).await), 400);
    }
}

async fn resolving_folds_until_someone_replies(world: World) {
    let (root, second) = discussion(&world).await;
    let folded = CommentQuery { fold: Some(true), ..Default::default() };
    world.owner.resolve_comment(root.id).await.unwrap();
    assert!(world.owner.resolve_comment(second.id).await.unwrap().resolved_at.is_some());
    let (text, page) = read(&world, &folded).await;
    assert_eq!(
        (text.as_str(), page.items[0].digest.folded_count, page.items[0].resolved_at),
        ("A2BC", Some(2), None)
    );
    reply(&world, &root, "4").await;
    assert_eq!(read(&world, &folded).await.0, "A12BC34");

    let member = world.client(&world.person("member", Some(Role::Member)).await);
    assert_eq!(refusal(member.delete_comment(root.id).await), 403);
    world.owner.delete_comment(second.parent_id.unwrap()).await.unwrap();
    assert_eq!(read(&world, &folded).await.0, "ABC34");
}

async fn a_deleted_comment_is_owed_to_no_one(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    daemon.complete(&order, "Done").await;

    let cause = world.comment(&key, "The password is swordfish").await;
    let order = daemon.begin().await;
    let waiting = world.comment(&key, "Oops").await;
    for comment in [cause, waiting] {
        world.owner.delete_comment(comment.id).await.unwrap();
    }
    daemon.complete(&order, "Noted").await;
    assert!(daemon.orders().await.is_empty());
    assert_eq!(world.runs(&key).await[0].trigger_summary, "A deleted comment");
    assert_eq!(read(&world, &CommentQuery::default()).await.0, "DoneNoted");
}
