//! Shows where an instance's tokens are after each task: `cargo run --example tokens`.

use tokenway::{Complete, Engine, Roster, Start, TaskQuery};

fn main() -> tokenway::Result<()> {
    let directory = Roster::new().group("managers", ["boris"]).group("accounts", ["vera"]);
    let engine = Engine::builder().directory(directory).in_memory();
    engine.load(concat!(env!("CARGO_MANIFEST_DIR"), "/released/d59893a/examples/approval.yaml"))?;
    let instance = engine.start(Start::new("approval").set("amount", 700))?;

    for (user, values) in [("boris", vec![("approved", true)]), ("vera", vec![])] {
        let user_engine = engine.as_user(user);
        let task = &user_engine.tasks(TaskQuery::new())?[0];
        user_engine.complete(Complete::new(task.id).values(values))?;

        println!("after {user} has done {}:", task.node);
        for token in engine.tokens(instance.id)? {
            println!("  {}: {}", token.node, token.reason);
        }
    }
    Ok(())
}

#[test]
fn runs() -> tokenway::Result<()> {
    main()
}
