//! The MCP server's tools, over HTTP.

use serde_json::{Value, json};

use super::Wide;
use super::history::LONG_ISSUE;
use crate::connection::{items, parse, text};

impl Wide<'_> {
    pub async fn mcp(&self) {
        let Self { sizes, .. } = self;
        self.tool("list_issues", json!({}), |list| assert_eq!(list["total"], sizes.issues)).await;
        self.tool("get_issue", json!({"key": LONG_ISSUE}), |issue| assert_eq!(issue["key"], LONG_ISSUE))
            .await;
        self.tool("list_comments", json!({"key": LONG_ISSUE}), |page| {
            assert_eq!(items(&page["comments"]).len(), 20)
        })
        .await;
        self.tool("list_agents", json!({}), |team| assert_eq!(items(&team["agents"]).len(), sizes.agents))
            .await;
    }

    async fn tool(&self, name: &str, arguments: Value, check: impl Fn(&Value)) {
        let params = json!({"name": name, "arguments": arguments});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let call = async |_| self.api.post("/mcp", request.clone()).await;
        self.sample(&format!("MCP: `{name}`"), call, |_, reply| {
            assert_ne!(reply["result"]["isError"], true, "{reply}");
            check(&parse(text(&reply["result"]["content"][0]["text"]).as_bytes()));
        })
        .await;
    }
}
