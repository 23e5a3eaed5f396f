package document

import (
	"encoding/json"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/standpat/standpat/internal/model/token"
)

type sample struct {
	Text   string            `yaml:"text"`
	Port   uint16            `yaml:"port"`
	On     *bool             `yaml:"on"`
	List   []string          `yaml:"list"`
	Ports  []string          `yaml:"ports" standpat:"one"`
	Meta   map[string]string `yaml:"meta" standpat:"secret"`
	Any    any               `yaml:"any" standpat:"secret"`
	Nested []sample          `yaml:"nested"`
}

func decode(texts ...string) (sample, *Diagnostics) {
	var (
		d      Diagnostics
		merged Value
		out    sample
	)
	for i, text := range texts {
		merged = d.Parse(fmt.Sprintf("%c.yaml", 'a'+i), []byte(text)).Over(merged)
	}
	merged.Decode(&out)
	return out, &d
}

func TestValuesStayAsTyped(t *testing.T) {
	for text, want := range map[string]sample{
		"list: [0644, 1.10, no, 1e3, 0x1F, 2030-01-01, 'null', !!str ~]": {List: []string{"0644", "1.10", "no", "1e3", "0x1F", "2030-01-01", "null", "~"}},
		"meta: {Key: a, KEY: b, example.com/role: c, 1: d}":              {Meta: map[string]string{"Key": "a", "KEY": "b", "example.com/role": "c", "1": "d"}},
		"meta: {k: {secret: pin}, secret: plain}":                        {Meta: map[string]string{"k": token.Secret("pin"), "secret": "plain"}},
		`{port: "443", "on": Yes, ports: 80:90, text: null}`:             {Port: 443, On: new(true), Ports: []string{"80:90"}},
		"any: [1, '1', 1.5, 1.10, 0644, true, no, null, {secret: s}]":    {Any: []any{1, "1", json.Number("1.5"), "1.10", "0644", true, "no", nil, token.Secret("s")}},
		"nested: [&a {text: x, port: 1}, {port: 2, <<: *a}]":             {Nested: []sample{{Text: "x", Port: 1}, {Text: "x", Port: 2}}},
		"---\ntext: a\n---\n":                            {Text: "a"},
		"{\n\t\"text\": \"\\ud83d\\ude00\\/\"\n}":        {Text: "😀/"},
		"\uFEFFtext: |\r\n  a\r\n  b\r\n":                {Text: "a\nb\n"},
		"\xFF\xFEt\x00e\x00x\x00t\x00:\x00 \x00\xE9\x00": {Text: "é"},
	} {
		got, d := decode(text)
		if diff := cmp.Diff(want, got); diff != "" || d.Err() != nil {
			t.Errorf("%q: %v\n%s", text, d.Err(), diff)
		}
	}
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "1:1: the file is empty",
		"- a":                             "1:1: the file holds a list",
		"txt:":                            `1:1: unknown key "txt"; did you mean "text"?`,
		"{port:80}":                       "1:2: unknown key \"port\"; put a space after the colon",
		"{ports: 80,443}":                 "1:12: unknown key \"443\"; inside braces a comma ends a value",
		"port: 70000":                     "1:7: port: 70000 is out of range",
		"port: -1":                        "1:7: port: -1 is out of range",
		"port: 1.9":                       `1:7: port: "1.9" is not a whole number`,
		"port: 022":                       "1:7: port: 022 could be octal or decimal",
		"on: maybe":                       `1:5: on: "maybe" is neither true nor false`,
		"text:\nport: 1":                  "1:1: text: this has no value",
		"list: a":                         "1:7: list: this is a single value; write a list",
		"list: [a, ~]":                    "1:11: list[1]: this item has no value",
		"meta:\n  a:\n":                   "2:3: meta.a: this has no value",
		"text: {secret: a}":               "1:1: text: this cannot be a secret",
		"meta: {a: {secret: 'a b'}}":      "1:8: meta.a: a secret is named after its Terraform variable",
		"text: !secret a":                 "1:7: the tag !secret means nothing here",
		`text: "\0secret a\0"`:            "1:7: text cannot hold a NUL",
		"text: a\ntext: b":                `2:1: the key "text" is repeated from line 1`,
		`{"port": 1,  "port": 1}`:         `1:14: the key "port" is repeated`,
		"text: a\n---\ntext: b":           "3:1: a second YAML document",
		"# prod\n%YAML 1.2\n---\nport: 1": "line 2 starts with %",
		"port: 1\ntext: caf\xE9":          "2:10: the byte 0xE9 is not text in UTF-8",
		"port:\u00a01\n\ntext: a":         "line 1 has a no-break space",
		"meta:\n\ta: b":                   "indent with spaces, not tabs",
		"port: 1\ntext: a\x07":            "2:8: this is not valid YAML",
		"any: &a [*a]":                    "1:10: the alias *a is used inside its own anchor",
		"any: *nowhere":                   "an alias needs its &anchor earlier in the same file",
		"\"\\e[31m\\n\": 1":               `1:1: unknown key "\x1b[31m\n"`,
		"nested: [{port: a}, {on: 2}]":    "nested[0].port: \"a\" is not a whole number; write it in digits alone\na.yaml:1:26: nested[1].on:",
	} {
		if _, d := decode(text); d.Err() == nil || !strings.Contains(d.Err().Error(), want) {
			t.Errorf("%q: got %v, want %s", text, d.Err(), want)
		}
	}
}

func TestMerge(t *testing.T) {
	base := "text: a\nport: 1\nlist: [a, b]\nmeta: {keep: a, drop: b, change: c}"
	got, d := decode(base, "port: null\nlist: [c]\nmeta: {drop: ~, change: {secret: s}, typo: null}")
	want := sample{Text: "a", List: []string{"c"}, Meta: map[string]string{"keep": "a", "change": token.Secret("s")}}
	if diff := cmp.Diff(want, got); diff != "" || d.Err() != nil {
		t.Error(d.Err(), diff)
	}
	if warnings := fmt.Sprint(d.Warnings()); !strings.Contains(warnings, "b.yaml:3:38: warning: meta.typo: null finds nothing") {
		t.Errorf("a null that removes nothing: %s", warnings)
	}
	if _, d := decode(base, "meta:\n  # all commented out\n"); !strings.Contains(fmt.Sprint(d.Err()), "b.yaml:1:1: meta has no value, so it could keep or remove the one at a.yaml:4:1") {
		t.Errorf("a blank over a value: %v", d.Err())
	}
}

func TestLimitsAreCheap(t *testing.T) {
	bomb, merges := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n", "a0: &a0 {x: 1}\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	chain := "a0: &a0 [x]\n"
	for i := range 200 {
		chain += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i+1, i)
	}
	for name, c := range map[string]struct{ text, want string }{
		"size":         {strings.Repeat("#", MaxBytes+1), "limit of 8 MiB"},
		"values":       {"any: [" + strings.Repeat("a,", 3*maxValues) + "]", "limit of 1000000"},
		"brackets":     {"any: [" + strings.Repeat("[[[[[[[[]]]]]]]],", maxValues/4) + "]", "limit of 1000000"},
		"CR lines":     {strings.Repeat("a: b\r", maxValues), "limit of 1000000"},
		"aliases":      {bomb, "limit of 1000000"},
		"merge keys":   {merges, "limit of 1000000"},
		"aliased text": {"text: &t " + strings.Repeat("a", 1<<20) + "\nlist: [" + strings.Repeat("*t, ", 10_000) + "]", "limit of 1000000"},
		"depth":        {"any: " + strings.Repeat("[", maxValues/2), "limit of 64 levels"},
		"JSON depth":   {strings.Repeat("[", 100) + strings.Repeat("]", 100), "limit of 64 levels"},
		"alias depth":  {chain, "limit of 64 levels"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, d := decode(c.text)
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; !strings.Contains(fmt.Sprint(d.Err()), c.want) || allocated > 64 {
			t.Errorf("%s: allocated %d MiB and got %.200v, want %s", name, allocated, d.Err(), c.want)
		}
	}
}

var located = regexp.MustCompile(`^(a\.yaml:[1-9]\d*:[1-9]\d*: \S|and more)`)

// holds checks what must be true of any input: each error has a place, and what was read prints as
// something that reads the same.
func holds(t rapid.TB, text string) {
	want, d := decode(text)
	if err := d.Err(); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			if !located.MatchString(line) {
				t.Fatalf("%q: the error %q has no place", text, line)
			}
		}
		return
	}
	for _, origins := range []bool{false, true} {
		printed, err := d.Parse("a.yaml", []byte(text)).YAML(origins)
		if got, d := decode(string(printed)); err != nil || d.Err() != nil || !cmp.Equal(got, want) && !strings.Contains(string(printed), hidden) {
			t.Fatalf("%q printed as %q: %v %v %s", text, printed, err, d.Err(), cmp.Diff(want, got))
		}
	}
}

var seeds = []string{
	"text: a\nport: 80\non: true\nlist:\n  - a\n  - 'b'\nmeta: &m {a: {secret: s}, b: 0644}\nany: {<<: *m, c: [1, 1.10, ~]}\n",
	`{"nested": [{"text": "é\n", "ports": 1}], "any": {"a": null}}`,
	"text: >\n  folded\n  text\nports: [1-2, \"3:4\"] # comment\n",
}

func TestMutatedFiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(seeds).Draw(t, "seed")
		for range 20 {
			at := rapid.IntRange(0, len(text)).Draw(t, "at")
			cut := rapid.IntRange(at, min(at+3, len(text))).Draw(t, "cut")
			holds(t, text[:at]+rapid.StringMatching(`[-:,{}\[\]&*!|>'"#~ \n\r\tam0?%]{0,3}`).Draw(t, "insert")+text[cut:])
		}
	})
}

func FuzzDecode(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { holds(t, text) })
}
