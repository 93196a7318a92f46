//! Finding a model's price, and what it makes of a count of tokens. Pure.

use muster_api::{CostSource, ModelUsage, Price, Rates, TICKS_PER_DOLLAR, Tokens};

use super::built_in;

const TICKS_PER_TOKEN_AT_A_DOLLAR: f64 = TICKS_PER_DOLLAR as f64 / 1e6;

/// A workspace's own prices, then the built-in ones that they do not replace.
pub(crate) struct Table(pub(super) Vec<Price>);

impl Table {
    pub(super) fn new(own: Vec<(String, Rates)>) -> Self {
        let mut prices: Vec<_> =
            own.into_iter().map(|(model, rates)| Price { model, rates, built_in: false }).collect();
        for &(model, [input, output, cache_read, cache_write]) in built_in::PRICES {
            if prices.iter().all(|price| price.model != model) {
                let rates = Rates { input, output, cache_read, cache_write };
                prices.push(Price { model: model.to_owned(), rates, built_in: true });
            }
        }
        Self(prices)
    }

    /// The workspace's prices beat the built-in ones, a name beats a `*`, and a longer one a shorter.
    pub(super) fn find(&self, model: &str) -> Option<&Price> {
        let model = model.to_lowercase();
        let spellings = [model.as_str(), plain(&model)];
        let fits = |price: &&Price| match price.model.strip_suffix('*') {
            Some(start) => spellings.iter().any(|name| name.starts_with(start)),
            None => spellings.contains(&price.model.as_str()),
        };
        self.0
            .iter()
            .filter(fits)
            .max_by_key(|price| (!price.built_in, !price.model.ends_with('*'), price.model.len()))
    }

    /// Gives usage whose cost was not reported the cost that its model's price implies, if it has one.
    pub fn estimate(&self, usage: &mut ModelUsage) {
        if usage.cost_source != CostSource::Reported {
            usage.cost_usd_ticks = self.find(&usage.model).map(|price| cost(price.rates, usage.tokens));
            usage.cost_source = usage.cost_usd_ticks.map_or(CostSource::Unknown, |_| CostSource::Estimated);
        }
    }
}

/// Without a vendor in front, or a date or a variant such as `[1m]` behind.
fn plain(model: &str) -> &str {
    let name = model.rsplit('/').next().unwrap_or(model);
    let name = name.split(['[', '@']).next().unwrap_or(name);
    let undated = ["-00000000", "-0000-00-00"].into_iter().find_map(|shape| {
        let (start, end) = name.split_at_checked(name.len().checked_sub(shape.len())?)?;
        (end.replace(|c: char| c.is_ascii_digit(), "0") == shape).then_some(start)
    });
    undated.unwrap_or(name)
}

/// Each token costs a whole number of ticks, so the cost of a sum is exactly the sum of the costs.
fn cost(rates: Rates, tokens: Tokens) -> i64 {
    [
        (rates.input, tokens.input_tokens),
        (rates.output, tokens.output_tokens),
        (rates.cache_read, tokens.cache_read_tokens),
        (rates.cache_write, tokens.cache_write_tokens),
    ]
    .map(|(rate, count)| ((rate * TICKS_PER_TOKEN_AT_A_DOLLAR).round() as i64).saturating_mul(count))
    .into_iter()
    .fold(0, i64::saturating_add)
}

/// To the four decimal places that a tick for a token can tell apart.
pub(super) fn rounded(rate: f64) -> f64 {
    (rate * TICKS_PER_TOKEN_AT_A_DOLLAR).round() / TICKS_PER_TOKEN_AT_A_DOLLAR
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_model_is_found_under_the_names_that_clis_give_it() {
        let own = ["gpt-5*", "gpt-5.4*", "local/llama"].map(|model| (model.to_owned(), Rates::default()));
        let table = Table::new(own.into());
        for (model, expected) in [
            ("claude-sonnet-4-5-20250929", Some("claude-sonnet-4-5")),
            ("Anthropic/Claude-Sonnet-4-5[1m]", Some("claude-sonnet-4-5")),
            ("claude-sonnet-4-5@20250929", Some("claude-sonnet-4-5")),
            ("claude-sonnet-5-9", None),
            ("gpt-5-2025-08-07", Some("gpt-5*")),
            ("openai/gpt-5.4-mini", Some("gpt-5.4*")),
            ("local/llama", Some("local/llama")),
            ("llama", None),
            ("模型模型模型模型", None),
        ] {
            assert_eq!(table.find(model).map(|price| price.model.as_str()), expected, "{model}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_million_tokens_cost_the_rate(rate in 0..1_000_000_000_i64, millions in 0..1_000_i64) {
            let rates = Rates { output: rate as f64 / 1e4, input: 7.0, ..Rates::default() };
            let tokens = Tokens { output_tokens: millions * 1_000_000, ..Tokens::default() };
            prop_assert_eq!(cost(rates, tokens), rate * (TICKS_PER_DOLLAR / 10_000) * millions);
        }
    }
}
