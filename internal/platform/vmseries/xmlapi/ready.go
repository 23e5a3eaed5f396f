package xmlapi

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// ErrCommit says that PAN-OS could not load its configuration as it booted, so it has no policy.
	ErrCommit = errors.New("its auto-commit failed")

	// ErrBusy says that a job is running. The firewall may pass traffic, but a job can end in a restart.
	ErrBusy = errors.New("a job is running")
)

// Ready returns why PAN-OS cannot be trusted with traffic, or nil if it has booted, loaded its
// configuration and got its licence.
func (c *Client) Ready(ctx context.Context) error {
	var chassis text
	if err := c.ask(ctx, "show chassis-ready", &chassis); err != nil {
		return err
	}
	if !strings.EqualFold(string(chassis), "yes") {
		return errors.New("its chassis is not ready")
	}
	jobs, err := c.jobs(ctx)
	if err != nil {
		return err
	}
	if err := autoCommitted(jobs); err != nil {
		return err
	}
	system, err := c.System(ctx)
	if err == nil && !system.Licensed {
		return errors.New("it has no licence; if that lasts, check its auth code or its Panorama's auth key, and its way to the licence server")
	}
	return err
}

// Idle returns [ErrBusy] while a job is running or waits to.
func (c *Client) Idle(ctx context.Context) error {
	jobs, err := c.jobs(ctx)
	if i := slices.IndexFunc(jobs, func(j job) bool { return j.Status != finished }); i >= 0 {
		return fmt.Errorf("%w: %s", ErrBusy, jobs[i].Type)
	}
	return err
}

const finished = "FIN"

type job struct {
	ID     text `xml:"id"`
	Type   text `xml:"type"`
	Status text `xml:"status"`
	Result text `xml:"result"`
}

// jobs leaves out the entries without an ID, which are not jobs of the queue.
func (c *Client) jobs(ctx context.Context) ([]job, error) {
	var result struct {
		Jobs []job `xml:"job"`
	}
	err := c.ask(ctx, "show jobs all", &result)
	return slices.DeleteFunc(result.Jobs, func(j job) bool { return j.ID == "" }), err
}

// autoCommitted returns nil if the jobs show that PAN-OS has a policy. Any commit that has succeeded since the
// boot shows that, since PAN-OS repeats a failed auto-commit and an administrator may commit by hand. So does a
// list without the auto-commit, which drops out of it on a firewall that has run for long.
func autoCommitted(jobs []job) error {
	autoCommit := slices.IndexFunc(jobs, func(j job) bool { return j.Type == "AutoCom" })
	committed := slices.ContainsFunc(jobs, func(j job) bool {
		return slices.Contains([]text{"AutoCom", "Commit", "CommitAll"}, j.Type) && j.Status == finished && j.Result == "OK"
	})
	switch {
	case len(jobs) == 0:
		return errors.New("its auto-commit has not begun")
	case committed || autoCommit < 0:
		return nil
	case jobs[autoCommit].Status != finished:
		return errors.New("its auto-commit is running")
	}
	return fmt.Errorf("%w, so it has no policy; see why with: show jobs id %s", ErrCommit, jobs[autoCommit].ID)
}

// A System is what a firewall says of itself.
type System struct {
	Serial   string // "unknown" until it is licensed
	Version  string // such as 11.1.4-h7
	Licensed bool
}

// System asks for the serial, the version and the licence.
func (c *Client) System(ctx context.Context) (System, error) {
	var result struct {
		Serial  text `xml:"system>serial"`
		Version text `xml:"system>sw-version"`
		License text `xml:"system>vm-license"`
	}
	if err := c.ask(ctx, "show system info", &result); err != nil {
		return System{}, err
	}
	// A reply that says nothing of the licence must not be taken to mean that it was deactivated.
	if result.Version == "" || result.License == "" {
		return System{}, errors.New("PAN-OS does not say its version and its licence")
	}
	return System{Serial: string(result.Serial), Version: string(result.Version), Licensed: !strings.EqualFold(string(result.License), "none")}, nil
}

// The vendor's images end in their version without its dots, such as 1114h7 for 11.1.4-h7.
var vendorImage = regexp.MustCompile(`^vmseries-(?:flex-)?(?:byol|bundle\d)-(\d{3,5}(?:h\d+)?)$`)

// Runs returns an error if the version is not that of an image, which is a name or a URL. Any version
// suits an image that is not named as the vendor's are.
func (s System) Runs(image string) error {
	named := vendorImage.FindStringSubmatch(path.Base(image))
	if named != nil && named[1] != strings.NewReplacer(".", "", "-", "").Replace(s.Version) {
		return fmt.Errorf("it runs PAN-OS %s, which is not the version of %s", s.Version, named[0])
	}
	return nil
}

var connected = regexp.MustCompile(`(?im)^\s*Connected\s*:\s*yes\b`)

// PanoramaConnected reports whether the firewall is connected to any Panorama.
func (c *Client) PanoramaConnected(ctx context.Context) (bool, error) {
	var status text
	err := c.ask(ctx, "show panorama-status", &status)
	return connected.MatchString(string(status)), err
}

// Sessions are the connections that a firewall tracks. Health probes keep Active above zero.
type Sessions struct{ Active, Max int }

// Sessions asks how many connections the firewall has, and has room for.
func (c *Client) Sessions(ctx context.Context) (Sessions, error) {
	var result struct {
		Active text `xml:"num-active"`
		Max    text `xml:"num-max"`
	}
	if err := c.ask(ctx, "show session info", &result); err != nil {
		return Sessions{}, err
	}
	active, activeErr := strconv.Atoi(string(result.Active))
	most, maxErr := strconv.Atoi(string(result.Max))
	if activeErr != nil || maxErr != nil {
		return Sessions{}, errors.New("PAN-OS does not say how many sessions it has")
	}
	return Sessions{active, most}, nil
}
