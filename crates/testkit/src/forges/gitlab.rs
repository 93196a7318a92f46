//! GitLab's REST API v4, and one GraphQL field, as far as Muster uses them.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use muster_api::{CiState, PullRequestState, Timestamp};
use serde_json::{Value, json};

use super::world::{Call, Pull, TOKEN, World, reply, user_id};

pub fn answer(world: &mut World, call: &Call) -> Response {
    if world.is_rate_limited {
        return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1800")], "Retry later\n").into_response();
    }
    if call.bearer() != TOKEN {
        return reply(401, json!({"message": "401 Unauthorized"}));
    }
    let path: Vec<_> = call.path.split('/').skip(1).collect();
    let found = match (call.method.as_str(), &path[..]) {
        ("POST", ["api", "graphql"]) => size(world, &call.body["variables"]),
        ("GET", ["api", "v4", "user"]) => Some(reply(200, user("muster"))),
        ("POST", ["api", "v4", "projects", "acme%2Fshop", "merge_requests"]) => Some(create(world, call)),
        ("GET", ["api", "v4", "projects", "acme%2Fshop", rest @ ..]) => read(world, call, rest),
        _ => None,
    };
    found.unwrap_or_else(|| reply(404, json!({"message": "404 Not found"})))
}

fn size(world: &World, variables: &Value) -> Option<Response> {
    let pull = world.pull(variables["iid"].as_str()?).filter(|_| variables["path"] == "acme/shop")?;
    let [additions, deletions, files] = world.size(pull);
    let summary = json!({"additions": additions, "deletions": deletions, "fileCount": files});
    Some(reply(200, json!({"data": {"project": {"mergeRequest": {"diffStatsSummary": summary}}}})))
}

fn create(world: &mut World, call: &Call) -> Response {
    let branch = call.text("source_branch");
    if world.has_open(branch) {
        return reply(
            409,
            json!({"message": ["Another open merge request already exists for this source branch: !1"]}),
        );
    }
    if call.text("target_branch") != "main" || !world.remote.bare.succeeds(&["rev-parse", "--verify", branch])
    {
        return reply(400, json!({"message": {"source_branch": ["does not exist"]}}));
    }
    world.open("muster", branch, call.text("title"), call.text("description"));
    reply(201, listed(world, world.pulls.last().unwrap()))
}

fn read(world: &World, call: &Call, path: &[&str]) -> Option<Response> {
    let status = |state| match state {
        CiState::Pending => "running",
        CiState::Passed => "success",
        CiState::Failed => "failed",
    };
    Some(match path {
        [] => reply(200, json!({"id": 1, "default_branch": "main"})),
        ["repository", "branches", "main"] => reply(200, json!({"name": "main"})),
        ["merge_requests"] => {
            let since = call
                .asks("updated_after")
                .map(|time| Timestamp::from(time.parse::<jiff::Timestamp>().unwrap()));
            let is_by_change = call.asks("order_by") == Some("updated_at");
            let mut pulls =
                if is_by_change { world.last_changed_first() } else { world.pulls.iter().rev().collect() };
            pulls.retain(|it| {
                Some(it.updated_at) >= since
                    && (call.asks("state") != Some("opened") || !it.state().is_settled())
            });
            paged(call, pulls.into_iter().map(|pull| listed(world, pull)))
        }
        ["merge_requests", number] => {
            let pull = world.pull(number)?;
            let (mut full, conflicts) = (listed(world, pull), world.conflicts(pull));
            full["has_conflicts"] = conflicts.into();
            full["detailed_merge_status"] = json!(match pull.state() {
                PullRequestState::Merged | PullRequestState::Closed => "not_open",
                PullRequestState::Draft => "draft_status",
                PullRequestState::Open if conflicts => "conflict",
                PullRequestState::Open => "mergeable",
            });
            // A pipeline runs until its last job has ended.
            let state = world
                .jobs_on(&pull.head)
                .map(|(_, job)| job.state)
                .max_by_key(|it| (*it == CiState::Pending, *it));
            let pipeline = |state| json!({"id": pull.number, "sha": pull.head, "ref": pull.branch, "status": status(state)});
            full["head_pipeline"] = state.map(pipeline).into();
            reply(200, full)
        }
        ["merge_requests", number, "notes"] => {
            let pull = world.pull(number)?;
            let notes = pull.comments.iter().enumerate().rev().map(|(id, it)| {
                let position = it.file.as_ref().map(|file| json!({"new_path": file, "new_line": 1}));
                json!({"id": id, "body": it.text, "author": user(it.author), "system": false, "position": position,
                       "created_at": it.created_at})
            });
            let own = json!({"id": 999, "body": "added 1 commit", "author": user("writer"), "system": true,
                             "created_at": pull.updated_at});
            paged(call, notes.chain([own]))
        }
        ["pipelines", id, "jobs"] => {
            let job = |(id, job): (usize, &super::world::Job)| json!({"id": id, "name": job.name, "status": status(job.state), "allow_failure": false});
            paged(call, world.jobs_on(&world.pull(id)?.head).map(job))
        }
        ["jobs", id, "trace"] => world.jobs.get(id.parse::<usize>().ok()?)?.log.clone().into_response(),
        ["members", "all", "1" | "2"] => reply(200, json!({"access_level": 30})),
        ["members", "all", "3"] => reply(200, json!({"access_level": 20})),
        _ => return None,
    })
}

fn listed(world: &World, pull: &Pull) -> Value {
    let state = match pull.state() {
        PullRequestState::Merged => "merged",
        PullRequestState::Closed => "closed",
        PullRequestState::Open | PullRequestState::Draft => "opened",
    };
    json!({
        "id": 9_000 + pull.number,
        "iid": pull.number,
        "state": state,
        "draft": pull.state() == PullRequestState::Draft,
        "title": pull.title,
        "description": Some(&pull.body).filter(|body| !body.is_empty()),
        "web_url": format!("{}/acme/shop/-/merge_requests/{}", world.url, pull.number),
        "author": user(pull.author),
        "source_branch": pull.branch,
        "target_branch": "main",
        "source_project_id": if pull.from_fork { 2 } else { 1 },
        "target_project_id": 1,
        "sha": pull.head,
        "updated_at": pull.updated_at.to_string(),
        "merged_at": pull.merged_at,
        "closed_at": pull.closed_at,
    })
}

/// A merge request event, or with a commit a pipeline's.
pub fn event(world: &World, pull: &Pull, commit: Option<&str>) -> Value {
    let (kind, attributes) = match commit {
        Some(commit) => ("pipeline", json!({"id": 77, "iid": 77, "sha": commit})),
        None => ("merge_request", listed(world, pull)),
    };
    json!({"object_kind": kind, "project": {"path_with_namespace": "acme/shop"}, "object_attributes": attributes})
}

fn paged(call: &Call, items: impl Iterator<Item = Value>) -> Response {
    let (items, next) = call.page(items, 20);
    ([("x-next-page", next.map(|next| next.to_string()).unwrap_or_default())], reply(200, items.into()))
        .into_response()
}

fn user(login: &str) -> Value {
    json!({"id": user_id(login), "username": login, "state": "active"})
}
