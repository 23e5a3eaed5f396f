package config_test

import (
	"testing"
	"time"

	"github.com/standpat/standpat/config"
)

// apidiff does not look behind an alias, so this uses every field and method that the release had.
func TestHealthTypesAreAsReleased(t *testing.T) {
	var (
		port    int
		public  bool
		path    string
		timeout = config.Duration(time.Second)
	)
	health := &config.Health{
		Command: []string{"check"}, TCP: port, HTTPS: &config.HTTPSProbe{Port: port, Path: path, Insecure: public},
		Interface: port, Public: public, Timeout: timeout, Interval: timeout,
	}
	firewall := config.Firewall{Health: health}
	fleet := config.Fleet{Firewall: firewall}
	if err := fleet.Health.Timeout.UnmarshalText([]byte("90s")); err != nil || firewall.Health.Timeout.String() != "1m30s" {
		t.Errorf("90s was read as %s: %v", firewall.Health.Timeout, err)
	}
}
