package vmseries

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/image"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

const resourcePolicyType = "google_compute_resource_policy"

// A lookUp asks Google about something that a new VM needs. The zero value asks nothing.
type lookUp struct {
	dataSource string
	arguments  map[string]string
	name       string // of its check block and its data source
}

// newLookUp names a question after its content, so that peers share it and the guard can find it.
func newLookUp(dataSource string, arguments map[string]string) lookUp {
	sum := sha256.Sum256(fmt.Append(nil, dataSource, arguments))
	return lookUp{dataSource, arguments, fmt.Sprintf("standpat_look_up_%x", sum[:6])}
}

func bootImage(url string, ref image.Ref) lookUp {
	by := "name"
	if ref.Family {
		by = "family"
	}
	return lookUp{"google_compute_image", map[string]string{"project": ref.Project, by: ref.Name}, image.CheckName(url)}
}

// retiredImage lists the image if no disk may be made from it. Only a list's filter shows that.
func retiredImage(ref image.Ref) lookUp {
	filter := fmt.Sprintf(`(name = %q) AND ((deprecated.state = "OBSOLETE") OR (deprecated.state = "DELETED"))`, ref.Name)
	return newLookUp("google_compute_images", map[string]string{"project": ref.Project, "filter": filter})
}

func machineType(project, zone, name string) lookUp {
	if project == "" || name == "" {
		return lookUp{}
	}
	return newLookUp("google_compute_machine_types", map[string]string{"project": project, "zone": zone, "filter": fmt.Sprintf("name = %q", name)})
}

func publicAddress(project, zone, ip string) lookUp {
	if project == "" {
		return lookUp{}
	}
	region := zone[:max(0, strings.LastIndexByte(zone, '-'))]
	return newLookUp("google_compute_addresses", map[string]string{"project": project, "region": region, "filter": fmt.Sprintf("address = %q", ip)})
}

var regionalLink = regexp.MustCompile(`^projects/([^/]+)/regions/([^/]+)/\w+/([^/]+)$`)

// regional asks for a subnetwork or a resource policy by its link.
func regional(dataSource, link string) lookUp {
	parts := regionalLink.FindStringSubmatch(tfplan.Relative(link))
	if parts == nil {
		return lookUp{}
	}
	return newLookUp(dataSource, map[string]string{"project": parts[1], "region": parts[2], "name": parts[3]})
}

func lookUpsOf(firewall intent.Firewall) []lookUp {
	needs := firewall.Needs
	all := []lookUp{machineType(needs.Project, needs.Zone, needs.MachineType)}
	if ref, ok := image.Parse(firewall.Image, ""); ok {
		all = append(all, bootImage(firewall.Image, ref), retiredImage(ref))
	}
	for _, link := range needs.Subnetworks {
		all = append(all, regional(address.TypeSubnetwork, link))
	}
	for _, link := range needs.ResourcePolicies {
		all = append(all, regional(resourcePolicyType, link))
	}
	for _, ip := range needs.PublicIPs {
		all = append(all, publicAddress(needs.Project, needs.Zone, ip))
	}
	return all
}

// lookUps has a plan ask for what its firewalls would be made from, so that the guard can refuse a
// redeploy that would delete a firewall and then fail to make the new one.
//
// The look-ups are no part of a synthesized stack. A data source of its own would break plan and
// destroy once an image is withdrawn. One inside a check block only warns, but Terraform lists it
// as a change in every plan, and so would never again report that there are none.
func lookUps(s *rollout.Stack) tf.Block {
	var checks tf.Block
	for _, firewall := range s.Intent.Firewalls {
		for _, l := range lookUpsOf(firewall) {
			if l.name != "" {
				checks = checks.With(l.check(), "check", l.name)
			}
		}
	}
	return checks
}

func (l lookUp) address() string { return "data." + l.dataSource + "." + l.name }

// check returns a block that fails only if the data source does.
func (l lookUp) check() tf.Block {
	arguments := tf.Block{}
	for name, value := range l.arguments {
		arguments[name] = escape.Terraform(value)
	}
	return tf.Block{
		"data":   tf.Block{l.dataSource: tf.Block{l.name: arguments}},
		"assert": tf.Block{"condition": "${" + l.address() + ".project != null}", "error_message": "It was not found."},
	}
}

// An outcome is what came of a look-up.
type outcome int

const (
	notAsked outcome = iota // as in a plan by plain Terraform, or for a secret or a reference
	failed                  // the thing does not exist, or may not be read
	answered
)

// find returns the data source's attributes, if it answered.
func (j *judge) find(l lookUp) (tfplan.Value, outcome) {
	switch found := j.Plan.Data(l.address()); {
	case j.Plan.Check("check."+l.name) == "fail":
		return tfplan.Value{}, failed
	case j.Plan.Check("check."+l.name) == "pass" && !found.Empty():
		return found, answered
	default:
		return tfplan.Value{}, notAsked
	}
}
