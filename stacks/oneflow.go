package stacks

import (
	"maps"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/oneflow"
)

func addOneFlow(stack cdktf.TerraformStack, section *config.OneFlow) error {
	// Each kind has a scope of its own, since a template and a service may share a key.
	scope := constructs.NewConstruct(stack, jsii.String("templates"))
	templates := map[string]*oneflow.Template{}
	for _, key := range slices.Sorted(maps.Keys(section.Templates)) {
		template, err := oneflow.NewTemplate(scope, key, section.Templates[key].TemplateProps)
		if err != nil {
			return err
		}
		templates[key] = template
	}

	scope = constructs.NewConstruct(stack, jsii.String("services"))
	for _, key := range slices.Sorted(maps.Keys(section.Services)) {
		service := section.Services[key]
		service.Template = templates[service.TemplateKey]
		if _, err := oneflow.NewService(scope, key, service.ServiceProps); err != nil {
			return err
		}
	}
	return nil
}
