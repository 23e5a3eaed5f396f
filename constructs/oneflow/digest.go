package oneflow

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/model/token"
)

// A service's digest stands in users' state, and under on_change: redeploy in its address. If a
// release changed it for the same config, that release would redeploy those services.
//
// So it covers what a service would be, however that was written: not the dialect, the order of
// roles, the form of the contents, or any key that is blank, which is what a field added later is.

const digestLength = 12

// content returns a template's body with a service's values in it, normalised.
func content(body Body, v values) object {
	o := body.withDefaults()
	request := v.request(V7)
	delete(o, "name") // a service has its own
	o["user_inputs_values"] = request["user_inputs_values"]

	networks := object{}
	for _, entry := range objects(request["networks_values"]) {
		maps.Copy(networks, entry)
	}
	o["networks_values"] = networks

	roles := object{}
	for i, role := range objects(o["roles"]) {
		attributes, _ := body.Roles[i].attributes() // they were checked
		delete(role, "vm_template_contents")
		role["template_contents"] = attributes.Object()
		role["parents"] = plain(sortedSet(body.Roles[i].Parents))
		role["user_inputs_values"] = nil
		maps.Copy(role, objects(request["roles"])[i])
		for _, policy := range slices.Concat(objects(role["elasticity_policies"]), objects(role["scheduled_policies"])) {
			dropBlanks(policy)
		}
		roles[body.Roles[i].Name] = dropBlanks(role)
	}
	o["roles"] = roles
	return dropBlanks(o)
}

func dropBlanks(o object) object {
	maps.DeleteFunc(o, func(_ string, value any) bool { return blank(value) })
	return o
}

// digest hashes content. A secret or a reference counts only by its place: its value is not known
// here, and a CDKTF token's number changes with unrelated code. If there is one, partial is set.
func digest(content object, withReferences bool) (sum string, partial bool) {
	d := digester{Hash: sha256.New(), withReferences: withReferences}
	d.add(content)
	return hex.EncodeToString(d.Sum(nil))[:digestLength], d.partial
}

// A digester has an encoding of its own, because Go's JSON output has changed between releases.
type digester struct {
	hash.Hash
	withReferences, partial bool
}

func (d *digester) add(value any) {
	switch v := value.(type) {
	case string:
		fmt.Fprint(d, "(")
		for _, part := range token.Split(v, d.withReferences) {
			d.partial = d.partial || part.Text == ""
			fmt.Fprintf(d, "%d:%s", len(part.Text), part.Text)
		}
		fmt.Fprint(d, ")")
	case []any:
		fmt.Fprint(d, "[")
		for _, item := range v {
			d.add(item)
		}
		fmt.Fprint(d, "]")
	case object:
		fmt.Fprint(d, "{")
		for _, key := range sortedKeys(v) {
			d.add(key)
			d.add(v[key])
		}
		fmt.Fprint(d, "}")
	default:
		fmt.Fprintf(d, "%v;", cmp.Or[any](v, "null"))
	}
}
