package tf

import (
	"context"
	"os"
	"path/filepath"
)

// A Query asks a cloud something through its provider's data sources.
type Query struct {
	Data   Block // the data blocks, by type and then by name
	Result any   // the expression over them whose value is the answer
}

// LookUp answers a query with the stack's providers. It touches no state, so it takes no lock, is
// as quick for a large stack as for a small one, and leaves nothing behind if a data source fails.
func (d *Dir) LookUp(ctx context.Context, query Query, inputs Inputs) (any, error) {
	config := Block{"data": query.Data}.
		With(Block{"value": query.Result, "sensitive": true}, "output", "answer").
		With(d.Config.At("terraform")["required_providers"], "terraform", "required_providers").
		With(d.Config["provider"], "provider").
		With(d.Config["variable"], "variable")
	asker, err := d.tool.inScratch(d.stack, config, func(string) {})
	if err != nil {
		return nil, err
	}
	defer asker.Close()
	asker.secrets = d.secrets
	if err := asker.borrowProviders(); err != nil {
		return nil, err
	}
	plan, err := asker.Plan(ctx, Look, inputs)
	if err != nil {
		return nil, err
	}
	return plan.Outputs["answer"].After, nil
}

// borrowProviders lets a private folder use the providers that are installed in the stack's.
func (d *Dir) borrowProviders() error {
	stack, err := filepath.Abs(d.stack)
	if err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(d.Path, dataDir), 0o700); err != nil {
		return err
	}
	for _, name := range []string{lockFile, filepath.Join(dataDir, "providers")} {
		if err := os.Symlink(filepath.Join(stack, name), filepath.Join(d.Path, name)); err != nil {
			return err
		}
	}
	return nil
}
