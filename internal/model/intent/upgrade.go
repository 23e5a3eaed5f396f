package intent

import (
	"slices"
	"time"
)

// Upgrade is what is done around the replacement of a firewall's VM. The construct's type describes the fields.
type Upgrade struct {
	Drain            time.Duration `json:"drain,omitempty"`
	LicenseKeySecret string        `json:"license_key_secret,omitempty"` // its name
	Before           []string      `json:"before,omitempty"`             // as [Health.Command]
	After            []string      `json:"after,omitempty"`
}

// Secrets returns the names of the secrets that standpat reads itself, and never gives to Terraform.
func (s *Stack) Secrets() []string {
	var names []string
	for _, f := range s.Firewalls {
		if f.Health != nil && f.Health.PANOS != nil {
			names = append(names, f.Health.PANOS.PasswordSecret)
		}
		if f.Upgrade.LicenseKeySecret != "" {
			names = append(names, f.Upgrade.LicenseKeySecret)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// BalancersOf returns the keys of the load balancers that a firewall stands behind, sorted.
func (s *Stack) BalancersOf(firewall string) []string {
	var keys []string
	for key, balancer := range s.LoadBalancers {
		if slices.Contains(balancer.Backends, firewall) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
