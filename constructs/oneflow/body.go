// Package oneflow builds OpenNebula service templates and the services that run from them.
//
// A template is updated in place, and no edit reaches a running service. A redeploy starts a new
// service from the current template, and deletes the old one only once the new one runs.
//
// One model, with the names of OpenNebula 7, serves both dialects of OneFlow; [Version] picks what
// is sent. The package knows nothing of config files.
package oneflow

// Body is the content of a service template.
type Body struct {
	// Name is the template's name in OpenNebula, and can change in place. Without it the template
	// is named by its key.
	Name string `yaml:"name"`

	// Description is shown with the template and its services. Without it there is none.
	Description string `yaml:"description"`

	// Deployment is straight to start each role once its parents run. Without it, or with none,
	// all roles start at once.
	Deployment Deployment `yaml:"deployment"`

	// ShutdownAction is how VMs are ended: terminate, terminate-hard, shutdown or shutdown-hard.
	// Without it the server's setting applies.
	ShutdownAction ShutdownAction `yaml:"shutdown_action"`

	// Roles are the groups of like VMs that make up a service. Without them a service has no VMs.
	Roles []Role `yaml:"roles"`

	// UserInputs declares what each service is asked for, as NAME: "M|text|description|options|default",
	// with O in place of M if it may be left empty. Without it services take no inputs.
	UserInputs map[string]string `yaml:"user_inputs" aka:"custom_attrs"`

	// UserInputsValues has values for the inputs that a service does not give. Without it the
	// defaults in user_inputs apply.
	UserInputsValues map[string]any `yaml:"user_inputs_values" aka:"custom_attrs_values" standpat:"secret"`

	// Networks declares the networks that a NIC may name as NETWORK_ID: $NAME, each as
	// NAME: "M|network|description| |id:3", where the last part is a default. Without it there are none.
	Networks map[string]string `yaml:"networks"`

	// NetworksValues has values for the networks that a service does not give, each as
	// NAME: {id: ID}, NAME: {template_id: ID} or NAME: {reserve_from: ID, extra: SIZE=N}.
	// Without it the defaults in networks apply.
	NetworksValues []map[string]map[string]any `yaml:"networks_values"`

	// ReadyStatusGate counts a VM as up only once it reports READY=YES. Without it a VM is up when it boots.
	ReadyStatusGate bool `yaml:"ready_status_gate"`

	// AutomaticDeletion lets a service delete itself when no VM is left. Without it the service stays.
	AutomaticDeletion bool `yaml:"automatic_deletion"`

	// OnHold must be false, since the provider waits in vain for a service that starts on hold.
	OnHold bool `yaml:"on_hold"`

	// Extra has keys that standpat does not know, such as logo, and sends as they are. A known key
	// may stand here with an empty value, to send that. Without it only the known keys are sent.
	Extra map[string]any `yaml:"extra"`
}

// A Role is a group of like VMs in a service.
type Role struct {
	// Name is made of letters, digits and _. It is required.
	Name string `yaml:"name"`

	// Type is vr for a virtual router, which needs OpenNebula 7. Without it, it is vm.
	Type RoleType `yaml:"type"`

	// TemplateID is the ID of the VM template. From Go it may be a reference. Without it the
	// template's template_ids must have it.
	TemplateID string `yaml:"template_id" aka:"vm_template"`

	// Cardinality is the number of VMs that a service starts with. Without it there is one.
	Cardinality *int `yaml:"cardinality"`

	// Parents names the roles that start first under a straight deployment, and whose attributes
	// ${PARENT.PATH} may use. Without it the role waits for none.
	Parents []string `yaml:"parents" standpat:"one"`

	// TemplateContents has attributes to lay over the VM template. A map is a vector attribute and
	// a list repeats the attribute. Without it the VM template is used as it is.
	TemplateContents map[string]any `yaml:"template_contents" standpat:"secret"`

	// VMTemplateContents is template_contents as text in OpenNebula's template syntax, as a 6.10
	// template has it. It is converted for 7.x. Without it template_contents applies.
	VMTemplateContents string `yaml:"vm_template_contents"`

	// UserInputs declares inputs for this role alone. Without it the role has only the template's.
	UserInputs map[string]string `yaml:"user_inputs" aka:"custom_attrs"`

	// UserInputsValues has values for the role's inputs that a service does not give. Without it
	// the defaults in user_inputs apply.
	UserInputsValues map[string]any `yaml:"user_inputs_values" aka:"custom_attrs_values" standpat:"secret"`

	// ShutdownAction is how this role's VMs are ended. Without it the template's applies.
	ShutdownAction ShutdownAction `yaml:"shutdown_action"`

	// MinVMs is the fewest VMs that the role scales to. Policies need it. Without it there is no limit.
	MinVMs *int `yaml:"min_vms"`

	// MaxVMs is the most VMs that the role scales to. Policies need it. Without it there is no limit.
	MaxVMs *int `yaml:"max_vms"`

	// Cooldown is the pause after scaling, in seconds. Without it the server's setting applies.
	Cooldown *int `yaml:"cooldown"`

	// ElasticityPolicies scale the role on its VMs' attributes. Without them load does not scale it.
	ElasticityPolicies []ElasticityPolicy `yaml:"elasticity_policies"`

	// ScheduledPolicies scale the role at set times. Without them time does not scale it.
	ScheduledPolicies []ScheduledPolicy `yaml:"scheduled_policies"`

	// OnHold must be false, since the provider waits in vain for a role that starts on hold.
	OnHold bool `yaml:"on_hold"`

	// Extra has keys of the role that standpat does not know, and sends as they are. Without it
	// only the known keys are sent.
	Extra map[string]any `yaml:"extra"`
}

// An ElasticityPolicy scales a role when a condition holds.
type ElasticityPolicy struct {
	// Type says what adjust means: CHANGE, CARDINALITY or PERCENTAGE_CHANGE. It is required.
	Type Adjustment `yaml:"type"`

	// Adjust is the number of VMs to add or to have, or the percentage to add. It is required.
	Adjust *int `yaml:"adjust"`

	// MinAdjustStep is the fewest VMs that a percentage adds or removes. Without it that is one.
	MinAdjustStep *int `yaml:"min_adjust_step"`

	// Expression is the condition, on averages over the role's VMs, such as CPU > 80. It is required.
	Expression string `yaml:"expression"`

	// Period is the time between checks, in seconds. Without it the server's interval applies.
	Period *int `yaml:"period"`

	// PeriodNumber is how many checks in a row must find the condition true. Without it one is enough.
	PeriodNumber *int `yaml:"period_number"`

	// Cooldown is the pause after this policy has scaled, in seconds. Without it the role's applies.
	Cooldown *int `yaml:"cooldown"`

	// Extra has keys of the policy that standpat does not know, and sends as they are. Without it
	// only the known keys are sent.
	Extra map[string]any `yaml:"extra"`
}

// A ScheduledPolicy scales a role at set times.
type ScheduledPolicy struct {
	// Type says what adjust means: CHANGE, CARDINALITY or PERCENTAGE_CHANGE. It is required.
	Type Adjustment `yaml:"type"`

	// Adjust is the number of VMs to add or to have, or the percentage to add. It is required.
	Adjust *int `yaml:"adjust"`

	// MinAdjustStep is the fewest VMs that a percentage adds or removes. Without it that is one.
	MinAdjustStep *int `yaml:"min_adjust_step"`

	// StartTime is when to scale, once, such as 2030-01-31 08:00. Without it recurrence is required.
	StartTime string `yaml:"start_time"`

	// Recurrence is when to scale, as a cron string. Without it start_time is required.
	Recurrence string `yaml:"recurrence"`

	// Extra has keys of the policy that standpat does not know, and sends as they are. Without it
	// only the known keys are sent.
	Extra map[string]any `yaml:"extra"`
}

// A Deployment is the order in which roles start.
type Deployment string

// The deployments.
const (
	AllAtOnce Deployment = "none"
	Straight  Deployment = "straight"
)

// A ShutdownAction is a way to end a VM.
type ShutdownAction string

// The shutdown actions.
const (
	Terminate     ShutdownAction = "terminate"
	TerminateHard ShutdownAction = "terminate-hard"
	Shutdown      ShutdownAction = "shutdown"
	ShutdownHard  ShutdownAction = "shutdown-hard"
)

// A RoleType says what a role's members are.
type RoleType string

// The role types.
const (
	VM            RoleType = "vm"
	VirtualRouter RoleType = "vr"
)

// An Adjustment says what a policy's number means.
type Adjustment string

// The adjustments.
const (
	Change           Adjustment = "CHANGE"
	Cardinality      Adjustment = "CARDINALITY"
	PercentageChange Adjustment = "PERCENTAGE_CHANGE"
)
