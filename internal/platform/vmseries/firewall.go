package vmseries

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

const licence = "Deactivate its licence before you apply, or the credits are lost with the VM."

// firewall judges one firewall by itself. What it means for its peers is judged with its fleet.
func (j *judge) firewall(s *guard.Subject) {
	vm := s.Main()
	s.Report.Outage = j.outage(s)
	s.Report.Down, s.Report.Stopped = s.Report.Outage != "", vm.Exists() && !running(vm)
	for _, r := range s.All(address.TypeInstance) {
		if !r.Destroyed() {
			continue
		}
		s.Report.GoesDown = true
		if !j.deactivatesLicence(s) {
			s.Note(licence)
		}
		if r.Before().At("deletion_protection").Data == true {
			j.Refuse(s.Refusal(deletionProtection, "is under deletion protection, so the apply would take it out of service and then fail to delete it",
				j.Result.InWords("Set deletion_protection: false", "Unset DeletionProtection")+" and apply that alone, then make this change."), r.Identity())
		}
	}
	if !s.Configured || vm.Dropped() {
		j.Gone(s)
		return
	}
	if vm == nil {
		return // the plan is partial
	}

	wanted := j.Intent.Firewalls[s.Report.Object.Key]
	s.Report.Fleet = wanted.Fleet
	s.Report.Settings = bootSettings(vm, wanted)
	compareBootstrap(s, vm, wanted)
	s.Report.Changes = guard.Where(j.Changes(vm), func(c guard.Change) bool { return c.Attribute != recordPath })
	switch {
	case vm.Is(tfplan.Create):
		j.creation(s, vm)
	case vm.Replaced():
		j.replacement(s, vm, wanted)
	case vm.Is(tfplan.Update):
		j.restart(s, vm, wanted.AllowRestart)
		noteStalls(s, vm)
	}
	j.disruption(s)
	if s.Report.GoesDown {
		j.comesBack(s, vm, wanted)
	}
	if vm.Made() {
		j.image(s, vm, wanted)
	} else if s.Report.Stopped {
		s.Note("Its VM is not running, and no apply starts it.")
	}
	for _, other := range s.All(address.TypeInstance) {
		if other != vm && other.Dropped() {
			j.Dropped(s, other)
		}
	}
	j.bootstrapFiles(s, vm)
	j.reservedAddresses(s)
	j.ephemeralAddresses(s, vm)
	j.publicIPs(s, vm)
	j.listNewlyPublic(s, vm)
	j.instanceGroup(s, vm)
	j.lostTags(s, vm)
	j.changeOfFleet(s)
}

func (j *judge) creation(s *guard.Subject, vm *tfplan.Resource) {
	s.Report.Summary = strings.TrimSpace(fmt.Sprintf("%s in %s, on %s", s.Alias(vm), vm.After().At("zone"), bootDisk(vm.After()).At("image").Short()))
	switch {
	case j.Plan.Vanished(vm):
		s.Note("Its VM was deleted outside Terraform. The new one boots what is configured now, with all that was held back.")
	case !j.isNew(s):
		s.Note("An earlier apply left it without a VM. This one finishes the job.")
	}
}

func (j *judge) replacement(s *guard.Subject, vm *tfplan.Resource, wanted intent.Firewall) {
	live, image := vm.Before().At("name").Text(), bootDisk(vm.After()).At("image")
	forcing := vm.Forcing()
	onlyHeld := !slices.ContainsFunc(forcing, func(d tfplan.Difference) bool { return !d.Under(imagePath, diskTypePath, scriptPath) })
	s.Report.Action = guard.Redeploy
	switch {
	case vm.Imported():
		s.Report.Action = guard.Replace // and refused with the other imports
	case suffixChanged(live, wanted, keepsName(s, wanted)):
		if wanted.Suffix == "" {
			s.Note("Its redeploy suffix is gone from the config, and that is a change of suffix like any other.")
		}
		j.stepBack(s, vm, wanted)
	case wanted.RedeployOnChange && len(forcing) > 0 && onlyHeld:
		s.Note("It has on_change: redeploy, so the change is the request.")
	case vm.Tainted && !running(vm): // a create that timed out leaves the same mark on a VM that runs
		s.Note("Terraform has marked its VM as a failed create.")
	default:
		s.Report.Action = guard.Replace
		j.RefuseReplacement(s, vm, "", tfplan.Relative(image.String()))
	}
	if vm.After().At("name").Text() != live {
		s.Note("A route (next_hop_instance) or a target instance that names the VM %s goes dead.", vm.Before().At("name"))
	}
	if tfplan.SameLink(bootDisk(vm.Before()).At("image").Text(), image.Text()) {
		s.Report.Summary = "on the same image, " + image.Short()
	}
	if vm.Is(tfplan.CreateFirst) {
		j.Refuse(s.Refusal(createFirst, "would get its new VM before the old one is deleted, which fails because the old one has its IPs",
			"Remove create_before_destroy from it, and from every resource that depends on it: Terraform passes that setting down."), vm.Identity())
	}
}

// restarts returns the changes for which the provider stops a running VM, though it plans a plain update.
func restarts(vm *tfplan.Resource) []tfplan.Difference {
	return slices.DeleteFunc(vm.Differences(), func(d tfplan.Difference) bool {
		if nic, rest, _ := strings.Cut(d.Path, "."); strings.HasPrefix(nic, "network_interface") {
			return !slices.Contains([]string{"", "network", "subnetwork", "network_ip"}, rest)
		}
		if d.Under("desired_status") {
			return d.After.Empty() || d.After.Text() == "RUNNING"
		}
		return !d.Under("machine_type", "min_cpu_platform", "service_account", "enable_display", "shielded_instance_config", "advanced_machine_features",
			"scheduling[0].node_affinities", "scheduling[0].max_run_duration", "scheduling[0].provisioning_model", "scheduling[0].termination_time")
	})
}

func (j *judge) restart(s *guard.Subject, vm *tfplan.Resource, allowed bool) {
	causes := restarts(vm)
	if len(causes) == 0 || !running(vm) {
		return
	}
	s.Report.Action, s.Report.GoesDown = guard.Restart, true
	if allowed {
		return
	}
	remedy := "To keep it running, undo that change."
	if s.Ours() {
		remedy += " To let it restart, " + j.Result.InWords("add to its config: lifecycle: {allow_restart: true}", "set Lifecycle.AllowRestart in its props.")
	}
	if vm.After().At("allow_stopping_for_update").Data == false {
		s.Note("It does not allow a restart, so the provider would fail on this change even if the guard let it through.")
	}
	j.Refuse(s.Refusal(unaskedRestart, "would be stopped and started, because "+j.Changing(causes), remedy), append(tfplan.Facts(causes), vm.Identity())...)
}

// image makes sure that a VM which is deleted can be made again.
func (j *judge) image(s *guard.Subject, vm *tfplan.Resource, wanted intent.Firewall) {
	image := bootDisk(vm.After()).At("image")
	status := j.Plan.Check(wanted.ImageCheck)
	switch {
	case status == "pass":
	case status == "fail" && vm.Replaced():
		j.Refuse(s.Refusal(missingImage, fmt.Sprintf("would be deleted and not come back, because the image %s does not exist or cannot be read", tfplan.Relative(image.String())),
			"Correct its image, or get access to it."), vm.Identity(), tfplan.Relative(image.String()))
	case status == "fail":
		s.Note("The image %s does not exist or cannot be read, so creating it will fail.", tfplan.Relative(image.String()))
	case vm.Replaced() && (status != "" || !image.Known()):
		j.Refuse(s.Refusal(guard.UnknownValue, "would be deleted before anyone can tell whether its new image exists",
			"Apply what makes the image first, and redeploy afterwards."), vm.Identity(), "image", tfplan.Relative(image.String()))
	case vm.Replaced() && image.Hidden():
		j.Refuse(s.Refusal(guard.UnknownValue, "would be deleted though its new image is a secret, which cannot be looked up",
			"Write the image out, or make sure yourself that it exists."), vm.Identity(), "secret image")
	case s.Report.Action == guard.Redeploy:
		s.Note("The image was not checked: only standpat's own plans look up whether it exists.")
	}
}

func bootDisk(vm tfplan.Value) tfplan.Value { return vm.At("boot_disk", 0, "initialize_params", 0) }

// bootSettings compares what a VM was made from with what a redeploy would make it from. The plan
// cannot: while a change is held, it shows the old value as the new one too.
func bootSettings(vm *tfplan.Resource, wanted intent.Firewall) []guard.Setting {
	differs := guard.Held
	if vm.Made() {
		differs = guard.Pending
	}
	compare := func(name string, live tfplan.Value, want string) guard.Setting {
		s := guard.Setting{Name: name, Live: live.Short(), Wanted: tfplan.ShortName(want), State: differs}
		switch {
		case want == "":
			s.Wanted, s.State, s.Why = tfplan.NotKnown, guard.CannotTell, "what is wanted is a secret or comes from another resource"
		case tfplan.SameLink(live.Text(), want):
			s.State = guard.Current
		case strings.Contains(want, "/family/") && vm.Exists():
			s.Wanted, s.State, s.Why = tfplan.Relative(want), guard.CannotTell, "it booted "+live.Short()+" and the config names an image family"
		case s.Live == s.Wanted:
			s.Live, s.Wanted = tfplan.Relative(live.String()), tfplan.Relative(want)
		}
		return s
	}
	disk := bootDisk(vm.Before())
	settings := []guard.Setting{compare("image", disk.At("image"), wanted.Image)}
	if !vm.Exists() {
		return settings
	}

	// An import leaves the script among the metadata.
	script := vm.Before().At(scriptPath)
	if script.Empty() && wanted.StartupScript != sha256Hex("") {
		script = vm.Before().At("metadata", "startup-script")
	}
	startup := compare("startup_script", tfplan.Value{Data: sha256Hex(script.Text())}, wanted.StartupScript)
	startup.Live = script.String()
	switch wanted.StartupScript {
	case "":
	case sha256Hex(""):
		startup.Wanted = tfplan.Absent
	default:
		startup.Wanted = tfplan.Hidden
	}
	return append(settings, compare("disk_type", disk.At("type"), wanted.DiskType), startup)
}

func sha256Hex(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
