package main

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	labelManagedBy = "spawnery.cloud/managed-by"
	labelGroup     = "spawnery.cloud/group"
	labelKey       = "spawnery.cloud/key"
	operatorName   = "spawnery-operator"
)

type startRequest struct {
	group, key string
	options    sizes
}

type decision struct {
	name           string
	alreadyRunning bool
	stamp
}

// start runs the checks in their fixed order: the first that applies answers.
func (c *cluster) start(req startRequest) (decision, error) {
	name, err := memberName(req.group, req.key)
	if err != nil {
		return decision{}, err
	}
	g := c.groups[req.group]
	switch {
	case g == nil:
		return decision{}, &refusal{rule: noGroup, field: "group", subject: req.group}
	case g.unreadable != nil:
		return decision{}, g.unreadable
	case g.Type != typeOnDemand:
		return decision{}, &refusal{rule: notOnDemand, field: "group", subject: req.group}
	}

	if s := c.servers[name]; s != nil {
		switch {
		case s.spec.GroupRef.Name != req.group || s.spec.Key != req.key:
			return decision{}, &refusal{rule: foreignServer, field: "key", subject: name}
		case s.leaving():
			return decision{}, &refusal{rule: memberLeaving, subject: name}
		case !s.ended():
			running := stamp{(*corev1.ResourceRequirements)(s.spec.Resources), (*resource.Quantity)(s.spec.Heap)}
			return decision{name: name, alreadyRunning: true, stamp: running}, nil
		}
	}
	if err := checkClaim(c.claims[name+"-data"], req); err != nil {
		return decision{}, err
	}
	resolved, err := resolve(g, c.networks[g.NetworkRef.Name], req.options)
	if err != nil {
		return decision{}, err
	}
	if err := checkCeiling(g, req.group); err != nil {
		return decision{}, err
	}
	return decision{name: name, stamp: resolved}, nil
}

func memberName(group, key string) (string, error) {
	if len(validation.IsDNS1123Label(key)) > 0 {
		return "", &refusal{rule: badKey, field: "key", subject: key}
	}
	name := group + "-" + key
	if len(name) > validation.DNS1123LabelMaxLength {
		return "", &refusal{rule: nameTooLong, field: "key", subject: name}
	}
	return name, nil
}

// checkClaim goes by labels, because two groups can compose the same name.
func checkClaim(claim *metav1.ObjectMeta, req startRequest) error {
	if claim == nil {
		return nil
	}
	key := claim.Labels[labelKey] // older worlds have none
	if claim.Labels[labelManagedBy] != operatorName || claim.Labels[labelGroup] != req.group ||
		key != "" && key != req.key {
		return &refusal{rule: foreignClaim, field: "key", subject: claim.Name}
	}
	if claim.DeletionTimestamp != nil {
		return &refusal{rule: worldDeleting, subject: claim.Name}
	}
	return nil
}

func checkCeiling(g *group, name string) error {
	ceiling := *g.MaxInstances
	if g.live+g.leaving < ceiling {
		return nil
	}
	r := &refusal{rule: full, subject: name, bound: *resource.NewQuantity(int64(ceiling), resource.DecimalSI)}
	if g.live < ceiling {
		r.rule = fullUntilLeft
	}
	return r
}
