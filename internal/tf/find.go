// Package tf runs Terraform or OpenTofu in the folder of a synthesized stack, and turns
// what it prints into progress lines and errors that hold no secret.
//
// It knows nothing of firewalls, services or policies, and judges no plan.
package tf

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/tf/binary"
)

// calledVariable is set for the Terraform that standpat runs. A stand-in that finds it set was
// taken for Terraform, through a copy or a wrapper that Find cannot see through.
const calledVariable = "STANDPAT_CALLED_TERRAFORM"

// Find returns the tool that is the given program, or the first on PATH, with an environment. It
// refuses one that would mislead a run that reads state.
func Find(program string, env []string) (Tool, error) {
	tool := Tool{Env: env}
	if called, _ := tool.Getenv(calledVariable); called != "" {
		return Tool{}, errors.New("standpat was run in Terraform's place by another standpat; point --terraform or STANDPAT_TERRAFORM at the real Terraform")
	}
	err := checkEnvironment(env)
	if err == nil {
		tool.Binary, err = binary.Find(program)
	}
	if err != nil {
		return Tool{}, err
	}
	return tool.withPrivateLog()
}

var movesState = regexp.MustCompile(`-(reconfigure|force-copy|migrate-state)\b`)

// checkEnvironment refuses the settings with which Terraform would use another state or intent than the stack's.
func checkEnvironment(environ []string) error {
	for _, setting := range environ {
		name, value, _ := strings.Cut(setting, "=")
		switch {
		case name == "TF_WORKSPACE" && value != "" && value != "default":
			return errors.New("TF_WORKSPACE is set, but each stack has one state and no workspaces; unset it, and use an environment for each")
		case name == "TF_DATA_DIR" && value != "":
			return errors.New("TF_DATA_DIR is set, which would make the stacks share one backend; unset it, and use TF_PLUGIN_CACHE_DIR to share providers")
		case name == "TF_VAR_"+intent.Variable:
			return fmt.Errorf("%s is set, which would hide from the guard what the config asks for; unset it", name)
		case strings.HasPrefix(name, "TF_CLI_ARGS") && movesState.MatchString(value):
			return fmt.Errorf("%s holds %s, which would let a changed backend pass unnoticed; take it out", name, movesState.FindString(value))
		}
	}
	return nil
}
