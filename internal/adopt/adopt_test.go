package adopt_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/platform/fwaas"
	"github.com/standpat/standpat/internal/platform/oneflow"
	"github.com/standpat/standpat/internal/platform/vmseries"
	"github.com/standpat/standpat/internal/tf"
)

type values = map[string]any

func survey(resources []*adopt.Resource) *adopt.Adoption {
	return adopt.New(resources, []adopt.Platform{vmseries.Adopt, oneflow.Adopt, fwaas.Adopt})
}

// resource has its name for an ID.
func resource(resourceType, name string, layers ...values) *adopt.Resource {
	merged := values{"id": name}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	text, _ := json.Marshal(merged)
	r := &adopt.Resource{Type: resourceType, Name: name}
	_ = json.Unmarshal(text, &r.Attributes)
	return r
}

func marked(r *adopt.Resource, path ...string) *adopt.Resource {
	r.Sensitive = append(r.Sensitive, path)
	return r
}

// vendorModule returns module.fw[NAME]: its VM, then its address.
func vendorModule(name string, changes values) []*adopt.Resource {
	ip := fmt.Sprint("10.0.0.", name[0])
	parts := []*adopt.Resource{
		resource(address.TypeInstance, "this", values{
			"name": name, "project": "p", "zone": "us-east1-b", "can_ip_forward": true,
			"metadata":          values{"serial-port-enable": "true"},
			"boot_disk":         []values{{"initialize_params": []values{{"image": "projects/own/global/images/golden"}}}},
			"network_interface": []values{{"subnetwork": "projects/host/regions/us-east1/subnetworks/s", "network_ip": ip}},
		}, changes),
		resource(address.TypeIP, "private", values{"name": name + "-0-private", "project": "p", "address": ip}),
	}
	parts[1].Key = "0"
	for _, part := range parts {
		part.Module, part.Call = fmt.Sprintf("module.fw[%q]", name), "module.fw"
	}
	return parts
}

// publicIP returns the public reservation of module.fw[NAME].
func publicIP(name string) *adopt.Resource {
	r := resource(address.TypeIP, "public", values{"name": name + "-0-public", "project": "p", "address": "192.0.2.1"})
	r.Module, r.Call, r.Key = fmt.Sprintf("module.fw[%q]", name), "module.fw", "0"
	return r
}

// withPublicIP returns module.fw["a"], whose interface has an access_config.
func withPublicIP(config values) []*adopt.Resource {
	parts := vendorModule("a", nil)
	parts[0].Attributes["network_interface"].([]any)[0].(values)["access_config"] = []any{config}
	return parts
}

func policyOf(name string, rules ...string) *adopt.Resource {
	return resource(address.TypePolicy, name, values{"name": name, "rules": rules})
}

func templateOf(body string) *adopt.Resource {
	return resource(address.TypeTemplate, "t", values{
		"id": "0", "name": "t", "template": `{"TEMPLATE": {"BODY": {"name": "t", "deployment": "none", ` + body + `}}}`,
	})
}

const oneRole = `"roles": [{"name": "web", "type": "vm", "template_id": 3, "cardinality": 1}]`

// written returns the config as loaded, and all that the adoption shows.
func written(t rapid.TB, dir string, a *adopt.Adoption) (*config.Environment, string) {
	t.Helper()
	files := adopt.Files{Config: filepath.Join(dir, "dev.yaml"), Removed: filepath.Join(dir, "removed.tf")}
	env, err := a.Write(files)
	if err != nil {
		t.Fatalf("%v\n%s", err, a.Refusals())
	}
	text, err := os.ReadFile(files.Config)
	if err != nil {
		t.Fatal(err)
	}
	return env, string(text) + a.Report(env.Name, files)
}

func TestRefusals(t *testing.T) {
	list := func(resources ...*adopt.Resource) []*adopt.Resource { return resources }
	withRule := func(rule values) []*adopt.Resource {
		return list(policyOf("p", "r"), resource(address.TypeRule, "r", rule))
	}
	tainted := policyOf("p")
	tainted.Status = tf.Tainted
	emptyGroup := resource(address.TypeInstanceGroup, "this", values{"name": "a-us-east1-b"})
	emptyGroup.Module, emptyGroup.Key = `module.fw["a"]`, json.Number("0")

	for want, resources := range map[string][]*adopt.Resource{
		"FWaaS v1":                  list(resource("openstack_fw_policy_v1", "p")),
		"is tainted":                list(tainted),
		`"gre" is not`:              withRule(values{"protocol": "gre"}),
		"today; refresh":            withRule(values{"ip_version": "four"}),
		"not in this state":         list(policyOf("p", "by-hand")),
		"ports of a firewall group": withRule(values{"source_firewall_group_id": "g"}),
		"marked sensitive":          list(policyOf("p", "r"), marked(resource(address.TypeRule, "r", values{"description": "hunter2"}), "description")),
		"admin_state_up":            list(resource(address.TypeGroup, "g", values{"admin_state_up": false})),
		"is reserved":               list(resource(address.TypeGroup, "g", values{"name": "default"})),
		`in the region "east"`:      list(policyOf("p"), resource(address.TypeGroup, "g", values{"region": "east"})),

		"has attached_disk":         vendorModule("a", values{"attached_disk": []values{{"source": "logs"}}}),
		"resource_manager_tags":     vendorModule("a", values{"params": []values{{"resource_manager_tags": values{"tagKeys/1": "tagValues/2"}}}}),
		"standard network tier":     withPublicIP(values{"nat_ip": "192.0.2.9", "network_tier": "STANDARD"}),
		"can_ip_forward":            vendorModule("a", values{"can_ip_forward": false}),
		"lacks serial-port-enable":  vendorModule("a", values{"metadata": nil}),
		"does not use the address":  vendorModule("a", values{"network_interface": []values{{"subnetwork": "s", "network_ip": "10.9.9.9"}}}),
		"not in its instance group": append(vendorModule("a", nil), emptyGroup),

		"BODY.roles[0].template_contents.NIC":   list(templateOf(strings.Replace(oneRole, "1}", `1, "template_contents": {"NIC": {"NETWORK_ID": "3"}}}`, 1))),
		"user_inputs.KEY seems to hold":         list(templateOf(oneRole + `, "user_inputs": {"KEY": "M|password|||hunter2"}`)),
		"user_inputs.API_TOKEN seems to hold":   list(templateOf(oneRole + `, "user_inputs": {"API_TOKEN": "O|text|||hunter2"}`)),
		"extra.registry.password seems to hold": list(templateOf(oneRole + `, "registry": {"password": "hunter2"}`)),
		"roles[0].vm_template_contents.PASSWORD seems to hold": list(templateOf(
			`"roles": [{"name": "web", "vm_template": 3, "cardinality": 1, "vm_template_contents": "CONTEXT=[PASSWORD=hunter2]"}]`)),
		"what its template is": list(resource(address.TypeService, "s")),
	} {
		if got := survey(resources).Refusals(); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRulesThatAPolicyCannotOwnAreLeft(t *testing.T) {
	rule := func(name string, more values) *adopt.Resource {
		return resource(address.TypeRule, name, values{"name": name}, more)
	}
	env, shown := written(t, t.TempDir(), survey([]*adopt.Resource{
		policyOf("p", "off", "both", "own", "theirs", "lent"), policyOf("q", "both"),
		rule("off", values{"enabled": false}), rule("both", nil), rule("own", nil),
		rule("theirs", values{"tenant_id": "other", "shared": true}), rule("lent", values{"firewall_policy_id": []string{"p", "elsewhere"}}),
	}))
	p, q := env.FWaaS.Policies["p"], env.FWaaS.Policies["q"]
	if !slices.Equal(p.Import.Leave, []string{"off", "both", "theirs", "lent"}) || !slices.Equal(q.Import.Leave, []string{"both"}) ||
		!slices.Equal(slices.Collect(maps.Values(p.Import.Rules)), []string{"own"}) || len(q.Import.Rules) > 0 ||
		len(p.Rules) != 5 || *p.Rules[0].Enabled || p.Rules[3].Shared || len(env.Warnings) > 0 {
		t.Error(shown)
	}
}

func TestSecretsAreNeverWritten(t *testing.T) {
	a := vendorModule("a", values{
		"metadata":                values{"serial-port-enable": "true", "authcodes": "hunter2-code", "admin_password": "hunter2-pw", "note": "see hunter2-code"},
		"metadata_startup_script": "register hunter2-code",
	})
	b := vendorModule("b", values{"metadata": values{"serial-port-enable": "true", "authcodes": "hunter2-code", "type": "dhcp-client", "custom": "hunter2"}})
	marked(b[0], "metadata")
	service := resource(address.TypeService, "s", values{"id": "1", "template_id": 0, "extra_template": `{"user_inputs_values": {"A": "hunter2-a"}}`})
	env, shown := written(t, t.TempDir(), survey(slices.Concat(a, b, []*adopt.Resource{
		templateOf(oneRole + `, "user_inputs": {"A": "M|text", "B": "M|password"}, "user_inputs_values": {"B": "hunter2-b"}`),
		marked(service, "extra_template"),
	})))
	if strings.Contains(shown, "hunter2") {
		t.Fatal(shown)
	}
	want := map[string]string{"authcodes": token.Secret("authcodes"), "type": "dhcp-client"}
	if diff := cmp.Diff(want, env.VMSeries.Firewalls()["b"].BootstrapOptions); diff != "" {
		t.Error(diff)
	}
}

func TestSecretsAreFoundByNameAndByContent(t *testing.T) {
	hidden := values{
		"DB_PASS": "hunter2-1", "ROOTPWD": "hunter2-2", "ike_psk": "hunter2-3", "AWS_ACCESS_KEY": "hunter2-4",
		"URL":    "postgres://shop:hunter2-5@db/shop",
		"SCRIPT": "mysql --password='hunter2 6'",
		"TLS":    "-----BEGIN EC PRIVATE KEY-----\nhunter2",
		"BASE64": base64.StdEncoding.EncodeToString([]byte("export ADMIN_PW=hunter2-7")),
		"AGAIN":  "mysql -phunter2-1", // it is read before DB_PASS
	}
	plain := values{"TOKEN": "YES", "PASSWORD_LENGTH": "12", "PASSIVE": "standby", "SITE": "https://example.com:8443/a@b", "PORT": "db --port=5432"}
	all := values{"serial-port-enable": "true"}
	maps.Copy(all, hidden)
	maps.Copy(all, plain)
	firewall := vendorModule("a", values{"metadata": all})
	delete(all, "serial-port-enable")
	text, _ := json.Marshal(all)

	for name, resources := range map[string][]*adopt.Resource{
		"metadata": firewall,
		"inputs":   {resource(address.TypeService, "s", values{"id": "1", "template_id": 7, "extra_template": `{"user_inputs_values": ` + string(text) + `}`})},
		"contents": {templateOf(strings.Replace(oneRole, "1}", `1, "template_contents": {"CONTEXT": `+string(text)+`}}`, 1))},
	} {
		_, shown := written(t, t.TempDir(), survey(resources))
		if strings.Contains(shown, "hunter2") || strings.Count(shown, "{secret: ") != len(hidden) {
			t.Errorf("%s: want %d secrets, and none in clear:\n%s", name, len(hidden), shown)
		}
	}
}

func TestLiveTextSurvivesTheConfig(t *testing.T) {
	pieces := []string{"", " ", "\n", "\r", "\t", "a", "é", "\u0085", "\u2028", "\ufeff", "#", ": ", "- ", ",", "'", `"`, `\`, "{", "]", "*", "<<", "~", "null", "No", "0", "07", "1.10", "1e3", "10.0.0.1", "${x}", "@", "x\ny\n", "x\n\ty\n"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(rt *rapid.T) {
		name, other, value := text.Draw(rt, "name"), text.Draw(rt, "other"), text.Draw(rt, "value")
		extra, _ := json.Marshal(values{name: []any{value, 7, nil, false}})
		a := survey(slices.Concat(
			vendorModule("a", values{"metadata": values{"serial-port-enable": "true", "same": value, "own": name}}),
			vendorModule("b", values{"metadata": values{"serial-port-enable": "true", "same": value, "own": other}}),
			[]*adopt.Resource{
				templateOf(oneRole + `, "custom": ` + string(extra)),
				resource(address.TypePolicy, "p", values{"name": name, "rules": []string{"r1", "r2"}}),
				resource(address.TypeRule, "r1", values{"name": name, "description": value}),
				resource(address.TypeRule, "r2", values{"name": other}),
			}))
		env, shown := written(rt, t.TempDir(), a)
		if len(a.Refused)+len(env.Warnings) > 0 {
			rt.Fatal(a.Refusals(), env.Warnings)
		}

		firewalls := env.VMSeries.Firewalls()
		got := []any{firewalls["a"].Metadata, firewalls["b"].Metadata, env.OneFlow.Templates["t"].Extra["custom"]}
		want := []any{map[string]string{"same": value, "own": name}, map[string]string{"same": value, "own": other}, values{name: []any{value, 7, nil, false}}}
		for key, policy := range env.FWaaS.Policies {
			inNeutron := func(given *string, implied string) string {
				return *slices.DeleteFunc([]*string{given, &implied}, func(s *string) bool { return s == nil })[0]
			}
			first, second := policy.Rules[0], policy.Rules[1]
			got = append(got, inNeutron(policy.Name, key), inNeutron(first.NeutronName, first.Name), first.Description, inNeutron(second.NeutronName, second.Name))
		}
		if diff := cmp.Diff(append(want, name, name, value, other), got); diff != "" {
			rt.Fatalf("%s\n%s", diff, shown)
		}
	})
}

func TestRemovedBlocksTakeNoInstanceKeys(t *testing.T) {
	user := resource("google_compute_region_backend_service", "lb")
	user.Dependencies = []string{"module.fw.google_compute_instance.this"}
	a := survey(slices.Concat(vendorModule("a", nil), vendorModule("b", values{"can_ip_forward": false}), []*adopt.Resource{user}))
	if diff := cmp.Diff([]string{"module.fw"}, a.RemovedFrom()); diff != "" {
		t.Error(diff)
	}
	left := a.LeftAlone()
	if len(left) != 3 || !strings.Contains(left[0], "FORGETS IT TOO") || !strings.Contains(left[2], "depends on what is taken over") {
		t.Errorf("left alone: %q", left)
	}

	// Deleting the module's block must not destroy what only a refused firewall has, or what none uses.
	tainted := vendorModule("b", nil)
	tainted[0].Status = tf.Tainted
	for name, more := range map[string][]*adopt.Resource{"a": nil, "b": tainted} {
		ip := publicIP(name)
		text := string(survey(slices.Concat(vendorModule("a", nil), more, []*adopt.Resource{ip})).RemovedBlocks())
		if !strings.Contains(text, "from = module.fw\n") || !strings.Contains(text, "# This also forgets "+ip.Address()) {
			t.Error(text)
		}
	}

	// A changed copy of the module may hold more than a firewall.
	own := resource("google_compute_firewall", "own")
	own.Module, own.Call = `module.fw["a"]`, "module.fw"
	a = survey(append(vendorModule("a", nil), own))
	if diff := cmp.Diff([]string{"module.fw.google_compute_address.private", "module.fw.google_compute_instance.this"}, a.RemovedFrom()); diff != "" {
		t.Error(diff)
	}
}

func TestReportNamesWhatMustStay(t *testing.T) {
	firewall := vendorModule("a", nil)
	firewall[0].Dependencies = []string{"google_compute_address.given"}
	left := survey(append(firewall, resource(address.TypeIP, "given"), resource(address.TypeIP, "spare"))).LeftAlone()
	if len(left) != 2 || !strings.Contains(left[0], "do not destroy it") || strings.Contains(left[1], "do not destroy it") {
		t.Errorf("left alone: %q", left)
	}
}

func TestServiceThatItsTemplateHasOutgrown(t *testing.T) {
	env, shown := written(t, t.TempDir(), survey([]*adopt.Resource{
		templateOf(oneRole + `, "user_inputs": {"NEW": "M|text"}`),
		resource(address.TypeService, "s", values{
			"id": "1", "name": "eu: shop", "template_id": 0, "roles": []values{{"name": "web", "cardinality": 4}},
			"extra_template": `{"description": "x", "user_inputs_values": {"OLD": "1"}, "roles": [{"name": "gone"}]}`,
		}),
	}))
	service := env.OneFlow.Services["eu-shop"]
	if service.Name != "" || *service.Roles["web"].Cardinality != 4 || service.Inputs["NEW"] != token.Secret("new") ||
		!strings.Contains(shown, `["description" "roles.gone" "user_inputs_values.OLD"]`) {
		t.Error(shown)
	}
}
