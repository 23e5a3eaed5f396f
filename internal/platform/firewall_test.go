package platform

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

const (
	images   = "https://www.googleapis.com/compute/v1/projects/vendor/global/images/"
	oldImage = images + "old"
	newImage = images + "new"
)

func disk(image any) []any {
	return []any{object{"initialize_params": []any{object{"image": image, "type": "pd-standard"}}}}
}

func nic(subnetwork string, publicIP any) []any {
	config := []any{}
	if publicIP != nil {
		config = append(config, object{"nat_ip": publicIP})
	}
	return []any{object{"subnetwork": subnetwork, "access_config": config}}
}

func (d *draft) addFirewall(key, fleet string) {
	d.intent.Firewalls[key] = intent.Firewall{Fleet: fleet, Name: key, Image: oldImage, DiskType: "pd-standard", StartupScript: sha256Hex(""), ImageCheck: "check.image"}
	d.add(address.TypeInstance, key, "", object{
		"id": "instances/" + key, "instance_id": "1" + key, "self_link": "instances/" + key, "name": key, "zone": "b", "project": "p", "current_status": "RUNNING",
		"machine_type": "small", "boot_disk": disk(oldImage), "network_interface": nic("untrust", "192.0.2.1"), "metadata": object{"type": "dhcp"},
	})
	d.add(address.TypeIP, key+"_0_private", "", object{"id": "addresses/" + key, "name": key + "-0-private", "address": "ip-" + key, "subnetwork": "untrust"})
	d.add(address.TypeInstanceGroup, key, "", object{"id": "groups/" + key, "name": key + "-b"})
	d.add(address.TypeMembership, key, "", object{"id": "members/" + key, "instance_group": key + "-b"})
}

// firewalls has the peers a and b, and c in a fleet of its own.
func firewalls() *draft {
	d := newDraft()
	d.addFirewall("a", "edge")
	d.addFirewall("b", "edge")
	d.addFirewall("c", "core")
	d.imageCheck("pass")
	return d
}

func (d *draft) imageCheck(status string) {
	d.top["checks"] = []any{object{"address": object{"to_display": "check.image"}, "status": status}}
}

func (d *draft) vm(key string) *change { return d.find(address.TypeInstance, key) }

func (d *draft) want(key string, edit func(*intent.Firewall)) {
	wanted := d.intent.Firewalls[key]
	edit(&wanted)
	d.intent.Firewalls[key] = wanted
}

func (d *draft) rebuild(key string, attributes object) *change {
	d.find(address.TypeMembership, key).replace(nil)
	return d.vm(key).replace(attributes)
}

func (d *draft) bump(key string) *change {
	d.want(key, func(f *intent.Firewall) { f.Suffix = "r2" })
	return d.rebuild(key, object{"name": key + "-r2"})
}

func (d *draft) resize(key string) {
	d.want(key, func(f *intent.Firewall) { f.AllowRestart = true })
	d.vm(key).update(object{"machine_type": "n2-standard-8"})
}

func (d *draft) parts(key string) []*change {
	return guard.Where(d.changes, func(c *change) bool { return c.name == key || c.name == key+"_0_private" })
}

func (d *draft) remove(key, action string) {
	delete(d.intent.Firewalls, key)
	for _, c := range d.parts(key) {
		c.drop(action)
	}
}

func (d *draft) grow(key, fleet string) {
	d.addFirewall(key, fleet)
	for _, c := range d.parts(key) {
		c.create()
	}
}

func (d *draft) loseVM(key string) {
	d.vm(key).create()
	d.find(address.TypeMembership, key).create()
}

func (d *draft) adopt(key string) {
	for _, c := range d.parts(key) {
		c.importing()
	}
}

func TestFirewall(t *testing.T) {
	onChange := func(f *intent.Firewall) { f.RedeployOnChange, f.Image = true, newImage }
	runStories(t, firewalls, []story{
		{name: "nothing", edit: func(*draft) {}, does: these()},
		{name: "bump", edit: func(d *draft) { d.bump("a") }, does: these("redeploy firewall/a"), says: "licence"},
		{name: "zone", edit: func(d *draft) { d.rebuild("a", object{"zone": "d"}) }, refused: these("replace firewall/a"), says: "its zone changes (b to d)"},
		{name: "unknown zone", edit: func(d *draft) { d.rebuild("a", object{"zone": unknown{}}) }, refused: these("replace firewall/a"), says: "cannot be known until apply"},
		{
			name: "a name cut short is no suffix removed",
			edit: func(d *draft) {
				d.addFirewall("x-1", "x")
				d.want("x-1", func(f *intent.Firewall) { f.Name = "x" })
				d.rebuild("x-1", object{"name": "x"})
			},
			refused: these("replace firewall/x-1"),
		},
		{name: "no reason", edit: func(d *draft) { d.rebuild("a", nil) }, refused: these("replace firewall/a")},
		{name: "on_change", edit: func(d *draft) { d.want("a", onChange); d.rebuild("a", object{"boot_disk": disk(newImage)}) }, does: these("redeploy firewall/a")},
		{name: "on_change with -replace", edit: func(d *draft) { d.want("a", onChange); d.rebuild("a", nil) }, refused: these("replace firewall/a")},
		{name: "image without on_change", edit: func(d *draft) { d.rebuild("a", object{"boot_disk": disk(newImage)}) }, refused: these("replace firewall/a")},
		{name: "failed create", edit: func(d *draft) {
			d.loseVM("a")
			d.vm("a").before = object{"name": "a", "machine_type": "small", "current_status": "TERMINATED"}
			d.vm("a").replace(object{"zone": "d"}).taint()
		}, says: "failed create"},
		{name: "tainted and running", edit: func(d *draft) { d.rebuild("a", nil).taint() }, refused: these("replace firewall/a"), says: "untaint"},
		{name: "tainted while in its group", edit: func(d *draft) { d.find(address.TypeMembership, "a").replace(nil).taint() },
			refused: these("instance-group firewall/a"), says: "terraform untaint"},
		{name: "tainted address in use", edit: func(d *draft) {
			d.find(address.TypeIP, "a_0_private").replace(nil).taint().before["users"] = []any{"a"}
		}, refused: these("address firewall/a")},
		{name: "tainted by hand and moved", edit: func(d *draft) { d.rebuild("a", object{"zone": "d"}).taint() }, refused: these("replace firewall/a")},
		{name: "create first", edit: func(d *draft) { d.bump("a").actions = "create,delete" }, refused: these("create-first firewall/a")},
		{name: "protected", edit: func(d *draft) { d.bump("a").before["deletion_protection"] = true }, refused: these("deletion-protection firewall/a")},
		{name: "no such image", edit: func(d *draft) { d.bump("a"); d.imageCheck("fail") }, refused: these("missing-image firewall/a")},
		{name: "no such image, and no redeploy", edit: func(d *draft) { d.imageCheck("fail") }},
		{name: "no such image for a new one", edit: func(d *draft) { d.grow("x", "x"); d.imageCheck("fail") }, says: "creating it will fail"},
		{name: "image check deferred", edit: func(d *draft) { d.bump("a"); d.imageCheck("unknown") }, refused: these("unknown-value firewall/a")},
		{name: "no image check", edit: func(d *draft) { d.bump("a"); delete(d.top, "checks") }, says: "was not checked"},
		{name: "image yet to be made", edit: func(d *draft) { d.bump("a").after["boot_disk"] = disk(unknown{}); delete(d.top, "checks") }, refused: these("unknown-value firewall/a")},

		{name: "live update", edit: func(d *draft) { d.vm("a").update(object{"tags": []any{"x"}}) }, does: these("update firewall/a"), says: "After:[x]"},
		{name: "restart", edit: func(d *draft) { d.vm("a").update(object{"machine_type": "n2-standard-8"}) }, refused: these("restart firewall/a")},
		{name: "restart for a subnetwork", edit: func(d *draft) { d.vm("a").update(object{"network_interface": nic("trust", "192.0.2.1")}) }, refused: these("restart firewall/a")},
		{name: "restart for scopes", edit: func(d *draft) { d.vm("a").update(object{"service_account": []any{object{"scopes": []any{"x"}}}}) }, refused: these("restart firewall/a")},
		{name: "possible restart", edit: func(d *draft) { d.vm("a").update(object{"machine_type": unknown{}}) }, refused: these("restart firewall/a")},
		{name: "stop", edit: func(d *draft) { d.vm("a").update(object{"desired_status": "TERMINATED"}) }, refused: these("restart firewall/a")},
		{name: "allowed restart", edit: func(d *draft) { d.resize("a") }, does: these("restart firewall/a")},

		{name: "reserved IPv6 for a running VM", edit: func(d *draft) {
			d.vm("a").update(object{"tags": []any{"x"}})
			d.add(address.TypeIP, "a_0_private_ipv6", "", object{"ip_version": "IPV6", "address_type": "INTERNAL"}).create()
		}, says: "the first two fail"},
		{name: "address in use released", edit: func(d *draft) {
			d.vm("a").update(object{"network_interface": nic("untrust", nil)})
			d.add(address.TypeIP, "a_0_public", "", object{"id": "x", "address": "192.0.2.1", "users": []any{"a"}}).drop("delete")
		}, refused: these("address firewall/a"), says: "so that apply fails"},
		{name: "IPv6 PTR name", edit: func(d *draft) {
			named := func(name string) []any {
				return []any{object{"ipv6_access_config": []any{object{"public_ptr_domain_name": name}}}}
			}
			d.vm("a").update(object{"network_interface": named("new.")}).before["network_interface"] = named("old.")
		}, says: "every plan shows it"},
		{name: "script moved into the metadata", edit: func(d *draft) {
			d.vm("a").update(object{"metadata_startup_script": "one", "metadata": object{"startup-script": "two"}})
		}, says: "refuses the metadata key"},

		{name: "public IP removed", edit: func(d *draft) { d.vm("a").update(object{"network_interface": nic("untrust", nil)}) }, refused: these("public-ip firewall/a")},
		{name: "public IP changed in a bump", edit: func(d *draft) { d.bump("a").after["network_interface"] = nic("untrust", "192.0.2.2") }, refused: these("public-ip firewall/a")},
		{name: "public IP unknown", edit: func(d *draft) { d.vm("a").update(object{"network_interface": nic("untrust", unknown{})}) }, refused: these("unknown-value firewall/a")},
		{name: "address forgotten", edit: func(d *draft) { d.find(address.TypeIP, "a_0_private").drop("forget") }, refused: these("address firewall/a")},
		{name: "address that failed to be reserved", edit: func(d *draft) { d.find(address.TypeIP, "a_0_private").replace(nil).taint() }},
		{name: "bump into another network", edit: func(d *draft) {
			d.bump("a")
			d.find(address.TypeInstanceGroup, "a").replace(object{"network": "other"}).actions = "create,delete"
		}, refused: these("create-first firewall/a")},
		{name: "membership deleted", edit: func(d *draft) { d.find(address.TypeMembership, "a").drop("delete") }, refused: these("instance-group firewall/a")},
		{name: "bump into another group", edit: func(d *draft) { d.bump("a"); d.find(address.TypeMembership, "a").after["instance_group"] = "x" }, refused: these("instance-group firewall/a")},
		{name: "bump that does not rejoin", edit: func(d *draft) { d.bump("a"); d.find(address.TypeMembership, "a").actions = "no-op" }, refused: these("instance-group firewall/a")},

		{name: "deleted", edit: func(d *draft) { d.remove("a", "delete") }, refused: these("delete firewall/a"), says: "retire: [firewall/a]"},
		{name: "forgotten", edit: func(d *draft) { d.remove("a", "forget") }, refused: these("forget firewall/a")},
		{name: "retired", edit: func(d *draft) { d.remove("a", "delete"); d.retire(address.Firewall, "a") }, does: these("delete firewall/a"), says: "licence"},
		{name: "retired and gone", edit: func(d *draft) { d.retire(address.Firewall, "x") }, says: "nothing of it to delete"},
		{name: "renamed key", edit: func(d *draft) { d.remove("a", "delete"); d.grow("x", "edge") }, refused: these("delete firewall/a"), says: "not this one renamed"},
		{
			name: "only its addresses are left",
			edit: func(d *draft) {
				d.remove("a", "delete")
				d.changes = slices.DeleteFunc(d.changes, func(c *change) bool { return c.name == "a" })
			},
			refused: these("delete firewall/a"), does: these("delete firewall/a"),
		},
		{
			name: "deposed",
			edit: func(d *draft) {
				d.add(address.TypeInstance, "a", "", object{"id": "x"}).drop("delete").more["deposed"] = "1f"
			},
			refused: these("delete firewall/a"), says: "left it behind",
		},
		{name: "moved", edit: func(d *draft) { d.vm("a").more["previous_address"] = "module.a.google_compute_instance.this" }, does: these("move firewall/a")},
		{
			name: "in the module",
			edit: func(d *draft) {
				vm := d.rebuild("a", object{"zone": "d"})
				vm.module, vm.name = "module.a", "this"
			},
			refused: these("replace firewall/a"),
		},
		{
			name: "a user's own VM",
			edit: func(d *draft) {
				d.add(address.TypeInstance, "bastion", "", object{"id": "x", "can_ip_forward": false}).drop("delete")
			},
			refused: these("delete google_compute_instance.bastion"),
		},
	})
}

func TestFleet(t *testing.T) {
	retireC := func(d *draft) { d.remove("c", "delete"); d.retire(address.Firewall, "c") }
	stop := func(d *draft, key string) {
		d.vm(key).before["current_status"], d.vm(key).after["current_status"] = "TERMINATED", "TERMINATED"
	}
	runStories(t, firewalls, []story{
		{name: "two peers", edit: func(d *draft) { d.bump("a"); d.resize("b") }, refused: these("fleet-outage firewall/a firewall/b"), says: "Stageable:true"},
		{name: "two fleets", edit: func(d *draft) { d.bump("a"); d.bump("c") }},
		{name: "two of three", edit: func(d *draft) { d.addFirewall("x", "edge"); d.bump("a"); d.bump("b") }, refused: these("fleet-outage firewall/a firewall/b")},
		{name: "peer without a VM", edit: func(d *draft) { d.loseVM("a"); d.bump("b") }, refused: these("fleet-outage firewall/b firewall/a"), says: "Stageable:true"},
		{name: "peer out of its group", edit: func(d *draft) { d.find(address.TypeMembership, "a").create(); d.bump("b") }, refused: these("fleet-outage firewall/b firewall/a")},
		{name: "peer stopped", edit: func(d *draft) { stop(d, "a"); d.bump("b") }, refused: these("fleet-outage firewall/b firewall/a"), says: "Stageable:false"},
		{name: "the stopped one is redeployed", edit: func(d *draft) { stop(d, "a"); d.bump("a") }},
		{name: "one is stopped", edit: func(d *draft) { stop(d, "a") }, says: "no apply starts it"},
		{
			name:    "all others are down, and the state does not say whose peer is retired",
			edit:    func(d *draft) { stop(d, "a"); stop(d, "b"); retireC(d) },
			refused: these("last-firewall firewall/c"),
		},
		{
			name: "the last that is up is retired",
			edit: func(d *draft) {
				stop(d, "a")
				d.remove("b", "delete")
				d.retire(address.Firewall, "b")
				d.top["output_changes"] = object{"firewall_b": object{"actions": these("delete"), "before": object{"fleet": "edge"}}}
			},
			refused: these("last-firewall firewall/b"),
		},
		{name: "both are down already", edit: func(d *draft) { stop(d, "a"); stop(d, "b"); d.bump("a"); d.bump("b") }},
		{name: "both tainted by hand", edit: func(d *draft) { d.rebuild("a", nil).taint(); d.rebuild("b", nil).taint() },
			refused: these("replace firewall/a", "replace firewall/b", "fleet-outage firewall/a firewall/b")},
		{
			name: "a peer's first group is no outage",
			edit: func(d *draft) {
				d.find(address.TypeInstanceGroup, "a").create()
				d.find(address.TypeMembership, "a").create()
				d.bump("b")
			},
		},
		{name: "growing while a peer stays up", edit: func(d *draft) { d.grow("x", "edge"); d.bump("a") }},
		{name: "growing while none does", edit: func(d *draft) { d.grow("x", "core"); d.bump("c") }, refused: these("fleet-outage firewall/c firewall/x")},
		{
			name: "leaving the fleet in the same edit",
			edit: func(d *draft) {
				d.want("b", func(f *intent.Firewall) { f.Fleet = "other" })
				d.top["output_changes"] = object{"firewall_b": object{"actions": these("update"), "before": object{"fleet": "edge"}}}
				d.bump("a")
				d.bump("b")
			},
			refused: these("fleet-outage firewall/a firewall/b"),
		},
		{name: "retire and restart", edit: func(d *draft) { retireC(d); d.resize("a") }, refused: these("retire-during-outage firewall/c firewall/a")},
		{name: "retire and finish a redeploy", edit: func(d *draft) { retireC(d); d.loseVM("a") }, refused: these("retire-during-outage firewall/c firewall/a")},
		{name: "retire and add", edit: func(d *draft) { retireC(d); d.grow("x", "core") }},
		{name: "retire and reuse the name", edit: func(d *draft) { retireC(d); d.grow("x", "core"); d.vm("x").after["name"] = "c" }, refused: these("create-first firewall/x firewall/c")},
		{name: "let go and redeploy", edit: func(d *draft) { d.remove("c", "forget"); d.retire(address.Firewall, "c"); d.bump("a") }},
	})
}

func TestAdoption(t *testing.T) {
	labels := func(effective object) object {
		return object{"labels": object{"team": "net"}, "effective_labels": effective, "allow_stopping_for_update": false}
	}
	runStories(t, func() *draft { d := firewalls(); d.adopt("a"); return d }, []story{
		{name: "clean", edit: func(*draft) {}, does: these("import firewall/a")},
		{name: "the provider's label", edit: func(d *draft) { d.vm("a").update(labels(object{"goog-terraform-provisioned": "true"})) }, does: these("import firewall/a")},
		{name: "a label of the user's", edit: func(d *draft) { d.vm("a").update(labels(object{"team": "net"})) }, refused: these("adoption firewall/a")},
		{name: "metadata", edit: func(d *draft) { d.vm("a").update(object{"metadata": object{}}) }, refused: these("adoption firewall/a"), says: "metadata.type"},
		{name: "an allowed restart", edit: func(d *draft) { d.resize("a") }, refused: these("adoption firewall/a")},
		{name: "a new address", edit: func(d *draft) { d.add(address.TypeIP, "a_0_public", "", object{}).create() }, refused: these("adoption firewall/a")},
		{name: "a replacement", edit: func(d *draft) { d.bump("a") }, refused: these("import-and-delete firewall/a", "import-and-delete firewall/a")},
		{name: "beside other changes", edit: func(d *draft) { d.bump("c") }},
	})
}

func TestBootSettings(t *testing.T) {
	script := func(f *intent.Firewall) { f.StartupScript = sha256Hex("echo") }
	for name, test := range map[string]struct {
		edit func(*draft)
		want string
	}{
		"current":       {func(*draft) {}, ""},
		"image":         {func(d *draft) { d.want("a", func(f *intent.Firewall) { f.Image = newImage }) }, "image old new held;"},
		"short link":    {func(d *draft) { d.want("a", func(f *intent.Firewall) { f.Image = tfplan.Relative(oldImage) }) }, ""},
		"other project": {func(d *draft) { d.want("a", func(f *intent.Firewall) { f.Image = "projects/p/global/images/old" }) }, "image projects/vendor/global/images/old projects/p/global/images/old held;"},
		"family":        {func(d *draft) { d.want("a", func(f *intent.Firewall) { f.Image = images + "family/f" }) }, "image old projects/vendor/global/images/family/f unknown;"},
		"reference":     {func(d *draft) { d.want("a", func(f *intent.Firewall) { f.Image = "" }) }, "image old (unknown) unknown;"},
		"redeployed":    {func(d *draft) { d.want("a", func(f *intent.Firewall) { f.Image = newImage }); d.bump("a") }, "image old new pending;"},
		"script":        {func(d *draft) { d.want("a", script) }, "startup_script (none) (hidden) held;"},
		"script gone":   {func(d *draft) { d.vm("a").before["metadata_startup_script"] = "echo" }, "startup_script (hidden) (none) held;"},
		"imported": {func(d *draft) {
			d.want("a", script)
			d.vm("a").before["metadata"] = object{"type": "dhcp", "startup-script": "echo"}
		}, ""},
	} {
		d := firewalls()
		test.edit(d)
		got := ""
		for _, s := range guard.Where(d.judge(t).Objects[0].Settings, func(s guard.Setting) bool { return s.State != guard.Current }) {
			got += fmt.Sprintf("%s %s %s %s;", s.Name, s.Live, s.Wanted, s.State)
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestPlainHCLFirewalls(t *testing.T) {
	const vm = "google_compute_instance.a"
	inline := func(d *draft, after any) {
		d.find(address.TypeInstanceGroup, "a").update(object{"instances": after}).before["instances"] = []any{"instances/a"}
	}
	plain := func(edit func(*draft)) func(*draft) {
		return func(d *draft) { edit(d); d.intent = nil }
	}
	runStories(t, firewalls, []story{
		{name: "no name is a suffix", edit: plain(func(d *draft) { d.bump("a") }), refused: these("replace "+vm, "replace google_compute_instance_group_membership.a")},
		{name: "tainted", edit: plain(func(d *draft) { d.vm("a").replace(nil).taint() }), refused: these("replace " + vm)},
		{name: "restart", edit: plain(func(d *draft) { d.resize("a") }), refused: these("restart " + vm)},
		{name: "address", edit: plain(func(d *draft) { d.find(address.TypeIP, "a_0_private").drop("delete") }), refused: these("delete google_compute_address.a_0_private")},
		{name: "inline member", edit: plain(func(d *draft) { inline(d, []any{}) }), refused: these("instance-group google_compute_instance_group.a")},
		{name: "inline member unknown", edit: plain(func(d *draft) { inline(d, unknown{}) }), refused: these("unknown-value google_compute_instance_group.a")},
		{name: "inline member rebuilt", edit: plain(func(d *draft) { inline(d, unknown{}); d.vm("a").replace(nil) }), refused: these("replace " + vm)},
	})
}

func sha256Hex(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestAnInterfaceThatGainsAPublicAddressIsListed(t *testing.T) {
	public := object{"network_interface": nic("untrust", unknown{})}
	want := []guard.Detail{{Name: "interface 0", Value: "subnetwork untrust, a new private IP, a new public IP", Public: true}}
	for name, edit := range map[string]func(*draft){
		"in place":      func(d *draft) { d.vm("a").update(public) },
		"by a redeploy": func(d *draft) { d.bump("a").replace(public) },
	} {
		d := firewalls()
		d.vm("a").before["network_interface"] = nic("untrust", nil)
		edit(d)
		d.bump("c") // which has its public address already
		result := d.judge(t)
		if got := result.Find(address.Firewall.Named("a")).Details; !slices.Equal(got, want) {
			t.Errorf("%s: the details are %v", name, got)
		}
		if got := result.Find(address.Firewall.Named("c")).Details; got != nil {
			t.Errorf("%s: a firewall that gains nothing has the details %v", name, got)
		}
	}
}
