//! Every field of a Network and of a ServerGroup.

use super::shape::Shape::{self, Any, Bool, Counted, Fields, List, Map, Name, NotRun, OneOf, Quantity, Text, Whole};
use super::shape::{optional, required};

const TEXT: Shape = Text(usize::MAX);
const REFERENCE: Shape = Fields(&[required("name", Name)]);

const METADATA: Shape = Fields(&[
    required("name", Name),
    optional("namespace", TEXT),
    optional("labels", Map(&TEXT)),
    optional("annotations", Map(&TEXT)),
    optional("finalizers", Any),
    optional("ownerReferences", Any),
    optional("creationTimestamp", Any),
    optional("deletionGracePeriodSeconds", Any),
    optional("deletionTimestamp", Any),
    optional("generateName", Any),
    optional("generation", Any),
    optional("managedFields", Any),
    optional("resourceVersion", Any),
    optional("selfLink", Any),
    optional("uid", Any),
]);

const RESOURCES: Shape = Fields(&[optional("requests", Map(&Quantity)), optional("limits", Map(&Quantity))]);

const SCHEDULING: Shape =
    Fields(&[optional("nodeSelector", Map(&TEXT)), optional("tolerations", List(&Any)), optional("affinity", Any)]);

pub(super) static NETWORK: Shape = Fields(&[
    required("apiVersion", Name),
    optional("kind", Name),
    required("metadata", METADATA),
    required("spec", NETWORK_SPEC),
    optional("status", Any),
]);

const NETWORK_SPEC: Shape = Fields(&[
    required("forwardingSecretRef", REFERENCE),
    optional(
        "defaults",
        Fields(&[
            optional("resources", RESOURCES),
            optional("imagePullSecrets", List(&REFERENCE)),
            optional("scheduling", SCHEDULING),
            optional("minecraftVersion", TEXT),
            optional("feedFormat", Text(512)),
        ]),
    ),
    optional(
        "scheduling",
        Fields(&[
            optional("allowedTolerationKeys", List(&TEXT)),
            optional("allowedNodeSelectorKeys", List(&TEXT)),
            optional("allowedAffinityNamespaces", List(&TEXT)),
            optional("hostPortRange", NotRun),
        ]),
    ),
    optional(
        "minigames",
        Fields(&[
            optional("bannedSubstrings", Counted(0, 1024, &List(&Text(8)))),
            optional("discoveryLabel", Text(317)),
            optional("serverNameLabel", Text(317)),
        ]),
    ),
    optional("update", NotRun),
    optional("commands", NotRun),
    optional("voice", NotRun),
]);

pub(super) static SERVER_GROUP: Shape = Fields(&[
    required("apiVersion", Name),
    optional("kind", Name),
    required("metadata", METADATA),
    required("spec", GROUP_SPEC),
    optional("status", Any),
]);

const GROUP_SPEC: Shape = Fields(&[
    required("networkRef", REFERENCE),
    required("type", OneOf(&["OnDemand", "Ephemeral", "Minigame", "Persistent"])),
    required("image", Name),
    optional("imageKind", OneOf(&["Spawnery", "Itzg", "Plain"])),
    required("maxPlayers", Whole(1)),
    optional("maxInstances", Whole(0)),
    optional("resources", RESOURCES),
    optional("memberResources", Fields(&[required("max", Map(&Quantity)), optional("nonHeap", Quantity)])),
    optional("storage", STORAGE),
    optional("drain", Fields(&[optional("timeoutSeconds", Whole(1))])),
    optional("terminationGracePeriodSeconds", Whole(1)),
    optional("failedRetentionSeconds", Whole(0)),
    optional("idleTimeoutSeconds", Whole(1)),
    optional("runAsUser", Whole(1)),
    optional("env", Counted(0, 256, &List(&VARIABLE))),
    optional("mounts", Counted(0, 32, &List(&MOUNT))),
    optional("scheduling", SCHEDULING),
    optional("podLabels", Counted(0, 32, &Map(&TEXT))),
    optional("serverNameLabels", Counted(0, 8, &List(&Text(317)))),
    optional("apiAccess", OneOf(&["OwnKey", "AllKeys"])),
    optional("finishedRetentionSeconds", Whole(0)),
    optional(
        "joinPermission",
        Fields(&[optional("node", Text(128)), optional("mode", OneOf(&["Required", "DenyOnly"]))]),
    ),
    optional("configOverlay", REFERENCE),
    optional("extraPlugins", EXTRA),
    optional("extraFiles", EXTRA),
    optional("substitution", Fields(&[required("prefix", Text(64))])),
    optional("displayName", Text(64)),
    optional("attributes", Counted(0, 16, &Map(&Text(256)))),
    optional("playableSlots", Whole(1)),
    optional("enforcePlayableSlots", Bool),
    optional(
        "minigame",
        Fields(&[
            optional("minPlayers", Whole(1)),
            optional("maxRoundSeconds", Whole(1)),
            optional("warmPool", Whole(0)),
        ]),
    ),
    optional("scaling", SCALING),
    optional("replicas", Whole(0)),
    optional("update", Any),
    optional("changeoverStage", Whole(i32::MIN)),
    optional("routing", Any),
]);

const STORAGE: Shape = Fields(&[
    required("size", Quantity),
    optional("backend", OneOf(&["Claim", "ObjectStore"])),
    optional("storageClassName", TEXT),
    optional("accessModes", Counted(1, 3, &List(&OneOf(&["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany"])))),
    optional("annotations", Counted(0, 64, &Map(&TEXT))),
    optional("keep", PATHS),
    optional("replace", PATHS),
    optional("retention", RETENTION),
]);

const RETENTION: Shape = Fields(&[
    optional("last", Whole(0)),
    optional("hourly", Whole(0)),
    optional("daily", Whole(0)),
    optional("weekly", Whole(0)),
    optional("monthly", Whole(0)),
    optional("yearly", Whole(0)),
    optional("maxAgeDays", Whole(1)),
]);

const PATHS: Shape = Counted(1, crate::keep::MAX_ENTRIES, &List(&TEXT));

const EXTRA: Shape = Fields(&[
    optional("claimName", Name),
    optional("image", Name),
    optional("pullPolicy", OneOf(&["Always", "IfNotPresent", "Never"])),
]);

const VARIABLE: Shape = Fields(&[required("name", Name), optional("value", TEXT), optional("valueFrom", Any)]);

const MOUNT: Shape = Fields(&[
    required("name", Name),
    required("mountPath", Name),
    optional("subPath", TEXT),
    optional("configMap", Any),
    optional("secret", Any),
    optional("persistentVolumeClaim", Fields(&[required("claimName", Name), optional("writable", Bool)])),
]);

const SCALING: Shape = Fields(&[
    required("minReplicas", Whole(0)),
    required("maxReplicas", Whole(0)),
    required("spareSlots", Whole(0)),
    optional("scaleDownStabilizationSeconds", Whole(0)),
]);
