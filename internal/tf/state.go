package tf

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/standpat/standpat/internal/text/escape"
)

// A State is a state file. It is read raw, because terraform show -json needs the providers and
// leaves out the serial and create_before_destroy. The zero value is a state that does not exist.
type State struct {
	Version   int               `json:"version"`
	Lineage   string            `json:"lineage"`
	Serial    uint64            `json:"serial"`
	Resources []Resource        `json:"resources"` // the managed ones that have instances, less a protected stack's records
	Outputs   map[string]Output `json:"outputs"`
}

// A Resource is one resource block's entry in a state.
type Resource struct {
	Module    string     `json:"module"`
	Mode      string     `json:"mode"`
	Type      string     `json:"type"`
	Name      string     `json:"name"`
	Instances []Instance `json:"instances"`
}

// An Instance is one real object.
type Instance struct {
	Key                 any            `json:"index_key"` // nil, a string from for_each or a json.Number from count
	Status              string         `json:"status"`    // Tainted, or empty
	Deposed             string         `json:"deposed"`   // set if it has been replaced and waits to be deleted
	Attributes          map[string]any `json:"attributes"`
	Sensitive           []Path         `json:"sensitive_attributes"`
	Dependencies        []string       `json:"dependencies"` // addresses without instance keys
	CreateBeforeDestroy bool           `json:"create_before_destroy"`
}

// Address returns the address of one of r's instances, as Terraform prints it.
func (r Resource) Address(instance Instance) string {
	address := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
	switch key := instance.Key.(type) {
	case string:
		return fmt.Sprintf("%s[%q]", address, key)
	case json.Number:
		return fmt.Sprintf("%s[%s]", address, key)
	}
	return address
}

// ID returns the provider's ID of the object.
func (i Instance) ID() string {
	id, _ := i.Attributes["id"].(string)
	return id
}

// Tainted is the status of an instance whose creation did not finish.
const Tainted = "tainted"

// An Output is the last value of an output.
type Output struct {
	Value     any  `json:"value"`
	Sensitive bool `json:"sensitive"`
}

// KeepOutputs returns config with outputs that keep the values that they have in s.
func (s *State) KeepOutputs(config Block) Block {
	config = config.With(nil, "output")
	for name, output := range s.Outputs {
		config = config.With(Block{"value": Literal(output.Value), "sensitive": output.Sensitive}, "output", name)
	}
	return config
}

// Empty reports whether s holds no resource.
func (s *State) Empty() bool { return len(s.Resources) == 0 }

// At returns the instance at an address, and those that it has deposed.
func (s *State) At(address string) (instances []Instance) {
	for _, r := range s.Resources {
		for _, instance := range r.Instances {
			if r.Address(instance) == address {
				instances = append(instances, instance)
			}
		}
	}
	return instances
}

// Keys returns the for_each keys of a resource of the root module.
func (s *State) Keys(resourceType, name string) []string {
	var keys []string
	for _, r := range s.Resources {
		if r.Module != "" || r.Type != resourceType || r.Name != name {
			continue
		}
		for _, instance := range r.Instances {
			if key, ok := instance.Key.(string); ok {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func parseState(text []byte, location string) (*State, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return new(State), nil
	}
	state, err := ParseState(text)
	if err != nil || state.Version != stateVersion {
		return nil, fmt.Errorf("%s is damaged or is no Terraform state of version 4; restore it from a backup", location)
	}
	return state, nil
}

// ReadState reads a local state file, which need not exist.
func ReadState(file string) (*State, error) {
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseState(text, file)
}

// State returns the stack's state.
func (d *Dir) State(ctx context.Context) (*State, error) {
	d.hideStateFromOthers()
	if backend := d.Config.Backend(); backend.Type == "local" {
		// One that cannot be read may be encrypted, and is left to Terraform.
		if state, err := ReadState(backend.file(d.Path)); err == nil {
			return state, checkNotEmptied(backend.file(d.Path))
		}
	}
	var text bytes.Buffer
	if err := d.run(ctx, d.tool, &text, "state pull"); err != nil {
		return nil, err
	}
	return parseState(text.Bytes(), d.Location())
}

// checkNotEmptied notices a local state whose writer was killed. Terraform empties the file before it writes it anew.
func checkNotEmptied(file string) error {
	if info, err := os.Stat(file); err != nil || info.Size() > 0 {
		return nil
	}
	if backup, err := ReadState(file + ".backup"); err != nil || backup.Empty() {
		return nil
	}
	return fmt.Errorf("the state is an empty file and its backup is not, as when Terraform is killed while it writes the state. "+
		"If no run is at work, restore it with: cp %s %s", escape.Shell(file+".backup"), escape.Shell(file))
}

// Peek returns the state that a stack in the folder dir would have, though there is no such stack.
// A local path starts at the working directory. It needs no provider, and creates nothing that the backend lets it avoid.
func (t Tool) Peek(ctx context.Context, dir string, backend Backend, progress func(string)) (*State, error) {
	settings := backend.Settings
	switch backend.Type {
	case "local":
		return ReadState(backend.file(""))
	case "pg":
		for _, what := range []string{"schema", "table", "index"} {
			settings = settings.With(true, "skip_"+what+"_creation")
		}
	}
	d, err := t.inScratch(dir, Block{}.With(settings, "terraform", "backend", backend.Type), progress)
	if err != nil {
		return nil, err
	}
	defer d.Close()

	// Terraform goes on to install the providers that the state names. With nowhere to find them
	// that fails, but the backend is ready by then.
	initErr := d.run(ctx, t, nil, "init", "-input=false", "-backend=true", "-plugin-dir=.")
	if initErr != nil && backend.Type == "pg" && noTable.MatchString(strings.Join(strings.Fields(initErr.Error()), " ")) {
		return new(State), nil
	}
	state, err := d.State(ctx)
	if initErr != nil && (err != nil || state.Lineage == "") {
		return nil, initErr
	}
	return state, err
}

var noTable = regexp.MustCompile(`relation "[^"]*\.states" does not exist`)
