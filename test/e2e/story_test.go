package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/neutron"
	"github.com/standpat/standpat/test/sandbox/oneflow"
	"github.com/standpat/standpat/test/story"
)

// TestStory holds standpat to its first three promises under plain `cdktf deploy`, with no guard.
func TestStory(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T, *sandbox.Sandbox)
	}{
		{"deploy", storyDeploys},
		{"an edit destroys nothing", storyEditDestroysNothing},
		{"a bump replaces only its own", storyBumpReplacesOnlyItsOwn},
		{"rules change in one push", storyRulesChangeInOnePush},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, sb.With(t)) }) {
			return // Each step starts from the one before.
		}
	}
}

func storyDeploys(t *testing.T, sb *sandbox.Sandbox) {
	story.Begin(sb)
	storyDeploy(sb)

	storyEqual(t, "images", storyImages(sb), map[string]string{"fw-a": compute.OldImage, "fw-b": compute.OldImage})
	for _, vm := range sb.Compute.Instances() {
		if !vm.Running || len(vm.PrivateIPs) != 3 || len(vm.PublicIPs) != 1 || len(vm.Groups) != 1 {
			t.Errorf("want a running VM with 3 private IPs, a public one and a group, got %+v", vm)
		}
	}
	storyEqual(t, "web VMs", storyWebVMs(sb), map[string]int{"shop-eu": 2, "shop-us": 2})
	storyEqual(t, "rules", sb.Neutron.Policy("ingress").Rules.Names(),
		strings.Fields("block-lab no-telnet https http ssh dns ntp smtp ftp vpn ping"))
	storyEqual(t, "the group's policy", sb.Neutron.Group("perimeter").IngressPolicyID, sb.Neutron.Policy("ingress").ID)
}

func storyEditDestroysNothing(t *testing.T, sb *sandbox.Sandbox) {
	vms, services := sb.Compute.Instances(), sb.OneFlow.Services()
	story.EditAndGrow(sb)
	log := storyDeploy(sb)

	storyEqual(t, "images", storyImages(sb), map[string]string{"fw-a": compute.OldImage, "fw-b": compute.OldImage, "fw-c": compute.NewImage})
	storyEqual(t, "the first two firewalls", sb.Compute.Instances()[:2], vms)
	storyEqual(t, "services", sb.OneFlow.Services(), services)
	storyEqual(t, "the template's web VMs", sb.OneFlow.Template("shop").Role("web").Cardinality, 3)
	storyCount(t, log, 1, oneflow.TemplateUpdates)
	storyCount(t, log, 0, journal.Match{Method: "DELETE"}, journal.Match{Path: "fw-[ab]"},
		oneflow.ServiceWrites, journal.Match{Service: neutron.Service})
}

func storyBumpReplacesOnlyItsOwn(t *testing.T, sb *sandbox.Sandbox) {
	vms, oldEU, us := sb.Compute.Instances(), sb.OneFlow.Service("shop-eu"), sb.OneFlow.Service("shop-us")
	story.Bump(sb)
	log := storyDeploy(sb)

	rebuilt, _ := sb.Compute.Instance("fw-a-r2")
	if rebuilt.ID == vms[0].ID {
		t.Errorf("fw-a was renamed and not rebuilt")
	}
	// All else is as it was, the IPs and the group included.
	vms[0].Name, vms[0].ID, vms[0].Image = "fw-a-r2", rebuilt.ID, compute.NewImage
	storyEqual(t, "firewalls", sb.Compute.Instances(), vms)
	storyCount(t, log, 1, journal.Match{Service: compute.Service, Method: "DELETE"}, oneflow.Instantiates)
	storyCount(t, log, 0, journal.Match{Path: "/addresses"}, journal.Match{Path: "fw-[bc]"}, journal.Match{Service: neutron.Service})

	storyEqual(t, "web VMs", storyWebVMs(sb), map[string]int{"shop-eu-r2": 3, "shop-us": 2})
	storyEqual(t, "shop-us", sb.OneFlow.Service("shop-us"), us)
	if !log.InOrder(oneflow.ServiceRunning(sb.OneFlow.Service("shop-eu-r2").ID), oneflow.ServiceStopping(oldEU.ID)) {
		t.Errorf("the old service stopped before the new one ran:\n%s", log)
	}
}

func storyRulesChangeInOnePush(t *testing.T, sb *sandbox.Sandbox) {
	before, mark := sb.Neutron.Policy("ingress").Rules.IDs(), sb.Journal.Mark()
	// An agent this slow leaves the group pending for the whole apply, so that a second write would get 409.
	sb.Neutron.SetAgentDelay(time.Hour)
	story.RewriteRules(sb)
	log := storyDeploy(sb)

	rules := sb.Neutron.Policy("ingress").Rules
	storyEqual(t, "rules", rules.Names(), strings.Fields("block-lab no-telnet no-smb ping https http ssh dns ntp smtp vpn"))
	written := slices.DeleteFunc(slices.Clone(rules), func(r neutron.Rule) bool { return slices.Contains(before, r.ID) })
	storyEqual(t, "new rules", written.Names(), []string{"no-smb", "ssh"})
	storyEqual(t, "the source of ssh", written[1].Source, "198.51.100.0/25")
	storyEqual(t, "rules in the project", len(sb.Neutron.Rules()), len(rules))

	pushes := sb.Neutron.Pushes(mark)
	if len(pushes) != 1 {
		t.Fatalf("the agent got %d pushes, want 1:\n%s", len(pushes), log)
	}
	storyEqual(t, "pushed rules", pushes[0].Ingress.IDs(), rules.IDs())
	storyCount(t, log, 0, journal.Match{Service: compute.Service}, journal.Match{Service: oneflow.Name})
}

// storyDeploy returns what the clouds recorded, once the next plan of each stack has proved empty.
func storyDeploy(sb *sandbox.Sandbox) journal.Entries {
	run := sb.CDKTFDeploy(story.File).Want(0)
	for _, stack := range []string{"dev-vmseries", "dev-oneflow", "dev-fwaas"} {
		sb.Stack(stack).AssertNoChanges()
	}
	return run.Journal
}

func storyImages(sb *sandbox.Sandbox) map[string]string {
	images := map[string]string{}
	for _, vm := range sb.Compute.Instances() {
		images[vm.Name] = vm.Image
	}
	return images
}

func storyWebVMs(sb *sandbox.Sandbox) map[string]int {
	counts := map[string]int{}
	for _, service := range sb.OneFlow.Services() {
		counts[service.Name] += len(service.Role("web").VMs)
	}
	return counts
}

func storyEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func storyCount(t *testing.T, log journal.Entries, want int, matches ...journal.Match) {
	t.Helper()
	for _, m := range matches {
		if got := len(log.Filter(m)); got != want {
			t.Errorf("%d calls match %+v, want %d:\n%s", got, m, want, log)
		}
	}
}
