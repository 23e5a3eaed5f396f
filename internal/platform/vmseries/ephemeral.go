package vmseries

import (
	"fmt"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A promotion is a new reservation that names an interface's public address, to make it a static one.
type promotion struct {
	reservation *tfplan.Resource
	named, live tfplan.Value // the address that it names, and the one that the interface has
}

func promotionsOf(s *guard.Subject, vm *tfplan.Resource) (all []promotion) {
	for i := range vm.Before().At("network_interface").List() {
		publicIP := func(side tfplan.Value) tfplan.Value {
			return side.At("network_interface", i, "access_config", 0, "nat_ip")
		}
		for _, r := range s.All(address.TypeIP) {
			if ip := r.After().At("address"); r.Is(tfplan.Create) && ip.Text() != "" && ip.Text() == publicIP(vm.After()).Text() {
				all = append(all, promotion{r, ip, publicIP(vm.Before())})
			}
		}
	}
	return all
}

// ephemeralAddresses lets a plan reserve a public address that the VM has and keeps, and that has no reservation yet.
func (j *judge) ephemeralAddresses(s *guard.Subject, vm *tfplan.Resource) {
	key := j.Result.InWords("import.reserve_ips", "Import.ReserveIPs")
	for _, p := range promotionsOf(s, vm) {
		s.MayCreate = append(s.MayCreate, p.reservation) // if it is wrong, it is refused below, with a better remedy than the guard's own
		refuse := func(cause, remedy string) {
			j.Refuse(s.Refusal(publicIPLost, cause, remedy), vm.Identity(), p.named.String(), p.live.String(), "ephemeral")
		}
		name := p.reservation.After().At("name")
		found, _ := j.find(publicAddress(vm.After().At("project").Text(), vm.After().At("zone").Text(), p.named.Text()))
		switch holder := found.At("addresses", 0, "name"); {
		case p.live.Empty():
			refuse(fmt.Sprintf("would reserve %s, but its interface has no public IP now, as when the VM is stopped", p.named),
				fmt.Sprintf("Start the VM, and write the address that it then has in %s.", key))
		case p.live.Text() != p.named.Text():
			refuse(fmt.Sprintf("would reserve %s and lose %s, which it has now; an ephemeral address changes when the VM stops", p.named, p.live),
				fmt.Sprintf("Write %s in place of %s in %s.", p.live, p.named, key))
		case !holder.Empty() && holder.Text() != name.Text(): // one of the same name is found as a namesake
			refuse(fmt.Sprintf("would reserve its public IP %s, which is already reserved as %s", p.named, holder),
				fmt.Sprintf(`Write "" in its place in %s, and give it as the interface's %s.`, key,
					j.Result.InWords("public_ip, without create_public_ip and public_ip_name", "PublicIP, without CreatePublicIP and PublicIPName")))
		case s.Report.GoesDown:
			refuse(fmt.Sprintf("would go down before its ephemeral public IP %s is reserved, and may lose it", p.named),
				"Undo the other changes and apply, then make them again.")
		default:
			s.Note("Its ephemeral public address %s is reserved as %s, and stays on the VM.", p.named, name)
		}
	}
}
