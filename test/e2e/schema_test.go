package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/standpat/standpat/test/sandbox"
)

// TestSchemasAcceptWhatWeEmit does the work of generated bindings, which standpat does without.
// Terraform checks each name, type and ignore_changes path against the provider's own schema,
// and a warning fails too, as that is how a provider announces that an attribute will go.
func TestSchemasAcceptWhatWeEmit(t *testing.T) {
	t.Parallel()
	for env, dir := range map[string]string{"every": "test/e2e/testdata/schema", "prod": "config/environments"} {
		t.Run(env, func(t *testing.T) {
			sb := sandbox.New(t)
			sb.Synth(sb.Checkout(filepath.Join(dir, env+".yaml")))
			for _, platform := range []string{"vmseries", "oneflow", "fwaas"} {
				stack := sb.Stack(env + "-" + platform)
				stack.Init("-backend=false")
				run := stack.Run("validate", "-json")
				var result tfjson.ValidateOutput
				if err := json.Unmarshal([]byte(run.Stdout), &result); err != nil || !result.Valid || len(result.Diagnostics) > 0 {
					t.Errorf("the %s stack is not accepted without remark: %s", platform, run)
				}
			}
		})
	}
}
