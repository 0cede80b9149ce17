//! Deploying processes, and listing them.

use std::path::Path;

use tokenway_core::Deployed;

use super::Engine;
use crate::errors::Result;
use crate::findings::at_deployment;
use crate::receipts::{Request, id_in_use, receipt, remember};
use crate::request::{Deploy, Input, TEXT_NAME};
use crate::sources::{Sources, has_errors};
use crate::store::Written;
use crate::view::{self, DecisionVersion, Graph, Loaded, Process, ProcessVersion};

impl Engine {
    /// Loads a process file in YAML or BPMN, and for each of its calls `<key>.yaml` beside it, if that exists.
    /// It also loads a file of decisions, and looks beside a process for the decisions that it runs.
    ///
    /// Changed content gets a new version; running instances stay on theirs. A process runs scripts, so
    /// loading one is an administrator's right.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Loaded> {
        self.deploy(Deploy::new().file(path.as_ref()))
    }

    /// Loads a process from YAML text.
    ///
    /// ```
    /// let engine = tokenway::Engine::in_memory();
    /// let error = engine.load_str("process: a\nnodes:\n  go: { type: start, next: ned }\n  end: { type: end }").unwrap_err();
    /// assert_eq!(error.diagnostics()[0].line, 3);
    /// ```
    pub fn load_str(&self, text: &str) -> Result<Loaded> {
        self.deploy(Deploy { inputs: vec![Input::text(TEXT_NAME, text)], ..Deploy::new() })
    }

    /// Loads several processes: all of them, or none.
    #[tracing::instrument(level = "debug", skip_all)]
    pub fn deploy(&self, request: Deploy) -> Result<Loaded> {
        self.require_operator("deploy")?;
        let mut sources = Sources::gather_for_deployment(&request.inputs, &self.runtime.settings.limits);
        sources.refuse_placeholders();
        if !has_errors(&sources.diagnostics) {
            sources.diagnostics.extend(sources.files.iter().flat_map(|file| at_deployment(file, request.strict)));
        }
        #[cfg(feature = "decisions")]
        {
            let catalog = &self.runtime.deployments()?.catalog;
            let problems = sources.decision_problems(&|key| self.runtime.decisions.load(catalog, key, None));
            sources.diagnostics.extend(problems);
        }
        if has_errors(&sources.diagnostics) {
            return Err(sources.diagnostics.into());
        }
        let mut texts: Vec<_> = sources.files.iter().map(|file| file.text_for_receipt()).collect();
        texts.extend(sources.decision_texts().iter().map(|(_, source)| source.text().into()));
        let command = ("deploy", texts, request.strict);
        let mut processes = self.idempotent(&command, |request| self.store_versions(&sources, request))?;
        let decisions = processes.split_off(sources.files.len().min(processes.len()));
        let decisions = decisions.into_iter().map(|it| DecisionVersion { decision: it.process, version: it.version });

        let catalog = &self.runtime.deployments()?.catalog;
        let call_warnings = sources.call_warnings(|key| Some(&catalog[catalog.latest(key).ok()?]));
        for (file, deployed) in sources.files.into_iter().zip(&processes) {
            if let Some(newest) = catalog.newest(&deployed.process)
                && newest.version == deployed.version
            {
                newest.supply(file.definition);
            }
        }
        Ok(Loaded {
            processes,
            decisions: decisions.collect(),
            warnings: sources.diagnostics.into_iter().chain(call_warnings).collect(),
        })
    }

    /// Gives the version of each process and then of each decision, which is a new one if its content has changed.
    fn store_versions(&self, sources: &Sources, request: Option<&Request>) -> Result<Vec<ProcessVersion>> {
        let store = &*self.runtime.store;
        loop {
            let catalog = &self.runtime.deployments()?.catalog;
            let mut processes = Vec::new();
            let mut changed = Vec::new();
            for file in &sources.files {
                let key = &file.definition.key;
                let newest = catalog.newest(key);
                let mut version = newest.map_or(0, |newest| newest.version);
                if newest.is_none_or(|newest| newest.source.text() != file.yaml.text()) {
                    version += 1;
                    changed.push(Deployed::new(key.clone(), version, file.yaml.clone(), self.runtime.now()));
                }
                processes.push(ProcessVersion { process: key.to_string(), version });
            }
            for (key, source) in sources.decision_texts() {
                let newest = catalog.decision(key, None);
                let mut version = newest.map_or(0, |newest| newest.version);
                if newest.is_none_or(|newest| newest.source.text() != source.text()) {
                    version += 1;
                    changed.push(Deployed::of_decision(key, version, source.clone(), self.runtime.now()));
                }
                processes.push(ProcessVersion { process: key.to_owned(), version });
            }
            if changed.is_empty() {
                return remember(store, request, processes);
            }
            match store.deploy(catalog.size(), changed, receipt(request, &processes)?)? {
                Written::Done => return Ok(processes),
                Written::Repeated => return Err(id_in_use()),
                // Another engine has deployed meanwhile.
                Written::Stale | Written::KeyInUse | Written::Taken | Written::FileGone => {}
            }
        }
    }

    /// The latest version of a process.
    pub fn process(&self, key: &str) -> Result<Process> {
        self.viewer()?;
        let catalog = &self.runtime.deployments()?.catalog;
        Ok(view::process(catalog, catalog.latest(key)?))
    }

    /// The nodes, flows and roles of the latest version of a process. Any user may ask, but only the operator or an
    /// admin gets the conditions of the flows.
    ///
    /// ```
    /// use tokenway::{Engine, NodeKind};
    ///
    /// let engine = Engine::in_memory();
    /// engine.load_str("
    /// process: order
    /// nodes:
    ///   start: { type: start, next: pay }
    ///   pay: { type: user_task, name: Pay, next: done }
    ///   done: { type: end }
    /// ")?;
    /// let graph = engine.graph("order")?;
    /// assert_eq!((graph.nodes[1].kind, &*graph.nodes[1].name), (NodeKind::UserTask, "Pay"));
    /// assert_eq!((&*graph.flows[1].from, &*graph.flows[1].to), ("pay", "done"));
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    pub fn graph(&self, key: &str) -> Result<Graph> {
        let is_user = self.viewer()?.is_some();
        let catalog = &self.runtime.deployments()?.catalog;
        let mut graph = view::graph(catalog, catalog.latest(key)?);
        if is_user {
            for flow in &mut graph.flows {
                flow.condition = None;
            }
        }
        Ok(graph)
    }

    /// The latest version of every process, by key. A user gets those that they may start.
    pub fn processes(&self) -> Result<Vec<Process>> {
        let viewer = self.viewer()?;
        let deployments = self.runtime.deployments()?;
        let directory = self.runtime.directory(&deployments);
        let may_start = |process: &Process, user: &str| {
            process.startable && process.group.as_ref().is_none_or(|group| directory.is_member(user, group))
        };
        let mut processes = Vec::new();
        for key in deployments.catalog.keys() {
            let Ok(latest) = deployments.catalog.latest(key) else {
                tracing::error!(process = ?key, "a stored process cannot be read, and is skipped");
                continue;
            };
            let process = view::process(&deployments.catalog, latest);
            if viewer.is_none_or(|user| may_start(&process, user)) {
                processes.push(process);
            }
        }
        Ok(processes)
    }
}
