//! The table that `spawngate list` prints.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::io::{self, Write as _};

use spawngate_core::Quantity;
use spawngate_core::api::{Listing, ServerInfo, WorldInfo};
use spawngate_core::lifecycle::Phase;
use spawngate_core::text::Printable;

const HEADINGS: [&str; 10] =
    ["NAMESPACE", "NAME", "GROUP", "PHASE", "PLAYERS", "MEMORY", "HEAP", "ADDRESS", "SIZE", "LAST START"];

pub fn print(listing: &Listing) -> io::Result<()> {
    let mut entries = BTreeMap::<(&str, &str), (Option<&ServerInfo>, Option<&WorldInfo>)>::new();
    for server in &listing.servers {
        entries.entry((&server.namespace, &server.name)).or_default().0 = Some(server);
    }
    for world in listing.worlds.iter().flatten() {
        entries.entry((&world.namespace, &world.name)).or_default().1 = Some(world);
    }
    if entries.is_empty() {
        return writeln!(io::stdout(), "no servers{}", if listing.worlds.is_some() { " and no worlds" } else { "" });
    }
    let namespaces: BTreeSet<_> = entries.keys().map(|(namespace, _)| namespace).collect();
    let columns = usize::from(namespaces.len() == 1)..if listing.worlds.is_some() { 10 } else { 8 };
    let rows = entries.iter().map(|(&(namespace, name), &(server, world))| row(namespace, name, server, world));
    let rows: Vec<_> = [HEADINGS.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: Vec<_> =
        columns.map(|column| (column, rows.iter().map(|row| row[column].len()).max().unwrap_or(0))).collect();
    let mut text = String::new();
    for row in &rows {
        for &(column, width) in &widths {
            _ = write!(text, "{:width$}  ", row[column]);
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    io::stdout().write_all(text.as_bytes())
}

fn row(namespace: &str, name: &str, server: Option<&ServerInfo>, world: Option<&WorldInfo>) -> [String; 10] {
    let cell = |text: Option<&str>| text.map_or_else(|| "-".to_owned(), |text| Printable::new(text).to_string());
    let size = |size: Option<Quantity>| cell(size.map(Quantity::canonical).as_deref());
    let sizes = server.and_then(|server| server.resources).unwrap_or_default();
    let phase = match server {
        Some(server) if server.unschedulable_since.is_some() => "Unschedulable".to_owned(),
        Some(server) if server.warm && server.phase == Phase::Ready => "Warm".to_owned(),
        Some(server) => format!("{:?}", server.phase),
        None if world.is_some_and(|world| world.deleting) => "Deleting".to_owned(),
        None => "Stopped".to_owned(),
    };
    [
        cell(Some(namespace)),
        cell(Some(name)),
        cell(server.map(|server| &*server.group).or(world.map(|world| &*world.group))),
        phase,
        cell(server.and_then(|server| server.players).map(|count| count.to_string()).as_deref()),
        size(sizes.memory_limit),
        size(sizes.heap),
        cell(server.and_then(|server| server.address.as_deref())),
        size(world.and_then(|world| world.size)),
        cell(world.and_then(|world| world.last_start.as_deref())),
    ]
}
