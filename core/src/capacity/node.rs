//! Which nodes a pod may go to. The types read Kubernetes' own JSON.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Load;

/// What is seen of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Node {
    /// Its Ready condition is true.
    pub ready: bool,
    /// It is marked unschedulable.
    pub cordoned: bool,
    /// Its labels.
    pub labels: BTreeMap<String, String>,
    /// Its taints.
    pub taints: Vec<Taint>,
    /// What pods may ask of it, in all.
    pub allocatable: Load,
}

/// One of a node's taints.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Taint {
    key: String,
    value: String,
    effect: String,
}

impl Node {
    /// Whether servers must get off it. `drain_taints` are the keys that count as a cordon.
    pub fn is_leaving(&self, drain_taints: &[String]) -> bool {
        self.cordoned || self.barriers().any(|taint| drain_taints.contains(&taint.key))
    }

    fn barriers(&self) -> impl Iterator<Item = &Taint> {
        self.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule")
    }
}

/// A pod's `nodeSelector`, `tolerations` and `affinity`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Constraints {
    node_selector: Option<BTreeMap<String, String>>,
    tolerations: Option<Vec<Toleration>>,
    affinity: Option<Affinity>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Toleration {
    key: String,
    operator: String,
    value: String,
    effect: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Affinity {
    node_affinity: Rules<Selector>,
    pod_affinity: Rules<Vec<serde::de::IgnoredAny>>,
    pod_anti_affinity: Rules<Vec<serde::de::IgnoredAny>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Rules<T> {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    required: Option<T>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Selector {
    node_selector_terms: Vec<Term>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Term {
    match_expressions: Vec<Requirement>,
    match_fields: Vec<Requirement>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Requirement {
    key: String,
    operator: String,
    values: Vec<String>,
}

impl Constraints {
    /// Why no room can be counted for such a pod: its place would depend on other pods' labels.
    pub fn refuse_for_minigame(&self) -> Option<&'static str> {
        let rules = self.affinity.iter().flat_map(|affinity| [&affinity.pod_affinity, &affinity.pod_anti_affinity]);
        let depends = rules.filter_map(|rules| rules.required.as_ref()).any(|terms| !terms.is_empty());
        depends.then_some("a minigame is steered to its node, so it can have no required pod affinity or anti-affinity")
    }

    pub(super) fn allow(&self, name: &str, node: &Node) -> bool {
        let label = |key: &str| node.labels.get(key).map(String::as_str);
        let matches = |term: &Term| {
            term.match_expressions.len() + term.match_fields.len() > 0
                && term.match_expressions.iter().all(|requirement| requirement.holds(label(&requirement.key)))
                && term.match_fields.iter().all(|requirement| requirement.holds(Some(name)))
        };
        let required = self.affinity.as_ref().and_then(|affinity| affinity.node_affinity.required.as_ref());
        node.barriers().all(|taint| self.tolerations.iter().flatten().any(|toleration| toleration.covers(taint)))
            && self.node_selector.iter().flatten().all(|(key, value)| label(key) == Some(value))
            && required.is_none_or(|selector| selector.node_selector_terms.iter().any(matches))
    }
}

impl Toleration {
    fn covers(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (self.operator == "Exists" || matches!(&*self.operator, "" | "Equal") && self.value == taint.value)
    }
}

impl Requirement {
    fn holds(&self, value: Option<&str>) -> bool {
        let is_listed = value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        let numbers = || value?.parse::<i64>().ok().zip(self.values.first()?.parse::<i64>().ok());
        match &*self.operator {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => numbers().is_some_and(|(value, bound)| value > bound),
            "Lt" => numbers().is_some_and(|(value, bound)| value < bound),
            _ => false,
        }
    }
}
