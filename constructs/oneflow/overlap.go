package oneflow

import (
	"fmt"
	"strings"

	"github.com/standpat/standpat/internal/model/token"
)

func (p ServiceProps) overlaps() bool { return p.Overlap == nil || *p.Overlap }

// fixedAddress names an address that two copies of the service would both ask for, as in
// "role web has the fixed IP 10.0.1.5". It is empty if there is none that standpat can see.
func (p ServiceProps) fixedAddress(template TemplateProps) string {
	for _, role := range template.Roles {
		attributes, _ := role.attributes() // Validate reports what cannot be read
		for _, nic := range attributes {
			if !strings.HasPrefix(strings.ToUpper(nic.Name), "NIC") { // or NIC_ALIAS
				continue
			}
			settings := map[string]string{}
			for _, setting := range nic.Vector {
				settings[strings.ToUpper(setting.Name)] = setting.Value
			}
			network, _ := template.network(strings.TrimPrefix(settings["NETWORK_ID"], "$"), p.Networks, template.Version)
			if network.TemplateID != "" {
				continue // each copy has a network of its own
			}
			for _, kind := range []string{"IP", "IP6", "MAC"} {
				if value := settings[kind]; value != "" && token.Known(value) && !strings.Contains(value, "$") {
					return fmt.Sprintf("role %s has the fixed %s %s", role.Name, kind, value)
				}
			}
		}
	}
	return ""
}
