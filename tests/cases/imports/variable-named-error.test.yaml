processes: [variable-named-error.bpmn]
scenarios:
 - name: variable named error
   steps:
    - {start: p, with: {error: mine}}
    - {fail_job: a, error: X}
    - expect: {variables: {why: mine}}
