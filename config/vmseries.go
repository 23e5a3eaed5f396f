package config

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/tf/tfmodule"
)

// VMSeries is the vmseries section of a config.
type VMSeries struct {
	// Project is the Google Cloud project of every firewall that names none. Without it each
	// fleet or firewall must name its own.
	Project string `yaml:"project"`

	// Module has the vendor's module make the VMs and their addresses. A relative folder starts at
	// this file. Without it they are plain resources.
	Module *vmseries.Module `yaml:"module"`

	// Fleets has the sets of peers that back each other up, by name. Without it there are no firewalls.
	Fleets map[string]Fleet `yaml:"fleets"`
}

// A Fleet is a set of firewalls that back each other up, and the settings that they share.
type Fleet struct {
	Firewall `yaml:",inline"`

	// Firewalls has the fleet's firewalls by their keys, which are unique in the environment. Each
	// overrides the fleet's settings: maps merge, lists replace, and null removes a key.
	// Without it the fleet is empty.
	Firewalls map[string]Firewall `yaml:"firewalls" standpat:"later"`
}

// A Firewall is one firewall's settings. Once loaded it has its fleet's too, and its props are complete.
type Firewall struct {
	vmseries.Props `yaml:",inline"`

	// Redeploy is a suffix of the VM's name. A new value replaces the VM, from its current
	// settings, and keeps its addresses and its instance group. Without it the VM has its plain name.
	Redeploy string `yaml:"redeploy"`

	// Health tells whether a firewall works, before a peer of it goes down. Without it apply --rolling asks.
	Health *Health `yaml:"health"`
}

// Firewalls returns the firewalls of all fleets by their keys.
func (v *VMSeries) Firewalls() map[string]Firewall {
	all := map[string]Firewall{}
	for _, fleet := range v.Fleets {
		maps.Copy(all, fleet.Firewalls)
	}
	return all
}

func (v *VMSeries) check(at document.Value) {
	v.checkModule(at.Get("module"))

	props, places := map[string]vmseries.Props{}, map[string]document.Value{}
	for _, name := range at.Get("fleets").Keys() {
		fleetAt := at.Get("fleets", name)
		settings, keys := fleetAt.Without("firewalls"), fleetAt.Get("firewalls").Keys()
		if at.Enough() || !settings.Share(len(keys)) {
			return
		}
		for _, key := range keys {
			firewallAt := fleetAt.Get("firewalls", key).Over(settings)
			if first, taken := places[key]; taken {
				firewallAt.Errorf("firewall/%s is also at %s, and a key is unique in its environment; rename one", key, first.Position())
				continue
			}
			if err := address.Firewall.Named(key).Validate(); err != nil {
				firewallAt.Report(err)
				continue
			}
			firewall := v.firewall(firewallAt, name, key)
			v.Fleets[name].Firewalls[key], props[key], places[key] = firewall, firewall.Props, firewallAt
		}
	}

	var conflicts problem.List
	if errors.As(vmseries.Conflicts(props), &conflicts) {
		for _, conflict := range conflicts {
			key, _ := conflict.Path[0].(string)
			places[key].Report(problem.Problem{Path: conflict.Path[1:], Message: conflict.Message})
		}
	}
}

// firewall decodes, completes and checks one firewall.
func (v *VMSeries) firewall(at document.Value, fleet, key string) Firewall {
	var f Firewall
	at.Decode(&f)
	f.Name, f.Project = cmp.Or(f.Name, key), cmp.Or(f.Project, v.Project)
	f.Fleet, f.Lifecycle.Redeploy = fleet, f.Redeploy
	checked := f.Props
	checked.Health = f.Health
	at.Report(checked.Validate())
	at.Warn(f.Warnings()...)
	if f.Health != nil {
		completeHealth(at.Get("health"), f.Health)
	}
	f.Module = v.Module // only now, as its faults are reported where it is written
	return f
}

func (v *VMSeries) checkModule(at document.Value) {
	if v.Module == nil {
		return
	}
	if (tfmodule.Source{Address: v.Module.Source}).IsFolder() {
		// Joined to a relative file name, the folder would lose the ./ that marks it as one.
		folder, err := filepath.Abs(at.Get("source").Resolve(v.Module.Source))
		at.Get("source").Report(err)
		v.Module.Source = folder
	}
	at.Report(v.Module.Validate())
}
