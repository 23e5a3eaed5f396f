package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

// installRun runs a build tool outside the sandbox's environment, where Go has its caches.
func installRun(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// TestInstall builds what is committed, so it does not see changes in the working tree.
func TestInstall(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	if _, err := os.Stat(sb.Checkout(".git")); err != nil {
		t.Skip("this is no git checkout, so there is nothing to clone")
	}
	installRun(t, sb.Dir, "git", "clone", "--quiet", "file://"+sb.Checkout("."), "clone")

	platform := runtime.GOOS + "-" + runtime.GOARCH
	name := "standpat-v9.9.9-" + platform
	installRun(t, sb.Path("clone"), "make", "dist", "VERSION=v9.9.9", "PLATFORMS="+platform)
	installRun(t, sb.Dir, "tar", "-xzf", filepath.Join("clone", "dist", name+".tar.gz"))
	program := sb.Path(name + "/standpat")

	project := sb.In("empty folder")
	project.Command(program, "--version").Run().Want(0, "standpat version v9.9.9")
	project.Command(program, "init").Run().Want(0)
	project.Command(program, "synth", "-o", "direct").Run().Want(0)
	project.Command("cdktf", "synth").Run().Want(0, "dev-fwaas", "dev-oneflow", "dev-vmseries")
	for _, stack := range []string{"dev-fwaas", "dev-oneflow", "dev-vmseries"} {
		if file := "/stacks/" + stack + "/cdk.tf.json"; project.Read("direct"+file) != project.Read("cdktf.out"+file) {
			t.Errorf("standpat synth and cdktf synth differ on %s", stack)
		}
	}

	library := sb.In("library")
	appBuild(t, library, sb.Path("clone"), `package main

import (
	"log"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
	"github.com/standpat/standpat/constructs/fwaas"
)

func main() {
	defer jsii.Close()
	app := cdktf.NewApp(nil)
	rules := []fwaas.Rule{{Name: "mine", Action: "allow"}}
	if _, err := fwaas.NewPolicy(cdktf.NewTerraformStack(app, jsii.String("own")), "edge", fwaas.PolicyProps{Rules: rules}); err != nil {
		log.Fatal(err)
	}
	app.Synth()
}
`)
	library.Command(library.Path("network")).Run().Want(0)
	library.Stack("own").Apply()
	if names := sb.Neutron.Policy("edge").Rules.Names(); len(names) != 1 || names[0] != "mine" {
		t.Errorf("the other module's policy has the rules %v", names)
	}
}

// A user of the binary may have no Go, which the cdktf CLI would ask of a project that says it is in Go.
func TestInitMakesAProjectThatCDKTFRunsWithoutGo(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	sb.Standpat("init").Want(0)
	if project := sb.Read("cdktf.json"); strings.Contains(project, `"go"`) {
		t.Errorf("the project needs Go:\n%s", project)
	}
	sb.Command("cdktf", "synth").Run().Want(0, "dev-fwaas", "dev-oneflow", "dev-vmseries")
}
