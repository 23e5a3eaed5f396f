package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

const templateKind = "service_template"

func templateResource() *schema.Resource {
	return &schema.Resource{
		Schema: documentSchema(map[string]*schema.Schema{
			"template": {Type: schema.TypeString, Required: true, DiffSuppressFunc: sameBody},
		}),
		CreateContext: operation(createTemplate).run,
		ReadContext:   refresh(templateKind, readTemplate).run,
		UpdateContext: operation(updateTemplate).run,
		DeleteContext: operation(deleteTemplate).run,
		Importer:      &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
	}
}

func bodyOf(template string) (object, error) {
	var outer object
	if err := json.Unmarshal([]byte(template), &outer); err != nil {
		return nil, fmt.Errorf("failed to parse the template: %w", err)
	}
	inner, _ := outer["TEMPLATE"].(object)
	body, ok := inner["BODY"].(object)
	if !ok {
		return nil, errors.New("the template has no TEMPLATE.BODY")
	}
	return body, nil
}

// sameBody is exact but for two keys, so any other default that the server fills in is a diff for ever.
func sameBody(_, before, after string, _ *schema.ResourceData) bool {
	var bodies [2]object
	for i, template := range []string{before, after} {
		body, err := bodyOf(template)
		if err != nil {
			return false
		}
		delete(body, "registration_time")
		if body["description"] == "" {
			delete(body, "description")
		}
		bodies[i] = body
	}
	return reflect.DeepEqual(bodies[0], bodies[1])
}

func createTemplate(ctx context.Context, c *client, d *schema.ResourceData) error {
	body, err := bodyOf(get[string](d, "template"))
	if err != nil {
		return err
	}
	doc, err := c.flow(ctx, http.MethodPost, templateKind, body)
	if err != nil {
		return fmt.Errorf("failed to create the service template: %w", err)
	}
	d.SetId(doc.ID)
	if err := (handle{c, d, templateKind}).initialize(ctx); err != nil {
		return err
	}
	return readTemplate(ctx, c, d)
}

func readTemplate(ctx context.Context, c *client, d *schema.ResourceData) error {
	raw, err := handle{c, d, templateKind}.load(ctx)
	if err != nil {
		return err
	}
	var body object // Decoding and encoding again sorts the keys.
	if err := json.Unmarshal(raw, &body); err != nil {
		return err
	}
	template, err := json.Marshal(object{"TEMPLATE": object{"BODY": body}})
	if err != nil {
		return err
	}
	return d.Set("template", string(template))
}

func updateTemplate(ctx context.Context, c *client, d *schema.ResourceData) error {
	h := handle{c, d, templateKind}
	if err := runSteps(ctx, step{d.HasChange("template"), h.replaceBody}, step{true, h.update}); err != nil {
		return err
	}
	return readTemplate(ctx, c, d)
}

func (h handle) replaceBody(ctx context.Context) error {
	body, err := bodyOf(h.text("template"))
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return h.act(ctx, "update", object{"template_json": string(encoded), "append": false})
}

func deleteTemplate(ctx context.Context, c *client, d *schema.ResourceData) error {
	_, err := c.flow(ctx, http.MethodDelete, handle{c, d, templateKind}.route(), nil)
	return err
}
