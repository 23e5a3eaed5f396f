package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/config"
)

// inFolder writes files, given as pairs of name and text, to a new working directory.
func inFolder(t *testing.T, nameText ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(nameText); i += 2 {
		if err := os.MkdirAll(filepath.Dir(nameText[i]), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(nameText[i], []byte(nameText[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestShippedEnvironmentsLoad(t *testing.T) {
	for _, file := range []string{"environments/dev.yaml", "environments/prod.yaml", "../examples/perimeter/dev.yaml", "../examples/perimeter/prod.yaml"} {
		if env, err := config.Load(file); err != nil {
			t.Error(err)
		} else if len(env.Warnings) > 0 {
			t.Error(env.Warnings)
		}
	}
}

func TestExtendsChain(t *testing.T) {
	inFolder(t,
		"shared/_root.yaml", "version: 1\nrequire_guard: true\nretire: [group/a, group/b]\nbackend: {gcs: {bucket: root, prefix: p}}",
		"shared/_team.yaml", "extends: _root.yaml\nretire: [group/c]\nbackend: {gcs: {bucket: team}}",
		"prod.yaml", "extends: shared/_team.yaml\nx-unused: 1\nrequire_guard: null",
	)
	env, err := config.Load("prod.yaml")
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(env.Name, env.Retire, env.Extends, env.RequireGuard, *env.Backend.GCS)
	if want := "prod [group/c] shared/_team.yaml false {team p}\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTopLevelFaults(t *testing.T) {
	for text, want := range map[string]string{
		"retire: []":               "e.yaml:1:1: version: the file must name its format",
		"version: 2\nnew_key: 1":   "e.yaml:1:10: version: this standpat reads version 1 and not 2; upgrade standpat",
		"extends: none.yaml":       "e.yaml:1:10: extends: cannot read none.yaml: no such file or directory; name a file relative to this one",
		"extends: loop.yaml":       "loop.yaml:1:10: extends: these files extend each other in a circle: e.yaml, loop.yaml, e.yaml",
		"extends: bad.yaml\nx-: 1": "bad.yaml:2:10: retire[0]: \"fw-a\" is not an address",
		"version: 1\nretire: [policy/a]\nfwaas: {policies: {a: {}}}":           "e.yaml:2:10: retire[0]: policy/a is retired, and also configured at e.yaml:3:20",
		"version: 1\naccept: [{id: a1}]":                                       "e.yaml:2:10: accept[0].reason: an acceptance needs a reason",
		"version: 1\nbackend: {pg: {}, local: {}}":                             "e.yaml:2:19: backend.local: state has one place",
		"version: 1\nbackend: {pg: {conn_str: 'postgres://u:pw9@h/d'}}":        "e.yaml:2:26: backend.pg.conn_str: a password here",
		"version: 1\nbackend: {http: {address: 'https://u:pw9@h/'}}":           "e.yaml:2:27: backend.http.address: credentials here",
		"version: 1\nbackend: {s3: {bucket: b, endpoint: 'https://u:pw9@h/'}}": "e.yaml:2:37: backend.s3.endpoint: credentials here",
		"version: 1\nbackend: {gcs: {bucket: 'gs://b/p'}}":                     "e.yaml:2:25: backend.gcs.bucket: a bucket's name has no scheme",
		"version: 1\nbackend: {local: {path: ~/state}}":                        "e.yaml:2:25: backend.local.path: only a shell takes ~",
		"version: 1\nbackend: {gcs: {bucket: b, prefix: '${ENV}'}}":            "e.yaml:2:36: backend.gcs.prefix: nothing is filled in here",
		"version: 1\nextends:":                                                 "e.yaml:2:1: extends: this has no value",
		"extends: lopo":                                                        `e.yaml:1:10: extends: cannot read lopo: no such file or directory; did you mean "loop.yaml"?`,
		"extend: bad.yaml":                                                     `e.yaml:1:1: unknown key "extend"; did you mean "extends"?`,
		"version: 1\nbackend:\n  gcs:\n":                                       "e.yaml:3:3: backend.gcs: this has no value",
	} {
		inFolder(t, "e.yaml", text, "loop.yaml", "extends: e.yaml", "bad.yaml", "version: 1\nretire: [fw-a]")
		_, err := config.Load("e.yaml")
		if got := fmt.Sprint(err); !strings.HasPrefix(got, want) || strings.Contains(got, "\n") || strings.Contains(got, "pw9") {
			t.Errorf("%q: got %s, want only %s", text, got, want)
		}
	}
}

func TestEachStackHasItsOwnState(t *testing.T) {
	for backend, want := range map[string]map[string]any{
		"{}":                             {"path": "state/S.tfstate"},
		"{local: {path: /var/tf}}":       {"path": "/var/tf/S.tfstate"},
		"{gcs: {bucket: b, prefix: p/}}": {"bucket": "b", "prefix": "p/S"},
		"{s3: {bucket: b}}":              {"bucket": "b", "key": "S.tfstate", "use_lockfile": true},
		"{pg: {}}":                       {"schema_name": "standpat_S"},
		"{http: {address: 'https://h/s/?v=1', lock_address: 'https://h/s/{stack}/lock'}}": {
			"address": "https://h/s/S?v=1", "lock_address": "https://h/s/S/lock", "unlock_address": "https://h/s/S/lock",
		},
	} {
		inFolder(t, "e.yaml", "version: 1\nbackend: "+backend)
		env, err := config.Load("e.yaml")
		if err != nil {
			t.Fatal(err)
		}
		if _, got := env.Backend.Block("S"); !cmp.Equal(got, want) {
			t.Errorf("%s: %s", backend, cmp.Diff(want, got))
		}
	}
}
