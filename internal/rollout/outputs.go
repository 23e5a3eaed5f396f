package rollout

import (
	"context"

	"github.com/standpat/standpat/internal/report"
)

// Outputs reads the outputs of the targets from their states. It plans nothing and takes no lock.
func Outputs(ctx context.Context, targets []Target, options Options) ([]report.StackOutputs, error) {
	run := &Run{options: options}
	defer run.Close()
	var all []report.StackOutputs
	for _, target := range targets {
		if target.Absent != nil {
			continue
		}
		s, err := run.open(target.Dir)
		if err != nil {
			return nil, err
		}
		if err := s.prepare(ctx); err != nil {
			return nil, inStack(s.Name, err)
		}
		for _, steps := range options.Steps {
			if steps.Outputs != nil {
				steps.Outputs(ctx, s)
			}
		}
		all = append(all, report.StackOutputs{Name: s.Name, Location: s.Dir.Location(), State: s.State})
	}
	return all, nil
}
