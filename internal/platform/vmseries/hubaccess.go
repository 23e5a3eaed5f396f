package vmseries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/panos"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func granted(tfplan.Value) string { return "granted" }

func (j *judge) serviceAccount(s *guard.Subject) {
	account := s.Main()
	j.show(s, account, byAttribute("account_id"))
	if account.Exists() {
		live := guard.Where(s.All(address.TypeRole), (*tfplan.Resource).Exists)
		s.Report.Condition = fmt.Sprintf("%s, with %s", account.Before().At("email"), prose.Count(len(live), "role"))
	}
	if account.Before().At("disabled").Data == true {
		s.Report.Down, s.Report.Outage = true, "is disabled"
	}

	j.keep(s, account, "A new account has none of the grants that others gave the old one.")
	if account.Replaced() {
		return // its roles go with it
	}
	disables := account.After().At("disabled").Data == true && !s.Report.Down
	if users := j.usersOf(account); disables && len(users) > 0 {
		j.Refuse(s.Refusal(stillInUse, "would be disabled while it is used by "+prose.Some(users), "Keep it enabled until an earlier apply has left nothing that uses it."), account.Identity())
	} else {
		j.refuseDisruption(s, account, "Whatever runs as it would lose its access.")
	}
	for _, role := range s.All(address.TypeRole) {
		j.show(s, role, granted)
		if !account.Is(tfplan.Create) { // a new account needs its roles granted anew
			j.keep(s, role, "Its firewalls may need the role, as to write logs or to see their network.")
		}
	}
}

func (j *judge) bucket(s *guard.Subject) {
	bucket := s.Main()
	j.show(s, bucket, byAttribute("name"))
	j.refuseRebuilding(s, bucket, "To have another, give the bucket a new name and retire this one.")
	if bucket.Exists() {
		s.Report.Condition = "in " + bucket.Before().At("location").String()
	}
	for _, reader := range s.All(address.TypeReader) {
		j.show(s, reader, granted)
		bootsAsIt := func(vm *tfplan.Resource) bool {
			return vm.After().At("service_account", 0, "email").Text() == reader.Key() && strings.HasPrefix(bootFolder(vm), s.Report.Object.Key+"/")
		}
		if reader.Dropped() && slices.ContainsFunc(j.all(address.TypeInstance), bootsAsIt) {
			j.keep(s, reader, "The next firewall to boot could not read its files.")
		}
	}
}

// bootFolder returns the BUCKET/FOLDER/ from which a VM is to boot, or "".
func bootFolder(vm *tfplan.Resource) string { return vm.After().At("metadata", panos.Bucket).Text() }

// keepBootFiles refuses to delete the bootstrap files of a firewall that stays, unless their bucket is retired.
func (j *judge) keepBootFiles(s *guard.Subject, vm *tfplan.Resource) {
	folder := bootFolder(vm)
	var lost, needed, facts []string
	for _, file := range s.All(address.TypeFile) {
		bucket, name := file.Before().At("bucket").Text(), file.Before().At("name").Text()
		switch {
		case !file.Is(tfplan.Delete):
			continue
		case vm.Made() && folder != "" && strings.HasPrefix(bucket+"/"+name, folder):
			needed = append(needed, file.Key())
		case !j.Intent.Retires(address.Bucket.Named(bucket)):
			lost = append(lost, file.Key())
		}
		facts = append(facts, file.Identity())
	}
	if len(needed) > 0 {
		j.Refuse(s.Refusal(filesGone, fmt.Sprintf("would boot from a folder of which the same plan deletes %s", prose.Some(needed)),
			"Put the files back, or delete them in an apply of their own before the redeploy."), append(facts, vm.Identity())...)
	} else if len(lost) > 0 {
		j.Refuse(s.Refusal(partLost, fmt.Sprintf("would lose %s of its bootstrap files, and boot without at its next redeploy", prose.Some(lost)),
			"To keep them, put them back."), facts...)
	}
}
