use muster_api::*;

use crate::world::*;

on_both_databases!(
    a_discussion_can_be_read_in_parts,
    resolving_folds_until_someone_replies,
    a_deleted_comment_is_owed_to_no_one,
    only_its_author_edits_and_never_over_a_newer_text,
    a_reaction_counts_once_per_person,
    paging_by_number_misses_nothing,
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

async fn only_its_author_edits_and_never_over_a_newer_text(world: World) {
    world.issue("Talk").await;
    let author = world.client(&world.person("author", Some(Role::Member)).await);
    let first = CreateComment { content: "First".into(), ..Default::default() };
    let id = author.add_comment("MUS-1", &first).await.unwrap().id;
    let edit = |content: &str, revision| UpdateComment {
        content: content.into(),
        expected_revision: Some(revision),
        ..Default::default()
    };
    // Neither is an edit, so neither makes one stale.
    world.owner.resolve_comment(id).await.unwrap();
    world.owner.react(id, "👍").await.unwrap();

    assert_eq!(refusal(world.owner.update_comment(id, &edit("The owner's", 1)).await), 403);
    assert_eq!(author.update_comment(id, &edit("Second", 1)).await.unwrap().revision, 2);
    assert_eq!(refusal(author.update_comment(id, &edit("From another tab", 1)).await), 409);
    assert_eq!(refusal(author.update_comment(id, &edit(" ", 2)).await), 400);
    assert_eq!(world.owner.comment(id).await.unwrap().content, "Second");
}

async fn a_reaction_counts_once_per_person(world: World) {
    world.issue("Talk").await;
    let id = world.comment("MUS-1", "Shipped").await.id;
    let member = world.client(&world.person("member", Some(Role::Member)).await);
    for (client, emoji) in [(&world.owner, "🎉"), (&world.owner, "🎉"), (&member, "🎉"), (&member, "#️⃣")]
    {
        client.react(id, emoji).await.unwrap();
    }
    assert_eq!(member.unreact(id, "#️⃣").await.unwrap().reactions.len(), 2);
    assert_eq!(member.unreact(id, "🎉").await.unwrap().reactions.len(), 1);
    for not_emoji in ["", ":tada:", "🎉\0", "🎉 🎉", &"🎉".repeat(17)] {
        assert_eq!(refusal(member.react(id, not_emoji).await), 400);
    }
    for (count, face) in ('😀'..).take(21).enumerate() {
        assert_eq!(member.react(id, &face.to_string()).await.is_ok(), count < 20);
    }
}

async fn paging_by_number_misses_nothing(world: World) {
    discussion(&world).await;
    world.set_status("MUS-1", "done").await;
    world.owner.unsubscribe("MUS-1", &SubscriberChoice::default()).await.unwrap();
    world.comment("MUS-1", "D").await;

    let (text, page) = read(&world, &CommentQuery { limit: Some(4), ..Default::default() }).await;
    assert_eq!((text.as_str(), page.truncated), ("BC3D", true));
    let (text, page) =
        read(&world, &CommentQuery { before_seq: Some(page.items[0].seq), ..Default::default() }).await;
    assert_eq!((text.as_str(), page.truncated), ("A12", false));

    let (mut query, mut pages) = (TimelineQuery { limit: Some(4), before_seq: None }, Vec::new());
    while pages.is_empty() || query.before_seq.is_some() {
        let page = world.owner.timeline_where("MUS-1", &query).await.unwrap();
        query.before_seq = page.truncated.then_some(page.items[0].seq);
        let words = page.items.into_iter().map(|entry| match entry.body {
            TimelineBody::Activity { action, .. } => action.to_string(),
            TimelineBody::Comment { content, .. } => content,
        });
        pages.push(words.collect::<Vec<_>>().join(" "));
    }
    assert_eq!(pages, ["C 3 status_changed D", "A 1 2 B", "created"]);
    query.limit = Some(2_001);
    assert_eq!(refusal(world.owner.timeline_where("MUS-1", &query).await), 400);
}
