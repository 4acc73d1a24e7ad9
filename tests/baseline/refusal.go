package main

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
)

type rule int

const (
	badKey rule = iota
	nameTooLong
	noGroup
	notOnDemand
	memberLeaving
	foreignServer
	foreignClaim
	worldDeleting
	noNetwork
	noMemberResources
	badQuantity
	notPositive
	notInMax
	requestAboveLimit
	heapTooSmall
	noRoomForHeap
	heapWithoutLimit
	heapNotBelowLimit
	aboveMax
	groupAboveMax
	xmsAboveHeap
	full
	fullUntilLeft
)

// refusal keeps the facts of a "no". Only Error pays for the sentence.
type refusal struct {
	rule       rule
	field      string
	subject    string // the name, text or flag at fault
	got, bound resource.Quantity
	cause      error
}

func (r *refusal) reason() string {
	switch r.rule {
	case noGroup:
		return "NOT_FOUND"
	case memberLeaving, worldDeleting, noNetwork, fullUntilLeft:
		return "UNAVAILABLE"
	default:
		return "REFUSED"
	}
}

func (r *refusal) Error() string {
	switch r.rule {
	case badKey:
		return fmt.Sprintf("key %q is not a DNS label", r.subject)
	case nameTooLong:
		return fmt.Sprintf("name %q has %d characters, and 63 fit", r.subject, len(r.subject))
	case noGroup:
		return fmt.Sprintf("group %q does not exist", r.subject)
	case notOnDemand:
		return fmt.Sprintf("group %q is not of type OnDemand", r.subject)
	case memberLeaving:
		return fmt.Sprintf("server %q has not stopped yet", r.subject)
	case foreignServer:
		return fmt.Sprintf("server %q belongs to another group or key", r.subject)
	case foreignClaim:
		return fmt.Sprintf("claim %q is not this key's world", r.subject)
	case worldDeleting:
		return fmt.Sprintf("claim %q is being deleted", r.subject)
	case noNetwork:
		return fmt.Sprintf("network %q does not exist", r.subject)
	case noMemberResources:
		return "the group takes no options without spec.memberResources"
	case badQuantity:
		return fmt.Sprintf("%s %q is not a quantity: %v", r.field, r.subject, r.cause)
	case notPositive:
		return fmt.Sprintf("%s %s must be above zero", r.field, canonical(r.got))
	case notInMax:
		return fmt.Sprintf("%s cannot be set: max has no %s", r.field, r.subject)
	case requestAboveLimit:
		return r.comparison("exceeds the limit of")
	case heapTooSmall:
		return r.comparison("is under the minimum of")
	case noRoomForHeap:
		return r.comparison("must be at least 1Mi more than the nonHeap of")
	case heapWithoutLimit:
		return fmt.Sprintf("heap %s needs a memory limit", canonical(r.got))
	case heapNotBelowLimit:
		return r.comparison("must be under the memory limit of")
	case aboveMax:
		return r.comparison("exceeds the max of")
	case groupAboveMax:
		return r.comparison("in the group's spec.resources exceeds the max of")
	case xmsAboveHeap:
		return fmt.Sprintf("heap %s is too small for the group's %s", canonical(r.got), r.subject)
	case full:
		return fmt.Sprintf("group %q has reached its maxInstances of %d", r.subject, r.bound.Value())
	case fullUntilLeft:
		return fmt.Sprintf("group %q is at its maxInstances of %d until a member has left", r.subject, r.bound.Value())
	default:
		return fmt.Sprintf("refused by rule %d", r.rule)
	}
}

func (r *refusal) comparison(relation string) string {
	return fmt.Sprintf("%s %s %s %s", r.field, canonical(r.got), relation, canonical(r.bound))
}
