package vmseries

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/image"
	"github.com/standpat/standpat/internal/model/intent"
)

// The defaults of the vendor's module, which are those of a config for good.
const (
	defaultMachineType    = "n2-standard-4"
	defaultMinCPUPlatform = "Intel Cascade Lake"
	defaultDiskType       = "pd-standard"
)

var defaultScopes = []string{
	"https://www.googleapis.com/auth/cloud.useraccounts.readonly",
	"https://www.googleapis.com/auth/compute.readonly",
	"https://www.googleapis.com/auth/devstorage.read_only",
	"https://www.googleapis.com/auth/logging.write",
	"https://www.googleapis.com/auth/monitoring.write",
}

type storedInstance struct {
	Name, Project, Zone string
	Description         string
	SelfLink            string            `json:"self_link"`
	MachineType         string            `json:"machine_type"`
	MinCPUPlatform      string            `json:"min_cpu_platform"`
	CanIPForward        bool              `json:"can_ip_forward"`
	DeletionProtection  bool              `json:"deletion_protection"`
	StartupScript       string            `json:"metadata_startup_script"`
	ResourcePolicies    []string          `json:"resource_policies"`
	TerraformLabels     map[string]string `json:"terraform_labels"` // with the provider's default labels
	Labels, Metadata    map[string]string
	Tags                []string

	Interfaces []storedInterface `json:"network_interface"`
	Accounts   []struct {
		Email  string
		Scopes []string
	} `json:"service_account"`
	BootDisks []struct {
		AutoDelete *bool                          `json:"auto_delete"`
		Params     []struct{ Image, Type string } `json:"initialize_params"`
	} `json:"boot_disk"`
}

type storedInterface struct {
	Network, Subnetwork link
	IP                  string `json:"network_ip"`
	StackType           string `json:"stack_type"`
	Aliases             []struct {
		Range string `json:"ip_cidr_range"`
		Name  string `json:"subnetwork_range_name"`
	} `json:"alias_ip_range"`
	Public []struct {
		IP   string `json:"nat_ip"`
		Tier string `json:"network_tier"`
		PTR  string `json:"public_ptr_domain_name"`
	} `json:"access_config"`
	PublicIPv6 []struct {
		IP     string `json:"external_ipv6"`
		Length string `json:"external_ipv6_prefix_length"`
		PTR    string `json:"public_ptr_domain_name"`
	} `json:"ipv6_access_config"`
}

type storedAddress struct{ Name, Address, Project string }

type storedInstanceGroup struct {
	Name       string
	Instances  []string
	NamedPorts []vmseries.NamedPort `json:"named_port"`
}

// An oldFirewall is one instance of the vendor's module.
type oldFirewall struct {
	vm     *adopt.Resource
	module []*adopt.Resource // all that the vendor's module makes
	parts  []*adopt.Resource // those of them that are accounted for
	unused []*adopt.Resource // the public reservations in whose place the VM has another address

	reservations []*adopt.Resource // all of the state's

	key   string
	props vmseries.Props

	networks, subnetworks []link // of its interfaces
	group                 link   // "" if it has none
}

// isVendorPart reports whether the vendor's module has a resource of this type and name.
func isVendorPart(r *adopt.Resource) bool {
	switch r.Type {
	case address.TypeInstance, address.TypeInstanceGroup:
		return r.Name == "this"
	case address.TypeIP:
		return slices.Contains([]string{"private", "public", "private_ipv6", "public_ipv6"}, r.Name)
	}
	return r.Type == "null_resource" && r.Name == "dependency_getter"
}

// findFirewalls knows the vendor's module by the names of its resources, whatever its own name is.
func findFirewalls(a *adopt.Adoption) []*oldFirewall {
	modules := map[string][]*adopt.Resource{}
	for _, r := range a.Resources {
		if isVendorPart(r) {
			modules[r.Module] = append(modules[r.Module], r)
		}
	}
	var found []*oldFirewall
	reservations := a.OfType(address.TypeIP)
	for _, r := range a.OfType(address.TypeInstance) {
		f := &oldFirewall{vm: r, parts: []*adopt.Resource{r}, module: modules[r.Module], reservations: reservations}
		isPrivate := func(r *adopt.Resource) bool { return r.Type == address.TypeIP && r.Name == "private" && r.Key == "0" }
		if r.Name == "this" && r.Key == nil && slices.ContainsFunc(f.module, isPrivate) {
			f.take("null_resource", "dependency_getter", nil)
			found = append(found, f)
		}
	}
	return found
}

// find returns a resource of the module, or nil.
func (f *oldFirewall) find(resourceType, name string, key any) *adopt.Resource {
	i := slices.IndexFunc(f.module, func(r *adopt.Resource) bool { return r.Type == resourceType && r.Name == name && r.Key == key })
	if i < 0 {
		return nil
	}
	return f.module[i]
}

// take is find, and makes the resource part of the firewall.
func (f *oldFirewall) take(resourceType, name string, key any) *adopt.Resource {
	r := f.find(resourceType, name, key)
	if r != nil {
		f.parts = append(f.parts, r)
	}
	return r
}

// read fills in the props, with the defaults left out and the metadata still in one piece.
func (f *oldFirewall) read() error {
	live, err := adopt.Read[storedInstance](f.vm, "metadata", "metadata_startup_script")
	if err != nil {
		return err
	}
	labels := map[string]string{}
	maps.Copy(labels, live.TerraformLabels)
	maps.Copy(labels, live.Labels)
	delete(labels, "goog-terraform-provisioned")

	f.props = vmseries.Props{
		Name:                  live.Name,
		Project:               live.Project,
		Zone:                  live.Zone,
		MachineType:           adopt.UnlessDefault(live.MachineType, defaultMachineType),
		MinCPUPlatform:        adopt.UnlessDefault(cmp.Or(live.MinCPUPlatform, "Automatic"), defaultMinCPUPlatform),
		Metadata:              live.Metadata,
		MetadataStartupScript: live.StartupScript,
		Labels:                labels,
		Tags:                  slices.Sorted(slices.Values(live.Tags)),
		DeletionProtection:    live.DeletionProtection,
		Import:                &vmseries.Import{},
	}
	if len(live.ResourcePolicies) > 0 {
		f.props.ResourcePolicies = live.ResourcePolicies
	}
	f.readAccount(live)

	faults := []error{f.checkExpressible(live), f.readDisk(live)}
	for i, nic := range live.Interfaces {
		faults = append(faults, f.readInterface(i, nic))
	}
	faults = append(faults, f.readGroup(live))
	if err := errors.Join(faults...); err != nil {
		return err
	}
	return f.props.Validate()
}

// checkExpressible refuses what the vendor's module does not set either. It comes from a changed
// copy of the module or from a change by hand, and the first apply or a redeploy would undo it.
func (f *oldFirewall) checkExpressible(live storedInstance) error {
	faults := []error{f.vm.CheckUnset("advanced_machine_features", "attached_disk", "boot_disk.*.kms_key_self_link", "enable_display",
		"guest_accelerator", "hostname", "network_interface.*.nic_type", "network_interface.*.queue_count", "network_performance_config",
		"scheduling.*.preemptible", "scheduling.*.node_affinities", "scratch_disk", "shielded_instance_config.*.enable_secure_boot",
		"boot_disk.*.disk_encryption_key_sha256", "boot_disk.*.initialize_params.*.resource_manager_tags", "confidential_instance_config",
		"instance_encryption_key", "params.*.resource_manager_tags", "reservation_affinity.*.specific_reservation")}
	if _, isRecord := intent.ParseRecord(live.Description, live.Name); !isRecord {
		faults = append(faults, f.vm.CheckUnset("description"))
	}
	if !live.CanIPForward {
		faults = append(faults, errors.New("the VM may not forward packets, and a config always lets it; set can_ip_forward first"))
	}
	if _, set := live.Metadata[serialPortKey]; !set {
		faults = append(faults, errors.New("the VM's metadata lacks "+serialPortKey+", which a config always sets; give it a value first"))
	}
	return errors.Join(faults...)
}

func (f *oldFirewall) readAccount(live storedInstance) {
	f.props.Scopes = []string{}
	for _, account := range live.Accounts {
		f.props.ServiceAccount = account.Email
		f.props.Scopes = append(f.props.Scopes, account.Scopes...)
	}
	slices.Sort(f.props.Scopes)
	if slices.Equal(f.props.Scopes, defaultScopes) {
		f.props.Scopes = nil
	}
}

func (f *oldFirewall) readDisk(live storedInstance) error {
	if len(live.BootDisks) != 1 || len(live.BootDisks[0].Params) != 1 || live.BootDisks[0].Params[0].Image == "" {
		return errors.New("the VM's boot disk was not made from an image, so it could not be redeployed; leave it where it is")
	}
	disk := live.BootDisks[0]
	if disk.AutoDelete != nil && !*disk.AutoDelete {
		return errors.New("the VM's boot disk outlives it, which a config cannot set; switch auto_delete on first")
	}
	// The image is written even if it is the default, as it is what people come to change.
	f.props.Image, f.props.DiskType = fromProjectsOn(disk.Params[0].Image), adopt.UnlessDefault(disk.Params[0].Type, defaultDiskType)
	if ref, ok := image.Parse(f.props.Image, live.Project); ok && ref.Project == image.VendorProject && !ref.Family {
		f.props.Image = ref.Name
	}
	return nil
}

func (f *oldFirewall) readInterface(i int, live storedInterface) error {
	var faults []error
	// reserved returns the name to write for a reservation of the module's, if there is one.
	reserved := func(role, inUse string) (name string, ok bool) {
		r := f.take(address.TypeIP, role, strconv.Itoa(i))
		if r == nil {
			return "", false
		}
		ip, err := adopt.Read[storedAddress](r)
		if unused := inUse != "" && ip.Address != inUse; err == nil && (unused || ip.Project != f.props.Project) {
			err = fmt.Errorf("interface %d does not use the address that %s reserves; apply the old root", i, r.Address())
		}
		faults = append(faults, err, r.CheckUnset("description"))
		return adopt.UnlessDefault(ip.Name, fmt.Sprintf("%s-%d-%s", f.props.Name, i, strings.ReplaceAll(role, "_", "-"))), true
	}

	region := f.props.Zone[:max(0, strings.LastIndexByte(f.props.Zone, '-'))]
	nic := vmseries.NetworkInterface{
		Subnetwork: strings.TrimPrefix(string(live.Subnetwork), "projects/"+f.props.Project+"/regions/"+region+"/subnetworks/"),
		StackType:  adopt.UnlessDefault(vmseries.StackType(live.StackType), vmseries.IPv4Only),
	}
	var ok bool
	if nic.PrivateIPName, ok = reserved("private", live.IP); !ok {
		faults = append(faults, fmt.Errorf("interface %d has no reserved address, so a redeploy would lose it; apply the old root", i))
	}
	for _, alias := range live.Aliases {
		nic.AliasIPRanges = append(nic.AliasIPRanges, vmseries.AliasIPRange{IPCIDRRange: alias.Range, SubnetworkRangeName: alias.Name})
	}
	for _, public := range live.Public {
		nic.PublicPTRDomainName = public.PTR
		if public.Tier == "STANDARD" {
			faults = append(faults, fmt.Errorf("the public address of interface %d is in the standard network tier, "+
				"which a config cannot ask for, so a redeploy could fail; leave the VM where it is", i))
		}
		switch unused := f.unusedReservation(i, public.IP); {
		case unused == nil:
			if nic.PublicIPName, nic.CreatePublicIP = reserved("public", public.IP); !nic.CreatePublicIP {
				nic.PublicIP = public.IP
			}
		case f.reservationOf(public.IP) != nil:
			nic.PublicIP, f.unused = public.IP, append(f.unused, unused)
		default:
			f.reserveEphemeralIP(i, public.IP, &nic)
			f.unused = append(f.unused, unused)
		}
	}
	for _, public := range live.PublicIPv6 {
		nic.PublicIPv6PTRDomainName = public.PTR
		if nic.PublicIPv6Name, nic.CreatePublicIPv6 = reserved("public_ipv6", ""); !nic.CreatePublicIPv6 {
			nic.PublicIPv6 = public.IP + "/" + public.Length
		}
	}
	if nic.StackType == vmseries.DualStack && len(live.PublicIPv6) == 0 {
		if nic.PrivateIPv6Name, ok = reserved("private_ipv6", ""); !ok {
			nic.CreatePrivateIPv6 = new(false)
		}
	}

	f.props.NetworkInterfaces, f.props.PrivateIPs = append(f.props.NetworkInterfaces, nic), append(f.props.PrivateIPs, live.IP)
	f.networks, f.subnetworks = append(f.networks, live.Network), append(f.subnetworks, live.Subnetwork)
	return errors.Join(faults...)
}

// unusedReservation returns the public address that the module has reserved for an interface and left
// unused, as it does when public_ip is null. Otherwise it returns nil.
func (f *oldFirewall) unusedReservation(i int, inUse string) *adopt.Resource {
	r := f.find(address.TypeIP, "public", strconv.Itoa(i))
	if r == nil || inUse == "" || adopt.Peek[storedAddress](r).Address == inUse {
		return nil
	}
	return r
}

// reservationOf returns what reserves an address anywhere in the state, or nil.
func (f *oldFirewall) reservationOf(ip string) *adopt.Resource {
	i := slices.IndexFunc(f.reservations, func(r *adopt.Resource) bool { return r.Attributes["address"] == ip })
	if i < 0 || ip == "" {
		return nil
	}
	return f.reservations[i]
}

// reserveEphemeralIP has the import reserve the address. The usual name is taken by the unused reservation.
func (f *oldFirewall) reserveEphemeralIP(i int, ip string, nic *vmseries.NetworkInterface) {
	nic.CreatePublicIP, nic.PublicIPName = true, fmt.Sprintf("%s-%d-static", f.props.Name, i)
	ips := make([]string, i+1)
	if earlier := f.props.Import.ReserveIPs; earlier != nil {
		copy(ips, *earlier)
	}
	ips[i], f.props.Import.ReserveIPs = ip, &ips
}

func (f *oldFirewall) readGroup(vm storedInstance) error {
	r := f.take(address.TypeInstanceGroup, "this", json.Number("0"))
	if r == nil || len(f.networks) == 0 {
		return nil
	}
	live, err := adopt.Read[storedInstanceGroup](r)
	switch name := vm.Name + "-" + vm.Zone; {
	case err != nil:
		return err
	case live.Name != name:
		return fmt.Errorf("its instance group is called %q, and a config would call it %q; leave it where it is", live.Name, name)
	case !slices.ContainsFunc(live.Instances, func(link string) bool { return path.Base(link) == vm.Name }):
		return errors.New("the VM is not in its instance group, as happens after a -replace; apply the old root to put it back")
	}
	f.props.CreateInstanceGroup, f.group = true, link("projects/"+vm.Project+"/zones/"+vm.Zone+"/instanceGroups/"+live.Name)
	if len(live.NamedPorts) > 0 {
		f.props.NamedPorts = live.NamedPorts
	}

	// The group is made in nic0's network, which a short name finds in the subnetwork's project.
	nic := &f.props.NetworkInterfaces[0]
	nic.Network = strings.TrimPrefix(string(f.networks[0]), "projects/"+f.subnetworks[0].project()+"/global/networks/")
	return r.CheckUnset("description")
}

var apiRoot = regexp.MustCompile(`^https://[^/]+/compute/\w+/`)

// fromProjectsOn returns a self link from projects/ on.
func fromProjectsOn(link string) string { return apiRoot.ReplaceAllString(link, "") }
