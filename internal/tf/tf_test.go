package tf

import (
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFindTakesTheFirstThatIsNotStandpat(t *testing.T) {
	self, err := os.Executable()
	first, second, third := t.TempDir(), t.TempDir(), t.TempDir()
	if err := errors.Join(err,
		os.Symlink(self, filepath.Join(first, "terraform")),
		os.WriteFile(filepath.Join(second, "tofu"), nil, 0o755),
		os.WriteFile(filepath.Join(third, "terraform"), nil, 0o755),
	); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", strings.Join([]string{first, second, third}, string(os.PathListSeparator)))
	if got, err := Find("", nil); got.Binary != filepath.Join(second, "tofu") {
		t.Errorf("Find = %q, %v", got.Binary, err)
	}
	if _, err := Find(filepath.Join(first, "terraform"), nil); err == nil || !strings.Contains(err.Error(), "is standpat itself") {
		t.Errorf("Find of itself: %v", err)
	}
}

func TestCheckEnvironment(t *testing.T) {
	for setting, refused := range map[string]bool{
		"TF_WORKSPACE=default":                    false,
		"TF_CLI_ARGS_init=-backend-config=x.conf": false,
		"TF_VAR_key=-reconfigure":                 false,
		"TF_WORKSPACE=blue":                       true,
		"TF_DATA_DIR=/data":                       true,
		"TF_CLI_ARGS_init=-upgrade -reconfigure":  true,
		"TF_CLI_ARGS=-force-copy":                 true,
		"TF_VAR_standpat_intent={}":               true,
	} {
		if err := checkEnvironment([]string{setting}); (err != nil) != refused {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestRedactFindsASecretHoweverItIsQuoted(t *testing.T) {
	const secret = "hunter2 \"<a>\"\nsecond\tline"
	var r redactor
	r.add("hunter2")
	r.add(secret)
	r.add(" ")
	text := secret
	for range 4 {
		if got := r.redact("refused: " + text + " \x1b[2J"); strings.Contains(got, "hunter") || strings.Contains(got, "second") ||
			strings.Contains(got, "\x1b") || !strings.HasPrefix(got, "refused: ") {
			t.Errorf("redact(%q) = %q", text, got)
		}
		encoded, _ := json.Marshal(text)
		text = string(encoded)
	}
	for _, part := range []string{"second\tline", url.QueryEscape(secret), url.PathEscape(secret)} {
		if got := r.redact(part); got != "(sensitive)" {
			t.Errorf("redact(%q) = %q", part, got)
		}
	}
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	const text = `{"resource":{"a":{"x":{"n":1}},"b":{"y":{"n":2}}}}`
	var config Block
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		t.Fatal(err)
	}
	changed, _ := json.Marshal(config.With(3, "resource", "a", "x", "m").With(nil, "resource", "b", "y"))
	original, _ := json.Marshal(config)
	if diff := cmp.Diff([]string{text, `{"resource":{"a":{"x":{"m":3,"n":1}}}}`}, []string{string(original), string(changed)}); diff != "" {
		t.Error(diff)
	}
}

func TestLocationHoldsNoCredentials(t *testing.T) {
	for want, backend := range map[string]Backend{
		"state/a.tfstate":                  {"local", Block{"path": "../../../state/a.tfstate"}},
		"gs://acme/tf/a/default.tfstate":   {"gcs", Block{"bucket": "acme", "prefix": "tf/a"}},
		"s3://acme/a.tfstate":              {"s3", Block{"bucket": "acme", "key": "a.tfstate"}},
		"https://state.example/a":          {"http", Block{"address": "https://me:pw@state.example/a?token=t"}},
		"the PostgreSQL schema standpat_a": {"pg", Block{"conn_str": "postgres://me:pw@db", "schema_name": "standpat_a"}},
	} {
		if got := backend.Location("cdktf.out/stacks/a"); got != want {
			t.Errorf("Location = %q, want %q", got, want)
		}
	}
}

func TestADamagedStateIsNotAnEmptyOne(t *testing.T) {
	for _, text := range []string{`{"version": 4, "resources": [`, `{"encrypted_data": "AA=="}`, `{"version": 3, "modules": []}`} {
		if state, err := parseState([]byte(text), "a.tfstate"); err == nil {
			t.Errorf("%s reads as %+v", text, state)
		}
	}
}

func TestScratchSweepsOnlyWhatNoRunHolds(t *testing.T) {
	parent := t.TempDir()
	live, errLive := newScratch(parent)
	dead, errDead := newScratch(parent)
	if err := errors.Join(errLive, errDead); err != nil {
		t.Fatal(err)
	}
	defer live.remove()
	dead.lock.Close() // as when its process is killed

	next, err := newScratch(parent)
	if err != nil {
		t.Fatal(err)
	}
	next.remove()
	if left, _ := filepath.Glob(filepath.Join(parent, "*")); len(left) != 1 || left[0] != live.path {
		t.Errorf("left: %v, want %s", left, live.path)
	}
}

func TestClosingAFolderRemovesItsVariants(t *testing.T) {
	parent := t.TempDir()
	stack := filepath.Join(parent, "dev-fwaas")
	if err := os.MkdirAll(filepath.Join(stack, dataDir), 0o700); err != nil {
		t.Fatal(err)
	}
	d := Tool{}.open(stack, Block{}, nil)
	closedEarly, errEarly := d.Variant(t.Context(), Block{}, nil)
	_, err := d.Variant(t.Context(), Block{}, nil)
	if err := errors.Join(errEarly, err); err != nil {
		t.Fatal(err)
	}
	closedEarly.Close()
	d.Close()
	if left, _ := filepath.Glob(filepath.Join(parent, "*")); len(left) != 1 || left[0] != stack {
		t.Errorf("left: %v, want %s", left, stack)
	}
}

func TestCommandRunsAsItIsPrinted(t *testing.T) {
	program := filepath.Join(t.TempDir(), "tofu")
	if err := os.WriteFile(program, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	d := &Dir{tool: Tool{Binary: program}, stack: "my work/dev-fwaas"}
	for path, want := range map[string]string{filepath.Dir(program): "tofu", t.TempDir(): program} {
		t.Setenv("PATH", path)
		if got := d.Command(); got != want+" -chdir='my work/dev-fwaas'" {
			t.Errorf("with PATH=%s, Command = %s", path, got)
		}
	}
}
