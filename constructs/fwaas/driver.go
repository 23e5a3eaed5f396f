package fwaas

import "fmt"

// A Driver is what enforces the rules in a cloud.
type Driver string

// The drivers of neutron-fwaas.
const (
	IPTables Driver = "iptables"
	OVS      Driver = "ovs"
	OVN      Driver = "ovn"
)

// Validate reports a driver that is neither empty nor known.
func (d Driver) Validate() error {
	switch d {
	case "", IPTables, OVS, OVN:
		return nil
	}
	return fmt.Errorf("%q is not a firewall driver; write iptables, ovs or ovn", string(d))
}
