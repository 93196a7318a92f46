use bytes::Bytes;
use futures_util::Stream;
use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn usage(&self, query: &UsageQuery) -> Result<UsageReport> {
        self.get(&[&"usage"], query).await
    }

    pub async fn usage_runs(&self, query: &UsageQuery) -> Result<UsageRunList> {
        self.get(&[&"usage", &"tasks"], query).await
    }

    pub async fn usage_week(&self, query: &WeekQuery) -> Result<WeekReport> {
        self.get(&[&"usage", &"week"], query).await
    }

    pub async fn export_usage(
        &self,
        query: &UsageQuery,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.download(self.request(Method::GET, &[&"usage", &"export"]).query(query)).await
    }

    pub async fn prices(&self) -> Result<Vec<Price>> {
        self.get(&[&"prices"], &()).await
    }

    /// It takes as long as pricing the past runs does.
    pub async fn set_price(&self, price: &SetPrice) -> Result<Price> {
        self.reply(self.with_body(self.request(Method::PUT, &[&"prices"]), price)?).await
    }

    pub async fn delete_price(&self, model: &str) -> Result<()> {
        let query = PriceQuery { model: model.to_owned() };
        self.send(self.timed(Method::DELETE, &[&"prices"]).query(&query)).await.map(drop)
    }

    pub async fn budgets(&self) -> Result<Vec<Budget>> {
        self.get(&[&"budgets"], &()).await
    }

    pub async fn set_budget(&self, budget: &SetBudget) -> Result<Budget> {
        self.call(Method::PUT, &[&"budgets"], budget).await
    }

    pub async fn delete_budget(&self, id: BudgetId) -> Result<()> {
        self.delete(&[&"budgets", &id]).await
    }
}
