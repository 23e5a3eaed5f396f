package stacks

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/hub"
)

func (e *Environment) addVMSeries(parent constructs.Construct, section *config.VMSeries) error {
	props := section.Hub()
	for key, firewall := range props.Firewalls {
		if firewall.Health != nil {
			firewall.Health = new(*firewall.Health)
			firewall.Health.Command = portable(firewall.Health.Command)
		}
		if firewall.Upgrade != nil {
			firewall.Upgrade = new(*firewall.Upgrade)
			firewall.Upgrade.Before, firewall.Upgrade.After = portable(firewall.Upgrade.Before), portable(firewall.Upgrade.After)
		}
		props.Firewalls[key] = firewall
	}
	made, err := hub.New(parent, "vmseries", props)
	if err == nil {
		e.Hub = *made
	}
	return err
}

// portable returns a command whose program another checkout finds too, as when it applies a saved plan.
func portable(command []string) []string {
	if len(command) == 0 {
		return command
	}
	here, _ := os.Getwd()
	relative, err := filepath.Rel(here, command[0])
	if err != nil || !filepath.IsLocal(relative) {
		return command
	}
	return slices.Concat([]string{"./" + relative}, command[1:])
}
