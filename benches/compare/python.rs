//! Hands a workload to `benches/peer.py` through files, and reads back its times and answers.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    process::{Command, Stdio},
};

use crate::Outcome;

/// What a peer took, in seconds, and what it answered.
#[derive(serde::Deserialize)]
pub struct Run {
    pub fit: f64,
    pub predict: f64,
    pub answers: Vec<usize>,
}

fn call(arguments: &[&str]) -> Outcome<Option<Vec<u8>>> {
    script("peer.py", arguments)
}

/// What a script of this folder prints. `None` if no Python is set.
pub fn script(name: &str, arguments: &[&str]) -> Outcome<Option<Vec<u8>>> {
    let Some(python) = std::env::var_os("BENCH_PYTHON") else { return Ok(None) };
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(name);
    let output =
        Command::new(python).arg(script).args(arguments).stderr(Stdio::inherit()).output()?;
    if output.status.success() {
        Ok(Some(output.stdout))
    } else {
        Err(format!("{name} {arguments:?} failed").into())
    }
}

pub fn versions() -> Outcome<String> {
    Ok(call(&["versions"])?.map_or_else(
        || "No scikit-learn: `benches/run` adds it.".into(),
        |text| String::from_utf8_lossy(&text).trim().into(),
    ))
}

/// `None` if no Python is set.
pub fn run(task: &str, path: &Path, arguments: &[&str]) -> Outcome<Option<Run>> {
    let output = call(&[&[task, &*path.to_string_lossy()], arguments].concat())?;
    Ok(output.map(|json| serde_json::from_slice(&json)).transpose()?)
}

/// Writes numbers as raw `f64`, which holds every index and count here exactly.
pub fn write(folder: &Path, name: &str, values: impl IntoIterator<Item = f64>) -> Outcome {
    let mut file = BufWriter::new(File::create(folder.join(name))?);
    for value in values {
        file.write_all(&value.to_ne_bytes())?;
    }
    Ok(file.flush()?)
}
