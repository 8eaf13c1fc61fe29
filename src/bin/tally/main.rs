//! The `tally` command: arguments and printing around the library's `classifier` module.

mod arguments;
mod deciding;
mod files;
mod help;
mod models;
mod options;
mod study;
mod terminal;
mod validate;

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use arguments::{Arguments, Command};
use clap::{CommandFactory, FromArgMatches};
use linfa_tally::{NaiveBayesError, classifier::MailFilter};

fn main() -> ExitCode {
    let parsed = Arguments::command()
        .mut_subcommands(help::arranged)
        .try_get_matches()
        .and_then(|given| Ok((Arguments::from_arg_matches(&given)?, given)));
    let (arguments, given) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return refuse(&error),
    };
    let result = match &arguments.command {
        Command::Cv(arguments) => validate::cross_validate(arguments),
        Command::Compare(arguments) => {
            validate::compare(arguments, given.subcommand_matches("compare").unwrap_or(&given))
        }
        Command::Sweep(arguments) => validate::sweep(arguments),
        Command::Evaluate(arguments) => validate::evaluate(arguments),
        Command::Train(arguments) => models::train(arguments),
        Command::Predict(arguments) => models::predict(arguments),
        Command::Filter(arguments) => return models::filter(arguments),
        Command::Learn(arguments) => models::learn(arguments),
        Command::Forget(arguments) => models::forget(arguments),
        Command::Merge(arguments) => models::merge(arguments),
        Command::Prune(arguments) => models::prune(arguments),
        Command::Inspect(arguments) => models::inspect(arguments),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading the output has all that they wanted.
        Err(NaiveBayesError::Io { source, .. }) if source.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            terminal::say("error", error);
            ExitCode::FAILURE
        }
    }
}

/// Prints help or a mistake in the arguments. Not even a mistyped `filter` may lose a message.
fn refuse(error: &clap::Error) -> ExitCode {
    let is_filter = std::env::args_os().nth(1).is_some_and(|command| command == "filter");
    if !(is_filter && error.use_stderr()) {
        error.exit();
    }
    _ = error.print();
    if !io::stdin().is_terminal() {
        let no_model = Err(terminal::refusal("filter", "the arguments are wrong"));
        _ = MailFilter::new().run(no_model, io::stdin().lock(), io::stdout().lock());
    }
    models::no_verdict(std::env::args_os().any(|word| word == "--tempfail"))
}
