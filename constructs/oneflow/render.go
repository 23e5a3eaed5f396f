package oneflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/oneflow/internal/contents"
	"github.com/standpat/standpat/internal/model/token"
)

// withDefaults returns a valid body as JSON in the names of 7.x, with every default that the server
// would fill in. The provider compares what it sent with what it reads back, so a default that
// is left out is an update in every plan.
func (b Body) withDefaults() object {
	o := toObject(b)
	o["description"] = b.Description
	o["deployment"] = string(cmp.Or(b.Deployment, AllAtOnce))
	if len(b.Roles) == 0 {
		o["roles"] = []any{}
	}
	for i, role := range objects(o["roles"]) {
		role["type"] = string(cmp.Or(b.Roles[i].Type, VM))
		role["cardinality"] = b.Roles[i].cardinality()
	}
	return o
}

func (r Role) cardinality() int { return *cmp.Or(r.Cardinality, new(1)) }

// attributes returns the role's contents, in whichever form they were given.
func (r Role) attributes() (contents.Attributes, error) {
	if r.VMTemplateContents != "" {
		return contents.FromText(r.VMTemplateContents)
	}
	return contents.FromObject(plainObject(r.TemplateContents))
}

// A local declares a Terraform local value for one template. The name has no underscore.
type local func(name string, value any) emit.Expr

// JSON returns the template's BODY as OneFlow will hold it. The props must be valid, and hold no
// secret and no reference.
func (p TemplateProps) JSON() ([]byte, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if p = p.withTemplateIDs(); !token.Known(fmt.Sprint(p.withDefaults())) {
		return nil, errors.New("the body has a secret or a reference, whose value only Terraform knows")
	}
	return json.Marshal(p.render(p.Version, nil))
}

// render returns a valid body as it is sent to version, and as the server then holds it.
func (b Body) render(version Version, declare local) object {
	o := b.withDefaults()
	version.renameKeys(o, bodyKeys6)
	for i, rendered := range objects(o["roles"]) {
		role := b.Roles[i]
		declare := func(name string, value any) emit.Expr { return declare(fmt.Sprintf("role%d-%s", i, name), value) }
		if id, err := strconv.Atoi(role.TemplateID); err == nil {
			rendered["template_id"] = id
		} else {
			rendered["template_id"] = "tonumber(" + declare("id", role.TemplateID) + ")" // every resource's ID is a string
		}
		if version.is6() {
			role.render6(rendered, declare)
		} else {
			role.render7(rendered)
		}
		version.renameKeys(rendered, roleKeys6)
	}
	return o
}

func (r Role) render6(rendered object, declare local) {
	delete(rendered, "type")
	delete(rendered, "template_contents")
	if len(r.TemplateContents) == 0 {
		return
	}
	attributes, _ := r.attributes() // they were checked
	if text := attributes.Text(contents.Escape); token.Known(text) {
		rendered["vm_template_contents"] = text
		return
	}
	// Only Terraform can escape the quotes in a secret.
	var values []string
	format := attributes.Text(func(value string) string {
		values = append(values, value)
		return "%s"
	})
	rendered["vm_template_contents"] = emit.Expr(fmt.Sprintf(`format(%s, [for value in %s : replace(value, "\"", "\\\"")]...)`,
		declare("format", format), declare("values", values)))
}

func (r Role) render7(rendered object) {
	delete(rendered, "vm_template_contents")
	if r.VMTemplateContents != "" {
		attributes, _ := r.attributes() // they were checked
		rendered["template_contents"] = attributes.Object()
	}
	typed, ok := rendered["template_contents"].(object)
	if !ok {
		delete(rendered, "template_contents") // null is stored, and then refused by every instantiate
	}
	if nic, single := typed["NIC"].(object); single {
		typed["NIC"] = []any{nic} // OneFlow finds the networks only in a list
	}
}
