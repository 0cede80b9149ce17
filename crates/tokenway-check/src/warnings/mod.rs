//! Warnings about a process whose graph is in order, but whose data probably is not.

mod constants;
mod cut_short;
mod errors;
mod events;
mod fields;
mod rules;
mod values;
mod writes;

use tokenway_model::{Definition, Diagnostic, Severity, Source, Span};

use constants::Constants;

/// Warnings of each kind that one file may get.
const MOST: usize = 100;

/// A place, and what is wrong there.
type Finding = (Span, String);

/// The warnings, in the order of their places.
pub fn warnings(source: &Source, definition: &Definition) -> Vec<Diagnostic> {
    let constants = Constants::new(source);
    let forms = definition.nodes.iter().filter_map(|node| {
        let form = node.form()?;
        let (span, why) = fields::impossible(form, &constants).or_else(|| rules::impossible(form, &constants))?;
        Some((span, format!("the form of `{}` can never be completed: {why}", node.id)))
    });
    let forms = forms.take(MOST).map(|finding| ("impossible_form", finding));
    let writes = writes::clashes(definition).into_iter().take(MOST).map(|finding| ("parallel_write", finding));
    let errors = errors::unmatched(definition).take(MOST).map(|finding| ("unmatched_error", finding));
    let mut all: Vec<_> = writes.chain(forms).chain(errors).collect();
    all.extend(events::unmatched_escalations(definition).take(MOST).map(|finding| ("unmatched_escalation", finding)));
    all.extend(events::nothing_to_undo(definition).take(MOST).map(|finding| ("nothing_to_undo", finding)));
    all.extend(events::fixed_conditions(definition).take(MOST).map(|finding| ("fixed_condition", finding)));
    all.extend(cut_short::findings(definition).into_iter().take(MOST).map(|finding| ("cut_short", finding)));
    all.extend(values::findings(definition).into_iter().take(MOST));
    all.sort_by_key(|(_, (span, _))| span.start);
    all.into_iter().map(|(code, (span, message))| source.diagnostic(Severity::Warning, code, span, message)).collect()
}
