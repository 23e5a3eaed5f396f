package story

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/compute"
	"github.com/standpat/standpat/test/sandbox/panos"
)

// The images before and after an upgrade, which are one feature release apart, and the drain of its fleets.
const (
	FirstImage = compute.NewImage
	NextImage  = compute.NewestImage
	Drain      = time.Second
)

//go:embed hub.yaml.tmpl
var hubConfig string

// UpgradeOptions vary the hub.
type UpgradeOptions struct {
	HA     bool // each fleet is an active/passive pair
	Fleets int  // up to 13; without it there is one
}

// An Upgrade is a hub whose firewalls run the simulated PAN-OS.
type Upgrade struct {
	File        string
	Certificate string // of every firewall, in PEM

	sb *sandbox.Sandbox
}

type hubFleet struct {
	Key, Balancer string
	Firewalls     []hubFirewall
}

type hubFirewall struct {
	Key, Zone string
	Host      int
}

// NewUpgrade writes the hub and sets its secrets. The fleet edge has fw-a and fw-b, behind the load balancers inbound
// and outbound. A second fleet is edge2, with fw-c and fw-d behind inbound2, and so on. The watch knows each as fleet/KEY.
// An owner that can skip is skipped on a machine where PAN-OS cannot listen.
func NewUpgrade(owner sandbox.Owner, sb *sandbox.Sandbox, options UpgradeOptions) *Upgrade {
	owner.Helper()
	port, certificate, err := sb.PANOS.Listen()
	if test, ok := owner.(interface{ Skip(...any) }); ok && errors.Is(err, panos.ErrNoLoopback) {
		test.Skip(err)
	}
	if err != nil {
		owner.Fatalf("%v", err)
	}

	fleets := make([]hubFleet, max(1, options.Fleets))
	for i := range fleets {
		number := ""
		if i > 0 {
			number = fmt.Sprint(i + 1)
		}
		first, second := fmt.Sprintf("fw-%c", 'a'+2*i), fmt.Sprintf("fw-%c", 'b'+2*i)
		fleets[i] = hubFleet{"edge" + number, "inbound" + number, []hubFirewall{{first, "us-east1-b", 2 + 2*i}, {second, "us-east1-c", 3 + 2*i}}}
		sb.Watch.Fleet(fleets[i].Key, first, second)
		if options.HA {
			sb.PANOS.Pair(first, second)
		}
	}

	// A hub refuses to make a network on loopback, as Google would. So this one is shared from another project.
	sb.Compute.EmptyProject("acme-hub")
	management := sb.Compute.AddSubnetwork("acme-net", "us-east1", "mgmt", "mgmt", panos.Range)
	var text strings.Builder
	if err := template.Must(template.New("hub").Parse(hubConfig)).Execute(&text, map[string]any{
		"Fleets": fleets, "HA": options.HA, "Image": FirstImage, "Management": management, "User": panos.User, "Port": port, "Drain": Drain,
	}); err != nil {
		owner.Fatalf("%v", err)
	}
	u := &Upgrade{File: "hub.yaml", Certificate: certificate, sb: sb}
	sb.Write(u.File, text.String())
	sb.Setenv("TF_VAR_panos_password", panos.Password)
	sb.Setenv("TF_VAR_license_api_key", panos.LicenseKey)
	return u
}

var imageLine = regexp.MustCompile(`image: \S+`)

// SetImage gives every fleet the image, and bumps nothing.
func (u *Upgrade) SetImage(image string) {
	u.sb.Write(u.File, imageLine.ReplaceAllLiteralString(u.sb.Read(u.File), "image: "+image))
}
