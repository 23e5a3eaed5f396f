package history

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxRuns is how often an operator tries before giving up.
const maxRuns = 8

// A remedy is one sort of advice that a run can print. An operator does what it says, and may
// change how the next run is made.
type remedy struct {
	pattern *regexp.Regexp
	follow  func(s *site, next *run, what string) // what is the pattern's first group
}

// remedies are in the order in which an operator tries them. Giving up the edit comes late.
var remedies = []remedy{
	{regexp.MustCompile(`(?m)((?:terraform|tofu) (?:-chdir=\S+ )?(?:import|state rm|state mv|untaint|force-unlock) .*)$`), runTerraform},
	{regexp.MustCompile(`(?:First start firewall/|gcloud compute instances start )([\w-]+)`), func(s *site, _ *run, name string) { s.Compute.StartInstance(s.vm(name)) }},
	{regexp.MustCompile(`oneflow recover (\d+)`), recoverService},
	{regexp.MustCompile(`retire: \[(.+?)\]`), func(s *site, _ *run, addresses string) {
		s.put("retire", append(as[[]any](s.get("retire")), as[[]any](s.decode("["+addresses+"]"))...))
	}},
	{regexp.MustCompile(`(allow_restart): true`), func(s *site, _ *run, key string) { s.put(fleet+"lifecycle."+key, true) }},
	{regexp.MustCompile(`(explicit_deny): true`), func(s *site, _ *run, key string) { s.put("fwaas."+key, true) }},
	{regexp.MustCompile(`group/(\w+) is ERROR.* change the description of one of its policies`), func(s *site, _ *run, key string) {
		description := lists + cmp.Or(as[string](s.get(groups+key+".ingress")), "in") + ".description"
		s.put(description, as[string](s.get(description))+"Again.")
	}},
	{regexp.MustCompile(`openstack firewall group set --port PORT (\S+)`), func(s *site, _ *run, id string) {
		s.must(s.Neutron.Call(http.MethodPut, "firewall_groups/"+id, s.decode("firewall_group: {ports: ["+s.ports["db"]+"]}"), nil)) // Only core is ever deleted.
		s.settle()
	}},
	{regexp.MustCompile(`(?m)(firewall/\S+)\n(?: {4}.*\n)*? {4}.*To give the address up, redeploy it too`), redeploy},
	{regexp.MustCompile(`(?:To rebuild it|and rebuild), run: standpat redeploy (\S+)`), redeploy},
	{regexp.MustCompile(`(service/\w+) .*\n?.*(?:a value that neither has|use a later one)`), func(s *site, _ *run, address string) {
		bump(copies + path.Base(address))(s)
	}},
	{regexp.MustCompile(`standpat apply (--rolling)`), func(_ *site, next *run, _ string) { next.rolling = true }},
	{acceptable, func(_ *site, next *run, refusal string) { next.accepted = append(next.accepted, refusal) }},
	{regexp.MustCompile(`(?i)(run (?:the|this) (?:command )?again)`), func(*site, *run, string) {}},
	{regexp.MustCompile(`(?i)\b(undo|restore|put it back|two applies|apply of its own|apply that alone|separately|retire it then)\b`), func(s *site, _ *run, _ string) {
		s.Write(configFile, s.lastGood)
		s.platform.mend(s)
	}},
	{regexp.MustCompile(`(?:mend it|or), (?:or )?run: standpat redeploy (\S+)`), redeploy},
	{regexp.MustCompile(`To give it another VM first, .* run: standpat redeploy (\S+)`), redeploy},
}

// acceptable matches a refusal that can be accepted, from its cause to its ID.
var acceptable = regexp.MustCompile(`(?m)^ *refused +(.*\n(?:.*\n)?? *To let this one through, pass: --accept \w+)`)

func runTerraform(s *site, _ *run, line string) {
	advised := s.Command("sh", "-c", line)
	if advised.Stdin = strings.NewReader("yes\n"); !strings.Contains(line, "-chdir=") {
		advised.Dir = s.stack().Dir
	}
	if result := advised.Run(); result.Code != 0 {
		s.fail("an advised command works", result)
	}
}

func redeploy(s *site, _ *run, address string) {
	if result := s.Standpat("redeploy", "-f", configFile, address); result.Code != 0 {
		s.fail("an advised command works", result)
	}
}

func recoverService(s *site, _ *run, id string) {
	number, err := strconv.Atoi(id)
	s.must(err)
	s.must(s.OneFlow.Recover(number))
	s.settle()
}

// recover ends every fault, and then does what each run says until one succeeds. Plain Terraform
// gives no advice of its own, so once it has failed the operator turns to standpat apply.
func (s *site) recover() {
	s.troubled = false
	s.platform.mend(s)
	s.settle()
	if s.runner == Terraform && s.apply(Terraform, run{}).Code == 0 && s.platform.amiss(s) == "" {
		return
	}

	var (
		next     run
		followed []string
		story    strings.Builder
	)
	for range maxRuns {
		o := s.apply(Standpat, next)
		if o.Code == 0 {
			s.checkTerraformAgrees()
			return
		}
		fmt.Fprintln(&story, o.Result)
		if len(o.Journal.Writes()) > 0 {
			followed = nil // Things have moved on, so the same advice may do more.
		}
		advice := s.followAdvice(o.Output(), &next, followed)
		if advice == nil {
			s.fail("a run that fails gives advice that has not been tried", &story)
		}
		s.owner.Logf("following %q", advice)
		fmt.Fprintf(&story, "--- following %q\n\n", advice)
		followed = append(followed, advice...)
	}
	s.fail("following the advice converges", &story)
}

// followAdvice follows every piece of the first sort of advice that has a new one, and returns them.
func (s *site) followAdvice(output string, next *run, followed []string) (advice []string) {
	for _, r := range remedies {
		for _, match := range r.pattern.FindAllStringSubmatch(output, -1) {
			if !slices.Contains(followed, match[0]) && !slices.Contains(advice, match[0]) {
				r.follow(s, next, match[1])
				advice = append(advice, match[0])
			}
		}
		if advice != nil {
			break
		}
	}
	return advice
}

// checkTerraformAgrees requires that a pipeline can carry on after standpat apply has put things right.
func (s *site) checkTerraformAgrees() {
	if s.runner != Terraform {
		return
	}
	if o := s.apply(Terraform, run{}); o.Code != 0 || len(o.Journal.Writes()) > 0 {
		s.fail("plain Terraform has nothing to write after standpat apply", o.Result)
	}
}
