package platform

import (
	"testing"

	"github.com/standpat/standpat/internal/model/address"
)

func TestNames(t *testing.T) {
	forget := func(action string) func(*draft) {
		return func(d *draft) {
			d.remove("a", action)
			d.intent.Forget = append(d.intent.Forget, address.Firewall.Named("a"))
		}
	}
	runStories(t, firewalls, []story{
		{name: "forgotten", edit: forget("forget"), does: these("forget firewall/a"), says: "keeps running"},
		{name: "forgotten, and deleted", edit: forget("delete"), refused: these("delete firewall/a"), says: "meant to be forgotten"},
		{name: "forgotten, and destroyed with the stack", edit: func(d *draft) { forget("delete")(d); d.options.Destroy = true }, refused: these("delete firewall/a")},
		{
			name: "moved to a key that is taken",
			edit: func(d *draft) {
				d.remove("a", "delete")
				d.intent.Moved = map[address.Object]address.Object{address.Firewall.Named("b"): address.Firewall.Named("a")}
			},
			refused: these("delete firewall/a"), says: "the state already has the new key",
		},
		{name: "another fleet", edit: func(d *draft) { d.applied("a", object{"fleet": "core"}) }, does: these("move firewall/a"), says: "core"},
		{name: "a record", edit: func(d *draft) { d.add(address.TypeData, address.KeptRecord, "firewall/c", object{}).drop("delete") }, does: these()},
	})
}
