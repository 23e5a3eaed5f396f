package stacks_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/stacks"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// read returns a synthesized stack without its comments, which differ with the construct tree.
func read(t *testing.T, outdir, stack string) map[string]any {
	t.Helper()
	var terraform map[string]any
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(outdir, "stacks", stack, "cdk.tf.json")))(t), &terraform); err != nil {
		t.Fatal(err)
	}
	var strip func(value any)
	strip = func(value any) {
		object, _ := value.(map[string]any)
		delete(object, "//")
		for _, inner := range object {
			strip(inner)
		}
	}
	strip(terraform)
	return terraform
}

func dig(value any, path ...string) any {
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// The first file sets every key of every construct, and the last has text that looks like references.
func TestBothPathsGiveTheSameTerraform(t *testing.T) {
	for _, file := range []string{"../test/e2e/testdata/schema/every.yaml", "../config/environments/prod.yaml", "testdata/text.yaml"} {
		env := must(config.Load(file))(t)
		literalDir, treeDir := t.TempDir(), t.TempDir()
		written := must(stacks.Synth(literalDir, env))(t)
		app := cdktf.NewApp(&cdktf.AppConfig{Outdir: &treeDir})
		must(stacks.Add(app, env))(t)
		app.Synth()

		if len(written) != 3 {
			t.Errorf("%s has %d stacks, and should have one for each platform", file, len(written))
		}
		for _, stack := range written {
			literal, tree := read(t, literalDir, stack.Name), read(t, treeDir, stack.Name)
			// Only the tree has the local values behind a service's accessors.
			if locals, ok := tree["locals"].(map[string]any); ok {
				maps.DeleteFunc(locals, func(name string, _ any) bool { return strings.HasPrefix(name, "service_outputs_") })
				if len(locals) == 0 {
					delete(tree, "locals")
				}
			}
			if diff := cmp.Diff(literal, tree); diff != "" || literal["resource"] == nil {
				t.Errorf("%s (-literal +tree):\n%s", stack.Name, diff)
			}
		}
	}
}

type label struct{}

func (*label) Visit(node constructs.IConstruct) {
	if resource, ok := node.(cdktf.TerraformResource); ok && *resource.TerraformResourceType() == "google_compute_instance" {
		resource.AddOverride(jsii.String("labels.team"), "net")
	}
}

func TestProgramAddsBesideAConfig(t *testing.T) {
	outdir := t.TempDir()
	app := cdktf.NewApp(&cdktf.AppConfig{Outdir: &outdir})
	env := must(stacks.Add(app, must(config.Load("testdata/text.yaml"))(t)))(t)

	must(vmseries.New(env.VMSeries, "own", vmseries.Props{
		Project: "acme-net", Zone: "us-east1-b",
		NetworkInterfaces: []vmseries.NetworkInterface{{Subnetwork: "trust"}},
		Metadata:          map[string]string{"peer": env.Firewalls["fw-a"].PrivateIPs()[0], "group": env.Groups["web"].ID()},
	}))(t)
	cdktf.Aspects_Of(env.VMSeries).Add(&label{})
	app.Synth()

	terraform := read(t, outdir, "text-vmseries")
	remote := dig(terraform, "data", "terraform_remote_state", "cross-stack-reference-input-text-fwaas")
	if backend := dig(read(t, outdir, "text-fwaas"), "terraform", "backend", "local"); backend == nil || !cmp.Equal(dig(remote, "config"), backend) {
		t.Errorf("the other stack's state is at %v, and is read from %v", backend, remote)
	}
	instances := dig(terraform, "resource", "google_compute_instance")
	for path, want := range map[string]string{
		"own metadata peer":  "${google_compute_address.fw-a_0_private.address}",
		"own metadata group": "${data.terraform_remote_state.",
		"fw-a metadata note": `${"\u0024\u007bTfToken[TOKEN.1]\u007d`,
		"fw-a labels team":   "net",
	} {
		if got, _ := dig(instances, strings.Fields(path)...).(string); !strings.HasPrefix(got, want) {
			t.Errorf("%s is %q, and should start with %q", path, got, want)
		}
	}
}

func TestAddReportsMistakes(t *testing.T) {
	file := must(config.Load("testdata/text.yaml"))(t)
	app := cdktf.NewApp(&cdktf.AppConfig{Outdir: jsii.String(t.TempDir())})
	must(stacks.Add(app, file))(t)
	if _, err := stacks.Add(app, file); err == nil || !strings.Contains(err.Error(), "text-vmseries") {
		t.Errorf("adding an environment twice: got %v", err)
	}
	if _, err := stacks.Add(app, nil); err == nil {
		t.Error("a nil environment was added")
	}
}
