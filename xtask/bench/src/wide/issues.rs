//! Lists, search, a long issue, bulk changes, the inbox and files.

use std::collections::HashMap;

use hyper::Method;
use muster_api::Priority;
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use super::Wide;
use super::history::{History, LABELS, LONG_ISSUE, PROJECTS, PastIssue};
use super::timing::SAMPLES;
use crate::connection::{Api, items, parse, text};

const PAGE: usize = 50;
/// The most that one change may name.
const BULK: usize = 200;
const VIEWS: usize = 50;

impl History {
    fn shown(&self, issue: &Value) -> &PastIssue {
        let past = &self.issues[issue["number"].as_u64().unwrap() as usize - 1];
        assert_eq!(issue["title"], past.title);
        past
    }

    /// The page must be full, of issues that are `wanted`, and have their true total.
    fn check_page<'a>(&'a self, wanted: impl Fn(&PastIssue) -> bool + 'a) -> impl Fn(&Value) + 'a {
        let total = self.count(&wanted);
        move |list| {
            assert_eq!((items(&list["issues"]).len(), &list["total"]), (total.min(PAGE), &json!(total)));
            assert!(items(&list["issues"]).iter().all(|issue| wanted(self.shown(issue))));
        }
    }
}

impl Wide<'_> {
    /// The id of what is called `name` in the list at `/api/{kind}`.
    pub async fn id_of(&self, kind: &str, name: &str) -> String {
        let reply = self.api.get(&format!("/api/{kind}")).await;
        let mut listed = items(reply.get(kind).unwrap_or(&reply)).iter();
        text(&listed.find(|item| item["name"] == name || item["title"] == name).expect(name)["id"]).into()
    }

    pub async fn lists(&self, history: &History) {
        let PastIssue { label, project, agent, points, title, .. } = &history.issues[0];
        let label_id = self.id_of("labels", &format!("label-{label}")).await;
        let project_id = self.id_of("projects", &format!("project-{project}")).await;
        let agent_id = self.id_of("agents", &format!("agent-{agent}")).await;
        let property = self.id_of("properties", "points").await;
        let word = title.split(' ').next().unwrap();
        let encoded = |filter: Value| byte_serialize(filter.to_string().as_bytes()).collect::<String>();

        let list = async |name: &str, query: String, wanted: &dyn Fn(&PastIssue) -> bool| {
            let path = format!("/api/issues?limit={PAGE}&{query}");
            self.get(&format!("List {name}"), &path, history.check_page(wanted)).await;
        };
        list("the last page", format!("offset={}", self.sizes.issues - PAGE), &|_| true).await;
        list("a column", "status=todo".into(), &|issue| issue.status == "todo").await;
        list("by label", format!("label_id={label_id}"), &|issue| issue.label == *label).await;
        list("without a label", "label_id=none".into(), &|_| false).await;
        list("by project", format!("project_id={project_id}"), &|issue| issue.project == *project).await;
        list("by assignee", format!("assignee_id={agent_id}"), &|issue| issue.agent == *agent).await;
        list("by title", format!("title={word}"), &|issue| issue.title.contains(word)).await;
        list("by a model", "model=model-0".into(), &|_| false).await;
        list("without a parent", "parent_issue_id=none".into(), &|_| true).await;
        // An imported agent has no runtime, so its active issues have a notice.
        let is_active = |issue: &PastIssue| !["backlog", "done"].contains(&issue.status);
        list("what needs a person", "needs_person=true".into(), &is_active).await;
        let query = format!("metadata={}", encoded(json!({"points": points})));
        list("by metadata", query, &|issue| issue.points == *points).await;
        let query = format!("properties={}", encoded(json!({&property: points})));
        list("by a property", query, &|issue| issue.points == *points).await;
        let query = format!("properties={}", encoded(json!({&property: null})));
        list("without a property", query, &|_| false).await;
        let query = format!("label_id={label_id}&properties={}", encoded(json!({&property: {"from": 50}})));
        list("by label and a property's range", query, &|issue| issue.label == *label && issue.points >= 50)
            .await;

        let sorted = async |name: &str, sort: String, key: &dyn Fn(&Value) -> String| {
            let check = history.check_page(|_| true);
            self.get(
                &format!("List sorted by {name}"),
                &format!("/api/issues?limit={PAGE}&sort={sort}"),
                |list| {
                    check(list);
                    assert!(items(&list["issues"]).is_sorted_by_key(key), "not sorted by {name}");
                },
            )
            .await;
        };
        sorted("last activity", "last_activity_at".into(), &|issue| text(&issue["last_activity_at"]).into())
            .await;
        let sort = format!("property&sort_key={property}");
        sorted("a property", sort, &|issue| format!("{:03}", history.shown(issue).points)).await;

        let path =
            format!("/api/issues?limit={PAGE}&sort=last_activity_at&direction=desc&assignee_id={agent_id}");
        let check = history.check_page(|issue| issue.agent == *agent);
        self.get("List an assignee's by last activity", &path, check).await;

        let theirs = history.count(|issue| issue.agent == *agent);
        let path = format!("/api/issues/groups/status?assignee_id={agent_id}");
        self.get("Count an assignee's by status", &path, |reply| {
            assert_eq!(sum(&reply["groups"], "total"), theirs)
        })
        .await;
        for (by, groups) in
            [("status", 5), ("label", LABELS), ("project", PROJECTS), ("assignee", self.sizes.agents)]
        {
            self.get(&format!("Count issues by {by}"), &format!("/api/issues/groups/{by}"), |reply| {
                assert_eq!(
                    (items(&reply["groups"]).len(), sum(&reply["groups"], "total")),
                    (groups, self.sizes.issues)
                );
            })
            .await;
        }
        for (name, field) in
            [("labels", "usage_count"), ("properties", "usage_count"), ("projects", "issue_count")]
        {
            let check = |reply: &Value| assert_eq!(sum(&reply[name], field), self.sizes.issues);
            self.get(&format!("List {name}, with their counts"), &format!("/api/{name}"), check).await;
        }

        self.cli("list issues", "issue list", history.check_page(|_| true)).await;
        let check = history.check_page(|issue| issue.label == *label && issue.points >= 50);
        let command = format!("issue list --label label-{label} --property points=50..");
        self.cli("list by label and a property's range", &command, check).await;
    }

    pub async fn views(&self, history: &History) {
        let label = history.issues[0].label;
        let filter =
            json!({"label_id": self.id_of("labels", &format!("label-{label}")).await, "status": "todo"});
        for number in 0..VIEWS {
            let view = json!({"name": format!("view-{number}"), "shared": number % 2 == 0, "filter": filter});
            self.api.post("/api/views", view).await;
        }
        let check = |reply: &Value| assert_eq!(items(&reply["views"]).len(), VIEWS);
        self.get(&format!("List {VIEWS} saved views"), "/api/views", check).await;
        let check = history.check_page(|issue| issue.label == label && issue.status == "todo");
        self.cli("list a saved view's issues", "issue list --view view-0", check).await;
    }

    /// Each sample looks for another word.
    pub async fn search(&self, history: &History) {
        let mut having = HashMap::<&str, Vec<usize>>::new();
        let comments = self.api.get(&format!("/api/issues/{LONG_ISSUE}/comments")).await;
        for (index, issue) in history.issues.iter().enumerate() {
            let said =
                items(&comments).iter().filter(|_| index == 0).map(|comment| text(&comment["content"]));
            for word in said.chain([&*issue.title, &issue.description]).flat_map(|text| text.split(' ')) {
                let issues = having.entry(word).or_default();
                issues.extend((issues.last() != Some(&index)).then_some(index));
            }
        }
        let words: Vec<_> = self.words.unmistakable().filter(|word| having.contains_key(word)).collect();
        let check = |word: &str, found: &Value| {
            let (wanted, shown) = (&having[word], items(&found["issues"]));
            assert_eq!(
                (shown.len(), &found["total"]),
                (wanted.len().min(20), &json!(wanted.len())),
                "{word}"
            );
            assert!(shown.iter().all(|issue| wanted.iter().any(|index| issue["number"] == index + 1)));
        };
        let search = async |number: usize| {
            let path = format!("/api/issues/search?include_closed=true&q={}", words[number]);
            self.api.send(Method::GET, &path, None).await
        };
        self.sample("Search a word", search, |number, reply| check(words[number], &parse(&reply))).await;
        let command = format!("issue search --include-closed {}", words[SAMPLES]);
        self.cli("search a word", &command, |found| check(words[SAMPLES], found)).await;
    }

    pub async fn long_issue(&self) {
        let (count, path) = (self.sizes.comments, format!("/api/issues/{LONG_ISSUE}"));
        let check = |comments: &Value| assert_eq!(items(comments).len(), count);
        self.get(&format!("Read {count} comments"), &format!("{path}/comments"), check).await;
        self.cli(&format!("read {count} comments"), &format!("issue comment list {LONG_ISSUE}"), check).await;
        self.get("Read their timeline", &format!("{path}/timeline"), |entries| {
            let comments = items(entries).iter().filter(|entry| entry["type"] == "comment").count();
            // A page has 2,000 entries, a few of which are not comments.
            assert!(comments == count || items(entries).len() == 2_000, "{comments} comments");
        })
        .await;
    }

    pub async fn bulk_changes(&self) {
        let ids = &self.issue_ids(BULK).await;
        let priority = |number: usize| Priority::ALL[number % Priority::ALL.len()];
        let edit = async |number| {
            let change = json!({"issue_ids": ids, "updates": {"priority": priority(number)}});
            self.api.send(Method::POST, "/api/issues/batch-update", Some(change)).await
        };
        self.sample(&format!("Edit {BULK} issues at once"), edit, |number, reply| {
            let changed: Value = parse(&reply);
            let is_changed = |issue: &&Value| issue["priority"] == priority(number).as_str();
            assert_eq!(items(&changed["issues"]).iter().filter(is_changed).count(), BULK);
        })
        .await;

        let all = json!({"issue_ids": ids});
        let delete = self.api.send(Method::POST, "/api/issues/batch-delete", Some(all.clone()));
        self.once(&format!("Delete {BULK} issues at once"), delete).await;
        self.get("List the trash", "/api/issues/trash", |trash| assert_eq!(trash["total"], BULK)).await;
        let restored = self.once("Restore them", self.api.post("/api/issues/batch-restore", all)).await;
        assert_eq!(items(&restored["issues"]).len(), BULK);
    }

    /// A teammate fills it, by assigning issues.
    pub async fn inbox(&self) {
        let (teammate, me, count) =
            (self.teammate().await, self.api.get("/api/me").await, self.sizes.notices);
        for ids in self.issue_ids(count).await.chunks(BULK) {
            let updates = json!({"assignee_type": "member", "assignee_id": me["id"]});
            teammate.post("/api/issues/batch-update", json!({"issue_ids": ids, "updates": updates})).await;
        }
        let check = |inbox: &Value| {
            assert_eq!((items(&inbox["entries"]).len(), &inbox["total"]), (PAGE, &json!(count)))
        };
        self.get(&format!("List an inbox of {count}"), &format!("/api/inbox?limit={PAGE}"), check).await;
        self.cli("list the inbox", &format!("inbox list --limit {PAGE}"), check).await;
        self.get("Count the inbox", "/api/inbox/count", |counts| assert_eq!(counts["unread"], count)).await;
        let read = self.api.send(Method::PATCH, "/api/inbox", Some(json!({"scope": "all", "unread": false})));
        assert_eq!(parse::<Value>(&self.once("Mark the inbox as read", read).await)["unread"], 0);

        let audit = format!("/api/workspaces/{}/audit?action=joined", self.computer.profile().workspace_id);
        self.get("Filter the audit log", &audit, |log| {
            assert_eq!(log["entries"][0]["subject_name"], "Teammate")
        })
        .await;
    }

    pub async fn attachment(&self) {
        let content = self.words.text(150_000);
        std::fs::write(self.computer.home.path().join("notes.txt"), &content).unwrap();
        let issue = self.api.issue(json!({"title": "Notes"})).await;
        let command = format!("issue comment add {issue} --content Attached --attachment notes.txt");
        let check = |comment: &Value| assert_eq!(comment["attachments"][0]["size_bytes"], content.len());
        self.cli("comment with a file of 1 MB", &command, check).await;
        let file = self.api.get(&format!("/api/issues/{issue}/attachments")).await[0]["id"].take();
        let path = format!("/api/attachments/{}/content", text(&file));
        let download = async |_| self.api.send(Method::GET, &path, None).await;
        self.sample("Download it", download, |_, bytes| assert!(bytes == content)).await;
    }

    /// Of the first issues that are open.
    async fn issue_ids(&self, count: usize) -> Vec<Value> {
        let mut ids = Vec::new();
        while ids.len() < count {
            let page = self.api.get(&format!("/api/issues?status=backlog,todo&offset={}", ids.len())).await;
            assert!(!items(&page["issues"]).is_empty(), "there are too few issues");
            ids.extend(items(&page["issues"]).iter().map(|issue| issue["id"].clone()));
        }
        ids.truncate(count);
        ids
    }

    async fn teammate(&self) -> Api {
        let profile = self.computer.profile();
        let workspace = profile.workspace_id.to_string();
        let invitation = json!({"email": "teammate@example.com", "role": "member"});
        let invitation = self.api.post(&format!("/api/workspaces/{workspace}/members"), invitation).await;
        let (_, code) = text(&invitation["url"]).split_once('#').unwrap();
        let account = json!({"code": code, "name": "Teammate", "password": "a sample password"});
        let session = self.api.post("/api/auth/sign-up", account).await;
        Api::new(&profile.server_url, text(&session["token"]), Some(&workspace))
    }
}

pub fn sum(list: &Value, field: &str) -> usize {
    items(list).iter().map(|item| item[field].as_u64().expect(field) as usize).sum()
}
