package platform

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

// changeInterface gives a firewall's first interface other attributes before the plan and after it.
func (d *draft) changeInterface(key string, before, after object) {
	with := func(attributes object) []any {
		merged := nic("untrust", "192.0.2.1")
		maps.Copy(merged[0].(object), attributes)
		return merged
	}
	d.vm(key).update(object{"network_interface": with(after)}).before["network_interface"] = with(before)
}

func aliases(ranges ...any) object {
	blocks := []any{}
	for _, cidr := range ranges {
		blocks = append(blocks, object{"ip_cidr_range": cidr})
	}
	return object{"alias_ip_range": blocks}
}

func (d *draft) applied(key string, output object) {
	d.top["output_changes"] = object{"firewall_" + key: object{"actions": these("update"), "before": output}}
}

func (d *draft) record(key string, record intent.Record) {
	record.WrittenBy = intent.RecordAuthor
	text, _ := json.Marshal(record)
	for _, side := range []object{d.vm(key).before, d.vm(key).after} {
		side["name"], side["description"] = address.Suffixed(record.Name, record.Suffix), string(text)
	}
}

func TestUpdatesThatCutTraffic(t *testing.T) {
	both := func(before, after object) func(*draft) {
		return func(d *draft) { d.changeInterface("a", before, after); d.changeInterface("b", before, after) }
	}
	outage := these("fleet-outage firewall/a firewall/b")
	named := object{"access_config": []any{object{"nat_ip": "192.0.2.1", "public_ptr_domain_name": "fw."}}}
	runStories(t, firewalls, []story{
		{name: "PTR name", edit: both(nil, named), refused: outage},
		{name: "PTR name of one", edit: func(d *draft) { d.changeInterface("a", nil, named) }, does: these("update firewall/a"), says: "counts as going down"},
		{name: "first public IP", edit: both(object{"access_config": []any{}}, nil)},
		{name: "range added", edit: both(aliases("10.0.0.0/28"), aliases("10.0.1.0/28", "10.0.0.0/28"))},
		{name: "range removed", edit: both(aliases("10.0.1.0/28", "10.0.0.0/28"), aliases("10.0.0.0/28"))},
		{name: "range resized", edit: both(aliases("10.0.0.0/28"), aliases("10.0.0.0/27")), refused: outage},
		{name: "range unknown", edit: both(aliases("10.0.0.0/28"), aliases(unknown{})), refused: outage},
		{name: "no class", edit: both(nil, object{"igmp_query": "IGMP_QUERY_V2"}), refused: outage},
		{name: "no class, on the group", edit: func(d *draft) {
			d.bump("b")
			d.find(address.TypeInstanceGroup, "a").update(object{"instances": []any{"other"}})
		}, refused: outage},
		{name: "the peer has lost its public IP", edit: func(d *draft) {
			d.changeInterface("a", object{"access_config": []any{}}, nil)
			d.applied("a", object{"fleet": "edge", "public_ips": object{"0": "192.0.2.1"}})
			d.bump("b")
		}, refused: these("fleet-outage firewall/b firewall/a"), says: "lacks its public IP"},
	})
}

func TestUpdateWithNoClass(t *testing.T) {
	group := func() *draft {
		d := newDraft()
		d.intent.Groups["edge"] = intent.Group{}
		d.add(address.TypeGroup, "edge", "", object{"id": "1", "admin_state_up": true})
		return d
	}
	runStories(t, group, []story{
		{name: "listed", edit: func(d *draft) { d.changes[0].update(object{"description": "new"}) }},
		{name: "not listed", edit: func(d *draft) { d.changes[0].update(object{"admin_state_up": false}) }, refused: these("disruptive group/edge")},
	})
}

func TestSettingsThatGoogleWouldRefuse(t *testing.T) {
	bump := func(attributes object) func(*draft) {
		return func(d *draft) {
			vm := d.bump("a")
			vm.before["machine_type"], vm.after["machine_type"] = "n2-standard-4", "n2-standard-4"
			maps.Copy(vm.after, attributes)
		}
	}
	invalid := these("invalid-setting firewall/a")
	runStories(t, firewalls, []story{
		{name: "machine type, with no look-up", edit: bump(object{"machine_type": "n2-standrd-4"}), refused: invalid},
		{name: "known machine type, with no look-up", edit: bump(object{"machine_type": "n2-standard-8"}), says: "its machine type. If"},
		{name: "for a restart", edit: func(d *draft) { d.resize("a"); d.vm("a").after["machine_type"] = "n2-standard-7" }, refused: invalid},
		{name: "platform", edit: bump(object{"min_cpu_platform": "AMD Milan"}), refused: invalid, says: "To mend that, set min_cpu_platform"},
		{name: "platform that runs already", edit: func(d *draft) {
			bump(object{"min_cpu_platform": "AMD Milan"})(d)
			d.vm("a").before["min_cpu_platform"] = "AMD Milan"
		}},
		{name: "tags", edit: bump(object{"tags": slices.Repeat([]any{"x"}, 65)}), refused: invalid},
		{name: "secret machine type", edit: bump(object{"machine_type": sensitive{"n2-standrd-4"}}), says: "its machine type. If"},
	})
}

func TestWhatWasApplied(t *testing.T) {
	want := func(d *draft, name, suffix string) {
		d.want("a", func(f *intent.Firewall) { f.Name, f.Suffix = name, suffix })
		d.rebuild("a", object{"name": address.Suffixed(name, suffix)})
	}
	// Its address and its group tell nothing of its name.
	unrecorded := func(d *draft, live string) {
		d.vm("a").before["name"] = live
		d.want("a", func(f *intent.Firewall) { f.CustomAddressNames = true })
		d.changes = slices.DeleteFunc(d.changes, func(c *change) bool { return c.resourceType == address.TypeInstanceGroup })
	}
	replaced := these("replace firewall/a")
	runStories(t, firewalls, []story{
		{name: "name removed", edit: func(d *draft) { d.record("a", intent.Record{Name: "a-prod"}); want(d, "a", "") }, refused: replaced},
		{name: "name removed under a suffix", edit: func(d *draft) { d.record("a", intent.Record{Name: "a-prod", Suffix: "r2"}); want(d, "a", "r2") }, refused: replaced},
		{name: "name removed in a bump", edit: func(d *draft) { d.record("a", intent.Record{Name: "a-prod", Suffix: "r2"}); want(d, "a", "r3") }},
		{name: "suffix removed", edit: func(d *draft) { d.record("a", intent.Record{Name: "a", Suffix: "prod"}); want(d, "a", "") }, says: "Warning:"},
		{name: "no record, name or suffix removed", edit: func(d *draft) { unrecorded(d, "a-prod"); want(d, "a", "") }, refused: replaced},
		{name: "no record, name removed under a suffix", edit: func(d *draft) { unrecorded(d, "a-prod-r2"); want(d, "a", "r2") }, refused: replaced},
		{name: "no record, bump", edit: func(d *draft) { unrecorded(d, "a-r2"); want(d, "a", "r3") }, does: these("redeploy firewall/a")},
		{name: "no record, suffix removed", edit: func(d *draft) { d.vm("a").before["name"] = "a-r2"; want(d, "a", "") }, does: these("redeploy firewall/a")},
		{name: "no record, old commit under protect", edit: func(d *draft) { d.intent.Protect = true; unrecorded(d, "a-r3"); want(d, "a", "r2") },
			refused: these("suffix-goes-back firewall/a")},
		{name: "leaving the fleet with no name", edit: func(d *draft) {
			d.want("a", func(f *intent.Firewall) { f.Fleet = "" })
			d.applied("b", object{"fleet": ""})
			d.bump("a")
			d.bump("b")
		}, refused: these("fleet-outage firewall/a firewall/b")},
	})
}

func TestHeldBootstrap(t *testing.T) {
	booted := func(value string) func(*draft) {
		return func(d *draft) {
			d.record("a", intent.Record{Name: "a", BootedWith: map[string]string{"type": intent.BootDigest(value)}})
		}
	}
	for name, test := range map[string]struct {
		edit func(*draft)
		want string
	}{
		"as it booted":  {booted("dhcp"), "[]"},
		"changed since": {booted("static"), "[type]"},
		"left to others": {func(d *draft) {
			booted("static")(d)
			d.want("a", func(f *intent.Firewall) { f.IgnoredBootKeys = these("type") })
		}, "[]"},
		"no record": {func(*draft) {}, "[]"},
		"no record, changed": {func(d *draft) {
			d.vm("a").update(object{"metadata": object{"type": "dhcp", "vm-auth-key": "1", "x": "y"}})
		}, "[vm-auth-key]"},
	} {
		d := firewalls()
		test.edit(d)
		var held []string
		for _, setting := range d.judge(t).Objects[0].Held() {
			held = append(held, setting.Name)
		}
		if got := fmt.Sprint(held); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}

		d.bump("a")
		redeployed, want := d.judge(t).Objects[0], ""
		if len(held) > 0 {
			want = "The new VM takes what has changed since the old one booted: " + held[0] + "."
		}
		notes := guard.Where(redeployed.Notes, func(note string) bool { return strings.Contains(note, "booted") })
		if got := strings.Join(notes, ""); got != want || len(redeployed.Held()) > 0 {
			t.Errorf("%s: a redeploy says %q and holds %v", name, got, redeployed.Held())
		}
	}
}
