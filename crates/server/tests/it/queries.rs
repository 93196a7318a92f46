//! How many queries each hot route makes, as the server's metrics count them for the request alone.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use muster_api::*;
use reqwest::Method;
use serde_json::{Value, json};

use crate::daemon::{Daemon, step};
use crate::imports::{Import, comment, issue, run};
use crate::world::World;

on_both_databases!(no_route_makes_more_queries_for_fifty_rows_than_for_two);

const TOKEN: &str = "only-for-the-scraper";

/// Each with exactly what it makes, so that one query more or fewer is seen. Two of them identify the caller.
const ROUTES: [(&str, u64); 27] = [
    ("GET /api/issues/OLD-1", 4),
    ("GET /api/issues", 6),
    ("GET /api/issues?status=backlog&priority=high", 6),
    ("GET /api/issues?label_id={label}&sort=last_activity_at", 6),
    ("GET /api/issues/groups/status", 5),
    ("GET /api/issues/groups/label", 6),
    ("GET /api/issues/groups/assignee", 7),
    ("GET /api/issues/search?q=marzipan&limit=50", 8),
    ("GET /api/issues/OLD-1/children", 6),
    ("GET /api/issues/OLD-1/comments", 6),
    ("GET /api/issues/OLD-1/timeline", 6),
    ("GET /api/issues/OLD-1/task-runs", 7),
    ("GET /api/tasks?status=completed", 6),
    ("GET /api/tasks?status=running", 7),
    ("GET /api/tasks/{run}/messages", 4),
    ("GET /api/inbox", 7),
    ("GET /api/inbox/count", 4),
    ("GET /api/usage", 6),
    ("GET /api/usage/tasks", 8),
    ("GET /api/usage/week", 8),
    ("GET /api/agents", 7),
    ("GET /api/labels", 3),
    ("GET /api/projects", 5),
    ("GET /api/views", 3),
    (r#"PUT /api/issues/OLD-1 {"title": "Renamed among {rows}"}"#, 6),
    (r#"POST /api/issues/OLD-1/comments {"content": "One more"}"#, 7),
    (r#"POST /api/issues {"title": "New among {rows}"}"#, 6),
];

struct Workspace<'a> {
    world: &'a World,
    import: Import<'a>,
    daemon: Daemon,
    teammate: Secret,
}

impl Workspace<'_> {
    /// Adds these rows to each list. Running runs, and their agents, take longer and so are fewer.
    async fn grow(&mut self, numbers: RangeInclusive<u64>) {
        let (world, rows) = (self.world, *numbers.end() as usize);
        let records = numbers.clone().flat_map(|number| {
            [
                issue(number, (number > 1).then_some(1)),
                comment(1, "Noted"),
                comment(number, "Marzipan"),
                run(1, rows),
            ]
        });
        assert!(self.import.send(records).await.iter().all(|fate| *fate == ImportFate::Created));
        let me = world.send(Method::GET, "/api/me", "").await.1["id"].take();
        let handover = json!({
            "issue_ids": Vec::from_iter(numbers.clone().map(|number| format!("OLD-{number}"))),
            "updates": {"assignee_type": "member", "assignee_id": me},
        });
        let request =
            world.request(Method::POST, "/api/issues/batch-update").bearer_auth(self.teammate.expose());
        assert_eq!(request.body(handover.to_string()).send().await.unwrap().status(), 200);
        assert_eq!(world.send(Method::GET, "/api/inbox/count", "").await.1["unread"], rows);
        for number in numbers.take(4) {
            let name = format!("Number {number}");
            world.assign(&name, &world.agent(&name, &self.daemon, 1).await).await;
            let order = self.daemon.begin().await;
            self.daemon.report(order.lease, [step(1, "Reading")]).await;
            for (kind, field) in [("labels", "name"), ("views", "name"), ("projects", "title")] {
                assert_eq!(
                    world.send(Method::POST, &format!("/api/{kind}"), json!({field: name})).await.0,
                    201
                );
            }
        }
    }

    async fn count(&self, rows: usize) -> BTreeMap<&'static str, u64> {
        let world = self.world;
        let label = world.owner.issue("OLD-1").await.unwrap().labels[0].id.to_string();
        let run = world.runs("OLD-1").await[0].id.to_string();
        // The index catches up here, and not in the search that is counted.
        assert_eq!(world.send(Method::GET, "/api/issues/search?q=marzipan", "").await.1["total"], rows);
        let (mut counts, mut before) = (BTreeMap::new(), queries_so_far(world).await);
        for (route, _) in ROUTES {
            let request =
                route.replace("{label}", &label).replace("{run}", &run).replace("{rows}", &rows.to_string());
            let (method, rest) = request.split_once(' ').unwrap();
            let (path, body) = rest.split_once(' ').unwrap_or((rest, ""));
            let (status, reply): (_, Value) = world.send(method.parse().unwrap(), path, body).await;
            assert!(status < 300, "{request}: {reply}");
            let after = queries_so_far(world).await;
            counts.insert(route, after - before);
            before = after;
        }
        counts
    }
}

async fn queries_so_far(world: &World) -> u64 {
    let page = world.request(Method::GET, "/metrics").bearer_auth(TOKEN).send().await.unwrap();
    let page = page.text().await.unwrap();
    let routes = page.lines().filter(|line| line.starts_with("muster_http_request_queries_total"));
    routes.map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
}

async fn no_route_makes_more_queries_for_fifty_rows_than_for_two(world: World) {
    let world = &world.restart(|config| config.operations.metrics_token = Some(TOKEN.into())).await;
    let mut workspace = Workspace {
        world,
        import: Import::start(world).await,
        teammate: world.person("teammate", Some(Role::Member)).await,
        daemon: Daemon::join(&world.owner, 20).await,
    };
    workspace.grow(1..=2).await;
    let few = workspace.count(2).await;
    workspace.grow(3..=50).await;
    let many = workspace.count(50).await;

    let wrong = ROUTES.iter().filter(|(route, allowed)| [few[route], many[route]] != [*allowed; 2]);
    let wrong = Vec::from_iter(wrong.map(|(route, allowed)| {
        format!("{route}: {} for two rows and {} for fifty, not {allowed}", few[route], many[route])
    }));
    assert!(wrong.is_empty(), "{wrong:#?}");
}
