package vmseries

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/panos"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A VM's name does not tell where its suffix starts, so the VM records that. One that was adopted,
// or made before there were records, has none.

// recordPath is the attribute that has the record.
const recordPath = "description"

func recordOf(vm *tfplan.Resource) (intent.Record, bool) {
	return intent.ParseRecord(vm.Before().At(recordPath).Text(), vm.Before().At("name").Text())
}

// applied returns a firewall's output as the last apply left it in the state. It records what can
// change while the VM stays. Until a move is applied, it is under a former key.
func applied(plan *tfplan.Plan, wanted *intent.Stack, firewall address.Object) tfplan.Value {
	for _, known := range append([]address.Object{firewall}, wanted.Formerly(firewall)...) {
		if output := plan.Outputs[known.Name()].Before; output != nil {
			return tfplan.Value{Data: output}
		}
	}
	return tfplan.Value{}
}

func appliedFleet(plan *tfplan.Plan, wanted *intent.Stack, firewall address.Object) (fleet string, recorded bool) {
	output := applied(plan, wanted, firewall)
	return output.At("fleet").Text(), !output.Empty()
}

// keepsName reports whether the running VM is known to have been made under the wanted name.
// Without a record, only an address or a group that takes its name from that one proves it.
func keepsName(s *guard.Subject, wanted intent.Firewall) bool {
	if record, ok := recordOf(s.Main()); ok {
		return record.Name == wanted.Name
	}
	derivedName := regexp.MustCompile("^" + regexp.QuoteMeta(wanted.Name) + `-\d+-(private|public)(-ipv6)?$`)
	zone := s.Main().Before().At("zone").Text()
	return slices.ContainsFunc(s.Resources, func(r *tfplan.Resource) bool {
		name := r.Before().At("name").Text()
		return r.Type == address.TypeInstanceGroup && name == wanted.Name+"-"+zone ||
			r.Type == address.TypeIP && !wanted.CustomAddressNames && derivedName.MatchString(name)
	})
}

// suffixChanged reports whether the VM called live certainly has another suffix than the wanted one.
// A new name is no request, so unless the name is kept, only a suffix that live lacks counts.
func suffixChanged(live string, wanted intent.Firewall, keepsName bool) bool {
	if keepsName {
		return live != address.Suffixed(wanted.Name, wanted.Suffix)
	}
	return live != "" && wanted.Suffix != "" && !strings.HasSuffix(live, "-"+wanted.Suffix)
}

// stepBack points out a redeploy that may be an old commit, which would also boot that commit's image.
func (j *judge) stepBack(s *guard.Subject, vm *tfplan.Resource, wanted intent.Firewall) {
	applied, known := strings.CutPrefix(vm.Before().At("name").Text(), wanted.Name+"-")
	if record, ok := recordOf(vm); ok {
		applied, known = record.Suffix, true
	}
	if !known || !intent.SuffixGoesBack(applied, wanted.Suffix) {
		return
	}
	to, image := cmp.Or(wanted.Suffix, "none"), bootDisk(vm.After()).At("image")
	j.RefuseIfProtected(s, s.Refusal(guard.SuffixGoesBack,
		fmt.Sprintf("would be rebuilt on %s, because its redeploy suffix goes back (%s to %s), as it does when an old commit is applied", image.Short(), applied, to),
		fmt.Sprintf("To keep it, restore the suffix %s. To rebuild it, use a later one.", applied)),
		vm.Identity(), wanted.Suffix, tfplan.Relative(image.String()))
}

const readAtFirstBoot = "PAN-OS takes it only at the next redeploy"

// compareBootstrap reports what a firewall booted with, where that is not what it is to have. That is held while
// its VM stays. A new VM takes it, and no change shows that if an earlier apply has written it.
func compareBootstrap(s *guard.Subject, vm *tfplan.Resource, wanted intent.Firewall) {
	if !vm.Exists() {
		return
	}
	held := heldBootstrap(vm, wanted)
	if files := s.All(address.TypeFile); len(files) > 0 {
		held = append(held, heldFiles(vm, files)...)
	}
	if !vm.Made() {
		s.Report.Settings = append(s.Report.Settings, held...)
		return
	}
	var names []string
	for _, setting := range held {
		if setting.State == guard.Held {
			names = append(names, setting.Name)
		}
	}
	if len(names) > 0 {
		s.Note("The new VM takes what has changed since the old one booted: %s.", prose.And(names))
	}
}

// heldBootstrap returns the metadata that PAN-OS read with other values than the VM is to have.
// Without a record, that shows only in the plan that changes it.
func heldBootstrap(vm *tfplan.Resource, wanted intent.Firewall) []guard.Setting {
	digest := func(v tfplan.Value) string {
		if v.Empty() {
			return ""
		}
		return intent.BootDigest(v.Text())
	}
	record, recorded := recordOf(vm)
	var held []guard.Setting
	for _, key := range panos.BootKeys() {
		booted := record.BootedWith[key]
		if !recorded {
			booted = digest(vm.Before().At("metadata", key))
		}
		if booted != digest(vm.After().At("metadata", key)) && !slices.Contains(wanted.IgnoredBootKeys, key) {
			held = append(held, guard.Setting{Name: key, Live: tfplan.Hidden, Wanted: tfplan.Hidden, State: guard.Held, Why: readAtFirstBoot})
		}
	}
	return held
}
