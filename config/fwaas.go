package config

import "github.com/standpat/standpat/config/internal/document"

// FWaaS is the fwaas section of a config.
type FWaaS struct{}

func (*FWaaS) check(document.Value) {}
