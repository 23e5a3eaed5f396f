package vmseries

import "testing"

func TestAddressesOfASubnetwork(t *testing.T) {
	const subnetwork = "10.0.1.0/24"
	for ip, want := range map[string]bool{"10.0.1.1": false, "10.0.1.2": true, "10.0.1.253": true, "10.0.1.254": false, "10.0.2.5": false, "x": false} {
		if isUsable(ip, subnetwork) != want {
			t.Errorf("%s is usable: want %v", ip, want)
		}
	}
	for alias, want := range map[string]bool{"10.0.1.16/28": true, "10.0.1.9": true, "/28": true, "/23": false, "10.0.1.0/23": false, "10.0.2.0/28": false, "x": false} {
		if liesWithin(alias, subnetwork) != want {
			t.Errorf("%s lies within: want %v", alias, want)
		}
	}
}
