package tfplan

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCensorHidesWhatTerraformLeavesUnmarked(t *testing.T) {
	plan, err := Read([]byte(`{"format_version": "1.2", "resource_changes": [], "variables": {"key": {"value": "hunter2"}, "pin": {"value": "48151"}},
		"configuration": {"root_module": {"variables": {"key": {"sensitive": true}, "pin": {"sensitive": true}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	const printed = `
  # a.b["hunter2"] must be replaced
-/+ resource "a" "b" {
      ~ name     = "old" -> "new" # forces replacement
      + copy     = "x-hunter2-y"
      + number   = 48151
      + marked   = (sensitive value)
      ~ metadata = {
          ~ "authcodes" = "D123" -> "D456"
          - "url"       = "https://user:pw@example.com" -> null
            "type"      = "dhcp-client"
        }
      ~ script   = <<-EOT # forces replacement
            EOT

          + anything
        EOT
      + extra_template = jsonencode(
            {
              + plain = "a"
            }
        )
      + body     = jsonencode(
            {
              + DB_PASSWORD = "b"
              + list        = [
                  + "PASSWORD=abc",
                  + "kept",
                ]
            }
        )

      + credentials {
          + value = "c"
        }
    }`
	const want = `
  # a.b[(hidden)] must be replaced
-/+ resource "a" "b" {
      ~ name     = "old" -> "new" # forces replacement
      + copy     = (hidden)
      + number   = (hidden)
      + marked   = (sensitive value)
      ~ metadata = {
          ~ "authcodes" = (hidden) -> (hidden)
          - "url"       = (hidden) -> null
            "type"      = "dhcp-client"
        }
      ~ script   = (hidden) # forces replacement
      + extra_template = (hidden)
      + body     = jsonencode(
            {
              + DB_PASSWORD = (hidden)
              + list        = [
                  + (hidden),
                  + "kept",
                ]
            }
        )

      + credentials (hidden)
    }`
	if diff := cmp.Diff(want, plan.Censor(printed)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
