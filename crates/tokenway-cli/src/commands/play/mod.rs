//! `tokenway play`: one instance of any process, with everyone at the same terminal.
//!
//! This file has the order of play. `form` asks for values, `people` for names, `events` for what comes
//! from outside, and `board` shows the state.

mod board;
mod clock;
mod events;
mod form;
mod hints;
mod keyboard;
mod nested;
mod people;
mod secrets;
mod terminal;

use std::collections::HashSet;
use std::path::PathBuf;

use console::style;
use tokenway::{
    Complete, Engine, Error, ErrorCode, Incident, IncidentId, Instance, InstanceId, InstanceQuery, Process, Retry,
    Roster, Start, Status, Task, TaskQuery, Value, Values,
};
use tokenway::{FieldType, read_as};

use self::board::Board;
use self::clock::Clock;
use self::events::{Offer, Outside};
use self::form::{Filled, Subject};
use self::people::{Anyone, People};
use self::terminal::{Prompt, Stop, Terminal};
use super::Outcome;
use super::definitions::main_process;
use crate::Context;
use crate::output::{exit_code, inline, paragraph};
use crate::views;

#[derive(clap::Args)]
pub struct Arguments {
    /// A process file, in YAML or BPMN
    file: PathBuf,
    /// Which of the file's processes to play [default: the first that can be started]
    #[arg(long, value_name = "KEY")]
    process: Option<String>,
    /// A file that says who is in which group; without it, any name is in every group
    #[arg(long, value_name = "FILE")]
    directory: Option<PathBuf>,
    /// Fix the random numbers, so that the same answers give the same run
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let roster = arguments.directory.map(Roster::load).transpose()?;
    let clock = Clock::new(context.now);
    let engine_clock = clock.clone();
    let builder = Engine::builder().clock(move || engine_clock.now());
    let builder = arguments.seed.into_iter().fold(builder, |builder, seed| builder.seed(seed));
    let engine = match &roster {
        Some(roster) => builder.directory(roster.clone()).in_memory(),
        None => builder.directory(Anyone).in_memory(),
    };
    let loaded = engine.load(&arguments.file)?;
    context.out.warnings(&loaded.warnings);
    let process = match &arguments.process {
        Some(key) => engine.process(key)?,
        None => main_process(&engine, &loaded, &arguments.file)?,
    };
    let starts = events::starts(&process, engine.tick()?.next_due);
    if !process.startable && starts.is_none() {
        let message = format!("`{}` has `startable: false`; play a process that calls it", process.process);
        return Err(Error::new(ErrorCode::Forbidden, message));
    }

    let terminal = Terminal::new(&context.out);
    let mut play =
        Play { engine, clock, terminal, people: People::new(roster), board: Board::default(), instance: None };
    let went_well = match play.whole(&process, starts) {
        Ok(ended) => ended,
        Err(Stop::Refused(error)) => return Err(error),
        Err(Stop::InputEnded | Stop::Event(_)) => {
            play.terminal.line("\nThe input has ended, so play stops before the process does. Nothing is saved.");
            true
        }
    };
    context.out.json(&play.instance.map(|id| play.engine.instance(id)).transpose()?);
    Ok(exit_code(went_well))
}

struct Play<'a> {
    engine: Engine,
    clock: Clock,
    terminal: Terminal<'a>,
    people: People,
    board: Board,
    instance: Option<InstanceId>,
}

impl Play<'_> {
    /// Whether the process reached its end.
    fn whole(&mut self, process: &Process, starts: Option<Vec<Offer>>) -> Result<bool, Stop> {
        self.introduce(process);
        let mut instance = match starts {
            Some(offers) => self.start_by_event(process, &offers)?,
            None => self.start(process)?,
        };
        self.instance = Some(instance.id);
        let mut left_alone = HashSet::new();
        while instance.status == Status::Running {
            let tokens = self.engine.tokens(instance.id)?;
            self.board.show_notes(&self.terminal, &self.engine, instance.id)?;
            self.board.show(&self.terminal, &instance, &tokens);
            let offers = events::offers(&self.engine, &tokens, self.clock.now());
            if tokens.iter().any(|token| token.task.is_some()) {
                self.outside(&offers).hint();
            }
            self.terminal.set_shortcuts(offers.len());
            let moved = self.next_move(&instance, &mut left_alone);
            self.terminal.set_shortcuts(0);
            match moved {
                Ok(true) => {}
                Ok(false) if offers.is_empty() => {
                    let name = inline(&instance.name);
                    self.terminal.line(format_args!("\n{}", style(format!("{name} cannot go on from here.")).red()));
                    return Ok(false);
                }
                Ok(false) => self.outside(&offers).ask("Waiting")?,
                Err(Stop::Event(answer)) => drop(self.outside(&offers).take(&answer)?),
                Err(stop) => return Err(stop),
            }
            self.engine.tick()?;
            // Not a command's own answer, which is a participant's view and may be of a called process.
            instance = self.engine.instance(instance.id)?;
        }
        self.board.show_notes(&self.terminal, &self.engine, instance.id)?;
        self.board.show_result(&self.terminal, &instance);
        Ok(true)
    }

    fn outside<'a>(&'a mut self, offers: &'a [Offer]) -> Outside<'a> {
        Outside {
            engine: &self.engine,
            terminal: &self.terminal,
            clock: &self.clock,
            instance: self.instance,
            offers,
            people: &mut self.people,
        }
    }

    fn start_by_event(&mut self, process: &Process, offers: &[Offer]) -> Result<Instance, Stop> {
        let engine = self.engine.clone();
        let started = || engine.instances(InstanceQuery::new().process(&process.process).limit(1));
        // A timer that was due already has started it.
        if started()?.is_empty() && !offers.is_empty() {
            self.outside(offers).ask("Start")?;
        }
        let message = format!("no event has started `{}`", process.process);
        Ok(started()?.pop().ok_or_else(|| Error::new(ErrorCode::NotFound, message))?)
    }

    fn introduce(&self, process: &Process) {
        self.terminal.line(style(inline(&process.name)).bold());
        if let Some(description) = &process.description {
            self.terminal.line(paragraph(description));
        }
        self.terminal.line("");
        if self.people.is_open() {
            self.terminal.aside("No --directory is given, so any name is taken as a member of any group.");
        }
        self.terminal.aside("Enter takes the [default]. Ctrl-D stops.");
    }

    fn start(&mut self, process: &Process) -> Result<Instance, Stop> {
        let request = |values| Start::new(&process.process).values(values);
        let mut caller = self.engine.clone();
        if let Some(role) = &process.role {
            self.terminal.heading("Start");
            let question = format!("Who starts, as {}?", inline(role));
            let may_start = |name: &str| self.engine.as_user(name).preview_start(request(Values::new())).map(drop);
            let group = process.group.as_deref();
            let Some(starter) = self.people.choose(&self.terminal, &question, role, group, &may_start)? else {
                let message = format!("nobody in the directory's group `{}` may start", group.unwrap_or(role));
                return Err(Error::new(ErrorCode::Forbidden, message).into());
            };
            caller = self.engine.as_user(starter);
        } else if !caller.preview_start(request(Values::new()))?.form.fields.is_empty() {
            self.terminal.heading("Start");
        }
        let subject = Subject {
            caller: &caller,
            preview: &|values| caller.preview_start(request(values)),
            submit: &|values| caller.start(request(values)),
        };
        match form::fill(&self.terminal, &mut self.people, &subject)? {
            Filled::Accepted(instance) => Ok(*instance),
            Filled::Hopeless(error) => Err(error.into()),
        }
    }

    /// Offers each new incident, then the oldest task that someone can do. Whether anything moved.
    fn next_move(&mut self, now: &Instance, left_alone: &mut HashSet<IncidentId>) -> Result<bool, Stop> {
        let mut moved = false;
        for incident in &now.incidents {
            if !moved && !left_alone.contains(&incident.id) {
                moved = self.retry(incident)?;
                left_alone.extend((!moved).then_some(incident.id));
            }
        }
        let mut query = TaskQuery::new().instance(now.id).limit(1);
        while !moved && let Some(task) = self.engine.tasks(query.clone())?.pop() {
            moved = self.turn(&task)?;
            query = query.after(task.id);
        }
        Ok(moved)
    }

    /// Whether the task was completed.
    fn turn(&mut self, task: &Task) -> Result<bool, Stop> {
        let whose = task.assignee.as_deref().map(|user| self.people.shown(user));
        let whose = whose.or_else(|| task.group.as_ref().map(inline)).map(|name| format!("{name}: "));
        self.terminal.heading(&format!("{}{}", whose.unwrap_or_default(), inline(&task.name)));
        if let Some(description) = &task.description {
            self.terminal.line(paragraph(description));
        }
        let Some(caller) = self.doer(task)? else {
            self.terminal.problem("Nobody in the directory may do this task now.");
            return Ok(false);
        };
        if !task.form.fields.iter().any(|field| field.applies) {
            task.form.show.iter().filter_map(views::shown).for_each(|line| self.terminal.line(line));
            let prompt = match &task.form.submit {
                Some(submit) => Prompt::new(submit).hint("press Enter"),
                None => Prompt::new("Press Enter to go on"),
            };
            self.terminal.ask(&prompt)?;
        }
        let request = |values| Complete::new(task.id).values(values);
        let subject = Subject {
            caller: &caller,
            preview: &|values| caller.preview_task(request(values)),
            submit: &|values| caller.complete(request(values)),
        };
        match form::fill(&self.terminal, &mut self.people, &subject)? {
            Filled::Accepted(_) => Ok(true),
            Filled::Hopeless(error) => {
                self.terminal.problem(error.message());
                Ok(false)
            }
        }
    }

    /// The engine as whoever does the task, asking who that is if it is not settled.
    fn doer(&mut self, task: &Task) -> Result<Option<Engine>, Stop> {
        let Some(role) = &task.role else { return Ok(Some(self.engine.clone())) };
        let may_do = |name: &str| self.engine.as_user(name).preview_task(Complete::new(task.id)).map(drop);
        let hand_to = |name: &str| self.engine.assign(task.id, name).map(drop);
        let admit: &dyn Fn(&str) -> Result<(), Error> = match task.assignee.as_deref().map(|it| (it, may_do(it))) {
            None => &may_do,
            Some((assignee, Ok(()))) => {
                self.people.meet(assignee);
                return Ok(Some(self.engine.as_user(assignee)));
            }
            // `except` has come to bar the assignee since.
            Some((_, Err(error))) => {
                self.terminal.problem(error.message());
                &hand_to
            }
        };
        let question = format!("Who takes this, as {}?", inline(role));
        let taker = self.people.choose(&self.terminal, &question, role, task.group.as_deref(), admit)?;
        Ok(taker.map(|name| self.engine.as_user(name)))
    }

    /// Whether the incident was retried.
    fn retry(&self, incident: &Incident) -> Result<bool, Stop> {
        self.terminal.heading(&format!("Incident at {}", inline(&incident.node)));
        self.terminal.problem(&incident.message);
        self.terminal.aside("To change a variable before the retry, type name=value.");
        let mut values = Values::new();
        loop {
            let default = if values.is_empty() { "no" } else { "yes" };
            let answer = self.terminal.ask(&Prompt::new("Retry?").hint("yes or no").default(default))?;
            if let Some((name, text)) = answer.split_once('=') {
                values.insert(name.trim().to_owned(), Value::from_json(text).unwrap_or_else(|_| text.trim().into()));
                continue;
            }
            let answer = if answer.is_empty() { default } else { &answer };
            match read_as(FieldType::Boolean, &answer.into()).map(|value| value.as_bool()) {
                Ok(Some(true)) => {
                    match self.engine.retry(Retry::new(incident.id).values(std::mem::take(&mut values))) {
                        Ok(_) => return Ok(true),
                        Err(error) => self.terminal.problem(error.message()),
                    }
                }
                Ok(_) => return Ok(false),
                Err(_) => self.terminal.problem("Type yes, no, or name=value."),
            }
        }
    }
}
