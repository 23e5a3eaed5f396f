package vmseries

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/panos"
)

// record returns the VM's description, which is an [intent.Record]. Terraform takes the digests,
// since only it knows the secrets and references.
func (p Props) record(s *emit.Scope) emit.Expr {
	metadata, bootValues := p.metadata(), map[string]string{}
	for _, key := range panos.BootKeys() {
		if metadata[key] != "" {
			bootValues[key] = metadata[key]
		}
	}
	// Validate allows only letters, digits and - in the name and the suffix.
	return emit.Expr(fmt.Sprintf(`jsonencode({written_by = %q, name = %q, redeploy = %q, booted_with = {for key, value in %s : key => substr(sha256(value), 0, %d)}%s})`,
		intent.RecordAuthor, p.Name, p.Lifecycle.Redeploy, s.Local("boot_values_"+s.Object.Key, bootValues), intent.BootDigestLength, p.filesRecord(s)))
}

// ignoredBootKeys returns those that lifecycle.ignore_changes leaves to other tools.
func (p Props) ignoredBootKeys() []string {
	ignored, _ := p.ignoreChanges() // Validate has reported its error
	return slices.DeleteFunc(panos.BootKeys(), func(key string) bool {
		return !slices.Contains(ignored, "metadata") && !slices.Contains(ignored, `metadata["`+key+`"]`)
	})
}
