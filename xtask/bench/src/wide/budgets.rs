//! Budgets over the history. They stay set, with room to spare, for the rows that follow.

use serde_json::{Value, json};

use super::Wide;
use crate::connection::items;

const PLENTY: i64 = 1_000_000_000_000;

impl Wide<'_> {
    pub async fn budgets(&self) {
        let set = async |mut budget: Value| {
            (budget["tokens"], budget["seconds"]) = (PLENTY.into(), PLENTY.into());
            self.api.put("/api/budgets", budget).await
        };
        let agents = self.api.get("/api/agents").await;
        for agent in items(&agents) {
            set(json!({"scope": "agent", "agent_id": agent["id"], "period": "month"})).await;
        }
        set(json!({"scope": "issue"})).await;
        set(json!({"scope": "run"})).await;
        let monthly = async |_| set(json!({"scope": "workspace", "period": "month"})).await;
        self.sample("Set the workspace's budget", monthly, |_, budget| assert_eq!(budget["state"], "ok"))
            .await;

        let count = items(&agents).len() + 3;
        let check = |list: &Value| {
            let spent = |scope: &str| -> i64 {
                let budgets = items(list).iter().filter(|budget| budget["scope"] == scope);
                budgets.map(|budget| budget["spent"]["tokens"].as_i64().unwrap()).sum()
            };
            assert_eq!((items(list).len(), spent("agent")), (count, spent("workspace")));
        };
        self.get(&format!("List {count} budgets"), "/api/budgets", check).await;
        self.cli("list budgets", "budget list", check).await;
    }
}
