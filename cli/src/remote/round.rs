//! `spawngate round`

use spawngate_core::minigame::{RoundCall, RoundStarted};

use super::args::Round;
use super::client::Client;
use super::wait::Wait;
use crate::{Outcome, render};

pub fn run(args: Round) -> anyhow::Result<Outcome> {
    let client = Client::new(&args.operator)?;
    let queue_id = args.queue_id.unwrap_or_else(|| format!("{:032x}", fastrand::u128(..)));
    let call =
        RoundCall { namespace: args.operator.namespace.clone(), game: args.game, queue_id, players: args.players };
    let show = |round: &RoundStarted| {
        render::done(&round.name, if round.repeat { "is this queue's server already" } else { "is starting" })
    };
    Wait::new(&args.wait).run(
        &client,
        &args.operator,
        || client.post("round", &call),
        show,
        |round| Some(round.name.clone()),
    )
}
