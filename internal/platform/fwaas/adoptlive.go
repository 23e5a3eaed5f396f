package fwaas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/fwaas_v2/groups"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/fwaas_v2/policies"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/fwaas_v2/rules"
	"github.com/gophercloud/gophercloud/v2/pagination"
	"github.com/gophercloud/utils/v2/openstack/clientconfig"

	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf"
)

// typeDefaultGroup sets apart the group that every project has, which no config can hold.
const typeDefaultGroup = "default firewall group"

const neutronPatience = 2 * time.Minute

// readNeutron returns the objects of the provider's project as a state would hold them.
// It calls the API itself, because the provider's data sources cannot list them.
func readNeutron(ctx context.Context) ([]*adopt.Resource, error) {
	ctx, cancel := context.WithTimeout(ctx, neutronPatience)
	defer cancel()
	client, project, err := signIn(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot sign in to OpenStack: %w; set OS_CLOUD or the other OS_* variables, as for the provider", err)
	}
	allGroups, groupsErr := list(ctx, groups.List(client, nil), address.TypeGroup, "group", "firewall_groups")
	allPolicies, policiesErr := list(ctx, policies.List(client, nil), address.TypePolicy, "policy", "firewall_policies")
	allRules, rulesErr := list(ctx, rules.List(client, nil), address.TypeRule, "rule", "firewall_rules")
	if err := cmp.Or(groupsErr, policiesErr, rulesErr); err != nil {
		return nil, fmt.Errorf("cannot list the firewall objects: %w; check that this cloud has FWaaS v2, and that the user may read it", err)
	}
	resources := ofProject(project, allGroups, allPolicies, allRules)
	if !slices.ContainsFunc(resources, func(r *adopt.Resource) bool { return r.Type == address.TypePolicy || r.Type == address.TypeGroup }) {
		return nil, fmt.Errorf("the project %q has no firewall policy or group besides its default ones, so nothing was written; check the OS_* variables", project)
	}
	return resources, nil
}

// signIn also returns the ID of the project that the credentials are for.
func signIn(ctx context.Context) (*gophercloud.ServiceClient, string, error) {
	if os.Getenv("OS_CLOUD") == "" && os.Getenv("OS_AUTH_URL") == "" {
		return nil, "", errors.New("no cloud is named")
	}
	client, err := clientconfig.NewServiceClient(ctx, "network", &clientconfig.ClientOpts{
		RegionName: os.Getenv("OS_REGION_NAME"), EndpointType: os.Getenv("OS_ENDPOINT_TYPE"), // as in the provider, these win over clouds.yaml
	})
	if err != nil {
		return nil, "", err
	}
	if token, ok := client.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
	}); ok {
		if project, err := token.ExtractProject(); err == nil && project != nil {
			return client, project.ID, nil
		}
	}
	return nil, "", errors.New("the credentials are not for one project of Keystone v3")
}

// list returns the objects of one type that the user can see, sorted by name.
// It keeps every attribute, also those that the client does not know.
func list(ctx context.Context, pages pagination.Pager, resourceType, noun, key string) ([]*adopt.Resource, error) {
	var resources []*adopt.Resource
	err := pages.EachPage(ctx, func(_ context.Context, page pagination.Page) (bool, error) {
		var objects []map[string]any
		err := gophercloud.Result{Body: page.GetBody()}.ExtractIntoSlicePtr(&objects, key)
		for _, o := range objects {
			o["tenant_id"], o["rules"] = cmp.Or(o["project_id"], o["tenant_id"]), o["firewall_rules"]
			r := &adopt.Resource{Type: resourceType, Name: noun, Instance: tf.Instance{Attributes: o}}
			live := adopt.Peek[neutronObject](r)
			r.Live = fmt.Sprintf("%s %q (%s)", noun, live.Name, live.ID)
			resources = append(resources, r)
		}
		return true, err
	})
	slices.SortFunc(resources, func(a, b *adopt.Resource) int { return cmp.Compare(a.Live, b.Live) })
	return resources, err
}

// ofProject leaves out Neutron's default policies, and what other projects share or an administrator sees.
func ofProject(project string, allGroups, allPolicies, allRules []*adopt.Resource) (own []*adopt.Resource) {
	for _, r := range allGroups {
		if group := adopt.Peek[neutronObject](r); group.Project == project {
			if group.Name == "default" {
				r.Type = typeDefaultGroup
			}
			own = append(own, r)
		}
	}
	listedBy, needed := map[string][]string{}, map[string]bool{}
	for _, r := range allPolicies {
		p := adopt.Peek[storedPolicy](r)
		isOwn := p.Project == project && p.Name != "default ingress" && p.Name != "default egress"
		if isOwn {
			own = append(own, r)
		}
		for _, id := range p.Rules {
			listedBy[id], needed[id] = append(listedBy[id], p.ID), needed[id] || isOwn
		}
	}
	for _, r := range allRules {
		if rule := adopt.Peek[neutronObject](r); needed[rule.ID] || rule.Project == project && listedBy[rule.ID] == nil {
			r.Attributes["firewall_policy_id"] = listedBy[rule.ID] // Neutron gives this only for a single rule
			own = append(own, r)
		}
	}
	return own
}
