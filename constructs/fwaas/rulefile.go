package fwaas

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/standpat/standpat/constructs/fwaas/internal/sheet"
	"github.com/standpat/standpat/internal/model/quota"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

var ruleSheet = sheet.Format{
	Columns: []string{
		"name", "action", "protocol", "source", "destination", "source_port", "destination_port", "service",
		"ip_version", "enabled", "shared", "neutron_name", "description", "owner", "ticket", "expires",
	},
	Required:     []string{"name", "action"},
	MayEndBefore: []string{"description", "owner", "ticket", "expires"}, // losing any other would change the rule
	MaxRows:      quota.MaxRules,
	IsData: func(row *sheet.Row) bool {
		_, err := policy.ParseVerdict(row.Cell("action"))
		return err == nil
	},
}

// readRules returns the rules of the file that an item names, except those whose cells cannot be read.
func readRules(item writtenRule) ([]writtenRule, error) {
	var problems problem.List
	rows, err := sheet.Read(item.File, ruleSheet)
	problems.Nest(nil, err)
	rules := make([]writtenRule, 0, len(rows))
	for _, row := range rows {
		rule, err := ruleOf(row)
		if err == nil {
			item.Rule, item.row = rule, row
			rules = append(rules, item)
			continue
		}
		problems.Nest(nil, row.Locate(err))
		if len(problems) > problem.Enough {
			break
		}
	}
	return rules, problems.Err()
}

// ruleOf undoes what spreadsheets do to values. The rule is then checked like any other.
func ruleOf(row *sheet.Row) (*Rule, error) {
	var problems problem.List
	ports := func(column string) []string {
		list, err := portsIn(row.Cell(column))
		problems.Nest(problem.At(column), err)
		return list
	}
	addresses := func(column string) []string {
		list, err := addressesIn(row.Cell(column))
		problems.Nest(problem.At(column), err)
		return list
	}
	flag := func(column string) *bool {
		value, err := flagIn(row.Cell(column))
		problems.Nest(problem.At(column), err)
		return value
	}
	rule := &Rule{
		Name:            row.Cell("name"),
		Description:     row.Cell("description"),
		Action:          Action(row.Cell("action")),
		Protocol:        Protocol(unlessAny(row.Cell("protocol"))),
		Source:          addresses("source"),
		SourcePort:      ports("source_port"),
		Destination:     addresses("destination"),
		DestinationPort: ports("destination_port"),
		Service:         listIn(row.Cell("service")),
		IPVersion:       versionIn(row.Cell("ip_version")),
		Enabled:         flag("enabled"),
		Owner:           row.Cell("owner"),
		Ticket:          row.Cell("ticket"),
		Expires:         row.Cell("expires"),
	}
	if shared := flag("shared"); shared != nil {
		rule.Shared = *shared
	}
	if name := row.Cell("neutron_name"); name != "" {
		rule.NeutronName = &name
	}
	switch {
	case rule.Action == "":
		// If this defaulted to deny, a heading or a total in the sheet would become a rule that denies everything.
		problems.Add(problem.At("action"), "a rule needs an action; write allow, deny or reject, or start the cell with # if the row is only a remark")
	case strings.HasPrefix(rule.Name, "#"):
		problems.Add(problem.At("name"), "%q looks like a rule that is switched off; remove the #, and write no under enabled if that is meant", rule.Name)
	}
	return rule, problems.Err()
}

func unlessAny(cell string) string {
	if strings.EqualFold(cell, "any") {
		return ""
	}
	return cell
}

// listIn returns nil, which matches everything, only for a cell that is blank or says any.
func listIn(cell string) []string {
	if unlessAny(cell) == "" {
		return nil
	}
	return strings.FieldsFunc(cell, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}

// withMask finds an address that is followed by a netmask or a wildcard mask, as routers write a network.
var withMask = regexp.MustCompile(`(\d+(?:\.\d+){3})[\s\x{a0}]+((?:255|0)(?:\.\d+){3})(?:[^/\d]|$)`)

func addressesIn(cell string) ([]string, error) {
	if m := withMask.FindStringSubmatch(cell); m != nil {
		return nil, fmt.Errorf("%s %s could be a network with its mask, or two addresses; write a CIDR such as 10.0.0.0/24, or put a comma between them", m[1], m[2])
	}
	return listIn(cell), nil
}

var (
	// A value ends at these for certain, and perhaps at a bare comma or space too.
	valueEnd   = regexp.MustCompile(` *(?:[-–:;\n]|, ) *`)
	rangeMark  = regexp.MustCompile(` *[-–:] *`)
	noFraction = regexp.MustCompile(`^(\d+)\.00?$`)
	// 8,080 is one port with its thousands marked, or two ports.
	thousands = regexp.MustCompile(`^([1-9]\d?)[,' \x{a0}\x{202f}](\d{3})$`)
	// A spreadsheet takes 80,443 for a number, and saves 80443, 80.443 or 8.04E+04.
	number = regexp.MustCompile(`^(\d+(\.\d+)+|[\d.,]+[eE]\+?\d+|\d{5,})$`)
)

func portsIn(cell string) ([]string, error) {
	cell = noFraction.ReplaceAllString(cell, "$1")
	isPort := func(digits string) bool {
		_, err := strconv.ParseUint(digits, 10, 16)
		return err == nil
	}
	for _, value := range valueEnd.Split(cell, -1) {
		if m := thousands.FindStringSubmatch(value); m != nil && isPort(m[1]+m[2]) {
			return nil, fmt.Errorf("%q could be the port %s%s or the ports %[2]s and %[3]s; write %[2]s%[3]s, or \"%[2]s, %[3]s\" with a comma and a space", value, m[1], m[2])
		}
	}
	if number.MatchString(cell) && !isPort(cell) {
		return nil, fmt.Errorf("%s is not a port, and may be a list that a spreadsheet turned into a number; format the column as text, and write a list as \"80, 443\"", cell)
	}
	return listIn(rangeMark.ReplaceAllString(cell, "-")), nil
}

func versionIn(cell string) IPVersion {
	switch strings.ToLower(noFraction.ReplaceAllString(cell, "$1")) {
	case "4", "ipv4":
		return IPv4
	case "6", "ipv6":
		return IPv6
	case "any":
		return BothVersions
	}
	return IPVersion(cell)
}

func flagIn(cell string) (*bool, error) {
	switch strings.ToLower(cell) {
	case "":
		return nil, nil
	case "true", "yes", "y", "on", "1":
		return new(true), nil
	case "false", "no", "n", "off", "0":
		return new(false), nil
	}
	return nil, fmt.Errorf("%q is neither yes nor no; write one of those", cell)
}
