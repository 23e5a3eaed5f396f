package config_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/config"
)

const twoPolicies = "version: 1\nfwaas:\n  policies: {a: {}, b: {}}\n"

func TestFaultsOfMovedAndForget(t *testing.T) {
	move := func(from, to string) string { return fmt.Sprintf("  - {from: %s, to: %s}\n", from, to) }
	for text, want := range map[string]string{
		"moved:\n" + move("policy/x", "policy/y") + move("policy/y", "policy/x"): "e.yaml:6:5: moved[1]: policy/x is moved to policy/y and back, in a cycle",
		"moved:\n" + move("policy/x", "policy/a") + move("policy/y", "policy/a"): "e.yaml:6:5: moved[1]: policy/x and policy/y are both moved to policy/a",
		"moved:\n" + move("policy/x", "policy/a") + move("policy/x", "policy/b"): "e.yaml:6:5: moved[1]: policy/x is moved twice",
		"moved:\n" + move("group/x", "policy/a"):                                 "e.yaml:5:5: moved[0]: group/x cannot become policy/a",
		"moved:\n" + move("policy/a", "policy/a"):                                "e.yaml:5:5: moved[0]: policy/a is moved to itself",
		"moved:\n" + move("policy/a", "policy/b"):                                "e.yaml:5:12: moved[0].from: policy/a is moved, and also configured at e.yaml:3:14",
		"moved:\n" + move("policy/x", "policy/c"):                                `e.yaml:5:26: moved[0].to: there is no policy "c"`,
		"moved:\n" + move("x", "policy/a"):                                       `e.yaml:5:12: moved[0].from: "x" is not an address`,
		"moved:\n" + many(1001, "  - {from: policy/x#, to: policy/y#}"):          "e.yaml:4:1: moved: there are more moves than the limit of 1000",
		"retire: [policy/y]\nmoved:\n" + move("policy/x", "policy/y"):            "e.yaml:6:26: moved[0].to: policy/y is retired; apply the move first",
		"retire: [policy/x]\nforget: [policy/x]":                                 "e.yaml:5:10: forget[0]: policy/x is both retired and forgotten",
		"forget: [policy/a]":                                                     "e.yaml:4:10: forget[0]: policy/a is forgotten, and also configured",
		"environment: my prod":                                                   `e.yaml:4:14: "my prod" cannot name an environment`,
	} {
		inFolder(t, "e.yaml", twoPolicies+text)
		if _, err := config.Load("e.yaml"); !strings.HasPrefix(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "\n") {
			t.Errorf("%.100s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestAMovedObjectKeepsItsFirstName(t *testing.T) {
	inFolder(t, "e.yaml", "version: 1\nfwaas:\n  policies: {a: {}, b: {name: own}}\n"+
		"moved: [{from: policy/first, to: policy/second}, {from: policy/second, to: policy/a}, {from: policy/x, to: policy/b}]")
	env, err := config.Load("e.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if a, b := *env.FWaaS.Policies["a"].Name, *env.FWaaS.Policies["b"].Name; a != "first" || b != "own" {
		t.Errorf("the names are %s and %s, want first and own", a, b)
	}
}

func TestEnvironmentIsNotInherited(t *testing.T) {
	inFolder(t, "east coast.yaml", "version: 1\nenvironment: prod", "staging.yaml", "extends: east coast.yaml")
	for file, want := range map[string]string{"east coast.yaml": "prod", "staging.yaml": "staging"} {
		if env, err := config.Load(file); err != nil || env.Name != want {
			t.Errorf("%s: got %+v, %v; want the name %s", file, env, err, want)
		}
	}
}

func TestRenameKeepsAllElse(t *testing.T) {
	const entry = "{from: policy/a, to: policy/z}"
	for _, c := range [][2]string{
		{
			"version: 1\nfwaas:\n  policies:\n    a: # why\n      rules: []\n  groups:\n    a: {ingress: a, egress: 'a'}\n",
			"version: 1\nfwaas:\n  policies:\n    z: # why\n      name: a\n      rules: []\n  groups:\n    a: {ingress: z, egress: 'z'}\nmoved:\n  - " + entry + "\n",
		},
		{
			"version: 1\r\nmoved:\r\n- from: policy/x\r\n  to: policy/a\r\nfwaas: {policies: {a: {}}}\r\n",
			"version: 1\r\nmoved:\r\n- " + entry + "\r\n- from: policy/x\r\n  to: policy/a\r\nfwaas: {policies: {z: {}}}\r\n",
		},
		{
			"version: 1\nmoved: []\nfwaas: {policies: {a: {name: own}}}",
			"version: 1\nmoved: [" + entry + "]\nfwaas: {policies: {z: {name: own}}}",
		},
		{
			`{"version": 1, "fwaas": {"policies": {"a": {}}}}`,
			`{"moved": [{"from": "policy/a", "to": "policy/z"}], "version": 1, "fwaas": {"policies": {"z": {"name": "a"}}}}`,
		},
		{
			"extends: _base.yaml\nfwaas: {policies: {a: {}}}\n",
			"extends: _base.yaml\nfwaas: {policies: {z: {name: a}}}\nmoved:\n  - " + entry + "\n  - {from: policy/x, to: policy/b}\n",
		},
	} {
		before, want := c[0], c[1]
		inFolder(t, "e.yaml", before, "_base.yaml", "version: 1\nfwaas: {policies: {b: {}}}\nmoved: [{from: policy/x, to: policy/b}]")
		if _, err := config.Rename("e.yaml", "policy/a", "z"); err != nil {
			t.Errorf("%q: %v", before, err)
		}
		got, _ := os.ReadFile("e.yaml")
		if diff := cmp.Diff(want, string(got)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestRenameRefuses(t *testing.T) {
	const own = "extends: _base.yaml\nmoved: [{from: policy/old, to: policy/a}]\nfwaas:\n" +
		"  policies: {a: {}, used: {}, shared: {description: mine}, aliased: {description: &key aliased}}\n  groups: {mine: {ingress: *key}}\n"
	for _, c := range [][3]string{
		{"policy/aa", "z", `there is no policy "aa"`},
		{"policy/a", "group/z", "keeps its kind"},
		{"policy/a", "used", "there is a policy/used already"},
		{"policy/a", "1st", "cannot be a policy's key"},
		{"policy/a", "old", "moved still has an entry from policy/old"},
		{"policy/shared", "z", "policy/shared comes from _base.yaml:2"},
		{"policy/used", "z", "policy/used is used at _base.yaml:2"},
		{"policy/aliased", "z", "an anchor or an alias"},
	} {
		inFolder(t, "e.yaml", own, "_base.yaml", "version: 1\nfwaas: {policies: {shared: {}}, groups: {g: {ingress: used}}}")
		if _, err := config.Rename("e.yaml", c[0], c[1]); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s to %s: got %v, want %s", c[0], c[1], err, c[2])
		}
		if got, _ := os.ReadFile("e.yaml"); string(got) != own {
			t.Errorf("%s to %s changed the file:\n%s", c[0], c[1], got)
		}
	}
}
