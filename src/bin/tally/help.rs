//! The order of a command's help: first the few options that most runs need.

use clap::{Arg, Command};

/// These go by their ids.
const USUAL: [&str; 11] = [
    "output", "label", "ignore", "text", "classes", "report", "explain", "costs", "folds", "plain",
    "json",
];
/// Those that choose or tune one model. `compare` refuses them, and says what to do.
pub const MODEL_OPTIONS: [&str; 5] =
    ["kind", "alpha", "binarize", "var_smoothing", "shared_variance_floor"];

pub fn arranged(command: Command) -> Command {
    let is_compare = command.get_name() == "compare";
    // Only those that read rows have many.
    if !command.get_arguments().any(|option| option.get_id() == "classes") {
        return command;
    }
    command.mut_args(|option: Arg| {
        let id = option.get_id().as_str();
        match USUAL.iter().position(|&usual| usual == id) {
            Some(place) => option.help_heading(None).display_order(place),
            None if is_compare && MODEL_OPTIONS.contains(&id) => option.hide(true),
            None if option.is_positional() || option.get_help_heading().is_some() => option,
            None => option.help_heading("More options"),
        }
    })
}
