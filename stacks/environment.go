package stacks

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/node"
)

// An Environment is a config's stacks and constructs in an app. The maps have the config's keys.
type Environment struct {
	// The stack of each platform, or nil if the config has nothing for it. Give one as the scope of
	// a resource that is to share its state.
	VMSeries, OneFlow, FWaaS cdktf.TerraformStack

	hub.Hub // the firewalls, and what surrounds them

	Templates map[string]*oneflow.Template
	Services  map[string]*oneflow.Service

	Policies map[string]*fwaas.Policy
	Groups   map[string]*fwaas.Group

	names []string // of the stacks
}

// Add adds an environment's stacks to app, with the names, backend and addresses that the standpat
// command gives them, so a deployed config can move into a program and plan no change.
//
// The config's strings stay text, even where they look like CDKTF references. After an error the
// app may hold part of the environment, and must not be synthesized.
func Add(app cdktf.App, env *config.Environment) (*Environment, error) {
	if app == nil || env == nil {
		return nil, errors.New("adding an environment takes an app and what config.Load returned; neither may be nil")
	}
	e := &Environment{}
	err := node.Call(func() error {
		for _, platform := range address.Platforms() {
			if err := e.addStack(app, env, platform); err != nil {
				return fmt.Errorf("stack %s: %w", platform.Stack(env.Name), err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

// addStack adds a platform's stack, if the environment configures, retires or forgets anything there.
func (e *Environment) addStack(app cdktf.App, env *config.Environment, platform address.Platform) error {
	stack, fill, configured := e.content(env, platform)
	if !configured && len(addressesOn(slices.Concat(env.Retire, env.Forget), platform)) == 0 {
		return nil
	}
	name := platform.Stack(env.Name)
	*stack, e.names = cdktf.NewTerraformStack(app, &name), append(e.names, name)
	pinProviders(*stack, env.Providers)
	if err := addBackend(*stack, name, env.Backend, *app.Outdir()); err != nil {
		return err
	}
	if configured {
		// Only this part of the stack is marked, as what a program adds beside it has references.
		parent := constructs.NewConstruct(*stack, jsii.String("standpat:config"))
		parent.Node().SetContext(jsii.String(token.FilesContext), true)
		if err := fill(parent); err != nil {
			return err
		}
	}
	return addRequests(*stack, env, platform)
}

// content returns where a platform's stack is kept, and what adds its objects.
func (e *Environment) content(env *config.Environment, platform address.Platform) (
	stack *cdktf.TerraformStack, fill func(parent constructs.Construct) error, configured bool,
) {
	switch platform {
	case address.VMSeries:
		return &e.VMSeries, func(parent constructs.Construct) error { return e.addVMSeries(parent, env.VMSeries) }, env.VMSeries != nil
	case address.OneFlow:
		return &e.OneFlow, func(parent constructs.Construct) error { return e.addOneFlow(parent, env.OneFlow) }, env.OneFlow != nil
	default:
		return &e.FWaaS, func(parent constructs.Construct) error { return e.addFWaaS(parent, env.FWaaS) }, env.FWaaS != nil
	}
}

// addAll makes the objects of one kind, in the order of their keys. They get a scope of their own,
// since objects of two kinds may share a key and siblings may not share an ID.
func addAll[Settings, Construct any](parent constructs.Construct, id string, configured map[string]Settings,
	add func(scope constructs.Construct, key string, settings Settings) (Construct, error),
) (map[string]Construct, error) {
	scope, added := constructs.NewConstruct(parent, &id), map[string]Construct{}
	for _, key := range slices.Sorted(maps.Keys(configured)) {
		construct, err := add(scope, key, configured[key])
		if err != nil {
			return nil, err
		}
		added[key] = construct
	}
	return added, nil
}
