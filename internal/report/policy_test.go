package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
)

func TestALargeDiffIsShortAsTextAndCompleteAsJSON(t *testing.T) {
	const hosts = 200
	var ports []string
	for port := range 100 {
		ports = append(ports, fmt.Sprint(1000+2*port))
	}
	var rules []fwaas.Rule
	for i := range hosts {
		rules = append(rules, fwaas.Rule{
			Name: fmt.Sprint("host-", i), Action: fwaas.Allow, Protocol: fwaas.TCP,
			Destination: []string{fmt.Sprint("10.0.0.", i)}, DestinationPort: ports,
		})
	}
	environment := func(rules []fwaas.Rule) *config.Environment {
		return &config.Environment{FWaaS: &config.FWaaS{Policies: map[string]fwaas.PolicyProps{"ingress": {Rules: rules}}}}
	}
	closed := append([]fwaas.Rule{{Name: "lockdown"}}, rules...)
	report, err := Diff(environment(rules), environment(closed), Query{})
	if err != nil {
		t.Fatal(err)
	}
	write := func(format Format) string {
		var b strings.Builder
		if err := Analysis(&b, report, Options{Format: format}); err != nil {
			t.Fatal(err)
		}
		return b.String()
	}

	text := write("text")
	if len(text) > 4000 {
		t.Errorf("the text has %d bytes:\n%s", len(text), text)
	}
	for _, want := range []string{",... (cut short)", "and 192 more", "most changes: lockdown (200)", "200 newly blocked"} {
		if !strings.Contains(text, want) {
			t.Errorf("the text lacks %q:\n%s", want, text)
		}
	}

	opening, err := Diff(environment(closed), environment(rules), Query{})
	if err != nil {
		t.Fatal(err)
	}
	for answer, options := range map[Answer]Options{report: {All: true}, opening: {}} {
		var b strings.Builder
		if err := Analysis(&b, answer, options); err != nil || strings.Count(b.String(), strings.Join(ports, ",")) != hosts {
			t.Errorf("with %+v the text is shortened (%v)", options, err)
		}
	}

	var parsed struct{ Changes []struct{ Traffic string } }
	if err := json.Unmarshal([]byte(write("json")), &parsed); err != nil {
		t.Fatal(err)
	}
	if len(parsed.Changes) != hosts || !strings.HasSuffix(parsed.Changes[0].Traffic, strings.Join(ports, ",")) {
		t.Errorf("JSON has %d changes, want %d with every port", len(parsed.Changes), hosts)
	}
}
