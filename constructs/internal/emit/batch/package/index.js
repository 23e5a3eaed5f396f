// The half of package batch that runs in Node.
const { TerraformOutput, TerraformResource } = require("cdktf");

class Resource extends TerraformResource {
  constructor(scope, { id, type, name, attributes, overrides, dependsOn }) {
    super(scope, id, { terraformResourceType: type });
    this.overrideLogicalId(name);
    this.dependsOn = dependsOn;
    this._attributes = attributes;
    for (const [path, value] of Object.entries(overrides ?? {})) {
      this.addOverride(path, value);
    }
  }

  synthesizeAttributes() {
    return this._attributes;
  }
}

exports.Batch = class {
  static add(scope, json) {
    const { resources = [], outputs = [] } = JSON.parse(json);
    for (const resource of resources) {
      new Resource(scope, resource);
    }
    for (const { id, name, value } of outputs) {
      new TerraformOutput(scope, id, { value }).overrideLogicalId(name);
    }
  }

  static setPlain(stack, json) {
    if (!stack._plainBlocks) {
      const resolved = stack.toTerraform.bind(stack);
      stack.toTerraform = () => ({ ...resolved(), ...stack._plainBlocks });
    }
    stack._plainBlocks = { ...stack._plainBlocks, ...JSON.parse(json) };
  }
};
