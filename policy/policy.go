// Package policy answers questions about ordered firewall rules: which rules
// are dead ([Lint]), which packets change verdict between two lists ([Diff]),
// and which rules decide some traffic ([Trace], [Check]).
//
// The first rule that matches a packet decides it, and a packet that matches
// none is denied. Every answer is exact over all IPv4 and IPv6 packets; nothing
// is sampled. The worst case is steep, so each analysis takes a budget of
// steps, and returns [ErrUndecided] and nothing else when that runs out.
//
// The package knows nothing of config files, Terraform or any one firewall,
// and imports only the standard library.
package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strings"
)

// DefaultBudget is the number of steps that an analysis may take when its
// budget is 0. A step is about one comparison of two rules. Steps are counted
// and not timed, so the same question is decided on every machine or on none.
const DefaultBudget int64 = 2_000_000_000

// ErrUndecided is wrapped by the error of an analysis that ran out of budget.
// It never means that there is nothing to report.
var ErrUndecided = errors.New("undecided")

// A Rule gives a verdict to the packets of a flow that no earlier rule matches.
//
// Consecutive rules that share a name and a verdict count as one rule, so a
// list in which a written rule was expanded to several gives the same answers
// as the list that was written.
type Rule struct {
	Name    string // must not be empty
	Verdict Verdict
	Match   Flow
}

// A Verdict is what happens to a new connection. The zero value is Deny.
type Verdict uint8

// The verdicts are all distinct: a client can tell Deny from Reject.
const (
	Deny   Verdict = iota // dropped in silence
	Allow                 // let through
	Reject                // dropped, and the sender is told
)

// ParseVerdict parses allow, deny or reject, in any case.
func ParseVerdict(s string) (Verdict, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "allow":
		return Allow, nil
	case "deny":
		return Deny, nil
	case "reject":
		return Reject, nil
	case "accept", "permit", "pass":
		return Deny, fmt.Errorf("%q is not a verdict: write allow", s)
	case "drop", "block":
		return Deny, fmt.Errorf("%q is not a verdict: write deny to drop in silence, or reject to tell the sender", s)
	}
	return Deny, fmt.Errorf("%q is not a verdict: write allow, deny or reject", s)
}

// String returns allow, deny or reject.
func (v Verdict) String() string {
	switch v {
	case Deny:
		return "deny"
	case Allow:
		return "allow"
	case Reject:
		return "reject"
	}
	return fmt.Sprintf("Verdict(%d)", uint8(v))
}

// MarshalText returns the text of String.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText accepts what [ParseVerdict] does.
func (v *Verdict) UnmarshalText(text []byte) (err error) {
	*v, err = ParseVerdict(string(text))
	return err
}

// A Decision is a verdict and the rule that gave it. The zero value is the
// default deny.
type Decision struct {
	Rule    string  `json:"rule"` // empty when no rule matches
	Verdict Verdict `json:"verdict"`
}

// String returns text such as "allow by web" or "deny by default".
func (d Decision) String() string {
	switch d.Rule {
	case "":
		return d.Verdict.String() + " by default"
	case "default":
		return d.Verdict.String() + " by the rule named default"
	}
	return d.Verdict.String() + " by " + d.Rule
}

// MarshalJSON writes the rule of the default deny as null.
func (d Decision) MarshalJSON() ([]byte, error) {
	out := struct {
		Rule    *string `json:"rule"`
		Verdict Verdict `json:"verdict"`
	}{Verdict: d.Verdict}
	if d.Rule != "" {
		out.Rule = &d.Rule
	}
	return json.Marshal(out)
}

// A Packet is the first packet of a connection. Its addresses are of one IP
// family, and its ports are 0 unless it is TCP or UDP.
type Packet struct {
	Protocol        uint8      `json:"protocol"`
	Source          netip.Addr `json:"source"`
	SourcePort      uint16     `json:"source_port"`
	Destination     netip.Addr `json:"destination"`
	DestinationPort uint16     `json:"destination_port"`
}

func (p Packet) hasPorts() bool { return ProtocolNumber(p.Protocol).hasPorts() }

// String returns the packet in the form that [ParseFlow] reads.
func (p Packet) String() string {
	protocol := protocolIn(p.Protocol, p.Source.Is6())
	if !p.hasPorts() {
		return fmt.Sprintf("%v %v -> %v", protocol, p.Source, p.Destination)
	}
	return fmt.Sprintf("%v %v -> %v", protocol,
		netip.AddrPortFrom(p.Source, p.SourcePort), netip.AddrPortFrom(p.Destination, p.DestinationPort))
}

// MarshalJSON leaves out the ports of a packet that has none.
func (p Packet) MarshalJSON() ([]byte, error) {
	if p.hasPorts() {
		type fields Packet
		return json.Marshal(fields(p))
	}
	return json.Marshal(struct {
		Protocol    uint8      `json:"protocol"`
		Source      netip.Addr `json:"source"`
		Destination netip.Addr `json:"destination"`
	}{p.Protocol, p.Source, p.Destination})
}
