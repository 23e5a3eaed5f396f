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
	if port := at.Get("https", "port"); h.HTTPS != nil && h.HTTPS.Port == 0 && port.Exists() {
		port.Errorf("0 is not a port; use one from 1 to 65535")
	}
	*h = h.WithDefaults()
	if len(h.Command) == 0 || filepath.Base(h.Command[0]) == h.Command[0] {
		return
	}
	if beside, err := filepath.Abs(at.Get("command").Resolve(h.Command[0])); err == nil {
		if _, err := os.Stat(beside); err == nil {
			h.Command[0] = beside
		}
	}
}
