//! What people see that scenarios cannot state: who is a participant, previews, and misuse of the keys.

use tokenway::*;
use tokenway_tests::stores::{Kind, Store};

const GAME: &str = r#"
process: game
title: Game of ${players}
viewers: { users: players, groups: [audience] }
roles: { judge: {} }
variables: { players: [] }
nodes:
  start: { type: start, next: share }
  share:
    type: user_task
    name: Share among ${players}
    role: judge
    note: Shared
    form:
      show: { Left: "10 - (first ?? 0) - (second ?? 0)", Product: first * second }
      fields: { first: { type: integer, max: 10 }, second: { type: integer } }
    boundary: { stop: { signal: stop, next: stopped } }
    next: done
  done: { type: end, name: Played out }
  stopped: { type: end }
"#;

fn on_every_store(test: impl Fn(&Engine, InstanceId)) {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        engine.load_str(GAME).unwrap();
        set_groups(&engine, "{ audience: [olga, anna] }");
        let game = engine.start(Start::new("game").set("players", vec!["anna"]).set("judge", "judy")).unwrap();
        test(&engine, game.id);
    }
}

fn set_groups(engine: &Engine, groups: &str) {
    engine.set_directory(&Roster::load_str(&format!("groups: {groups}")).unwrap()).unwrap();
}

/// Whether a user can open the instance, which must agree with their list.
fn sees(engine: &Engine, user: &str, id: InstanceId) -> bool {
    let user = engine.as_user(user);
    let opens = user.instance(id).is_ok();
    assert_eq!(user.instances(InstanceQuery::new()).unwrap().len(), usize::from(opens));
    opens
}

#[test]
fn named_viewers_stay_and_a_groups_members_see_while_they_are_members() {
    on_every_store(|engine, id| {
        let who_sees = || ["anna", "boris", "olga", "audience"].map(|user| sees(engine, user, id));
        assert_eq!(who_sees(), [true, false, true, false]);
        engine.set(SetVariables::new(id).set("players", vec!["boris"])).unwrap();
        set_groups(engine, "{}");
        assert_eq!(who_sees(), [true, true, false, false]);
    });
}

#[test]
fn whoever_loses_a_task_stays_a_participant() {
    on_every_store(|engine, id| {
        let task = engine.tasks(TaskQuery::new()).unwrap().remove(0);
        engine.assign(task.id, "kate").unwrap();
        engine.signal(Signal::new("stop")).unwrap();
        assert_eq!(["judy", "kate", "zoe"].map(|user| sees(engine, user, id)), [true, true, false]);
    });
}

#[test]
fn a_viewer_sees_the_title_outcome_and_notes_but_no_task_or_answer() {
    on_every_store(|engine, id| {
        let (judge, viewer) = (engine.as_user("judy"), engine.as_user("olga"));
        let task = judge.tasks(TaskQuery::new()).unwrap().remove(0);
        assert_eq!(task.instance_title.as_deref(), Some("Game of anna"));
        assert_eq!(viewer.task(task.id).unwrap_err().code(), ErrorCode::Forbidden);
        judge.complete(Complete::new(task.id).set("first", 1).set("second", 2)).unwrap();

        let listed = viewer.instances(InstanceQuery::new()).unwrap().remove(0);
        let outcome = listed.outcome.unwrap();
        assert_eq!((&*listed.title.unwrap(), &*outcome.node, &*outcome.name), ("Game of anna", "done", "Played out"));
        let noted = viewer.history(id).unwrap().into_iter().find(|event| event.note.is_some()).unwrap();
        assert_eq!((noted.name.as_deref(), noted.note.as_deref()), (Some("Share among …"), Some("Shared")));
        assert!(noted.values.is_empty());
    });
}

#[test]
fn a_preview_shows_a_running_sum_of_the_valid_fields() {
    on_every_store(|engine, _| {
        let judge = engine.as_user("judy");
        let task = judge.tasks(TaskQuery::new()).unwrap().remove(0);
        let shown = |first: &str, second: &str| {
            let preview = judge.preview_task(Complete::new(task.id).set("first", first).set("second", second));
            preview.unwrap().form.show.iter().map(|shown| shown.value.as_i64()).collect::<Vec<_>>()
        };
        assert_eq!(shown("3", ""), [Some(7), None]);
        assert_eq!(shown("11", "4"), [Some(6), None]);
        assert_eq!(shown("3", "4"), [Some(3), Some(12)]);
    });
}

#[test]
fn misused_keys_are_refused_at_load() {
    let field = |field: &str| format!("form: {{ fields: {{ a: {{ type: boolean, buttons: true }}, b: {field} }} }}");
    let cases = [
        (field("{ type: boolean, buttons: true }"), "only one field can have `buttons`"),
        (field("{ type: text, buttons: true }"), "`buttons`"),
        (field("{ type: list, of: { type: boolean, buttons: true } }"), "a list's items cannot have them"),
        (field("{ type: boolean, labels: [Go] }"), "two texts"),
        (field("{ type: boolean, labels: [Go, Stop, Wait] }"), "two texts"),
        (field("{ type: boolean, labels: [Go, Go] }"), "the same label"),
        (field("{ type: choice, options: [1, 2], labels: [Go, Stop] }"), "`labels`"),
        ("priority: 101".to_owned(), "from 0 to 100"),
        ("priority: -1".to_owned(), "from 0 to 100"),
        ("priority: high".to_owned(), "from 0 to 100"),
        ("priority: '${missing}'".to_owned(), "`missing`"),
        ("note: '${missing}'".to_owned(), "`missing`"),
        ("form: { show: { Sum: missing } }".to_owned(), "`missing`"),
        ("form: { submit: '${missing}' }".to_owned(), "`missing`"),
    ];
    let at_top = ["title: '${missing}'", "viewers: { users: missing }", "summary: { if_cancelled: '${missing}' }"];
    let refusal = |top: &str, keys: &str| {
        let nodes =
            format!("a: {{ type: start, next: b }}, b: {{ type: user_task, next: c, {keys} }}, c: {{ type: end }}");
        let error = Engine::in_memory().load_str(&format!("process: p\n{top}\nnodes: {{ {nodes} }}")).unwrap_err();
        assert_eq!(error.diagnostics().len(), 1, "{error}");
        error.diagnostics()[0].message.clone()
    };
    for (keys, expected) in cases {
        let message = refusal("", &keys);
        assert!(message.contains(expected), "{keys}: {message}");
    }
    for top in at_top {
        assert!(refusal(top, "").contains("`missing`"), "{top}");
    }
}
