package lifecycle

import (
	"errors"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
)

// Moved says that the object which scope's stack had as from, such as "firewall/fw-a", is now the
// one at to. An object is named after its key unless its props have a name, so give it the name
// that it had: a new one would rebuild a firewall.
func Moved(scope constructs.Construct, from, to string) error {
	former, fromErr := address.Parse(from)
	current, toErr := address.Parse(to)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	return emit.InStack(scope, func(stack *emit.Stack) error { return stack.Move(former, current) })
}

// Forget drops objects which are no longer in scope's stack from its state, and leaves them running.
func Forget(scope constructs.Construct, objects ...string) error {
	return emit.InStack(scope, func(stack *emit.Stack) error {
		for _, object := range objects {
			forgotten, err := address.Parse(object)
			if err == nil {
				err = stack.Forget(forgotten)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
