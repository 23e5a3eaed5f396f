package sandbox

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// A Root is a folder of Terraform configuration, run by plain Terraform with no guard.
type Root struct {
	Dir string
	sb  *Sandbox
}

// Root returns the configuration in a folder.
func (sb *Sandbox) Root(dir string) *Root { return &Root{Dir: sb.Path(dir), sb: sb} }

// Command prepares Terraform with exactly these arguments.
func (r *Root) Command(args ...string) *Command {
	c := r.sb.Command("terraform", args...)
	c.Dir, c.Env = r.Dir, []string{"TF_INPUT=0", "TF_IN_AUTOMATION=1", "TF_CLI_ARGS=-no-color"}
	return c
}

var (
	asksForInit = regexp.MustCompile(`(terraform|tofu)\s+init`)
	checksums   = regexp.MustCompile(`(?s)\s*hashes = \[.*?\]`)
)

// Run runs Terraform. If it asks for init, that is run and the command is tried again.
func (r *Root) Run(args ...string) Result {
	r.sb.owner.Helper()
	result := r.Command(args...).Run()
	if result.Code == 1 && len(result.Journal) == 0 && asksForInit.MatchString(result.Stderr) {
		r.Init()
		result = r.Command(args...).Run()
	}
	return result
}

// Init initializes the folder. Only a Command needs it to be called.
func (r *Root) Init(args ...string) {
	r.sb.owner.Helper()
	r.Command(append([]string{"init"}, args...)...).Run().Want(0)
	// With checksums to compare, every command would hash the 180 MB of the Google provider.
	lock := filepath.Join(r.Dir, ".terraform.lock.hcl")
	if text, err := os.ReadFile(lock); err == nil {
		r.sb.Write(lock, checksums.ReplaceAllString(string(text), ""))
	}
}

// TryApply plans and applies in one run.
func (r *Root) TryApply(args ...string) Result {
	r.sb.owner.Helper()
	return r.Run(append([]string{"apply", "-auto-approve"}, args...)...)
}

// Apply is TryApply that must succeed.
func (r *Root) Apply(args ...string) Result {
	r.sb.owner.Helper()
	return r.TryApply(args...).Want(0)
}

// AssertNoChanges requires a plan that changes neither a resource nor an output.
func (r *Root) AssertNoChanges() {
	r.sb.owner.Helper()
	if result := r.Run("plan", "-detailed-exitcode"); result.Code != 0 {
		r.sb.owner.Fatalf("the plan of %s is not empty\n%s", filepath.Base(r.Dir), result)
	}
}

// Outputs returns the values of the outputs, sensitive or not, as decoded from JSON.
func (r *Root) Outputs() map[string]any {
	r.sb.owner.Helper()
	var outputs map[string]struct{ Value any }
	r.sb.check(json.Unmarshal([]byte(r.Run("output", "-json").Want(0).Stdout), &outputs))
	values := map[string]any{}
	for name, output := range outputs {
		values[name] = output.Value
	}
	return values
}

// A Plan is a saved plan.
type Plan struct {
	*tfjson.Plan
	JSON string // as `terraform show -json` prints it, for the guard
	Text string // as `terraform plan` prints it

	root *Root
	file string
}

// Plan makes a plan, which must succeed.
func (r *Root) Plan(args ...string) *Plan {
	r.sb.owner.Helper()
	dir, err := os.MkdirTemp("", "standpat-plan")
	r.sb.check(err)
	r.sb.owner.Cleanup(func() { _ = os.RemoveAll(dir) })

	p := &Plan{Plan: new(tfjson.Plan), root: r, file: filepath.Join(dir, "plan")}
	p.Text = r.Run(append([]string{"plan", "-out=" + p.file}, args...)...).Want(0).Stdout
	p.JSON = r.Run("show", "-json", p.file).Want(0).Stdout
	r.sb.check(json.Unmarshal([]byte(p.JSON), p.Plan))
	return p
}

// StandpatsPlan returns the plan that standpat makes of the folder for its guard, which has look-ups
// that plain Terraform's lacks. It cannot be applied.
func (r *Root) StandpatsPlan() *Plan {
	r.sb.owner.Helper()
	recorder, shown := r.sb.Path("record-plan.sh"), r.sb.Path("recorded-plan.json")
	r.sb.check(os.WriteFile(recorder, []byte(`#!/bin/sh
if [ "$1" = show ]; then terraform "$@" | tee "$RECORD"; else exec terraform "$@"; fi
`), 0o700))
	r.Init() // as cdktf does before each plan
	standIn := r.sb.Command("standpat", "plan")
	standIn.Dir, standIn.Env = r.Dir, []string{"TERRAFORM_BINARY_NAME=standpat", "STANDPAT_TERRAFORM=" + recorder, "RECORD=" + shown}
	if result := standIn.Run(); result.Code != 3 {
		result.Want(0)
	}
	p := &Plan{Plan: new(tfjson.Plan), JSON: r.sb.Read(shown), root: r}
	r.sb.check(json.Unmarshal([]byte(p.JSON), p.Plan))
	return p
}

// Changes maps the address of each managed resource that would change to its actions
// in order, such as "update" or "delete,create". A move or import alone is no change.
func (p *Plan) Changes() map[string]string {
	changes := map[string]string{}
	for _, rc := range p.ResourceChanges {
		if rc.Mode != tfjson.ManagedResourceMode || rc.Change.Actions.NoOp() {
			continue
		}
		// A deposed object's delete joins the actions of the current object at its address.
		for _, action := range rc.Change.Actions {
			changes[rc.Address] = strings.TrimPrefix(changes[rc.Address]+","+string(action), ",")
		}
	}
	return changes
}

// TryApply applies this very plan.
func (p *Plan) TryApply() Result {
	p.root.sb.owner.Helper()
	return p.root.Run("apply", p.file)
}

// Apply is TryApply that must succeed.
func (p *Plan) Apply() Result {
	p.root.sb.owner.Helper()
	return p.TryApply().Want(0)
}
