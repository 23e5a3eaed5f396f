package fwaas

import (
	"regexp"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/token"
)

var uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`)

// portIDs returns a group's ports as the provider takes them. A name is looked up in each plan,
// which fails unless exactly one port has it.
func portIDs(s *emit.Scope, ports []string) []any {
	const source = "openstack_networking_port_v2"
	lookup := emit.Expr("data." + source + "." + s.Object.Key)

	ids, names := make([]any, len(ports)), map[emit.Text]emit.Text{}
	for i, port := range ports {
		ids[i] = port
		if token.Known(port) && !uuid.MatchString(port) {
			ids[i], names[emit.Text(port)] = lookup.Key(port).Dot("id"), emit.Text(port)
		}
	}
	if len(names) > 0 {
		s.Data(source, s.Object.Key, emit.Block{"for_each": names, "name": emit.Expr("each.value")})
	}
	return ids
}
