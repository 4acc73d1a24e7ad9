//! The CEL rules. A cluster test holds them to the same verdicts as `spawngate lint`.

use anyhow::Context as _;
use serde_json::{Value, json};
use spawngate_core::spec::{AGENT_FIELDS, RESERVED_PATHS, RESERVED_TREES, RUN_TYPES, fields_of};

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
            schema.refuse("spec.scheduling", &["hostPortRange"], "object")
        }
        "ServerGroup" => group(&mut schema),
        _ => {
            let once = "!has(oldSelf.round) || has(self.round) && self.round == oldSelf.round";
            schema.rule("spec", once, "spec.round cannot be changed once it is set")?;
            let fixed = ["groupRef", "key", "resources", "heap", "podHash", "node"];
            fixed.iter().try_for_each(|field| schema.immutable("spec", field))
        }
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
    for group_type in RUN_TYPES {
        let (required, refused) = fields_of(group_type);
        for field in required {
            let message = format!("spec.{field} is required for type {group_type}");
            schema.rule("spec", &format!("self.type != '{group_type}' || has(self.{field})"), &message)?;
        }
        for field in refused {
            let unset = if field == "changeoverStage" { " || self.changeoverStage == 0" } else { "" };
            let message = format!("spec.{field} is not allowed for type {group_type}");
            schema.rule("spec", &format!("self.type != '{group_type}' || !has(self.{field}){unset}"), &message)?;
        }
    }
    agent_fields(schema)?;
    let in_bucket = "!has(self.retention) || has(self.backend) && self.backend == 'ObjectStore'";
    schema.rule("spec.storage", in_bucket, "spec.storage.retention needs the backend ObjectStore")?;
    schema.immutable("spec.storage", "storageClassName")?;
    schema.immutable("spec.storage", "accessModes")?;
    schema.rule("spec.scaling", "self.minReplicas <= self.maxReplicas", "minReplicas must not be above maxReplicas")?;

    schema.rule("spec.memberResources.max", "'memory' in self", "spec.memberResources.max.memory is required")?;
    // A rule runs even after a pattern has failed, and quantity() takes seconds on a long exponent. The whole pattern
    // would cost more here than Kubernetes allows before 1.34.
    let ([max, non_heap], long) = (["string(self.max['memory'])", "string(self.nonHeap)"], "[eE][+-]?[0-9]{3}");
    let above = format!(
        "!('memory' in self.max) || {max}.matches('{long}') || {non_heap}.matches('{long}') \
         || !isQuantity({max}) || !isQuantity({non_heap}) || quantity({max}).isGreaterThan(quantity({non_heap}))"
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
    let reserved = format!("^({}|({})(/.*)?)$", RESERVED_PATHS.join("|"), RESERVED_TREES.join("|"));
    let path = format!("self.matches('^(/[^/:]+)+$') && !self.matches('/[.][.]?(/|$)') && !self.matches('{reserved}')");
    schema.rule(
        "spec.mounts[].mountPath",
        &path,
        "it must be a plain absolute path that hides neither the world nor the operator's files",
    )
}

fn agent_fields(schema: &mut Schema<'_>) -> anyhow::Result<()> {
    let has_agent = "(has(self.imageKind) ? self.imageKind == 'Spawnery' : self.image.matches('(^|/)spawnery/[^/]*$'))";
    let in_bucket = "has(self.storage.backend) && self.storage.backend == 'ObjectStore'";
    let in_storage =
        ["replace", "keep"].map(|field| (format!("storage.{field}"), format!("!has(self.storage) || {in_bucket} || ")));
    for (field, unless) in AGENT_FIELDS.map(|field| (field.to_owned(), String::new())).into_iter().chain(in_storage) {
        let message = format!("spec.{field} is not allowed: only Spawnery's images carry it out");
        schema.rule("spec", &format!("{unless}!has(self.{field}) || {has_agent}"), &message)?;
    }
    for field in ["spec.extraPlugins", "spec.extraFiles"] {
        let one = "has(self.claimName) ? !has(self.image) && !has(self.pullPolicy) : has(self.image)";
        schema.rule(field, one, "it needs either claimName, or image and perhaps pullPolicy")?;
    }
    let fits = "!has(self.playableSlots) || self.playableSlots <= self.maxPlayers";
    schema.rule("spec", fits, "spec.playableSlots must not be above maxPlayers")?;
    let fits = "!has(self.minigame) || self.minigame.minPlayers <= self.maxPlayers";
    schema.rule("spec", fits, "spec.minigame.minPlayers must not be above maxPlayers")?;
    schema.rule(
        "spec.attributes",
        "self.all(key, size(key) <= 64)",
        "a key of spec.attributes has at most 64 characters",
    )?;

    let plain = r"!self.matches(r'[\[\]\\\n\r]|[*][*]|(^|/)[.]{0,2}(/|$)')";
    for list in ["spec.storage.keep[]", "spec.storage.replace[]"] {
        let message = "an entry is a plain path below /data, whose names may have * and ?";
        schema.rule(list, plain, message)?;
    }
    let needs_keep =
        format!("has(self.keep) || !has(self.replace) && !({})", in_bucket.replace("self.storage", "self"));
    schema.rule("spec.storage", &needs_keep, "spec.storage.keep is required with replace, and for ObjectStore")?;
    let apart = "!has(self.keep) || !has(self.replace) || self.replace.all(entry, !(entry in self.keep))";
    schema.rule("spec.storage", apart, "no entry may be in both keep and replace")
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
        if kind == "object" {
            schema["x-kubernetes-preserve-unknown-fields"] = true.into();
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
