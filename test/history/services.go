package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/standpat/standpat/test/sandbox/oneflow"
)

const (
	template = "oneflow.templates.shop."
	copies   = "oneflow.services."

	oneFlowStep = 20 * time.Millisecond
)

var services = platform{
	name: "oneflow",
	config: `version: 1
oneflow:
  version: "7.0"
  templates:
    shop:
      user_inputs: {COLOUR: "O|text|Colour| |blue"}
      roles: [{name: web, template_id: 4, cardinality: 2}]
  services:
    eu: {template: shop, timeouts: {create: 3s}}
    us: {template: shop, timeouts: {create: 3s}}
`,
	requests: changes{
		"bump eu":  bump(copies + "eu"),
		"bump us":  bump(copies + "us"),
		"bump all": bump(copies+"eu", copies+"us", copies+"asia"),
	},
	edits: changes{
		"cardinality":       cycle(template+"roles.0.cardinality", "2", "3", "1"),
		"description":       toggle(template+"description", "The shop"),
		"input of eu":       cycle(copies+"eu.inputs", "", "{COLOUR: red}", "{COLOUR: green}"),
		"on change of eu":   toggle(copies+"eu.lifecycle", "{on_change: redeploy}"),
		"name of eu":        cycle(copies+"eu.name", "", "eu-shop", "eu-store"),
		"permissions of us": cycle(copies+"us.permissions", "", `"640"`, `"660"`),
		"scale of eu":       cycle(copies+"eu.scale", "", "{web: 3}", "{web: 1}"),
		"overlap of us":     toggle(copies+"us.overlap", "false"),
		"us":                object("service/us", copies+"us", "{template: shop, timeouts: {create: 3s}}"),
		"asia":              object("service/asia", copies+"asia", "{template: shop, timeouts: {create: 3s}}"),
	},
	byHand: changes{
		"delete eu": onCopy("eu", func(s *site, id int) { s.must(s.OneFlow.Delete(id)) }),
		"scale eu":  onCopy("eu", func(s *site, id int) { _ = s.OneFlow.Scale(id, "web", 5) }), // OneFlow may refuse.
		"warn us":   onCopy("us", func(s *site, id int) { s.must(s.OneFlow.SetState(id, oneflow.Warning)) }),
		"delete template": func(s *site) {
			if id := s.OneFlow.Template("shop").ID; id >= 0 {
				s.must(s.OneFlow.Delete(id))
			}
		},
	},
	troubles: changes{
		"updates ignored":      func(s *site) { s.OneFlow.SetFault(oneflow.UpdateIgnored) },
		"updates refused":      func(s *site) { s.OneFlow.SetFault(oneflow.UpdateRefused) },
		"instantiates refused": func(s *site) { s.OneFlow.SetFault(oneflow.InstantiateRefused) },
		"deployments fail":     func(s *site) { s.OneFlow.SetFault(oneflow.DeploymentFails) },
		"deployments hang":     func(s *site) { s.OneFlow.SetFault(oneflow.DeploymentHangs) },
		"deployments end":      endOneFlowFaults,
		"mistype vm template":  func(s *site) { s.put(template+"roles.0.template_id", oneflow.MissingVMTemplate) },
	},
	otherRun: "apply",
	writes:   4,

	prepare: func(s *site) { s.OneFlow.SetStepTime(oneFlowStep) },
	mend: func(s *site) {
		s.correct(template+"roles.0.template_id", "999", "4")
		endOneFlowFaults(s)
	},
	settle:  settleServices,
	observe: observeServices,
	amiss:   servicesAmiss,
}

// onCopy returns the change that is made to the newest copy of a service that runs, if one does.
func onCopy(key string, change func(s *site, id int)) func(*site) {
	return func(s *site) {
		for _, c := range slices.Backward(s.OneFlow.Services()) {
			if strings.HasPrefix(c.Name, key) && c.State == oneflow.Running {
				change(s, c.ID)
				return
			}
		}
	}
}

func endOneFlowFaults(s *site) {
	s.OneFlow.SetFault(oneflow.NoFault)
	for _, c := range s.OneFlow.Services() {
		switch c.State {
		case oneflow.Deploying:
			s.must(s.OneFlow.FinishDeploying(c.ID))
		case oneflow.Warning:
			s.must(s.OneFlow.SetState(c.ID, oneflow.Running))
		}
	}
}

func settleServices(s *site) {
	passing := []oneflow.State{oneflow.Pending, oneflow.DeployingNets, oneflow.Undeploying, oneflow.UndeployingNets, oneflow.Scaling, oneflow.Cooldown}
	for slices.ContainsFunc(s.OneFlow.Services(), func(c oneflow.Service) bool { return slices.Contains(passing, c.State) }) {
		time.Sleep(oneFlowStep)
	}
	time.Sleep(3 * oneFlowStep) // Deploying passes too, unless it hangs.
}

// observeServices tells the watch whose copy each is, since a service may be renamed as it is redeployed.
func observeServices(s *site, _ run) (allowed []string, check func() string) {
	for _, c := range s.OneFlow.Services() {
		key, _, _ := strings.Cut(c.Name, "-")
		s.Watch.Service(cmp.Or(as[string](s.get(copies+key+".name")), key), c.ID)
	}
	for _, address := range as[[]any](s.get("retire")) {
		allowed = append(allowed, as[string](address))
	}
	if s.get(copies+"us.overlap") == false {
		allowed = append(allowed, "service/us")
	}
	return allowed, func() string { return "" }
}

func servicesAmiss(s *site) string {
	for _, key := range s.keys(copies) {
		suffix := as[string](s.get(copies + key + ".redeploy"))
		runs := func(c oneflow.Service) bool {
			return strings.HasPrefix(c.Name, key) && strings.HasSuffix(c.Name, suffix) && (c.State == oneflow.Running || c.State == oneflow.Warning)
		}
		if !slices.ContainsFunc(s.OneFlow.Services(), runs) {
			return "no copy of " + s.fullName(copies, key) + " runs"
		}
	}
	wanted := s.get(template + "roles.0.cardinality")
	if !slices.ContainsFunc(s.OneFlow.Templates(), func(t oneflow.Document) bool { return t.Role("web").Cardinality == wanted }) {
		return "no template has the configured cardinality"
	}
	return ""
}
