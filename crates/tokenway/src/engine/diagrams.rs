//! Diagrams of deployed processes and of instances.

use std::collections::HashMap;
use std::time::Duration;

use tokenway_core::{Catalog, Entry, Migration};
use tokenway_core::{Context, DefIx, EventKind, InstanceId, Root, TokenIx, declared_role, find, holder};
use tokenway_draw::{Heat, Overlay};
use tokenway_model::Definition;
use tokenway_script::{Name, Value};

use super::Engine;
use super::trail::{Step, Trail};
use crate::diagram::{Diagram, People, diagrams, require_drawable};
use crate::errors::Result;
use crate::view::{Durations, Stats};

/// Running children that are drawn along with an instance. Any other can be drawn by its own id.
const CHILDREN: usize = 20;
/// How many of the latest events the path taken is drawn from.
const TRAIL_EVENTS: usize = 5000;
/// How far back in its root's history a child's events are looked for.
const ROOT_EVENTS: usize = 100_000;

impl Engine {
    /// Draws the latest version of a process: its top level, then each subprocess.
    pub fn draw_process(&self, key: &str) -> Result<Vec<Diagram>> {
        self.viewer()?;
        let catalog = &self.runtime.deployments()?.catalog;
        diagrams(&catalog[catalog.latest(key)?], None, &Overlay::default(), &People::default())
    }

    /// Draws the latest version of a process with its [`stats`](Self::stats) as a heat map. For the operator.
    ///
    /// The more time tokens have spent at a node, the deeper its colour. It also shows its median time, and how many
    /// tokens wait there now.
    pub fn draw_heat(&self, stats: &Stats) -> Result<Vec<Diagram>> {
        self.require_operator("see statistics")?;
        let catalog = &self.runtime.deployments()?.catalog;
        let definition = &catalog[catalog.latest(&stats.process)?];
        let nodes: Vec<_> = stats.nodes.iter().filter_map(|node| Some((definition.find(&node.node)?, node))).collect();
        // Each level has a scale of its own, since a subprocess holds the time of all that is in it.
        let mut most = HashMap::new();
        for (ix, node) in &nodes {
            let longest = most.entry(definition[*ix].parent).or_insert(Duration::ZERO);
            *longest = node.total.max(*longest);
        }
        let mut overlay = Overlay::default();
        for (ix, node) in nodes {
            if node.waiting > 0 {
                overlay.tokens.insert(ix, usize::try_from(node.waiting).unwrap_or(usize::MAX));
            }
            if !node.total.is_zero() {
                let share = node.total.div_duration_f64(most[&definition[ix].parent]);
                let median = node.median.filter(|median| !median.is_zero()).map(Durations::in_words);
                overlay.heat.insert(ix, Heat { share, median });
            }
        }
        diagrams(definition, None, &overlay, &People::default())
    }

    /// Draws an instance with its tokens, incidents and trail, but no values: its top level, its subprocesses, and
    /// then those of its first 20 running children. For its participants too.
    ///
    /// The trail is the path of the current pass: a loop erases what it is about to do again. It is drawn from the
    /// latest 5,000 events.
    pub fn draw(&self, id: InstanceId) -> Result<Vec<Diagram>> {
        let running = self.inspect(id, running_pictures)?;
        let record = self.record(id)?;
        let deployments = self.runtime.deployments()?;
        let catalog = &deployments.catalog;
        let mut pictures = match running {
            Some(pictures) => pictures,
            None => {
                let definition = catalog.version(&record.process, record.version)?;
                vec![Picture::new(id, definition, role_holders(&catalog[definition], &record.variables))]
            }
        };
        let (mut followed, mut read) = (0, 0);
        self.read_history_backwards(record.root, id, 0, u64::MAX, |_, entry| {
            let picture = pictures.iter_mut().find(|picture| picture.instance == entry.instance);
            read += 1;
            // What the rest of its root has done since is not a child's own history.
            if picture.is_some() || id == record.root {
                followed += 1;
            }
            if let Some(picture) = picture {
                picture.follow(catalog, entry);
                picture.has_start |= entry.event == EventKind::InstanceStarted;
            }
            Ok(followed < TRAIL_EVENTS && read < ROOT_EVENTS)
        })?;
        let mut drawn = Vec::new();
        for picture in pictures {
            let definition = &catalog[picture.definition];
            drawn.extend(picture.draw(definition)?);
        }
        let directory = self.runtime.directory(&deployments);
        for lane in drawn.iter_mut().flat_map(|diagram| &mut diagram.lanes) {
            for user in &mut lane.people {
                if let Some(name) = directory.display_name(user) {
                    *user = name;
                }
            }
        }
        Ok(drawn)
    }
}

/// What is drawn on the diagrams of one instance.
struct Picture {
    instance: InstanceId,
    definition: DefIx,
    overlay: Overlay,
    people: People,
    /// Newest first.
    steps: Vec<Step>,
    /// Whether `steps` reach back to the instance's start.
    has_start: bool,
    /// Those that the steps reach back across, newest first.
    migrations: Vec<Migration>,
}

impl Picture {
    fn new(instance: InstanceId, definition: DefIx, roles: HashMap<Name, Name>) -> Self {
        let people = People { roles, nodes: HashMap::new() };
        Self {
            instance,
            definition,
            overlay: Overlay::default(),
            people,
            steps: Vec::new(),
            has_start: false,
            migrations: Vec::new(),
        }
    }

    /// Takes the instance's events, newest first.
    fn follow(&mut self, catalog: &Catalog, entry: &Entry) {
        let definition = &catalog[self.definition];
        self.migrations.extend(Migration::of(entry));
        let Some(earliest) = self.migrations.last() else { return self.steps.extend(Step::of(definition, entry)) };
        if let Ok(old) = catalog.version(&definition.key, earliest.from)
            && let Some(step) = Step::of(&catalog[old], entry)
        {
            self.steps.extend(step.carried_over(&catalog[old], definition, &self.migrations));
        }
    }

    fn draw(mut self, definition: &Definition) -> Result<Vec<Diagram>> {
        require_drawable(definition)?;
        let mut trail = Trail::replay(definition, &self.steps, self.has_start);
        for &node in self.overlay.tokens.keys() {
            trail.erase_ahead_of(definition, node);
        }
        for (ix, users) in trail.users {
            // A role's lane belongs to whoever has the role now, and a worker is nobody's name.
            let role = definition[ix].role();
            if role.is_some() && declared_role(definition, role).is_none() {
                self.people.nodes.entry(ix).or_default().extend(users);
            }
        }
        let overlay = Overlay { nodes_taken: trail.nodes, flows_taken: trail.flows, ..self.overlay };
        diagrams(definition, Some(self.instance), &overlay, &self.people)
    }
}

/// Who has each role, except where that is a secret answer.
fn role_holders(definition: &Definition, variables: &[(Name, Value)]) -> HashMap<Name, Name> {
    let mut holders = HashMap::new();
    for role in &definition.roles {
        if let Some(user) = find(variables, &role.id).and_then(Value::as_str)
            && !is_secret(definition, &role.id)
        {
            holders.insert(role.id.clone(), user.into());
        }
    }
    holders
}

fn is_secret(definition: &Definition, name: &Name) -> bool {
    let nodes = definition.field_nodes.get(name).into_iter().flatten();
    let mut fields = nodes.filter_map(|&ix| definition[ix].form()).flat_map(|form| &form.fields);
    fields.any(|field| field.name == *name && field.secret)
}

/// The tokens and incidents of an instance and its children. Each counts at its node, and at the subprocesses and
/// calls around it.
fn running_pictures(context: &Context, root: &Root, top: TokenIx) -> Vec<Picture> {
    let tokens = root.subtree(top);
    let mut pictures = Vec::new();
    let mut places = HashMap::new();
    for &ix in &tokens {
        if let Some(instance) = root[ix].as_instance()
            && pictures.len() <= CHILDREN
        {
            places.insert(ix, pictures.len());
            let roles = role_holders(&context.catalog[root[ix].definition], &root[ix].variables);
            pictures.push(Picture::new(instance.id, root[ix].definition, roles));
        }
    }
    for &innermost in tokens.iter().filter(|&&ix| root[ix].is_innermost()) {
        if let Some(user) = root[innermost].task().and_then(|task| holder(context.directory, task))
            && let Some(&place) = places.get(&root[innermost].instance)
        {
            pictures[place].people.nodes.entry(root[innermost].node).or_default().push(user.clone());
        }
        for (ix, token) in root.lineage(innermost) {
            let is_drawn = ix == innermost || token.is_path_step();
            if is_drawn && let Some(&place) = places.get(&token.instance) {
                let overlay = &mut pictures[place].overlay;
                *overlay.tokens.entry(token.node).or_default() += 1;
                if root[innermost].incident.is_some() {
                    overlay.incidents.insert(token.node);
                }
            }
        }
    }
    pictures
}
