package oneflow

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const operand = `(?:-?\d+(?:\.\d+)?|[A-Za-z]\w*|"[A-Za-z]\w*"|'[A-Za-z]\w*')`

var (
	comparison = regexp.MustCompile(operand + ` *(?:==|!=|<>|<=|>=|=|<|>) *` + operand)
	// Each comparison has become a #.
	compound = regexp.MustCompile(`! *#|\( *# *\)|# *(?:&&?|\|\|?) *#`)
)

// isExpression reduces an elasticity expression until one term is left, or nothing more fits.
func isExpression(s string) bool {
	if strings.Contains(s, "#") {
		return false
	}
	s = comparison.ReplaceAllString(s, "#")
	for compound.MatchString(s) {
		s = compound.ReplaceAllString(s, "#")
	}
	return strings.Trim(s, " ") == "#"
}

// The server's parser is Ruby's, which is content with anything like a date or a time anywhere in the text.
var looseTime = regexp.MustCompile(`(?i)^\d+$|\d+[-/]\d+[-/]\d+|\d:\d\d|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)

func isTime(s string) bool { return looseTime.MatchString(s) }

var (
	cronShortcuts = []string{"@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"}
	cronItem      = regexp.MustCompile(`^(?:\*|(\w+)(?:-(\w+))?)(?:/[1-9]\d*)?$`)
	cronFields    = []struct {
		low, high int
		names     string
	}{
		{0, 59, ""},
		{0, 23, ""},
		{1, 31, ""},
		{1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
		{0, 7, "sun mon tue wed thu fri sat"},
	}
)

// isCron ignores a sixth field, as the server does.
func isCron(s string) bool {
	fields := strings.Fields(strings.ToLower(s))
	if len(fields) != 5 && len(fields) != 6 {
		return slices.Contains(cronShortcuts, s)
	}
	for i, f := range cronFields {
		for item := range strings.SplitSeq(fields[i], ",") {
			m := cronItem.FindStringSubmatch(item)
			if m == nil {
				return false
			}
			for _, bound := range m[1:] {
				n, err := strconv.Atoi(bound)
				inRange := err == nil && f.low <= n && n <= f.high
				if bound != "" && !inRange && !slices.Contains(strings.Fields(f.names), bound) {
					return false
				}
			}
		}
	}
	return true
}
