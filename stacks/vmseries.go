package stacks

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/vmseries"
)

func (e *Environment) addVMSeries(parent constructs.Construct, section *config.VMSeries) (err error) {
	e.Firewalls, err = addAll(parent, "firewalls", section.Firewalls(),
		func(scope constructs.Construct, key string, firewall config.Firewall) (*vmseries.Firewall, error) {
			props := firewall.Props
			props.Health = portable(cmp.Or(firewall.Health, props.Health))
			return vmseries.New(scope, key, props)
		})
	return err
}

// portable returns a check whose program another checkout finds too, as when it applies a saved plan.
func portable(health *vmseries.Health) *vmseries.Health {
	if health == nil || len(health.Command) == 0 {
		return health
	}
	here, _ := os.Getwd()
	relative, err := filepath.Rel(here, health.Command[0])
	if err != nil || !filepath.IsLocal(relative) {
		return health
	}
	changed := *health
	changed.Command = slices.Concat([]string{"./" + relative}, health.Command[1:])
	return &changed
}
