package platform

import (
	"encoding/json"
	"testing"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/platform/vmseries"
	"github.com/standpat/standpat/internal/rollout"
)

// lookUpPublicIP answers the look-up that a plan makes for 192.0.2.1, with the names of its reservations.
func (d *draft) lookUpPublicIP(status string, names ...string) {
	const dataSource = "google_compute_addresses"
	asks := intent.New("dev")
	asks.Firewalls["a"] = intent.Firewall{Needs: intent.Needs{Project: "p", Zone: "b", PublicIPs: []string{"192.0.2.1"}}}
	var blocks struct{ Check object }
	text, _ := json.Marshal(vmseries.Steps.LookUps(&rollout.Stack{Intent: asks}))
	_ = json.Unmarshal(text, &blocks) // without a block nothing is answered, and the story fails

	found := []any{}
	for _, name := range names {
		found = append(found, object{"name": name, "status": "IN_USE"})
	}
	for check := range blocks.Check {
		d.top["checks"] = append(d.top["checks"].([]any), object{"address": object{"to_display": "check." + check}, "status": status})
		read := d.add(dataSource, check, "", object{"project": "p", "addresses": found})
		read.actions, read.before, read.more = "read", nil, object{"mode": "data", "address": "data." + dataSource + "." + check}
	}
}

func TestGivenPublicIP(t *testing.T) {
	runStories(t, firewalls, []story{
		{name: "ephemeral in a redeploy", edit: func(d *draft) { d.bump("a"); d.lookUpPublicIP("pass") },
			refused: these("invalid-setting firewall/a"), says: "192.0.2.1 is ephemeral"},
		{name: "ephemeral in a restart", edit: func(d *draft) { d.resize("a"); d.lookUpPublicIP("pass") },
			refused: these("invalid-setting firewall/a"), says: "192.0.2.1 is ephemeral"},
		{name: "ephemeral while the VM stays up", edit: func(d *draft) { d.lookUpPublicIP("pass") }, does: these()},
		{name: "reserved", edit: func(d *draft) { d.bump("a"); d.lookUpPublicIP("pass", "front") }, does: these("redeploy firewall/a")},
		{name: "look-up denied", edit: func(d *draft) { d.bump("a"); d.lookUpPublicIP("fail") }, says: "whether the public IP 192.0.2.1 is reserved"},
	})
}

func TestReservingAnEphemeralIP(t *testing.T) {
	reserving := func() *draft {
		d := firewalls()
		d.add(address.TypeIP, "a_0_public", "", object{"name": "a-0-static", "address": "192.0.2.1"}).create()
		return d
	}
	hasNow := func(ip string) func(*draft) {
		return func(d *draft) {
			d.adopt("a")
			d.vm("a").update(nil).before["network_interface"] = nic("untrust", ip)
		}
	}
	lost, changed := these("public-ip firewall/a"), these("public-ip firewall/a", "adoption firewall/a")
	runStories(t, reserving, []story{
		{name: "in the import", edit: func(d *draft) { d.adopt("a"); d.lookUpPublicIP("pass") }, does: these("import firewall/a"), says: "is reserved as a-0-static"},
		{name: "after an import that failed", edit: func(*draft) {}, says: "is reserved as a-0-static"},
		{name: "with a restart", edit: func(d *draft) { d.resize("a") }, refused: lost, says: "would go down before"},
		{name: "restarted since", edit: hasNow("192.0.2.7"), refused: changed, says: "Write 192.0.2.7 in place of 192.0.2.1 in import.reserve_ips"},
		{name: "stopped since", edit: hasNow(""), refused: changed, says: "Start the VM"},
		{name: "reserved by hand", edit: func(d *draft) { d.adopt("a"); d.lookUpPublicIP("pass", "front") }, refused: lost, says: "already reserved as front"},
		{name: "reserved by a killed run", edit: func(d *draft) { d.lookUpPublicIP("pass", "a-0-static") }},
		{name: "reserved by a run that timed out", edit: func(d *draft) {
			r := d.find(address.TypeIP, "a_0_public").replace(nil).taint()
			r.before = object{"id": "x", "address": "192.0.2.1", "users": []any{"a"}}
		}, refused: these("address firewall/a"), says: "terraform untaint"},
	})
}
