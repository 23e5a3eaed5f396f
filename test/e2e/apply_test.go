package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// applyPolicies has two policies on one group, whose port is to be filled in.
const applyPolicies = `
fwaas:
  policies:
    in:
      rules:
        - {name: block, action: deny, source: 203.0.113.0/24}
        - {name: web, action: allow, protocol: tcp, destination_port: 443}
    out:
      rules:
        - {name: "dns ${odd}", action: allow, protocol: udp, destination_port: 53}
  groups:
    edge: {ingress: in, egress: out, ports: [PORT]}
`

var (
	applyPolicyWrite = journal.Match{Method: "PUT", Path: "firewall_policies/"}
	applyRuleCreate  = journal.Match{Method: "POST", Path: "firewall_rules$"}
	applyAcceptID    = regexp.MustCompile(`--accept ([0-9a-f]+)`)
)

func applyWritePolicies(sb *sandbox.Sandbox, top string) {
	sb.Write("dev.yaml", "version: 1\n"+top+strings.Replace(applyPolicies, "PORT", sb.Neutron.CreatePort(), 1))
}

// applyCommand prepares an apply of dev.yaml that asks nothing.
func applyCommand(sb *sandbox.Sandbox, args ...string) *sandbox.Command {
	return sb.Command("standpat", append([]string{"apply", "-f", "dev.yaml", "--auto-approve"}, args...)...)
}

// applyAccepting runs an apply that must be refused, and then the same with every refusal accepted.
func applyAccepting(sb *sandbox.Sandbox, args ...string) sandbox.Result {
	for _, match := range applyAcceptID.FindAllStringSubmatch(applyCommand(sb, args...).Run().Want(3).Stdout, -1) {
		args = append(args, "--accept", match[1])
	}
	return applyCommand(sb, args...).Run()
}

func applyWantNoWrites(t *testing.T, run sandbox.Result) {
	t.Helper()
	if len(run.Journal.Writes()) > 0 {
		t.Fatalf("want no write to any API\n%s", run)
	}
}

// applyWantRule requires the policy to have a rule for the destination port.
func applyWantRule(t *testing.T, sb *sandbox.Sandbox, policy, port string) {
	t.Helper()
	var ports []string
	for _, rule := range sb.Neutron.Policy(policy).Rules {
		ports = append(ports, rule.DestinationPort)
	}
	if !slices.Contains(ports, port) {
		t.Fatalf("policy %s has rules for the ports %q, want one for %s", policy, ports, port)
	}
}

func applyWantOneDocument(t *testing.T, run sandbox.Result) {
	t.Helper()
	var document map[string]any
	if err := json.Unmarshal([]byte(run.Stdout), &document); err != nil {
		t.Fatalf("standard output is not one JSON document: %v\n%s", err, run)
	}
}

// applyWantTidy requires that no plan, variables file or step is left among the synthesized files.
func applyWantTidy(t *testing.T, sb *sandbox.Sandbox) {
	t.Helper()
	err := filepath.WalkDir(sb.Path("cdktf.out/stacks"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); strings.Contains(name, "standpat") && filepath.Base(filepath.Dir(path)) == "stacks" ||
			strings.Contains(name, "plan") || strings.Contains(name, "tfvars") || strings.Contains(name, "held") || strings.Contains(name, "checks") {
			t.Errorf("%s was left behind", path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func applyMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// applyCopy copies a folder as a pipeline copies an artifact, without its modes.
func applyCopy(t *testing.T, from, to string) {
	t.Helper()
	applyMust(t, os.RemoveAll(to))
	applyMust(t, os.CopyFS(to, os.DirFS(from)))
}

// applyFollowAdvice runs the Terraform command that a failed run printed.
func applyFollowAdvice(t *testing.T, sb *sandbox.Sandbox, run sandbox.Result, verb string) {
	t.Helper()
	line := regexp.MustCompile(`\S+ -chdir=\S+ ` + verb + ` .*`).FindString(run.Stderr)
	if line == "" {
		t.Fatalf("want the advice to run %s\n%s", verb, run)
	}
	advised := sb.Command("sh", "-c", line)
	advised.Stdin = strings.NewReader("yes\n")
	advised.Run().Want(0)
}
