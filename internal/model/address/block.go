package address

import "strings"

// A Block is a resource block that an object may have in the root module.
type Block struct {
	Part
	Name string
}

func (b Block) String() string { return b.Type + "." + b.Name }

// Blocks returns every block through which o may have something in a cloud, apart from a module's.
// All objects of a kind have theirs in the same order.
func (o Object) Blocks() []Block {
	var blocks []Block
	for _, part := range o.Kind.Info().Parts {
		if part.Names == nil {
			blocks = append(blocks, Block{part, o.Key})
		}
		for _, pattern := range part.Names {
			blocks = append(blocks, Block{part, strings.Replace(pattern, "*", o.Key, 1)})
		}
	}
	return blocks
}

// A protected stack keeps records of what it has applied, as terraform_data under these names.
// They stand for nothing in a cloud.
const (
	recordPrefix = "standpat_"

	KeptRecord    = recordPrefix + "keeps"   // has an instance for each object, which cannot be destroyed
	RetiredRecord = recordPrefix + "retired" // has an instance for each firewall that is retired
	FleetsRecord  = recordPrefix + "fleets"  // tells when peers are regrouped
	ChecksRecord  = recordPrefix + "checks"  // has the conditions

	// UpgradesRecord has an instance for each firewall whose upgrade is under way, protected or not.
	UpgradesRecord = recordPrefix + "upgrades"

	// NowLocal is the local value that tells one plan from all others.
	NowLocal = recordPrefix + "now"

	// CheckLocals starts the name of each local value that only the conditions read.
	CheckLocals = recordPrefix + "check_"
)

// AppliedRecord returns the name of the record that tells what a plan changes of o.
func (o Object) AppliedRecord() string { return recordPrefix + "applied_" + o.Name() }

// PartsRecord returns the name of the record whose instances stand for the parts that o must not lose.
func (o Object) PartsRecord() string { return recordPrefix + o.Name() }

// IsRecord reports whether a resource is one of a protected stack's records.
func IsRecord(module, resourceType, name string) bool {
	return module == "" && resourceType == TypeData && strings.HasPrefix(name, recordPrefix)
}
