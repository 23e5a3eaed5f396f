package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/story"
)

func namesRename(sb *sandbox.Sandbox, oldNew ...string) {
	for i := 0; i < len(oldNew); i += 2 {
		sb.Standpat("rename", "-f", "dev.yaml", oldNew[i], oldNew[i+1]).Want(0)
	}
}

func TestNamesChangeNothingInACloud(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	story.Begin(sb)
	sb.Edit("dev.yaml", "version: 1\n", "version: 1\nprotect: true\n", "shop-us: {", "shop-us: {redeploy: r1, lifecycle: {on_change: redeploy}, ")
	applyCommand(sb).Run().Want(0)

	t.Log("The guard's remedy for a new key is the entry that keeps the object.")
	sb.Edit("dev.yaml", "shop-eu:", "store-eu:")
	const entry = "moved: [{from: service/shop-eu, to: service/store-eu}]"
	sb.Standpat("plan", "-f", "dev.yaml", "--stack", "oneflow").Want(3, entry)
	sb.Write("dev.yaml", sb.Read("dev.yaml")+entry+"\n")

	t.Log("Each kind gets a new key, one of them twice, and the file gets a new name.")
	namesRename(sb, "firewall/fw-a", "edge-1", "template/shop", "store", "service/shop-us", "us", "service/us", "store-us",
		"policy/ingress", "inbound", "group/perimeter", "border")
	sb.Write("lab.yaml", sb.Read("dev.yaml")+"environment: dev\n")
	applyMust(t, os.Remove(sb.Path("dev.yaml")))
	apply := []string{"apply", "-f", "lab.yaml", "--auto-approve"}
	applyWantNoWrites(t, sb.Standpat(apply...).Want(0, "It was firewall/fw-a until now", "It was service/shop-us until now", "Plan: 6 to move."))
	sb.Standpat("status", "-f", "lab.yaml", "--detailed-exitcode").Want(0)

	t.Log("What is forgotten keeps running, also through a destroy.")
	sb.Write("lab.yaml", "version: 1\nprotect: true\nenvironment: dev\nforget: [firewall/edge-1, firewall/fw-b, "+
		"template/store, service/store-eu, service/store-us, policy/inbound, group/border]\n")
	applyWantNoWrites(t, sb.Standpat(apply...).Want(0, "Plan: 7 to forget."))
	applyWantNoWrites(t, sb.Standpat("destroy", "-f", "lab.yaml", "--confirm", "dev").Want(0, "Nothing is deployed"))
}

func TestNamesUnderPlainTerraform(t *testing.T) {
	t.Parallel()
	for way, inModule := range map[string]bool{"resources": false, "module": true} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := newFirewallSite(t, sandbox.NewLong(t), protectConfig, inModule)
			s.deploy()
			namesRename(s.Sandbox, "firewall/fw-a", "edge-1", "firewall/edge-1", "edge-2")

			t.Log("A new key hides nothing from the stack's checks, nor a peer from the guard's.")
			s.stops([]string{"a1", "a2", "b1", "b2"}, "firewall/edge-2 and firewall/fw-b of the fleet edge would go down at the same time")
			before := s.Read("dev.yaml")
			s.Edit("dev.yaml", "    edge:\n", "    first: &edge\n", "a1", "a2",
				protectPeer, "    edge:\n      <<: *edge\n      firewalls:\n        fw-b: {redeploy: b2, zone: us-east1-c}\n")
			s.Standpat("plan", "-f", "dev.yaml").Want(3, "fleet: edge -> first", "of the fleet edge would go down at the same time")
			s.Write("dev.yaml", before)
			firewallWantCalls(t, "the new key", s.deploy())

			s.deploy("a1", "a2")
			s.vm("fw-a-a2")

			s.Edit("dev.yaml", protectPeer, "", "protect:", "forget: [firewall/fw-b]\nprotect:")
			firewallWantCalls(t, "forgetting", s.deploy())
			s.Standpat("destroy", "-f", "dev.yaml", "--confirm", "dev").Want(0)
			firewallWant(t, "the VMs and addresses left", []int{len(s.Compute.Instances()), len(s.Compute.Addresses())}, []int{1, 2})
			firewallWant(t, "the groups of the forgotten firewall", len(s.vm("fw-b-b1").Groups), 1)
		})
	}
}

func TestNamesFromGo(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	app, stack := sb.Build("test/e2e/apps/names"), sb.Stack("site")
	port := sb.Neutron.CreatePort()
	synth := func(args ...string) string {
		args = append([]string{"-port", port}, args...)
		sb.Command(app, args...).Run().Want(0)
		return app + " " + strings.Join(args, " ")
	}
	synth()
	stack.Apply()

	t.Log("New keys are refused, until the program says that they are moves.")
	synth("-key", "new")
	applyWantNoWrites(t, stack.TryApply().Want(1, "firewall/old"+protectLeft))
	moved := synth("-key", "new", "-moved", "old")
	sb.Standpat("plan", "--app", moved).Want(0, "It was service/old until now", "Plan: 5 to move.")
	applyWantNoWrites(t, stack.Apply())

	t.Log("A destroy would delete what is about to be forgotten, so it is refused.")
	synth("-key", "new", "-forget")
	applyWantNoWrites(t, stack.TryApply("-destroy").Want(1, "run standpat destroy"))
	applyWantNoWrites(t, stack.Apply())
	if left := stack.Run("state", "list").Want(0).Stdout; strings.Count(left, "\n") != 1 {
		t.Errorf("want only the stack's own record in the state, got:\n%s", left)
	}
}
