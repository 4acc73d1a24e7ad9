//! The commands that talk to an operator.

mod args;
mod client;
mod history;
mod list;
mod round;
mod start;
mod wait;

use std::io::{self, IsTerminal as _};

use anyhow::ensure;
use spawngate_core::answer::{Deleted, Stopped};
use spawngate_core::api::{Call, Op};

pub use args::Remote;

use self::args::{Operator, World};
use self::client::{Answer, Client};
use crate::{Outcome, render};

pub fn run(command: Remote) -> anyhow::Result<Outcome> {
    match command {
        Remote::Start(args) => start::run(&args),
        Remote::Round(args) => round::run(args),
        Remote::Stop { name, operator } => {
            let answer = Client::new(&operator)?.decide(Op::Stop, &Call { server: name, ..Call::default() })?;
            print(&operator, answer, |Stopped { name }| render::done(name, "is stopping, and its world is kept"))
        }
        Remote::RestorePoints(world) => history::list(&world),
        Remote::Restore { world, generation } => history::restore(&world, generation),
        Remote::Delete { world: World { group, key, operator }, yes } => {
            delete(&operator, Call { group, key, ..Call::default() }, yes)
        }
        Remote::List { worlds, group, operator } => {
            let query: Vec<_> = worlds
                .then_some(("worlds", "true"))
                .into_iter()
                .chain(group.as_deref().map(|group| ("group", group)))
                .collect();
            print(&operator, Client::new(&operator)?.get("servers", &query)?, list::print)
        }
    }
}

fn delete(operator: &Operator, call: Call, yes: bool) -> anyhow::Result<Outcome> {
    let client = Client::new(operator)?;
    if !yes {
        ensure!(io::stdin().is_terminal(), "a delete cannot be undone, and there is no terminal to ask on; add --yes");
        let preview = client.decide::<Deleted>(Op::Delete, &Call { dry_run: true, ..call.clone() })?;
        let Ok(Deleted { name, .. }) = &preview.verdict else { return print(operator, preview, |_| Ok(())) };
        eprint!("Delete the world of {name} for good? [y/N] ");
        if !io::stdin()
            .lines()
            .next()
            .transpose()?
            .is_some_and(|line| matches!(&*line.trim().to_lowercase(), "y" | "yes"))
        {
            eprintln!("Nothing was deleted.");
            return Ok(Outcome::NotAccepted);
        }
    }
    print(operator, client.decide(Op::Delete, &call)?, |Deleted { name, world, .. }| {
        render::done(name, if *world { "and its world are being deleted" } else { "is stopping, and had no world yet" })
    })
}

fn print<T>(
    operator: &Operator,
    answer: Answer<T>,
    accepted: impl FnOnce(&T) -> io::Result<()>,
) -> anyhow::Result<Outcome> {
    Ok(render::answer(&operator.output, answer.json, &answer.verdict, accepted)?)
}
