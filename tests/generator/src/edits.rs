//! Random changes to a random process. Each leaves it sound, though not for every instance that is under way.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

pub struct Edit {
    pub file: String,
    /// The old and the new id of a node.
    pub renamed: Option<(String, String)>,
}

/// Adds each node of a scope and of those inside it, as the JSON pointer of its scope and its id.
fn list_nodes(file: &Value, scope: &str, found: &mut Vec<(String, String)>) {
    for (id, node) in file.pointer(scope).unwrap().as_object().unwrap() {
        found.push((scope.to_owned(), id.clone()));
        if node.get("nodes").is_some() {
            list_nodes(file, &format!("{scope}/{id}/nodes"), found);
        }
    }
}

fn with_new_id(tree: &Value, old: &str, new: &str) -> Value {
    serde_json::from_str(&tree.to_string().replace(&format!("\"{old}\""), &format!("\"{new}\""))).unwrap()
}

pub fn edit(rng: &mut ChaCha8Rng, file: &str) -> Edit {
    let mut file: Value = serde_json::from_str(file).unwrap();
    let mut found = Vec::new();
    list_nodes(&file, "/nodes", &mut found);
    let (scope, id) = found.choose(rng).unwrap();
    let number: u32 = rng.random();
    let [added, fork, join] = ["added", "fork", "join"].map(|name| format!("{name}{number}"));
    file["variables"][format!("fresh{number}")] = 1.into();
    let nodes = file.pointer_mut(scope).unwrap();
    let (kind, next) = (nodes[id]["type"].as_str().unwrap().to_owned(), nodes[id]["next"].clone());
    let is_activity = next.is_string() && (kind.ends_with("task") || kind == "call" || kind == "subprocess");
    let is_plain = is_activity && nodes[id].get("boundary").is_none() && nodes[id].get("compensation").is_none();
    let task = |next: &Value| {
        let form = json!({ "fields": { "number": { "type": "integer", "max": 20 } } });
        json!({ "type": "user_task", "role": "clerk", "form": form, "next": next })
    };
    match rng.random_range(0..6) {
        0 | 1 if next.is_string() => {
            nodes[&added] = task(&next);
            nodes[id]["next"] = added.into();
        }
        2 if is_activity => {
            nodes[&added] = json!({ "type": "end" });
            nodes[id]["boundary"][format!("late{number}")] =
                json!({ "after": "3m", "interrupt": false, "next": added });
        }
        3 if is_plain => nodes[id] = task(&next),
        // A second branch beside it, which a token that is there already has not started.
        4 | 5 if is_plain => {
            let mut activity = nodes.as_object_mut().unwrap().remove(id).unwrap();
            activity["next"] = json!(join);
            nodes[&join] = json!({ "type": "parallel_gateway", "next": next });
            *nodes = with_new_id(nodes, id, &fork);
            nodes[id] = activity;
            nodes[&added] = task(&json!(join));
            nodes[&fork] = json!({ "type": "parallel_gateway", "next": [id, added] });
        }
        _ => return Edit { file: with_new_id(&file, id, &added).to_string(), renamed: Some((id.clone(), added)) },
    }
    Edit { file: file.to_string(), renamed: None }
}
