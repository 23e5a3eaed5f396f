package vmseries

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// Upgrade says what apply --rolling does around the replacement of a firewall's VM.
type Upgrade struct {
	// Drain is how long connections get to finish once the firewall has left its instance group, from 0s to 1h. It is
	// also the draining timeout of the fleet's load balancers. Without it that is 5m behind a hub's load balancer, and else 0s.
	Drain *Drain `yaml:"drain"`

	// LicenseAPIKey is the support portal's licensing API key, as a secret that Terraform is never given. With it the licence
	// is deactivated before its VM goes, through health.panos. Without it the credits stay with the deleted VM's serial.
	LicenseAPIKey string `yaml:"license_api_key" standpat:"secret"`

	// Before is a command, written as health.command is, that runs once the firewall has drained. It may be run
	// again after an interruption. Without it none runs.
	Before []string `yaml:"before"`

	// After is such a command that runs once the new VM is ready, before it gets traffic. Without it none runs.
	After []string `yaml:"after"`
}

// A Drain is a [time.Duration] that may be zero, written such as 0s or 10m.
type Drain time.Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Drain) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a length of time; write a number with its unit, such as 90s or 10m", text)
	}
	*d = Drain(parsed)
	return nil
}

func (d Drain) String() string { return time.Duration(d).String() }

func (u *Upgrade) intent() intent.Upgrade {
	if u == nil {
		return intent.Upgrade{}
	}
	wanted := intent.Upgrade{LicenseKeySecret: token.SecretName(u.LicenseAPIKey), Before: u.Before, After: u.After}
	if u.Drain != nil {
		wanted.Drain = time.Duration(*u.Drain)
	}
	return wanted
}

func (c *checker) upgrade() {
	asksPANOS := c.Health != nil && c.Health.PANOS != nil
	if c.HA && !asksPANOS {
		c.Add(problem.At("ha"), "only PAN-OS can tell which member of a pair is active; set health.panos too")
	}
	if c.Upgrade == nil {
		return
	}
	at := problem.At("upgrade")
	if drain := c.Upgrade.intent().Drain; drain < 0 || drain > time.Hour || drain%time.Second != 0 {
		c.Add(at.At("drain"), "Google cannot drain for %s; give whole seconds, from 0s to 1h", drain)
	}
	if key := c.Upgrade.LicenseAPIKey; key != "" {
		c.withheldSecret(at.At("license_api_key"), key)
		if !asksPANOS {
			c.Add(at.At("license_api_key"), "a licence is deactivated through the API of PAN-OS; set health.panos too")
		}
	}
	if c.Upgrade.Before != nil {
		c.command(at.At("before"), c.Upgrade.Before)
	}
	if c.Upgrade.After != nil {
		c.command(at.At("after"), c.Upgrade.After)
	}
}

// withheldSecret checks a secret that standpat reads itself, and keeps from Terraform.
func (c *checker) withheldSecret(at problem.Path, value string) {
	name := token.SecretName(value)
	switch err := token.CheckSecretName(name); {
	case name == "":
		c.Add(at, "this must be a secret and nothing else, so that it stands in no file; write {secret: NAME}, and set TF_VAR_NAME")
	case err != nil:
		c.Nest(at, err)
	case c.givesTerraform(value):
		c.Add(at, "the secret %s is also used where Terraform would write it to its state; give this one a name of its own", name)
	}
}

// givesTerraform reports whether a secret is also used in a prop that becomes part of the stack.
func (p Props) givesTerraform(secret string) bool {
	p.Health, p.Upgrade = nil, nil
	props, _ := json.Marshal(p) // they are plain data
	quoted, _ := json.Marshal(secret)
	return bytes.Contains(props, bytes.Trim(quoted, `"`))
}
