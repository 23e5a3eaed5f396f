package fwaas

import (
	"fmt"
	"maps"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// Steps give each firewall group one write at a time, and see that its agent takes them.
var Steps = rollout.Steps{
	Search:   search,
	Resolves: func(_ *rollout.Stack, refusal guard.Refusal) bool { return refusal.Kind == secondWrite },
	Queries:  queries,
	Notes:    noteStages,
	Busy:     busyGroups,
	Finish:   confirmInForce,
	Hold: map[address.Kind]func(*rollout.Holding, address.Object, []*tfplan.Resource){
		address.Policy: holdPolicy,
		address.Group:  holdGroup,
	},
	RecordsFailedWrite: func(fault tf.Fault) bool {
		return strings.HasPrefix(fault.Resource, "openstack_fw_") && strings.Contains(fault.Text, "Error updating")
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

func noteStages(s *rollout.Stack) []string {
	var steps []string
	for _, stage := range s.Result.Stages {
		steps = append(steps, prose.And(stage.Writes))
	}
	if len(steps) < 2 {
		return nil
	}
	return []string{"A firewall group takes one write at a time, so this is applied in steps: " + strings.Join(steps, ", then ") + "."}
}

// holdGroup leaves a group as it is, even one that has left the config.
func holdGroup(h *rollout.Holding, group address.Object, resources []*tfplan.Resource) {
	if _, configured := h.Intent.Groups[group.Key]; !configured {
		h.Config = h.Config.With(tf.Block{"ignore_changes": "all"}, "resource", address.TypeGroup, group.Key, "lifecycle")
	}
	h.IgnoreChanges(resources...)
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
