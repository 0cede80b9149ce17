//! Plays Greed to its end, a bold player against a careful one: `cargo run --example greed`.

use tokenway::{Complete, Engine, Start, Status, TaskQuery};

fn main() -> tokenway::Result<()> {
    let engine = Engine::in_memory();
    engine.load(concat!(env!("CARGO_MANIFEST_DIR"), "/released/d59893a/processes/greed.yaml"))?;
    let game = engine.start(Start::new("greed").set("players", ["bold", "careful"]).seed(2026))?;

    let mut threw_again = false;
    while let Some(task) = engine.tasks(TaskQuery::new().instance(game.id))?.first() {
        let player = task.assignee.as_deref().expect("every task of this game is somebody's");
        let mut request = Complete::new(task.id);
        // The bold player throws a second time in every turn, and the careful one never.
        threw_again = task.node == "decide" && player == "bold" && !threw_again;
        if task.node == "decide" {
            request = request.set("again", threw_again);
        }
        engine.as_user(player).complete(request)?;
    }

    let game = engine.instance(game.id)?;
    assert_eq!(game.status, Status::Completed);
    println!("{} wins; the totals are {}", game.variables["winner"], game.variables["totals"]);
    Ok(())
}

#[test]
fn runs() -> tokenway::Result<()> {
    main()
}
