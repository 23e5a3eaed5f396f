package vmseries

import "errors"

// Validate reports why m cannot be used.
func (m Module) Validate() error { return errors.New("the vendor's module cannot be called yet") }
