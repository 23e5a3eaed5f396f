package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strconv"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
)

// A document is a template or a service, as OneFlow replies with it.
type document struct {
	ID                 string
	UID                int `json:",string"`
	GID                int `json:",string"`
	Name, UName, GName string
	Permissions        map[string]string
	Template           struct{ Body json.RawMessage }
}

// documentSchema returns the attributes that both resources have, plus their own.
func documentSchema(own map[string]*schema.Schema) map[string]*schema.Schema {
	optional := func(t schema.ValueType) *schema.Schema {
		return &schema.Schema{Type: t, Optional: true, Computed: true}
	}
	all := map[string]*schema.Schema{
		"name":        optional(schema.TypeString),
		"permissions": optional(schema.TypeString),
		"uid":         optional(schema.TypeInt),
		"uname":       optional(schema.TypeString),
		"gid":         optional(schema.TypeInt),
		"gname":       optional(schema.TypeString),
	}
	all["permissions"].ValidateFunc = validation.StringMatch(regexp.MustCompile(`^[0-7]{3}$`), "must be three octal digits")
	maps.Copy(all, own)
	return all
}

// A handle is one resource's document.
type handle struct {
	*client
	*schema.ResourceData
	kind string // the first part of its route
}

func (h handle) route() string { return h.kind + "/" + h.Id() }

// fetch hides the server's reason. It also leaves a missing document in the
// state, so after a deletion outside Terraform every plan fails.
func (h handle) fetch(ctx context.Context) (document, error) {
	doc, err := h.flow(ctx, http.MethodGet, h.route(), nil)
	if isRefusal(err) {
		return doc, refusal(fmt.Sprintf("failed to get %s: %s", h.kind, h.Id()))
	}
	return doc, err
}

// refresh asks whether the document exists before reading it, which makes two GETs.
func refresh(kind string, read operation) operation {
	return func(ctx context.Context, c *client, d *schema.ResourceData) error {
		if _, err := (handle{c, d, kind}).fetch(ctx); err != nil {
			return err
		}
		return read(ctx, c, d)
	}
}

// load fetches the document and stores the attributes that both resources have.
func (h handle) load(ctx context.Context) (body []byte, err error) {
	doc, err := h.fetch(ctx)
	if err != nil {
		return nil, err
	}
	var octet string
	for _, who := range []string{"OWNER_", "GROUP_", "OTHER_"} {
		digit, err := strconv.ParseInt(doc.Permissions[who+"U"]+doc.Permissions[who+"M"]+doc.Permissions[who+"A"], 2, 0)
		if err != nil {
			return nil, err
		}
		octet += fmt.Sprint(digit)
	}
	return doc.Template.Body, set(h.ResourceData, object{
		"name": doc.Name, "permissions": octet, "uid": doc.UID, "uname": doc.UName, "gid": doc.GID, "gname": doc.GName,
	})
}

// A step is an action that runs only when it is due.
type step struct {
	due bool
	run func(context.Context) error
}

func runSteps(ctx context.Context, steps ...step) error {
	for _, s := range steps {
		if !s.due {
			continue
		}
		if err := s.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// initialize applies what is configured to a new document. Here a name wins over an ID.
func (h handle) initialize(ctx context.Context) error {
	configured := func(key string) bool { return !h.GetRawConfig().GetAttr(key).IsNull() }
	return runSteps(ctx,
		step{h.text("permissions") != "", h.chmod},
		step{h.text("gname") != "" || configured("gid"), h.initGroup},
		step{h.text("uname") != "" || configured("uid"), h.initOwner},
		step{h.text("name") != "", h.rename},
	)
}

// update applies what has changed. Here an ID wins over a name.
func (h handle) update(ctx context.Context) error {
	return runSteps(ctx,
		step{h.HasChange("name"), h.rename},
		step{h.HasChange("permissions"), h.chmod},
		step{h.HasChanges("gid", "gname"), h.changeGroup},
		step{h.HasChanges("uid", "uname"), h.changeOwner},
	)
}

func (h handle) changeGroup(ctx context.Context) error {
	if !h.HasChange("gid") {
		return crash("gname has changed")
	}
	gid := get[int](h.ResourceData, "gid")
	if _, err := h.rpc(ctx, "one.group.info", gid); err != nil {
		return err
	}
	return h.act(ctx, "chgrp", object{"group_id": gid})
}

func (h handle) changeOwner(ctx context.Context) (err error) {
	uid := get[int](h.ResourceData, "uid")
	if h.HasChange("uid") {
		_, err = h.rpc(ctx, "one.user.info", uid)
	} else {
		uid, err = h.lookUp(ctx, "user", h.text("uname"))
	}
	if err != nil {
		return err
	}
	return h.chown(ctx, uid, -1)
}

func (h handle) initGroup(ctx context.Context) error {
	gid, err := h.account(ctx, "group", "gname", "gid")
	if err != nil {
		return err
	}
	return h.chown(ctx, -1, gid)
}

func (h handle) initOwner(ctx context.Context) error {
	uid, err := h.account(ctx, "user", "uname", "uid")
	if err != nil {
		return err
	}
	return h.chown(ctx, uid, -1)
}

func (h handle) account(ctx context.Context, kind, nameKey, idKey string) (int, error) {
	if name := h.text(nameKey); name != "" {
		return h.lookUp(ctx, kind, name)
	}
	return get[int](h.ResourceData, idKey), nil
}

func (h handle) chown(ctx context.Context, uid, gid int) error {
	return h.act(ctx, "chown", object{"owner_id": uid, "group_id": gid})
}

func (h handle) rename(ctx context.Context) error {
	return h.act(ctx, "rename", object{"name": h.text("name")})
}

// chmod goes by way of a number, which loses a leading zero.
func (h handle) chmod(ctx context.Context) error {
	n, err := strconv.Atoi(h.text("permissions"))
	if err != nil {
		return err
	}
	return h.act(ctx, "chmod", object{"octet": strconv.Itoa(n)})
}

func (h handle) act(ctx context.Context, action string, params object) error {
	if _, err := h.perform(ctx, h.route(), action, params); err != nil {
		return fmt.Errorf("failed to %s %s %s: %w", action, h.kind, h.Id(), err)
	}
	return nil
}

func (h handle) text(key string) string { return get[string](h.ResourceData, key) }
