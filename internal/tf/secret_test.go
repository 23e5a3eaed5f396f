package tf

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTerraformGetsOnlyDeclaredVariables(t *testing.T) {
	stack := t.TempDir()
	for name, text := range map[string]string{ConfigFile: `{"variable": {"authcodes": {}}}`, "own.tf": `variable "region" {}`} {
		if err := os.WriteFile(filepath.Join(stack, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	kept := []string{"HOME=/home", "TF_VAR_authcodes=a", "TF_VAR_region=r"}
	tool := Tool{Env: append([]string{"TF_VAR_panos_password=p"}, kept...)}
	dir, err := tool.Open(stack, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(dir.tool.Env, kept) {
		t.Errorf("Terraform is given %q, want %q", dir.tool.Env, kept)
	}
	if password, err := tool.Secret("panos_password"); password != "p" {
		t.Errorf("standpat itself reads %q: %v", password, err)
	}
}
