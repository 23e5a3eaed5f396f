package config

import (
	"os"
	"path/filepath"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/constructs/vmseries"
)

// The types of a health check, which is one of a firewall's props.
type (
	Health     = vmseries.Health
	HTTPSProbe = vmseries.HTTPSProbe
	Duration   = vmseries.Duration
)

// completeHealth gives a check its defaults, and looks for its program beside the file.
func completeHealth(at document.Value, h *Health) {
	// To the construct, 0 means that no port is given.
	for way, isZero := range map[string]bool{"https": h.HTTPS != nil && h.HTTPS.Port == 0, "panos": h.PANOS != nil && h.PANOS.Port == 0} {
		if port := at.Get(way, "port"); isZero && port.Exists() {
			port.Errorf("0 is not a port; use one from 1 to 65535")
		}
	}
	*h = h.WithDefaults()
	findProgram(at.Get("command"), h.Command)
}

// findProgram gives a command's program its absolute path, if it lies beside the file.
func findProgram(at document.Value, command []string) {
	if len(command) == 0 || filepath.Base(command[0]) == command[0] {
		return
	}
	if beside, err := filepath.Abs(at.Resolve(command[0])); err == nil {
		if _, err := os.Stat(beside); err == nil {
			command[0] = beside
		}
	}
}
