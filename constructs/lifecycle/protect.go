package lifecycle

import (
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
)

// Protect makes scope's stack refuse the commonest harm by itself, under any runner, and makes the
// guard refuse what it would otherwise only warn of. It covers the objects that are added before
// the call and after it.
func Protect(scope constructs.Construct) error {
	return emit.InStack(scope, func(stack *emit.Stack) error {
		stack.Intent.Protect = true
		return nil
	})
}
