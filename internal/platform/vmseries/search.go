package vmseries

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// namedTypes are the resource types whose names Google keeps unique, and that have a data source of
// the same type. Allow rules, routes and health checks have none, so for those [explain] gives advice.
var namedTypes = map[string]struct {
	what     string
	identity []string // the arguments that find one
}{
	address.TypeInstance:      {"VM", []string{"project", "zone", "name"}},
	address.TypeIP:            {"address", []string{"project", "region", "name"}},
	address.TypeInstanceGroup: {"instance group", []string{"project", "zone", "name"}},

	address.TypeNetwork:        {"VPC", []string{"project", "name"}},
	address.TypeSubnetwork:     {"subnetwork", []string{"project", "region", "name"}},
	address.TypeForwardingRule: {"forwarding rule", []string{"project", "region", "name"}},
	address.TypeBackendService: {"backend service", []string{"project", "region", "name"}},
	address.TypeAccount:        {"service account", []string{"project", "account_id"}},
	address.TypeBucket:         {"bucket", []string{"project", "name"}},
}

// importID returns what an import takes for a thing of one of those types, or "" if nothing was found.
func importID(resourceType string, found tfplan.Value) string {
	if resourceType == address.TypeAccount || resourceType == address.TypeBucket {
		return found.At("name").Text()
	}
	return tfplan.Relative(found.At("self_link").Text())
}

var (
	notFound = regexp.MustCompile(`(?i)not found|Error 404`)
	vmLink   = regexp.MustCompile(`projects/[^/]+/zones/[^/]+/instances/([^/]+)$`)
)

// search looks for what a killed run has left, and then for whatever has a name that the plan needs.
func search(ctx context.Context, s *rollout.Stack) (found rollout.Found, err error) {
	owned := map[address.Object][]*tfplan.Resource{}
	for _, r := range s.Plan.Resources {
		if owner, ok := r.Owner(); ok {
			owned[owner] = append(owned[owner], r)
		}
	}
	for _, o := range s.Result.Objects {
		if o.Object.Kind != address.Firewall {
			continue
		}
		if err := lostVM(ctx, s, o.Object, owned[o.Object], &found); err != nil {
			return found, err
		}
		found.Mends = append(found.Mends, lostMembership(owned[o.Object])...)
	}
	if len(found.Mends) == 0 {
		found.Namesakes, err = namesakes(ctx, s)
	}
	return found, err
}

// lostVM looks for the VM of a firewall that has none in the state. It is the firewall's own if it
// holds one of the firewall's reserved addresses, and has its name under any suffix.
func lostVM(ctx context.Context, s *rollout.Stack, firewall address.Object, resources []*tfplan.Resource, found *rollout.Found) error {
	wanted, configured := s.Intent.Firewalls[firewall.Key]
	if !configured || slices.ContainsFunc(resources, func(r *tfplan.Resource) bool { return r.Type == address.TypeInstance && r.Exists() }) {
		return nil
	}
	for _, ip := range resources {
		link := vmLink.FindStringSubmatch(ip.Before().At("users", 0).Text())
		if ip.Type != address.TypeIP || link == nil || stateHasVM(s, link[0]) {
			continue
		}
		// The VM's address is worked out, since a plan that destroys has no entry for it.
		name, resource := link[1], address.TypeInstance+"."+firewall.Key
		if ip.Module != "" {
			resource = ip.Module + "." + address.TypeInstance + ".this"
		}
		mend := tf.Mend{
			Verb: tf.TakeIn, Resource: resource, ID: link[0],
			Note: fmt.Sprintf("The VM %s has the name and the reserved address of %s, and is not in the state, as after a killed run. Applying takes it in first.", name, firewall),
		}
		if name != address.Suffixed(wanted.Name, wanted.Suffix) {
			vm, err := s.TryTakeIn(ctx, mend) // to read its description, which the data source leaves out
			if err != nil {
				return err
			}
			if record, ok := intent.ParseRecord(vm.At("description").Text(), name); !ok || record.Name != wanted.Name {
				found.Notes = append(found.Notes, fmt.Sprintf("Warning: the VM %s holds a reserved address of %s, and standpat did not make it for that firewall. "+
					"It is left alone, and the apply will fail until it gives up that address.", name, firewall))
				return nil
			}
		}
		found.Mends = append(found.Mends, mend)
		return nil
	}
	return nil
}

// stateHasVM reports whether the state has a VM at any address, as it may under a firewall's former key.
func stateHasVM(s *rollout.Stack, link string) bool {
	return slices.ContainsFunc(s.Plan.Resources, func(r *tfplan.Resource) bool {
		return r.Type == address.TypeInstance && tfplan.SameLink(r.Before().At("self_link").Text(), link)
	})
}

// lostMembership finds that a firewall's VM is already in the group that the plan would add it to.
func lostMembership(resources []*tfplan.Resource) []tf.Mend {
	ofType := func(resourceType string) *tfplan.Resource {
		if i := slices.IndexFunc(resources, func(r *tfplan.Resource) bool { return r.Type == resourceType }); i >= 0 {
			return resources[i]
		}
		return nil
	}
	membership, vm, group := ofType(address.TypeMembership), ofType(address.TypeInstance).Before(), ofType(address.TypeInstanceGroup).Before()
	if !membership.Is(tfplan.Create) || !hasMember(group, vm) {
		return nil
	}
	return []tf.Mend{{
		Verb: tf.TakeIn, Resource: membership.Address, ID: tfplan.Relative(group.At("self_link").Text()) + "/" + vm.At("name").Text(),
		Note: fmt.Sprintf("The VM %s is already in its instance group, which the state does not say. Applying records that first.", vm.At("name").Text()),
	}}
}

// namesakes asks Google for each name that the plan would take.
func namesakes(ctx context.Context, s *rollout.Stack) (found []rollout.Namesake, err error) {
	var (
		planned []*tfplan.Resource
		known   = map[string]bool{} // the state has these, and the guard judges what becomes of them
	)
	for _, r := range s.Plan.Resources {
		_, named := namedTypes[r.Type]
		if _, ours := r.Owner(); named && r.Exists() {
			known[importID(r.Type, r.Before())] = true
		} else if named && ours {
			planned = append(planned, r)
		}
	}
	answers, err := s.LookUpPlanned(ctx, planned, nil, func(r *tfplan.Resource) []string { return namedTypes[r.Type].identity })
	for i, r := range planned {
		switch id := importID(r.Type, s.Plan.Value(answers[i].Data)); {
		case id != "" && !known[id]:
			found = append(found, namesake(r, id))
		case answers[i].Failure != "" && !notFound.MatchString(answers[i].Failure):
			err = errors.New(answers[i].Failure)
		}
	}
	return found, err
}

func namesake(planned *tfplan.Resource, id string) rollout.Namesake {
	n := rollout.Namesake{Planned: planned, What: namedTypes[planned.Type].what, Name: path.Base(id), ID: id, InTheWay: true}
	switch planned.Type {
	case address.TypeNetwork:
		n.Caution = "A VPC that a killed run made " + defaultRouteLeft + ": first delete its route to the internet whose name starts with default-route-."
	case address.TypeBucket:
		n.ID = planned.After().At("project").Text() + "/" + id // without its project, the next plan may replace it
		n.Caution = "All projects share the names of buckets, and taking one in overwrites the files in its firewalls' folders."
	}
	return n
}
