//! The directory's facts, absences and handovers, where a scenario cannot show them.

use std::sync::Arc;

use tokenway::*;
use tokenway_tests::code;
use tokenway_tests::stores::{Kind, Store};

const LEAVE: &str = "
process: leave
roles:
  employee: {}
  manager: { user: user(employee).manager, except: employee }
nodes:
  start: { type: start, role: employee, next: approve }
  approve: { type: user_task, role: manager, next: done }
  done: { type: end }
";
const OFFICE: &str = "
closed: true
groups: { hr: [inna, 007] }
users:
  boris: Boris Petrov
  vera: { manager: 007, phone: '007', rate: 1.50, skills: [a, b] }
  anna: { name: Anna Ivanova, email: anna@example.com, manager: boris }
";

fn office(engine: Engine) -> Engine {
    engine.set_directory(&Roster::load_str(OFFICE).unwrap()).unwrap();
    engine.load_str(LEAVE).unwrap();
    engine
}

fn ask(engine: &Engine, employee: &str) -> Task {
    let instance = engine.as_user(employee).start(Start::new("leave")).unwrap().id;
    engine.tasks(TaskQuery::new().instance(instance)).unwrap().remove(0)
}

fn always(user: &str, deputy: &str) -> NewAbsence {
    NewAbsence::new(user, "2000-01-01", "2999-12-31", deputy)
}

#[test]
fn a_directory_is_the_same_after_being_written_and_read() {
    let roster = Roster::load_str(OFFICE).unwrap();
    assert_eq!(roster.details("vera")["manager"], "007".into());
    let json = serde_json::to_string(&roster).unwrap();
    assert_eq!(Roster::load_str(&json).unwrap(), roster);
    assert_eq!(serde_json::from_str::<Roster>(&json).unwrap(), roster);
}

#[test]
fn a_slip_in_a_directory_is_refused_with_its_place() {
    for (entry, column, words) in [
        ("{ manager: anna }", 20, "their own manager"),
        ("{ manager: borsi }", 20, "not in this closed directory"),
        ("{ manager: [boris] }", 20, "to be text"),
        ("{ groups: [hr] }", 19, "top-level `groups`"),
    ] {
        let error = Roster::load_str(&format!("closed: true\nusers:\n  anna: {entry}")).unwrap_err();
        let found = &error.diagnostics()[0];
        assert!(found.message.contains(words) && (found.line, found.column) == (3, column), "{error}");
    }
    let numeric: Roster = serde_json::from_str(r#"{"users": {"anna": {"manager": 7}}}"#).unwrap();
    for roster in [numeric, Roster::new().closed(true)] {
        assert_eq!(code(Engine::in_memory().set_directory(&roster)), ErrorCode::InvalidInput);
    }
}

#[test]
fn other_engines_see_absences_and_who_has_stood_in() {
    for kind in Kind::durable() {
        let store = Store::new(kind);
        let (engine, vera) = (office(store.engine()), store.engine().as_user("vera"));
        let task = ask(&engine, "anna");
        assert_eq!(code(vera.instance(task.instance)), ErrorCode::NotFound);

        let once = engine.as_user("boris").with_request_id("holiday");
        let absence = once.add_absence(always("boris", "vera")).unwrap();
        assert_eq!(once.add_absence(always("boris", "vera")).unwrap(), absence);
        engine.set_directory(&Roster::load_str(OFFICE).unwrap()).unwrap();
        assert_eq!(vera.absences().unwrap(), std::slice::from_ref(&absence));
        assert_eq!(engine.as_user("anna").absences().unwrap(), []);
        assert_eq!(vera.tasks(TaskQuery::new()).unwrap()[0].on_behalf_of.as_deref(), Some("boris"));
        vera.complete(Complete::new(task.id)).unwrap();

        engine.remove_absence(absence.id).unwrap();
        assert_eq!(code(vera.task(ask(&engine, "anna").id)), ErrorCode::Forbidden);
        let done = vera.history(task.instance).unwrap().into_iter().rfind(|event| event.task.is_some()).unwrap();
        assert_eq!((done.user.as_deref(), done.on_behalf_of.as_deref()), (Some("vera"), Some("boris")));
        assert!(engine.as_user("boris").instance(task.instance).is_ok());
    }
}

#[test]
fn changes_made_at_once_are_all_kept() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        std::thread::scope(|scope| {
            for user in ["a", "b", "c", "d"] {
                let engine = &engine;
                scope.spawn(move || {
                    assert!(engine.add_member("staff", user).unwrap().is_member(user, "staff"));
                    engine.add_absence(always(user, "z")).unwrap();
                });
            }
        });
        assert_eq!((engine.members("staff").unwrap().len(), engine.absences().unwrap().len()), (4, 4));
    }
}

#[test]
fn reassigning_says_what_it_refused_and_is_safe_to_repeat() {
    let engine = office(Engine::in_memory());
    let (of_anna, of_vera) = (ask(&engine, "anna").id, ask(&engine, "vera").id);
    engine.assign(of_vera, "boris").unwrap();
    let once = engine.with_request_id("leaver");
    let outcome = once.reassign("boris", "anna").unwrap();
    assert_eq!((&outcome.assigned, outcome.refused[0].task), (&vec![of_vera], of_anna));
    assert_eq!(outcome.refused[0].reason, "anna cannot be both employee and manager");
    assert_eq!(once.reassign("boris", "anna").unwrap(), outcome);
}

#[test]
fn an_admin_need_not_be_in_a_closed_directory() {
    let engine = office(Engine::in_memory());
    engine.add_account(NewAccount::new("root").kind(AccountKind::Admin)).unwrap();
    let (admin, task) = (engine.as_account("root").unwrap(), ask(&engine, "anna"));
    assert_eq!(admin.as_user("root").tasks(TaskQuery::new()).unwrap(), []);
    admin.delegate(task.id, "vera").unwrap();
    let event = admin.history(task.instance).unwrap().pop().unwrap();
    assert_eq!((event.event, event.user.as_deref()), (EventKind::TaskDelegated, Some("root")));
    assert_eq!(code(admin.start(Start::new("leave"))), ErrorCode::Forbidden);
}

struct Own;

impl Directory for Own {
    fn groups(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn members(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn details(&self, _: &str) -> Values {
        Values::from([("manager".to_owned(), "chief".into())])
    }

    fn allows_user(&self, user: &str) -> bool {
        user != "stranger"
    }
}

#[test]
fn an_applications_directory_supplies_facts_and_has_absences_too() {
    let engine = Engine::builder().directory(Arc::new(Own)).in_memory();
    engine.load_str(LEAVE).unwrap();
    let task = ask(&engine, "anna");
    assert_eq!(code(engine.add_absence(always("chief", "stranger"))), ErrorCode::InvalidInput);
    assert_eq!(code(engine.add_member("hr", "anna")), ErrorCode::Conflict);
    engine.add_absence(always("chief", "vera")).unwrap();
    engine.as_user("vera").complete(Complete::new(task.id)).unwrap();
}

#[test]
fn each_run_of_the_program_knows_who_has_stood_in() {
    const VOTE: &str = "
process: vote
variables: { voters: [anna, boris] }
nodes:
  start: { type: start, next: vote }
  vote: { type: user_task, role: voter, each: { in: voters, as: voter }, next: count }
  count: { type: user_task, except: voters, next: done }
  done: { type: end }
";
    let (store, sandbox) =
        (Store::new(Kind::Sqlite), tokenway_tests::Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test")));
    let address = store.address();
    let run = |words: &str, exit| {
        let arguments: Vec<&str> = ["--json", "--db", &address].into_iter().chain(words.split(' ')).collect();
        sandbox.run(&arguments).exits(exit).json()
    };
    store.engine().load_str(VOTE).unwrap();
    run("start vote", 0);
    let tasks = run("tasks", 0);
    let [of_anna, of_boris] = [0, 1].map(|place| tasks[place]["id"].as_str().unwrap());

    assert_eq!(run(&format!("--as anna delegate {of_anna} vera"), 0)["delegate"], "vera");
    run(&format!("--as vera complete {of_anna}"), 0);
    let absence = run("--as boris away add boris --from 2000-01-01 --to 2999-12-31 --deputy vera", 0);
    assert_eq!(run("--as vera away list", 0)[0], absence);
    assert_eq!(run(&format!("--as vera complete {of_boris}"), 1)["error"]["code"], "forbidden");
    assert_eq!(run("reassign --from boris --to vera", 0)["refused"][0]["task"], of_boris);
    assert_eq!(run(&format!("away remove {}", &absence["id"].as_str().unwrap()[28..]), 0), absence);
    run(&format!("--as boris complete {of_boris}"), 0);

    let count = run("--as gleb tasks", 0);
    run(&format!("--as vera complete {}", count[0]["id"].as_str().unwrap()), 1);
    assert_eq!(run("directory add hr gleb", 0)["groups"]["hr"][0], "gleb");
    assert_eq!(run("directory remove hr vera", 1)["error"]["code"], "not_found");
}
