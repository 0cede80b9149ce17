//! `actions` and `act`: the buttons of an instance.

use std::process::ExitCode;

use tokenway::Action;

use super::Outcome;
use super::instances::changed;
use crate::Context;
use crate::output::inline;
use crate::values::ValueFlags;
use crate::views::{hint, listing, sections, short};

#[derive(clap::Args)]
pub struct List {
    /// The instance's id, or a unique part of it
    instance: String,
}

pub fn list(context: &Context, List { instance }: List) -> Outcome {
    let db = context.open()?;
    let instance = db.id(&instance)?;
    let actions = db.engine.actions(instance)?;
    let row = |action: &Action| {
        let fields: Vec<&str> = action.form.fields.iter().map(|field| field.name.as_str()).collect();
        [inline(&action.node), inline(&action.name), inline(fields.join(", "))]
    };
    context.out.answer(&actions, || {
        if actions.is_empty() {
            return "The instance offers no action now.".to_owned();
        }
        let act = context.suggest(&format!("act {} NODE", short(instance)), context.user.as_deref());
        sections([
            listing(["Node", "Action", "Fields"], actions.iter().map(row)),
            hint("To fire one, with --set for each field", &act),
        ])
    });
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct Act {
    /// The instance's id, or a unique part of it
    instance: String,
    /// The action's node, as `actions` lists it
    node: String,
    #[command(flatten)]
    values: ValueFlags,
}

pub fn act(context: &Context, Act { instance, node, values }: Act) -> Outcome {
    let (given, db) = (values.for_form()?, context.open()?);
    let request = tokenway::Act::new(db.id(&instance)?, node).values(values.with_files(given, context, &db.engine)?);
    changed(context, &db.engine, "Fired an action of", &db.engine.act(request)?)
}
