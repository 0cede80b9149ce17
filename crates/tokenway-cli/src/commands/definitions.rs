//! `deploy`, `processes` and `directory`: what instances are started from.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use console::style;
use tokenway::{DecisionVersion, Directory as _, Engine, Error, ErrorCode, Loaded, Process, ProcessVersion, Roster};
use tokenway_scenario::is_scenario_file;

use super::Outcome;
use crate::Context;
use crate::output::{inline, shell_word};
use crate::paging::Paging;
use crate::views::{hint, listing};

#[derive(clap::Args)]
pub struct Deploy {
    /// Processes in YAML or BPMN, and decisions in YAML or DMN. What one calls is taken from KEY.yaml beside it, if that exists
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Refuse a process with soundness findings, rather than warn
    #[arg(long)]
    strict: bool,
}

#[derive(serde::Serialize)]
#[serde(untagged)]
enum Version<'a> {
    Process(&'a ProcessVersion),
    Decision(&'a DecisionVersion),
}

pub fn deploy(context: &Context, arguments: Deploy) -> Outcome {
    // `deploy *.yaml` takes in the scenario files that lie beside the processes.
    let (scenarios, files): (Vec<_>, Vec<_>) = arguments.files.iter().partition(|file| is_scenario_file(file));
    if files.is_empty() {
        let message = "files named *.test.yaml hold scenarios, not processes; run them with `tokenway test`";
        return Err(Error::new(ErrorCode::InvalidDefinition, message));
    }
    for file in scenarios {
        context.out.say(&format!("Skipped {}, which holds scenarios\n", inline(file.display())));
    }
    let engine = context.open()?.engine;
    let mut request = tokenway::Deploy::new().strict(arguments.strict);
    for file in files {
        request = request.file(file);
    }
    let loaded = engine.deploy(request)?;
    context.out.warnings(&loaded.warnings);
    let mut versions: Vec<Version> = loaded.processes.iter().map(Version::Process).collect();
    versions.extend(loaded.decisions.iter().map(Version::Decision));
    context.out.answer(&versions, || {
        let mut known = loaded.processes.iter().filter_map(|it| engine.process(&it.process).ok());
        let next = known.find(|process| process.startable).map(|process| {
            let command = format!("start {}", shell_word(&process.process));
            hint("Start one", &context.suggest(&command, process.role.as_ref().map(|_| "USER")))
        });
        format!("{}\n{}", deployed(&loaded), next.unwrap_or_default())
    });
    Ok(ExitCode::SUCCESS)
}

/// The process that a loaded file stands for: the first of its own that can be started, by hand or else by an event.
pub fn main_process(engine: &Engine, loaded: &Loaded, file: &Path) -> Result<Process, Error> {
    // Only BPMN holds several. The rest of what was loaded is called, and is never started in its caller's place.
    // A pipe cannot be read again.
    let imported = file.is_file().then(|| tokenway::import(file).ok()).flatten();
    let own = imported.map_or(1, |imported| imported.files.len());
    let processes: Result<Vec<_>, _> =
        loaded.processes.iter().take(own).map(|it| engine.process(&it.process)).collect();
    let best = processes?.into_iter().min_by_key(|it| (!it.startable, !it.startable && it.triggers.is_empty()));
    best.ok_or_else(|| Error::new(ErrorCode::NotFound, "the file has no process"))
}

pub fn deployed(loaded: &Loaded) -> String {
    let line = |kind: &str, key: &String, version: u32| {
        format!("{} {kind}{}, version {version}\n", style("Deployed").green(), style(inline(key)).bold())
    };
    let processes = loaded.processes.iter().map(|it| line("", &it.process, it.version));
    processes.chain(loaded.decisions.iter().map(|it| line("the decision ", &it.decision, it.version))).collect()
}

pub fn processes(context: &Context, paging: Paging<String>) -> Outcome {
    let mut processes = context.open()?.engine.processes()?;
    processes.retain(|it| paging.after.as_ref().is_none_or(|after| it.process > *after));
    let row = |it: &Process| {
        let starter = match &it.group {
            _ if !it.startable => "a call or trigger".to_owned(),
            Some(group) => format!("group {}", inline(group)),
            None if it.role.is_some() => "any user (--as)".to_owned(),
            None => "anyone".to_owned(),
        };
        [style(inline(&it.process)).cyan().to_string(), it.version.to_string(), inline(&it.name), starter]
    };
    let for_people = |page: &[Process]| match (page, &context.user) {
        ([], Some(user)) => format!("There is no process that {} may start.", inline(user)),
        ([], None) => hint("Nothing is deployed yet. To deploy", &context.suggest("deploy FILE", None)),
        _ => listing(["Process", "Version", "Name", "Started by"], page.iter().map(row)),
    };
    paging.show(&context.out, &processes, |it| it.process.clone(), for_people);
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Subcommand)]
pub enum Directory {
    /// Replace the stored directory with a file's groups and users
    Load {
        /// YAML such as {groups: {managers: [boris, vera]}, users: {boris: Boris Petrov}}
        file: PathBuf,
    },
    /// List the stored users, with their names and groups
    Show,
    /// Put a user in a group, and leave the rest as it is
    Add(Membership),
    /// Take a user out of a group, and leave the rest as it is
    Remove(Membership),
}

#[derive(clap::Args)]
pub struct Membership {
    /// The group's name
    group: String,
    /// The user's id
    #[arg(value_name = "USER")]
    member: String,
}

pub fn directory(context: &Context, command: Directory) -> Outcome {
    match command {
        Directory::Load { file } => load_directory(context, &file),
        Directory::Show => show_directory(context),
        Directory::Add(Membership { group, member }) => {
            let roster = context.open()?.engine.add_member(&group, &member)?;
            changed_group(context, &roster, "Added", &format!("{member} to {group}"))
        }
        Directory::Remove(Membership { group, member }) => {
            let roster = context.open()?.engine.remove_member(&group, &member)?;
            changed_group(context, &roster, "Removed", &format!("{member} from {group}"))
        }
    }
}

fn changed_group(context: &Context, roster: &Roster, done: &str, what: &str) -> Outcome {
    context.out.answer(roster, || format!("{} {}", style(done).green(), inline(what)));
    Ok(ExitCode::SUCCESS)
}

fn show_directory(context: &Context) -> Outcome {
    let roster = context.open()?.engine.directory()?;
    let row = |user: &&str| {
        [
            inline(user),
            roster.display_name(user).map(inline).unwrap_or_default(),
            inline(roster.groups(user).join(", ")),
            roster.details(user).get("manager").and_then(|manager| manager.as_str()).map(inline).unwrap_or_default(),
        ]
    };
    let closed = if roster.is_closed() { "\n\nThe directory is closed: any other user id is refused." } else { "" };
    context.out.answer(&roster, || match roster.user_ids().as_slice() {
        [] => hint("The directory has no users. To load some", &context.suggest("directory load FILE", None)),
        users => listing(["User", "Name", "Groups", "Manager"], users.iter().map(row)) + closed,
    });
    Ok(ExitCode::SUCCESS)
}

fn load_directory(context: &Context, file: &Path) -> Outcome {
    let roster = Roster::load(file)?;
    context.open()?.engine.set_directory(&roster)?;
    context
        .out
        .answer(&roster, || format!("{} the directory from {}", style("Loaded").green(), inline(file.display())));
    Ok(ExitCode::SUCCESS)
}
