package watch

import "github.com/standpat/standpat/test/sandbox/compute"

// Paths requires traffic that passes a firewall to keep doing so: that from each subnetwork, whose subject
// is from/NAME or for its VMs with a route's tag from/NAME/TAG, and that to each external load balancer, to/NAME.
func (w *Watch) Paths(cloud *compute.Sim) {
	Add(w, compute.Service, func() map[string]string {
		troubles := map[string]string{}
		for subject, path := range cloud.Paths() {
			troubles[subject] = path.Trouble
		}
		return troubles
	}, StaysUp)
}
