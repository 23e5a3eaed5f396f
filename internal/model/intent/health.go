package intent

import "time"

// Health is a firewall's health check, with its defaults. The construct's type describes the fields.
type Health struct {
	Command   []string      `json:"command,omitempty"` // a relative path starts at the project's folder
	TCP       int           `json:"tcp,omitempty"`
	HTTPS     *HTTPSProbe   `json:"https,omitempty"`
	PANOS     *PANOS        `json:"panos,omitempty"`
	Interface int           `json:"interface,omitempty"`
	Public    bool          `json:"public,omitempty"`
	Timeout   time.Duration `json:"timeout"`
	Interval  time.Duration `json:"interval"`
	StableFor time.Duration `json:"stable_for,omitempty"`
}

// PANOS is the way to log in to a firewall's XML API.
type PANOS struct {
	User           string `json:"user"`
	PasswordSecret string `json:"password_secret"` // its name
	Port           int    `json:"port"`
	Insecure       bool   `json:"insecure,omitempty"`
}

// An HTTPSProbe is a GET request to a firewall's address.
type HTTPSProbe struct {
	Port     int    `json:"port"`
	Path     string `json:"path"`
	Insecure bool   `json:"insecure,omitempty"`
}
