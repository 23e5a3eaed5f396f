package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/neutron"
)

var (
	policyWrites      = journal.Match{Service: neutron.Service, Method: http.MethodPut, Path: "firewall_policies/"}
	policyRuleCreates = journal.Match{Service: neutron.Service, Method: http.MethodPost, Path: "firewall_rules$"}
	policyRuleEdits   = journal.Match{Service: neutron.Service, Method: http.MethodPut, Path: "firewall_rules/"}
	policyRuleDeletes = journal.Match{Service: neutron.Service, Method: http.MethodDelete, Path: "firewall_rules/"}
)

// A policyRule is a TCP rule, written NAME ACTION PORT.
type policyRule string

func policyRuleList(n int) []policyRule {
	rules := make([]policyRule, n)
	for i := range rules {
		// The names do not sort as they are listed.
		rules[i] = policyRule(fmt.Sprintf("r%d %s %d", n-i, []string{"allow", "deny", "reject"}[i%3], 1000+i))
	}
	return rules
}

func policyRulesOf(live neutron.Rules) (rules []policyRule) {
	for _, rule := range live {
		rules = append(rules, policyRule(rule.Name+" "+rule.Action+" "+rule.DestinationPort))
	}
	return rules
}

// A policySite is a group on one port, with a policy for each direction.
type policySite struct {
	*sandbox.Sandbox
	t     *testing.T
	stack *sandbox.Root
	port  string

	ingressKey      string
	ingress, egress []policyRule
}

func newPolicySite(t *testing.T, ingress, egress []policyRule) *policySite {
	sb := sandbox.New(t)
	sb.Neutron.SetQuota(neutron.Quota{Rules: 400})
	s := &policySite{Sandbox: sb, t: t, stack: sb.Stack("dev-fwaas"), port: sb.Neutron.CreatePort(), ingressKey: "in", ingress: ingress, egress: egress}
	s.synth()
	s.stack.Apply()
	s.assertLive()
	return s
}

func (s *policySite) synth() {
	list := func(rules []policyRule) string {
		var items []string
		for _, rule := range rules {
			field := strings.Fields(string(rule))
			items = append(items, fmt.Sprintf("{name: %s, action: %s, protocol: tcp, destination_port: %s}", field[0], field[1], field[2]))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	s.Write("dev.yaml", fmt.Sprintf(`version: 1
fwaas:
  quota: 400
  policies:
    %s: {rules: %s}
    out: {rules: %s}
  groups:
    edge: {ingress: %[1]s, egress: out, ports: [%[4]s]}
`, s.ingressKey, list(s.ingress), list(s.egress), s.port))
	s.Synth("dev.yaml")
}

// assertLive requires the configured rules, in order, and no others.
func (s *policySite) assertLive() {
	s.t.Helper()
	in, out := s.Neutron.Policy(s.ingressKey), s.Neutron.Policy("out")
	if diff := cmp.Diff([][]policyRule{s.ingress, s.egress}, [][]policyRule{policyRulesOf(in.Rules), policyRulesOf(out.Rules)}); diff != "" {
		s.t.Fatalf("the live rules are not as written:\n%s", diff)
	}
	if group := s.Neutron.Group("edge"); group.IngressPolicyID != in.ID || group.EgressPolicyID != out.ID || len(s.Neutron.Policies()) != 2 {
		s.t.Fatalf("the group is %+v, and the policies are %+v", group, s.Neutron.Policies())
	}
	if got, want := len(s.Neutron.Rules()), len(s.ingress)+len(s.egress); got != want {
		s.t.Fatalf("Neutron has %d rules, want %d", got, want)
	}
}

// change synthesizes an edit and lets deploy apply it, while the agent does not answer. Every list
// that the agent gets must be the old one or the new one. It returns the pushes.
func (s *policySite) change(edit, deploy func()) []neutron.Push {
	s.t.Helper()
	oldIngress, oldEgress := slices.Clone(s.ingress), slices.Clone(s.egress)
	s.Neutron.SetAgentDelay(time.Hour)
	mark := s.Journal.Mark()
	edit()
	s.synth()
	deploy()
	s.Neutron.Settle()

	pushes := s.Neutron.Pushes(mark)
	for _, push := range pushes {
		in, out := policyRulesOf(push.Ingress), policyRulesOf(push.Egress)
		if !slices.Equal(in, oldIngress) && !slices.Equal(in, s.ingress) || !slices.Equal(out, oldEgress) && !slices.Equal(out, s.egress) {
			s.t.Fatalf("the agent got a list that is neither old nor new: %q and %q", in, out)
		}
	}
	s.assertLive()
	return pushes
}

// changeInOneStep requires one policy write and one push, and that only the changed rules are touched.
func (s *policySite) changeInOneStep(created, deleted int, edit func()) {
	s.t.Helper()
	var run sandbox.Result
	pushes := s.change(edit, func() { run = s.stack.Apply() })
	got := []int{len(pushes), len(run.Journal.Filter(policyWrites)), len(run.Journal.Filter(policyRuleCreates)), len(run.Journal.Filter(policyRuleDeletes))}
	if want := []int{1, 1, created, deleted}; !slices.Equal(got, want) || len(run.Journal.Writes()) != 1+created+deleted {
		s.t.Fatalf("pushes, policy writes, creates and deletes are %v, want %v:\n%s", got, want, run.Journal)
	}
}

// policyShuffle inserts a rule, removes one, edits two and moves one.
func policyShuffle(rules []policyRule) []policyRule {
	last := len(rules) - 1
	rules = slices.Concat(rules[last:], rules[:4], []policyRule{"new deny 23"}, rules[5:last])
	rules[2] += "0"
	rules[3] = "re" + rules[3]
	return rules
}

func TestPolicyChangesInOneStep(t *testing.T) {
	t.Parallel()
	s := newPolicySite(t, policyRuleList(11), policyRuleList(1))
	s.stack.AssertNoChanges()

	s.changeInOneStep(3, 3, func() { s.ingress = policyShuffle(s.ingress) })
	s.stack.AssertNoChanges()
	s.changeInOneStep(0, 0, func() { slices.Reverse(s.ingress) })
	s.changeInOneStep(0, 2, func() { s.ingress = s.ingress[2:] })

	t.Log("a policy gets a new key")
	s.change(func() { s.ingressKey = "inbound" }, func() {
		s.Neutron.SetAgentDelay(300 * time.Millisecond) // the provider waits for the group
		if pushes := s.stack.Apply().Journal.Filter(journal.Match{Method: journal.Event, Path: neutron.Pushed}); len(pushes) != 1 {
			t.Errorf("got the pushes:\n%s", pushes)
		}
	})

	t.Log("a policy is emptied")
	s.changeInOneStep(0, 9, func() { s.ingress = nil })
	s.stack.AssertNoChanges()

	s.Neutron.SetAgentDelay(0)
	s.stack.Apply("-destroy")
	if rules, policies, groups := s.Neutron.Rules(), s.Neutron.Policies(), s.Neutron.Groups(); len(rules)+len(policies)+len(groups) > 0 {
		t.Errorf("a destroy left %v, %v and %v", rules, policies, groups)
	}
}

func TestPolicyOf144Rules(t *testing.T) {
	t.Parallel()
	s := newPolicySite(t, policyRuleList(144), nil)
	s.changeInOneStep(3, 3, func() { s.ingress = policyShuffle(s.ingress) })
	s.stack.AssertNoChanges()

	s.Edit("dev.yaml", "  quota: 400\n", "")
	s.Standpat("validate", "-f", "dev.yaml").Want(0, "warning", "144 rules", "quota of 100")
}

func TestPolicySurvivesFailedApplies(t *testing.T) {
	t.Parallel()
	s := newPolicySite(t, policyRuleList(11), policyRuleList(2))

	t.Log("each kind of write fails in turn, and the retries carry on")
	pushes := s.change(func() { s.ingress = policyShuffle(s.ingress) }, func() {
		for _, write := range []journal.Match{policyRuleCreates, policyWrites, policyRuleDeletes} {
			s.Journal.FailNth(1, write, http.StatusForbidden)
			s.stack.TryApply().Want(1, journal.FaultMessage)
		}
		s.stack.Apply()
	})
	if len(pushes) != 1 {
		t.Errorf("got %d pushes, want 1", len(pushes))
	}

	t.Log("an edit that failed is taken back")
	before := s.ingress
	pushes = s.change(func() { s.ingress = append([]policyRule{"first allow 7"}, s.ingress[1:]...) }, func() {
		s.Journal.FailNth(1, policyWrites, http.StatusConflict)
		s.stack.TryApply().Want(1)
		s.ingress = before
		s.synth()
		s.stack.Apply()
	})
	if len(pushes) != 0 {
		t.Errorf("got %d pushes, want none", len(pushes))
	}

	t.Log("both policies of the group change, and it takes one write at a time")
	s.change(func() { s.ingress, s.egress = s.ingress[1:], []policyRule{"dns allow 53"} }, func() {
		// Neutron may let two writes through that arrive together.
		s.stack.TryApply("-parallelism=1").Want(1, "PENDING_UPDATE")
		s.Neutron.Settle()
		s.stack.Apply()
	})
	s.stack.AssertNoChanges()

	if edits := s.Journal.All().Filter(policyRuleEdits); len(edits) > 0 {
		t.Errorf("rules were edited in place:\n%s", edits)
	}
}
