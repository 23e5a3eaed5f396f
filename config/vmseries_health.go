package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/constructs/vmseries"
)

// PAN-OS takes about ten minutes to boot, and longer when it licenses itself and reboots.
const (
	defaultHealthTimeout  = Duration(20 * time.Minute)
	defaultHealthInterval = Duration(10 * time.Second)
)

// Health says how to tell that a firewall works. It has exactly one of command, tcp and https.
// Once loaded it has its defaults.
type Health struct {
	// Command is a program and its arguments, which passes by exiting 0. No shell reads it. Its
	// environment has STANDPAT_FIREWALL, STANDPAT_PRIVATE_IPS and STANDPAT_PUBLIC_IPS. A relative path
	// is looked for beside this file, then in the working directory. Without it tcp or https applies.
	Command []string `yaml:"command"`

	// TCP is a port that must accept a connection. Without it command or https applies.
	TCP int `yaml:"tcp"`

	// HTTPS is a request that must succeed. Without it command or tcp applies.
	HTTPS *HTTPSProbe `yaml:"https"`

	// Interface is the position of the interface that tcp and https probe. Without it that is nic0.
	Interface int `yaml:"interface"`

	// Public probes that interface's public IPv4 address. Without it the private one is probed.
	Public bool `yaml:"public"`

	// Timeout is how long the check is retried, such as 90s or 20m. Without it that is 20m.
	Timeout Duration `yaml:"timeout"`

	// Interval is the pause between two tries. Without it that is 10s, or a tenth of a shorter timeout.
	Interval Duration `yaml:"interval"`
}

// An HTTPSProbe is a GET request to a firewall's address.
type HTTPSProbe struct {
	// Port is where the request goes. Without it that is 443.
	Port int `yaml:"port"`

	// Path is what is asked for, and may have a query. Without it that is /.
	Path string `yaml:"path"`

	// Insecure accepts any certificate, such as a new firewall's own. Without it the certificate
	// must be trusted and name the address.
	Insecure bool `yaml:"insecure"`
}

// A Duration is a positive [time.Duration], written such as 90s or 20m.
type Duration time.Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a length of time; write a number above 0 with its unit, such as 90s or 20m", text)
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) String() string { return time.Duration(d).String() }

func (h *Health) check(at document.Value, nics []vmseries.NetworkInterface) {
	var kinds []string
	for _, kind := range []string{"command", "tcp", "https"} {
		if at.Get(kind).Exists() {
			kinds = append(kinds, kind)
		}
	}
	switch {
	case len(kinds) == 0:
		at.Errorf("a health check needs a way to check; set one of command, tcp and https")
	case len(kinds) > 1:
		at.Errorf("%s are set, and a health check has only one; remove the rest, with null if inherited", strings.Join(kinds, " and "))
	case kinds[0] == "command":
		h.checkCommand(at)
	default:
		h.checkProbe(at, nics)
	}
	h.Timeout = cmp.Or(h.Timeout, defaultHealthTimeout)
	h.Interval = cmp.Or(h.Interval, min(defaultHealthInterval, h.Timeout/10))
}

func (h *Health) checkCommand(at document.Value) {
	for _, key := range []string{"interface", "public"} {
		if at.Get(key).Exists() {
			at.Get(key).Errorf("%s chooses the address for tcp or https, and a command is given them all; remove it", key)
		}
	}
	if len(h.Command) == 0 || h.Command[0] == "" {
		at.Get("command").Errorf("the command has no program; write a list such as [./check-firewall.sh]")
		return
	}
	if program := h.Command[0]; filepath.Base(program) != program {
		if beside, err := filepath.Abs(at.Get("command").Resolve(program)); err == nil {
			if _, err := os.Stat(beside); err == nil {
				h.Command[0] = beside
			}
		}
	}
}

func (h *Health) checkProbe(at document.Value, nics []vmseries.NetworkInterface) {
	port, portAt := h.TCP, at.Get("tcp")
	if probe := h.HTTPS; probe != nil {
		if portAt = at.Get("https", "port"); !portAt.Exists() {
			probe.Port = 443
		}
		port, probe.Path = probe.Port, cmp.Or(probe.Path, "/")
		if !strings.HasPrefix(probe.Path, "/") {
			at.Get("https", "path").Errorf("the path must start with /; leave out the scheme and the host, which is the firewall's address")
		}
	}
	if port < 1 || port > 65535 {
		portAt.Errorf("%d is not a port; use one from 1 to 65535", port)
	}
	switch {
	case len(nics) == 0:
	case h.Interface < 0 || h.Interface >= len(nics):
		at.Get("interface").Errorf("there is no interface %d; choose a position from 0 to %d", h.Interface, len(nics)-1)
	case h.Public && !nics[h.Interface].CreatePublicIP && nics[h.Interface].PublicIP == "":
		at.Get("public").Errorf("interface %d has no public IPv4 address; choose another interface, or remove public", h.Interface)
	}
}
