package lifecycle

import (
	"errors"
	"strings"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/address"
)

// Retire tells the guard that an object which is no longer in scope's stack, such as
// "firewall/fw-a", is meant to be deleted.
func Retire(scope constructs.Construct, object string) error {
	retired, err := address.Parse(object)
	if err != nil {
		return err
	}
	return emit.InStack(scope, func(stack *emit.Stack) error { return stack.Retire(retired) })
}

// Accept lets one refusal of the guard through in scope's stack. The id is the one that the
// guard printed, and covers that finding and no later one.
func Accept(scope constructs.Construct, id, reason string) error {
	if id == "" || strings.TrimSpace(reason) == "" {
		return errors.New("accepting a refusal takes its ID and a reason; give both")
	}
	return emit.InStack(scope, func(stack *emit.Stack) error {
		stack.Intent.Accept[id] = reason
		return nil
	})
}

// RequireGuard makes scope's stack refuse to plan unless the guard will judge the plan.
func RequireGuard(scope constructs.Construct) error {
	return emit.InStack(scope, func(stack *emit.Stack) error {
		stack.RequireGuard()
		return nil
	})
}
