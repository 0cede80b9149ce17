use tokenway::{Complete, Engine, Start, TaskQuery};

fn main() -> tokenway::Result<()> {
    let engine = Engine::in_memory();
    engine.load("approval.yaml")?;
    let instance = engine.start(Start::new("approval").set("amount", 700))?;

    let boris = engine.as_user("boris");
    let tasks = boris.tasks(TaskQuery::new().instance(instance.id))?;
    boris.complete(Complete::new(tasks[0].id).set("approved", true))?;

    for token in engine.tokens(instance.id)? {
        println!("{}: {}", token.node, token.reason); // pay: waits for anyone
    }
    Ok(())
}
