package vmseries

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/image"
	"github.com/standpat/standpat/internal/model/token"
)

// This file derives what the props leave out. Both ways of making a firewall start from it, and
// nothing in it asks the API: a look-up that Terraform defers would replace whatever it feeds.

// These defaults can never change, as that would restart or replace what runs.
const (
	defaultImage          = "vmseries-flex-byol-10210h9"
	defaultMachineType    = "n2-standard-4"
	defaultMinCPUPlatform = "Intel Cascade Lake"
	defaultDiskType       = "pd-standard"
)

const (
	apiRoot   = "https://www.googleapis.com/compute/v1/"
	scopeRoot = "https://www.googleapis.com/auth/"
)

// withDefaults returns p with its defaults filled in, and spelled as the API answers. The provider
// takes any other spelling for a change, and would restart or rebuild the VM at every apply.
func (p Props) withDefaults() Props {
	p.MachineType = lastPart(cmp.Or(p.MachineType, defaultMachineType))
	p.MinCPUPlatform = cmp.Or(p.MinCPUPlatform, defaultMinCPUPlatform)
	p.DiskType = lastPart(cmp.Or(p.DiskType, defaultDiskType))
	if p.ServiceAccount == "default" {
		p.ServiceAccount = ""
	}
	p.ResourcePolicies = slices.Clone(p.ResourcePolicies)
	for i, policy := range p.ResourcePolicies {
		if resourceName.MatchString(policy) {
			p.ResourcePolicies[i] = p.regional("resourcePolicies/" + policy)
		}
	}
	if p.Scopes == nil {
		for _, scope := range []string{"compute.readonly", "cloud.useraccounts.readonly", "devstorage.read_only", "logging.write", "monitoring.write"} {
			p.Scopes = append(p.Scopes, scopeRoot+scope)
		}
	}
	return p
}

// regional returns the self link of a path in the firewall's project and region.
func (p Props) regional(path string) string {
	return apiRoot + "projects/" + p.Project + "/regions/" + p.region() + "/" + path
}

// lastPart returns the name that ends a link.
func lastPart(link string) string { return link[strings.LastIndexByte(link, '/')+1:] }

func (p Props) vmName() string    { return address.Suffixed(p.Name, p.Lifecycle.Redeploy) }
func (p Props) groupName() string { return p.Name + "-" + p.Zone }
func (p Props) region() string    { return p.Zone[:max(0, strings.LastIndexByte(p.Zone, '-'))] }

// bootImage returns the image that applies as it was written, its config key, and the project
// that holds it unless it names one.
func (p Props) bootImage() (text, key, project string) {
	switch {
	case p.CustomImage != "":
		return p.CustomImage, "custom_image", p.Project
	case p.VMSeriesImage != "":
		return p.VMSeriesImage, "vmseries_image", image.VendorProject
	case strings.Contains(p.Image, "/"):
		return p.Image, "image", p.Project
	default:
		return cmp.Or(p.Image, defaultImage), "image", image.VendorProject
	}
}

func (p Props) imageURL() string {
	text, key, project := p.bootImage()
	if ref, ok := image.Parse(text, project); ok && token.Known(text) {
		return ref.URL()
	}
	if key == "vmseries_image" {
		return image.Ref{Project: project, Name: text}.URL()
	}
	return text
}

func (p Props) metadata() map[string]string {
	metadata := map[string]string{"serial-port-enable": "true"}
	if p.SSHKeys != "" {
		metadata["ssh-keys"] = p.SSHKeys
	}
	maps.Copy(metadata, p.bootOptions())
	maps.Copy(metadata, p.Metadata)
	return metadata
}

// The links may leave out their start, down to the bare name. Their groups are the project, the
// region if there is one, and the name.
var (
	subnetworkLink = regexp.MustCompile(`^(?:(?:(?:https://[^/]+/compute/\w+/)?projects/([^/]+)/)?regions/([^/]+)/subnetworks/)?([^/]+)$`)
	networkLink    = regexp.MustCompile(`^(?:(?:(?:https://[^/]+/compute/\w+/)?projects/([^/]+)/)?global/networks/)?([^/]+)$`)
)

// subnetwork returns the self link of an interface's subnetwork, and the project that it lies in.
func (p Props) subnetwork(nic int) (link, project string) {
	text := p.NetworkInterfaces[nic].Subnetwork
	match := subnetworkLink.FindStringSubmatch(text)
	if match == nil || !token.Known(text) {
		return text, p.Project
	}
	project = cmp.Or(match[1], p.Project)
	return apiRoot + "projects/" + project + "/regions/" + cmp.Or(match[2], p.region()) + "/subnetworks/" + match[3], project
}

// network returns the self link of an interface's network, or "" if none is given.
func (p Props) network(nic int) string {
	text := p.NetworkInterfaces[nic].Network
	match := networkLink.FindStringSubmatch(text)
	if match == nil || !token.Known(text) {
		return text
	}
	_, project := p.subnetwork(nic)
	return apiRoot + "projects/" + cmp.Or(match[1], project) + "/global/networks/" + match[2]
}

// privateIP returns the IPv4 address that an interface asks for, if any, and where it was written.
func (p Props) privateIP(nic int) (ip string, path []any) {
	if nic < len(p.PrivateIPs) && p.PrivateIPs[nic] != "" {
		return p.PrivateIPs[nic], []any{"private_ips", nic}
	}
	return p.NetworkInterfaces[nic].PrivateIP, []any{"network_interfaces", nic, "private_ip"}
}

// A role is what a reserved address is for. Its value is the resource's name in the vendor's module.
type role string

const (
	privateIPv4 role = "private"
	publicIPv4  role = "public"
	privateIPv6 role = "private_ipv6"
	publicIPv6  role = "public_ipv6"
)

var roles = []role{privateIPv4, publicIPv4, privateIPv6, publicIPv6}

// reserves reports whether the interface reserves an address for r, and the name that was given to it.
func (n NetworkInterface) reserves(r role) (reserved bool, name, nameKey string) {
	switch r {
	case publicIPv4:
		return n.CreatePublicIP && n.PublicIP == "", n.PublicIPName, "public_ip_name"
	case privateIPv6:
		wanted := n.CreatePrivateIPv6 == nil || *n.CreatePrivateIPv6
		return wanted && n.StackType == DualStack && !n.hasPublicIPv6(), n.PrivateIPv6Name, "private_ipv6_name"
	case publicIPv6:
		return n.CreatePublicIPv6 && n.PublicIPv6 == "", n.PublicIPv6Name, "public_ipv6_name"
	default:
		return true, n.PrivateIPName, "private_ip_name"
	}
}

func (n NetworkInterface) hasPublicIPv4() bool { return n.CreatePublicIP || n.PublicIP != "" }
func (n NetworkInterface) hasPublicIPv6() bool { return n.CreatePublicIPv6 || n.PublicIPv6 != "" }

// A slot is the place of one reserved address in its firewall.
type slot struct {
	nic  int
	role role
}

// A reservation is one reserved address.
type reservation struct {
	slot
	name    string
	nameKey string // the interface's key that sets the name
	derived bool   // that key is not set
}

func (p Props) reservations() []reservation {
	var all []reservation
	for i, nic := range p.NetworkInterfaces {
		for _, r := range roles {
			if reserved, name, key := nic.reserves(r); reserved {
				derived := fmt.Sprintf("%s-%d-%s", p.Name, i, strings.ReplaceAll(string(r), "_", "-"))
				all = append(all, reservation{slot: slot{i, r}, name: cmp.Or(name, derived), nameKey: key, derived: name == ""})
			}
		}
	}
	return all
}
