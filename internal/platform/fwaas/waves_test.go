package fwaas

import (
	"fmt"
	"strings"
	"testing"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

func TestWaves(t *testing.T) {
	type group struct{ writers, ingress, egress string }
	for _, test := range []struct {
		name   string
		groups map[string]group
		want   string
	}{
		{"one write each", map[string]group{"g": {"policy/a", "a", "x"}, "h": {"policy/b", "b", "x"}}, "[[policy/a policy/b]]"},
		{"both policies and the group", map[string]group{"g": {"policy/a policy/b group/g", "a", "b"}}, "[[policy/a] [policy/b] [group/g]]"},
		{"a shared policy", map[string]group{"g": {"policy/a policy/b", "a", "b"}, "h": {"policy/b policy/c", "b", "c"}}, "[[policy/a policy/c] [policy/b]]"},
		{"a group leaves a policy before it is edited", map[string]group{"g": {"policy/a group/g", "b", "x"}}, "[[group/g] [policy/a]]"},
		{
			"and joins one after it is",
			map[string]group{"g": {"group/g", "b", "x"}, "h": {"policy/a policy/b", "a", "b"}},
			"[[policy/a] [policy/b] [group/g]]",
		},
		{
			"a swap of edited policies has no safe order",
			map[string]group{"g": {"policy/a group/g", "b", "x"}, "h": {"policy/b group/h", "a", "x"}},
			"[[policy/a policy/b group/g group/h]]",
		},
	} {
		result, wanted := new(guard.Result), intent.New("")
		for key, g := range test.groups {
			object := guard.Object{Object: address.Group.Named(key)}
			for _, writer := range strings.Fields(g.writers) {
				parsed, _ := address.Parse(writer)
				object.Writers = append(object.Writers, parsed)
			}
			result.Objects, wanted.Groups[key] = append(result.Objects, object), intent.Group{Ingress: g.ingress, Egress: g.egress}
		}
		if got := fmt.Sprint(waves(result, wanted)); got != test.want {
			t.Errorf("%s: waves = %s, want %s", test.name, got, test.want)
		}
	}
}
