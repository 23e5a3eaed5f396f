package oneflow

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// addAddresses gives each role in the services' outputs the addresses of its VMs. Whoever may read
// the state has no need of OpenNebula for the rest, so a failure is only a warning.
func addAddresses(ctx context.Context, s *rollout.Stack) {
	var roles []tfplan.Value
	var all []int
	for object := range idsIn(s.State) {
		for _, role := range (tfplan.Value{Data: s.State.Outputs[object.Name()].Value}).At("roles").List() {
			roles, all = append(roles, role), append(all, numbers(role.At("vm_ids"))...)
		}
	}

	var byVM map[int][]string
	if len(all) > 0 {
		c, err := connectFor(s)
		if err == nil {
			byVM, err = c.addresses(ctx, slices.Min(all), slices.Max(all))
		}
		if err != nil {
			s.Tell(rollout.Warning(fmt.Sprintf("the addresses of the services' VMs are left out, as OpenNebula could not be asked: %v", err)))
			return
		}
	}
	for _, role := range roles {
		addresses := []string{}
		for _, vm := range numbers(role.At("vm_ids")) {
			found, exists := byVM[vm]
			if addresses = append(addresses, found...); !exists {
				s.Tell(rollout.Warning(fmt.Sprintf("VM %d is gone, or hidden from this user, so it has no address here; an apply brings the outputs up to date", vm)))
			}
		}
		if fields, ok := role.Data.(map[string]any); ok {
			fields["addresses"] = addresses
		}
	}
}

// numbers returns a list of IDs.
func numbers(list tfplan.Value) (ids []int) {
	for _, text := range list.Texts() {
		id, _ := strconv.Atoi(text) // the provider's schema has numbers
		ids = append(ids, id)
	}
	return ids
}
