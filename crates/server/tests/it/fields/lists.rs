//! Lists against a naive model: every issue, read one by one, then filtered and sorted in memory.

use std::collections::{BTreeMap, HashMap};

use futures_util::TryStreamExt;
use muster_api::*;
use rand::prelude::*;
use reqwest::Method;
use serde_json::{Value, json};

use super::*;
use crate::world::*;

on_both_databases!(
    filters_sorts_pages_and_lanes_agree_with_a_naive_model,
    bad_filters_are_named,
    an_export_is_whole_and_holds_no_formula,
);

/// A field that the model can set, filter by and sort by.
struct Field {
    /// Its name in a query.
    name: &'static str,
    /// Its key within `properties` or `metadata`.
    key: Option<String>,
    /// In ascending order.
    values: Vec<Value>,
    sort: Option<&'static str>,
}

impl Field {
    fn held(&self, issue: &Value) -> Vec<Value> {
        let mut held = match (self.name, &self.key) {
            ("label_id", _) => {
                value_items(&issue["labels"]).iter().map(|label| label["id"].clone()).collect()
            }
            (name, Some(key)) => value_items(&issue[name][key]).to_vec(),
            (name, None) => vec![issue[name].clone()],
        };
        held.retain(|value| !value.is_null());
        held
    }

    fn ranks(&self, issue: &Value) -> Vec<usize> {
        self.held(issue)
            .iter()
            .map(|held| self.values.iter().position(|value| value == held).unwrap())
            .collect()
    }

    fn is_required(&self) -> bool {
        matches!(self.name, "status" | "priority")
    }

    fn set(&self, changes: &mut Value, random: &mut StdRng) {
        let one = json!(self.values.choose(random).filter(|_| self.is_required() || random.random_bool(0.7)));
        let some = json!(Vec::from_iter(self.values.iter().filter(|_| random.random_bool(0.4))));
        match (self.name, &self.key) {
            ("label_id", _) => changes["label_ids"] = some,
            ("properties", Some(key)) if self.values.len() == 4 => changes["properties"][key] = some,
            (name, Some(key)) => changes[name][key] = one,
            (name, None) => changes[name] = one,
        }
        if changes["assignee_id"].is_string() {
            changes["assignee_type"] = json!("member");
        }
    }

    /// Adds a filter to the query, and returns the ranks that pass it, with `None` for no value.
    fn filter(&self, query: &mut Value, random: &mut StdRng) -> Vec<Option<usize>> {
        let word = |rank: &Option<usize>| match rank.map(|rank| &self.values[rank]) {
            Some(value) => value.as_str().map_or_else(|| value.to_string(), str::to_owned),
            None => "none".to_owned(),
        };
        let (name, last) = (self.name, self.values.len() - 1);
        let low = random.random_range(0..=last);
        if name == "due_date" {
            query[name] = json!(format!("{}..", word(&Some(low))));
            return (low..=last).map(Some).collect();
        }
        let all: Vec<_> = (0..=last).map(Some).chain((!self.is_required()).then_some(None)).collect();
        let mut ranks: Vec<_> =
            (0..random.random_range(1..=3)).map(|_| *all.choose(random).unwrap()).collect();
        let Some(key) = &self.key else {
            query[name] = json!(ranks.iter().map(word).collect::<Vec<_>>().join(","));
            return ranks;
        };
        let mut wanted = json!(Vec::from_iter(ranks.iter().map(|rank| rank.map(|rank| &self.values[rank]))));
        if self.values[0].is_number() && random.random() {
            (wanted, ranks) = (json!({ "to": self.values[low] }), (0..=low).map(Some).collect());
        }
        let mut object: Value = serde_json::from_str(query[name].as_str().unwrap_or("{}")).unwrap();
        object[key] = wanted;
        query[name] = json!(object.to_string());
        ranks
    }
}

async fn fields(world: &World) -> Vec<Field> {
    let field = |name, sort, values: Value| Field { name, key: None, values: from(values), sort };
    let custom = |property: Property, values: Option<Value>| {
        let options = json!(Vec::from_iter(property.config.options.iter().map(|option| option.id)));
        Field {
            key: Some(property.id.to_string()),
            ..field("properties", Some("property"), values.unwrap_or(options))
        }
    };
    let project =
        async |title| world.owner.create_project(&from(json!({ "title": title }))).await.unwrap().id;
    world.person("ada", Some(Role::Member)).await;
    let mut members = world.owner.members(world.workspace).await.unwrap();
    members.sort_by_key(|member| member.name.to_lowercase());
    let labels = json!([label(world, "a").await, label(world, "B").await, label(world, "c").await]);
    vec![
        field("status", Some("status"), json!(["todo", status(world, "Ready", "todo").await, "done"])),
        field("priority", Some("priority"), json!(["urgent", "low", "none"])),
        field("assignee_id", Some("assignee"), json!([members[0].user_id, members[1].user_id])),
        field("project_id", Some("project"), json!([project("a").await, project("B").await])),
        field("label_id", Some("label"), labels),
        field("stage", Some("stage"), json!([1, 2, 10])),
        field("due_date", Some("due_date"), json!(["2030-01-09", "2030-01-10", "2031-01-01"])),
        field("model", None, json!(["large", "small"])),
        custom(property(world, "Points", "number", &[]).await, Some(json!([-2.5, 2, 10]))),
        custom(property(world, "Note", "text", &[]).await, Some(json!(["a", "B", "字"]))),
        custom(property(world, "Size", "select", &["S", "M", "L"]).await, None),
        custom(property(world, "Areas", "multi_select", &["z", "y", "x", "w"]).await, None),
        Field {
            key: Some("build".into()),
            ..field("metadata", Some("metadata"), json!([-1, 0, 3, 20, 100]))
        },
    ]
}

/// Makes, edits, deletes and restores issues at random, and returns those that are left.
async fn churn(world: &World, fields: &[Field], random: &mut StdRng) -> Vec<Value> {
    for number in 0..220 {
        let mut changes = json!({});
        for field in fields {
            if number < 60 || random.random_bool(0.3) {
                field.set(&mut changes, random);
            }
        }
        let path = format!("/api/issues/MUS-{}", random.random_range(1..=60));
        let (status, reply) = match random.random_range(0..8) {
            _ if number < 60 => {
                changes["title"] = json!(format!("Issue {number}"));
                world.send(Method::POST, "/api/issues", changes).await
            }
            0 => world.send(Method::DELETE, &path, "").await,
            1 | 2 => world.send(Method::POST, &format!("{path}/restore"), "").await,
            _ => world.send(Method::PUT, &path, changes).await,
        };
        assert!(status < 300 || status == 404, "{reply}");
    }
    let mut issues = Vec::new();
    for number in 1..=60 {
        issues.extend(world.owner.issue(&format!("MUS-{number}")).await.map(|issue| json!(issue)));
    }
    issues
}

async fn filters_sorts_pages_and_lanes_agree_with_a_naive_model(world: World) {
    let random = &mut StdRng::seed_from_u64(11);
    let fields = fields(&world).await;
    let issues = churn(&world, &fields, random).await;
    assert!((30..60).contains(&issues.len()));
    let holders = |field: &Field| issues.iter().filter(|issue| !field.held(issue).is_empty()).count() as i64;
    for property in world.owner.properties(&PropertyQuery::default()).await.unwrap() {
        let field = fields.iter().find(|field| field.key == Some(property.id.to_string())).unwrap();
        assert_eq!(property.usage_count, holders(field));
    }
    for label in world.owner.labels().await.unwrap() {
        let uses = issues.iter().filter(|issue| fields[4].held(issue).contains(&json!(label.id))).count();
        assert_eq!(label.usage_count, uses as i64);
    }

    for _ in 0..100 {
        let (mut query, mut passing) = (json!({}), Vec::from_iter(&issues));
        for field in &fields {
            if random.random_bool(0.1) {
                let wanted = field.filter(&mut query, random);
                passing.retain(|issue| match &field.ranks(issue)[..] {
                    [] => wanted.contains(&None),
                    ranks => ranks.iter().any(|rank| wanted.contains(&Some(*rank))),
                });
            }
        }
        check_lanes(&world, &query, &fields[random.random_range(0..5)], &passing).await;
        let by = fields.iter().filter(|field| field.sort.is_some()).choose(random).unwrap();
        check_pages(&world, query, by, random, &passing).await;
    }
}

async fn check_lanes(world: &World, query: &Value, by: &Field, passing: &[&Value]) {
    let mut expected = BTreeMap::<String, i64>::new();
    for held in passing.iter().map(|issue| by.held(issue)) {
        for key in if held.is_empty() { vec![json!("none")] } else { held } {
            *expected.entry(from(key)).or_default() += 1;
        }
    }
    let lanes =
        world.owner.issue_groups(by.sort.unwrap().parse().unwrap(), &from(query.clone())).await.unwrap();
    let totals = BTreeMap::from_iter(lanes.groups.into_iter().map(|group| (group.key, group.total)));
    assert_eq!((totals, lanes.total), (expected, passing.len() as i64), "{} of {query}", by.name);
}

async fn check_pages(world: &World, mut query: Value, by: &Field, random: &mut StdRng, passing: &[&Value]) {
    let (descending, limit): (bool, usize) = (random.random(), random.random_range(3..20));
    (query["sort"], query["sort_key"]) = (json!(by.sort), json!(by.key));
    (query["direction"], query["limit"]) = (json!(if descending { "desc" } else { "asc" }), json!(limit));
    let mut listed = Vec::new();
    for offset in (0..=passing.len()).step_by(limit) {
        query["offset"] = json!(offset);
        let page = world.owner.issues(&from(query.clone())).await.unwrap();
        assert_eq!(page.total, passing.len() as i64, "{query}");
        listed.extend(page.issues.iter().map(|issue| issue.number));
    }
    let place = |issue: &Value| {
        let ranks =
            by.ranks(issue).into_iter().map(|rank| if descending { -(rank as i64) } else { rank as i64 });
        ranks.min().unwrap_or(i64::MAX)
    };
    let mut places: HashMap<i64, i64> =
        passing.iter().map(|issue| (from(issue["number"].clone()), place(issue))).collect();
    let listed: Option<Vec<_>> = listed.iter().map(|number| places.remove(number)).collect();
    assert!(places.is_empty() && listed.as_ref().is_some_and(|it| it.is_sorted()), "{query}: {listed:?}");
}

async fn bad_filters_are_named(world: World) {
    let issue = world.issue("100% of a_b\\c").await;
    let created = from::<String>(json!(issue.created_at));
    for (query, found) in [
        (json!({ "title": "0% OF A_B\\", "creator_id": "me", "assignee_id": "none" }), 1),
        (json!({ "title": "1%f" }), 0),
        (json!({ "title": "1_0" }), 0),
        (json!({ "created_at": created, "updated_at": "today-1..today+1", "due_date": "none" }), 1),
        (json!({ "created_at": created[..10], "id": issue.id }), 1),
        (json!({ "created_at": "..today-2" }), 0),
        (json!({ "project_id": "00000000-0000-0000-0000-000000000000" }), 0),
    ] {
        let list = world.owner.issues(&from(query.clone())).await.unwrap();
        assert_eq!((list.issues.len(), list.total), (found, found as i64), "{query}");
    }
    assert_eq!(
        world.owner.issue_groups(Grouping::Creator, &from(json!({}))).await.unwrap().groups[0].name,
        "Owner"
    );
    for (query, named) in [
        (json!({ "assignee_id": "ada" }), "assignee_id: \"ada\""),
        (json!({ "due_date": "tomorrow" }), "due_date"),
        (json!({ "created_at": "today+x" }), "created_at"),
        (json!({ "title": "a\0" }), "NUL"),
        (json!({ "stage": "1,".repeat(201) }), "at most 200"),
        (json!({ "metadata": "[" }), "JSON object"),
        (json!({ "metadata": r#"{"a":{"over":1}}"# }), "over"),
        (json!({ "metadata": r#"{"a":[]}"# }), "from 1 to 200"),
        (json!({ "properties": r#"{"size":1}"# }), "\"size\""),
        (json!({ "sort": "property" }), "sort_key"),
    ] {
        assert_refused(world.owner.issues(&from(query)).await, 400, named);
    }
}

async fn an_export_is_whole_and_holds_no_formula(world: World) {
    let points = property(&world, "=Points", "number", &[]).await.id;
    let first = json!({
        "title": "=1+1", "description": "舍入, \"quoted\"\n;=2", "label_ids": [label(&world, "@all").await],
        "properties": { points.to_string(): -3 },
    });
    world.owner.create_issue(&from(first)).await.unwrap();
    for number in 0..250 {
        world.issue(&format!("Issue {number}")).await;
    }
    let export = async |query| {
        let chunks: Vec<_> =
            world.owner.export_issues(&from(query)).await.unwrap().try_collect().await.unwrap();
        String::from_utf8(chunks.concat()).unwrap()
    };
    let csv = export(json!({ "sort": "created_at" })).await;
    let lines: Vec<_> = csv.split_terminator("\r\n").collect();
    assert!(
        lines[0].starts_with("\u{feff}\"Key\",\"Title\",") && lines[0].ends_with(",\"'=Points\""),
        "{}",
        lines[0]
    );
    assert!(
        lines[1].starts_with(r#""MUS-1","'=1+1","Todo","todo","none","","Owner","","","","'@all","#),
        "{}",
        lines[1]
    );
    assert!(lines[1].ends_with(",\"舍入, \"\"quoted\"\"\n;=2\",\"\",\"-3\""), "{}", lines[1]);
    assert!(lines.len() == 252 && lines[251].starts_with("\"MUS-251\""));
    assert_eq!(export(json!({ "status": "done" })).await.lines().count(), 1);
}
