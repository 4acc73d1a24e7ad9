//! What a group's environment says to the JVM about its heap, and the flag that a start's heap becomes.

use std::fmt;

use crate::Quantity;
use crate::spec::{EnvVar, ImageKind};
use crate::text::Printable;

/// The flag for a start's heap. The JVM takes no fractions, so it is whole MiB, rounded down.
pub fn heap_flag(heap: Quantity) -> String {
    format!("-Xmx{}m", heap.mebibytes())
}

/// The heap that [`heap_flag`] gives the JVM.
pub(crate) fn as_passed(heap: Quantity) -> Quantity {
    Quantity::from_mebibytes(heap.mebibytes())
}

/// The variables that carry JVM flags, weakest first: those read before a start's heap, and those read after it.
pub fn variables(kind: ImageKind) -> (&'static [&'static str], &'static [&'static str]) {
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
pub(crate) enum Sets {
    Max,
    Initial,
    Min,
    InitialAndMin,
}

const PREFIXES: [(&str, Sets); 5] = [
    ("-Xmx", Sets::Max),
    ("-Xms", Sets::InitialAndMin),
    ("-XX:MaxHeapSize=", Sets::Max),
    ("-XX:InitialHeapSize=", Sets::Initial),
    ("-XX:MinHeapSize=", Sets::Min),
];

impl HeapFlags {
    pub fn read(env: &[EnvVar], kind: ImageKind) -> Self {
        let mut flags = Self::default();
        let (mut initial, mut min) = (None, None);
        let (before, after) = variables(kind);
        for &variable in before.iter().chain(after) {
            let value = env.iter().rfind(|entry| entry.name == variable).and_then(|entry| entry.value.as_deref());
            for (text, sets, size) in heap_words(value.unwrap_or_default()) {
                let flag = Some(Flag { variable, text, size: size.unwrap_or(Quantity::ZERO) });
                match sets {
                    _ if size.is_none() => flags.malformed = flag,
                    Sets::Max if after.contains(&variable) => flags.overriding_max = flag,
                    Sets::Max => flags.default_max = flag,
                    Sets::Initial => initial = flag,
                    Sets::Min => min = flag,
                    Sets::InitialAndMin => (initial, min) = (flag.clone(), flag),
                }
            }
        }
        Self { floor: min.into_iter().chain(initial).max_by_key(|flag| flag.size), ..flags }
    }

    /// The group's own `-Xms` and `-Xmx`, if the first is the larger and the start's heap cannot mend that.
    #[inline]
    pub fn contradiction(&self, start_has_heap: bool) -> Option<(&Flag, &Flag)> {
        let floor = self.floor.as_ref()?;
        let max = self.overriding_max.as_ref().or(self.default_max.as_ref().filter(|_| !start_has_heap))?;
        (floor.size > max.size).then_some((floor, max))
    }
}

/// The heap flags in one variable's value, in order, each with its size unless that is malformed.
pub(crate) fn heap_words(value: &str) -> impl Iterator<Item = (String, Sets, Option<Quantity>)> {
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
    let count = i64::from_str_radix(digits.strip_suffix(unit)?, radix).ok()?;
    count.checked_mul(1 << shift).map(Quantity::from_bytes)
}
