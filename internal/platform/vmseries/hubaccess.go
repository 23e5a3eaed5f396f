package vmseries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func granted(tfplan.Value) string { return "granted" }

func (j *judge) serviceAccount(s *guard.Subject) {
	account := s.Main()
	j.showPart(s, account, byAttribute("account_id"))
	if account.Exists() {
		live := guard.Where(s.All(address.TypeRole), (*tfplan.Resource).Exists)
		s.Report.Condition = fmt.Sprintf("%s, with %s", account.Before().At("email"), prose.Count(len(live), "role"))
	}
	if account.Before().At("disabled").Data == true {
		s.Report.Down, s.Report.Outage = true, "is disabled"
	}

	j.keepPart(s, account, "A new account has none of the grants that others gave the old one.")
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
		j.showPart(s, role, granted)
		if !account.Is(tfplan.Create) { // a new account needs its roles granted anew
			j.keepPart(s, role, "Its firewalls may need the role, as to write logs or to see their network.")
		}
	}
}

func (j *judge) bucket(s *guard.Subject) {
	bucket := s.Main()
	j.showPart(s, bucket, byAttribute("name"))
	j.refuseRebuilding(s, bucket, "To have another, give the bucket a new name and retire this one.")
	if bucket.Exists() {
		s.Report.Condition = "in " + bucket.Before().At("location").String()
	}
	for _, reader := range s.All(address.TypeReader) {
		j.showPart(s, reader, granted)
		needsGrant := func(vm *tfplan.Resource) bool {
			return vm.After().At("service_account", 0, "email").Text() == reader.Key() && strings.HasPrefix(bootFolder(vm), s.Report.Object.Key+"/")
		}
		if reader.Dropped() && slices.ContainsFunc(j.all(address.TypeInstance), needsGrant) {
			j.keepPart(s, reader, "The next firewall to boot could not read its files.")
		}
	}
}
