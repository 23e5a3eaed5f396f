package vmseries

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// This file is how the state remembers an upgrade that is under way. Only the steps of a rolling run
// have the record in their configuration, so any other plan shows it as a deletion, and is refused.

// A phase is how far a firewall's upgrade has come. The values stand in users' state.
type phase string

// The phases, in order. Each is recorded before its work begins, or in the same apply.
const (
	suspending   phase = "suspending"
	draining     phase = "draining"
	deactivating phase = "deactivating"
	booting      phase = "booting"
	joining      phase = "joining"
)

// An upgrade is the record of one firewall's turn. Its JSON can gain fields and never lose one.
type upgrade struct {
	Phase phase  `json:"phase"`
	Since string `json:"since"` // when the phase began
	Run   string `json:"run"`   // tells the run that wrote it from any other

	// The VM that the firewall had when its turn began, if any.
	VM     string `json:"vm,omitempty"`
	VMID   string `json:"vm_id,omitempty"`
	Image  string `json:"image,omitempty"`
	Serial string `json:"serial,omitempty"`

	InService  bool `json:"in_service,omitempty"` // that VM was given traffic
	Suspended  bool `json:"suspended,omitempty"`  // it may have been taken out of its pair
	Delicensed bool `json:"delicensed,omitempty"` // it may have lost its licence
	Panorama   bool `json:"panorama,omitempty"`   // it was connected, so its successor must be too

	AsksPANOS bool `json:"asks_panos,omitempty"` // the turn has had health.panos
}

func (u upgrade) String() string {
	text := fmt.Sprintf("Its upgrade has been in the phase %s since %s.", u.Phase, u.Since)
	if u.VM != "" {
		text += fmt.Sprintf(" It began with %s, on %s.", u.oldVM(), u.Image)
	}
	return text
}

func (u upgrade) oldVM() string {
	if u.Serial == "" {
		return "the VM " + u.VM
	}
	return fmt.Sprintf("the VM %s (serial %s)", u.VM, u.Serial)
}

// caughtUp returns the record as it should be for the VM that the firewall has now. A killed run may have
// replaced or deleted the VM without recording that. The ID is "" if there is no VM.
func (u upgrade) caughtUp(vmID string) upgrade {
	if u.VMID == vmID {
		return u
	}
	u.InService, u.Suspended, u.Delicensed = false, false, false
	if u.Phase != joining || vmID == "" {
		u.Phase = booting
	}
	return u
}

// upgrades are records by their firewalls.
type upgrades map[address.Object]upgrade

// recordAdvice follows the firewall's address in the key of its record. A protected stack refuses to
// destroy the record, and Terraform then prints only that key.
const recordAdvice = " is being upgraded: to carry on, run " + rollCommand

// recordedUpgrades returns those that the state had when a plan was made, under the firewalls' present keys.
func recordedUpgrades(plan *tfplan.Plan, wanted *intent.Stack) upgrades {
	found := upgrades{}
	for _, r := range plan.Records {
		firewall, err := address.Parse(strings.TrimSuffix(r.Key(), recordAdvice))
		if r.Name != address.UpgradesRecord || !r.Exists() || err != nil {
			continue
		}
		for present := range wanted.Moved {
			if _, configured := wanted.Firewalls[present.Key]; configured && slices.Contains(wanted.Formerly(present), firewall) {
				firewall = present
			}
		}
		var u upgrade
		_ = json.Unmarshal([]byte(r.Before().At("input").Text()), &u) // with no phase, no step is left out
		found[firewall] = u
	}
	return found
}

// addTo returns config with a record of just these upgrades.
func (all upgrades) addTo(config tf.Block) tf.Block {
	instances := map[string]any{}
	for firewall, u := range all {
		text, _ := json.Marshal(u) // it is strings and booleans
		instances[firewall.String()+recordAdvice] = string(text)
	}
	return config.With(tf.Block{"for_each": tf.Literal(instances), "input": "${each.value}"}, "resource", address.TypeData, address.UpgradesRecord)
}

// isInTurn reports whether the plan is a step of the firewall's upgrade.
func (j *judge) isInTurn(s *guard.Subject) bool {
	return slices.ContainsFunc(j.Plan.Records, func(r *tfplan.Resource) bool {
		return r.Name == address.UpgradesRecord && r.Key() == s.String()+recordAdvice && r.Stays()
	})
}

// upgrades refuses what only a rolling run may do: to go on with an upgrade, and to begin one that has steps of its own.
func (j *judge) upgrades() {
	underWay := recordedUpgrades(j.Plan, j.Intent)
	for _, firewall := range slices.SortedFunc(maps.Keys(underWay), address.Object.Compare) {
		j.Refuse(guard.Refusal{
			Kind: upgradeUnderWay, Objects: []string{firewall.String()}, Stageable: true,
			Cause:   fmt.Sprintf("%s is in the middle of an upgrade (%s), and a plain apply could give it traffic before it is ready.", firewall, underWay[firewall].Phase),
			Remedy:  "If no run is still at work on it, carry on with:",
			Command: rollCommand,
		})
	}
	for _, s := range j.subjectsOf(address.Firewall) {
		if u, ok := underWay[s.Report.Object]; ok {
			s.Report.Condition = u.String()
		} else if len(underWay) == 0 {
			j.refuseSkippedSteps(s)
		}
	}
}

// refuseSkippedSteps keeps a plain apply from passing over the steps that the config asks for by name.
// A drain may be only the default, so skipping that is left to a note.
func (j *judge) refuseSkippedSteps(s *guard.Subject) {
	if !asksForSteps(upgradeSettings(j.Plan, j.Intent, s.Report.Object)) || j.isDestroyed(s) {
		return
	}
	fleetServes := slices.ContainsFunc(s.Report.Peers, func(peer address.Object) bool { return !j.subject(peer).Report.Down })
	var cause string
	switch {
	case s.Report.GoesDown:
		cause = "would go down without the steps of its fleet's upgrade, such as draining it and deactivating its licence"
	case s.Report.Stays() && arrives(s.Report) && fleetServes:
		cause = "would get its fleet's traffic before it is known to be ready"
	default:
		return
	}
	refusal := s.Refusal(skippedSteps, cause, "To take the steps, run:").WithCommand(rollCommand)
	refusal.Stageable = true
	j.Refuse(refusal, s.Main().Identity())
}

// isDestroyed reports whether the plan deletes a firewall that is still configured, as only a destroy does.
func (j *judge) isDestroyed(s *guard.Subject) bool { return s.Configured && s.Main().Dropped() }

// deactivatesLicence reports whether a rolling run would see to the licence of a VM that the plan deletes.
func (j *judge) deactivatesLicence(s *guard.Subject) bool {
	return !j.isDestroyed(s) && upgradeSettings(j.Plan, j.Intent, s.Report.Object).Upgrade.LicenseKeySecret != ""
}

// asksForSteps reports whether a firewall's settings name a step that only a rolling run takes, other than the drain.
func asksForSteps(wanted intent.Firewall) bool {
	return asksPANOS(wanted) || len(wanted.Upgrade.Before)+len(wanted.Upgrade.After) > 0
}

// asksPANOS reports whether a firewall has health.panos. Every one that has a licensing key or is in a pair must.
func asksPANOS(wanted intent.Firewall) bool {
	return wanted.Health != nil && wanted.Health.PANOS != nil
}

// upgradeSettings returns how a firewall is checked and upgraded. One that has left the config
// takes that from a firewall that stays in its fleet.
func upgradeSettings(plan *tfplan.Plan, wanted *intent.Stack, firewall address.Object) intent.Firewall {
	if own, configured := wanted.Firewalls[firewall.Key]; configured {
		return own
	}
	fleet, known := appliedFleet(plan, wanted, firewall)
	for _, key := range slices.Sorted(maps.Keys(wanted.Firewalls)) {
		if theirs, applied := appliedFleet(plan, wanted, address.Firewall.Named(key)); known && applied && theirs == fleet {
			peer := wanted.Firewalls[key]
			return intent.Firewall{Health: peer.Health, Upgrade: peer.Upgrade, HA: peer.HA}
		}
	}
	return intent.Firewall{}
}
