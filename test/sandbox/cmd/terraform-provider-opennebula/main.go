// Command terraform-provider-opennebula stands in for the two OneFlow resources
// of the provider OpenNebula/opennebula 1.5.0, where that cannot be installed.
// It is for the sandbox only, and must never manage a real cloud.
//
// It keeps the real provider's faults on purpose, since those are what standpat
// has to steer around. It differs in two ways: it reports an error for most of the
// real one's crashes, and it polls at once where the real one first waits ten seconds.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: provider})
}

func provider() *schema.Provider {
	fromEnv := func(name string) schema.SchemaDefaultFunc { return schema.EnvDefaultFunc("OPENNEBULA_"+name, nil) }
	return &schema.Provider{
		Schema: map[string]*schema.Schema{
			"endpoint":      {Type: schema.TypeString, Required: true, DefaultFunc: fromEnv("ENDPOINT")},
			"flow_endpoint": {Type: schema.TypeString, Optional: true, DefaultFunc: fromEnv("FLOW_ENDPOINT")},
			"username":      {Type: schema.TypeString, Required: true, DefaultFunc: fromEnv("USERNAME")},
			"password":      {Type: schema.TypeString, Required: true, DefaultFunc: fromEnv("PASSWORD")},
			"insecure":      {Type: schema.TypeBool, Optional: true, DefaultFunc: fromEnv("INSECURE")},
			"default_tags": {Type: schema.TypeSet, Optional: true, Elem: &schema.Resource{
				Schema: map[string]*schema.Schema{
					"tags": {Type: schema.TypeMap, Optional: true, Elem: &schema.Schema{Type: schema.TypeString}},
				},
			}},
		},
		ResourcesMap: map[string]*schema.Resource{
			"opennebula_service_template": templateResource(),
			"opennebula_service":          serviceResource(),
		},
		ConfigureContextFunc: configure,
	}
}

func configure(ctx context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
	c := &client{
		rpcURL:   get[string](d, "endpoint"),
		flowURL:  get[string](d, "flow_endpoint"),
		username: get[string](d, "username"),
		password: get[string](d, "password"),
	}
	release, err := c.rpc(ctx, "one.system.version")
	if err == nil {
		c.version, err = version.NewVersion(release)
	}
	if err != nil {
		return nil, diag.Errorf("Failed to get the OpenNebula release number: %v", err)
	}
	return c, nil
}

// An operation is a create, read, update or delete.
type operation func(context.Context, *client, *schema.ResourceData) error

func (op operation) run(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	c, _ := meta.(*client)
	if c.flowURL == "" {
		return diag.Errorf("The provider has no flow_endpoint")
	}
	return diag.FromErr(op(ctx, c, d))
}

func crash(cause string) error {
	return fmt.Errorf("the real provider crashes here: %s", cause)
}

func get[T any](d *schema.ResourceData, key string) T {
	v, _ := d.Get(key).(T)
	return v
}

func set(d *schema.ResourceData, values map[string]any) (err error) {
	for key, value := range values {
		err = errors.Join(err, d.Set(key, value))
	}
	return err
}
