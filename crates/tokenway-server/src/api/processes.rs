//! Deploying processes, and looking at them.

use tokenway::{Deploy, Engine, Loaded, Preview, Process, Result, Start};

use super::input::{File, Level, Nothing, Paging, Switch, WithValues, given, input};
use super::reply::{Page, Svg};

input! {
    pub(super) struct At {
        process: String,
    }

    pub(super) struct Strictness {
        /// Refuses a process that is not shown to be sound.
        strict: Option<Switch>,
    }
}

pub(super) fn deploy(engine: &Engine, _: Nothing, query: Strictness, File(content): File) -> Result<Loaded> {
    engine.deploy(Deploy::new().text("<body>", content).strict(query.strict.is_some_and(|Switch(on)| on)))
}

pub(super) fn list_processes(engine: &Engine, _: Nothing, paging: Paging, _: Nothing) -> Result<Page<Process>> {
    Ok(Page::sorted(engine.processes()?, paging, |found| found.process.clone()))
}

pub(super) fn get_process(engine: &Engine, at: At, _: Nothing, _: Nothing) -> Result<Process> {
    engine.process(&at.process)
}

pub(super) fn preview_start(engine: &Engine, at: At, _: Nothing, body: WithValues) -> Result<Preview> {
    engine.preview_start(Start::new(at.process).values(given(body.values)))
}

pub(super) fn draw_process(engine: &Engine, at: At, level: Level, _: Nothing) -> Result<Svg> {
    Svg::pick(engine.draw_process(&at.process)?, level)
}
