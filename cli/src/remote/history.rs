//! `spawngate restore-points` and `spawngate restore`

use std::io::{self, Write as _};

use spawngate_core::history::{HistoryCall, RestorePoints, Restored};

use super::args::World;
use super::client::Client;
use super::print;
use crate::{Outcome, render};

fn call(world: &World, generation: Option<i64>) -> HistoryCall {
    HistoryCall {
        namespace: world.operator.namespace.clone(),
        group: world.group.clone(),
        key: world.key.clone(),
        generation,
    }
}

pub fn list(world: &World) -> anyhow::Result<Outcome> {
    let answer = Client::new(&world.operator)?.post("restore-points", &call(world, None))?;
    print(&world.operator, answer, |RestorePoints { points, settling }| {
        let mut out = io::stdout().lock();
        writeln!(out, "GENERATION  TAKEN")?;
        for point in points {
            let taken = jiff::Timestamp::from_millisecond(point.taken_unix_millis).unwrap_or_default();
            writeln!(out, "{:<10}  {taken:.0}{}", point.generation, if point.current { "  current" } else { "" })?;
        }
        if *settling {
            writeln!(out, "The world is still being written, so a newer one may follow.")?;
        }
        Ok(())
    })
}

pub fn restore(world: &World, generation: i64) -> anyhow::Result<Outcome> {
    let answer = Client::new(&world.operator)?.post("restore", &call(world, Some(generation)))?;
    print(&world.operator, answer, |Restored { generation, restored_from }| {
        let name = format!("{}-{}", world.group, world.key);
        render::done(&name, &format!("is back at generation {restored_from}, as generation {generation}"))
    })
}
