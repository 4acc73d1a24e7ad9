//! Timing side by side, and the table of results.

use std::time::Instant;

pub fn count(number: usize) -> f64 {
    f64::from(u32::try_from(number).unwrap())
}

/// Nanoseconds for each of `operations`.
pub fn time(operations: usize, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e9 / count(operations)
}

/// Runs the sides in turn, so that a noisy moment hits them alike, and gives each one's median.
pub fn side_by_side<const N: usize>(rounds: usize, mut sides: [&mut dyn FnMut() -> f64; N]) -> [f64; N] {
    let mut samples = [const { Vec::new() }; N];
    // The first round warms up.
    for round in 0..=rounds {
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            let sample = side();
            samples.extend((round > 0).then_some(sample));
        }
    }
    samples.map(|samples| percentile(samples, 50))
}

pub fn median(rounds: usize, mut sample: impl FnMut() -> f64) -> f64 {
    side_by_side(rounds, [&mut sample])[0]
}

pub fn percentile(mut samples: Vec<f64>, rank: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * rank / 100).min(samples.len() - 1)]
}

#[derive(Default)]
pub struct Table(Vec<[String; 6]>);

impl Table {
    /// Ours must have `target` times the peer's rate.
    pub fn faster(&mut self, what: &str, [ours, peer]: [f64; 2], target: f64) {
        let ratio = peer / ours;
        self.row(
            what,
            [duration(ours), duration(peer), format!("{ratio:.2}× the rate"), format!("≥ {target}×")],
            ratio >= target,
        );
    }

    /// Ours may take `target` times the peer's time.
    pub fn within(&mut self, what: &str, [ours, peer]: [f64; 2], target: f64) {
        let ratio = ours / peer;
        self.row(
            what,
            [duration(ours), duration(peer), format!("{ratio:.2}× the time"), format!("≤ {target}×")],
            ratio <= target,
        );
    }

    pub fn at_most(&mut self, what: &str, ours: f64, target: f64, unit: &str) {
        let shown = (ours * 10.0).round() / 10.0;
        self.row(
            what,
            [format!("{shown}{unit}"), String::new(), String::new(), format!("≤ {target}{unit}")],
            ours <= target,
        );
    }

    fn row(&mut self, what: &str, [ours, peer, ratio, target]: [String; 4], met: bool) {
        self.0.push([what.to_owned(), ours, peer, ratio, target, if met { "met" } else { "missed" }.to_owned()]);
    }

    pub fn print(mut self) {
        if self.0.is_empty() {
            return;
        }
        self.0.insert(0, ["what", "ours", "peer", "ratio", "target", "result"].map(String::from));
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max().unwrap();
        for row in &self.0 {
            let cells = row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column)));
            println!("{}", cells.collect::<Vec<_>>().join("  ").trim_end());
        }
    }
}

/// To three digits.
pub fn duration(nanoseconds: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) = units.into_iter().find(|(size, _)| nanoseconds >= *size).unwrap_or((1.0, "ns"));
    let value = nanoseconds / size;
    format!("{value:.0$} {unit}", usize::from(value < 99.95) + usize::from(value < 9.995))
}
