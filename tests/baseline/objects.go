package main

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// object is any Kubernetes object. Its kind says how to read the rest, and the
// types below declare only the fields that a start looks at.
type object struct {
	Kind     string            `json:"kind"`
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
	Status   json.RawMessage   `json:"status"`
}

type networkSpec struct {
	Defaults struct {
		Resources *requirements `json:"resources"`
	} `json:"defaults"`
}

type groupSpec struct {
	NetworkRef      corev1.LocalObjectReference `json:"networkRef"`
	Type            string                      `json:"type"`
	MaxInstances    *int32                      `json:"maxInstances"`
	Resources       *requirements               `json:"resources"`
	MemberResources *memberResources            `json:"memberResources"`
	Env             []corev1.EnvVar             `json:"env"`
}

type memberResources struct {
	Max     resourceList     `json:"max"`
	NonHeap *guardedQuantity `json:"nonHeap"`
}

type serverSpec struct {
	GroupRef  corev1.LocalObjectReference `json:"groupRef"`
	Key       string                      `json:"key"`
	Resources *requirements               `json:"resources"`
	Heap      *guardedQuantity            `json:"heap"`
}

type serverStatus struct {
	Phase   string `json:"phase"`
	Players int32  `json:"players"`
}

// requirements is a corev1.ResourceRequirements decoded with the quantity guards.
type requirements corev1.ResourceRequirements

func (r *requirements) UnmarshalJSON(data []byte) error {
	var lists struct {
		Requests resourceList `json:"requests"`
		Limits   resourceList `json:"limits"`
	}
	err := json.Unmarshal(data, &lists)
	r.Requests, r.Limits = corev1.ResourceList(lists.Requests), corev1.ResourceList(lists.Limits)
	return err
}

// resourceList is a corev1.ResourceList decoded with the quantity guards.
type resourceList corev1.ResourceList

func (l *resourceList) UnmarshalJSON(data []byte) error {
	var guarded map[corev1.ResourceName]guardedQuantity
	if err := json.Unmarshal(data, &guarded); err != nil {
		return err
	}
	*l = make(resourceList, len(guarded))
	for name, q := range guarded {
		(*l)[name] = resource.Quantity(q)
	}
	return nil
}

// decodePart leaves into as it is when the object has no such part.
func decodePart(part json.RawMessage, into any) error {
	if part == nil {
		return nil
	}
	return json.Unmarshal(part, into)
}
