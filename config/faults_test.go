package config_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/config"
)

func TestASlipInAnyKeyIsOneError(t *testing.T) {
	starter, err := os.ReadFile("../internal/cli/starter/dev.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := regexp.MustCompile(`#.*`).ReplaceAllString(string(starter), "")
	text = regexp.MustCompile(`(bootstrap_options|ssh_keys): .*`).ReplaceAllString(text, "") // what is under these is no key
	chosenByUser := strings.Fields("mgmt admins untrust trust spokes default app outbound edge-firewall edge fw-a fw-b web ingress perimeter")
	inFolder(t)
	for _, at := range regexp.MustCompile(`[\w-]+:`).FindAllStringIndex(text, -1) {
		key := text[at[0] : at[1]-1]
		if slices.Contains(chosenByUser, key) {
			continue
		}
		slip := key[1:2] + key[:1] + key[2:]
		if err := os.WriteFile("e.yaml", []byte(text[:at[0]]+slip+text[at[1]-1:]), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := config.Load("e.yaml")
		if got, want := fmt.Sprint(err), fmt.Sprintf("unknown key %q; did you mean %q?", slip, key); !strings.HasSuffix(got, want) || strings.Contains(got, "\n") {
			t.Errorf("got %s\nwant only %s", got, want)
		}
	}
}

// many returns n lines, with # in each replaced by its number.
func many(n int, line string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(i)) + "\n")
	}
	return b.String()
}

// Each of these small files asks for millions of steps.
func TestProductsOfTwoSizesAreBounded(t *testing.T) {
	const (
		fleet     = "vmseries:\n project: acme-net\n fleets:\n  e:\n   zone: us-east1-b\n   network_interfaces: [{subnetwork: a}]\n"
		overLimit = "passes the limit of 1000000 shared values"
		tooMany   = "only the first 200 are listed"
	)
	bulk := strings.Repeat("a", 1<<20)
	for name, c := range map[string]struct{ text, want string }{
		"firewalls by fleet settings": {fleet + "   metadata_startup_script: " + bulk + "\n   firewalls:\n" + many(5000, "    f#: {}"), overLimit},
		"firewalls by unknown keys":   {fleet + many(5000, "   key#: 1") + "   firewalls:\n" + many(5000, "    f#: {}"), tooMany},
		"services by template": {"oneflow:\n version: 7.0\n templates:\n  t: {description: " + bulk + ", roles: [{name: r, template_id: 1}]}\n services:\n" +
			many(5000, "  s#: {template: t}"), overLimit},
		"unknown policies": {"fwaas:\n policies:\n" + many(500, "  policy#: {}") + " groups:\n" + many(20_000, "  g#: {ingress: polcy#}"), tooMany},
		"unknown networks": {"fwaas:\n networks:\n" + many(500, "  network#: 10.0.0.1") + " policies:\n  p:\n   rules:\n" +
			many(20_000, "   - {name: r#, action: allow, source: netwrk#}"), tooMany},
		"a body without end": {"oneflow: {version: 7.0, templates: {t: {body_file: /dev/zero}}}", "larger than the limit of 8 MiB"},
	} {
		inFolder(t, "e.yaml", "version: 1\n"+c.text)
		if _, err := config.Load("e.yaml"); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %.300v, want %s", name, err, c.want)
		}
	}
}
