package config_test

import (
	"fmt"
	"log"

	"github.com/standpat/standpat/config"
)

func ExampleLoad() {
	env, err := config.Load("environments/prod.yaml")
	if err != nil {
		log.Fatal(err)
	}
	// The zone is the firewall's own. The image is its fleet's, from the file that prod.yaml extends.
	firewall := env.VMSeries.Firewalls()["fw-a"]
	fmt.Println(env.Name, firewall.Zone, firewall.Image)
	// Output: prod us-east1-b vmseries-flex-byol-10210h9
}
