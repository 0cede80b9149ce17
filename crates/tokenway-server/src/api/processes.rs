//! Deploying processes, and looking at them.

use schemars::JsonSchema;
use serde::Deserialize;
use tokenway::{Deploy, Engine, Graph, Loaded, Process, Result, StatsQuery, Timestamp};

use super::input::Upload;
use super::paging::{Page, Paging};
use super::reply::Svg;
use super::route::Route;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /processes", "deploy", deploy, "Deploy a file of processes or decisions (admin)"),
        Route::new(
            "GET /processes",
            "list_processes",
            list_processes,
            "List processes; for a user, those that they may start",
        ),
        Route::new("GET /processes/{process}", "get_process", get_process, "Show the latest version of a process"),
        Route::new(
            "POST /processes/{process}/preview",
            "preview_start",
            Engine::preview_start,
            "Show the start form, and try values",
        )
        .without(&["key", "seed"]),
        Route::new("GET /processes/{process}/diagram.svg", "draw_process", draw_process, "Draw a process"),
        Route::new("GET /processes/{process}/graph", "get_graph", get_graph, "List a process's nodes, flows and roles"),
        Route::new(
            "GET /processes/{process}/stats",
            "get_stats",
            Engine::stats,
            "Count and time its instances (admin)",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DeployOptions {
    /// Refuses a process that is not shown to be sound.
    #[serde(default, deserialize_with = "switch")]
    strict: bool,
}

/// In a query, the name of a switch alone turns it on.
fn switch<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    match String::deserialize(deserializer)?.as_str() {
        "" => Ok(true),
        text => text.parse().map_err(serde::de::Error::custom),
    }
}

fn deploy(engine: &Engine, Upload(content, options): Upload<DeployOptions>) -> Result<Loaded> {
    engine.deploy(Deploy::new().text("<body>", content).strict(options.strict))
}

fn list_processes(engine: &Engine, Paging { limit, after }: Paging) -> Result<Page<Process>> {
    Ok(Page::sorted(engine.processes()?, limit, after, |found| &found.process))
}

#[derive(Deserialize, JsonSchema)]
struct OneProcess {
    /// The process's key.
    process: String,
}

fn get_process(engine: &Engine, OneProcess { process }: OneProcess) -> Result<Process> {
    engine.process(&process)
}

fn get_graph(engine: &Engine, OneProcess { process }: OneProcess) -> Result<Graph> {
    engine.graph(&process)
}

#[derive(Deserialize, JsonSchema)]
struct Level {
    /// The process's key.
    process: String,
    /// The id of a subprocess, to draw its inside.
    subprocess: Option<String>,
    /// Shows where work waits, as a heat map. For an admin.
    #[serde(default, deserialize_with = "switch")]
    heat: bool,
    /// With `heat`, only the instances that started at this time or later.
    since: Option<Timestamp>,
}

fn draw_process(engine: &Engine, Level { process, subprocess, heat, since }: Level) -> Result<Svg> {
    if heat {
        let stats = engine.stats(since.into_iter().fold(StatsQuery::new(process), StatsQuery::since))?;
        return Svg::pick(engine.draw_heat(&stats)?, subprocess);
    }
    Svg::pick(engine.draw_process(&process)?, subprocess)
}
