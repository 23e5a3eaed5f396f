// Package oneflow is all that standpat's commands know of OpenNebula's OneFlow: what a plan does
// to templates and services, what the provider's errors mean, and how they are adopted.
//
// It makes no resource, which is the constructs' job, and knows no command line.
package oneflow

import (
	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
)

// Rules judge templates and services.
var Rules = guard.Rules{
	Begin: func(review *guard.Review) guard.Judges {
		j := &judge{review}
		return guard.Judges{
			Objects: map[address.Kind]func(*guard.Subject){address.Template: j.template, address.Service: j.service},
			Foreign: map[string]func(*guard.Subject){address.TypeTemplate: j.template},
			Details: map[address.Kind]func(guard.Listing){address.Template: listTemplate, address.Service: j.listService},
		}
	},
}

type judge struct{ *guard.Review }
