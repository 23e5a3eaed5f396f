// Package fwaas is all that standpat's commands know of OpenStack's FWaaS v2: what a plan does to
// traffic, in which order Neutron can take its writes, and how policies and groups are adopted.
//
// It makes no resource, which is the constructs' job, and knows no command line.
package fwaas

import (
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// The kinds of refusal.
var (
	reorder     = guard.Kind{Name: "reorder", Acceptable: true}
	outsideRule = guard.Kind{Name: "outside-rule", Acceptable: true}
	rulesLost   = guard.Kind{Name: "rules-lost", Acceptable: true}

	// These are judged on the whole plan. A step that has one on the way there is not refused for it.
	detach       = guard.Kind{Name: "detach", Acceptable: true, OfWhole: true}
	window       = guard.Kind{Name: "window", Acceptable: true, OfWhole: true}
	noPolicy     = guard.Kind{Name: "no-policy", Acceptable: true, OfWhole: true}
	sharedRouter = guard.Kind{Name: "shared-router", Acceptable: true, OfWhole: true}
	handEdit     = guard.Kind{Name: "hand-edit", Acceptable: true, OfWhole: true}
	wrongPorts   = guard.Kind{Name: "wrong-ports", Acceptable: true, OfWhole: true}
	secondWrite  = guard.Kind{Name: "second-write", OfWhole: true}

	unknownPort = guard.Kind{Name: "unknown-port"}
	policyInUse = guard.Kind{Name: "policy-in-use"}
)

// Rules judge policies and groups.
var Rules = guard.Rules{
	Begin: func(review *guard.Review) guard.Judges {
		j := &judge{Review: review}
		j.rules = j.indexRules()
		return guard.Judges{
			Objects: map[address.Kind]func(*guard.Subject){address.Policy: j.policy, address.Group: j.group},
			Foreign: map[string]func(*guard.Subject){address.TypePolicy: j.policy, address.TypeGroup: j.group},
			Details: map[address.Kind]func(guard.Listing){address.Policy: j.listPolicy, address.Group: j.listGroup},
			Across:  j.across,
		}
	},
	// The key of each of our rules ends with a hash.
	LooksOurs: func(r *tfplan.Resource) bool { return r.Type != address.TypeRule || strings.Contains(r.Key(), "@") },
}

type judge struct {
	*guard.Review
	rules ruleIndex
}

// across judges what depends on several groups or policies.
func (j *judge) across() {
	j.warnOfQuota()
	change := j.wiring()
	for _, g := range change.Groups {
		s := j.subject(g.Key)
		j.refuseNoPolicy(s, g)
		j.refuseDeletingItsPolicies(s)
		j.refuseSharedRouter(change, s, g)
		j.refuseRewiredByHand(change, s, g)
		j.noteCutConnections(change, s, g)
		j.warnOfBlockedReplies(s)
	}
	j.rewire(change)
}
