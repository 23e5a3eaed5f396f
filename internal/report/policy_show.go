package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/policy"
)

type ruleTable struct {
	Rules    []ruleRow `json:"rules"`
	policies []string
	uses     map[string][]use
	unlisted []string // why a direction of the group that was asked for has no rules here
}

// A ruleRow is a rule as it is written, with its defaults filled in. An empty list matches everything.
type ruleRow struct {
	Policy          string   `json:"policy"`
	Position        int      `json:"position"`
	Name            string   `json:"name"`
	Action          string   `json:"action"`
	Protocol        string   `json:"protocol"` // "" if the rule has a service
	Source          []string `json:"source"`
	SourcePort      []string `json:"source_port"`
	Destination     []string `json:"destination"`
	DestinationPort []string `json:"destination_port"`
	Service         []string `json:"service"`
	IPVersion       string   `json:"ip_version"`
	Description     string   `json:"description"`
	Owner           string   `json:"owner"`
	Ticket          string   `json:"ticket"`
	Expires         string   `json:"expires"`
	Expired         bool     `json:"expired"`
	State           string   `json:"state"`
	Dead            bool     `json:"dead"`    // it decides no packet
	Traffic         []string `json:"traffic"` // what it matches, with no names
	InForce         []use    `json:"in_force"`
}

// Show lists every rule in order, with where it is in force and whether it decides any packet.
func Show(env *config.Environment, query Query) (Answer, error) {
	s := fwaasOf(env)
	keys, err := query.keys(s)
	if err != nil {
		return nil, err
	}
	var unlisted []string
	if query.Group != "" {
		directions, err := query.directions(s)
		if err != nil {
			return nil, err
		}
		keys = filter(keys, func(key string) bool {
			return slices.ContainsFunc(directions, func(u use) bool { return u.policy == key })
		})
		for _, u := range filter(directions, func(u use) bool { return u.policy == "" }) {
			unlisted = append(unlisted, u.Direction+": "+cmp.Or(whyNoVerdicts(s, u), "it has no policy, so it denies everything"))
		}
	}
	t := &ruleTable{Rules: []ruleRow{}, policies: keys, uses: usesOf(s), unlisted: unlisted}
	for _, key := range keys {
		if err := t.addPolicy(key, s.Policies[key], query); err != nil {
			return nil, fmt.Errorf("policy/%s: %w", key, err)
		}
	}
	return t, nil
}

var versionWords = map[policy.Family]fwaas.IPVersion{policy.IPv4: fwaas.IPv4, policy.IPv6: fwaas.IPv6, policy.BothFamilies: fwaas.BothVersions}

func (t *ruleTable) addPolicy(key string, props fwaas.PolicyProps, query Query) error {
	written, rules, findings, err := lint(props, query.Budget)
	if err != nil {
		return err
	}
	flows, found := map[string][]policy.Flow{}, map[string]policy.Kind{}
	for _, rule := range rules {
		flows[rule.Name] = append(flows[rule.Name], rule.Match)
	}
	for _, f := range findings {
		if f.Kind == policy.Shadowed || f.Kind == policy.Redundant {
			found[f.Rule] = f.Kind
		}
	}
	for i, rule := range written {
		row := ruleRow{
			Policy: key, Position: i + 1, Name: rule.Name, Action: strings.ToLower(string(cmp.Or(rule.Action, fwaas.Deny))),
			Source: list(rule.Source), SourcePort: list(rule.SourcePort), Destination: list(rule.Destination), DestinationPort: list(rule.DestinationPort),
			Service: list(rule.Service), IPVersion: string(rule.IPVersion), Description: rule.Description,
			Owner: rule.Owner, Ticket: rule.Ticket, Expires: rule.Expires, Expired: query.expired(rule),
			Traffic: list(each(flows[rule.Name], policy.Flow.String)), InForce: list(t.uses[key]),
		}
		if rule.Service == nil {
			row.Protocol = strings.ToLower(string(cmp.Or(rule.Protocol, fwaas.AnyProtocol)))
		}
		switch {
		case !isEnabled(rule):
			row.State, row.Dead = "disabled", true
		case len(flows[rule.Name]) == 0:
			row.State, row.Dead = "empty", true
		default:
			row.State, row.Dead = string(cmp.Or(found[rule.Name], "live")), found[rule.Name] == policy.Shadowed
			row.IPVersion = string(versionWords[flows[rule.Name][0].Families()])
		}
		t.Rules = append(t.Rules, row)
	}
	return nil
}

// Found is false because a dead or expired rule is a finding only for lint.
func (t *ruleTable) Found() bool { return false }

func (t *ruleTable) show(p *page) {
	p.all = true
	for _, key := range t.policies {
		p.title(p.name("policy/" + key))
		p.inForce(t.uses[key])
		cells := [][]string{{"#", "Rule", "Action", "Service", "Source", "Destination", "IP", "Owner", "Ticket", "Expires", "State"}}
		for _, row := range filter(t.Rules, func(row ruleRow) bool { return row.Policy == key }) {
			cells = append(cells, row.cells(p))
		}
		if len(cells) == 1 {
			p.note("It has no rules, so it denies everything.")
		} else {
			p.table(cells)
		}
	}
	for _, line := range t.unlisted {
		p.title(line)
	}
	dead := filter(t.Rules, func(row ruleRow) bool { return row.Dead })
	overdue := filter(t.Rules, func(row ruleRow) bool { return row.Expired })
	p.outcome(fmt.Sprintf("%s: %d dead and %d expired", prose.Count(len(t.Rules), "rule"), len(dead), len(overdue)))
}

func orAny(values []string) string { return cmp.Or(strings.Join(values, ", "), "any") }

func (r ruleRow) cells(p *page) []string {
	service, source, state := strings.Join(r.Service, ", "), orAny(r.Source), r.State
	if service == "" {
		service = strings.TrimSuffix(r.Protocol+"/"+strings.Join(r.DestinationPort, ","), "/")
	}
	if len(r.SourcePort) > 0 {
		source += " port " + orAny(r.SourcePort)
	}
	if r.Dead {
		state = "dead: " + state
	}
	if r.Expired {
		state += ", expired"
	}
	written := each([]string{r.Name, r.Action, service, source, orAny(r.Destination), r.IPVersion, r.Owner, r.Ticket, r.Expires}, func(cell string) string {
		if cell == "" {
			return "-"
		}
		return p.name(cell)
	})
	return slices.Concat([]string{strconv.Itoa(r.Position)}, written, []string{state})
}

// table adds rows of cells, of which the first has the headings.
func (p *page) table(rows [][]string) {
	p.gap()
	if p.markdown {
		for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
			p.lines = append(p.lines, "| "+strings.Join(row, " | ")+" |")
		}
		return
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, "  "+strings.Join(row, "\t"))
	}
	_ = columns.Flush() // a Builder cannot fail
	p.lines = append(p.lines, strings.TrimSuffix(text.String(), "\n"))
}

func (t *ruleTable) writeCSV(w io.Writer) error {
	rows := [][]string{{
		"policy", "position", "name", "action", "protocol", "source", "source_port", "destination", "destination_port", "service",
		"ip_version", "description", "owner", "ticket", "expires", "expired", "state", "dead", "groups", "ports", "traffic",
	}}
	for _, r := range t.Rules {
		var groups, ports []string
		for _, u := range r.InForce {
			groups = append(groups, u.Group+" ("+u.Direction+")")
			if u.Ports == nil {
				u.Ports = []string{"(given to " + u.Group + " by others)"}
			}
			ports = append(ports, filter(u.Ports, func(port string) bool { return !slices.Contains(ports, port) })...)
		}
		destinationPort := orAny(r.DestinationPort)
		if len(r.Service) > 0 {
			destinationPort = ""
		}
		rows = append(rows, each([]string{
			r.Policy, strconv.Itoa(r.Position), r.Name, r.Action, r.Protocol, orAny(r.Source), orAny(r.SourcePort), orAny(r.Destination), destinationPort,
			strings.Join(r.Service, ", "), r.IPVersion, r.Description, r.Owner, r.Ticket, r.Expires, strconv.FormatBool(r.Expired),
			r.State, strconv.FormatBool(r.Dead), strings.Join(groups, ", "), strings.Join(ports, ", "), strings.Join(r.Traffic, " and "),
		}, escape.Cell))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
