package main

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

var (
	defaultNonHeap = resource.MustParse("2Gi")
	minHeap        = resource.MustParse("1Mi")
)

// stamp is what goes on the Server's spec. Either part may be nil.
type stamp struct {
	resources *corev1.ResourceRequirements
	heap      *resource.Quantity
}

// choice is a resource that a start may size, with the names of its options.
type choice struct {
	name                     corev1.ResourceName
	requestField, limitField string
}

var (
	memory = choice{corev1.ResourceMemory, "memoryRequest", "memoryLimit"}
	cpu    = choice{corev1.ResourceCPU, "cpuRequest", "cpuLimit"}
)

func resolve(g *group, network *networkSpec, options sizes) (stamp, error) {
	policy := g.MemberResources
	switch {
	case policy == nil && options == sizes{}:
		return stamp{}, nil
	case policy == nil:
		return stamp{}, &refusal{rule: noMemberResources}
	case network == nil:
		return stamp{}, &refusal{rule: noNetwork, subject: g.NetworkRef.Name}
	case g.excess != nil:
		return stamp{}, g.excess
	}

	resources := inherited(g, network)
	if err := memory.apply(resources, policy.Max, options.MemoryRequest, options.MemoryLimit); err != nil {
		return stamp{}, err
	}
	if err := cpu.apply(resources, policy.Max, options.CPURequest, options.CPULimit); err != nil {
		return stamp{}, err
	}
	if err := checkMax(resources, policy.Max, aboveMax); err != nil {
		return stamp{}, err
	}
	if options.Heap == "" && options.MemoryLimit == "" {
		return stamp{resources: resources}, nil
	}
	heap, err := resolveHeap(g, resources.Limits, options.Heap)
	if err != nil {
		return stamp{}, err
	}
	return stamp{resources, &heap}, nil
}

// inherited returns a copy that is safe to write to: the original is cached.
func inherited(g *group, network *networkSpec) *corev1.ResourceRequirements {
	source := g.Resources
	if source == nil {
		source = network.Defaults.Resources
	}
	if source == nil {
		return &corev1.ResourceRequirements{}
	}
	return (*corev1.ResourceRequirements)(source).DeepCopy()
}

// apply lays a start's request and limit over the inherited ones in r.
func (c choice) apply(r *corev1.ResourceRequirements, bounds resourceList, requestText, limitText string) error {
	limit, hasLimit := r.Limits[c.name]
	request, hasRequest := r.Requests[c.name]
	if !hasRequest {
		request, hasRequest = limit, hasLimit
	}

	var err error
	if limitText != "" {
		if limit, err = c.parse(c.limitField, limitText, bounds); err != nil {
			return err
		}
		hasLimit = true
		put(&r.Limits, c.name, limit)
		if !hasRequest || request.Cmp(limit) > 0 {
			request, hasRequest = limit, true
		}
	}
	if requestText != "" {
		if request, err = c.parse(c.requestField, requestText, bounds); err != nil {
			return err
		}
		hasRequest = true
	}

	if hasLimit && request.Cmp(limit) > 0 {
		return &refusal{rule: requestAboveLimit, field: c.requestField, got: request, bound: limit}
	}
	if hasRequest {
		put(&r.Requests, c.name, request)
	}
	return nil
}

func (c choice) parse(field, text string, bounds resourceList) (resource.Quantity, error) {
	q, err := parseOption(field, text)
	if err != nil {
		return q, err
	}
	if _, named := bounds[c.name]; !named {
		return q, &refusal{rule: notInMax, field: field, subject: string(c.name)}
	}
	return q, nil
}

func parseOption(field, text string) (resource.Quantity, error) {
	q, err := parseQuantity(text)
	if err != nil {
		return q, &refusal{rule: badQuantity, field: field, subject: text, cause: err}
	}
	if q.Sign() <= 0 {
		return q, &refusal{rule: notPositive, field: field, got: q}
	}
	return q, nil
}

func put(list *corev1.ResourceList, name corev1.ResourceName, q resource.Quantity) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = q
}

// checkMax reports the first excess by field name, so that the answer does not
// depend on the order of a map.
func checkMax(r *corev1.ResourceRequirements, bounds resourceList, broken rule) error {
	var first *refusal
	for name, bound := range bounds {
		got, side := r.Limits[name], "Limit"
		if got.Cmp(bound) <= 0 {
			got, side = r.Requests[name], "Request"
			if got.Cmp(bound) <= 0 {
				continue
			}
		}
		if field := string(name) + side; first == nil || field < first.field {
			first = &refusal{rule: broken, field: field, got: got, bound: bound}
		}
	}
	if first == nil {
		return nil
	}
	return first
}

// resolveHeap is for a start that gives a heap, a memory limit or both.
func resolveHeap(g *group, limits corev1.ResourceList, text string) (heap resource.Quantity, err error) {
	limit, hasLimit := limits[corev1.ResourceMemory]
	if text == "" {
		heap, err = deriveHeap(limit, g.MemberResources)
	} else {
		heap, err = parseOption("heap", text)
	}
	switch {
	case err != nil:
		return heap, err
	case heap.Cmp(minHeap) < 0:
		return heap, &refusal{rule: heapTooSmall, field: "heap", got: heap, bound: minHeap}
	case !hasLimit:
		return heap, &refusal{rule: heapWithoutLimit, field: "heap", got: heap}
	case heap.Cmp(limit) >= 0:
		return heap, &refusal{rule: heapNotBelowLimit, field: "heap", got: heap, bound: limit}
	case g.xms != nil && heap.Cmp(g.xms.smallestHeap) < 0:
		return heap, &refusal{rule: xmsAboveHeap, field: "heap", subject: g.xms.flag, got: heap}
	}
	return heap, nil
}

func deriveHeap(limit resource.Quantity, policy *memberResources) (resource.Quantity, error) {
	nonHeap := defaultNonHeap
	if policy.NonHeap != nil {
		nonHeap = resource.Quantity(*policy.NonHeap)
	}
	heap := limit.DeepCopy() // Sub writes through a shared big decimal
	heap.Sub(nonHeap)
	if heap.Cmp(minHeap) < 0 {
		return heap, &refusal{rule: noRoomForHeap, field: memory.limitField, got: limit, bound: nonHeap}
	}
	return heap, nil
}
