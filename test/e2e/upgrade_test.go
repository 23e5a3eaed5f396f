package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

var recordRelease = flag.Bool("record-release", false, "deploy each released config that has no state yet, and keep its state")

// TestUpgradePlansNoChange holds today's code to what each release left in users' hands: configs,
// and the states that they produced. It does not refresh, as those clouds are long gone.
func TestUpgradePlansNoChange(t *testing.T) {
	t.Parallel()
	configs, _ := filepath.Glob("testdata/released/*/[^_]*.yaml")
	if len(configs) == 0 {
		t.Fatal("no released config is checked in")
	}
	for _, config := range configs {
		env := strings.TrimSuffix(filepath.Base(config), ".yaml")
		t.Run(filepath.Base(filepath.Dir(config))+"/"+env, func(t *testing.T) {
			t.Parallel()
			sb := sandbox.New(t)
			sb.Setenv("TF_VAR_password", "not-a-real-secret")
			if env == "six" {
				sb.OneFlow.SetVersion(oneflow.V6)
			}
			for _, file := range strings.Fields(sb.Synth(sb.Checkout("test/e2e/" + config)).Stdout) {
				name := filepath.Base(filepath.Dir(file))
				stack, live, kept := sb.Stack(name), "state/"+name+".tfstate", filepath.Join(filepath.Dir(config), name+".json")
				state, err := os.ReadFile(kept)
				if os.IsNotExist(err) && *recordRelease {
					stack.Apply()
					stack.Apply("-refresh-only")
					state = []byte(sb.Read(live))
					err = os.WriteFile(kept, state, 0o666)
				}
				if err != nil {
					t.Fatalf("%v; if this is a new release, run with -record-release", err)
				}
				sb.Write(live, string(state))
				stack.Run("plan", "-refresh=false", "-detailed-exitcode").Want(0)
			}
		})
	}
}
