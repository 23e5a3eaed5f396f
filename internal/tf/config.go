package tf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

// ConfigFile is the file that CDKTF writes in a stack's folder.
const ConfigFile = "cdk.tf.json"

// A Block is a part of a configuration in Terraform's JSON syntax, or the whole of one.
type Block map[string]any

func readConfig(dir string) (Block, error) {
	file := filepath.Join(dir, ConfigFile)
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var config Block
	if err := jsontree.Decode(text, &config); err != nil {
		return nil, fmt.Errorf("%s is not a synthesized stack (%w); synthesize it again", file, err)
	}
	return config, nil
}

// At returns the block under the given labels, or nil.
func (b Block) At(labels ...string) Block {
	for _, label := range labels {
		switch inner := b[label].(type) {
		case Block:
			b = inner
		case map[string]any:
			b = inner
		default:
			return nil
		}
	}
	return b
}

// With returns a copy of b that has value under the given labels, or nothing there if value is nil.
// It shares with b whatever it does not change.
func (b Block) With(value any, labels ...string) Block {
	changed := make(Block, len(b)+1)
	maps.Copy(changed, b)
	switch {
	case len(labels) > 1:
		inner := b.At(labels[0]).With(value, labels[1:]...)
		if changed[labels[0]] = inner; len(inner) == 0 {
			delete(changed, labels[0]) // Terraform takes a label with no block under it for a mistake
		}
	case value == nil:
		delete(changed, labels[0])
	default:
		changed[labels[0]] = value
	}
	return changed
}

func (b Block) text(key string) string {
	text, _ := b[key].(string)
	return text
}

// Literal returns decoded JSON in the form in which Terraform reads it back unchanged.
func Literal(value any) any { return jsontree.MapTexts(value, escape.Terraform) }

// Given reports whether a variable's value has to be given from outside: it is sensitive, as a
// config's secret is, or it is declared as a config's var is.
func (b Block) Given(name string) bool {
	variable := b.At("variable", name)
	return variable["sensitive"] == true || variable["type"] == "string" && variable["nullable"] == false && variable["default"] == nil
}

// CheckVariables returns a line for each variable that must be given and has no value in the environment.
// An empty one counts as none, since that is what a pipeline passes for a secret that it lacks.
func (t Tool) CheckVariables(configs ...Block) error {
	lines := map[string]error{}
	for _, config := range configs {
		for name := range config.At("variable") {
			variable, what := config.At("variable", name), "var"
			if variable["sensitive"] == true {
				what = "secret"
			}
			_, optional := variable["default"]
			if value, _ := t.Getenv("TF_VAR_" + name); value == "" && config.Given(name) && !optional {
				lines[name] = fmt.Errorf("the %s %s has no value; set TF_VAR_%[2]s", what, name)
			}
		}
	}
	var missing []error
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		missing = append(missing, lines[name])
	}
	return errors.Join(missing...)
}

// A Backend says where a state is kept.
type Backend struct {
	Type     string
	Settings Block
}

// Backend returns a configuration's backend.
func (b Block) Backend() Backend {
	backends := b.At("terraform", "backend")
	for kind := range backends {
		return Backend{Type: kind, Settings: backends.At(kind)}
	}
	if cloud := b.At("terraform", "cloud"); cloud != nil {
		return Backend{Type: "cloud", Settings: cloud}
	}
	return Backend{Type: "local"}
}

// file returns the state file of a local backend whose stack is in dir.
func (b Backend) file(dir string) string {
	file := cmp.Or(b.Settings.text("path"), "terraform.tfstate")
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(dir, file)
}

// Location describes where the state of the stack in dir is, without any credentials.
func (b Backend) Location(dir string) string {
	setting := b.Settings.text
	switch b.Type {
	case "local":
		return b.file(dir)
	case "gcs":
		return "gs://" + path.Join(setting("bucket"), setting("prefix"), "default.tfstate")
	case "s3":
		return "s3://" + path.Join(setting("bucket"), setting("key"))
	case "pg":
		return "the PostgreSQL schema " + cmp.Or(setting("schema_name"), "terraform_remote_state")
	case "http":
		if address, err := url.Parse(setting("address")); err == nil && address.Host != "" {
			return address.Scheme + "://" + address.Host + address.Path
		}
	}
	return "the " + b.Type + " backend"
}
