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
	Network, Subnetwork string
	IP                  string `json:"network_ip"`
	StackType           string `json:"stack_type"`
	Aliases             []struct {
		Range string `json:"ip_cidr_range"`
		Name  string `json:"subnetwork_range_name"`
	} `json:"alias_ip_range"`
	Public []struct {
		IP  string `json:"nat_ip"`
		PTR string `json:"public_ptr_domain_name"`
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

	key      string
	props    vmseries.Props
	networks []string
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
	for _, r := range a.OfType(address.TypeInstance) {
		f := &oldFirewall{vm: r, parts: []*adopt.Resource{r}, module: modules[r.Module]}
		isPrivate := func(r *adopt.Resource) bool { return r.Type == address.TypeIP && r.Name == "private" && r.Key == "0" }
		if r.Name == "this" && r.Key == nil && slices.ContainsFunc(f.module, isPrivate) {
			f.take("null_resource", "dependency_getter", nil)
			found = append(found, f)
		}
	}
	return found
}

// take returns a resource of the module, if it has one, and makes it part of the firewall.
func (f *oldFirewall) take(resourceType, name string, key any) *adopt.Resource {
	i := slices.IndexFunc(f.module, func(r *adopt.Resource) bool { return r.Type == resourceType && r.Name == name && r.Key == key })
	if i < 0 {
		return nil
	}
	f.parts = append(f.parts, f.module[i])
	return f.module[i]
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
		"scheduling.*.preemptible", "scheduling.*.node_affinities", "scratch_disk", "shielded_instance_config.*.enable_secure_boot")}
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
		switch unused := inUse != "" && ip.Address != inUse; {
		case err != nil:
		case unused && role == "public":
			err = fmt.Errorf("interface %d has the ephemeral address %s, which a redeploy would lose, and not the one that %s reserves; "+
				"the module does that when public_ip is null. Promote the address to a static one, give it as public_ip, and apply the old root", i, inUse, r.Address())
		case unused || ip.Project != f.props.Project:
			err = fmt.Errorf("interface %d does not use the address that %s reserves; apply the old root", i, r.Address())
		}
		faults = append(faults, err, r.CheckUnset("description"))
		return adopt.UnlessDefault(ip.Name, fmt.Sprintf("%s-%d-%s", f.props.Name, i, strings.ReplaceAll(role, "_", "-"))), true
	}

	region := f.props.Zone[:max(0, strings.LastIndexByte(f.props.Zone, '-'))]
	nic := vmseries.NetworkInterface{
		Subnetwork: strings.TrimPrefix(fromProjectsOn(live.Subnetwork), "projects/"+f.props.Project+"/regions/"+region+"/subnetworks/"),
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
		if nic.PublicIPName, nic.CreatePublicIP = reserved("public", public.IP); !nic.CreatePublicIP {
			nic.PublicIP = public.IP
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
	f.networks = append(f.networks, fromProjectsOn(live.Network))
	return errors.Join(faults...)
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
	f.props.CreateInstanceGroup = true
	if len(live.NamedPorts) > 0 {
		f.props.NamedPorts = live.NamedPorts
	}

	// The group is made in nic0's network, which a short name finds in the subnetwork's project.
	nic := &f.props.NetworkInterfaces[0]
	project, _, _ := strings.Cut(fromProjectsOn(vm.Interfaces[0].Subnetwork), "/regions/")
	nic.Network = strings.TrimPrefix(f.networks[0], project+"/global/networks/")
	return r.CheckUnset("description")
}

var apiRoot = regexp.MustCompile(`^https://[^/]+/compute/\w+/`)

// fromProjectsOn returns a self link from projects/ on.
func fromProjectsOn(link string) string { return apiRoot.ReplaceAllString(link, "") }
