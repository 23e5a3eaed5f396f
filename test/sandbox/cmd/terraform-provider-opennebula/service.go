package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

const (
	serviceKind  = "service"
	pollInterval = 50 * time.Millisecond

	stateRunning = 2
	stateDone    = 5
)

// failedStates end a wait. The real provider does not know 13, 14 and 15, and waits those out.
var failedStates = map[int]string{4: "warning", 6: "failed_undeploying", 7: "failed_deploying", 9: "failed_scaling"}

func serviceResource() *schema.Resource {
	computed := func(t schema.ValueType, elem any) *schema.Schema {
		return &schema.Schema{Type: t, Computed: true, Elem: elem}
	}
	number := &schema.Schema{Type: schema.TypeInt}
	timeout := 20 * time.Minute
	return &schema.Resource{
		Schema: documentSchema(map[string]*schema.Schema{
			// Neither of these two is ever read back.
			"template_id":    {Type: schema.TypeInt, Required: true, ForceNew: true},
			"extra_template": {Type: schema.TypeString, Optional: true},

			"state":    computed(schema.TypeInt, nil),
			"networks": computed(schema.TypeMap, number),
			"roles": computed(schema.TypeList, &schema.Resource{Schema: map[string]*schema.Schema{
				"name":        computed(schema.TypeString, nil),
				"cardinality": computed(schema.TypeInt, nil),
				"state":       computed(schema.TypeInt, nil),
				"nodes":       computed(schema.TypeList, number),
			}}),
		}),
		Timeouts:      &schema.ResourceTimeout{Create: &timeout, Update: &timeout, Delete: &timeout},
		CreateContext: operation(createService).run,
		ReadContext:   refresh(serviceKind, readService).run,
		UpdateContext: operation(updateService).run,
		DeleteContext: operation(deleteService).run,
		Importer:      &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
	}
}

type serviceBody struct {
	State    int
	Networks []map[string]struct{ ID json.Number } `json:"networks_values"`
	Roles    []struct {
		Name               string
		Cardinality, State int
		Nodes              []struct {
			Info *struct {
				VM struct {
					ID int `json:",string"`
				}
			} `json:"vm_info"`
		}
	}
}

func createService(ctx context.Context, c *client, d *schema.ResourceData) error {
	h := handle{c, d, serviceKind}
	extra, err := h.extraTemplate()
	if err != nil {
		return err
	}
	params := object{}
	if extra != nil {
		params["merge_template"] = extra
	}
	template := get[int](d, "template_id")
	doc, err := c.perform(ctx, fmt.Sprintf("%s/%d", templateKind, template), "instantiate", params)
	if isRefusal(err) {
		return fmt.Errorf("failed to update service: %d", template) // The server's reason is lost.
	}
	if err != nil {
		return err
	}
	d.SetId(doc.ID)
	if err := h.initialize(ctx); err != nil {
		return err
	}
	if err := h.await(ctx, stateRunning); err != nil {
		return err
	}
	return readService(ctx, c, d)
}

func (h handle) extraTemplate() (extra object, err error) {
	if text := h.text("extra_template"); text != "" {
		err = json.Unmarshal([]byte(text), &extra)
	}
	return extra, err
}

func readService(ctx context.Context, c *client, d *schema.ResourceData) error {
	raw, err := handle{c, d, serviceKind}.load(ctx)
	if err != nil {
		return err
	}
	var body serviceBody
	if err := json.Unmarshal(raw, &body); err != nil {
		return err
	}
	networks := object{}
	for _, entry := range body.Networks {
		for name, network := range entry {
			if networks[name], err = network.ID.Int64(); err != nil {
				return fmt.Errorf("failed to parse the ID of network %s", name)
			}
		}
	}
	var roles []object
	for _, role := range body.Roles {
		var vms []int
		for _, node := range role.Nodes {
			vms = append(vms, node.Info.VM.ID) // Like the real provider, this panics on a null vm_info.
		}
		roles = append(roles, object{"name": role.Name, "cardinality": role.Cardinality, "state": role.State, "nodes": vms})
	}
	return set(d, object{"state": body.State, "networks": networks, "roles": roles})
}

// updateService never marks its state as partial, so a refused change is saved as if it were made.
func updateService(ctx context.Context, c *client, d *schema.ResourceData) error {
	h := handle{c, d, serviceKind}
	if err := runSteps(ctx, step{true, h.update}, step{d.HasChange("extra_template"), h.scale}); err != nil {
		return err
	}
	return readService(ctx, c, d)
}

// scale pairs the roles of extra_template with the running ones by position, whatever their names.
func (h handle) scale(ctx context.Context) error {
	extra, err := h.extraTemplate()
	if err != nil {
		return err
	}
	body, err := h.body(ctx)
	if err != nil {
		return err
	}
	entries, _ := extra["roles"].([]any)
	var requests []object
	for i, role := range body.Roles[:min(len(body.Roles), len(entries))] {
		entry, _ := entries[i].(object)
		value, listed := entry["cardinality"]
		wanted, isNumber := value.(float64)
		if listed && !isNumber {
			return crash("a cardinality is not a number")
		}
		if listed && int(wanted) != role.Cardinality {
			requests = append(requests, object{"role_name": role.Name, "cardinality": int(wanted), "force": false})
		}
	}
	for _, request := range requests {
		if h.version.LessThan(version.Must(version.NewVersion("6.8.0"))) {
			return fmt.Errorf("OpenNebula %s cannot scale a role", h.version)
		}
		if _, err := h.flow(ctx, http.MethodPost, h.route()+"/scale", request); err != nil {
			return fmt.Errorf("failed to scale role %s: %w", request["role_name"], err)
		}
		if err := h.await(ctx, stateRunning); err != nil {
			return err
		}
	}
	return nil
}

func deleteService(ctx context.Context, c *client, d *schema.ResourceData) error {
	h := handle{c, d, serviceKind}
	if _, err := c.flow(ctx, http.MethodDelete, h.route(), nil); err != nil {
		if err := h.act(ctx, "recover", object{"delete": true}); err != nil {
			return err
		}
	}
	// Any refusal counts as gone, even a 401 or a 500.
	if err := h.await(ctx, stateDone); !isRefusal(err) {
		return err
	}
	return nil
}

func (h handle) body(ctx context.Context) (body serviceBody, err error) {
	doc, err := h.fetch(ctx)
	if err == nil {
		err = json.Unmarshal(doc.Template.Body, &body)
	}
	return body, err
}

// await polls until the service is running, or done. The SDK has put the resource's timeout on ctx.
func (h handle) await(ctx context.Context, wanted int) error {
	for {
		select {
		case <-ctx.Done():
			return fmt.Errorf("timeout while waiting for service %s to reach state %d: %w", h.Id(), wanted, ctx.Err())
		case <-time.After(pollInterval):
		}
		switch body, err := h.body(ctx); {
		case ctx.Err() != nil:
		case err != nil:
			return err
		case body.State == wanted:
			return nil
		case failedStates[body.State] != "":
			return fmt.Errorf("service ID %s entered %s state", h.Id(), failedStates[body.State])
		case body.State == stateRunning || body.State == stateDone:
			return fmt.Errorf("service %s is in the unexpected state %d", h.Id(), body.State)
		}
	}
}
