//! What a group's environment says to the JVM about its heap, and the flag that a start's heap becomes.

use std::fmt;

use crate::Quantity;
use crate::spec::{EnvVar, ImageKind};
use crate::text::Printable;

/// The flag for a start's heap. The JVM takes no fractions, so it is whole MiB, rounded down.
pub fn heap_flag(heap: Quantity) -> String {
    format!("-Xmx{}m", heap.mebibytes())
}

/// Whether the maximum heap that a JVM reports is more than 5 % off the one asked for, and the same in words.
pub fn heap_mismatch(asked: Quantity, reported_bytes: i64) -> Option<(bool, String)> {
    let reported = Some(Quantity::from_bytes(reported_bytes)).filter(|_| reported_bytes > 0)?;
    let passed = i128::from(asked.mebibytes()) << 20;
    let message =
        format!("the JVM has a heap of {}Mi, and {}Mi was asked for", reported.mebibytes(), asked.mebibytes());
    Some(((i128::from(reported_bytes) - passed).abs() * 100 > passed * 5, message))
}

/// One of the variables by which an image is told its heap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeapVariable {
    /// Its name.
    pub name: &'static str,
    /// Our value.
    pub value: String,
    /// What happens if the group sets it too.
    pub merge: Merge,
}

/// How our value of a variable meets the group's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// Ours counts.
    Replace,
    /// The group's counts.
    Yield,
    /// Ours goes first, so that the group's flags win.
    Prepend,
}

/// The variables that give an image of this kind its heap, or without one, three quarters of the memory limit.
pub fn heap_variables(kind: ImageKind, heap: Option<Quantity>) -> Vec<HeapVariable> {
    let variable = |name, value: &str, merge| HeapVariable { name, value: value.to_owned(), merge };
    // Java 8 takes no percentage without a fraction.
    let share = "-XX:MaxRAMPercentage=75.0";
    match (kind, heap) {
        (ImageKind::Spawnery, Some(heap)) => {
            vec![variable("SPAWNERY_HEAP", &format!("{}m", heap.mebibytes()), Merge::Replace)]
        }
        (ImageKind::Spawnery, None) => Vec::new(),
        // Unless MEMORY is empty, the image adds -Xms1G and -Xmx1G, whatever the limit.
        (ImageKind::Itzg, Some(heap)) => vec![
            variable("MEMORY", "", Merge::Replace),
            variable("INIT_MEMORY", "", Merge::Replace),
            variable("MAX_MEMORY", &format!("{}M", heap.mebibytes()), Merge::Replace),
        ],
        (ImageKind::Itzg, None) => {
            vec![variable("MEMORY", "", Merge::Yield), variable("JVM_XX_OPTS", share, Merge::Prepend)]
        }
        (ImageKind::Plain, heap) => {
            vec![variable("_JAVA_OPTIONS", &heap.map_or(share.to_owned(), heap_flag), Merge::Prepend)]
        }
    }
}

/// The heap that [`heap_flag`] gives the JVM.
pub(crate) fn as_passed(heap: Quantity) -> Quantity {
    Quantity::from_mebibytes(heap.mebibytes())
}

/// The variables that carry JVM flags, weakest first: those read before a start's heap, and those read after it.
fn variables(kind: ImageKind) -> (&'static [&'static str], &'static [&'static str]) {
    match kind {
        ImageKind::Itzg => (&["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JVM_XX_OPTS"], &["JVM_OPTS", "_JAVA_OPTIONS"]),
        ImageKind::Spawnery | ImageKind::Plain => (&["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"], &["_JAVA_OPTIONS"]),
    }
}

/// One flag in one variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Flag {
    pub variable: &'static str,
    pub text: String,
    /// Zero if the flag is malformed.
    pub size: Quantity,
}

impl Flag {
    /// What is wrong with a malformed flag.
    pub fn complaint(&self) -> String {
        format!("{self} keeps the JVM from starting: its sizes are whole numbers with k, m or g, such as 4g")
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} in the group's {}", Printable::cut(&self.text, 60), self.variable)
    }
}

/// The heap flags that are in effect once the JVM has read them all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct HeapFlags {
    /// The `-Xms` or its like. The JVM does not start with a smaller heap.
    pub floor: Option<Flag>,
    /// The `-Xmx` that a start's heap replaces.
    pub default_max: Option<Flag>,
    /// The `-Xmx` that beats a start's heap.
    pub overriding_max: Option<Flag>,
    /// A size that the JVM cannot read, such as `4Gi`.
    pub malformed: Option<Flag>,
}

#[derive(Clone, Copy)]
enum Sets {
    Max,
    Initial,
}

const PREFIXES: [(&str, Sets); 4] = [
    ("-Xmx", Sets::Max),
    ("-Xms", Sets::Initial),
    ("-XX:MaxHeapSize=", Sets::Max),
    ("-XX:InitialHeapSize=", Sets::Initial),
];

impl HeapFlags {
    #[inline(never)]
    pub fn read(env: &[EnvVar], kind: ImageKind) -> Self {
        let mut flags = Self::default();
        let (before, after) = variables(kind);
        for &variable in before.iter().chain(after) {
            for (text, sets, size) in heap_words(env, variable) {
                let flag = Some(Flag { variable, text, size: size.unwrap_or(Quantity::ZERO) });
                match sets {
                    _ if size.is_none() => flags.malformed = flag,
                    Sets::Max if after.contains(&variable) => flags.overriding_max = flag,
                    Sets::Max => flags.default_max = flag,
                    Sets::Initial => flags.floor = flag,
                }
            }
        }
        flags
    }

    /// The group's own `-Xms` and `-Xmx`, if the first is the larger and the start's heap cannot mend that.
    #[inline]
    pub fn contradiction(&self, start_has_heap: bool) -> Option<(&Flag, &Flag)> {
        let floor = self.floor.as_ref()?;
        let max = self.overriding_max.as_ref().or(self.default_max.as_ref().filter(|_| !start_has_heap))?;
        (floor.size > max.size).then_some((floor, max))
    }
}

/// Each JVM variable that has heap flags, with those alone. Its other flags may hold a password.
pub(crate) fn heap_flags_only(env: &[EnvVar], kind: ImageKind) -> impl Iterator<Item = (&'static str, String)> {
    let (before, after) = variables(kind);
    let flags =
        |variable| heap_words(env, variable).map(|(text, ..)| format!("'{text}'")).collect::<Vec<_>>().join(" ");
    before.iter().chain(after).map(move |&variable| (variable, flags(variable))).filter(|(_, flags)| !flags.is_empty())
}

/// The heap flags in one variable, in order, each with its size unless that is malformed.
fn heap_words<'a>(
    env: &'a [EnvVar],
    variable: &str,
) -> impl Iterator<Item = (String, Sets, Option<Quantity>)> + use<'a> {
    let value =
        env.iter().rfind(|entry| entry.name == variable).and_then(|entry| entry.value.as_deref()).unwrap_or_default();
    // White space separates flags except within quotes, which are dropped.
    let mut quote = None;
    let words = value.split(move |c: char| {
        match quote {
            Some(open) if c == open => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            _ => {}
        }
        quote.is_none() && c.is_ascii_whitespace()
    });
    // Kubernetes fills in `$(NAME)` later, so nothing is known of such a flag.
    words.filter(|word| !word.contains('$')).filter_map(|word| {
        let text: String = word.chars().filter(|c| !matches!(c, '"' | '\'')).collect();
        let (sets, size) =
            PREFIXES.iter().find_map(|&(prefix, sets)| Some((sets, size(text.strip_prefix(prefix)?))))?;
        Some((text, sets, size))
    })
}

/// A size as the JVM reads it: a whole number, then at most one of k, m, g and t, all powers of 1024.
fn size(text: &str) -> Option<Quantity> {
    let (digits, radix) = text.strip_prefix("0x").or(text.strip_prefix("0X")).map_or((text, 10), |hex| (hex, 16));
    let unit = digits.trim_start_matches(|c: char| c.is_digit(radix));
    let shift = match unit {
        "" => 0,
        "k" | "K" => 10,
        "m" | "M" => 20,
        "g" | "G" => 30,
        "t" | "T" => 40,
        _ => return None,
    };
    let mut digits = digits.strip_suffix(unit).filter(|digits| !digits.is_empty())?.chars();
    let count =
        digits.try_fold(0_i64, |count, c| count.checked_mul(radix.into())?.checked_add(c.to_digit(radix)?.into()))?;
    count.checked_mul(1 << shift).map(Quantity::from_bytes)
}
