// Command service is a user's own CDKTF app, whose template and service refer to other resources
// and are referred to. Its arguments are the VM template's ID and the number of unrelated tokens.
package main

import (
	"log"
	"os"
	"strconv"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/oneflow"
)

func main() {
	tokens, err := strconv.Atoi(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	for range tokens {
		cdktf.Fn_Timestamp()
	}

	app := cdktf.NewApp(nil)
	stack := cdktf.NewTerraformStack(app, jsii.String("dev-oneflow"))
	image := cdktf.NewDataResource(stack, jsii.String("image"), nil)
	image.AddOverride(jsii.String("input"), os.Args[1])
	id := *image.GetStringAttribute(jsii.String("output"))

	props := oneflow.TemplateProps{
		Version: oneflow.Version(os.Getenv("ONE_VERSION")),
		Body: oneflow.Body{
			Networks: map[string]string{"Public": "M|network|Outside"},
			Roles: []oneflow.Role{
				{Name: "db", TemplateID: "3"},
				{Name: "web", TemplateID: id, Parents: []string{"db"}, TemplateContents: map[string]any{
					"NOTE": `"` + id + `" after ${db.name}`,
					"NIC":  map[string]string{"NETWORK_ID": "$Public"},
				}},
			},
		},
	}
	template, err := oneflow.NewTemplate(stack, "shop", props)
	if err != nil {
		log.Fatal(err)
	}
	service, err := oneflow.NewService(stack, "shop-eu", oneflow.ServiceProps{
		Template:  template,
		Networks:  map[string]oneflow.Network{"Public": {ID: id}},
		Lifecycle: lifecycle.Options{OnChange: lifecycle.Redeploy},
	})
	if err != nil {
		log.Fatal(err)
	}
	cdktf.NewTerraformOutput(stack, jsii.String("ids"), &cdktf.TerraformOutputConfig{Value: template.ID() + " " + service.ID()})

	other := cdktf.NewTerraformStack(app, jsii.String("other"))
	for _, reader := range []cdktf.TerraformStack{stack, other} {
		cdktf.NewTerraformOutput(reader, jsii.String("seen"), &cdktf.TerraformOutputConfig{Value: []any{
			service.Name(), service.NetworkID("Public"), service.Roles(),
			cdktf.Fn_Join(jsii.String("+"), jsii.Strings(service.VMIDs("web")...)),
		}})
	}
	if _, err := oneflow.NewService(other, "shop-us", oneflow.ServiceProps{
		Template: template,
		Networks: map[string]oneflow.Network{"Public": {ID: "1"}},
	}); err != nil {
		log.Fatal(err)
	}
	app.Synth()
}
