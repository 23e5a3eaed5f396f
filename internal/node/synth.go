package node

import (
	"fmt"
	"os"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/internal/model/token"
)

// Synth writes under outdir an app whose strings all come from files. Fill adds its stacks, and
// terraform, unless it is empty, is the program that fetches their modules.
func Synth(outdir, terraform string, fill func(cdktf.App) error) error {
	return Call(func() error {
		if err := os.MkdirAll(outdir, 0o777); err != nil {
			return fmt.Errorf("cannot make the output folder: %w; choose another", err)
		}
		app := cdktf.NewApp(&cdktf.AppConfig{
			Outdir:      &outdir,
			StackTraces: jsii.Bool(false),
			Context:     &map[string]any{token.LiteralContext: true, token.TerraformContext: terraform},
		})
		if err := fill(app); err != nil {
			return err
		}
		app.Synth()
		return nil
	})
}
