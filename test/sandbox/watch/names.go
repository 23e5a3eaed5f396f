package watch

import (
	"regexp"
	"strings"
	"sync"
)

// names holds what no cloud knows: which VMs back each other up, and which services are copies of one.
type names struct {
	fleets   sync.Map // a firewall's name -> its fleet's
	services sync.Map // a copy's ID -> its service's name
}

// Fleet puts firewalls into the fleet whose subject is fleet/NAME. A firewall is a VM's name, with
// or without a suffix. Those that are never named form one fleet, whose subject is "fleet".
func (w *Watch) Fleet(name string, firewalls ...string) {
	for _, firewall := range firewalls {
		w.names.fleets.Store(firewall, name)
	}
}

// Service makes the copy with that ID one of service/NAME. Others go by their own names, less a suffix such as -r2.
func (w *Watch) Service(name string, id int) { w.names.services.Store(id, name) }

func (n *names) fleetOf(vm string) string {
	for end := len(vm); end > 0; end = strings.LastIndex(vm[:end], "-") {
		if fleet, ok := n.fleets.Load(vm[:end]); ok {
			return "fleet/" + fleet.(string)
		}
	}
	return "fleet"
}

var redeploySuffix = regexp.MustCompile(`-r\d+$`)

func (n *names) serviceOf(id int, name string) string {
	if service, ok := n.services.Load(id); ok {
		return "service/" + service.(string)
	}
	return "service/" + redeploySuffix.ReplaceAllString(name, "")
}
