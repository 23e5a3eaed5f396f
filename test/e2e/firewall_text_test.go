package e2e

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/standpat/standpat/test/sandbox"
)

// firewallAwkwardText is made of what means something to YAML, viper, jsii, CDKTF or Terraform.
var firewallAwkwardText = rapid.Map(
	rapid.SliceOfN(rapid.SampledFrom([]string{
		"$", "%", "{", "}", "${", "%{", "$${", "%%{", "${var.key}", "%{ if true }", "~", `"`, "'", `\`, `\n`, "\n", "\r\n", "\t", " ",
		"é", "日本", "🔥", "key", "Key", "KEY", "camelCase", ".", "a.b", "#", ": ", "0644", "1.10", "true", "null", "//", "<&>",
		"${TfToken[TOKEN.1]}", "#{TfToken[TOKEN.2]}", "String Map Token Value", "-1.888154589708815e+289", "__proto__", "constructor", "$jsii.byref",
	}), 1, 5),
	func(pieces []string) string { return strings.Join(pieces, "") },
)

// The provider would drop these keys, so standpat refuses them.
func firewallUsableKey(key string) bool { return key[0] != '%' && key != "#" }

func TestFirewallTextStaysText(t *testing.T) {
	t.Parallel()
	const seed = 1
	entries := rapid.MapOfN(firewallAwkwardText.Filter(firewallUsableKey), firewallAwkwardText, 150, 150)
	options, metadata := entries.Example(seed), entries.Example(seed+1)
	long := strings.Join(rapid.SliceOfN(firewallAwkwardText, 50, 50).Example(seed), "")
	metadata["empty"] = ""

	want := map[string]string{"serial-port-enable": "true", "ssh-keys": long, "startup-script": long, "authcodes": firewallSecret + "${x}"}
	maps.Copy(want, options)
	maps.Copy(want, metadata)

	withSecret := map[string]any{"authcodes": map[string]string{"secret": "key"}}
	for key, value := range options {
		withSecret[key] = value
	}
	firewall, err := json.Marshal(map[string]any{
		"zone": "us-east1-b", "network_interfaces": []any{map[string]string{"subnetwork": "mgmt"}},
		"bootstrap_options": withSecret, "metadata": metadata, "ssh_keys": long, "metadata_startup_script": long,
	})
	if err != nil {
		t.Fatal(err)
	}
	config := "version: 1\nvmseries:\n  project: acme-net\n  fleets:\n    '${fleet}':\n      firewalls:\n        fw-a: " + string(firewall) + "\n"

	firewallBothWays(t, sandbox.New, config, func(t *testing.T, s *firewallSite) {
		s.Setenv("TF_VAR_key", want["authcodes"])
		firewallWantNoSecret(t, "the output of synth", s.Synth("dev.yaml").Output())
		firewallWantNoSecret(t, "the output of apply", s.stack.Apply().Output())
		firewallWant(t, "the metadata", s.vm("fw-a").Metadata, want)
		s.stack.AssertNoChanges()

		err := filepath.WalkDir(s.Path("cdktf.out"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := os.ReadFile(path)
			firewallWantNoSecret(t, path, string(text))
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

const firewallSecret = "hush-hush"

func firewallWantNoSecret(t *testing.T, where, text string) {
	t.Helper()
	if strings.Contains(text, firewallSecret) {
		t.Errorf("the secret stands in %s:\n%s", where, text)
	}
}
