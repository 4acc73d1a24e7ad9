package main

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const typeOnDemand = "OnDemand"

// cluster is one namespace, indexed by name like an informer's cache.
type cluster struct {
	networks map[string]*networkSpec
	groups   map[string]*group
	servers  map[string]*server
	claims   map[string]*metav1.ObjectMeta
}

// group carries what does not depend on the request, so no start scans the fleet.
type group struct {
	groupSpec
	unreadable    error // held back until a start names this group
	excess        error // its own resources are above its max
	xms           *initialHeap
	live, leaving int32
}

type server struct {
	spec     serverSpec
	status   serverStatus
	deleting bool
}

func (s *server) ended() bool {
	return s.status.Phase == "Failed" || s.status.Phase == "Finished"
}

func (s *server) leaving() bool {
	return s.deleting || s.status.Phase == "Draining" || s.status.Phase == "Terminating" ||
		s.ended() && s.status.Players > 0
}

func load(objects []object) (*cluster, error) {
	c := &cluster{
		networks: map[string]*networkSpec{},
		groups:   map[string]*group{},
		servers:  map[string]*server{},
		claims:   map[string]*metav1.ObjectMeta{},
	}
	for i := range objects {
		o := &objects[i]
		if err := c.add(o); err != nil {
			return nil, fmt.Errorf("%s %q: %w", o.Kind, o.Metadata.Name, err)
		}
	}
	for _, s := range c.servers {
		g := c.groups[s.spec.GroupRef.Name]
		if g == nil || s.ended() {
			continue
		}
		if s.leaving() {
			g.leaving++
		} else {
			g.live++
		}
	}
	return c, nil
}

func (c *cluster) add(o *object) error {
	switch name := o.Metadata.Name; o.Kind {
	case "Network":
		c.networks[name] = &networkSpec{}
		return decodePart(o.Spec, c.networks[name])
	case "ServerGroup":
		g, err := readGroup(o)
		if err != nil {
			g = &group{unreadable: fmt.Errorf("ServerGroup %q: %w", name, err)}
		}
		c.groups[name] = g
	case "Server":
		s := &server{deleting: o.Metadata.DeletionTimestamp != nil}
		c.servers[name] = s
		return errors.Join(decodePart(o.Spec, &s.spec), decodePart(o.Status, &s.status))
	case "PersistentVolumeClaim":
		c.claims[name] = &o.Metadata
	}
	return nil
}

func readGroup(o *object) (*group, error) {
	g := &group{}
	if err := decodePart(o.Spec, &g.groupSpec); err != nil {
		return nil, err
	}
	if g.Type == typeOnDemand && g.MaxInstances == nil {
		return nil, errors.New("an OnDemand group needs spec.maxInstances")
	}
	if g.MemberResources != nil && g.Resources != nil {
		g.excess = checkMax((*corev1.ResourceRequirements)(g.Resources), g.MemberResources.Max, groupAboveMax)
	}
	g.xms = effectiveXms(g.Env)
	return g, nil
}
