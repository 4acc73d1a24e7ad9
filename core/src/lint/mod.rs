//! Finds in manifests, at their lines, what would otherwise land on a player.

mod agent;
mod between;
mod env;
mod fields;
mod group;
mod pod;
mod shape;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Snapshot;
use crate::json::Json;
use crate::manifests::{File, Manifests};
use crate::names::{API_GROUP, API_VERSION, is_dns_label, is_dns_subdomain};
use crate::objects::{Envelope, Kind, Object};
use crate::text::{Printable, Quoted, closest};

/// Past this many findings, the rest are left out.
pub const MAX_FINDINGS: usize = 10_000;

/// Something wrong at one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Finding {
    /// The name that the file was added under.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// How bad it is.
    pub severity: Severity,
    /// The rule that found it.
    pub code: LintCode,
    /// One sentence. It holds no control character.
    pub message: String,
}

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Nothing to mend.
    Note,
    /// It applies, and some starts fail or get what they did not ask for.
    Warning,
    /// The API server refuses it, or no start can work.
    Error,
}

/// The rule behind a finding. `docs/lint.md` says when each applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[expect(missing_docs, reason = "the manual has one row for each code, and a test holds it to that")]
pub enum LintCode {
    UnknownKind,
    UnknownField,
    RepeatedField,
    FieldRequired,
    FieldNotAllowed,
    BadValue,
    UnquotedFraction,
    MaxNotAboveNonHeap,
    GroupAboveMax,
    RequestAboveLimit,
    JvmCannotStart,
    DefinedTwice,

    Millibytes,
    GroupNameTooLong,
    NamesCanCollide,
    NetworkMissing,
    SecondNetwork,
    DefaultAboveMax,
    XmsFightsHeap,
    HeapOverridden,
    ItzgNoEula,
    ItzgUnpinnedVersion,
    ItzgOwnMemory,
    ItzgResetsWorld,
    KindNotRun,
}

impl LintCode {
    fn severity(self) -> Severity {
        match self {
            Self::KindNotRun => Severity::Note,
            Self::Millibytes
            | Self::GroupNameTooLong
            | Self::NamesCanCollide
            | Self::NetworkMissing
            | Self::SecondNetwork
            | Self::DefaultAboveMax
            | Self::XmsFightsHeap
            | Self::HeapOverridden
            | Self::ItzgNoEula
            | Self::ItzgUnpinnedVersion
            | Self::ItzgOwnMemory
            | Self::ItzgResetsWorld => Severity::Warning,
            _ => Severity::Error,
        }
    }
}

/// The findings in `manifests`, by file and line, but for those with a code in `allowed`.
pub fn lint(manifests: &Manifests, allowed: &[LintCode]) -> Vec<Finding> {
    let mut report = Report { files: manifests.files(), allowed, file: 0, found: Vec::new() };
    let mut snapshot = Snapshot::default();
    let mut subjects = Vec::new();
    for (index, file) in manifests.files().iter().enumerate() {
        report.file = index;
        file.each_object(&mut |envelope| {
            let node = envelope.whole;
            check_kind(&mut report, node, envelope);
            let shape = match envelope.known_kind() {
                Some(Kind::Network) => &fields::NETWORK,
                Some(Kind::Group) => &fields::SERVER_GROUP,
                _ => return,
            };
            let before = report.found.len();
            shape.check(&mut report, node, &mut String::new());
            let misshapen = report.found.len() > before;
            if let Err(message) = snapshot.add(envelope) {
                report.add(node, LintCode::BadValue, message);
            }
            subjects.extend(envelope.object().map(|object| Subject { file: index, node, object, misshapen }));
        });
    }
    let versions = subjects
        .iter()
        .filter_map(|subject| {
            Some((subject.object.name, subject.object.spec?.get("defaults")?.get("minecraftVersion")?.text()?))
        })
        .collect();
    for subject in &subjects {
        report.file = subject.file;
        check_metadata(&mut report, subject);
        group::check(&mut report, subject, &snapshot, &versions);
    }
    between::check(&mut report, &subjects);
    report.finish()
}

/// A Network or a ServerGroup that has a name.
struct Subject<'a> {
    file: usize,
    node: Json<'a>,
    object: Object<'a>,
    /// The check of its fields and types found something.
    misshapen: bool,
}

impl Subject<'_> {
    fn name_node(&self) -> Json<'_> {
        self.node.toward(&["metadata", "name"])
    }
}

fn check_kind(report: &mut Report<'_>, node: Json<'_>, envelope: &Envelope<'_>) {
    let (kind, version) = (envelope.kind.unwrap_or_default(), envelope.api_version);
    let api_group = version.and_then(|version| version.split('/').next());
    let ours = api_group.is_some_and(|group| closest(group, &mut [API_GROUP].into_iter()).is_some());
    if ours && matches!(kind, "ProxyGroup" | "ScaleBoost") {
        report.add(node.toward(&["kind"]), LintCode::KindNotRun, format_args!("Spawngate does not run a {kind}"));
    } else if ours && Kind::of(kind, Some(API_VERSION)).is_none() {
        let meant = closest(kind, &mut Kind::ALL.into_iter().map(Kind::name));
        let message = format_args!("{API_GROUP} has no kind {}{}", Quoted(kind), DidYouMean(meant));
        report.add(node.toward(&["kind"]), LintCode::UnknownKind, message);
    } else if version.is_some_and(|version| version != API_VERSION)
        && (ours || kind == "ServerGroup" && version == Some("v1"))
    {
        let message = format_args!("the apiVersion of a {kind} is {API_VERSION}");
        report.add(node.toward(&["apiVersion"]), LintCode::UnknownKind, message);
    }
}

fn check_metadata(report: &mut Report<'_>, subject: &Subject<'_>) {
    let name = subject.object.name;
    // Both kinds' names become the value of a label.
    if !is_dns_subdomain(name) || name.len() > crate::names::MAX_NAME_LENGTH {
        let message = format_args!(
            "metadata.name {} must be at most 63 of a-z, 0-9, - and ., with a letter or a digit at each end",
            Quoted(name)
        );
        report.add(subject.name_node(), LintCode::BadValue, message);
    }
    if let Some(namespace) = subject.object.namespace.filter(|namespace| !is_dns_label(namespace)) {
        let message = format_args!("metadata.namespace {} is not a DNS label", Quoted(namespace));
        report.add(subject.node.toward(&["metadata", "namespace"]), LintCode::BadValue, message);
    }
}

struct DidYouMean<'a>(Option<&'a str>);

impl fmt::Display for DidYouMean<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |meant| write!(formatter, "; did you mean {meant}?"))
    }
}

struct Report<'a> {
    files: &'a [File],
    allowed: &'a [LintCode],
    /// The file that is being looked at.
    file: usize,
    /// File, offset, code and message. Offsets become lines in one sweep at the end.
    found: Vec<(usize, usize, LintCode, String)>,
}

impl Report<'_> {
    fn add(&mut self, at: Json<'_>, code: LintCode, message: impl fmt::Display) {
        if self.found.len() < MAX_FINDINGS && !self.allowed.contains(&code) {
            let message = Printable::new(&message.to_string()).to_string();
            self.found.push((self.file, at.offset(), code, message));
        }
    }

    fn finish(mut self) -> Vec<Finding> {
        self.found.sort_by_key(|&(file, offset, ..)| (file, offset));
        let (mut swept_file, mut swept, mut line) = (0, 0, 1);
        let locate = |(index, offset, code, message): (usize, usize, LintCode, String)| {
            let file = self.files.get(index)?;
            if index != swept_file {
                (swept_file, swept, line) = (index, 0, 1);
            }
            line += file.document.text().get(swept..offset)?.matches('\n').count();
            swept = offset;
            Some(Finding { file: file.name.clone(), line, severity: code.severity(), code, message })
        };
        self.found.into_iter().filter_map(locate).collect()
    }
}
