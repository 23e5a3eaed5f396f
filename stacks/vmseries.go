package stacks

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/constructs/vmseries"
)

func (e *Environment) addVMSeries(parent constructs.Construct, section *config.VMSeries) error {
	props := section.Hub()
	for key, firewall := range props.Firewalls {
		firewall.Health = portable(firewall.Health)
		props.Firewalls[key] = firewall
	}
	made, err := hub.New(parent, "vmseries", props)
	if err == nil {
		e.Hub = *made
	}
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
