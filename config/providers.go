package config

import (
	"regexp"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/standpat/standpat/config/internal/document"
)

// Providers has a version constraint for each Terraform provider, as Terraform spells them, such
// as "7.33.0" or "~> 7.33.0".
type Providers struct {
	// Google is the version of hashicorp/google. Without it that is ~> 7.33.
	Google string `yaml:"google"`

	// OpenNebula is the version of OpenNebula/opennebula, at least 1.5.0. Without it that is ~> 1.5.
	OpenNebula string `yaml:"opennebula"`

	// OpenStack is the version of terraform-provider-openstack/openstack. Without it that is ~> 3.4.
	OpenStack string `yaml:"openstack"`
}

var (
	// Terraform is stricter than the library: it takes no v before a version, and no fourth number.
	constraint = regexp.MustCompile(`^\s*(=|!=|>=?|<=?|~>)?\s*(\d{1,9}(?:\.\d{1,9}){0,2}(?:-[0-9A-Za-z]+(?:[.-][0-9A-Za-z]+)*)?)\s*$`)

	leastOpenNebula = version.Must(version.NewVersion("1.5.0"))
)

func checkProviders(at document.Value) {
	for _, name := range at.Keys() {
		pin := at.Get(name)
		if pin.Text() == "" {
			continue
		}
		switch least, ok := leastAllowed(pin.Text()); {
		case !ok:
			pin.Errorf(`%q is not a version constraint; write a version such as "7.33.0", or a range such as "~> 7.33.0"`, pin.Text())
		case name == "opennebula" && least.LessThan(leastOpenNebula):
			pin.Errorf("this allows a provider before %s, which replaces or damages a template that is edited; ask for %[1]s or later", leastOpenNebula)
		}
	}
}

// leastAllowed returns the lower bound of a list of constraints, or false if the text is no such list.
func leastAllowed(constraints string) (least *version.Version, ok bool) {
	least = version.Must(version.NewVersion("0"))
	for one := range strings.SplitSeq(constraints, ",") {
		match := constraint.FindStringSubmatch(one)
		if match == nil {
			return nil, false
		}
		bound, err := version.NewVersion(match[2])
		if err != nil {
			return nil, false
		}
		if operator := match[1]; operator != "!=" && !strings.HasPrefix(operator, "<") && bound.GreaterThan(least) {
			least = bound
		}
	}
	return least, true
}
