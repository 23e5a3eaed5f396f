package stacks

import (
	"fmt"
	"path/filepath"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
)

type backend struct {
	cdktf.TerraformBackend
	backendType string
	arguments   map[string]any
}

// SynthesizeAttributes is called by CDKTF.
func (b *backend) SynthesizeAttributes() *map[string]any { return &b.arguments }

// GetRemoteStateDataSource is called by CDKTF when another stack of a program refers to this one.
func (b *backend) GetRemoteStateDataSource(scope constructs.Construct, name, _ *string) cdktf.TerraformRemoteState {
	state := &remoteState{}
	cdktf.NewTerraformRemoteState_Override(state, scope, name, &b.backendType, &cdktf.DataTerraformRemoteStateConfig{})
	state.AddOverride(jsii.String("config"), b.arguments)
	return state
}

type remoteState struct{ cdktf.TerraformRemoteState }

// Register is never called. jsii takes a subclass only if it has an exported pointer method.
func (*remoteState) Register() {}

func addBackend(stack cdktf.TerraformStack, name string, configured config.Backend, outdir string) error {
	backendType, arguments := configured.Block(name)
	if path, ok := arguments["path"].(string); ok {
		relative, err := statePath(path, outdir)
		if err != nil {
			return err
		}
		arguments["path"] = relative
	}
	// These arguments are younger than anything else in a stack, in Terraform and in OpenTofu alike.
	switch {
	case arguments["use_lockfile"] != nil:
		stack.AddOverride(jsii.String("terraform.required_version"), ">= 1.10.0")
	case arguments["endpoints"] != nil || arguments["skip_s3_checksum"] != nil:
		stack.AddOverride(jsii.String("terraform.required_version"), ">= 1.7.0")
	}
	cdktf.NewTerraformBackend_Override(&backend{backendType: backendType, arguments: arguments}, stack, jsii.String("standpat:backend"), &backendType)
	return nil
}

// statePath returns the way from a stack's folder to its local state. It is relative where the
// user's is, because Terraform would take a checkout that has moved for a changed backend.
func statePath(path, outdir string) (string, error) {
	out, err := physical(outdir)
	if err != nil {
		return "", err
	}
	here, err := physical(".")
	if err != nil {
		return "", err
	}
	state := path
	if !filepath.IsAbs(path) {
		state = filepath.Join(here, path)
	}
	for _, disposable := range []string{filepath.Join(out, "stacks"), filepath.Join(here, "cdktf.out")} {
		if below, err := filepath.Rel(disposable, state); err == nil && filepath.IsLocal(below) {
			return "", fmt.Errorf("the state %s would be deleted with the synthesized files; choose another backend.local.path or output folder", path)
		}
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	relative, err := filepath.Rel(filepath.Join(out, "stacks", "STACK"), state)
	return filepath.ToSlash(relative), err
}

// physical returns the path in which .. means what it does to the operating system.
func physical(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
