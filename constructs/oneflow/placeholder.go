package oneflow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/oneflow/internal/contents"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// OneFlow fills in placeholders in a role's contents, and says nothing when it cannot.
//
//	                6.10                     7.x
//	$NETWORK        anywhere                 in a NIC's NETWORK_ID
//	$INPUT          anywhere, as raw text    nowhere: each input is an attribute, which CONTEXT may name
//	${PARENT.PATH}  anywhere                 anywhere
var (
	namePlaceholder   = regexp.MustCompile(`\$(\w+)`)
	parentPlaceholder = regexp.MustCompile(`\$\{([^.}\n]*)[^}\n]*\}`)
)

// placeholders returns the name in each match of pattern, outside secrets and references.
func placeholders(pattern *regexp.Regexp, value string) (names []string) {
	for _, part := range token.Split(value, true) {
		for _, match := range pattern.FindAllStringSubmatch(part.Text, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// walkContents visits every single attribute of the role, with its place in the role.
func (r Role) walkContents(visit func(vector string, single contents.Attribute, at problem.Path)) {
	attributes, _ := r.attributes() // checkContents reports what cannot be read
	attributes.Walk(func(vector string, single contents.Attribute) {
		visit(vector, single, r.contentsPath().At(single.Path...))
	})
}

func (r Role) contentsPath() problem.Path {
	if r.VMTemplateContents != "" {
		return problem.At("vm_template_contents")
	}
	return problem.At("template_contents")
}

func (r Role) lacksFloatingIP() bool {
	var hasNIC, floats bool
	r.walkContents(func(vector string, single contents.Attribute, _ problem.Path) {
		hasNIC = hasNIC || vector == "NIC"
		floats = floats || vector == "NIC" && strings.HasPrefix(single.Name, "FLOATING")
	})
	return hasNIC && !floats
}

// hasPlaceholder reports whether the role's contents have the placeholder $name.
func (r Role) hasPlaceholder(name string) (found bool) {
	r.walkContents(func(_ string, single contents.Attribute, _ problem.Path) {
		found = found || slices.Contains(placeholders(namePlaceholder, single.Value), name)
	})
	return found
}

// hasPlaceholder reports whether any role's contents have the placeholder $name.
func (b Body) hasPlaceholder(name string) bool {
	return slices.ContainsFunc(b.Roles, func(r Role) bool { return r.hasPlaceholder(name) })
}

func (b Body) checkContents(role Role, version Version) error {
	var problems problem.List
	if role.VMTemplateContents != "" && len(role.TemplateContents) > 0 {
		problems.Add(role.contentsPath(), "template_contents and vm_template_contents are two forms of one thing; keep one")
	}
	attributes, err := role.attributes()
	problems.Nest(role.contentsPath(), err)

	inputs, networks := b.inputsOf(role), b.networkNames()
	role.walkContents(func(vector string, single contents.Attribute, at problem.Path) {
		if !strings.HasPrefix(strings.ToUpper(vector), "NIC") || !strings.EqualFold(single.Name, "NETWORK_ID") { // or NIC_ALIAS
			return
		}
		for _, name := range placeholders(namePlaceholder, single.Value) {
			switch {
			case single.Value != "$"+name && slices.Contains(networks, strings.TrimPrefix(single.Value, "$")):
				problems.Add(at, "OneFlow reads %s as $%s; rename the network, with only letters, digits and _", single.Value, name)
			case !slices.Contains(networks, name) && (version.is7() || !slices.Contains(inputs, name)):
				problems.Add(at, "the template has no network %q under networks; %s", name, problem.Suggest(name, networks))
			}
		}
	})

	_, listed := plain(role.TemplateContents["CONTEXT"]).([]any)
	_, repeated := attributes.Object()["CONTEXT"].([]any)
	if version.is7() && len(inputs) > 0 && (listed || repeated) {
		problems.Add(role.contentsPath().At("CONTEXT"), "OneFlow adds the inputs to CONTEXT, and fails on a list; write it as one map")
	}
	return problems.Err()
}

// placeholderWarnings reports what the server would leave, blank or garble in a role's contents.
// These are no errors, because a start script may hold such text for reasons of its own.
func (b Body) placeholderWarnings(role Role, version Version) (warnings problem.List) {
	inputs, networks := b.inputsOf(role), b.networkNames()
	filled := slices.Concat(inputs, networks)
	role.walkContents(func(vector string, single contents.Attribute, at problem.Path) {
		for _, name := range placeholders(parentPlaceholder, single.Value) {
			if !slices.Contains(role.Parents, name) {
				warnings.Add(at, "OneFlow replaces ${...} with nothing, as %q is not among this role's parents; "+
					"add it there, or put a script in START_SCRIPT_BASE64", name)
			}
		}
		for _, name := range placeholders(namePlaceholder, single.Value) {
			start := slices.IndexFunc(filled, func(other string) bool {
				return other != name && strings.HasPrefix(name, other) && role.hasPlaceholder(other)
			})
			switch {
			case version.is6() && start >= 0:
				warnings.Add(at, "OpenNebula 6.10 may take the start of $%s for $%s; rename one of them", name, filled[start])
			case version.is7() && slices.Contains(networks, name) && (vector != "NIC" || single.Name != "NETWORK_ID"):
				warnings.Add(at, "OpenNebula 7 fills in $%s only as the NETWORK_ID of a NIC, both in capitals; write the network's ID here", name)
			case !version.is7() || vector == "CONTEXT" || !slices.Contains(inputs, name) || slices.Contains(networks, name):
			case vector != "":
				warnings.Add(at, "OpenNebula 7 does not fill in $%s inside %s; write the value itself here", name, vector)
			case single.Name != name || single.Value != "$"+name: // in NAME = "$NAME" the input takes the attribute's place
				warnings.Add(at, "OpenNebula 7 fills in $%s only under CONTEXT; move it there, or remove it and declare an input named %s", name, single.Name)
			}
		}
		if version.is7() && vector != "" && strings.Contains(single.Value, "\n") {
			warnings.Add(at, "OpenNebula 7 adds a comma to each line of a value in %s; write it on one line, or in base64", vector)
		}
	})
	return warnings
}
