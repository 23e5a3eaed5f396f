package xmlapi

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
)

// The states of a member of a pair that an upgrade acts on, and the one mode that it knows.
const (
	Active    = "active"
	Passive   = "passive"
	Suspended = "suspended"

	ActivePassive = "Active-Passive"
)

// HA is how a member sees its pair.
type HA struct {
	Enabled          bool
	Mode             string
	State, PeerState string
	PeerUp           bool
	StateSynced      bool // the peers share their connections
	ConfigSynced     bool // they have the same configuration, which they may not across versions
	Preemptive       bool // it would take the traffic back by itself
}

// HA asks for the state of high availability.
func (c *Client) HA(ctx context.Context) (HA, error) {
	var r struct {
		Enabled        text `xml:"enabled"`
		Mode           text `xml:"group>mode"`
		ConfigSync     text `xml:"group>running-sync"`
		State          text `xml:"group>local-info>state"`
		StateSync      text `xml:"group>local-info>state-sync"`
		Preemptive     text `xml:"group>local-info>preemptive"`
		PeerState      text `xml:"group>peer-info>state"`
		PeerConnection text `xml:"group>peer-info>conn-status"`
	}
	err := c.ask(ctx, "show high-availability state", &r)
	return HA{
		Enabled: r.Enabled == "yes", Mode: string(r.Mode), State: string(r.State), PeerState: string(r.PeerState),
		PeerUp: r.PeerConnection == "up", StateSynced: r.StateSync == "Complete", ConfigSynced: r.ConfigSync == "synchronized",
		Preemptive: r.Preemptive == "yes",
	}, err
}

// Suspend takes the member out of its pair, so that its peer becomes active.
func (c *Client) Suspend(ctx context.Context) error {
	return c.ask(ctx, "request high-availability state suspend", new(text))
}

// Resume makes a suspended member functional again.
func (c *Client) Resume(ctx context.Context) error {
	return c.ask(ctx, "request high-availability state functional", new(text))
}

// The feature releases that can pair only with the next one, and that next one.
var pairsOnlyWith = map[string]string{"8.1": "9.0", "9.0": "9.1", "9.1": "10.0", "10.0": "10.1", "10.1": "10.2"}

// An image's version starts with its feature release, without the dot.
var imageRelease = regexp.MustCompile(`^(1\d|[2-9])(\d)`)

// PairsWith returns an error if a VM that boots an image would be too far from this one to pair with it.
// An image that is not named as the vendor's are has no known version, and always passes.
func (s System) PairsWith(image string) error {
	named := vendorImage.FindStringSubmatch(path.Base(image))
	version := strings.SplitN(s.Version, ".", 3)
	if named == nil || len(version) < 2 || !imageRelease.MatchString(named[1]) {
		return nil
	}
	ours, theirs := version[0]+"."+version[1], strings.Join(imageRelease.FindStringSubmatch(named[1])[1:], ".")
	restricted := pairsOnlyWith[ours] != "" || pairsOnlyWith[theirs] != ""
	closeEnough := ours == theirs || pairsOnlyWith[ours] == theirs || pairsOnlyWith[theirs] == ours
	if restricted && !closeEnough {
		return fmt.Errorf("PAN-OS %s and %s are more than one feature release apart; go through each release up to 10.2", ours, theirs)
	}
	return nil
}
