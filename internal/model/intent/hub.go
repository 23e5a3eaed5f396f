package intent

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Network is one VPC as it is wanted.
type Network struct {
	Existing bool   `json:"existing,omitempty"` // the VPC itself is kept elsewhere
	Hub      string `json:"hub,omitempty"`      // the key of the network whose routes it takes

	// Via has the key of the load balancer that each route leads to, if that is in the stack. A plan cannot show one that is new.
	Via map[string]string `json:"via,omitempty"`
}

// A LoadBalancer is one load balancer as it is wanted.
type LoadBalancer struct {
	// Backends has the keys of its firewalls. A plan cannot show them all while one is new.
	Backends []string `json:"backends"`
}

// FilesDigest stands for a firewall's bootstrap files, which are given by their paths.
func FilesDigest(files map[string]string) string {
	var list strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&list, "%x%s", sha256.Sum256([]byte(files[path])), path)
	}
	return BootDigest(list.String())
}

// FilesDigestExpression returns the Terraform expression that takes the [FilesDigest] of a map.
func FilesDigestExpression(files string) string {
	return fmt.Sprintf(`substr(sha256(join("", [for path, text in %s : format("%%s%%s", sha256(text), path)])), 0, %d)`, files, BootDigestLength)
}
