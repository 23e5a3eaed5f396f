// Package hub makes VM-Series firewalls together with what surrounds them on Google Cloud: networks,
// peerings, allow rules, routes, load balancers, service accounts and bootstrap buckets.
//
// They are made in one call because they refer to each other in a circle: a network's route leads to a
// load balancer, whose firewalls are in that network and boot from files that hold the balancer's address.
//
// The package knows nothing of config files or plans.
package hub

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/token"
)

// A Hub has the constructs that [New] made, under the keys of its props.
type Hub struct {
	Networks        map[string]*Network
	LoadBalancers   map[string]*LoadBalancer
	ServiceAccounts map[string]*ServiceAccount
	Buckets         map[string]*Bucket // by name
	Firewalls       map[string]*vmseries.Firewall
}

// New adds a hub to scope, under the given ID. The keys of its objects are unique in the stack, and stand
// in their Terraform addresses. After an error the stack may hold part of the hub, and must not be synthesized.
func New(scope constructs.Construct, id string, props Props) (*Hub, error) {
	l := layOut(props)
	if err := l.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	l.warn()
	h := &Hub{}
	err := emit.InStack(scope, func(*emit.Stack) (err error) {
		root := constructs.NewConstruct(scope, &id)
		if h.Networks, err = addAll(root, "networks", l.networks, l.addNetwork); err != nil {
			return err
		}
		if h.LoadBalancers, err = addAll(root, "load_balancers", l.balancers, l.addLoadBalancer); err != nil {
			return err
		}
		if h.ServiceAccounts, err = addAll(root, "service_accounts", l.accounts, addServiceAccount); err != nil {
			return err
		}
		if h.Buckets, err = addAll(root, "buckets", l.buckets, addBucket); err != nil {
			return err
		}
		h.Firewalls, err = addAll(root, "firewalls", l.firewalls, func(scope constructs.Construct, f *firewall) (*vmseries.Firewall, error) {
			return vmseries.New(scope, f.key, l.connect(f))
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return h, nil
}

// addAll makes the objects of one kind. They get a scope of their own, since objects of two kinds may
// share a key and siblings may not share an ID.
func addAll[Settings, Construct any](parent constructs.Construct, id string, all map[string]Settings,
	add func(constructs.Construct, Settings) (Construct, error),
) (map[string]Construct, error) {
	added := map[string]Construct{}
	if len(all) == 0 {
		return added, nil
	}
	scope := constructs.NewConstruct(parent, &id)
	for key, settings := range inOrder(all) {
		construct, err := add(scope, settings)
		if err != nil {
			return nil, err
		}
		added[key] = construct
	}
	return added, nil
}

// addObject is [emit.Object] for the kinds of this package.
func addObject(self, scope constructs.Construct, object address.Object, warnings []error, build func(*emit.Scope)) error {
	return emit.Object(self, scope, object, func(s *emit.Scope) error {
		s.Intent.Version = intent.HubVersion
		s.Warn(warnings...)
		build(s)
		return nil
	})
}

// resource returns the address of one of an object's resources.
func resource(resourceType string, of address.Object) emit.Expr {
	return emit.Expr(resourceType).Dot(of.Name())
}

// reference returns the string that stands for an expression.
func reference(to emit.Expr) string { return token.Expression(string(to)) }

// each adds the named attributes to a resource's block. Each takes the field of the same name in the value of its for_each.
func each(attributes emit.Block, names ...string) emit.Block {
	for _, name := range names {
		attributes[name] = emit.Expr("each.value").Dot(name)
	}
	return attributes
}

func inOrder[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
