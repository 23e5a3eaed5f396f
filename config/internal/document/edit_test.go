package document

import (
	"errors"
	"testing"
)

func TestSetKeepsAllElse(t *testing.T) {
	for before, want := range map[string]string{
		"a:\n  b:\n    k: r1 # why\n":                   "a:\n  b:\n    k: r2 # why\n",
		"a: {é: 1, b: {k: 'r1'}}":                       "a: {é: 1, b: {k: 'r2'}}",
		"a:\n  b: {x: 1} # c\n":                         "a:\n  b: {k: r2, x: 1} # c\n",
		"a:\n  b: { x: 1 }\n":                           "a:\n  b: { k: r2, x: 1 }\n",
		"a:\n  b: {}\n":                                 "a:\n  b: {k: r2}\n",
		"a:\n  b: {k: null}\n":                          "a:\n  b: {k: r2}\n",
		"a:\n    b: # c\n\n        # d\n        x: 1\n": "a:\n    b: # c\n        k: r2\n\n        # d\n        x: 1\n",
		"a:\r\n  c: 1\r\n":                              "a:\r\n  b:\r\n    k: r2\r\n  c: 1\r\n",
		"---\n x: 1\n...\n":                             "---\n x: 1\n a:\n   b:\n     k: r2\n...\n",
		"\uFEFFx: 1":                                    "\uFEFFx: 1\na:\n  b:\n    k: r2\n",
		"x: &x {k: r1}\na:\n  b:\n    <<: *x\n":         "x: &x {k: r1}\na:\n  b:\n    k: r2\n    <<: *x\n",
		"{\n  \"a\": {\n    \"c\": 1\n  }\n}\n":         "{\n  \"a\": {\n    \"b\": {\"k\": \"r2\"},\n    \"c\": 1\n  }\n}\n",
		"\xFF\xFEa\x00:\x00 \x00{\x00b\x00:\x00 \x00{\x00k\x00:\x00 \x00r\x001\x00}\x00}\x00": "\xFF\xFEa\x00:\x00 \x00{\x00b\x00:\x00 \x00{\x00k\x00:\x00 \x00r\x002\x00}\x00}\x00",
	} {
		if got, err := Set("f", []byte(before), []string{"a", "b", "k"}, "r2"); string(got) != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", before, got, err, want)
		}
	}
}

// Setting a shared value would redeploy another firewall too.
func TestSetRefusesWhatIsShared(t *testing.T) {
	for _, before := range []string{
		"a:\n  b: &b {k: r1}\n  c: *b\n",
		"a:\n  b: &b {x: 1}\n  c: {<<: *b}\n",
		"a:\n  c: &c {x: 1}\n  b: *c\n",
		"a:\n  b: {k: &k r1}\n  c: {k: *k}\n",
		"x: &x {b: {y: 1}}\na:\n  <<: *x\n",
	} {
		if got, err := Set("f", []byte(before), []string{"a", "b", "k"}, "r2"); !errors.Is(err, errLayout) {
			t.Errorf("%q: got %q, %v; want a refusal", before, got, err)
		}
	}
}
