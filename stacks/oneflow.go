package stacks

import (
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/oneflow"
)

func (e *Environment) addOneFlow(parent constructs.Construct, section *config.OneFlow) (err error) {
	e.Templates, err = addAll(parent, "templates", section.Templates,
		func(scope constructs.Construct, key string, template config.Template) (*oneflow.Template, error) {
			return oneflow.NewTemplate(scope, key, template.TemplateProps)
		})
	if err != nil {
		return err
	}
	e.Services, err = addAll(parent, "services", section.Services,
		func(scope constructs.Construct, key string, service config.Service) (*oneflow.Service, error) {
			service.Template = e.Templates[service.TemplateKey]
			return oneflow.NewService(scope, key, service.ServiceProps)
		})
	return err
}
