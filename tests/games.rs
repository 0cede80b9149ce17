//! The two games, played through the library by their fixed names, against scorers and tables that are written here.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::thread;

use tokenway::{Complete, Engine, Instance, InstanceId, Roster, Start, Status, Task, TaskQuery, Value};
use tokenway_tests::repository;

fn only_task(engine: &Engine, game: InstanceId, user: &str) -> Task {
    let mut tasks = engine.as_user(user).tasks(TaskQuery::new().instance(game)).unwrap();
    assert_eq!(tasks.len(), 1, "{user} has {tasks:?}");
    tasks.remove(0)
}

/// Completes the user's one task, and gives the game as the operator sees it.
fn act(engine: &Engine, game: InstanceId, user: &str, values: &[(&str, Value)]) -> Instance {
    let task = only_task(engine, game, user);
    engine.as_user(user).complete(Complete::new(task.id).values(values.iter().cloned())).unwrap();
    let game = engine.instance(game).unwrap();
    assert!(game.incidents.is_empty(), "{:?}", game.incidents);
    game
}

#[test]
fn both_games_load_without_a_remark() {
    for file in ["processes/blotto.yaml", "processes/greed.yaml"] {
        assert_eq!(Engine::in_memory().load(repository(file)).unwrap().warnings, []);
    }
}

/// Greed, with dice that show what they are told to.
struct Greed {
    engine: Engine,
    faces: Arc<Mutex<VecDeque<i64>>>,
}

impl Greed {
    fn new() -> Greed {
        let faces = Arc::new(Mutex::new(VecDeque::new()));
        let source = faces.clone();
        let die = move |low, high| source.lock().unwrap().pop_front().filter(|_| (low, high) == (1, 6));
        let engine = Engine::builder().random(die).in_memory();
        engine.load(repository("processes/greed.yaml")).unwrap();
        Greed { engine, faces }
    }

    fn start(&self) -> InstanceId {
        self.engine.start(Start::new("greed").set("players", ["anna", "boris"])).unwrap().id
    }

    /// Fails unless the task draws exactly these faces.
    fn throw(&self, game: InstanceId, user: &str, values: &[(&str, Value)], faces: &[i64]) -> Instance {
        self.faces.lock().unwrap().extend(faces);
        let game = act(&self.engine, game, user, values);
        assert_eq!(self.faces.lock().unwrap().len(), 0, "not all of {faces:?} were thrown");
        game
    }
}

/// The points of a throw and how many dice are left, by taking dice off a sorted row. The process counts faces instead.
fn greed_score(faces: &[i64]) -> (i64, i64) {
    let mut sorted = faces.to_vec();
    sorted.sort_unstable();
    let (mut row, mut points, mut left) = (&sorted[..], 0, 0);
    loop {
        let (worth, rest) = match row {
            [] => return (points, left),
            [1, 1, 1, rest @ ..] => (1000, rest),
            [a, b, c, rest @ ..] if a == b && b == c => (100 * a, rest),
            [1, rest @ ..] => (100, rest),
            [5, rest @ ..] => (50, rest),
            [_, rest @ ..] => (0, rest),
        };
        points += worth;
        left += i64::from(worth == 0);
        row = rest;
    }
}

#[test]
fn the_independent_scorer_matches_the_published_examples() {
    let examples = [[4, 4, 4, 4, 6], [1, 1, 1, 1, 5], [1, 2, 3, 1, 5]];
    assert_eq!(examples.map(|faces| greed_score(&faces).0), [400, 1150, 250]);
}

#[test]
fn greed_scores_all_46656_throws_as_the_independent_scorer_does() {
    let parts = [0, 1, 2, 3, 4, 5].map(|part| thread::spawn(move || play_throws(part * 7776..(part + 1) * 7776)));
    assert_eq!(parts.into_iter().map(|part| part.join().unwrap()).sum::<i32>(), 1440);
}

/// Checks the throws whose faces are these numbers' digits in base six. Gives how many scored nothing.
fn play_throws(numbers: Range<i64>) -> i32 {
    let greed = Greed::new();
    let (mut game, mut player) = (greed.start(), "anna");
    let mut scoreless = 0;
    for number in numbers {
        let faces: Vec<i64> = (0..6).map(|die| number / 6_i64.pow(die) % 6 + 1).collect();
        let (points, left) = greed_score(&faces);
        let variables = greed.throw(game, player, &[], &faces).variables;
        assert_eq!(variables["last_throw"], faces.clone().into());
        assert_eq!((&variables["last_score"], &variables["dice_left"]), (&points.into(), &left.into()), "{faces:?}");
        scoreless += i32::from(variables["last_score"] == 0.into());

        // One game serves for as long as its next task is a first throw.
        let next = &greed.engine.tasks(TaskQuery::new().instance(game)).unwrap()[0];
        if next.node == "first_throw" {
            player = if player == "anna" { "boris" } else { "anna" };
        } else {
            greed.engine.cancel(game).unwrap();
            (game, player) = (greed.start(), "anna");
        }
    }
    scoreless
}

fn table(game: &Instance) -> Vec<String> {
    game.summary.rows.iter().map(|row| row.join(" ")).collect()
}

#[test]
fn greeds_table_is_always_current() {
    let greed = Greed::new();
    let id = greed.start();
    let (again, stop) = ([("again", true.into())], [("again", false.into())]);

    let game = greed.engine.as_user("anna").instance(id).unwrap();
    assert_eq!(
        game.summary.columns,
        ["Player", "In", "Round", "Throws", "Turn points", "Total", "Reached 3000", "Won"]
    );
    assert_eq!(game.summary.text, "No dice have been thrown yet. anna is to throw.");
    assert_eq!(table(&game), ["anna no 1 0 0 0 no no", "boris no 0 0 0 0 no no"]);

    let game = greed.throw(id, "anna", &[], &[1, 1, 1, 2, 3, 4]);
    assert_eq!(game.summary.text, "anna threw 1, 1, 1, 2, 3, 4 for 1000 points. anna is to throw.");
    assert_eq!(table(&game), ["anna yes 1 1 1000 0 no no", "boris no 0 0 0 0 no no"]);

    let game = greed.throw(id, "anna", &again, &[1, 1, 1]);
    assert_eq!(
        game.summary.text,
        "anna threw 1, 1, 1 for 1000 points. Every die has scored, so the turn's 2000 points are added to the total. \
         boris is to throw."
    );
    assert_eq!(game.summary.highlighted, [1]);
    assert_eq!(table(&game), ["anna yes 1 2 2000 2000 no no", "boris no 1 0 0 0 no no"]);

    greed.throw(id, "boris", &[], &[1, 2, 2, 3, 3, 4]);
    greed.throw(id, "anna", &[], &[1, 1, 1, 2, 3, 4]);
    let game = greed.throw(id, "anna", &stop, &[]);
    assert_eq!(table(&game), ["anna yes 2 1 1000 3000 yes no", "boris no 2 0 0 0 no no"]);

    let game = greed.throw(id, "boris", &[], &[2, 2, 3, 3, 4, 4]);
    assert_eq!(
        game.summary.text,
        "boris threw 2, 2, 3, 3, 4, 4 for 0 points. No die scored, so the turn ends. anna wins."
    );
    assert_eq!(game.summary.highlighted, [0]);
    assert_eq!(table(&game), ["anna yes 2 1 1000 3000 yes yes", "boris no 2 1 0 0 no no"]);
    assert_eq!(only_task(&greed.engine, id, "boris").description.unwrap(), "anna wins with 3000. Your total is 0.");
}

#[test]
fn greed_shows_which_dice_scored_and_says_why_a_turn_ended() {
    let greed = Greed::new();
    let id = greed.start();
    let dice = |game: &Instance| [0, 1].map(|place| game.summary.show[place].value.to_string());

    let game = greed.throw(id, "anna", &[], &[6, 5, 2, 1, 3, 2]);
    assert_eq!(dice(&game), ["⚀⚄", "⚁⚁⚂⚅"]);
    assert!(game.summary.text.contains("It takes 300 in one throw to get in"), "{}", game.summary.text);

    assert_eq!(dice(&greed.throw(id, "boris", &[], &[4, 6, 4, 4, 2, 4])), ["⚃⚃⚃", "⚁⚃⚅"]);
    greed.throw(id, "boris", &[("again", true.into())], &[6, 2, 3]);
    let history = greed.engine.as_user("anna").history(id).unwrap();
    let notes: Vec<String> = history.into_iter().filter_map(|event| event.note).collect();
    assert_eq!(notes[3..], ["boris threw 2, 3, 6 for 0 points.", "No die scored, so the turn's 400 points are lost."]);

    let summary = greed.engine.cancel(id).unwrap().summary;
    assert_eq!((summary.text.as_str(), summary.highlighted), ("The game was cancelled.", vec![]));
}

#[test]
fn players_and_spectators_see_a_game_from_its_start() {
    let engine = blotto();
    let start = Start::new("blotto").set("rounds", 1).set("player1", "anna").set("player2", "boris");
    let game = engine.as_user("host").start(start).unwrap();
    assert_eq!(game.title.as_deref(), Some("Anna against Boris"));
    let sees = |user: &str| engine.as_user(user).instance(game.id).is_ok();
    assert_eq!(["anna", "boris", "sofia", "vera"].map(sees), [true, true, true, false]);
}

const EVERYONE: [&str; 3] = ["host", "anna", "boris"];

fn blotto() -> Engine {
    let engine = Engine::in_memory();
    engine.set_directory(&Roster::load(repository("seeds/directory.yaml")).unwrap()).unwrap();
    engine.load(repository("processes/blotto.yaml")).unwrap();
    engine
}

/// A game of one round, waiting for both moves.
fn open_round(engine: &Engine, soldiers: i64) -> InstanceId {
    let start = Start::new("blotto").set("rounds", 1).set("player1", "anna").set("player2", "boris");
    let game = engine.as_user("host").start(start).unwrap().id;
    act(engine, game, "host", &[("soldiers", soldiers.into())]);
    game
}

fn deploy(engine: &Engine, game: InstanceId, player: &str, [first, second, third]: [i64; 3]) -> Instance {
    act(engine, game, player, &[("field1", first.into()), ("field2", second.into()), ("field3", third.into())])
}

#[test]
fn blotto_agrees_with_the_published_table() {
    let engine = blotto();
    let armies = [[2, 2, 2], [1, 2, 3], [1, 1, 4]];
    for (first, second) in armies.into_iter().flat_map(|first| armies.map(|second| (first, second))) {
        let id = open_round(&engine, 6);
        deploy(&engine, id, "anna", first);
        deploy(&engine, id, "boris", second);
        // Each reads the round's result, and then the game's.
        for user in EVERYONE.repeat(2) {
            act(&engine, id, user, &[]);
        }
        let game = engine.instance(id).unwrap();
        let expected: [Value; 3] = match (first, second) {
            ([2, 2, 2], [1, 1, 4]) => ["anna".into(), 2.into(), 0.into()],
            ([1, 1, 4], [2, 2, 2]) => ["boris".into(), 0.into(), 2.into()],
            _ => [Value::Null, 0.into(), 0.into()],
        };
        assert_eq!(
            ["winner", "score1", "score2"].map(|name| game.variables[name].clone()),
            expected,
            "{first:?} {second:?}"
        );
        assert_eq!(game.status, Status::Completed);
    }
}

#[test]
fn blotto_tells_all_three_the_results() {
    let engine = blotto();
    let id = open_round(&engine, 6);
    deploy(&engine, id, "anna", [2, 2, 2]);
    let game = deploy(&engine, id, "boris", [1, 1, 4]);
    assert_eq!(game.summary.text, "Anna 2, Boris 0. Rounds fought: 1 of 1.");
    assert_eq!(game.summary.rows, [["1", "2, 2, 2", "1, 1, 4", "2", "0", "Anna"]]);
    for news in [
        "Round 1 of 1. Anna wins the round. Anna sent 2, 2, 2 and scores 2. Boris sent 1, 1, 4 and scores 0.",
        "Anna wins the game. In all, Anna scored 2 and Boris scored 0.",
    ] {
        for user in EVERYONE {
            let task = only_task(&engine, id, user);
            assert_eq!((task.description.as_deref(), task.form.fields.len()), (Some(news), 0));
            act(&engine, id, user, &[]);
        }
    }
}

#[test]
fn a_blotto_move_stays_hidden_until_both_are_in() {
    // Too long to turn up by chance in an id or a time.
    let army = [1_357_913_579_135, 2_468_024_680_246, 9_182_736_459_182];
    let engine = blotto();
    for (first, second) in [("anna", "boris"), ("boris", "anna")] {
        let id = open_round(&engine, army.iter().sum());
        let shows_the_move = |user: &str| {
            let user = engine.as_user(user);
            let (game, tokens, history) =
                (user.instance(id).unwrap(), user.tokens(id).unwrap(), user.history(id).unwrap());
            let seen =
                format!("{game:?} {tokens:?} {history:?} {:?}", user.tasks(TaskQuery::new().instance(id)).unwrap());
            army.iter().any(|soldiers| seen.contains(&soldiers.to_string()))
        };
        assert!(only_task(&engine, id, first).form.fields.iter().all(|field| field.secret));
        deploy(&engine, id, first, army);
        assert_eq!([second, "host"].map(shows_the_move), [false; 2]);
        deploy(&engine, id, second, army);
        assert_eq!([second, "host"].map(shows_the_move), [true; 2]);
    }
}
