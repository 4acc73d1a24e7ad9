//! Every feature through every interface, on a usual network and on ten times that.

mod doors;
mod local;
mod site;

use std::collections::HashMap;

use spawngate_tests::features::{Inputs, SCALES};

use crate::table::{Table, duration};

const INTERFACES: [&str; 10] =
    ["Rust", "wasmtime", "Node", "Browser", "JVM", "Command", "Command, remote", "HTTP", "gRPC", "Redis"];

/// Nanoseconds by feature, interface and scale.
#[derive(Default)]
struct Grid {
    features: Vec<String>,
    cells: HashMap<(String, String, usize), f64>,
}

pub fn measure(_: &mut Table) {
    let mut grid = Grid::default();
    for scale in SCALES {
        local::measure(&mut grid, scale, &Inputs::new(scale));
    }
    local::clients(&mut grid);
    for scale in SCALES {
        doors::measure(&mut grid, scale, &Inputs::new(scale));
    }
    grid.print();
}

impl Grid {
    fn set(&mut self, feature: &str, interface: &str, scale: usize, nanoseconds: f64) {
        assert!(INTERFACES.contains(&interface), "{interface}");
        if !self.features.iter().any(|known| known == feature) {
            self.features.push(feature.to_owned());
        }
        self.cells.insert((feature.to_owned(), interface.to_owned(), scale), nanoseconds);
    }

    /// In Markdown, as `docs/speed.md` has it.
    fn print(&self) {
        println!("| Feature | {} |\n{}|", INTERFACES.join(" | "), "|---".repeat(INTERFACES.len() + 1));
        for feature in &self.features {
            let cell = |interface: &str| {
                let times =
                    SCALES.iter().filter_map(|&scale| self.cells.get(&(feature.clone(), interface.into(), scale)));
                times.map(|&time| duration(time)).collect::<Vec<_>>().join(", ")
            };
            println!("| {feature} | {} |", INTERFACES.map(cell).join(" | "));
        }
    }
}
