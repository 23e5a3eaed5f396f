package config

import "github.com/standpat/standpat/config/internal/document"

// OneFlow is the oneflow section of a config.
type OneFlow struct{}

func (*OneFlow) check(document.Value) {}
