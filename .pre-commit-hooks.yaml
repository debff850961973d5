- id: evalset-check
  name: evalset check
  description: Check UiPath agent evaluation sets, and pass over other JSON files.
  entry: evalset check --only-sets
  args: ["--"]
  language: python
  types: [json]
  require_serial: true
