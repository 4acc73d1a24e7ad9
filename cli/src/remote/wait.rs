//! `--wait`: asks until it is accepted, and follows the server until it is Ready.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context as _;
use serde_json::{Value, json};
use spawngate_core::Reason;
use spawngate_core::api::{ServerInfo, WatchEvent};
use spawngate_core::lifecycle::Phase;
use spawngate_core::text::Printable;

use super::args::{Operator, Waiting};
use super::client::{Answer, Client};
use crate::{Outcome, render};

const PAUSE: Duration = Duration::from_millis(500);

pub struct Wait {
    wanted: bool,
    began: Instant,
    limit: Duration,
    said: String,
}

impl Wait {
    pub fn new(args: &Waiting) -> Self {
        Self {
            wanted: args.wait,
            began: Instant::now(),
            limit: Duration::from_secs(args.timeout.into()),
            said: String::new(),
        }
    }

    /// Without `--wait`, it asks once and prints the answer.
    pub fn run<T>(
        mut self,
        client: &Client,
        operator: &Operator,
        ask: impl Fn() -> anyhow::Result<Answer<T>>,
        show: impl FnOnce(&T) -> std::io::Result<()>,
        name: impl FnOnce(&T) -> Option<String>,
    ) -> anyhow::Result<Outcome> {
        let answer = loop {
            let answer = ask()?;
            match &answer.verdict {
                Err(refusal) if self.wanted && refusal.reason.is_temporary() && self.left().is_some() => {
                    let place = refusal.position.map(|position| format!("; number {position} in line"));
                    self.pause(&format!("{}{}", refusal.message, place.unwrap_or_default()));
                }
                _ => break answer,
            }
        };
        let Some(accepted) = answer.verdict.as_ref().ok().filter(|_| self.wanted) else {
            return super::print(operator, answer, show);
        };
        let is_json = operator.output.is_json();
        if !is_json {
            show(accepted)?;
        }
        let name = name(accepted).context("the answer has no name")?;
        let ready = self.until_ready(client, &name);
        match &ready {
            _ if is_json => {
                let mut json: Value = serde_json::from_slice(&answer.json)?;
                match &ready {
                    Ok(server) => (json["address"], json["server"]) = (json!(server.address), json!(server)),
                    Err(why) => {
                        (json["ok"], json["reason"], json["message"]) =
                            (false.into(), json!(Reason::Unavailable), json!(why))
                    }
                }
                render::json(json.to_string().into_bytes())?;
            }
            Ok(server) => render::ready(&name, server.address.as_deref().unwrap_or_default())?,
            Err(why) => render::error(&format_args!("{name} is not ready: {}", Printable::new(why))),
        }
        Ok(if ready.is_ok() { Outcome::Accepted } else { Outcome::NotAccepted })
    }

    fn left(&self) -> Option<Duration> {
        self.limit.checked_sub(self.began.elapsed())
    }

    /// Says why it is waiting, unless it has just said so.
    fn say(&mut self, why: &str) {
        if self.said != why {
            eprintln!("{:5.1}s  {}", self.began.elapsed().as_secs_f32(), Printable::new(why));
            why.clone_into(&mut self.said);
        }
    }

    fn pause(&mut self, why: &str) {
        self.say(why);
        thread::sleep(PAUSE);
    }

    fn until_ready(&mut self, client: &Client, name: &str) -> Result<ServerInfo, String> {
        while let Some(left) = self.left() {
            let events = match client.watch(name, left) {
                Ok(Ok(events)) => events,
                Ok(Err(refusal)) if !refusal.reason.is_temporary() => return Err(refusal.message),
                failed => {
                    let why = failed.map_or_else(
                        |error| format!("{error:#}"),
                        |watch| watch.err().map(|refusal| refusal.message).unwrap_or_default(),
                    );
                    self.pause(&why);
                    continue;
                }
            };
            for event in events {
                let server = match event {
                    WatchEvent::Sync { mut servers } => servers.pop(),
                    WatchEvent::Changed { server } => Some(server),
                    WatchEvent::Removed { .. } => None,
                    WatchEvent::Heartbeat => continue,
                };
                let server = server.ok_or("it was stopped")?;
                let state = format!("{:?}: {}", server.phase, server.message);
                match server.phase {
                    // A warm server has its address once its pod has the round.
                    Phase::Ready if server.address.is_some() => return Ok(server),
                    Phase::Pending | Phase::Starting | Phase::Ready => self.say(&state),
                    _ => return Err(state),
                }
            }
        }
        Err(format!("it is still starting after {} seconds; {}", self.limit.as_secs(), self.said))
    }
}
