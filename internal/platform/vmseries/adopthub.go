package vmseries

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/problem"
)

// An oldHub is one attempt to describe the networks, load balancers and accounts around the firewalls.
// The firewalls work without any of them, so what a config cannot express is left alone, and not refused.
type oldHub struct {
	*adopt.Adoption
	firewalls []*oldFirewall
	left      map[*adopt.Resource]error // what is left alone, and why; later attempts start with it

	props  hub.Props
	parts  []hubPart
	keys   map[link]string           // of what is declared; an account's link is its email address
	names  map[string]adopt.Names    // the keys that are taken in each scope
	drains map[string]vmseries.Drain // by fleet
}

// A hubPart is a resource of the old root, and the place in the props that describes it.
type hubPart struct {
	*adopt.Resource
	of address.Object
	at problem.Path
}

// adoptHub takes over all that it can, and returns it with the firewalls, which refer to it by key.
// Leaving one resource alone may rule out others, so it starts again until an attempt leaves nothing more.
func adoptHub(a *adopt.Adoption, firewalls []*oldFirewall) hub.Props {
	left := map[*adopt.Resource]error{}
	for {
		h := &oldHub{
			Adoption: a, firewalls: firewalls, left: left,
			keys: map[link]string{}, names: map[string]adopt.Names{}, drains: map[string]vmseries.Drain{},
		}
		leavesMore := func(step func()) bool {
			before := len(left)
			step()
			return len(left) > before
		}
		if !leavesMore(h.describe) && !leavesMore(h.leaveInvalid) && !leavesMore(h.leaveSharedBlocks) {
			h.takeOver()
			return h.props
		}
	}
}

func (h *oldHub) describe() {
	h.props = hub.Props{
		Project:  commonTo(h.firewalls, func(f *oldFirewall) string { return f.props.Project }),
		Networks: map[string]hub.NetworkProps{}, LoadBalancers: map[string]hub.LoadBalancerProps{},
		ServiceAccounts: map[string]hub.ServiceAccountProps{}, Firewalls: map[string]vmseries.Props{},
	}
	for _, f := range h.firewalls {
		h.props.Firewalls[f.key] = f.props
	}
	h.readAccounts()
	h.readNetworks()
	readEach(h, h.OfType(address.TypeForwardingRule), h.readBalancer)
	readEach(h, h.inNearNetworks(address.TypeRoute), h.readRoute)
	for _, f := range h.firewalls {
		h.connect(f)
	}
}

// commonTo returns the value that all firewalls have, or "".
func commonTo(firewalls []*oldFirewall, value func(*oldFirewall) string) string {
	if slices.ContainsFunc(firewalls, func(f *oldFirewall) bool { return value(f) != value(firewalls[0]) }) {
		return ""
	}
	return value(firewalls[0])
}

// readEach describes each resource that has not been left, and leaves those for which that fails.
func readEach[T any](h *oldHub, resources []*adopt.Resource, describe func(*adopt.Resource, T) error) {
	for _, r := range resources {
		live, err := readPart[T](h, r)
		if err == nil {
			err = describe(r, live)
		}
		if err != nil {
			h.leave(r, err)
		}
	}
}

// readPart decodes a resource, unless it has been left or has a setting that a config cannot express.
func readPart[T any](h *oldHub, r *adopt.Resource) (live T, err error) {
	if live, err = adopt.Read[T](r); h.left[r] != nil || err != nil {
		return live, cmp.Or(h.left[r], err)
	}
	if setting := r.FirstSet(strings.Fields(inexpressible[r.Type])...); setting != "" {
		return live, cannotSet(setting)
	}
	return live, nil
}

const inexpressibleInCheck = `grpc_health_check grpc_tls_health_check http2_health_check https_health_check ssl_health_check log_config.*.enable source_regions
	tcp_health_check.*.port_name tcp_health_check.*.port_specification tcp_health_check.*.request tcp_health_check.*.response
	http_health_check.*.port_name http_health_check.*.port_specification http_health_check.*.response`

// inexpressible has the settings of each resource type that a config has no key for.
var inexpressible = map[string]string{
	address.TypeNetwork:    "auto_create_subnetworks network_profile",
	address.TypeSubnetwork: "log_config private_ip_google_access reserved_internal_range role secondary_ip_range",
	address.TypeAllowRule:  "deny destination_ranges disabled log_config source_service_accounts source_tags target_service_accounts",
	address.TypeRoute:      "next_hop_instance next_hop_vpn_tunnel",
	address.TypeForwardingRule: `allow_psc_global_access is_mirroring_collector port_range service_directory_registrations service_label
		source_ip_ranges target`,
	address.TypeBackendService: `backend.*.description backend.*.failover connection_tracking_policy failover_policy ha_policy locality_lb_policy
		log_config.*.enable network_pass_through_lb_traffic_policy security_policy subsetting`,
	address.TypeHealthCheck:       inexpressibleInCheck,
	address.TypeGlobalHealthCheck: inexpressibleInCheck,
	address.TypeAccount:           "disabled",
	address.TypeRole:              "condition",
}

func cannotSet(setting string) error { return fmt.Errorf("a config cannot express its %s", setting) }

// leave marks a resource as left alone. If it is left for several reasons, the first is reported.
func (h *oldHub) leave(r *adopt.Resource, why error) { h.left[r] = cmp.Or(h.left[r], why) }

// add records that the resources are described at a path below their object's.
func (h *oldHub) add(of address.Object, below problem.Path, resources ...*adopt.Resource) {
	section := of.Kind.Info().ConfigPath
	for _, r := range resources {
		h.parts = append(h.parts, hubPart{r, of, problem.At(section[len(section)-1], of.Key).At(below...)})
	}
}

// newKey returns a key like the name, which nothing else in the same scope has.
func (h *oldHub) newKey(scope, name string) string {
	if h.names[scope] == nil {
		h.names[scope] = adopt.Names{}
	}
	return h.names[scope].Claim(name)
}

// connect makes a firewall refer by key to the account, networks and subnetworks that are taken over.
func (h *oldHub) connect(f *oldFirewall) {
	p := h.props.Firewalls[f.key]
	p.Project = adopt.UnlessDefault(p.Project, h.props.Project)
	p.ServiceAccount = cmp.Or(h.keys[link(p.ServiceAccount)], p.ServiceAccount)
	p.NetworkInterfaces = slices.Clone(p.NetworkInterfaces)
	for i := range p.NetworkInterfaces {
		nic := &p.NetworkInterfaces[i]
		nic.Subnetwork = h.subnetworkOf(f, i)
		switch network := f.networks[i]; {
		case h.keys[f.subnetworks[i]] != "":
			nic.Network = ""
		case h.keys[network] != "":
			nic.Network = h.keys[network]
		case h.isBalancedIn(nic.Subnetwork) || h.names["networks"][nic.Network]:
			nic.Network = string(network)
		}
	}
	h.props.Firewalls[f.key] = p
}

// subnetworkOf returns how a config names the subnetwork of an interface. A short name will not do if that is the key of something else.
func (h *oldHub) subnetworkOf(f *oldFirewall, i int) string {
	full, short := f.subnetworks[i], f.props.NetworkInterfaces[i].Subnetwork
	if h.names["subnetworks"][short] || h.names["networks"][short] {
		short = string(full)
	}
	return cmp.Or(h.keys[full], short)
}

// leaveInvalid validates the props. For each fault, it leaves alone the resources whose place in the props
// shares the longest start with the fault's path.
func (h *oldHub) leaveInvalid() {
	var faults problem.List
	faults.Nest(nil, h.props.Validate())
	for _, fault := range faults {
		for length, found := len(fault.Path), false; length >= 0 && !found; length-- {
			for _, part := range h.parts {
				if len(part.at) >= length && slices.Equal(part.at[:length], fault.Path[:length]) {
					h.leave(part.Resource, fmt.Errorf("a config with it would be invalid (%w)", fault))
					found = true
				}
			}
		}
	}
}

// blockOf returns the block that the old root would have to delete to let go of a resource. That is the call
// of its module, which may be somebody else's. Only a module that holds the firewalls is taken to be the user's own.
func (h *oldHub) blockOf(r *adopt.Resource) string {
	holdsFirewalls := slices.ContainsFunc(h.firewalls, func(f *oldFirewall) bool { return strings.HasPrefix(f.vm.Call+".", r.Call+".") })
	if r.Call == "" || holdsFirewalls {
		return r.Block()
	}
	return r.Call
}

// withSiblings returns the resources of a type that are wanted, and those that come from the same block as one of them.
func (h *oldHub) withSiblings(resourceType string, wanted func(*adopt.Resource) bool) []*adopt.Resource {
	all, blocks := h.OfType(resourceType), map[string]bool{}
	for _, r := range all {
		blocks[h.blockOf(r)] = blocks[h.blockOf(r)] || wanted(r)
	}
	return slices.DeleteFunc(all, func(r *adopt.Resource) bool { return !blocks[h.blockOf(r)] })
}

// leaveSharedBlocks leaves a whole block alone if any of its resources is not taken over. The old root can
// only forget all that a block makes, and nobody would then manage that resource.
func (h *oldHub) leaveSharedBlocks() {
	described, stays := map[*adopt.Resource]bool{}, map[string]*adopt.Resource{}
	for _, part := range h.parts {
		described[part.Resource] = true
	}
	for _, r := range h.Resources {
		if block := h.blockOf(r); !described[r] && h.left[stays[block]] == nil {
			stays[block] = r
		}
	}
	for _, part := range h.parts {
		if other := stays[h.blockOf(part.Resource)]; other != nil {
			h.leave(part.Resource, fmt.Errorf("it comes from the same block as %s", other.Address()))
		}
	}
}

func (h *oldHub) takeOver() {
	for r, why := range h.left {
		h.ExplainOneLeft(r, why.Error())
	}
	objects := map[address.Object][]*adopt.Resource{}
	for _, part := range h.parts {
		objects[part.of] = append(objects[part.of], part.Resource)
		if h.blockOf(part.Resource) == part.Call {
			h.ForgetModule(part.Call, func(*adopt.Resource) bool { return false })
		}
	}
	for object, resources := range objects {
		h.Take(object, cmp.Or(resources[0].Module, resources[0].Address()), resources...)
	}
}
