// Package lifecycle holds the options that say what an edit may do to a running object, and the
// requests that a stack makes of the guard. It knows nothing of any one platform.
package lifecycle

import (
	"regexp"

	"github.com/standpat/standpat/internal/text/problem"
)

// Options say what an edit may do to a firewall or a service. The zero value is the safe choice:
// nothing that runs is replaced or restarted.
type Options struct {
	// Redeploy is a name suffix. A new value replaces the object, from its current settings.
	// Without it the object has its plain name. In a config file it stands beside lifecycle.
	Redeploy string `yaml:"-"`

	// OnChange says what a new image, disk type or startup script, or a service's new template or
	// inputs, does to the running object. Without it they wait for a redeploy.
	OnChange OnChange `yaml:"on_change"`

	// IgnoreChanges lists further attributes of the Terraform resource that are left as they are,
	// such as labels or metadata["ssh-keys"]. Without it every other change is applied.
	IgnoreChanges []string `yaml:"ignore_changes"`

	// PreventDestroy refuses even a redeploy, for as long as the object is configured.
	// Without it a redeploy goes ahead.
	PreventDestroy bool `yaml:"prevent_destroy"`

	// AllowRestart lets a change, such as a new machine type, stop and start a firewall.
	// Without it that change is refused.
	AllowRestart bool `yaml:"allow_restart"`
}

// OnChange says what happens when something changes that a running object cannot take in place.
type OnChange string

const (
	// Hold leaves the object as it is until its next redeploy.
	Hold OnChange = "hold"
	// Redeploy takes the change as the request to replace the object.
	Redeploy OnChange = "redeploy"
)

var suffix = regexp.MustCompile(`^[-a-z0-9]*[a-z0-9]$`)

// Validate reports every fault that does not depend on the kind of object.
func (o Options) Validate() error {
	var problems problem.List
	if o.Redeploy != "" && !suffix.MatchString(o.Redeploy) {
		problems.Add(problem.At("redeploy"), "%q cannot end a name; use lower-case letters, digits and -, such as r2", o.Redeploy)
	}
	if o.OnChange != "" && o.OnChange != Hold && o.OnChange != Redeploy {
		problems.Add(problem.At("lifecycle", "on_change"), "%q is not a choice; %s",
			o.OnChange, problem.Suggest(string(o.OnChange), []string{string(Hold), string(Redeploy)}))
	}
	return problems.Err()
}
