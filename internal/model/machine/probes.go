package machine

// ProbeSources returns the ranges from which a passthrough load balancer probes its VMs. The scheme
// is INTERNAL or EXTERNAL.
func ProbeSources(scheme string) []string {
	if scheme == "INTERNAL" {
		return []string{"35.191.0.0/16", "130.211.0.0/22"}
	}
	return []string{"35.191.0.0/16", "209.85.152.0/22", "209.85.204.0/22"}
}
