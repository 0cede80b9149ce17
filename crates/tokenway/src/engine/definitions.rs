//! Deploying processes and the directory, and keeping up with what other engines deploy.

use std::path::Path;
use std::sync::Arc;

use tokenway_core::{Catalog, Deployed};

use super::Engine;
use super::requests::{Request, receipt, repeated};
use crate::findings::at_deployment;
use crate::sources::{Compiled, Sources, has_errors};
use crate::store::{Stamp, Store, Written};
use crate::{Deploy, Directory, Loaded, Process, ProcessVersion, Result, Roster, view};

/// The definitions and the directory, as last read from the store.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub catalog: Catalog,
    pub roster: Arc<Roster>,
    directory_version: u64,
}

impl Known {
    pub fn stamp(&self) -> Stamp {
        Stamp { definitions: self.catalog.size(), directory: self.directory_version }
    }
}

impl Engine {
    /// Loads a process file in YAML or BPMN, and for each of its calls `<key>.yaml` beside it, if that exists.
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
        self.deploy(Deploy::new().text("<text>", text))
    }

    /// Loads several processes: all of them, or none.
    #[tracing::instrument(level = "debug", skip_all)]
    pub fn deploy(&self, request: Deploy) -> Result<Loaded> {
        self.require_operator("deploy")?;
        let mut sources = Sources::gather(&request.inputs, &self.shared.settings.limits);
        sources.refuse_placeholders();
        if !has_errors(&sources.diagnostics) {
            sources.diagnostics.extend(sources.files.iter().flat_map(|file| at_deployment(file, request.strict)));
        }
        if has_errors(&sources.diagnostics) {
            return Err(sources.diagnostics.into());
        }
        let texts: Vec<&str> = sources.files.iter().map(|file| file.yaml.text()).collect();
        let processes =
            self.once(&("deploy", texts, request.strict), |once| self.store_versions(&sources.files, once))?;
        let known = self.known()?;
        let calls = sources.call_warnings(|key| Some(&known.catalog[known.catalog.latest(key).ok()?]));
        for (file, deployed) in sources.files.into_iter().zip(&processes) {
            if let Some(newest) =
                known.catalog.newest(&deployed.process).filter(|newest| newest.version == deployed.version)
            {
                newest.supply(file.definition);
            }
        }
        Ok(Loaded { processes, warnings: sources.diagnostics.into_iter().chain(calls).collect() })
    }

    /// Gives each file's version, which is a new one if its content has changed.
    fn store_versions(&self, files: &[Compiled], request: Option<&Request>) -> Result<Vec<ProcessVersion>> {
        loop {
            let known = self.known()?;
            let (mut processes, mut changed) = (Vec::new(), Vec::new());
            for file in files {
                let key = &file.definition.key;
                let newest = known.catalog.newest(key);
                let mut version = newest.map_or(0, |newest| newest.version);
                if newest.is_none_or(|newest| newest.source.text() != file.yaml.text()) {
                    version += 1;
                    changed.push(Deployed::new(key.clone(), version, file.yaml.clone(), self.now()));
                }
                processes.push(ProcessVersion { process: key.to_string(), version });
            }
            if changed.is_empty() {
                return self.remember(request, processes);
            }
            match self.shared.store.deploy(known.catalog.size(), changed, receipt(request, &processes)?)? {
                Written::Done => return Ok(processes),
                Written::Repeated => return Err(repeated()),
                _ => {}
            }
        }
    }

    /// The latest version of a process.
    pub fn process(&self, key: &str) -> Result<Process> {
        self.viewer()?;
        let known = self.known()?;
        Ok(view::process(&known.catalog, known.catalog.latest(key)?))
    }

    /// The latest version of every process, by key. A user gets those that they may start.
    pub fn processes(&self) -> Result<Vec<Process>> {
        let (viewer, known) = (self.viewer()?, self.known()?);
        let may_start = |process: &Process, user: &str| {
            process.startable
                && process.group.as_ref().is_none_or(|group| self.directory_in(&known).is_member(user, group))
        };
        let all = known.catalog.keys().map(|key| Ok(view::process(&known.catalog, known.catalog.latest(key)?)));
        let mut processes = all.collect::<Result<Vec<_>>>()?;
        processes.retain(|process| viewer.is_none_or(|user| may_start(process, user)));
        Ok(processes)
    }

    pub(super) fn directory_in<'a>(&'a self, known: &'a Known) -> &'a dyn Directory {
        self.shared.settings.directory.as_deref().unwrap_or(&*known.roster)
    }

    pub(super) fn last_known(&self) -> Arc<Known> {
        Arc::clone(&self.shared.known.lock())
    }

    /// The definitions and the directory as they are in the store now.
    pub(super) fn known(&self) -> Result<Arc<Known>> {
        self.known_in(&*self.shared.store)
    }

    pub(super) fn known_in(&self, store: &dyn Store) -> Result<Arc<Known>> {
        loop {
            let before = self.last_known();
            let news = store.news(before.stamp())?;
            if news.definitions.is_empty() && news.directory.is_none() {
                return Ok(before);
            }
            let mut after = Known::clone(&before);
            news.definitions.into_iter().for_each(|deployed| after.catalog.push(Arc::new(deployed)));
            if let Some((version, roster)) = news.directory {
                (after.directory_version, after.roster) = (version, Arc::new(roster));
            }
            // Only one thread's catalog may grow, since running roots point into it.
            let mut current = self.shared.known.lock();
            if Arc::ptr_eq(&current, &before) {
                *current = Arc::new(after);
                return Ok(Arc::clone(&current));
            }
        }
    }
}
