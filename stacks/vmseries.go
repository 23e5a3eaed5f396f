package stacks

import (
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/vmseries"
)

func (e *Environment) addVMSeries(parent constructs.Construct, section *config.VMSeries) (err error) {
	e.Firewalls, err = addAll(parent, "firewalls", section.Firewalls(),
		func(scope constructs.Construct, key string, firewall config.Firewall) (*vmseries.Firewall, error) {
			return vmseries.New(scope, key, firewall.Props)
		})
	return err
}
