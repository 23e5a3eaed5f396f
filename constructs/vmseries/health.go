package vmseries

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// PAN-OS takes about ten minutes to boot, and longer when it licenses itself and reboots.
const (
	defaultHealthTimeout  = Duration(20 * time.Minute)
	defaultHealthInterval = Duration(10 * time.Second)
	defaultStableFor      = Duration(time.Minute)
)

// Health says how to tell that a firewall works. It has one of command, tcp, https and panos, or both
// panos and a command.
type Health struct {
	// Command is a program and its arguments, which passes by exiting 0. Exit 1 says that the firewall is
	// unhealthy, and any other code that it gave no answer. No shell reads it. Its
	// environment has STANDPAT_FIREWALL, STANDPAT_PRIVATE_IPS and STANDPAT_PUBLIC_IPS. A relative path
	// is looked for beside a config file, then in the folder that standpat or cdktf is run in. Without it tcp or https applies.
	Command []string `yaml:"command"`

	// TCP is a port that must accept a connection. Without it command or https applies.
	TCP int `yaml:"tcp"`

	// HTTPS is a request that must succeed. Without it command or tcp applies.
	HTTPS *HTTPSProbe `yaml:"https"`

	// PANOS asks the XML API whether the firewall has booted, committed its configuration and got its licence.
	// A command may stand beside it, and must then pass too. Without it command, tcp or https applies.
	PANOS *PANOS `yaml:"panos"`

	// Interface is the position of the interface that tcp, https and panos reach. Without it that is nic0.
	Interface int `yaml:"interface"`

	// Public probes that interface's public IPv4 address. Without it the private one is probed.
	Public bool `yaml:"public"`

	// Timeout is how long the check is retried, such as 90s or 20m. Without it that is 20m.
	Timeout Duration `yaml:"timeout"`

	// Interval is the pause between two tries. Without it that is 10s, or a tenth of a shorter timeout.
	Interval Duration `yaml:"interval"`

	// StableFor is how long the check must keep passing before a firewall that is waited for counts as healthy, since
	// licensing restarts PAN-OS. Without it that is 1m with panos, or a tenth of a shorter timeout, and else one pass is enough.
	StableFor Duration `yaml:"stable_for"`
}

// PANOS is the way to log in to a firewall's XML API.
type PANOS struct {
	// User is an administrator who may make operational requests. A new VM has none unless its bootstrap files
	// or Panorama create one. It is required.
	User string `yaml:"user"`

	// Password is a secret that Terraform is never given. It is required.
	Password string `yaml:"password" standpat:"secret"`

	// Port is that of the API. Without it that is 443.
	Port int `yaml:"port"`

	// Insecure sends the password whatever the certificate, such as a new firewall's own. Without it the certificate
	// must be trusted and name the address.
	Insecure bool `yaml:"insecure"`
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

// WithDefaults returns h with a value in every field that has a default.
func (h Health) WithDefaults() Health {
	h.Timeout = cmp.Or(h.Timeout, defaultHealthTimeout)
	h.Interval = cmp.Or(h.Interval, min(defaultHealthInterval, h.Timeout/10))
	if h.HTTPS != nil {
		h.HTTPS = &HTTPSProbe{Port: cmp.Or(h.HTTPS.Port, 443), Path: cmp.Or(h.HTTPS.Path, "/"), Insecure: h.HTTPS.Insecure}
	}
	if h.PANOS != nil {
		h.PANOS = new(*h.PANOS)
		h.PANOS.Port = cmp.Or(h.PANOS.Port, 443)
		h.StableFor = cmp.Or(h.StableFor, min(defaultStableFor, h.Timeout/10))
	}
	return h
}

func (h *Health) intent() *intent.Health {
	if h == nil {
		return nil
	}
	full := h.WithDefaults()
	wanted := &intent.Health{
		Command: full.Command, TCP: full.TCP, HTTPS: (*intent.HTTPSProbe)(full.HTTPS),
		Interface: full.Interface, Public: full.Public,
		Timeout: time.Duration(full.Timeout), Interval: time.Duration(full.Interval), StableFor: time.Duration(full.StableFor),
	}
	if login := full.PANOS; login != nil {
		wanted.PANOS = &intent.PANOS{User: login.User, PasswordSecret: token.SecretName(login.Password), Port: login.Port, Insecure: login.Insecure}
	}
	return wanted
}

func (c *checker) health() {
	if c.Health == nil {
		return
	}
	at, h := problem.At("health"), c.Health.WithDefaults()
	var ways []string
	for way, set := range map[string]bool{"command": h.Command != nil, "tcp": h.TCP != 0, "https": h.HTTPS != nil, "panos": h.PANOS != nil} {
		if set {
			ways = append(ways, way)
		}
	}
	switch slices.Sort(ways); {
	case len(ways) == 0:
		c.Add(at, "a health check needs a way to check; set one of command, tcp, https and panos")
	case slices.Equal(ways, []string{"command", "panos"}):
		c.command(at.At("command"), h.Command)
		c.healthProbe(at, h)
	case len(ways) > 1:
		c.Add(at, "%s are set, and a health check has only one; remove the rest, with null if inherited", strings.Join(ways, " and "))
	case h.Command != nil:
		c.healthCommand(at, h)
	default:
		c.healthProbe(at, h)
	}
	if h.Timeout < 0 || h.Interval < 0 || h.StableFor < 0 {
		c.Add(at, "its timeout, interval and stable_for cannot be negative; give lengths of time above 0")
	} else if h.StableFor >= h.Timeout {
		c.Add(at.At("stable_for"), "the check cannot pass for %s within its timeout of %s; shorten this, or lengthen the timeout", h.StableFor, h.Timeout)
	}
}

const plainHealth = "standpat runs this itself, where Terraform's references and secrets have no value; "

func (c *checker) healthCommand(at problem.Path, h Health) {
	const noAddress = "%s chooses the address for tcp or https, and a command is given them all; remove it"
	if h.Interface != 0 {
		c.Add(at.At("interface"), noAddress, "interface")
	}
	if h.Public {
		c.Add(at.At("public"), noAddress, "public")
	}
	c.command(at.At("command"), h.Command)
}

func (c *checker) command(at problem.Path, command []string) {
	switch {
	case len(command) == 0 || command[0] == "":
		c.Add(at, "the command has no program; write a list such as [./check-firewall.sh]")
	case !token.Known(strings.Join(command, " ")):
		c.Add(at, plainHealth+"have the command read them from its environment")
	}
}

func (c *checker) login(at problem.Path, login PANOS) {
	switch {
	case login.User == "":
		c.Add(at.At("user"), "the API needs a user; name an administrator whom the bootstrap files or Panorama create")
	case !token.Known(login.User):
		c.Add(at.At("user"), plainHealth+"use plain text")
	}
	c.withheldSecret(at.At("password"), login.Password)
}

func (c *checker) healthProbe(at problem.Path, h Health) {
	port, portAt := h.TCP, at.At("tcp")
	if h.HTTPS != nil {
		port, portAt = h.HTTPS.Port, at.At("https", "port")
		if !token.Known(h.HTTPS.Path) {
			c.Add(at.At("https", "path"), plainHealth+"use plain text")
		} else if !strings.HasPrefix(h.HTTPS.Path, "/") {
			c.Add(at.At("https", "path"), "the path must start with /; leave out the scheme and the host, which is the firewall's address")
		}
	}
	if h.PANOS != nil {
		port, portAt = h.PANOS.Port, at.At("panos", "port")
		c.login(at.At("panos"), *h.PANOS)
	}
	if port < 1 || port > 65535 {
		c.Add(portAt, "%d is not a port; use one from 1 to 65535", port)
	}
	switch nics := c.NetworkInterfaces; {
	case len(nics) == 0:
	case h.Interface < 0 || h.Interface >= len(nics):
		c.Add(at.At("interface"), "there is no interface %d; choose a position from 0 to %d", h.Interface, len(nics)-1)
	case h.Public && !nics[h.Interface].CreatePublicIP && nics[h.Interface].PublicIP == "":
		c.Add(at.At("public"), "interface %d has no public IPv4 address; choose another interface, or remove public", h.Interface)
	}
}
