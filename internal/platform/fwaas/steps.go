package fwaas

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// agentPatience is how long a firewall group's agent gets to acknowledge a write.
const agentPatience = 5 * time.Minute

// Steps give each firewall group one write at a time.
var Steps = rollout.Steps{
	Answers: func(_ *rollout.Stack, refusal guard.Refusal) bool { return refusal.Kind == secondWrite },
	Notes:   noteWaves,
	Waves:   func(s *rollout.Stack) [][]address.Object { return waves(s.Result, s.Intent) },
	Busy:    busyGroups,
	Hold: map[address.Kind]func(*rollout.Holding, address.Object, []*tfplan.Resource){
		address.Policy: holdPolicy,
		address.Group:  holdGroup,
	},
	CreatesFirst: func(s *rollout.Stack, owner address.Object, r tf.Resource) bool {
		_, configured := s.Intent.Policies[r.Name]
		return partOfPolicy(r) && (configured || s.Intent.Retires(owner))
	},
	AsImported: func(config tf.Block, state *tf.State, r tf.Resource) tf.Block {
		if !partOfPolicy(r) {
			return config
		}
		return pinPolicy(config, r.Name, state.Keys(address.TypeRule, r.Name))
	},
}

func partOfPolicy(r tf.Resource) bool {
	return r.Type == address.TypeRule || r.Type == address.TypePolicy
}

func noteWaves(s *rollout.Stack) []string {
	var steps []string
	for _, wave := range waves(s.Result, s.Intent) {
		steps = append(steps, prose.And(wave))
	}
	if len(steps) < 2 {
		return nil
	}
	return []string{"A firewall group takes one write at a time, so this is applied in steps: " + strings.Join(steps, ", then ") + "."}
}

// busyGroups waits for the groups that a step writes to, and whose agents have yet to acknowledge an earlier write.
func busyGroups(step rollout.Step) *rollout.Wait {
	var busy []address.Object
	for _, r := range step.Plan.Resources {
		group, _ := r.Owner()
		if group.Kind == address.Group && strings.HasPrefix(r.Before().At("status").Text(), "PENDING_") && len(step.Result.Find(group).Writers) > 0 {
			busy = append(busy, group)
		}
	}
	if len(busy) == 0 {
		return nil
	}
	return &rollout.Wait{
		Waiting: rollout.Waiting{Objects: busy, Until: "leave PENDING_UPDATE", Limit: agentPatience},
		Overdue: fmt.Errorf("the agent of %s has not acknowledged the last write after %s, and Neutron takes no other until it does; "+
			"check the firewall agents, then run this again", prose.And(busy), agentPatience),
	}
}

// holdGroup also holds the retired policies, as the group may be about to leave one and still needs it.
func holdGroup(h *rollout.Holding, _ address.Object, resources []*tfplan.Resource) {
	h.IgnoreChanges(resources...)
	for _, o := range h.Stack.Result.Objects {
		if o.Object.Kind == address.Policy && o.Action == guard.Delete {
			h.Hold(o.Object)
		}
	}
}

// holdPolicy keeps a policy on the rules that it has, which also keeps those from being deleted.
func holdPolicy(h *rollout.Holding, policy address.Object, resources []*tfplan.Resource) {
	var (
		keys, order []string
		keyByID     = map[string]string{}
	)
	for _, r := range guard.Where(resources, (*tfplan.Resource).Exists) {
		switch r.Type {
		case address.TypeRule:
			keys, keyByID[r.Before().At("id").Text()] = append(keys, r.Key()), r.Key()
		case address.TypePolicy:
			order = r.Before().At("rules").Texts()
		}
	}
	h.Config = pinPolicy(h.Config, policy.Key, keys)

	if wanted, ok := h.Intent.Policies[policy.Key]; ok {
		wanted.Rules = []string{}
		for _, id := range order {
			if key, ours := keyByID[id]; ours {
				wanted.Rules = append(wanted.Rules, key)
			}
		}
		h.Intent.Policies = maps.Clone(h.Intent.Policies)
		h.Intent.Policies[policy.Key] = wanted
	}
}

// pinPolicy returns config with a policy that has just the given rules, and changes none of them.
func pinPolicy(config tf.Block, key string, ruleKeys []string) tf.Block {
	config = rollout.Pinned(config, address.TypeRule, key, rollout.Instances(ruleKeys))
	return rollout.Pinned(config, address.TypePolicy, key, tf.Block{"rules": fmt.Sprintf("${[for rule in %s.%s : rule.id]}", address.TypeRule, key)})
}
