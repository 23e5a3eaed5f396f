package lifecycle

import (
	"errors"
	"strings"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
)

// Retire tells the guard that objects which are no longer in scope's stack, such as
// "firewall/fw-a", are meant to be deleted. With none it says that nothing is, which lets the guard
// know the stack as standpat's even once its last construct has gone.
func Retire(scope constructs.Construct, objects ...string) error {
	return emit.InStack(scope, func(stack *emit.Stack) error {
		for _, object := range objects {
			retired, err := address.Parse(object)
			if err == nil {
				err = stack.Retire(retired)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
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
