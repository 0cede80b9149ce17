//! `decide` and `decisions`.

use std::path::Path;
use std::process::ExitCode;

use console::style;
use tokenway::{Decision, Engine};

use super::Outcome;
use crate::Context;
use crate::context::Address;
use crate::output::inline;
use crate::paging::Paging;
use crate::values::ValueFlags;
use crate::views::{hint, listing};

#[derive(clap::Args)]
pub struct Decide {
    /// A deployed decision's key, or a file in YAML or DMN
    #[arg(value_name = "KEY|FILE")]
    which: String,
    /// One of a DMN file's decisions, by its id or name
    #[arg(long, value_name = "NAME")]
    decision: Option<String>,
    #[command(flatten)]
    values: ValueFlags,
}

pub fn decide(context: &Context, arguments: Decide) -> Outcome {
    let which = arguments.which;
    let has_extension = [".yaml", ".yml", ".dmn", ".xml"].iter().any(|extension| which.ends_with(extension));
    let is_file = has_extension || which.contains(['/', '\\']) || (which.contains('.') && Path::new(&which).is_file());
    let mut request = if is_file { tokenway::Decide::file(which) } else { tokenway::Decide::new(which) };
    if let Some(name) = arguments.decision {
        request = request.decision(name);
    }
    // Trying a file makes no database.
    let has_no_database = matches!(context.address()?, Address::File(path) if !path.exists());
    let engine: Engine =
        if is_file && has_no_database { context.engine_builder().in_memory() } else { context.open()?.engine };
    let values = arguments.values.with_files(arguments.values.for_variables()?, context, &engine)?;
    let decided = engine.decide(request.values(values))?;
    context.out.answer(&decided, || {
        let numbers: Vec<String> = decided.rules.iter().map(u32::to_string).collect();
        let rules = if numbers.is_empty() { "none".to_owned() } else { numbers.join(", ") };
        format!("{}\nRules that matched: {rules}", style(inline(decided.result.to_json())).bold())
    });
    Ok(ExitCode::SUCCESS)
}

pub fn list(context: &Context, paging: Paging<String>) -> Outcome {
    let mut decisions = context.open()?.engine.decisions()?;
    decisions.retain(|it| paging.after.as_ref().is_none_or(|after| it.decision > *after));
    let row = |it: &Decision| {
        let key = style(inline(&it.decision)).cyan().to_string();
        let outputs: Vec<&str> = it.outputs.iter().map(|output| &*output.name).collect();
        [key, it.version.to_string(), inline(&it.name), inline(it.inputs.join(", ")), inline(outputs.join(", "))]
    };
    let for_people = |page: &[Decision]| match page {
        [] => hint("No decision is deployed yet. To deploy", &context.suggest("deploy FILE", None)),
        _ => listing(["Decision", "Version", "Name", "Inputs", "Outputs"], page.iter().map(row)),
    };
    paging.show(&context.out, &decisions, |it| it.decision.clone(), for_people);
    Ok(ExitCode::SUCCESS)
}
