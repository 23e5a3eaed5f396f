package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/tf/tfplan"
	"github.com/standpat/standpat/policy"
)

func opened() policy.Change {
	lab := netip.MustParsePrefix("203.0.113.0/24")
	return policy.Change{
		Before:  policy.Decision{},
		After:   policy.Decision{Rule: "ping", Verdict: policy.Allow},
		Packet:  policy.Packet{Protocol: 1, Source: lab.Addr(), Destination: netip.MustParseAddr("10.0.1.5")},
		Traffic: policy.Traffic{Flows: []policy.Flow{{Protocol: policy.ICMP, Sources: []netip.Prefix{lab}}}},
	}
}

func sample() []Stack {
	image := func(state guard.State) []guard.Setting {
		return []guard.Setting{{Name: "image", Live: "old", Wanted: "new", State: state}, {Name: "disk_type", Live: "ssd", Wanted: "ssd", State: guard.Current}}
	}
	return []Stack{
		{Result: &guard.Result{
			Stack: "dev-vmseries", Changes: true, Accepts: []string{"bbb", "ccc"},
			Objects: []guard.Object{
				{
					Address: "firewall/a", Action: guard.Replace, Fleet: "edge", Settings: image(guard.Pending), Notes: []string{"Mind the licence."},
					Changes: []guard.Change{{Attribute: "zone", Before: "b", After: "d"}, {Attribute: "metadata.authcodes", Before: tfplan.Hidden, After: tfplan.Hidden}},
				},
				{Address: "firewall/b", Action: guard.None, Fleet: "edge", Settings: image(guard.Held), Down: true, Outage: "is not running"},
			},
			Others: []guard.Resource{{Address: "terraform_data.x", Action: guard.Create}},
			Refusals: []guard.Refusal{
				{ID: "aaa", Kind: guard.UnaskedReplace, Objects: []string{"firewall/a"}, Cause: "It moves.", Remedy: "To rebuild it, run:", Command: "standpat redeploy firewall/a"},
				{ID: "bbb", Kind: guard.Kind{Name: "instance-group", Acceptable: true}, Cause: "Its group goes.", Remedy: "Undo that.", Accepted: true, Reason: "unused"},
				{ID: "ddd", Kind: guard.Kind{Name: "fleet-outage"}, Cause: "Both go down.", Remedy: "Roll."},
			},
		}},
		{Name: "dev-fwaas", Notes: []string{"First deployment."}, Result: &guard.Result{Objects: []guard.Object{{
			Address: "policy/in", Action: guard.Update,
			Rules:   []guard.RuleChange{{Rule: "ping", Edit: guard.Inserted, Detail: "at the top"}},
			Traffic: []guard.Traffic{{Changes: []policy.Change{opened()}}, {Direction: "egress", Undecided: "a rule is only an ID"}},
		}}}},
	}
}

func plan(stacks []Stack, options Options) string {
	var out bytes.Buffer
	if err := Plan(&out, stacks, options); err != nil {
		return err.Error()
	}
	return out.String()
}

func status(stacks []Stack, options Options) string {
	var out bytes.Buffer
	if err := Status(&out, stacks, options); err != nil {
		return err.Error()
	}
	return out.String()
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPlanAsText(t *testing.T) {
	equal(t, plan(sample(), Options{Flags: "--env dev"}), `
dev-vmseries
  replace   firewall/a
            zone: b -> d
            metadata.authcodes: differs (hidden)
            Mind the licence.
  create    terraform_data.x (not judged)
  held      firewall/b
            image: has old, wants new
            To apply what is held, run: standpat redeploy firewall/b --env dev
  refused   It moves.
            To rebuild it, run: standpat redeploy firewall/a --env dev
            To let this one through, pass: --accept aaa
  accepted  Its group goes.
            Accepted as bbb: unused
  refused   Both go down.
            Roll.
            This refusal (ddd) cannot be accepted.

dev-fwaas
  First deployment.
  update    policy/in
            inserted ping at the top
            Newly allowed:
              icmp 203.0.113.0/24 -> any
                was deny by default, now allow by ping; such as icmp 203.0.113.0 -> 10.0.1.5
            Verdicts on egress: cannot tell, because a rule is only an ID.

ccc is accepted, but no refusal here has that ID. Remove it once it has served.
Refused: 2 findings.
`)
}

func TestPlanAsMarkdown(t *testing.T) {
	stacks := sample()[:1]
	stacks[0].Result.Refusals, stacks[0].Result.Accepts = nil, nil
	equal(t, plan(stacks, Options{Format: Markdown}), strings.ReplaceAll(`
**Plan: 1 to replace, 1 not judged. 1 held back.**

### dev-vmseries

- **replace** ~firewall/a~
  - zone: b → d
  - ~metadata.authcodes~: differs (hidden)
  - Mind the licence.
- **create** ~terraform_data.x~ (not judged)
- **held** ~firewall/b~
  - image: has old, wants new
  - To apply what is held, run: ~standpat redeploy firewall/b~
`, "~", "`"))
}

func TestStatusAsText(t *testing.T) {
	stacks := sample()[:1]
	result := stacks[0].Result
	result.Refusals, result.Others = nil, nil
	result.Objects = append(result.Objects,
		guard.Object{Address: "firewall/c", Action: guard.Create, Outage: "has no VM"},
		guard.Object{
			Address: "policy/in", Action: guard.Update, Rules: []guard.RuleChange{{Rule: "b", Edit: guard.Moved, Detail: "to the top"}},
			Settings: []guard.Setting{{Name: "rules", Live: "a, b", Wanted: "b, a", State: guard.Pending}},
		},
		guard.Object{Address: "template/t", Action: guard.None},
		guard.Object{Address: "service/s", Action: guard.None, Settings: []guard.Setting{{Name: "template", State: guard.CannotTell, Why: "it was adopted"}}},
	)
	equal(t, status(stacks, Options{}), `
dev-vmseries
  pending   firewall/a: to replace
            image: has old, wants new
  down      firewall/b
            image: has old, wants new
            It is not running.
            To apply what is held, run: standpat redeploy firewall/b
  missing   firewall/c
  pending   policy/in: to update
            rules: has a, b; wants b, a
            moved b to the top
  current   template/t
  unknown   service/s
            template: cannot tell, because it was adopted

To see what an apply would do, run: standpat plan
Status: 1 current, 2 pending, 1 down, 1 missing, 1 unknown.
`)
}

func sameJSON(t *testing.T, got, want string) {
	t.Helper()
	var values [2]any
	for i, text := range []string{want, got} {
		if err := json.Unmarshal([]byte(text), &values[i]); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(values[0], values[1]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Programs read these. A field may be added here, and none may go or change.
func TestJSONIsStable(t *testing.T) {
	stacks := sample()
	stacks[0].Result.Refusals = stacks[0].Result.Refusals[1:]
	const (
		head = `"version": 1, "refused": true, "changes": true, "held": true, "unused_accepts": ["ccc"]`
		rest = `"name": "dev-vmseries", "notes": [], "not_judged": [{"address": "terraform_data.x", "action": "create"}], "refusals": [
			{"id": "bbb", "kind": "instance-group", "objects": [], "cause": "Its group goes.", "remedy": "Undo that.", "acceptable": true, "accepted": true, "reason": "unused"},
			{"id": "ddd", "kind": "fleet-outage", "objects": [], "cause": "Both go down.", "remedy": "Roll.", "acceptable": false, "accepted": false}]`
		held = `{"name": "image", "live": "old", "wanted": "new", "state": "held"}`
	)
	sameJSON(t, plan(stacks, Options{Format: JSON}), `{`+head+`, "stacks": [{`+rest+`, "objects": [
		{"address": "firewall/a", "action": "replace", "fleet": "edge", "held": [], "notes": ["Mind the licence."], "changes": [
			{"attribute": "zone", "before": "b", "after": "d"}, {"attribute": "metadata.authcodes", "before": "(hidden)", "after": "(hidden)"}]},
		{"address": "firewall/b", "action": "none", "fleet": "edge", "changes": [], "held": [`+held+`], "command": "standpat redeploy firewall/b", "notes": []}]},
		{"name": "dev-fwaas", "notes": ["First deployment."], "not_judged": [], "refusals": [], "objects": [
		{"address": "policy/in", "action": "update", "changes": [], "held": [], "notes": [],
		 "rules": [{"rule": "ping", "edit": "inserted", "detail": "at the top"}],
		 "verdicts": [
			{"decided": true, "changes": [{"before": {"rule": null, "verdict": "deny"}, "after": {"rule": "ping", "verdict": "allow"},
			 "packet": {"protocol": 1, "source": "203.0.113.0", "destination": "10.0.1.5"}, "traffic": "icmp 203.0.113.0/24 -> any", "order_only": false}]},
			{"direction": "egress", "decided": false, "why": "a rule is only an ID", "changes": null}]}]}]}`)

	stacks[0].Result.Objects = stacks[0].Result.Objects[1:]
	sameJSON(t, status(stacks[:1], Options{Format: JSON}), `{`+head+`, "stacks": [{`+rest+`, "objects": [
		{"address": "firewall/b", "state": "down", "action": "none", "fleet": "edge", "down": "is not running", "command": "standpat redeploy firewall/b",
		 "settings": [`+held+`, {"name": "disk_type", "live": "ssd", "wanted": "ssd", "state": "current"}]}]}]}`)
}

func TestOutcome(t *testing.T) {
	for want, result := range map[string]guard.Result{
		"No changes.\n":                   {},
		"No changes. 1 held back.\n":      {Objects: sample()[0].Result.Objects[1:]},
		"Plan: only the state changes.\n": {Changes: true},
		"Plan: 1 unknown.\n":              {Objects: []guard.Object{{Action: guard.Unknown}}},
	} {
		if got := plan([]Stack{{Result: &result}}, Options{}); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end with %q", got, want)
		}
	}
}

func TestNoReportLooksBetterThanItIs(t *testing.T) {
	stopped := guard.Object{Address: "firewall/a", Action: guard.None, Fleet: "edge", Down: true, Outage: "is not running"}
	adopted := guard.Object{Address: "service/s", Action: guard.None, Settings: []guard.Setting{{Name: "template", State: guard.CannotTell}}}
	of := func(result *guard.Result) []Stack { return []Stack{{Result: result}} }
	for want, got := range map[string]string{
		"Status: 1 down.":    status(of(&guard.Result{Objects: []guard.Object{stopped}}), Options{}),
		"Status: 1 refused.": status(of(guard.Orphaned("dev-fwaas", "a file", []string{"policy/in"}, false)), Options{}),
		onlyState:            status(of(&guard.Result{Changes: true}), Options{}),
		"Cannot tell whether a change is held for service/s.": plan(of(&guard.Result{Objects: []guard.Object{adopted}}), Options{}),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
	if !Differs(of(&guard.Result{Objects: []guard.Object{stopped}})) {
		t.Error("a stopped firewall is no difference")
	}
}

func TestOnlyJSONListsAllOfALargeChange(t *testing.T) {
	object := guard.Object{Address: "policy/in", Action: guard.Update, Traffic: []guard.Traffic{{}}}
	for i := range 500 {
		object.Rules = append(object.Rules, guard.RuleChange{Rule: fmt.Sprint("rule-", i), Edit: guard.Removed})
		closed := opened()
		closed.Before, closed.After = closed.After, closed.Before
		object.Traffic[0].Changes = append(object.Traffic[0].Changes, closed)
	}
	stacks := []Stack{{Result: &guard.Result{Objects: []guard.Object{object}}}}
	if text := plan(stacks, Options{}); strings.Count(text, "\n") > 50 || !strings.Contains(text, "480 more") || !strings.Contains(text, "492 more") {
		t.Errorf("the text is long, or does not say what it leaves out:\n%s", text)
	}
	if text := plan(stacks, Options{Format: JSON}); strings.Count(text, `"removed"`) != 500 || strings.Count(text, `"packet"`) != 500 {
		t.Error("the JSON is not complete")
	}
	object.Traffic[0].Changes = slices.Repeat([]policy.Change{opened()}, 500)
	if listed := strings.Count(plan(stacks, Options{}), "now allow"); listed != 500 {
		t.Errorf("the text lists %d of 500 openings", listed)
	}
}

func TestColor(t *testing.T) {
	colored := plan(sample(), Options{Color: true})
	if !strings.Contains(colored, "\x1b[1;31mrefused\x1b[0m") {
		t.Errorf("a refusal is not red: %q", colored)
	}
	equal(t, regexp.MustCompile("\x1b\\[[\\d;]+m").ReplaceAllString(colored, ""), plan(sample(), Options{}))

	t.Setenv("NO_COLOR", "")
	t.Setenv("TERM", "xterm")
	if Color(new(bytes.Buffer)) {
		t.Error("a buffer gets colour")
	}
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skipf("there is no pseudo-terminal here: %v", err)
	}
	t.Cleanup(func() { _ = terminal.Close() })
	if !Color(terminal) {
		t.Skip("this system's pseudo-terminal master is no terminal")
	}
	if t.Setenv("NO_COLOR", "1"); Color(terminal) {
		t.Error("NO_COLOR is ignored")
	}
}

// everywhere puts name in each place of a report that can hold a user's text.
func everywhere(name string) []Stack {
	change := opened()
	change.After.Rule = name
	return []Stack{{Name: name, Notes: []string{name}, Terraform: strings.ReplaceAll(name, "\n", "") + ".", Result: &guard.Result{
		Accepts: []string{name},
		Objects: []guard.Object{{
			Address: name, Action: guard.Update, Summary: name, Notes: []string{name},
			Changes:  []guard.Change{{Attribute: name, Before: name, After: name}},
			Details:  []guard.Detail{{Name: name, Value: name}},
			Settings: []guard.Setting{{Name: name, Live: name, Wanted: name, State: guard.Held}},
			Rules:    []guard.RuleChange{{Rule: name, Edit: guard.Moved, Detail: name}},
			Traffic:  []guard.Traffic{{Changes: []policy.Change{change}}, {Undecided: name}},
		}},
		Others:   []guard.Resource{{Address: name, Action: guard.Delete}},
		Refusals: []guard.Refusal{{Cause: name, Remedy: name}, {Cause: name, Accepted: true, Reason: name}},
	}}}
}

func TestNamesStayText(t *testing.T) {
	pieces := append(strings.Fields("` ``` * ** _ __ ~~ # - + 1. 2) > | \\ ! [ ] ( ) : , . = $ & &lt; <b> </code> <!-- [x](y) ![x](y) [x]: www.example.com "+
		"http://example.com a@example.com @team :smile: --- run: -> x é 7"),
		" ", "    ", "\t", "\n", "\n\n", "\r", "\x00", "\x1b[2J", "\x7f", "\u009b", "\u202e", "\u2028", "\xff")
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	tag, code := regexp.MustCompile(`<[^>]*>`), regexp.MustCompile(`(?s)<code>[^<]*</code>`)
	render := func(markdown string) string {
		var out bytes.Buffer
		_ = renderer.Convert([]byte(markdown), &out) // a buffer takes every write
		return out.String()
	}
	structure := func(markdown string) []string {
		return tag.FindAllString(code.ReplaceAllString(render(markdown), ""), -1)
	}

	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "pieces"), "")
		if strings.TrimSpace(name) == "" {
			t.Skip("nothing to show")
		}
		for _, report := range []func([]Stack, Options) string{plan, status} {
			for _, format := range []Format{Text, Markdown, JSON} {
				got, tame := report(everywhere(name), Options{Format: format}), report(everywhere("x"), Options{Format: format})
				if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Count(got, "\n") != strings.Count(tame, "\n") {
					t.Fatalf("%s has a control character or a line of the name's:\n%q", format, got)
				}
				if format == JSON && !json.Valid([]byte(got)) {
					t.Fatalf("invalid JSON:\n%s", got)
				}
				if format == Markdown && !cmp.Equal(structure(got), structure(tame)) {
					t.Fatalf("the name is markup:\n%s\n%s", got, render(got))
				}
			}
		}
		if shown := html.UnescapeString(tag.ReplaceAllString(render(inline(name)), "")); !strings.ContainsFunc(name, func(r rune) bool { return r > '~' || r <= ' ' }) &&
			name != arrow && strings.TrimSpace(shown) != name {
			t.Fatalf("%q is shown as %q", name, shown)
		}
	})
}
