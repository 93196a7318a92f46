//! The settings that end up on a CLI's command line.

use muster_api::ModelChoice;

use super::AgentRow;
use crate::runtimes::RuntimeRow;
use crate::store::Json;
use crate::{Error, Result, input};

/// A flag's value. Empty stands for the CLI's default.
pub(crate) fn cli_option(field: &str, value: String) -> Result<String> {
    let value = input::optional_line(field, Some(value), 200)?.unwrap_or_default();
    if value.starts_with('-') {
        return Err(Error::invalid(format_args!("{field} must not start with a hyphen")));
    }
    Ok(value)
}

pub(crate) fn arguments(field: &str, args: Vec<String>) -> Result<Json<Vec<String>>> {
    input::within(&format!("the number of {field}"), args.len(), 0..=100)?;
    args.into_iter().map(|arg| input::text(field, arg, 10_000)).collect::<Result<_>>().map(Json::new)
}

pub(super) fn check_args(agent: &AgentRow, runtime: &RuntimeRow) -> Result<()> {
    let used = |flag: &&String| agent.custom_args.iter().any(|arg| gives(arg, flag));
    let Some(flag) = runtime.reserved_flags.iter().find(used) else { return Ok(()) };
    Err(Error::invalid(format_args!("custom_args: {flag} would break how Muster talks to {}", runtime.name)))
}

/// A value can follow a long flag after `=`, and a short one directly.
fn gives(arg: &str, flag: &str) -> bool {
    let is_short = flag.len() == 2 && flag.starts_with('-') && flag != "--";
    arg.strip_prefix(flag).is_some_and(|rest| rest.is_empty() || rest.starts_with('=') || is_short)
}

pub(super) fn check_effort(agent: &AgentRow, runtime: &RuntimeRow) -> Result<()> {
    let (level, efforts) = (agent.thinking_level.as_str(), efforts(&runtime.models, &agent.model));
    if level.is_empty() || efforts.is_empty() || efforts.contains(&level) {
        return Ok(());
    }
    let (cli, efforts) = (&runtime.name, efforts.join(", "));
    Err(Error::invalid(format_args!(
        "thinking_level must be one that {cli} lists ({efforts}), not {level:?}"
    )))
}

/// A CLI also takes models that it does not list; those may have any model's effort.
fn efforts<'a>(models: &'a [ModelChoice], model: &str) -> Vec<&'a str> {
    let listed = models.iter().find(|choice| choice.id == model);
    let mut efforts = Vec::new();
    for effort in listed.map_or(models, std::slice::from_ref).iter().flat_map(|choice| &choice.efforts) {
        if !efforts.contains(&effort.as_str()) {
            efforts.push(effort.as_str());
        }
    }
    efforts
}
