//! The folders keep the design that docs/architecture.md describes.

use std::{fs, path::Path};

/// A module may import only those before it.
const LAYERS: &str = "error numbers math rows engine statistics kernels family tally words fields \
    refine model typed text validate input display report classifier legacy";

fn code_in(path: &Path) -> String {
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| code_in(&entry.unwrap().path())).collect();
    }
    if path.extension().is_some_and(|ending| ending != "rs") {
        return String::new();
    }
    let text = fs::read_to_string(path.with_extension("rs")).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The first name of each path from the root, as `a` and `c` in `crate::{a::{b}, c}`.
fn imports(code: &str) -> Vec<String> {
    let name = |path: &str| path.trim().chars().take_while(char::is_ascii_lowercase).collect();
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        names.push(name(path));
        let mut depth = 0;
        for (at, character) in path.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => names.push(name(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names
}

#[test]
fn no_import_points_upward() {
    assert_eq!(imports("use crate::{a::{b, c}, d}; crate::e::f()"), ["", "a", "d", "e"]);
    let layers: Vec<&str> = LAYERS.split_whitespace().collect();
    for (rank, layer) in layers.iter().enumerate() {
        for import in imports(&code_in(&Path::new("src").join(layer))) {
            assert!(!layers[rank + 1..].contains(&&*import), "{layer} imports {import}");
        }
    }
}
