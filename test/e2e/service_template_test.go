package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

type serviceJSON = map[string]any

// A serviceGenerator makes valid templates, in all the spellings that end in a perpetual diff if
// they are sent as they are.
type serviceGenerator struct {
	*rand.Rand
	routers bool
}

func servicePick[T any](g serviceGenerator, choices ...T) T { return choices[g.IntN(len(choices))] }

// maybe sets a key to one of the values, half of the time.
func (g serviceGenerator) maybe(o serviceJSON, key string, values ...any) {
	if g.IntN(2) == 0 {
		o[key] = servicePick(g, values...)
	}
}

func (g serviceGenerator) integer(n int) any { return servicePick[any](g, n, n, strconv.Itoa(n)) }

func (g serviceGenerator) text() string {
	var b strings.Builder
	for range 1 + g.IntN(4) {
		b.WriteString(servicePick(g, "a", " ", "é", "日本", `"`, `\n`, "\n", "\t", "$", "${", "$${x}", "%{", "%s", "}", "<&>", ", ", "=", "# ", "//",
			"${db.template.name}", "${TfToken[TOKEN.1]}", "-1.888154589708815e+289", "1.10", "null"))
	}
	return b.String()
}

func (g serviceGenerator) anything(depth int) any {
	if depth > 0 && g.IntN(2) == 0 {
		return servicePick[any](g, []any{g.anything(depth - 1), g.anything(depth - 1)}, serviceJSON{g.text(): g.anything(depth - 1)})
	}
	return servicePick[any](g, g.text(), "", nil, true, false, 0, -7, 1<<40, 0.25, []any{}, serviceJSON{})
}

// template returns one template twice: as config, and as an existing file of either dialect.
func (g serviceGenerator) template(name string) (config, file serviceJSON) {
	body, extra := serviceJSON{"name": name}, serviceJSON{}
	g.maybe(body, "description", "", g.text(), nil)
	g.maybe(body, "deployment", "none", "straight")
	g.maybe(body, "shutdown_action", "terminate", "shutdown-hard")
	g.maybe(body, "ready_status_gate", true, false)
	g.maybe(body, "automatic_deletion", true, false)
	g.maybe(body, "user_inputs", serviceJSON{}, serviceJSON{"SIZE": "O|text|" + g.text()})
	g.maybe(body, "user_inputs_values", serviceJSON{"SIZE": "big"}, serviceJSON{"COUNT": 3})
	g.maybe(body, "networks", nil, serviceJSON{}, serviceJSON{"Public": "M|network|| |id:1", "Own": "M|network|| |template_id:2"})
	g.maybe(body, "networks_values", []any{}, []any{serviceJSON{"Public": serviceJSON{"id": g.integer(4)}}})
	g.maybe(extra, "logo", g.text())
	g.maybe(extra, "x-notes", g.anything(3))

	in6 := g.IntN(2) == 0
	var names, configRoles, fileRoles []any
	for i := range 1 + g.IntN(4) {
		role, extra := g.role(names, g.routers && !in6), serviceJSON{}
		role["name"] = fmt.Sprintf("%s_%d", servicePick(g, "db", "Web", "9"), i)
		g.maybe(extra, "x-notes", g.anything(2))
		names = append(names, role["name"])
		configRoles = append(configRoles, serviceMerged(role, serviceJSON{"extra": extra}))
		fileRoles = append(fileRoles, serviceInDialect(serviceMerged(role, extra), in6))
	}
	config = serviceMerged(body, serviceJSON{"roles": configRoles, "extra": extra})
	file = serviceInDialect(serviceMerged(body, serviceJSON{"roles": fileRoles, "name": name + " from a file"}, extra), in6)
	g.maybe(file, "registration_time", 1700000000)
	wrapped := serviceJSON{"TEMPLATE": serviceJSON{"BODY": file}}
	return config, servicePick(g, file, wrapped, serviceJSON{"DOCUMENT": wrapped})
}

func (g serviceGenerator) role(earlier []any, mayRoute bool) serviceJSON {
	role := serviceJSON{"template_id": g.integer(g.IntN(9))}
	g.maybe(role, "parents", nil, []any{}, append([]any{}, earlier[:g.IntN(len(earlier)+1)]...))
	g.maybe(role, "cardinality", 0, g.integer(1), g.integer(2))
	g.maybe(role, "on_hold", false)
	g.maybe(role, "user_inputs", serviceJSON{}, serviceJSON{"POOL": "M|number|| |5"})
	g.maybe(role, "template_contents", serviceJSON{}, serviceJSON{
		"NOTE": g.text(), "MEMORY": 2048, "CPU": 0.5, "EMPTY": "",
		"NIC":     []any{serviceJSON{"NETWORK_ID": "3", "FLOATING_IP": "YES"}},
		"CONTEXT": serviceJSON{"MOTD": g.text()},
	})
	if mayRoute && g.IntN(3) == 0 {
		role["type"] = "vr"
		return role
	}
	g.maybe(role, "type", "vm")
	g.maybe(role, "cooldown", 0, g.integer(60))
	g.maybe(role, "min_vms", nil, 0)
	if g.IntN(2) == 0 {
		role["min_vms"], role["max_vms"] = g.integer(0), g.integer(9)
		g.maybe(role, "elasticity_policies", []any{}, []any{serviceJSON{
			"type": servicePick(g, "CHANGE", "PERCENTAGE_CHANGE"), "adjust": g.integer(-10), "min_adjust_step": g.integer(1),
			"period": g.integer(0), "period_number": g.integer(3), "cooldown": g.integer(0),
			"expression": servicePick(g, "A>1", `"A" <> B`, "A > 1.5 && (B<=-2 || !C=3)"),
		}})
		when := servicePick(g, serviceJSON{"recurrence": "*/10 8-18 * jan mon-fri"}, serviceJSON{"recurrence": "@daily"},
			serviceJSON{"start_time": "1900000000"}, serviceJSON{"start_time": "2030-01-01T10:00:00Z"})
		g.maybe(role, "scheduled_policies", []any{serviceMerged(when, serviceJSON{"type": "CARDINALITY", "adjust": g.integer(0)})})
	}
	return role
}

func serviceMerged(objects ...serviceJSON) serviceJSON {
	merged := serviceJSON{}
	for _, o := range objects {
		maps.Copy(merged, o)
	}
	return merged
}

func serviceInDialect(o serviceJSON, in6 bool) serviceJSON {
	if !in6 {
		return o
	}
	for key7, key6 := range map[string]string{"template_id": "vm_template", "user_inputs": "custom_attrs", "user_inputs_values": "custom_attrs_values"} {
		if value, ok := o[key7]; ok {
			o[key6] = value
			delete(o, key7)
		}
	}
	if _, ok := o["template_contents"]; ok {
		o["vm_template_contents"] = "NIC = [\n  NAME = \"_NIC0\",\n  NETWORK_ID = 3 ]\nHOST=\"${db.name}\"\n"
	}
	delete(o, "template_contents")
	delete(o, "type")
	return o
}

func (s *serviceSite) writeJSON(name string, value any) {
	s.t.Helper()
	text, err := json.Marshal(value)
	s.must(err)
	s.Write(name, string(text))
}

// asJSON returns value as the simulator's snapshots have it.
func (s *serviceSite) asJSON(value any) (decoded any) {
	s.t.Helper()
	text, err := json.Marshal(value)
	s.must(err)
	s.must(json.Unmarshal(text, &decoded))
	return decoded
}

// STANDPAT_TEST_SEED picks other templates.
func TestServiceTemplatesPlanClean(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("STANDPAT_TEST_SEED"), 10, 64)
	serviceDialects(t, sandbox.New, func(s *serviceSite) {
		g := serviceGenerator{Rand: rand.New(rand.NewPCG(seed, 0)), routers: !s.is6}
		typed, templates, services := map[string]serviceJSON{}, serviceJSON{}, serviceJSON{}
		apply := func() sandbox.Result {
			s.writeJSON("dev.yaml", serviceJSON{"version": 1, "extends": "_version.yaml", "oneflow": serviceJSON{"templates": templates, "services": services}})
			s.Synth("dev.yaml")
			return s.stack.Apply()
		}
		const count, started = 25, 4
		for i := range count {
			key := fmt.Sprintf("t%d", i)
			config, file := g.template(key)
			s.writeJSON(key+".json", file)
			typed[key], templates[key], templates[key+"-file"] = config, config, serviceJSON{"body_file": key + ".json"}
			if i < started {
				services[key], services[key+"-file"] = serviceJSON{"template": key}, serviceJSON{"template": key + "-file"}
			}
		}
		apply()
		s.stack.AssertNoChanges()
		s.running(slices.Collect(maps.Keys(services))...)

		for key, config := range typed {
			for _, name := range []string{key, key + " from a file"} {
				stored := s.OneFlow.Template(name)
				for extra, value := range config["extra"].(serviceJSON) {
					s.equal(name+": "+extra, stored.Body[extra], s.asJSON(value))
				}
				for i, role := range config["roles"].([]any) {
					role := role.(serviceJSON)
					s.equal(name+": a VM template", fmt.Sprint(stored.Roles[i].VMTemplate), fmt.Sprint(role["template_id"]))
					if contents, ok := role["template_contents"].(serviceJSON); ok && len(contents) > 0 && name == key && !s.is6 {
						s.equal(name+": contents", serviceRoleBody(stored, i)["template_contents"], s.asJSON(contents))
					}
				}
			}
		}

		// What the server holds is, in turn, a file that changes nothing.
		for key := range typed {
			s.writeJSON(key+"-stored.json", s.OneFlow.Template(key).Body)
			s.writeJSON(key+".json", s.OneFlow.Template(key+" from a file").Body)
			templates[key] = serviceJSON{"body_file": key + "-stored.json"}
		}
		s.equal("the writes", apply().Journal.String(), "")
	})
}

// data returns the path of recorded or third-party data, which is kept beside the checkout.
func (s *serviceSite) data(name string) string {
	path := s.Checkout("../shared/data/oneflow/" + name)
	if _, err := os.Stat(path); err != nil {
		s.t.Skipf("this needs data that is not part of the repository: %v", err)
	}
	return path
}

func TestServiceFromOpenNebulasExamples(t *testing.T) {
	serviceDialects(t, sandbox.NewExtended, func(s *serviceSite) {
		s.deploy(fmt.Sprintf(`
  templates:
    none: {body_file: %q, name: none}
    scal: {body_file: %q}
    straight: {body_file: %q}
  services:
    none: {template: none}
    scal: {template: scal}
    straight: {template: straight}
`, s.data("templates/example-none-v6.json"), s.data("templates/example-scal-v6.json"), s.data("templates/example-straight-v6.json")))
		s.stack.AssertNoChanges()
		s.running("none", "scal", "straight")
		const cluster = "frontend:3*1 nfs_server:2*1 mysql_server:5*1 kvm_host:7*3"
		for name, roles := range map[string]string{"none": cluster, "straight": cluster, "scal": "frontend:0*1"} {
			s.equal("the roles of "+name, serviceRoles(s.OneFlow.Service(name)), roles)
		}
		s.equal("the deployment", s.OneFlow.Template("my_first_service").Body["deployment"], "straight")
		frontend := serviceRoleBody(s.OneFlow.Template("scalability"), 0)
		s.equal("the elasticity policies", len(frontend["elasticity_policies"].([]any)), 3)
		s.equal("a scheduled policy", frontend["scheduled_policies"].([]any)[1],
			serviceJSON{"type": "PERCENTAGE_CHANGE", "start_time": "2nd oct 2013 15:45", "adjust": 10.0})
	})
}

// The recordings are of the real provider and a real OneFlow, under other resource names.
func TestServicePlansMatchRecordedOnes(t *testing.T) {
	t.Parallel()
	s := newServiceSite(t, sandbox.NewExtended(t), "7.0")
	names := strings.NewReplacer(`["r`, `["shop-r`, "template.t", "template.shop", "data.shop", "data.service_shop")
	summarize := func(plan string, rename func(string) string) map[string]string {
		var decoded struct {
			Changes []struct {
				Address string
				Reason  string `json:"action_reason"`
				Change  struct {
					Actions []string
					Unknown struct{ ID, Input bool } `json:"after_unknown"`
				}
			} `json:"resource_changes"`
		}
		s.must(json.Unmarshal([]byte(plan), &decoded))
		summary := map[string]string{}
		for _, c := range decoded.Changes {
			summary[rename(c.Address)] = fmt.Sprintf("%+v %s", c.Change, c.Reason)
		}
		return summary
	}
	compare := func(recording string) *sandbox.Plan {
		recorded, plan := s.Read(s.data("plans/"+recording)), s.stack.Plan()
		s.equal(recording, summarize(plan.JSON, strings.Clone), summarize(recorded, names.Replace))
		return plan
	}

	s.configure(servicePlain)
	compare("1-create.json").Apply()
	compare("2-steady.json")
	s.edit("cardinality: 2", "cardinality: 3")
	compare("3-template-edit.json").Apply()
	s.edit("template_id: 4", fmt.Sprint("template_id: ", oneflow.MissingVMTemplate), "redeploy: r1", "redeploy: r2")
	compare("4-redeploy-that-fails.json").TryApply().Want(1)
	s.edit(fmt.Sprint("template_id: ", oneflow.MissingVMTemplate), "template_id: 4")
	compare("5-retry.json").Apply()
	s.running("shop-r2")
}
