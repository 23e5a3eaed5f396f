package address

import (
	"slices"
	"testing"
)

func TestEveryRowIsWhole(t *testing.T) {
	for _, info := range kinds {
		if !slices.Contains(Platforms(), info.Platform) || len(info.ConfigPath) == 0 || info.ConfigPath[0] != string(info.Platform) {
			t.Errorf("%s lacks its platform or its place in a config", info.Kind)
		}
		if !slices.ContainsFunc(info.Parts, func(part Part) bool { return part.Type == info.Main }) {
			t.Errorf("the main resource of %s is none of its parts", info.Kind)
		}
	}
}

// Two kinds may share a resource type, as long as its names tell them apart.
func TestNoTwoRowsClaimOneAddress(t *testing.T) {
	names := []string{"a", "a-b", "a_b", "a_b_c", IPName("a", 0, "private"), IPName("a", 1, "public_ipv6")}
	for _, info := range kinds {
		names = append(names, info.Kind.Named("a").Name(), info.Kind.Named("a_0_private").Name())
	}
	for _, info := range kinds {
		for _, part := range info.Parts {
			for _, name := range names {
				for _, module := range []string{"", "module.a"} {
					if rivals := claimants(module, part.Type, name); len(rivals) > 1 {
						t.Errorf("%v all claim %s %s.%s", rivals, module, part.Type, name)
					}
				}
			}
		}
	}
}

func claimants(module, resourceType, name string) []Object {
	var objects []Object
	for _, info := range kinds {
		for _, part := range info.Parts {
			if key, ok := info.claims(part, module, resourceType, name); ok && info.Kind.Named(key).Validate() == nil {
				objects = append(objects, info.Kind.Named(key))
			}
		}
	}
	return slices.Compact(objects)
}

func TestAnUnknownKindIsNoObject(t *testing.T) {
	if object, err := Parse("tunnel/a"); err == nil {
		t.Errorf("Parse gave %s", object)
	}
	if owner, ok := Owner("", TypeData, "tunnel_a"); ok {
		t.Errorf("Owner gave %s", owner)
	}
}
