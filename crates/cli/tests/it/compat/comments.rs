use serde_json::{Value, json};

use super::{Cli, has, id, is, text};

with_each_cli!(threads, attachments, uploading_from_a_run);

const ATTACHMENT: &str = "id created_at workspace_id issue_id comment_id uploader_type uploader_id filename \
    content_type size_bytes url download_url markdown_url";
const BYTES: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff";

fn contents(comments: &Value) -> Vec<&str> {
    comments.as_array().unwrap().iter().map(|comment| text(&comment["content"])).collect()
}

async fn threads(cli: Cli) {
    let (me, issue) = (cli.json("user profile get").await, cli.make("issue create --title Crash").await);
    let add = async |flags: String| cli.printed(&format!("issue comment add {issue} {flags}")).await;
    let list = async |flags: &str| cli.json(&format!("issue comment list {issue} {flags}")).await;

    let root = add("--content Why?".into()).await;
    has(&root, &["id created_at updated_at revision resolved_by_type resolved_by_id"]);
    is(
        &root,
        json!({
            "issue_id": issue, "author_type": "member", "author_id": me["id"], "content": "Why?", "type": "comment",
            "parent_id": null, "resolved_at": null, "reactions": [], "attachments": [],
        }),
    );
    let root = id(&root);
    is(&add(format!("--content Perhaps --parent {root}")).await, json!({"parent_id": root}));
    let answer = id(&add(format!("--content Because --parent {root}")).await);
    let long = "long ".repeat(60) + "end";
    cli.file("long.md", &long);
    let last = id(&add("--content-file long.md".into()).await);

    assert_eq!(contents(&list("").await), ["Why?", "Perhaps", "Because", &long]);
    assert_eq!(contents(&list(&format!("--thread {answer} --tail 1")).await), ["Why?", "Because"]);
    assert_eq!(contents(&list("--recent 1").await), [&long]);
    is(&list("--roots-only --summary").await, json!([{"reply_count": 2}, {"content_truncated": true}]));
    is(&list("--since 2999-01-01T00:00:00Z").await, json!([]));
    assert_eq!(list("--compact").await[0].get("issue_id"), None);

    let page = cli.try_run(&format!("issue comment list {issue} --recent 1 --output json")).await.stderr;
    let cursor = &page[page.find("--before ").expect("a cursor on stderr")..];
    let cursor = cursor.split_whitespace().take(4).collect::<Vec<_>>().join(" ");
    assert_eq!(contents(&list(&format!("--recent 1 {cursor}")).await), ["Why?", "Perhaps", "Because"]);

    let resolved = cli.printed(&format!("issue comment resolve {answer}")).await;
    is(&resolved, json!({"resolved_by_type": "member", "resolved_by_id": me["id"]}));
    is(&list("").await, json!([{"thread_resolved": true, "folded_count": 1}, {"id": answer}, {"id": last}]));
    assert_eq!(contents(&list("--full").await).len(), 4);
    is(&cli.printed(&format!("issue comment unresolve {answer}")).await, json!({"resolved_at": null}));
    cli.run(&format!("issue comment delete {root}")).await;
    is(&list("").await, json!([{"id": last}]));
}

async fn attachments(cli: Cli) {
    cli.file("shot.png", BYTES);
    cli.file("日志.txt", "Trace");
    let issue = cli.make("issue create --title Crash --attachment shot.png").await;
    let attached = cli.printed(&format!("issue get {issue}")).await["attachments"].take();
    has(&attached[0], &[ATTACHMENT]);
    is(
        &attached,
        json!([{"issue_id": issue, "filename": "shot.png", "content_type": "image/png", "size_bytes": BYTES.len()}]),
    );

    let comment =
        cli.printed(&format!("issue comment add {issue} --content Log --attachment 日志.txt")).await;
    is(&comment, json!({"attachments": [{"filename": "日志.txt", "comment_id": comment["id"]}]}));

    let folder = cli.computer.home.path().join("saved");
    std::fs::create_dir(&folder).unwrap();
    let saved = cli.printed(&format!("attachment download {} -o saved", id(&attached[0]))).await;
    has(&saved, &["path"]);
    is(&saved, json!({"id": attached[0]["id"], "filename": "shot.png", "size": BYTES.len().to_string()}));
    assert_eq!(std::fs::read(folder.join("shot.png")).unwrap(), BYTES);

    let outside = cli.computer.home.root().join("outside.txt");
    std::fs::write(&outside, "Private").unwrap();
    let add = format!("issue comment add {issue} --content Look --attachment {}", outside.display());
    cli.fails(&add, 1).await;
    cli.run(&format!("{add} --allow-external-file")).await;
}

async fn uploading_from_a_run(cli: Cli) {
    let (team, _) = (cli.computer.team(), cli.agent("Slow", "slow").await);
    let issue = cli.make("issue create --title Chart --assignee slow").await;
    let run = team.run_printing(&issue, 1, "Started.").await.id;
    cli.file("chart.png", BYTES);
    let uploaded = cli.printed(&format!("attachment upload chart.png --task {run}")).await;
    has(&uploaded, &["id"]);
    let markdown = format!("![chart.png]({})", text(&uploaded["markdown_url"]));
    is(&uploaded, json!({"filename": "chart.png", "markdown": markdown}));
}
