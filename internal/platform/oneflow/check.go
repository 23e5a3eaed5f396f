package oneflow

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
)

func connectFor(s *rollout.Stack) (*cloud, error) {
	return connect(s.Dir.Config, s.Options.Tool.Getenv)
}

// check finds what would crash the provider, or have OneFlow misread a template, before Terraform runs.
func check(ctx context.Context, s *rollout.Stack) error {
	onOneFlow := func(object address.Object) bool { return object.Kind.Platform() == address.OneFlow }
	if !slices.ContainsFunc(slices.Concat(s.Intent.Objects(), s.Intent.Retire), onOneFlow) {
		return nil
	}
	var versions []string
	var scales bool
	for _, template := range s.Intent.Templates {
		versions = append(versions, template.Version)
	}
	for _, service := range s.Intent.Services {
		versions, scales = append(versions, service.Version), scales || len(service.Scale) > 0
	}

	c, err := connectFor(s)
	switch destroys := s.Options.Mode == tf.Destroy; {
	case errors.Is(err, errComputedSettings) && (destroys || !scales):
		return nil // the provider reports what it can
	case err != nil || destroys:
		return err
	}
	release, err := c.core(ctx, "one.system.version")
	if err != nil {
		return fmt.Errorf("OpenNebula did not tell its version: %w\nCheck OPENNEBULA_ENDPOINT, OPENNEBULA_USERNAME and OPENNEBULA_PASSWORD, and run the command again", err)
	}
	slices.Sort(versions)
	for _, version := range versions {
		if version != "" && hasOldDialect(version) != hasOldDialect(release) {
			setting, wanted := "oneflow.version", "7.0"
			if s.Intent.FromGo {
				setting = "Version in the props"
			}
			if hasOldDialect(release) {
				wanted = "6.10"
			}
			return fmt.Errorf("the cloud runs OpenNebula %s and %s is %s, which has another dialect of OneFlow; set it to %q, which redeploys nothing, or check OPENNEBULA_ENDPOINT",
				escape.Terminal(release), setting, version, wanted)
		}
	}
	return nil
}

func hasOldDialect(version string) bool { return strings.HasPrefix(version, "6.") }

// idsIn returns the ID of each copy of each service in a state, by its for_each key.
func idsIn(state *tf.State) map[address.Object]map[string]string {
	ids := map[address.Object]map[string]string{}
	for _, r := range state.Resources {
		if object, ok := address.Owner(r.Module, r.Type, r.Name); ok && r.Type == address.TypeService {
			ids[object] = map[string]string{}
			for _, instance := range r.Instances {
				ids[object][fmt.Sprint(instance.Key)+instance.Deposed] = fmt.Sprint(instance.Attributes["id"])
			}
		}
	}
	return ids
}

var crashed = regexp.MustCompile(`Plugin did not respond|Request cancelled|plugin crashed`)

// explainCrash asks OneFlow which service the provider cannot read, as Terraform names none.
func explainCrash(ctx context.Context, s *rollout.Stack, failure *tf.Failure) string {
	ids := idsIn(s.State)
	c, err := connectFor(s)
	if !crashed.MatchString(failure.Error()) || len(ids) == 0 || err != nil {
		return ""
	}
	var causes []string
	for object, copies := range ids {
		for _, id := range copies {
			found, err := c.service(ctx, id)
			if err != nil || len(found.undescribed) == 0 {
				continue
			}
			cause := fmt.Sprintf("The OpenNebula provider crashes on %s (ID %s), because OneFlow has no vm_info for %s, as after a scale that failed. "+
				"To have OneFlow drop what it cannot describe, run:", object, id, vmList(found.undescribed))
			if found.state == failedScaling { // OneFlow watches the VMs only of a service that runs
				cause += "\n  oneflow recover " + id
			}
			for _, vm := range found.undescribed {
				cause += fmt.Sprintf("\n  onevm terminate --hard %d", vm)
			}
			causes = append(causes, cause)
		}
	}
	if len(causes) == 0 {
		return "A provider has crashed, and no service has the fault that is known to crash OpenNebula's. For its stack trace, run: " + s.Dir.Command() + " plan"
	}
	slices.Sort(causes)
	return strings.Join(causes, "\n")
}
