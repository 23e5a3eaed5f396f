package rollout

import (
	"path/filepath"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
)

func ownerOf(rc *tfjson.ResourceChange) (address.Object, bool) {
	if rc.Mode != tfjson.ManagedResourceMode {
		return address.Object{}, false
	}
	return address.Owner(rc.ModuleAddress, rc.Type, rc.Name)
}

// find returns what the guard says of object, or nothing.
func find(result *guard.Result, object address.Object) guard.Object {
	for _, o := range result.Objects {
		if o.Object == object {
			return o
		}
	}
	return guard.Object{}
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
