//! Plays Colonel Blotto to its end: `cargo run --example blotto`.

use tokenway::{Complete, Engine, Roster, Start, Status, TaskQuery};

fn main() -> tokenway::Result<()> {
    let engine = Engine::builder().directory(Roster::new().group("Группа МП-15-1", ["boris", "vera"])).in_memory();
    engine.load(concat!(env!("CARGO_MANIFEST_DIR"), "/released/d59893a/processes/blotto.yaml"))?;

    let start = Start::new("blotto").set("rounds", 2).set("player1", "boris").set("player2", "vera");
    let game = engine.as_user("anna").start(start)?;

    while let Some(task) = engine.tasks(TaskQuery::new().instance(game.id))?.first() {
        let user = task.assignee.as_deref().expect("every task of this game is somebody's");
        let answers = match (task.form.fields.first().map(|field| field.name.as_str()), user) {
            (Some("soldiers"), _) => vec![("soldiers", 6)],
            (Some(_), "boris") => vec![("field1", 2), ("field2", 2), ("field3", 2)],
            (Some(_), _) => vec![("field1", 1), ("field2", 1), ("field3", 4)],
            (None, _) => vec![],
        };
        println!("{user}: {}", task.name);
        engine.as_user(user).complete(Complete::new(task.id).values(answers))?;
    }

    let game = engine.instance(game.id)?;
    assert_eq!(game.status, Status::Completed);
    println!("{} wins {} to {}", game.variables["winner"], game.variables["score1"], game.variables["score2"]);
    Ok(())
}

#[test]
fn runs() -> tokenway::Result<()> {
    main()
}
