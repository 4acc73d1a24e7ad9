//! The JSON schemas that are not derived.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::Quantity;
use crate::limits::{MAX_QUANTITY_LENGTH, MAX_RESOURCE_NAMES};
use crate::spec::ResourceList;

/// A quantity that is not negative. The exponent is short because CEL's `quantity()` takes seconds on a long one.
const QUANTITY_PATTERN: &str = "^[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$";

/// A quantity in a custom resource, where it may also be a whole number without quotes.
pub fn manifest_quantity(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"x-kubernetes-int-or-string": true, "pattern": QUANTITY_PATTERN, "maxLength": MAX_QUANTITY_LENGTH, "minimum": 0})
}

impl JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "description": "A Kubernetes quantity, such as 7Gi or 500m."})
    }
}

impl JsonSchema for ResourceList {
    fn schema_name() -> Cow<'static, str> {
        "ResourceList".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "maxProperties": MAX_RESOURCE_NAMES, "additionalProperties": manifest_quantity(generator)})
    }
}
