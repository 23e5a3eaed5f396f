package vmseries

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/platform/vmseries/balancer"
	"github.com/standpat/standpat/internal/platform/vmseries/health"
	"github.com/standpat/standpat/internal/platform/vmseries/xmlapi"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

var errNoVM = errors.New("has no VM in the state")

// noCheck stands for the check of a firewall that has none, and passes at once. Its times bound the other waits of that firewall's turn.
var noCheck = intent.Health{Timeout: bootTime, Interval: 10 * time.Second}

// locate returns those of the firewalls that have a check, as the state has them now.
func (s stack) locate(ctx context.Context, firewalls []address.Object) ([]health.Firewall, error) {
	checked := guard.Where(firewalls, func(o address.Object) bool { return s.Intent.Firewalls[o.Key].Health != nil })
	if len(checked) == 0 {
		return nil, nil
	}
	site, err := s.site(ctx)
	if err != nil {
		return nil, err
	}
	located := make([]health.Firewall, len(checked))
	for i, firewall := range checked {
		if located[i], err = site.firewall(firewall, s.Intent.Firewalls[firewall.Key].Health); err != nil {
			return nil, err
		}
	}
	return located, nil
}

// A site is what one state says of where the firewalls are, and of what stands in front of them.
type site struct {
	stack
	vms      map[address.Object]map[string]any
	groups   map[address.Object]string     // self links
	backends map[string][]balancer.Backend // by the self link of their group
	google   *balancer.Client
}

func (s stack) site(ctx context.Context) (site, error) {
	state, err := s.Dir.State(ctx)
	if err != nil {
		return site{}, err
	}
	return s.siteOf(state), nil
}

func (s stack) siteOf(state *tf.State) site {
	found := site{
		stack: s, vms: map[address.Object]map[string]any{}, groups: map[address.Object]string{}, backends: map[string][]balancer.Backend{},
		google: &balancer.Client{Getenv: func(name string) string {
			value, _ := s.Options.Tool.Getenv(name)
			return value
		}},
	}
	for _, r := range state.Resources {
		owner, ours := address.Owner(r.Module, r.Type, r.Name)
		if !ours || len(r.Instances) == 0 {
			continue
		}
		switch attributes := r.Instances[0].Attributes; r.Type {
		case address.TypeInstance:
			found.vms[owner] = attributes
		case address.TypeInstanceGroup:
			found.groups[owner] = textAt(attributes, "self_link")
		case address.TypeBackendService:
			backends, _ := attributes["backend"].([]any)
			for _, backend := range backends {
				group := textAt(backend, "group")
				found.backends[group] = append(found.backends[group], balancer.Backend{Balancer: owner.Key, Service: textAt(attributes, "self_link"), Group: group})
			}
		}
	}
	return found
}

// firewall returns the way to reach and check a firewall's VM. The check, which may be nil, is an argument
// because the intent no longer has that of a retired firewall.
func (s site) firewall(firewall address.Object, check *intent.Health) (health.Firewall, error) {
	vm := s.vms[firewall]
	if vm == nil {
		return health.Firewall{}, fmt.Errorf("%s %w", firewall, errNoVM)
	}
	f := health.Firewall{
		Key: firewall.Key, Instance: textAt(vm, "name"), ID: textAt(vm, "instance_id"),
		Image: textAt(vm, "boot_disk", 0, "initialize_params", 0, "image"),
		Check: noCheck, Dir: s.Options.Project, Env: s.Options.Tool.Env,
		Balancers: slices.Clone(s.backends[s.groups[firewall]]), Google: s.google,
	}
	nics, _ := vm["network_interface"].([]any)
	for _, nic := range nics {
		f.PrivateIPs, f.PublicIPs = append(f.PrivateIPs, textAt(nic, "network_ip")), append(f.PublicIPs, textAt(nic, "access_config", 0, "nat_ip"))
	}
	if check != nil {
		f.Check = *check
	}
	if login := f.Check.PANOS; login != nil {
		password, err := s.Options.Tool.Secret(login.PasswordSecret)
		if err != nil {
			return f, err
		}
		host, err := f.Host()
		if err != nil {
			return f, fmt.Errorf("%s: %w", firewall, err)
		}
		f.API = &xmlapi.Client{
			Address: net.JoinHostPort(host, strconv.Itoa(login.Port)), User: login.User, Password: password, Insecure: login.Insecure,
			Backoff: 3 * f.Check.Interval,
		}
	}
	return f, nil
}

func textAt(value any, path ...any) string {
	text, _ := jsontree.At(value, path...).(string)
	return text
}

// checkSecrets stops a run before it writes, and not halfway, if a secret that standpat reads itself has no value.
func (s stack) checkSecrets() error {
	var missing []error
	for _, name := range s.Intent.Secrets() {
		_, err := s.Options.Tool.Secret(name)
		missing = append(missing, err)
	}
	return errors.Join(missing...)
}
