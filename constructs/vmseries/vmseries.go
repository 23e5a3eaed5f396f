// Package vmseries makes Palo Alto Networks VM-Series firewalls on Compute Engine that an edit does
// not destroy.
//
// A new image, disk type or startup script waits until the firewall's redeploy suffix changes. Only
// the VM's name carries that suffix, so a redeploy keeps the addresses and the instance group.
//
// The VM and its addresses are plain resources, or are made by the vendor's own module: see
// [Props.Module]. The package knows nothing of config files or plans.
package vmseries

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/image"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/token"
)

// A Firewall is one VM with its reserved addresses and, if asked for, its instance group.
//
// Its children are "instance", "group", "membership", "files" and an address such as "0_private" for each
// reservation. With the vendor's module, "module" stands for the VM and the addresses.
type Firewall struct {
	constructs.Construct

	props Props
	parts vmParts
	group *emit.Emitted // nil if there is none
}

// vmParts are those of a firewall that are made in one of two ways.
type vmParts struct {
	vm        emit.Reference
	addresses map[slot]emit.Reference
}

// New adds a firewall to scope. The id is its key, which is unique in the stack and stands in its
// Terraform addresses.
func New(scope constructs.Construct, id string, props Props) (*Firewall, error) {
	object := address.Firewall.Named(id)
	props.Name = cmp.Or(props.Name, id)
	f := &Firewall{props: props.withDefaults()}
	if err := f.prepare(scope, object); err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	err := emit.Object(f, scope, object, func(s *emit.Scope) error {
		s.Warn(props.Warnings()...)
		if err := f.emitFiles(s); err != nil {
			return err
		}
		if props.Module != nil {
			f.parts = f.props.emitModule(s)
		} else {
			f.parts = f.props.emitResources(s)
		}
		f.emitGroup(s)
		f.props.emitMoves(s)
		f.emitImports(s)
		f.protect(s)
		s.Output(f.output())
		s.Intent.Firewalls[id] = f.props.intent()
		if props.Upgrade != nil || props.Health != nil && (props.Health.PANOS != nil || props.Health.StableFor != 0) {
			s.Intent.Version = intent.HubVersion // an older standpat would skip these steps
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// prepare does all that can fail, before the firewall joins the tree.
func (f *Firewall) prepare(scope constructs.Construct, object address.Object) error {
	if err := object.Validate(); err != nil {
		return err
	}
	if err := f.props.Validate(); err != nil {
		return err
	}
	return emit.InStack(scope, func(stack *emit.Stack) error {
		if _, taken := stack.Intent.Firewalls[object.Key]; taken || stack.Intent.Fate(object) != "" {
			return nil // emit.Object says so
		}
		if f.props.Module != nil {
			if err := f.props.copyModule(stack, object.Key); err != nil {
				return err
			}
		}
		return emit.Shared[claims](stack).add(object.Key, f.props)
	})
}

func (p Props) intent() intent.Firewall {
	wanted := intent.Firewall{
		Fleet:              p.Fleet,
		Name:               p.Name,
		Suffix:             p.Lifecycle.Redeploy,
		RedeployOnChange:   p.Lifecycle.OnChange == lifecycle.Redeploy,
		AllowRestart:       p.Lifecycle.AllowRestart,
		CustomAddressNames: !slices.ContainsFunc(p.reservations(), func(r reservation) bool { return r.derived }),
		Needs:              p.needs(),
		IgnoredBootKeys:    p.ignoredBootKeys(),
		Health:             p.Health.intent(),
		Upgrade:            p.Upgrade.intent(),
		HA:                 p.HA,
	}
	if url := p.imageURL(); token.Known(url) {
		wanted.Image, wanted.ImageCheck = url, "check."+image.CheckName(url)
	}
	if token.Known(p.DiskType) {
		wanted.DiskType = p.DiskType
	}
	if token.Known(p.MetadataStartupScript) {
		wanted.StartupScript = fmt.Sprintf("%x", sha256.Sum256([]byte(p.MetadataStartupScript)))
	}
	return wanted
}

func (p Props) needs() intent.Needs {
	needs := intent.Needs{Project: plain(p.Project), Zone: p.Zone, MachineType: plain(p.MachineType)}
	add := func(list *[]string, text string) {
		if plain(text) != "" {
			*list = append(*list, text)
		}
	}
	for i, nic := range p.NetworkInterfaces {
		link, _ := p.subnetwork(i)
		add(&needs.Subnetworks, link)
		add(&needs.PublicIPs, nic.PublicIP)
		add(&needs.PublicIPs, p.ephemeralIP(slot{i, publicIPv4}))
	}
	for _, link := range p.ResourcePolicies {
		add(&needs.ResourcePolicies, link)
	}
	return needs
}

// plain returns text, or "" if it is a secret or a reference.
func plain(text string) string {
	if token.Known(text) {
		return text
	}
	return ""
}
