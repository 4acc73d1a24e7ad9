//! The CEL rules. A cluster test holds them to the same verdicts as `spawngate lint`.

use anyhow::Context as _;
use serde_json::{Value, json};
use spawngate_core::schema::QUANTITY_PATTERN;

const RESERVED_PATHS: &str =
    "^(/data|/tmp|/data/plugins|/var|/var/run|/etc|/config|(/data/config|/var/run/spawnery|/etc/spawnery)(/.*)?)$";

pub fn add(crd: &mut Value) -> anyhow::Result<()> {
    let kind = crd["spec"]["names"]["kind"].as_str().unwrap_or_default().to_owned();
    let mut schema = Schema(crd.pointer_mut("/spec/versions/0/schema/openAPIV3Schema").context("no schema")?);
    keep_to_32_bits(schema.0);
    schema.rule(
        "",
        "size(self.metadata.name) <= 63",
        "metadata.name becomes a label, so it may have at most 63 characters",
    )?;
    match &*kind {
        "Network" => {
            schema.refuse("spec", &["update", "commands", "voice"], "object")?;
            schema.refuse("spec.defaults", &["feedFormat"], "string")?;
            schema.refuse("spec.scheduling", &["hostPortRange"], "object")
        }
        "ServerGroup" => group(&mut schema),
        _ => ["groupRef", "key", "resources", "heap", "podHash"]
            .iter()
            .try_for_each(|field| schema.immutable("spec", field)),
    }
}

fn group(schema: &mut Schema<'_>) -> anyhow::Result<()> {
    schema.immutable("spec", "type")?;
    schema.rule(
        "spec.type",
        "self != 'Persistent'",
        "Spawngate does not run Persistent groups; use OnDemand, with a key for each world",
    )?;
    for (field, kind) in
        [("replicas", "integer"), ("changeoverStage", "integer"), ("update", "object"), ("routing", "object")]
    {
        schema.declare("spec", field, kind)?;
    }
    for group_type in ["OnDemand", "Ephemeral"] {
        let (required, refused) = spawngate_core::spec::fields_of(group_type);
        for field in required {
            let message = format!("spec.{field} is required for type {group_type}");
            schema.rule("spec", &format!("self.type != '{group_type}' || has(self.{field})"), &message)?;
        }
        for field in refused {
            let unset = if *field == "changeoverStage" { " || self.changeoverStage == 0" } else { "" };
            let message = format!("spec.{field} is not allowed for type {group_type}");
            schema.rule("spec", &format!("self.type != '{group_type}' || !has(self.{field}){unset}"), &message)?;
        }
    }
    schema.refuse(
        "spec",
        &["joinPermission", "configOverlay", "extraPlugins", "extraFiles", "substitution", "attributes"],
        "object",
    )?;
    schema.refuse("spec", &["finishedRetentionSeconds", "playableSlots"], "integer")?;
    schema.refuse("spec", &["displayName"], "string")?;
    schema.refuse("spec", &["enforcePlayableSlots"], "boolean")?;
    schema.refuse("spec.storage", &["keep", "replace"], "array")?;
    schema.refuse("spec.storage", &["retention"], "object")?;
    schema.immutable("spec.storage", "storageClassName")?;
    schema.immutable("spec.storage", "accessModes")?;
    schema.rule("spec.scaling", "self.minReplicas <= self.maxReplicas", "minReplicas must not be above maxReplicas")?;

    schema.rule("spec.memberResources.max", "'memory' in self", "spec.memberResources.max.memory is required")?;
    // A rule runs even after a pattern has failed, and quantity() takes seconds on a long exponent.
    let [max, non_heap] = ["string(self.max['memory'])", "string(self.nonHeap)"];
    let above = format!(
        "!('memory' in self.max) || !{max}.matches('{QUANTITY_PATTERN}') || !{non_heap}.matches('{QUANTITY_PATTERN}') \
         || quantity({max}).isGreaterThan(quantity({non_heap}))"
    );
    schema.rule("spec.memberResources", &above, "spec.memberResources.max.memory must be above nonHeap")?;

    let env = "!self.name.startsWith('SPAWNERY_') && !self.name.startsWith('SPAWNGATE_')";
    schema.rule("spec.env[]", env, "names with SPAWNERY_ and SPAWNGATE_ are the operator's")?;
    let ours = "labels under spawnery.cloud/ are the operator's";
    schema.rule("spec.podLabels", "self.all(key, !key.startsWith('spawnery.cloud/'))", ours)?;
    schema.rule("spec.serverNameLabels[]", "!self.startsWith('spawnery.cloud/')", ours)?;
    let sources = "[has(self.configMap), has(self.secret), has(self.persistentVolumeClaim)].exists_one(source, source)";
    schema.rule(
        "spec.mounts[]",
        sources,
        "a mount needs exactly one of configMap, secret and persistentVolumeClaim",
    )?;
    let path =
        format!("self.matches('^(/[^/:]+)+$') && !self.matches('/[.][.]?(/|$)') && !self.matches('{RESERVED_PATHS}')");
    schema.rule(
        "spec.mounts[].mountPath",
        &path,
        "it must be a plain absolute path that hides neither the world nor the operator's files",
    )
}

struct Schema<'a>(&'a mut Value);

impl Schema<'_> {
    fn at(&mut self, path: &str) -> anyhow::Result<&mut Value> {
        let steps = path.split('.').filter(|step| !step.is_empty());
        let pointer: String =
            steps.flat_map(|step| ["/properties/".to_owned(), step.replace("[]", "/items")]).collect();
        self.0.pointer_mut(&pointer).with_context(|| format!("the schema has no {path}"))
    }

    fn rule(&mut self, path: &str, rule: &str, message: &str) -> anyhow::Result<()> {
        let rules = &mut self.at(path)?["x-kubernetes-validations"];
        let earlier = rules.as_array().into_iter().flatten().cloned();
        *rules = earlier.chain([json!({"rule": rule, "message": message})]).collect();
        Ok(())
    }

    fn immutable(&mut self, path: &str, field: &str) -> anyhow::Result<()> {
        let rule = format!(
            "has(self.{field}) ? has(oldSelf.{field}) && self.{field} == oldSelf.{field} : !has(oldSelf.{field})"
        );
        self.rule(path, &rule, &format!("{path}.{field} cannot be changed"))
    }

    /// A field that the schema lacked would be dropped in silence by most clients.
    fn declare(&mut self, path: &str, field: &str, kind: &str) -> anyhow::Result<()> {
        let mut schema = json!({"type": kind, "description": "Refused: nothing would carry it out."});
        match kind {
            "object" => schema["x-kubernetes-preserve-unknown-fields"] = true.into(),
            "array" => schema["items"] = json!({"type": "string"}),
            _ => {}
        }
        self.at(path)?["properties"][field] = schema;
        Ok(())
    }

    fn refuse(&mut self, path: &str, fields: &[&str], kind: &str) -> anyhow::Result<()> {
        fields.iter().try_for_each(|field| {
            self.declare(path, field, kind)?;
            self.rule(
                path,
                &format!("!has(self.{field})"),
                &format!("{path}.{field} is not allowed: Spawngate does not carry it out"),
            )
        })
    }
}

/// Kubernetes knows no `uint32`, and would let through a number that we cannot read.
fn keep_to_32_bits(schema: &mut Value) {
    if schema["format"] == "uint32" {
        (schema["format"], schema["maximum"]) = ("int32".into(), i32::MAX.into());
    }
    match schema {
        Value::Object(entries) => entries.values_mut().for_each(keep_to_32_bits),
        Value::Array(items) => items.iter_mut().for_each(keep_to_32_bits),
        _ => {}
    }
}
