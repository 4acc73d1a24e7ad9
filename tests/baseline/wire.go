package main

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

type request struct {
	Op      string   `json:"op"`
	Objects []object `json:"objects"`
	Group   *string  `json:"group"`
	Key     *string  `json:"key"`
	Input   *string  `json:"input"`
	// A map, because encoding/json matches struct fields in any case and would
	// let "memorylimit" through.
	Options map[string]string `json:"options"`
}

// sizes is both a start's options and an answer's resources. Empty is absent.
type sizes struct {
	MemoryRequest string `json:"memoryRequest,omitempty"`
	MemoryLimit   string `json:"memoryLimit,omitempty"`
	CPURequest    string `json:"cpuRequest,omitempty"`
	CPULimit      string `json:"cpuLimit,omitempty"`
	Heap          string `json:"heap,omitempty"`
}

type startAnswer struct {
	OK             bool     `json:"ok"`
	Name           string   `json:"name"`
	AlreadyRunning bool     `json:"alreadyRunning"`
	Resources      *sizes   `json:"resources,omitempty"`
	Warnings       []string `json:"warnings"`
}

type quantityAnswer struct {
	OK        bool   `json:"ok"`
	Canonical string `json:"canonical"`
}

type failureAnswer struct {
	OK      bool   `json:"ok"`
	Reason  string `json:"reason"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

func (r *request) asStart() (startRequest, error) {
	if r.Group == nil || r.Key == nil {
		return startRequest{}, errors.New("a start needs a group and a key")
	}
	start := startRequest{group: *r.Group, key: *r.Key}
	for name, value := range r.Options {
		switch name {
		case "memoryRequest":
			start.options.MemoryRequest = value
		case "memoryLimit":
			start.options.MemoryLimit = value
		case "cpuRequest":
			start.options.CPURequest = value
		case "cpuLimit":
			start.options.CPULimit = value
		case "heap":
			start.options.Heap = value
		default:
			return startRequest{}, fmt.Errorf("unknown option %q", name)
		}
	}
	return start, nil
}

func answerStart(c *cluster, r *request) (answer any, accepted bool) {
	start, err := r.asStart()
	if err != nil {
		return failure(err), false
	}
	d, err := c.start(start)
	if err != nil {
		return failure(err), false
	}
	return startAnswer{
		OK:             true,
		Name:           d.name,
		AlreadyRunning: d.alreadyRunning,
		Resources:      d.render(),
		Warnings:       []string{},
	}, true
}

func answerQuantity(r *request) any {
	if r.Input == nil {
		return failure(errors.New("a quantity request needs an input"))
	}
	q, err := parseQuantity(*r.Input)
	if err != nil {
		return failure(&refusal{rule: badQuantity, field: "input", subject: *r.Input, cause: err})
	}
	return quantityAnswer{OK: true, Canonical: canonical(q)}
}

// failure takes any error that is not a refusal for unreadable input.
func failure(err error) failureAnswer {
	if r, ok := errors.AsType[*refusal](err); ok {
		return failureAnswer{Reason: r.reason(), Field: r.field, Message: r.Error()}
	}
	return failureAnswer{Reason: "INVALID", Message: err.Error()}
}

func (s stamp) render() *sizes {
	if s == (stamp{}) {
		return nil
	}
	out := &sizes{}
	if r := s.resources; r != nil {
		out.MemoryRequest = renderEntry(r.Requests, corev1.ResourceMemory)
		out.MemoryLimit = renderEntry(r.Limits, corev1.ResourceMemory)
		out.CPURequest = renderEntry(r.Requests, corev1.ResourceCPU)
		out.CPULimit = renderEntry(r.Limits, corev1.ResourceCPU)
	}
	if s.heap != nil {
		out.Heap = canonical(*s.heap)
	}
	return out
}

func renderEntry(list corev1.ResourceList, name corev1.ResourceName) string {
	if q, ok := list[name]; ok {
		return canonical(q)
	}
	return ""
}
