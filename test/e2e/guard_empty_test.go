package e2e

import (
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

// A section that has lost its last object still has a stack, whose plan deletes everything.
func TestGuardKnowsAStackWithNoObjectLeft(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	sb.Write("dev.yaml", `version: 1
oneflow: {version: "7.0", templates: {shop: {roles: [{name: web, template_id: 4}]}}}
fwaas: {policies: {inbound: {rules: [{name: ping, action: allow, protocol: icmp}]}}}
`)
	applyCommand(sb).Run().Want(0)

	const emptied = "version: 1\noneflow: {version: \"7.0\", templates: {}}\nfwaas: {policies: {}}\n"
	sb.Write("dev.yaml", emptied)
	applyWantNoWrites(t, applyCommand(sb).Run().Want(3, "retire: [template/shop]", "retire: [policy/inbound]"))

	sb.Write("dev.yaml", emptied+"retire: [template/shop, policy/inbound]\n")
	applyCommand(sb).Run().Want(0)
	if left := len(sb.OneFlow.Templates()) + len(sb.Neutron.Policies()) + len(sb.Neutron.Rules()); left > 0 {
		t.Errorf("%d retired objects are left", left)
	}
}
