package oneflow_test

import (
	"fmt"
	"log"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/constructs/secret"
)

func Example() {
	stack := cdktf.NewTerraformStack(cdktf.Testing_App(nil), jsii.String("apps"))
	webImage := cdktf.NewTerraformVariable(stack, jsii.String("web_vm_template"), &cdktf.TerraformVariableConfig{})

	shop, err := oneflow.NewTemplate(stack, "shop", oneflow.TemplateProps{
		Version: oneflow.V7,
		Body: oneflow.Body{
			Deployment: oneflow.Straight,
			UserInputs: map[string]string{"DB_PASSWORD": "M|password|Database password"},
			Roles: []oneflow.Role{
				{Name: "db", TemplateID: "3"},
				{Name: "web", TemplateID: *webImage.StringValue(), Cardinality: new(2), Parents: []string{"db"}},
			},
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	service, err := oneflow.NewService(stack, "shop-eu", oneflow.ServiceProps{
		Template:  shop,
		Inputs:    map[string]string{"DB_PASSWORD": secret.Variable("db_password")},
		Lifecycle: lifecycle.Options{Redeploy: "r2"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*service.Node().Path())

	// A service that the server would refuse is refused before anything is synthesized.
	_, err = oneflow.NewService(stack, "shop-us", oneflow.ServiceProps{Template: shop})
	fmt.Println(err)

	// Output:
	// apps/shop-eu
	// service/shop-us: inputs: the template's input DB_PASSWORD is mandatory and has no default; give it a value under inputs
}

func ExampleParseBody() {
	body, dialect, err := oneflow.ParseBody([]byte(`{
		"name": "blog", // as written for OpenNebula 6.10
		"roles": [{"name": "www", "vm_template": 7, "cardinality": "2"}]
	}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dialect, body.Roles[0].TemplateID, *body.Roles[0].Cardinality)
	// Output: 6.10 7 2
}
