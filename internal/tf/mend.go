package tf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/standpat/standpat/internal/model/address"
)

// A Mend is one correction of a state. It writes nothing to a cloud.
type Mend struct {
	Verb     Verb   `json:"verb"`
	Resource string `json:"resource"`     // the address of an instance
	ID       string `json:"id,omitempty"` // of what is taken in
	Note     string `json:"note"`         // what the reader of a plan is told, if anything
}

// A Verb is what a mend does. The values stand in saved plans.
type Verb string

// The verbs.
const (
	TakeIn  Verb = "take-in" // record something that exists
	Drop    Verb = "drop"    // forget something that is gone
	Taint   Verb = "taint"   // mark it as a create that failed
	Untaint Verb = "keep"    // take that mark off
)

// Mend makes the corrections in turn.
func (d *Dir) Mend(ctx context.Context, mends []Mend, inputs Inputs) error {
	defer d.Exclusive()()
	for _, mend := range mends {
		if err := d.mend(ctx, mend, inputs); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dir) mend(ctx context.Context, mend Mend, inputs Inputs) error {
	flags := []string{"-lock=true", fmt.Sprint("-lock-timeout=", d.tool.LockTimeout)}
	switch mend.Verb {
	case TakeIn:
		variables, err := d.variableFlags(inputs)
		if err != nil {
			return err
		}
		return d.runImport(ctx, append(append(flags, variables...), "-input=false", mend.Resource, mend.ID))
	case Drop:
		// Terraform insists on a backup, which has the state's secrets.
		backup, err := d.private("*.backup", nil)
		if err != nil {
			return err
		}
		return d.run(ctx, d.tool, nil, "state rm", append(flags, "-backup="+backup, mend.Resource)...)
	case Taint:
		return d.run(ctx, d.tool, nil, "taint", append(flags, mend.Resource)...)
	case Untaint:
		return d.run(ctx, d.tool, nil, "untaint", append(flags, mend.Resource)...)
	}
	return fmt.Errorf("this standpat does not know the mend %q; plan again", mend.Verb)
}

// runImport runs terraform import on d's state. That command fails on an expression which reads
// something that the state lacks, as an output can, or the for_each of a protected stack's record.
// So it runs in a private folder, whose configuration leaves both in the state as they are.
func (d *Dir) runImport(ctx context.Context, args []string) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	config := state.KeepOutputs(d.Config)
	for name := range d.Config.At("resource", address.TypeData) {
		if address.IsRecord("", address.TypeData, name) && config.At("resource", address.TypeData, name)["for_each"] != nil {
			config = config.With("${{}}", "resource", address.TypeData, name, "for_each")
		}
	}
	private, err := d.tool.inScratch(d.stack, config, d.progress)
	if err != nil {
		return err
	}
	defer private.Close()
	private.secrets = d.secrets
	if err := linkEntries(d.Path, private.Path, ConfigFile); err != nil {
		return err
	}
	return private.run(ctx, d.tool, nil, "import", args...)
}

// Rehearsal returns a private folder with d's configuration and a copy of its state, in which
// mends can be tried and planned from. Such a plan is for reading only. It is a variant of d.
func (d *Dir) Rehearsal(ctx context.Context) (*Dir, error) {
	var state bytes.Buffer
	if err := d.run(ctx, d.tool, &state, "state pull"); err != nil {
		return nil, err
	}
	rehearsal, err := d.Variant(ctx, d.Config.With(nil, "terraform", "backend").With(nil, "terraform", "cloud"), nil)
	if err != nil {
		return nil, err
	}
	if err := rehearsal.detach(state.Bytes()); err != nil {
		rehearsal.Close()
		return nil, err
	}
	return rehearsal, nil
}

// detach takes away a variant's links to the stack's backend and state, and gives it a state of its own.
func (d *Dir) detach(state []byte) error {
	const file = "terraform.tfstate"
	for _, link := range []string{filepath.Join(dataDir, file), file, file + ".backup"} {
		if err := os.Remove(filepath.Join(d.Path, link)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.WriteFile(filepath.Join(d.Path, file), state, 0o600)
}
