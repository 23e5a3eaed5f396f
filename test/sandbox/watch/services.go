package watch

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/test/sandbox/oneflow"
)

// serving lists the states in which a service's VMs have been started and are not being stopped.
var serving = []oneflow.State{oneflow.Running, oneflow.Warning, oneflow.Scaling, oneflow.FailedScaling, oneflow.Cooldown}

// Services requires each service to keep a copy that runs, with at least one VM.
func (w *Watch) Services(cloud *oneflow.Sim) {
	Add(w, oneflow.Name, cloud.Services, func(states [][]oneflow.Service, succeeded bool) []Outage {
		// A copy goes by its last name throughout, so that renaming it is no outage.
		subjects := map[int]string{}
		for _, c := range slices.Concat(states...) {
			subjects[c.ID] = w.names.serviceOf(c.ID, c.Name)
		}

		services := make([]map[string]string, len(states))
		for i, copies := range states {
			services[i] = map[string]string{}
			for _, c := range copies {
				if slices.Contains(serving, c.State) && len(c.VMs()) > 0 {
					services[i][subjects[c.ID]] = ""
				} else if _, known := services[i][subjects[c.ID]]; !known {
					services[i][subjects[c.ID]] = fmt.Sprintf("no copy runs, and %s is in state %d with %d VMs", c.Name, c.State, len(c.VMs()))
				}
			}
		}
		return StaysUp(services, succeeded)
	})
}
