//! Random mixes of absences, handovers and changes to the directory keep the rules on who may answer.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokenway::*;
use tokenway_tests::stores::{Kind, Store};

const PROCESS: &str = "
process: request
variables: { voters: [boris, vera, gleb] }
roles:
  requester: {}
  manager: { user: user(requester).manager, except: [requester] }
  left: { group: staff, except: [requester, right] }
  right: { group: staff, except: [requester, left] }
nodes:
  start: { type: start, role: requester, next: split }
  split: { type: parallel_gateway, next: [vote, poll, approve, sign_left, sign_right, file] }
  vote: { type: user_task, role: voter, except: requester, each: { in: voters, as: voter }, next: done }
  poll: { type: user_task, role: voter, except: requester, each: { in: voters, as: voter, sequential: true }, next: done }
  approve: { type: user_task, role: manager, next: done }
  sign_left: { type: user_task, role: left, next: done }
  sign_right: { type: user_task, role: right, next: done }
  file: { type: user_task, except: requester, next: done }
  done: { type: end }
";
const REQUESTER: &str = "anna";
const VOTERS: [&str; 3] = ["boris", "vera", "gleb"];
const USERS: [&str; 6] = ["anna", "boris", "vera", "gleb", "inna", "oleg"];
const STEPS: usize = 60;

fn everyone() -> Roster {
    Roster::new().group("staff", USERS).detail(REQUESTER, "manager", "boris")
}

struct Office {
    engine: Engine,
    random: ChaCha8Rng,
    /// What the engine should have made of the commands that it accepted.
    delegates: BTreeMap<TaskId, String>,
    context: String,
}

impl Office {
    fn anyone(&mut self) -> &'static str {
        USERS.choose(&mut self.random).unwrap()
    }

    fn open_tasks(&self) -> Vec<Task> {
        self.engine.tasks(TaskQuery::new()).unwrap()
    }

    /// Most commands may be refused. What counts is what the accepted ones lead to.
    fn change_something(&mut self, tasks: &[Task]) {
        let task = tasks.choose(&mut self.random).unwrap();
        let (mut one, other) = (self.anyone(), self.anyone());
        // The rules matter most for someone who has a task already.
        if let Some(holder) = &tasks.choose(&mut self.random).unwrap().assignee {
            one = if self.random.random_bool(0.7) { holder } else { one };
        }
        let engine = self.engine.clone();
        match self.random.random_range(0..14) {
            0..=2 => {
                let to = if self.random.random_bool(0.8) { "2999-01-01" } else { "2001-01-01" };
                engine.add_absence(NewAbsence::new(one, "2000-01-01", to, other)).ok();
            }
            3 => {
                if let Some(absence) = engine.absences().unwrap().choose(&mut self.random) {
                    engine.remove_absence(absence.id).unwrap();
                }
            }
            4..=5 => {
                if engine.as_user(task.assignee.as_deref().unwrap_or(one)).delegate(task.id, other).is_ok() {
                    self.delegates.insert(task.id, other.to_owned());
                }
            }
            6..=7 => drop(engine.assign(task.id, one)),
            8 => drop(engine.reassign(one, other)),
            9 => drop(engine.as_user(one).claim(task.id)),
            10 => drop(engine.as_user(one).release(task.id)),
            11 => drop(engine.remove_member("staff", one)),
            12 => drop(engine.add_member("staff", one)),
            _ if one == other => {
                let others = USERS.into_iter().filter(|user| *user != one);
                engine.set_directory(&Roster::new().group("staff", others).closed(true)).unwrap();
            }
            _ => engine.set_directory(&everyone()).unwrap(),
        }
    }

    /// The user, their deputies today, and so on.
    fn with_deputies(&self, user: &str) -> BTreeSet<String> {
        let absences = self.engine.absences().unwrap();
        let mut found = BTreeSet::from([user.to_owned()]);
        for _ in USERS {
            for absence in &absences {
                if absence.to.starts_with("2999") && found.contains(&absence.user) {
                    found.insert(absence.deputy.clone());
                }
            }
        }
        found
    }

    /// Gives every pair of a user and a task in their list.
    fn check_lists(&self) -> Vec<(&'static str, Task)> {
        let open = self.open_tasks();
        let mut offers = Vec::new();
        for user in USERS {
            let handle = self.engine.as_user(user);
            let listed = match handle.tasks(TaskQuery::new()) {
                Err(_) if !self.engine.directory().unwrap().allows_user(user) => Vec::new(),
                listed => listed.unwrap(),
            };
            let doable = open.iter().map(|task| task.id).filter(|&id| handle.preview_task(Complete::new(id)).is_ok());
            assert_eq!(
                Vec::from_iter(listed.iter().map(|task| task.id)),
                Vec::from_iter(doable),
                "{user}, {}",
                self.context
            );
            offers.extend(listed.into_iter().map(|task| (user, task)));
        }
        offers
    }

    fn complete(&self, user: &str, task: &Task) {
        if let Some(holder) = task.assignee.as_deref().filter(|holder| *holder != user) {
            let mut allowed = self.with_deputies(holder);
            if let Some(delegate) = &task.delegate {
                assert_eq!(self.delegates.get(&task.id), Some(delegate), "{}", self.context);
                allowed.extend(self.with_deputies(delegate));
            }
            assert!(allowed.contains(user), "{user} does not stand in for {holder}, {}", self.context);
            assert_eq!(task.on_behalf_of.as_deref(), Some(holder), "{}", self.context);
        }
        self.engine.as_user(user).complete(Complete::new(task.id)).unwrap();
    }

    /// Gives how many tasks were done on someone's behalf.
    fn check_history(&self, instance: InstanceId) -> usize {
        let history = self.engine.history(instance).unwrap();
        let mut answered = BTreeSet::new();
        for event in history.iter().filter(|event| event.event == EventKind::NodeCompleted && event.task.is_some()) {
            let node = event.node.as_deref().unwrap();
            // The two signatures are one question for two people.
            let question = node.split('_').next().unwrap();
            let first_holder = history.iter().find(|created| created.task == event.task).unwrap().assignee.as_ref();
            for person in event.user.iter().chain(&event.on_behalf_of) {
                assert_ne!(person, REQUESTER, "the requester did {node}, {}", self.context);
                assert!(answered.insert((question, person)), "{person} answered {node} twice, {}", self.context);
                if matches!(node, "vote" | "poll") && VOTERS.contains(&person.as_str()) {
                    assert_eq!(first_holder, Some(person), "a voter answered for another, {}", self.context);
                }
            }
        }
        history.iter().filter(|event| event.on_behalf_of.is_some()).count()
    }
}

fn run(kind: Kind, seed: u64) -> usize {
    let store = Store::new(kind);
    let engine = store.engine();
    engine.set_directory(&everyone()).unwrap();
    engine.load_str(PROCESS).unwrap();
    let instance = engine.as_user(REQUESTER).start(Start::new("request")).unwrap().id;
    let random = ChaCha8Rng::seed_from_u64(seed);
    let mut office = Office { engine, random, delegates: BTreeMap::new(), context: format!("seed {seed} on {kind:?}") };
    // Most runs keep to the tasks of one rule, since it takes several handovers among them to test it.
    let focus = ["", "sign", "vote", "sign", "poll"][seed as usize % 5];
    for _ in 0..STEPS {
        let mut tasks = office.open_tasks();
        tasks.retain(|task| task.node.starts_with(focus));
        if tasks.is_empty() {
            break;
        }
        office.change_something(&tasks);
        let mut offers = office.check_lists();
        offers.retain(|(_, task)| task.node.starts_with(focus));
        // Whoever holds a task rarely gets to it before a stand-in does.
        if offers.iter().any(|(_, task)| task.on_behalf_of.is_some()) && office.random.random_bool(0.7) {
            offers.retain(|(_, task)| task.on_behalf_of.is_some());
        }
        if office.random.random_bool(0.1)
            && let Some((user, task)) = offers.choose(&mut office.random)
        {
            office.complete(user, task);
        }
    }
    office.check_history(instance)
}

#[test]
fn no_mix_lets_an_excepted_person_act_or_one_person_answer_twice() {
    let on_behalf: usize = (0..100).map(|seed| run(Kind::Memory, seed)).sum();
    assert!(on_behalf > 50, "only {on_behalf} tasks were done on someone's behalf");
}

#[test]
fn the_same_holds_on_every_store() {
    for kind in Kind::all() {
        run(kind, 1000);
    }
}
