package config

import (
	"cmp"
	"maps"
	"path/filepath"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfmodule"
)

// VMSeries is the vmseries section of a config.
type VMSeries struct {
	// Project is the Google Cloud project of everything that names none. Without it each
	// fleet or firewall, network and service account must name its own.
	Project string `yaml:"project"`

	// Region is that of the subnetworks and buckets that name none. Without it each subnetwork must name its own.
	Region string `yaml:"region"`

	// Networks has the VPCs by their keys. Without it the firewalls use networks that are kept elsewhere.
	Networks map[string]hub.NetworkProps `yaml:"networks"`

	// LoadBalancers has the passthrough load balancers by their keys. Without it there are none.
	LoadBalancers map[string]hub.LoadBalancerProps `yaml:"load_balancers"`

	// ServiceAccounts has the accounts that firewalls may run as, by their keys. Without it there are none.
	ServiceAccounts map[string]hub.ServiceAccountProps `yaml:"service_accounts"`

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

	places := map[string]document.Value{}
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
				delete(v.Fleets[name].Firewalls, key)
				continue
			}
			if err := address.Firewall.Named(key).Validate(); err != nil {
				firewallAt.Report(err)
				delete(v.Fleets[name].Firewalls, key)
				continue
			}
			v.Fleets[name].Firewalls[key], places[key] = v.firewall(firewallAt, name, key), firewallAt
		}
	}
	v.checkHub(at, places)
}

// firewall decodes and completes one firewall, whose props are checked with the hub.
func (v *VMSeries) firewall(at document.Value, fleet, key string) Firewall {
	var f Firewall
	at.Decode(&f)
	f.Name, f.Project = cmp.Or(f.Name, key), cmp.Or(f.Project, v.Project)
	f.Fleet, f.Lifecycle.Redeploy = fleet, f.Redeploy
	if f.Bootstrap != nil && f.Bootstrap.Files != "" {
		f.Bootstrap.Files = at.Get("bootstrap", "files").Resolve(f.Bootstrap.Files)
	}
	if f.Health != nil {
		completeHealth(at.Get("health"), f.Health)
	}
	if f.Upgrade != nil {
		findProgram(at.Get("upgrade", "before"), f.Upgrade.Before)
		findProgram(at.Get("upgrade", "after"), f.Upgrade.After)
	}
	f.Module = v.Module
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
