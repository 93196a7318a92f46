use muster_api::{SearchQuery, SearchResults};

use crate::{Client, Result};

impl Client {
    pub async fn search_issues(&self, query: &SearchQuery) -> Result<SearchResults> {
        self.get(&[&"issues", &"search"], query).await
    }
}
