- id: apptemplate-check
  name: kubectl apptemplate check
  description: Finds what the checkout's clusters would refuse. It needs kubectl-apptemplate on the PATH.
  language: system
  entry: kubectl-apptemplate check --placeholder-secrets
  # A file of any type may be an input of a render, and so may the absence of one.
  pass_filenames: false
  always_run: true
