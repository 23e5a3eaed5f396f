package fwaas

// A Driver is what enforces the rules in a cloud.
type Driver string

// The drivers of neutron-fwaas.
const (
	IPTables Driver = "iptables"
	OVS      Driver = "ovs"
	OVN      Driver = "ovn"
)
