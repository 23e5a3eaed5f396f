package vmseries

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

const rollCommand = "standpat apply --rolling"

// firewalls returns those that stay and are as asked.
func (s stack) firewalls(are func(guard.Object) bool) []address.Object {
	var objects []address.Object
	for _, o := range s.Result.Objects {
		if o.Object.Kind == address.Firewall && o.Stays() && are(o) {
			objects = append(objects, o.Object)
		}
	}
	return objects
}

// vm returns the change to a firewall's VM in the plan that the user is shown, or nil.
func (s stack) vm(firewall address.Object) *tfplan.Resource {
	return s.part(firewall, address.TypeInstance)
}

func (s stack) part(firewall address.Object, resourceType string) *tfplan.Resource {
	return partIn(s.Plan.Plan, firewall, resourceType)
}

func partIn(plan *tfplan.Plan, firewall address.Object, resourceType string) *tfplan.Resource {
	for _, r := range plan.Resources {
		if r.Type != resourceType || r.Deposed != "" {
			continue
		}
		if owner, _ := r.Owner(); owner == firewall {
			return r
		}
	}
	return nil
}

// going returns the firewalls that go down and come back.
func (s stack) going() []address.Object {
	return s.firewalls(func(o guard.Object) bool { return o.GoesDown })
}

// goingInTurn returns the firewalls that go down one at a time.
func (s stack) goingInTurn() []address.Object {
	if !s.Options.Rolling {
		return nil
	}
	return s.going()
}

// arrives reports whether a firewall is down and the plan brings it up: it is new, or its redeploy was cut off.
func arrives(o guard.Object) bool {
	return o.Down && !o.Stopped && !o.GoesDown && o.Action != guard.None
}

// peers returns the firewalls that stay and share a fleet with one, or did until this plan.
func (s stack) peers(firewall address.Object) []address.Object { return s.Result.Find(firewall).Peers }

func (s stack) notes() []string {
	var notes []string
	if s.mustPrepare() {
		notes = append(notes, "The other changes are applied first, so that nothing goes down if one of them fails.")
	}
	going := s.goingInTurn()
	switch {
	case len(going) > 1 && s.Options.Parallel > 1:
		notes = append(notes, fmt.Sprintf("These go down one at a time in each fleet, each once its peers are healthy, and after the first in up to %d fleets at once: %s.", s.Options.Parallel, prose.And(going)))
	case len(going) > 1:
		notes = append(notes, "These go down one at a time, each once its peers are healthy: "+prose.And(going)+".")
	}
	for _, firewall := range going {
		if len(s.peers(firewall)) == 0 {
			notes = append(notes, fmt.Sprintf("%s has no peer in its fleet, so nothing carries its traffic while it is down.", firewall))
		}
	}
	if s.Options.Mode == tf.Normal {
		notes = append(notes, s.listSteps()...)
	}
	return notes
}

// listSteps has one sentence for all the firewalls that take the same steps.
func (s stack) listSteps() []string {
	var lists []string
	takers := map[string][]address.Object{}
	for _, t := range s.turns() {
		words := t.inWords()
		if !t.phased() || len(words) == 0 || !s.Options.Rolling && !t.goesDown {
			continue
		}
		for i := range words {
			words[i] = fmt.Sprintf("(%d) %s", i+1, words[i])
		}
		list := strings.Join(words, ", ")
		if takers[list] = append(takers[list], t.firewall); !slices.Contains(lists, list) {
			lists = append(lists, list)
		}
	}
	start := "The steps"
	if !s.Options.Rolling {
		start = "Only --rolling takes these steps"
	}
	for i, list := range lists {
		lists[i] = fmt.Sprintf("%s for %s: %s.", start, prose.And(takers[list]), list)
	}
	return lists
}

// lead applies a plan that takes firewalls down, or in which a rolling run has some to bring up or to carry on with.
func (s stack) lead(ctx context.Context) (led bool, err error) {
	if s.Options.Rolling {
		r := s.newRoll()
		if len(r.all) == 0 {
			return false, nil
		}
		return true, r.run(ctx)
	}
	going := s.going()
	if len(going) == 0 {
		return false, nil
	}
	if s.mustPrepare() {
		if err := s.Stage(ctx, going); err != nil {
			return true, err
		}
	}
	if err := s.Stage(ctx, nil); err != nil {
		return true, err
	}
	return true, s.await(ctx, going)
}
