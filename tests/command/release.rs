//! Each command still gives what release 0.1 gave. Later releases may add fields and lines.

use serde_json::Value;

use crate::sandbox::*;

const TRANSCRIPT: &str = include_str!("../fixtures/release_0.1.txt");

/// The last digits depend on the processor.
fn is_close(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= 1e-9 * expected.abs().max(1e-3)
}

fn includes(found: &Value, released: &Value) -> bool {
    match (found, released) {
        (Value::Object(found), Value::Object(released)) => released
            .iter()
            .all(|(name, field)| found.get(name).is_some_and(|found| includes(found, field))),
        (Value::Array(found), Value::Array(released)) => {
            found.len() == released.len() && found.iter().zip(released).all(|(a, b)| includes(a, b))
        }
        (Value::Number(a), Value::Number(b)) => is_close(a.as_f64().unwrap(), b.as_f64().unwrap()),
        _ => found == released,
    }
}

fn is_same_line(found: &str, released: &str) -> bool {
    let is_same_cell = |(a, b): (&str, &str)| {
        a == b || matches!((a.parse(), b.parse()), (Ok(a), Ok(b)) if is_close(a, b))
    };
    found.split(',').count() == released.split(',').count()
        && found.split(',').zip(released.split(',')).all(is_same_cell)
}

#[test]
fn every_recorded_command_gives_the_released_output() {
    let sandbox = Sandbox::new();
    let runs: Vec<&str> = TRANSCRIPT.split("$ tally ").skip(1).collect();
    assert_eq!(runs.len(), 35);
    for (command, released) in runs.iter().map(|run| run.split_once('\n').unwrap()) {
        let found = sandbox.run(command).ok().out;
        let holds = match serde_json::from_str(released) {
            Ok(Value::Object(mut json)) => {
                // A model file now says how it was trained, which takes a later version of the format.
                json.remove("version");
                includes(&serde_json::from_str(&found).unwrap(), &json.into())
            }
            _ => {
                let mut lines = found.lines();
                released.lines().all(|released| lines.any(|line| is_same_line(line, released)))
            }
        };
        assert!(holds, "tally {command}\n{found}\nwas\n{released}");
    }
}
