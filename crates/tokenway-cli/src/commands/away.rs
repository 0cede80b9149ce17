//! `away`: who is absent, and who stands in.

use std::process::ExitCode;

use console::style;
use tokenway::{Absence, AbsenceId, Engine, NewAbsence, Result};

use super::Outcome;
use crate::Context;
use crate::context::only_match;
use crate::output::inline;
use crate::paging::Paging;
use crate::views::{hint, listing, short_styled};

#[derive(clap::Subcommand)]
pub enum Away {
    /// Let a deputy also do a user's tasks on some days
    Add {
        /// Who is away: oneself, unless one is an admin or the operator
        #[arg(value_name = "USER")]
        absent: String,
        /// The first day, such as 2026-03-02
        #[arg(long, value_name = "DATE")]
        from: String,
        /// The last day
        #[arg(long, value_name = "DATE")]
        to: String,
        /// Who stands in
        #[arg(long, value_name = "USER")]
        deputy: String,
    },
    /// List absences; with --as, the user's own and those in which they stand in
    List(Paging<AbsenceId>),
    /// Remove an absence
    Remove {
        /// The absence's id, or a unique part of it
        id: String,
    },
}

pub fn run(context: &Context, command: Away) -> Outcome {
    let engine = context.open()?.engine;
    let (done, absence) = match command {
        Away::Add { absent, from, to, deputy } => {
            ("Added", engine.add_absence(NewAbsence::new(absent, from, to, deputy))?)
        }
        Away::Remove { id } => ("Removed", engine.remove_absence(find(&engine, &id)?)?),
        Away::List(paging) => return list(context, &engine, &paging),
    };
    context.out.answer(&absence, || {
        let Absence { id, user, from, to, deputy, .. } = &absence;
        let what = inline(format!("{deputy} stands in for {user} from {from} to {to}"));
        format!("{} the absence {}: {what}", style(done).green(), short_styled(*id))
    });
    Ok(ExitCode::SUCCESS)
}

fn list(context: &Context, engine: &Engine, paging: &Paging<AbsenceId>) -> Outcome {
    let mut absences = engine.absences()?;
    absences.retain(|absence| paging.after.is_none_or(|after| absence.id > after));
    let row =
        |it: &Absence| [short_styled(it.id), inline(&it.user), it.from.clone(), it.to.clone(), inline(&it.deputy)];
    let for_people = |page: &[Absence]| {
        if page.is_empty() {
            let command = "away add USER --from DATE --to DATE --deputy USER";
            return hint("There are no absences. To add one", &context.suggest(command, context.user.as_deref()));
        }
        listing(["Absence", "User", "From", "To", "Deputy"], page.iter().map(row))
    };
    paging.show(&context.out, &absences, |absence| absence.id, for_people);
    Ok(ExitCode::SUCCESS)
}

/// The id that `text` is, or is a unique part of.
fn find(engine: &Engine, text: &str) -> Result<AbsenceId> {
    if let Ok(id) = text.trim().parse() {
        return Ok(id);
    }
    let digits = text.trim().replace('-', "").to_ascii_lowercase();
    let mut ids: Vec<String> = engine.absences()?.iter().map(|absence| absence.id.to_string()).collect();
    ids.retain(|id| !digits.is_empty() && id.replace('-', "").contains(&digits));
    only_match("absence", text, ids)?.parse()
}
