package oneflow

import (
	"maps"
	"slices"
)

// A service's digest stands in users' state, and under on_change: redeploy in its address. If a
// release changed it for the same config, that release would redeploy those services.
//
// So it covers what a service would be, however that was written: not the dialect, the order of
// roles, the form of the contents, or any key that is blank, which is what a field added later is.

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
