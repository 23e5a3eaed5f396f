package xmlapi

import "context"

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
