// Command names is a user's own CDKTF app, with one protected stack. That has an object of each
// kind, all under the same key and with the name "old".
package main

import (
	"errors"
	"flag"
	"log"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/constructs/vmseries"
)

const name = "old"

func main() {
	key := flag.String("key", name, "the objects' key")
	port := flag.String("port", "", "the group's port")
	former := flag.String("moved", "", "the key that the objects had")
	forget := flag.Bool("forget", false, "hand the objects back")
	flag.Parse()
	defer jsii.Close()

	app := cdktf.NewApp(nil)
	stack := cdktf.NewTerraformStack(app, jsii.String("site"))
	err := lifecycle.Protect(stack)
	if !*forget {
		err = errors.Join(err, addObjects(stack, *key, *port))
	}
	for _, kind := range []string{"firewall/", "template/", "service/", "policy/", "group/"} {
		if *former != "" {
			err = errors.Join(err, lifecycle.Moved(stack, kind+*former, kind+*key))
		}
		if *forget {
			err = errors.Join(err, lifecycle.Forget(stack, kind+*key))
		}
	}
	if err != nil {
		log.Fatal(err)
	}
	app.Synth()
}

func addObjects(stack cdktf.TerraformStack, key, port string) error {
	scope := func(id string) constructs.Construct { return constructs.NewConstruct(stack, &id) }
	template, templateErr := oneflow.NewTemplate(scope("template"), key, oneflow.TemplateProps{
		Version: oneflow.V7,
		Body:    oneflow.Body{Name: name, Roles: []oneflow.Role{{Name: "web", TemplateID: "4"}}},
	})
	policy, policyErr := fwaas.NewPolicy(scope("policy"), key, fwaas.PolicyProps{
		Name:  new(name),
		Rules: []fwaas.Rule{{Name: "ping", Action: fwaas.Allow, Protocol: fwaas.ICMP}},
	})
	if err := errors.Join(templateErr, policyErr); err != nil {
		return err
	}
	_, serviceErr := oneflow.NewService(scope("service"), key, oneflow.ServiceProps{Name: name, Template: template, Lifecycle: lifecycle.Options{Redeploy: "r1"}})
	_, groupErr := fwaas.NewGroup(scope("group"), key, fwaas.GroupProps{Name: new(name), Ingress: policy, Egress: policy, Ports: []string{port}})
	_, firewallErr := vmseries.New(scope("firewall"), key, vmseries.Props{
		Name:                name,
		Project:             "acme-net",
		Zone:                "us-east1-b",
		CreateInstanceGroup: true,
		NetworkInterfaces:   []vmseries.NetworkInterface{{Network: "untrust", Subnetwork: "untrust", CreatePublicIP: true}},
	})
	return errors.Join(serviceErr, groupErr, firewallErr)
}
