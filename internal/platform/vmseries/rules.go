// Package vmseries is all that standpat's commands know of VM-Series firewalls on Compute Engine:
// what a plan does to them, how a fleet is rolled, and how they are adopted.
//
// It makes no resource, which is the constructs' job, and knows no command line.
package vmseries

import (
	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// The kinds of refusal.
var (
	unaskedRestart  = guard.Kind{Name: "restart", Acceptable: true}
	addressLost     = guard.Kind{Name: "address", Acceptable: true}
	groupLeft       = guard.Kind{Name: "instance-group", Acceptable: true}
	publicIPLost    = guard.Kind{Name: "public-ip", Acceptable: true}
	invalidSetting  = guard.Kind{Name: "invalid-setting", Acceptable: true}
	fileLost        = guard.Kind{Name: "bootstrap-file", Acceptable: true}
	lastFirewall    = guard.Kind{Name: "last-firewall", Acceptable: true}
	unconfirmedPeer = guard.Kind{Name: "unconfirmed-peer", Acceptable: true}
	unreachable     = guard.Kind{Name: "unreachable", Acceptable: true}
	mayLackLicence  = guard.Kind{Name: "unconfirmed-licence", Acceptable: true}
	skippedSteps    = guard.Kind{Name: "skipped-steps", Acceptable: true, OfWhole: true}

	createFirst        = guard.Kind{Name: "create-first"}
	retireDuringOutage = guard.Kind{Name: "retire-during-outage"}
	bootsWithoutFile   = guard.Kind{Name: "boot-without-file"}
	fleetOutage        = guard.Kind{Name: "fleet-outage"}
	missingImage       = guard.Kind{Name: "missing-image"}
	deletionProtection = guard.Kind{Name: "deletion-protection"}
	unhealthyPeer      = guard.Kind{Name: "unhealthy-peer"}
	uncheckedPeer      = guard.Kind{Name: "unchecked-peer"}
	upgradeUnderWay    = guard.Kind{Name: "upgrade-under-way", OfWhole: true}
)

// The attributes of a VM whose changes wait for a redeploy.
const (
	imagePath    = "boot_disk[0].initialize_params[0].image"
	diskTypePath = "boot_disk[0].initialize_params[0].type"
	scriptPath   = "metadata_startup_script"
)

// Rules judge firewalls and their fleets.
var Rules = guard.Rules{
	Begin: func(review *guard.Review) guard.Judges {
		j := &judge{review}
		return guard.Judges{
			Objects: map[address.Kind]func(*guard.Subject){
				address.Firewall:       j.firewall,
				address.Network:        j.hubObject(j.network),
				address.LoadBalancer:   j.hubObject(j.loadBalancer),
				address.ServiceAccount: j.hubObject(j.serviceAccount),
				address.Bucket:         j.hubObject(j.bucket),
			},
			Foreign: map[string]func(*guard.Subject){address.TypeInstance: j.foreignVM, address.TypeInstanceGroup: j.foreignGroup},
			Details: map[address.Kind]func(guard.Listing){
				address.Firewall:       j.listFirewall,
				address.Network:        j.listNetwork,
				address.LoadBalancer:   j.listLoadBalancer,
				address.ServiceAccount: listServiceAccount,
				address.Bucket:         listBucket,
			},
			Across: func() {
				j.fleets()
				j.upgrades()
			},
		}
	},
	LooksOurs: looksOurs,
	Wording: guard.Wording{
		Names: map[string]string{
			imagePath:                   "image",
			diskTypePath:                "disk_type",
			"allow_stopping_for_update": "allow_restart",
			"service_account[0].email":  "service_account",
			"service_account[0].scopes": "scopes",
			"ip_cidr_range":             "cidr",
			"allow_global_access":       "global_access",
			"account_id":                "name",

			"tcp_health_check[0].port":          "port",
			"http_health_check[0].port":         "port",
			"http_health_check[0].request_path": "path",
		},
		Counts: map[string]string{"network_interface": "number of interfaces"},
		// The provider merges its own labels with the user's into these.
		Derived:   []string{"effective_labels", "terraform_labels", "label_fingerprint"},
		Clearable: []string{"metadata", "labels", "tags", scriptPath},
		// An import leaves labels empty, and effective_labels has what the API will be sent.
		Bookkeeping: []string{
			"labels", "terraform_labels", "label_fingerprint", "effective_labels.goog-terraform-*",
			"allow_stopping_for_update", "deletion_policy",
		},
	},
}

type judge struct{ *guard.Review }

func looksOurs(r *tfplan.Resource) bool {
	switch r.Type {
	case address.TypeInstance:
		return r.Before().At("can_ip_forward").Data != false && (r.Module == "" || r.Name == "this")
	case address.TypeIP:
		return r.Module == ""
	default: // the names of a hub's resources start with their kind
		owner, _ := r.Owner()
		return owner.Kind != address.Firewall
	}
}

// foreignVM judges a VM that standpat did not make, by the rules that need no intent.
func (j *judge) foreignVM(s *guard.Subject) {
	j.Losses(s)
	if vm := s.Main(); vm.Is(tfplan.Update) {
		j.restart(s, vm, false)
		j.publicIPs(s, vm)
	}
}

func (j *judge) foreignGroup(s *guard.Subject) {
	j.Losses(s)
	j.inlineMembers(s, s.Main())
}
