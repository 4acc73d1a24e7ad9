//! Measures each target beside its peer, in one run. `docs/speed.md` has the method.

mod channel;
mod clients;
mod command;
mod decisions;
mod features;
mod minigames;
mod operator;
mod rig;
mod table;

use table::Table;

type Group = (&'static str, fn(&mut Table));

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let groups: [Group; 9] = [
        ("decisions", decisions::measure),
        ("command", command::measure),
        ("size", module_size),
        ("node", clients::node),
        ("jvm", clients::jvm),
        ("operator", operator::measure),
        ("channel", channel::measure),
        ("minigames", minigames::measure),
        ("features", features::measure),
    ];
    let mut table = Table::default();
    for (name, measure) in
        groups.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        eprintln!("measuring {name}");
        measure(&mut table);
    }
    table.print();
}

fn module_size(table: &mut Table) {
    let wasm = std::fs::read(spawngate_tests::module_path()).unwrap();
    let gzipped =
        std::io::copy(&mut flate2::read::GzEncoder::new(&*wasm, flate2::Compression::best()), &mut std::io::sink());
    let kilobytes = |bytes: usize| table::count(bytes) / 1000.0;
    table.at_most("the module", kilobytes(wasm.len()), 200.0, " KB");
    table.at_most("the module, gzipped", kilobytes(gzipped.unwrap().try_into().unwrap()), 80.0, " KB");
    table.at_most("the module, against OPA's demo policy", kilobytes(wasm.len()), 139.0, " KB");
}
