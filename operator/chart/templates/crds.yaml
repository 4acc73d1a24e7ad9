{{- /* Helm never upgrades what is in a chart's crds/ folder, so these are a template. */}}
{{- $metadata := printf "\nmetadata:\n  annotations:%s\n" (include "spawngate.keep" . | nindent 4) }}
{{- .Files.Get "files/crds.yaml" | required "files/crds.yaml is missing" | replace "\nmetadata:\n" $metadata }}
