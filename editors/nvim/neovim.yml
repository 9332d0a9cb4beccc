# The globals that selene should know.
base: lua51
globals:
  vim:
    any: true
  assert:
    args:
      - type: any
      - type: string
        required: false
