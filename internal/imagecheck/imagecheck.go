// Package imagecheck has a plan look up the images that its firewalls would boot, so that the
// guard can refuse a redeploy that would delete a firewall and then fail to make the new one.
//
// The look-ups are no part of a synthesized stack. A data source of its own would break plan and
// destroy once an image is withdrawn. One inside a check block only warns, but Terraform lists it
// as a change in every plan, and so would never again report that there are none.
package imagecheck

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/standpat/standpat/internal/model/image"
	"github.com/standpat/standpat/internal/model/intent"
)

const file = "standpat_checks.tf.json"

// Address returns the address of the check block that fails if the image at url does not exist.
func Address(url string) string { return "check." + name(url) }

func name(url string) string {
	sum := sha256.Sum256([]byte(url))
	return fmt.Sprintf("standpat_image_%x", sum[:6])
}

// Add writes one check for each distinct image into the synthesized stack in dir. Call remove when
// the plan has been saved, which keeps its own copy.
func Add(dir string) (remove func(), err error) {
	path := filepath.Join(dir, file)
	remove = func() { _ = os.Remove(path) } // A file that stays only adds look-ups to plans.
	remove()

	firewalls, err := wanted(dir)
	if err != nil {
		return nil, fmt.Errorf("finding the images of the stack in %s: %w", dir, err)
	}
	checks := map[string]any{}
	for _, firewall := range firewalls {
		if ref, ok := image.Parse(firewall.Image, ""); ok {
			checks[name(firewall.Image)] = check(name(firewall.Image), ref)
		}
	}
	if len(checks) == 0 {
		return remove, nil
	}
	text, err := json.Marshal(map[string]any{"check": checks})
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("adding the image checks: %w", err)
	}
	return remove, nil
}

func wanted(dir string) (map[string]intent.Firewall, error) {
	text, err := os.ReadFile(filepath.Join(dir, "cdk.tf.json"))
	if os.IsNotExist(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var stack struct {
		Variable map[string]struct{ Default any }
	}
	if err := json.Unmarshal(text, &stack); err != nil {
		return nil, err
	}
	recorded, ok := stack.Variable[intent.Variable].Default.(string)
	if !ok {
		return nil, nil
	}
	parsed, err := intent.Parse(recorded)
	if err != nil {
		return nil, err
	}
	return parsed.Firewalls, nil
}

func check(name string, ref image.Ref) map[string]any {
	by := "name"
	if ref.Family {
		by = "family"
	}
	project := strings.NewReplacer("${", "$${", "%{", "%%{").Replace(ref.Project)
	return map[string]any{
		"data": map[string]any{"google_compute_image": map[string]any{name: map[string]any{"project": project, by: ref.Name}}},
		"assert": map[string]any{
			"condition":     "${data.google_compute_image." + name + ".self_link != null}",
			"error_message": "The image " + ref.Name + " was not found.",
		},
	}
}
