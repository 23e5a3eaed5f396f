package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

const (
	licence    = "Deactivate its licence before you apply, or the credits are lost with the VM."
	suffixGone = "Its redeploy suffix is gone from the config, and that is a change of suffix like any other."
)

// firewall judges one firewall by itself. What it means for its peers is judged with its fleet.
func (j *judge) firewall(s *subject) {
	vm := s.main()
	s.report.Outage = j.outage(s)
	s.report.Down, s.report.Stopped = s.report.Outage != "", vm.exists() && !running(vm)
	s.report.Former = value{data: j.plan.Outputs[s.report.Object.Name()].Before}.at("fleet").text()
	for _, r := range s.all(address.TypeInstance) {
		if !r.destroyed() {
			continue
		}
		s.report.GoesDown = true
		s.note(licence)
		if r.before().at("deletion_protection").data == true {
			j.refuse(s.refusal(DeletionProtection, "is under deletion protection, so the apply would take it out of service and then fail to delete it",
				"Set deletion_protection: false and apply that alone, then make this change."), r.identity())
		}
	}
	if !s.configured || vm.dropped() {
		j.gone(s)
		return
	}
	if vm == nil {
		return // the plan is partial
	}

	wanted := j.intent.Firewalls[s.report.Object.Key]
	s.report.Fleet = wanted.Fleet
	s.report.Settings = bootSettings(vm, wanted)
	s.report.Changes = vm.changes()
	switch {
	case vm.is(opCreate):
		j.creation(s, vm)
	case vm.replaced():
		j.replacement(s, vm, wanted)
	case vm.is(opUpdate):
		j.restart(s, vm, wanted.AllowRestart)
		s.noteStalls(vm)
	}
	if vm.made() {
		j.image(s, vm, wanted)
	} else if s.report.Stopped {
		s.note("Its VM is not running, and no apply starts it.")
	}
	for _, other := range s.all(address.TypeInstance) {
		if other != vm && other.dropped() {
			j.dropped(s, other)
		}
	}
	j.reservedAddresses(s)
	j.publicIPs(s, vm)
	j.instanceGroup(s, vm)
}

func (j *judge) creation(s *subject, vm *resource) {
	s.report.Summary = strings.TrimSpace(fmt.Sprintf("%s in %s, on %s", s.alias(vm), vm.after().at("zone"), bootDisk(vm.after()).at("image").short()))
	switch {
	case j.plan.vanished(vm):
		s.note("Its VM was deleted outside Terraform. The new one boots what is configured now, with all that was held back.")
	case !j.isNew(s):
		s.note("An earlier apply left it without a VM. This one finishes the job.")
	}
}

func (j *judge) replacement(s *subject, vm *resource, wanted intent.Firewall) {
	live, image := vm.before().at("name").text(), bootDisk(vm.after()).at("image")
	forcing := vm.forcing()
	onlyHeld := !slices.ContainsFunc(forcing, func(d difference) bool { return !d.under(imagePath, diskTypePath, scriptPath) })
	s.report.Action = Redeploy
	switch {
	case vm.imported():
		s.report.Action = Replace // and refused with the other imports
	case suffixChanged(live, wanted.Name, wanted.Suffix) && (wanted.Suffix != "" || !s.namedAfter(live)):
		if wanted.Suffix == "" {
			s.note(suffixGone)
		}
	case wanted.RedeployOnChange && len(forcing) > 0 && onlyHeld:
		s.note("It has on_change: redeploy, so the change is the request.")
	case vm.tainted && (s.report.Down || onlyHeld): // one that serves was tainted by hand, which asks for no move
		s.note("Terraform has marked its VM as a failed create.")
	default:
		s.report.Action = Replace
		j.refuseReplacement(s, vm, " To rebuild it, run: standpat redeploy "+s.String(), relative(image.String()))
	}
	if sameLink(bootDisk(vm.before()).at("image").text(), image.text()) {
		s.report.Summary = "on the same image, " + image.short()
	}
	if vm.is(opCreateFirst) {
		j.refuse(s.refusal(CreateFirst, "would get its new VM before the old one is deleted, which fails because the old one has its IPs",
			"Remove create_before_destroy from it, and from every resource that depends on it: Terraform passes that setting down."), vm.identity())
	}
}

// namedAfter reports whether the firewall's addresses got their names from name. They never get the
// suffix, so then name has none, though it may look like a shorter name with one.
func (s *subject) namedAfter(name string) bool {
	return slices.ContainsFunc(s.all(address.TypeIP), func(r *resource) bool { return r.before().at("name").text() == name+"-0-private" })
}

// suffixChanged reports whether what runs under the name live has another suffix than the wanted one.
func suffixChanged(live, name, suffix string) bool {
	if live == name || strings.HasPrefix(live, name+"-") {
		return live != address.Suffixed(name, suffix)
	}
	// The name has changed too, which is no request. Only a suffix that the old name lacks is one.
	return live != "" && suffix != "" && !strings.HasSuffix(live, "-"+suffix)
}

// restarts returns the changes for which the provider stops a running VM, though it plans a plain update.
func restarts(vm *resource) []difference {
	return slices.DeleteFunc(vm.differences(), func(d difference) bool {
		if nic, rest, _ := strings.Cut(d.path, "."); strings.HasPrefix(nic, "network_interface") {
			return !slices.Contains([]string{"", "network", "subnetwork", "network_ip"}, rest)
		}
		if d.under("desired_status") {
			return d.after.empty() || d.after.text() == "RUNNING"
		}
		return !d.under("machine_type", "min_cpu_platform", "service_account", "enable_display", "shielded_instance_config", "advanced_machine_features",
			"scheduling[0].node_affinities", "scheduling[0].max_run_duration", "scheduling[0].provisioning_model", "scheduling[0].termination_time")
	})
}

func (j *judge) restart(s *subject, vm *resource, allowed bool) {
	causes := restarts(vm)
	if len(causes) == 0 || !running(vm) {
		return
	}
	s.report.Action, s.report.GoesDown = Restart, true
	if allowed {
		return
	}
	remedy := "To keep it running, undo that change."
	if s.ours() {
		remedy += " To let it restart, add to its config: lifecycle: {allow_restart: true}"
	}
	if vm.after().at("allow_stopping_for_update").data == false {
		s.note("It does not allow a restart, so the provider would fail on this change even if the guard let it through.")
	}
	j.refuse(s.refusal(UnaskedRestart, "would be stopped and started, because "+changing(causes), remedy), append(facts(causes), vm.identity())...)
}

// image makes sure that a VM which is deleted can be made again.
func (j *judge) image(s *subject, vm *resource, wanted intent.Firewall) {
	image := bootDisk(vm.after()).at("image")
	status := j.plan.check(wanted.ImageCheck)
	switch {
	case status == "pass":
	case status == "fail" && vm.replaced():
		j.refuse(s.refusal(MissingImage, fmt.Sprintf("would be deleted and not come back, because the image %s does not exist or cannot be read", relative(image.String())),
			"Correct its image, or get access to it."), vm.identity(), relative(image.String()))
	case status == "fail":
		s.note("The image %s does not exist or cannot be read, so creating it will fail.", relative(image.String()))
	case vm.replaced() && (status != "" || !image.known()):
		j.refuse(s.refusal(UnknownValue, "would be deleted before anyone can tell whether its new image exists",
			"Apply what makes the image first, and redeploy afterwards."), vm.identity(), "image", relative(image.String()))
	case vm.replaced() && image.hidden():
		j.refuse(s.refusal(UnknownValue, "would be deleted though its new image is a secret, which cannot be looked up",
			"Write the image out, or make sure yourself that it exists."), vm.identity(), "secret image")
	case s.report.Action == Redeploy:
		s.note("The image was not checked: only standpat's own plans look up whether it exists.")
	}
}

func bootDisk(vm value) value { return vm.at("boot_disk", 0, "initialize_params", 0) }

// bootSettings compares what a VM was made from with what a redeploy would make it from. The plan
// cannot: while a change is held, it shows the old value as the new one too.
func bootSettings(vm *resource, wanted intent.Firewall) []Setting {
	differs := Held
	if vm.made() {
		differs = Pending
	}
	compare := func(name string, live value, want string) Setting {
		s := Setting{Name: name, Live: live.short(), Wanted: shortName(want), State: differs}
		switch {
		case want == "":
			s.Wanted, s.State, s.Why = NotKnown, CannotTell, "what is wanted is a secret or comes from another resource"
		case sameLink(live.text(), want):
			s.State = Current
		case strings.Contains(want, "/family/") && vm.exists():
			s.Wanted, s.State, s.Why = relative(want), CannotTell, "it booted "+live.short()+" and the config names an image family"
		case s.Live == s.Wanted:
			s.Live, s.Wanted = relative(live.String()), relative(want)
		}
		return s
	}
	disk := bootDisk(vm.before())
	settings := []Setting{compare("image", disk.at("image"), wanted.Image)}
	if !vm.exists() {
		return settings
	}

	// An import leaves the script among the metadata.
	script := vm.before().at(scriptPath)
	if script.empty() && wanted.StartupScript != sha256Hex("") {
		script = vm.before().at("metadata", "startup-script")
	}
	startup := compare("startup_script", value{data: sha256Hex(script.text())}, wanted.StartupScript)
	startup.Live = script.String()
	switch wanted.StartupScript {
	case "":
	case sha256Hex(""):
		startup.Wanted = Absent
	default:
		startup.Wanted = Hidden
	}
	return append(settings, compare("disk_type", disk.at("type"), wanted.DiskType), startup)
}

func sha256Hex(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
