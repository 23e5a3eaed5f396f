package effect

import (
	"testing"

	"github.com/standpat/standpat/internal/model/address"
)

func TestOf(t *testing.T) {
	for _, test := range []struct {
		path   string
		class  Class
		listed bool
	}{
		{"tags", Live, true},
		{`metadata["a.b[0]"]`, Live, true},
		{"network_interface[1].stack_type", Live, true},
		{"network_interface[1].access_config[0].nat_ip", Disruptive, true},
		{"boot_disk[0].initialize_params[0].image", Held, true},
		{"network_interface[1]", Disruptive, false},
		{"network_interface[1].nic_type", Disruptive, false},
		{"tags_of_the_future", Disruptive, false},
	} {
		if class, listed := Of(address.TypeInstance, test.path); class != test.class || listed != test.listed {
			t.Errorf("%s: got %v, %v", test.path, class, listed)
		}
	}
	if class, listed := Of("google_new_thing", "name"); class != Disruptive || listed {
		t.Errorf("a type with no table: got %v, %v", class, listed)
	}
}
